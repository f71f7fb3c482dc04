"""Between Arrow and NumPy. Arrow's own converters import pandas, which takes longer than most reads."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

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
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    if len(array) and (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        return np.from_dlpack(array)
    values: NDArray[Any] = array.to_numpy(zero_copy_only=False)
    return values.astype(np.dtypes.StringDType()) if is_string_type(array.type) else values


def to_arrow(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        return values
    if values.dtype.kind in "OTU":
        return pa.array(values.tolist(), pa.large_string())
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    if values.dtype.kind not in "iuf":
        return pa.array(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])
