"""Keys that the kernels cannot read, as integer codes that order as the keys do."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pysetops._adapters import Array, Column, KeyType, from_arrow, to_arrow
from pysetops._kernels import HOST, Device
from pysetops._keys.promotion import Encoding, is_key, promote, voters_among

# From the dtype that holds the least to the one that holds the most.
_TEXT_DTYPES = "USTO"


def encode(
    device: Device, columns: list[Column], names: Sequence[str], keep_first_dtype: bool = False
) -> tuple[Encoding, Sequence[Array]]:
    voters = voters_among(columns)
    if all(is_key(device, column) for column in voters):
        return promote(device, columns, names, keep_first_dtype)
    are_text = [bool(column.type.text) for column in voters]
    if all(are_text):
        distinct, key_type, codes = _rank_text(voters)
    elif any(are_text) and all(column.type.text or column.holds_numbers for column in voters):
        raise TypeError("strings cannot be compared with numbers or times")
    else:
        distinct, key_type, codes = _rank_objects(device, voters)

    def decode(kept: Array) -> Array:
        kept = device.arrays.to_host(kept)
        return distinct.take(to_arrow(kept) if key_type.text else kept)

    parts = np.split(codes, np.cumsum([len(column.array) for column in columns[:-1]], dtype=int))
    return Encoding(device, key_type, decode), [device.arrays.receive(part) for part in parts]


def _rank_text(columns: list[Column]) -> tuple[Any, KeyType, Array]:
    import pyarrow as pa
    import pyarrow.compute

    are_strings = {"string" in str(column.array.type) for column in columns}
    if len(are_strings) > 1:
        raise TypeError("strings cannot be compared with bytes")
    common = pa.large_string() if are_strings.pop() else pa.large_binary()
    joined = pa.concat_arrays([column.array.cast(common) for column in columns])
    encoded = joined.dictionary_encode(null_encoding="encode")
    order = pyarrow.compute.sort_indices(encoded.dictionary)
    ranks = HOST.kernels.sort_order(from_arrow(order))
    arrow_types = {column.type.arrow for column in columns} - {None}
    key_type = KeyType(
        text=max((column.type.text for column in columns), key=_TEXT_DTYPES.index),
        arrow=arrow_types.pop() if len(arrow_types) == 1 and all(c.type.arrow for c in columns) else None,
    )
    return encoded.dictionary.take(order), key_type, ranks[from_arrow(encoded.indices)]


def _rank_objects(device: Device, columns: list[Column]) -> tuple[Array, KeyType, Array]:
    """Complex numbers and records compare as NumPy has it, and other objects as Python does."""
    if device.gpu is not None:
        raise TypeError("keys on a GPU are bool, integers or floats, not complex numbers or objects")
    arrays = [HOST.export(column.array, column.type) for column in columns]
    if not any(array.dtype == object for array in arrays):
        distinct, codes = np.unique(np.concatenate(arrays), return_inverse=True, equal_nan=False)
        return distinct, KeyType(), codes
    items = [item for array in arrays for item in (array if array.dtype.kind in "mM" else array.tolist())]
    unique = list(dict.fromkeys(items))
    with suppress(TypeError):  # objects without an order stay in that of their first copies
        unique = sorted(unique)
    code_of = {item: code for code, item in enumerate(unique)}
    codes = np.fromiter(map(code_of.__getitem__, items), np.int64, len(items))
    return np.fromiter(unique, object, len(unique)), KeyType(), codes
