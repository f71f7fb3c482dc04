"""Arithmetic on values, with NumPy's results in every array library."""

from collections.abc import Callable

import numpy as np

from pysetops._adapters import INT64, Array, DType
from pysetops._kernels import Device, Reduction


def require_value_dtype(dtype: DType, name: str) -> None:
    if dtype.kind not in "biufc" or dtype.itemsize > (16 if dtype.kind == "c" else 8):
        raise TypeError(f"`{name}` has the dtype {dtype}, but values are bool, integers, floats or complex")


def apply(device: Device, operation: Callable[[Array, Array], Array], x: Array, y: Array) -> Array:
    """Add, subtract or multiply arrays of one dtype, or an array and a float."""
    with np.errstate(all="ignore"):
        return device.arrays.view(
            operation(device.arrays.signed(x), y if isinstance(y, float) else device.arrays.signed(y)),
            device.arrays.dtype(x),
        )


def sum_runs(device: Device, values: Array, starts: Array) -> Array:
    """One sum per run, in the values' own dtype. Floats are added as float64, alike on every device."""
    dtype = device.arrays.dtype(values)
    if dtype.kind == "c":
        parts = [sum_runs(device, device.arrays.receive(part), starts) for part in (values.real, values.imag)]
        return device.arrays.view(device.arrays.xp.stack(parts, axis=1).reshape(-1), dtype)
    wide = np.promote_types(dtype, np.float32) if dtype.kind == "f" else INT64
    sums = device.kernels.reduce_runs(
        device.arrays.astype(device.arrays.signed(values), wide), starts, Reduction.SUM
    )
    with np.errstate(all="ignore"):
        return device.arrays.view(
            device.arrays.astype(sums, np.dtype(f"i{dtype.itemsize}") if dtype.kind == "u" else dtype), dtype
        )


def total(device: Device, values: Array) -> np.generic:
    dtype = device.arrays.dtype(values)
    with np.errstate(all="ignore"):
        scalar: np.generic = np.array([device.arrays.signed(values).sum().item()]).astype(dtype)[0]
    return scalar
