"""The values that adapters make of a caller's data, and their way to and from Arrow."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pysetops._adapters._arrays import Array

# Padding strings to one width may waste this many bytes before they are given a width each.
_MAX_PADDING = 1 << 26


class KeyType(NamedTuple):
    """What an array's dtype does not say about its keys."""

    zone: Any = None  # the times are in UTC, and are handed back in this zone
    bfloat16: bool = False  # the keys are held as float32
    untyped: bool = False  # they were Python numbers, whose dtype was only inferred
    text: str = ""  # for strings and bytes: NumPy's letter for the dtype to hand them back in
    arrow: Any = None  # and the type to hand them to Arrow in


PLAIN = KeyType()


@dataclass(slots=True)
class Column:
    """Keys or values. Strings and bytes are in an Arrow array, and all else in the arrays of their device."""

    array: Array
    type: KeyType = PLAIN
    valid: Array = None  # False for each missing value, whose slot in `array` means nothing; or None
    shape: tuple[int, ...] | None = None  # if `array` is the flattened form of another

    @property
    def holds_numbers(self) -> bool:
        """Or times; but not strings, nor other objects."""
        return not self.type.text and not (type(self.array) is np.ndarray and self.array.dtype.kind == "O")


class Table(NamedTuple):
    """A frame's columns, each still in its library."""

    columns: list[Any]
    names: list[Any] | None = None  # without them, results are 2-D arrays
    is_records: bool = False  # each row is one key even without an axis, as in a structured array
    shape: tuple[int, ...] | None = None  # of records that are not in one dimension


class Objects(NamedTuple):
    """A NumPy array of Python objects, whose type is yet to be found."""

    array: Array


def to_arrow(array: Array, key_type: KeyType = PLAIN) -> Any:
    import pyarrow as pa

    if key_type.text:
        return array if key_type.arrow in (None, array.type) else array.cast(key_type.arrow)
    if array.dtype.kind in "iuf":  # pa.array would import pandas, which takes longer than most calls
        buffers = [None, pa.py_buffer(np.ascontiguousarray(array))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(array.dtype), len(array), buffers)
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype) in (("h", 1), ("m", 1)):
        array = array.astype(f"{array.dtype.kind}8[s]")
    column = pa.array(array)
    return column if key_type.zone is None else column.cast(pa.timestamp(column.type.unit, key_type.zone))


def text_to_numpy(text: Any, key_type: KeyType) -> Array:
    letter = key_type.text
    if hasattr(key_type.arrow, "extension_name"):  # UUIDs
        return np.array(to_arrow(text, key_type).to_pylist(), object)
    items = text.to_numpy(zero_copy_only=False)
    if letter in "US":
        lengths = [*map(len, items)]
        if 4 * (len(items) * max(lengths, default=0) - 4 * sum(lengths)) < _MAX_PADDING:
            padded = np.array(items.tolist(), letter)
            if np.strings.str_len(padded).sum() == sum(lengths):  # padding swallows a NUL at the end
                return padded
        letter = "T" if letter == "U" else "O"
    return items.astype(letter, copy=False)


def from_arrow(column: Any) -> Array:
    """Arrow's numbers or times as a NumPy array. Nulls leave whatever is in their slots, and so round nothing."""
    import pyarrow as pa

    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    kind, start, size = column.type, column.offset, len(column)
    data = column.buffers()[1] or b""
    if kind == pa.bool_():
        return np.unpackbits(np.frombuffer(data, np.uint8), count=start + size, bitorder="little")[
            start:
        ].view(bool)
    dtype = _numpy_dtype(kind)
    array = np.frombuffer(data, dtype, size, start * dtype.itemsize if size else 0)
    array.flags.writeable = False
    return array.astype("M8[D]") if kind == pa.date32() else array


@cache
def _numpy_dtype(kind: Any) -> Any:
    import pyarrow as pa

    if hasattr(kind, "unit"):
        return np.dtype(f"{'M' if pa.types.is_timestamp(kind) else 'm'}8[{kind.unit}]")
    if pa.types.is_date(kind):
        return np.dtype("M8[ms]" if kind == pa.date64() else np.int32)
    letter = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    return np.dtype(f"{letter}{kind.byte_width}")
