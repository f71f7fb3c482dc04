"""Arithmetic on values, with NumPy's results in every array library."""

from collections.abc import Callable

import numpy as np

from pysetops._places import INT64, Array, DType, Place
from pysetops.sets.rules import REDUCTIONS


def require_value_dtype(dtype: DType, name: str) -> None:
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"`{name}` has the dtype {dtype}, but values are bool, integers, floats or complex")


def apply(place: Place, operation: Callable[[Array, Array], Array], x: Array, y: Array) -> Array:
    """Add, subtract or multiply arrays of one dtype, or an array and a float."""
    with np.errstate(all="ignore"):
        return place.view(
            operation(place.signed(x), y if isinstance(y, float) else place.signed(y)), place.dtype(x)
        )


def sum_runs(place: Place, values: Array, starts: Array) -> Array:
    """One sum per run, in the values' own dtype. The order of the additions depends on the runs alone."""
    dtype = place.dtype(values)
    if dtype.kind == "c":
        parts = [sum_runs(place, place.contiguous(part), starts) for part in (values.real, values.imag)]
        return place.view(place.xp.stack(parts, axis=1).reshape(-1), dtype)
    wide = np.promote_types(dtype, np.float32) if dtype.kind == "f" else INT64
    sums = place.run("reduce_runs", place.astype(place.signed(values), wide), starts, REDUCTIONS["sum"])
    with np.errstate(all="ignore"):
        return place.view(
            place.astype(sums, np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" else dtype), dtype
        )


def total(place: Place, values: Array) -> np.generic:
    dtype = place.dtype(values)
    with np.errstate(all="ignore"):
        return np.array(place.signed(values).sum().item()).astype(dtype)[()]  # type: ignore[return-value]
