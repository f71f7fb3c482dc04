"""Strings and bytes as keys. The kernels read them from Arrow's buffers."""

from functools import cache
from typing import Any

import numpy as np

from pysetops._adapters import Array, Column, KeyType, from_arrow
from pysetops._kernels import HOST, TextArray

# From the dtype that holds the least to the one that holds the most.
_NUMPY_DTYPES = "USTO"
_VIEW_BYTES = 16


@cache
def _holds_strings(arrow_type: Any) -> bool:
    return "string" in str(arrow_type)


@cache
def _index_dtype(arrow_type: Any) -> Any:
    name = str(arrow_type)
    if name.startswith("fixed"):
        return None
    return np.dtype(np.uint8 if name.endswith("view") else np.int64 if name.startswith("large") else np.int32)


def view_text(array: Any) -> TextArray:
    dtype, start, size = _index_dtype(array.type), array.offset, len(array)
    first, *rest = (np.frombuffer(buffer or b"", np.uint8) for buffer in array.buffers()[1:])
    if dtype is None:
        width = array.type.byte_width
        return TextArray(size, None, width, [first[start * width :]])
    item_bytes = _VIEW_BYTES if dtype == np.uint8 else dtype.itemsize
    index = first[start * item_bytes : (start + size + (dtype != np.uint8)) * item_bytes].view(dtype)
    return TextArray(size, HOST.arrays.receive(index), 0, rest or [first[:0]])


def take_text(arrays: list[Any], positions: Array) -> Any:
    """The items at `positions` in Arrow arrays laid end to end."""
    import pyarrow as pa

    offsets, data = HOST.kernels.take_text([*map(view_text, arrays)], positions)
    arrow_type = pa.large_string() if _holds_strings(arrays[0].type) else pa.large_binary()
    return pa.Array.from_buffers(
        arrow_type, len(positions), [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def common_text_type(columns: list[Column]) -> KeyType:
    if len({_holds_strings(column.array.type) for column in columns}) > 1:
        raise TypeError("strings cannot be compared with bytes")
    arrow_types = {column.type.arrow for column in columns}
    letter = max((column.type.text for column in columns), key=_NUMPY_DTYPES.index)
    return KeyType(text=letter, arrow=arrow_types.pop() if len(arrow_types) == 1 else None)


def rank_text(arrays: list[Any]) -> tuple[Array, Array]:
    """For arrays laid end to end: a position of each distinct item, in their order; and each item's rank."""
    kernels, text = HOST.kernels, [*map(view_text, arrays)]
    hashes = kernels.hash_text(text)
    first = kernels.find_first(hashes[:0], hashes).own_first
    del hashes
    if first is None:
        distinct = kernels.sort_text(text, kernels.positions_up_to(sum(map(len, arrays))))
        return distinct, kernels.scatter(distinct, len(distinct))
    if kernels.text_differs(text, [], first):
        return _rank_by_sorting(arrays)
    distinct, groups, _, _ = kernels.rank_keys(first)
    ordered = kernels.sort_text(text, distinct)
    return ordered, kernels.take(kernels.scatter(kernels.take(groups, ordered), len(ordered)), groups)


def _rank_by_sorting(arrays: list[Any]) -> tuple[Array, Array]:
    """For items whose hashes collide."""
    import pyarrow.compute

    joined = take_text(arrays, np.arange(sum(map(len, arrays))))
    ranks = from_arrow(pyarrow.compute.rank(joined, tiebreaker="dense")).astype(np.int64) - 1
    return HOST.kernels.scatter(ranks, int(ranks.max()) + 1), ranks


def locate_text(keys: Column, among: Column) -> Array:
    """The position of each key among sorted strings or bytes, or -1."""
    if not keys.type.text or _holds_strings(keys.array.type) != _holds_strings(among.array.type):
        return np.full(len(keys.array), -1)
    return HOST.kernels.locate_text([view_text(keys.array)], [view_text(among.array)])
