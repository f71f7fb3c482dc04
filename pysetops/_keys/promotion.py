"""Making numbers or times of different dtypes comparable, by their exact values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from pysetops._adapters import HOST_ARRAYS, INT64, PLAIN, Array, Arrays, Column, DType, KeyType
from pysetops._kernels import HOST, Device
from pysetops._keys import times

_UINT64 = np.dtype(np.uint64)


class Encoding:
    """The way from what the kernels return back to the caller's keys."""

    count = 0  # of strings and objects, whose codes are their ranks: how many are distinct
    shape: tuple[int, ...] | None = None  # of the first side's keys, unless they are flat
    valid: Sequence[
        Array
    ] = ()  # which keys of each side are not missing, where that is allowed; None for all
    export: Callable[[Array], Any]  # decodes, and hands the keys to the caller's library

    def __init__(
        self, device: Device, key_type: KeyType = PLAIN, decode: Callable[[Array], Array] | None = None
    ) -> None:
        self.device, self.type, self.decode = device, key_type, decode or _unchanged
        if decode is None and key_type is PLAIN:
            self.export = device.export
        else:
            self.export = lambda codes: device.export((decode or _unchanged)(codes), key_type)


def _unchanged(codes: Array) -> Array:
    return codes


def is_key(device: Device, column: Column) -> bool:
    """Whether the kernels can read the column as it is."""
    return column.holds_numbers and _is_key_dtype(device.arrays.dtype(column.array))


def _is_key_dtype(dtype: DType) -> bool:
    return dtype.kind in "biufmM" and dtype.itemsize <= 8


def require_key_dtype(dtype: DType, name: str) -> None:
    if not _is_key_dtype(dtype):
        raise TypeError(
            f"`{name}` has the dtype {dtype}, but keys are bool, times, or numbers of up to 64 bits"
        )


def voters_among(columns: list[Column]) -> list[Column]:
    """The columns that have a say in the result's type, which a list without any keys has not."""
    return [
        column
        for column in columns
        if not column.type.untyped or (len(column.array) and (column.valid is None or column.valid.any()))
    ]


@cache
def common_dtype(*dtypes: DType) -> DType:
    kinds = {dtype.kind for dtype in dtypes}
    if kinds & set("mM"):
        if len(kinds) > 1:
            raise TypeError(f"keys of the dtypes {' and '.join(map(str, dtypes))} cannot be compared")
        return times.common_dtype(dtypes)
    promoted = np.result_type(*dtypes)
    return INT64 if promoted.kind == "f" and "f" not in kinds else promoted


def promote(
    device: Device, columns: list[Column], names: Sequence[str], keep_first_dtype: bool = False
) -> tuple[Encoding, Sequence[Array]]:
    """Cast the keys to their common dtype if it holds them all, and else replace them by their ranks."""
    arrays = device.arrays
    for column, name in zip(columns, names, strict=True):
        if not column.holds_numbers:
            raise TypeError(
                f"`{name}` holds strings or objects, but these keys must be bool, numbers or times"
            )
        require_key_dtype(arrays.dtype(column.array), name)
    if not (voters := voters_among(columns)):
        return Encoding(device, columns[0].type), [column.array for column in columns]
    first = columns[0]
    if len(voters) == len(columns) and all(
        c.type == first.type and c.array.dtype == first.array.dtype for c in columns
    ):
        return Encoding(device, PLAIN if first.type.untyped else first.type), [
            column.array for column in columns
        ]
    if len({column.type.zone is None for column in voters}) > 1:
        raise TypeError("times with a zone cannot be compared with times without one")
    _widen_lists(arrays, voters)
    voting = {*map(id, voters)}
    dtypes = [arrays.dtype(column.array) for column in voters]
    common = result = common_dtype(*dict.fromkeys(dtypes))
    if keep_first_dtype and voters[0] is columns[0]:
        result, voters = dtypes[0], voters[:1]
    key_type = KeyType(voters[0].type.zone, all(column.type.bfloat16 for column in voters))

    given = [
        column.array
        if len(column.array) and id(column) in voting
        else arrays.create("zeros", len(column.array), dtype=common)
        for column in columns
    ]
    cast = [_cast(arrays, array, common) for array in given]
    if not all(is_exact is True or bool(is_exact.all()) for _, is_exact in cast):
        return _ranked(device, [arrays.to_host(array) for array in given], common, result, key_type)
    narrow = times.coarsen if common.kind in "mM" else arrays.astype
    decoder = None if common == result else partial(narrow, dtype=result)
    return Encoding(device, PLAIN if key_type == PLAIN else key_type, decoder), [array for array, _ in cast]


