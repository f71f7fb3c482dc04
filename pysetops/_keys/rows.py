"""Rows of keys as one code each: for sorting, codes that order as the rows do, and for matching, hashes if need be."""

from collections.abc import Sequence
from typing import Any

from pysetops._adapters import Array, Column
from pysetops._cpu import Found
from pysetops._kernels import Device, Matrix
from pysetops._keys import packing
from pysetops._keys.encoding import are_text, encode
from pysetops._keys.promotion import Encoding
from pysetops._keys.sides import Side
from pysetops._keys.text import common_text_type, view_text


def align(device: Device, sides: list[Side], names: Sequence[str]) -> None:
    """Give all sides the same blocks."""
    # An empty list has no columns of its own.
    is_blank = [side.size == 0 and side.blocks[0].type.untyped and not side.shape for side in sides]
    model = sides[is_blank.index(False)] if False in is_blank else sides[0]
    for k, (side, name) in enumerate(zip(sides, names, strict=True)):
        if is_blank[k]:
            blocks = [Column(side.blocks[0].array, side.blocks[0].type) for _ in model.blocks]
            sides[k] = Side(blocks, model.widths, 0, model.table, model.shape, model.axis)
        elif sum(side.widths) != sum(model.widths):
            first = names[is_blank.index(False)]
            raise ValueError(
                f"`{first}` has {sum(model.widths)} key columns and `{name}` has {sum(side.widths)}"
            )
    if any(side.widths != model.widths for side in sides):
        for side, name in zip(sides, names, strict=True):
            side.split(device, name)


def _encode_block(
    device: Device, sides: list[Side], k: int, names: Sequence[str], keep_first_dtype: bool = False
) -> tuple[Encoding, list[Matrix]]:
    try:
        encoding, arrays = encode(device, [side.blocks[k] for side in sides], names, keep_first_dtype)
    except TypeError as error:
        raise TypeError(f"key column {k}: {error}" if len(sides[0].blocks) > 1 else str(error)) from None
    return encoding, [Matrix(array, sides[0].widths[k]) for array in arrays]


def encode_in_order(
    device: Device,
    sides: list[Side],
    names: Sequence[str],
    keep_first_dtype: bool = False,
    descending: bool = False,
) -> tuple[Encoding, Sequence[Array]]:
    blocks = [_encode_block(device, sides, k, names, keep_first_dtype) for k in range(len(sides[0].blocks))]
    rows = [*zip(*(matrices for _, matrices in blocks), strict=True)]
    decode: packing.Decode
    if sides[0].widths == [1] and not sides[0].shape:
        codes, decode = [matrix.items for (matrix,) in rows], lambda kept: [kept]
    else:
        codes, decode = packing.pack(device, rows) or packing.rank(device, rows, descending)

    def export(kept: Array) -> Any:
        parts = zip(blocks, decode(kept), strict=True)
        return sides[0].export(device, [Column(own.decode(items), own.type) for (own, _), items in parts])

    encoding = Encoding(device)
    encoding.export = export
    return encoding, codes


class Matcher:
    """Finds equal keys in two sides. Hashes only propose a match, which the keys themselves then confirm."""

    valid: Sequence[Array] = (None, None)  # which rows of each side have no missing value
    shape: tuple[int, ...] | None = None  # of the first side's keys, unless they are flat
    _hashed: list[list[Any]] | None = None  # the blocks of each side, if the codes are their hashes
    _sides: list[Side]
    _names: Sequence[str]

    def __init__(self, device: Device, codes: Sequence[Array]) -> None:
        self.device, self.codes = device, codes

    @classmethod
    def of_rows(cls, device: Device, sides: list[Side], names: Sequence[str]) -> "Matcher":
        blocks: list[list[Any]] = []
        for k in range(len(sides[0].blocks)):
            columns = [side.blocks[k] for side in sides]
            if device.gpu is None and sides[0].widths[k] == 1 and are_text(columns):
                common_text_type(columns)
                blocks.append([[view_text(column.array)] for column in columns])
            else:
                blocks.append(_encode_block(device, sides, k, names)[1])
        rows = [*map(list, zip(*blocks, strict=True))]
        are_numbers = all(type(block) is Matrix for block in rows[0])
        if are_numbers and sides[0].widths == [1]:
            matcher = cls(device, [matrix.items for (matrix,) in rows])
        elif packed := are_numbers and packing.pack(device, rows):
            matcher = cls(device, packed[0])
        else:
            matcher = cls(device, [_hash(device, side, number) for number, side in enumerate(rows)])
            matcher._hashed, matcher._sides, matcher._names = rows, sides, names
        matcher.valid = [
            None if (mask := side.valid()) is None else device.arrays.receive(mask) for side in sides
        ]
        return matcher

    @property
    def is_exact(self) -> bool:
        """Whether the codes are equal just where the keys are, order as they do, and none is missing."""
        return self._hashed is None and self.valid[0] is None and self.valid[1] is None

    def find_first(self, side: int) -> Found:
        """The kernel of that name, for the keys of `side`, 0 or 1, among those of the other."""
        other = 1 - side
        found = self.device.kernels.find_first(
            self.codes[side], self.codes[other], self.valid[side], self.valid[other]
        )
        if self._hashed and (
            self._differ(self._hashed[side], self._hashed[other], found.first)
            or (
                found.own_first is not None
                and self._differ(self._hashed[other], self._hashed[other], found.own_first)
            )
        ):
            self.codes, self._hashed = encode_in_order(self.device, self._sides, self._names)[1], None
            return self.find_first(side)
        return found

    def _differ(self, a: list[Any], b: list[Any], positions: Array) -> bool:
        kernels = self.device.kernels
        return any(
            kernels.rows_differ(x, y, positions)
            if type(x) is Matrix
            else kernels.text_differs(x, [] if x is y else y, positions)
            for x, y in zip(a, b, strict=True)
        )


def _hash(device: Device, blocks: list[Any], side: int) -> Array:
    hashes, kernels = None, device.kernels
    for block in blocks:
        hashes = (
            kernels.hash_rows(block, hashes, side)
            if type(block) is Matrix
            else kernels.hash_text(block, hashes)
        )
    return hashes
