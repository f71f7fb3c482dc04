"""Rows of numbers as single integers that order as the rows do, as tuples.

A row is read as a string of bits: each column takes as many as its range needs. Most rows fit one word. Longer
ones are ranked by their first word, and then, while rows of one rank still differ, by that rank and the bits that
come next.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched

import numpy as np

from pysetops._adapters import Array
from pysetops._kernels import Device, Field, Matrix
from pysetops._keys.encoding import split_like

type Rows = Sequence[Matrix]  # the columns of one side, in blocks of one dtype
type Decode = Callable[[Array], list[Array]]  # from codes to the items of each block

_WORD_BITS = _MAX_FIELDS = 64
_COLUMNS_AT_ONCE = 4  # whose ranges one pass finds
_RANK_OF_ZERO = 2**63  # among int64


def field_of_indices(indices: Array, length: int) -> Field:
    """For int64 that are known to be from 0 to below `length`."""
    last = max(length - 1, 0)
    return Field(Matrix(indices), 0, _RANK_OF_ZERO, last, 0, last.bit_length())


def _count_rows(rows: Rows) -> int:
    return len(rows[0].items) // rows[0].width


def _fields(device: Device, sides: Sequence[Rows]) -> Iterator[tuple[int, Field, bool]]:
    """For each column: its block; its field in the first side, for the range of all; and whether it has NaN."""
    columns = ((block, column) for block, matrix in enumerate(sides[0]) for column in range(matrix.width))
    for batch in batched(columns, _COLUMNS_AT_ONCE):
        extents = [
            device.kernels.column_extents([Field(side[k], column) for k, column in batch]) for side in sides
        ]
        for (block, column), *own in zip(batch, *extents, strict=True):
            high = max(high for _, high in own)
            low, dtype = min(high, *(low for low, _ in own)), device.arrays.dtype(sides[0][block].items)
            has_nan = dtype.kind in "fmM" and high == 256**dtype.itemsize - 1
            yield (
                block,
                Field(sides[0][block], column, low, high - low, 0, (high - low).bit_length()),
                has_nan,
            )


def pack(device: Device, sides: Sequence[Rows]) -> tuple[list[Array], Decode] | None:
    """None if the rows do not fit one word, or have NaN, which equals nothing."""
    fields: list[tuple[int, Field]] = []
    bits = 0
    for block, field, has_nan in _fields(device, sides):
        bits += field.bits
        if has_nan or bits > _WORD_BITS or len(fields) == _MAX_FIELDS:
            return None
        fields.append((block, field))

    def fields_in(rows: Rows) -> list[Field]:
        return [Field(rows[block], *field[1:]) for block, field in fields]

    def decode(codes: Array) -> list[Array]:
        create, dtype = device.arrays.create, device.arrays.dtype
        rows = [
            Matrix(create("empty", len(codes) * width, dtype=dtype(items)), width)
            for items, width in sides[0]
        ]
        device.kernels.unpack_rows(codes, fields_in(rows))
        return [items for items, _ in rows]

    return [device.kernels.pack_rows(fields_in(side)).keys for side in sides], decode


def rank(device: Device, sides: Sequence[Rows], descending: bool) -> tuple[list[Array], Decode]:
    """Each row's rank among the distinct rows of all sides.

    A row with NaN equals no other. Such rows keep their order when the ranks are sorted, `descending` or not.
    """
    kernels, arrays = device.kernels, device.arrays
    rows = sides[0]
    if len(sides) > 1:
        rows = [
            Matrix(arrays.concat([side[k].items for side in sides]), rows[k].width) for k in range(len(rows))
        ]
    unread = (field for _, field, _ in _fields(device, [rows]) if field.bits)
    word: list[Field] = []
    field = next(unread, None)
    while True:
        room = _WORD_BITS - sum(each.bits for each in word)
        while field and room and len(word) < _MAX_FIELDS:
            taken = min(field.bits, room)
            word.append(field._replace(shift=field.bits - taken, bits=taken))
            room -= taken
            field = field._replace(bits=field.bits - taken) if taken < field.bits else next(unread, None)
        keys = kernels.pack_rows(word or [Field(rows[0], 0)]).keys
        _, ranks, first, _ = kernels.rank_keys(keys, with_runs=True)
        leaders = kernels.take(first, ranks)
        if len(first) == len(ranks) or not any(kernels.rows_differ(block, block, leaders) for block in rows):
            break
        word = [field_of_indices(ranks, len(first))]
        if field is None:  # only NaN is left to part the rows
            ranks, first = _part_nans(device, rows, word[0], len(ranks), descending)
            break

    def decode(codes: Array) -> list[Array]:
        positions = kernels.take(first, codes)
        return [kernels.take(items, positions, width=width) for items, width in rows]

    return split_like(ranks, [*map(_count_rows, sides)]), decode


def _part_nans(device: Device, rows: Rows, ranks: Field, size: int, descending: bool) -> tuple[Array, Array]:
    arrays = device.arrays
    has_nan = arrays.create("zeros", size, dtype=np.dtype(bool))
    for items, width in rows:
        if arrays.dtype(items).kind in "fmM":
            has_nan |= (items != items).reshape(size, width).any(1)
    positions = arrays.create("arange", size)
    own = field_of_indices((size - 1 - positions if descending else positions) * has_nan, size)
    _, inverse, first, _ = device.kernels.rank_keys(
        device.kernels.pack_rows([ranks, own]).keys, with_runs=True
    )
    return inverse, first