def _widen_lists(arrays: Arrays, columns: list[Column]) -> None:
    """Lists have no dtype of their own, so they become uint64 if they can, and another key needs that."""
    signed = [column for column in columns if arrays.dtype(column.array).kind == "i"]
    if not signed or not all(column.type.untyped for column in signed):
        return
    wide = (column.array for column in columns if arrays.dtype(column.array) == _UINT64)
    if any((arrays.signed(array) < 0).any() for array in wide) and not any(
        (c.array < 0).any() for c in signed
    ):
        for column in signed:
            column.array = arrays.astype(column.array, _UINT64)


def _cast(arrays: Arrays, array: Array, dtype: DType) -> tuple[Array, Array]:
    """The array in a dtype that it promotes to, and which keys that leaves exact, or True for all."""
    own = arrays.dtype(array)
    if own == dtype:
        return array, True
    if own.kind in "mM":
        return times.cast(array, dtype)
    if own == _UINT64 and dtype == INT64:
        return arrays.signed(array), arrays.signed(array) >= 0
    cast = arrays.astype(array, dtype)
    if own.itemsize < 8 or own.kind == "f" or dtype.kind != "f":
        return cast, True
    in_range = cast < 2.0 ** (64 if own.kind == "u" else 63)
    back = arrays.astype(cast * in_range, own)
    return cast, in_range & (arrays.signed(back) == arrays.signed(array))


def keys_held_by(dtype: DType, key_type: KeyType, column: Column) -> tuple[Array, Array]:
    """A few keys on the host, cast to the type of many others; and which of them that type holds exactly."""
    given = column.array
    if column.holds_numbers and given.dtype == dtype and dtype.kind not in "mM":
        return given, np.ones(len(given), bool)
    if not column.holds_numbers and not column.type.text and dtype.kind not in "mM":  # such as decimals
        with suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
            cast = given.astype(dtype)
            return cast, cast.astype(object) == given
    if not is_key(HOST, column) or (given.dtype.kind in "mM") != (dtype.kind in "mM"):
        return np.zeros(len(given), dtype), np.zeros(len(given), bool)
    with np.errstate(all="ignore"):
        cast = given.astype(dtype)
    if given.dtype.kind in "biu" and dtype.kind in "biu":  # which NumPy compares exactly
        return cast, cast == given
    try:
        _, (wanted, held) = promote(HOST, [column, Column(cast, key_type)], ["key", "keys"])
    except TypeError:  # such as a time with a zone among times without
        return cast, np.zeros(len(given), bool)
    return cast, wanted == held


def _exact_parts(array: Array, common: DType) -> tuple[Array, Array, Array, Array]:
    """The nearest keys in `common`, whether each is exact, and two numbers that order the keys exactly."""
    cast, exact = _cast(HOST_ARRAYS, array, common)
    exact = np.broadcast_to(exact, array.shape)
    if common.kind == "f":
        if array.dtype.kind == "f" or array.dtype.itemsize < 8:
            return cast, exact, cast, np.zeros(len(array), INT64)
        # What rounding added is small, so the low 32 bits give it.
        error = (array & 0xFFFFFFFF).astype(INT64) - np.mod(cast, 2.0**32).astype(INT64)
        return cast, exact, cast, error.astype(np.int32).astype(INT64)
    if common.kind == "i":
        return cast, exact, np.where(exact, 0.0, 1.0), cast
    return cast, exact, *times.ordering_parts(array, cast, exact)


def _ranked(
    device: Device, arrays: list[Array], common: DType, result: DType, key_type: KeyType
) -> tuple[Encoding, Sequence[Array]]:
    """For keys that no one dtype holds. This sorts them, on the host."""
    parts = [_exact_parts(array, common) for array in arrays]
    keys, exact, major, minor = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    order = np.lexsort((minor, major))
    is_new = np.ones(len(order), bool)
    is_new[1:] = (major[order[1:]] != major[order[:-1]]) | (minor[order[1:]] != minor[order[:-1]])
    ranks = np.empty(len(order))
    ranks[order] = np.cumsum(is_new) - 1
    ranks[np.isnan(major)] = np.nan
    # The sort is stable, so each rank is represented by its key in the earliest array.
    holders = order[is_new]
    ends = np.cumsum([len(array) for array in arrays])

    def decode(kept: Array) -> Array:
        kept = device.arrays.to_host(kept)
        missing = np.isnan(kept)
        chosen = holders[np.where(missing, 0, kept).astype(INT64)]
        if result != common:
            decoded = arrays[0].astype(result, copy=False)[np.where(missing, 0, chosen)]
        else:
            for inexact in chosen[~(exact[chosen] | missing)][:1]:
                owner = int(np.searchsorted(ends, inexact, "right"))
                key = arrays[owner][inexact - ends[owner]]
                raise ValueError(
                    f"the result has the key {key}, which its dtype {result} cannot hold exactly"
                )
            decoded = keys[chosen]
        if missing.any():
            decoded[missing] = np.array("NaT" if result.kind in "mM" else np.nan, result)
        return device.arrays.receive(decoded)

    return Encoding(device, key_type, decode), [*map(device.arrays.receive, np.split(ranks, ends[:-1]))]
