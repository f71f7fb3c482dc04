"""The coordinates of a sparse tensor as a flat trie, and the walk down two of them.

As many consecutive axes as fit are packed into one key, and make one level. Most shapes have one level, and
their trie is a sorted array. With more, one trie's cells are first ranked among the other's, which gives one level.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from pysetops._adapters import Array
from pysetops._kernels import Device, Rule
from pysetops._keys import field_of_indices

type Shape = tuple[int, ...]

_KEY_BITS = 63


def _bits(length: int) -> int:
    return (max(length, 1) - 1).bit_length()


@lru_cache(256)
def _levels(shape: Shape) -> list[slice]:
    """The axes of each level."""
    starts, used = [0], 0
    for axis, length in enumerate(shape):
        used += _bits(length)
        if used > _KEY_BITS:
            starts.append(axis)
            used = _bits(length)
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(shape)], strict=True)]


def count_levels(shape: Shape) -> int:
    return len(_levels(shape))


def level_masks(shape: Shape, axes: set[int]) -> list[int]:
    """On each level, the bits that `axes` take."""
    masks = []
    for level in _levels(shape):
        mask = 0
        for axis in range(level.start, level.stop):
            bits = _bits(shape[axis])
            mask = mask << bits | ((1 << bits) - 1 if axis in axes else 0)
        masks.append(mask)
    return masks


def unravel(cells: Array, shape: Shape) -> list[Array]:
    """The coordinates of cells that are numbered in row-major order."""
    axes = []
    for length in reversed(shape):
        axes.append(cells % max(length, 1))
        cells = cells // max(length, 1)
    return axes[::-1]


def pack(device: Device, axes: Sequence[Array], shape: Shape) -> list[Array]:
    """One column of keys per level."""
    columns, levels = [], _levels(shape)
    for level in levels:
        fields = [*map(field_of_indices, axes[level], shape[level])]
        keys, outside = device.kernels.pack_rows(fields, narrow=len(levels) == 1)
        if len(keys) and 0 in shape[level]:
            outside = shape[level].index(0)
        if outside >= 0:
            axis = level.start + outside
            low, high = device.kernels.id_range(axes[axis])
            raise ValueError(
                f"the coordinate {low if low < 0 else high} is outside axis {axis} of the shape, "
                f"whose length is {shape[axis]}"
            )
        columns.append(keys)
    return columns


class Trie:
    """`columns` has each cell's key on each level. The cells are distinct, and in row-major order."""

    def __init__(self, device: Device, shape: Shape, columns: list[Array]) -> None:
        self.device, self.shape, self.columns = device, shape, columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def moved_to(self, device: Device) -> Self:
        if device is self.device:
            return self
        return type(self)(device, self.shape, [device.fetch(column, self.device) for column in self.columns])

    def coords(self) -> Array:
        """The (axes, cells) coordinates."""
        device = self.device
        coords = device.arrays.create("empty", (len(self.shape), len(self)))
        for level, column in zip(_levels(self.shape), self.columns, strict=True):
            axes = range(level.start, level.stop)
            device.kernels.unpack_rows(column, [field_of_indices(coords[k], self.shape[k]) for k in axes])
        return coords


def walk(rule: Rule, a: Trie, b: Trie) -> tuple[Trie, Array, Array]:
    """The cells that `rule` keeps, and their positions in `a` and `b`, or -1."""
    device, take = a.device, a.device.kernels.take
    if len(a.columns) == 1:
        merged = device.kernels.combine_indices(rule, a.columns[0], b.columns[0])
        return Trie(device, a.shape, [merged.keys]), merged.left, merged.right

    ranks = device.kernels.rank_cells(a.columns, b.columns)
    if rule == Rule.INTERSECT:
        left, right = device.kernels.shared_cells(ranks)
        return Trie(device, a.shape, [take(column, left) for column in a.columns]), left, right
    merged = device.kernels.combine_indices(rule, ranks, 2 * device.arrays.create("arange", len(b)) + 1)
    left, right = merged.left, merged.right
    columns = [take(x, left) | take(y, right) for x, y in zip(a.columns, b.columns, strict=True)]
    return Trie(device, a.shape, columns), left, right
