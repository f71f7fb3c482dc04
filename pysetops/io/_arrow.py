"""Between Arrow and NumPy. Arrow's own converters import pandas, which takes longer than most reads."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops import _adapters

type Cells = Any  # a NumPy array of numbers or times, or an Arrow array of text


def compute() -> Any:
    """Arrow's text kernels, which a file of plain numbers never needs to load."""
    import pyarrow.compute

    return pyarrow.compute


def is_text(cells: Cells) -> bool:
    return not isinstance(cells, np.ndarray)


def is_string_type(dtype: Any) -> bool:
    return dtype in (pa.string(), pa.large_string(), pa.string_view())


def to_numpy(array: Any) -> NDArray[Any]:
    """An Arrow array without nulls, in one piece or in chunks."""
    kind = array.type
    if pa.types.is_primitive(kind) and not pa.types.is_time(kind) and kind != pa.null():
        return np.asarray(_adapters.from_arrow(array))
    values: NDArray[Any] = array.to_numpy(zero_copy_only=False)
    return values.astype(np.dtypes.StringDType()) if is_string_type(kind) else values


def to_arrow(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    if values.dtype.kind in "OTU":
        return pa.array(values.tolist(), pa.large_string())
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    return _adapters.to_arrow(values.astype(values.dtype.newbyteorder("="), copy=False))


def large_strings(texts: list[str]) -> Any:
    """For a few strings."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
