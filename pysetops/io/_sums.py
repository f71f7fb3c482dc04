"""Integer arithmetic on a file's values, which must not wrap around: its user chose no dtype."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops._keys import to_numpy


def summed(build: Callable[[NDArray[Any]], Any], values: NDArray[Any], attribute: str) -> Any:
    """`build(values)`, which sums the values of repeated entries into its `attribute`."""
    built = build(values)
    if values.dtype.kind in "iu" and len(values):
        largest = max(-int(values.min()), int(values.max()))
        if largest * len(values) > np.iinfo(values.dtype).max:
            require_no_overflow(getattr(built, attribute), getattr(build(values.astype(float)), attribute))
    return built


def require_no_overflow(integers: Any, floats: Any) -> None:
    """Compare integer results with the same results in floats, which round but never wrap."""
    integers, floats = to_numpy(integers), to_numpy(floats)
    if (wrapped := np.abs(floats - integers) > np.iinfo(integers.dtype).max / 2).any():
        raise ValueError(
            f"a value of about {floats[wrapped][0]:.4g} does not fit {integers.dtype}; write the values as floats"
        )
