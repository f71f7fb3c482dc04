"""One column from each side as codes that the kernels can read, and that order as the keys do."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pysetops._adapters import PLAIN, Array, Column
from pysetops._kernels import HOST, Device
from pysetops._keys.promotion import Encoding, is_key, promote, voters_among
from pysetops._keys.text import common_text_type, rank_text, take_text


def are_text(columns: list[Column]) -> bool:
    """Whether the sides hold strings or bytes. A side without any keys, such as an empty list, then does too."""
    voters = [column for column in voters_among(columns) if column.type.text or len(column.array)]
    if not voters or not all(column.type.text for column in voters):
        return False
    import pyarrow as pa

    for column in columns:
        if not column.type.text:
            column.array, column.type = pa.nulls(len(column.array), voters[0].array.type), voters[0].type
    return True


def encode(
    device: Device, columns: list[Column], names: Sequence[str], keep_first_dtype: bool = False
) -> tuple[Encoding, Sequence[Array]]:
    voters, to_host = voters_among(columns), device.arrays.to_host
    if all(is_key(device, column) for column in voters):
        return promote(device, columns, names, keep_first_dtype)
    if are_text(columns):
        key_type, arrays = common_text_type(columns), [column.array for column in columns]
        distinct, codes = rank_text(arrays)
        encoding = Encoding(
            device, key_type, lambda kept: take_text(arrays, HOST.kernels.take(distinct, to_host(kept)))
        )
    elif any(column.type.text for column in voters) and all(c.type.text or c.holds_numbers for c in voters):
        raise TypeError(f"strings cannot be compared with numbers or times, as in `{'` and `'.join(names)}`")
    else:
        distinct, codes = _rank_objects(device, [c for c in columns if len(c.array)] or columns)
        encoding = Encoding(device, PLAIN, distinct.take)
    encoding.count = len(distinct)
    return encoding, split_like(device.arrays.receive(codes), [len(column.array) for column in columns])


def split_like(joined: Array, sizes: list[int]) -> list[Array]:
    ends = np.cumsum(sizes).tolist()
    return [joined[end - size : end] for size, end in zip(sizes, ends, strict=True)]


def _rank_objects(device: Device, columns: list[Column]) -> tuple[Array, Array]:
    """Complex numbers compare as NumPy has it, and other objects as Python does."""
    if device.gpu is not None:
        raise TypeError("keys on a GPU are bool, integers or floats, not complex numbers or objects")
    arrays = [HOST.export(column.array, column.type) for column in columns]
    if not any(array.dtype == object for array in arrays):
        return np.unique(np.concatenate(arrays), return_inverse=True, equal_nan=False)
    items = [item for array in arrays for item in (array if array.dtype.kind in "mM" else array.tolist())]
    unique = list(dict.fromkeys(items))
    with suppress(TypeError):  # objects without an order stay in that of their first copies
        unique = sorted(unique)
    code_of = {item: code for code, item in enumerate(unique)}
    codes = np.fromiter(map(code_of.__getitem__, items), np.int64, len(items))
    return np.fromiter(unique, object, len(unique)), codes
