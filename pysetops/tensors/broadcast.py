"""Tensors whose shapes differ. The work follows the cells that are stored, never the length of an axis.

Both sides are packed in the layout of the result, with 0 on the axes that they are broadcast along. Two cells
meet if they agree on the axes that both own, and the or of their keys is then the key of the result.
"""

import math
from itertools import zip_longest

from pysetops._adapters import INT64, Array
from pysetops._kernels import Device, Pairings, Runs
from pysetops._keys import sort_columns
from pysetops.tensors.trie import Shape, Trie, count_levels, level_masks, pack, unravel

# A result cell's positions, value and place in the sort; and its key on each level, sorted and not.
_BYTES_PER_CELL, _BYTES_PER_LEVEL = 64, 16


def broadcast_shape(a: Shape, b: Shape) -> Shape:
    lengths = list(zip_longest(reversed(a), reversed(b), fillvalue=1))[::-1]
    if any(x != y and 1 not in (x, y) for x, y in lengths):
        raise ValueError(f"the shapes {a} and {b} do not broadcast")
    return tuple(y if x == 1 else x for x, y in lengths)


def _own_axes(trie: Trie, shape: Shape) -> set[int]:
    missing = len(shape) - len(trie.shape)
    return {missing + axis for axis, length in enumerate(trie.shape) if length != 1}


def _require_room(device: Device, shape: Shape, cells: int) -> None:
    size = cells * (_BYTES_PER_CELL + _BYTES_PER_LEVEL * count_levels(shape))
    device.require_room(size, f"a broadcast result of {cells:,} values")


def _packed_for(trie: Trie, shape: Shape) -> list[Array]:
    if trie.shape == shape:
        return trie.columns
    coords = trie.coords()
    axes = [coords[axis] for axis in range(len(coords))]
    if missing := len(shape) - len(axes):
        axes[:0] = [axes[0] * 0] * missing
    if 0 in shape:
        axes = [axis[:0] for axis in axes]
    return pack(trie.device, axes, shape)


def _shared_keys(
    device: Device, a: list[Array], b: list[Array], masks: list[int]
) -> tuple[Array, Array, int]:
    """For each cell of either side, a key that is equal where the bits under `masks` are; and a bound on them."""
    levels = [level for level, mask in enumerate(masks) if mask] or [0]
    if len(levels) == 1:
        level, mask = levels[0], masks[levels[0]]
        shift = max((mask & -mask).bit_length() - 1, 0)
        a_keys, b_keys = a[level] & mask, b[level] & mask
        a_keys >>= shift
        b_keys >>= shift
        return a_keys, b_keys, (mask >> shift) + 1
    _, order, starts = sort_columns(
        device, [device.arrays.xp.concat([a[k], b[k]]) & masks[k] for k in levels]
    )
    keys = device.arrays.xp.empty_like(order)
    keys[order] = device.kernels.segment_ids(starts, len(order))
    return keys[: len(a[0])], keys[len(a[0]) :], len(starts)


def _locate(device: Device, keys: Array, among: Array, bound: int) -> Array:
    if 2 * bound > len(keys):
        return device.kernels.locate(keys, among)
    table = device.kernels.locate(
        device.arrays.astype(device.arrays.create("arange", bound), device.arrays.dtype(among)), among
    )
    return device.kernels.take(table, device.arrays.astype(keys, INT64))


class CellPairs:
    """Each cell of the leading side, in order, with the cells of the other side that it meets."""

    def __init__(self, a: Trie, b: Trie, shape: Shape) -> None:
        device = self._device = a.device
        self._shape = shape
        own, other = _own_axes(a, shape), _own_axes(b, shape)
        # The side with the first axis to itself leads, which often leaves the result in order.
        self._swapped = min(own ^ other, default=-1) in other
        if self._swapped:
            a, b, own, other = b, a, other, own
        self._in_order = max(own, default=-1) < min(other - own, default=len(shape))

        self._leading, self._following = _packed_for(a, shape), _packed_for(b, shape)
        keys, wanted, bound = _shared_keys(
            device, self._leading, self._following, level_masks(shape, own & other)
        )
        self._order = starts = None
        if other - own:  # or else its keys are distinct and in order already
            (wanted,), self._order, starts = sort_columns(device, [wanted])
            wanted = device.kernels.take(wanted, starts[:-1])
        found = Runs(starts, _locate(device, keys, wanted, bound))
        self._pairings = Pairings(Runs(), found, len(keys), keeps_unmatched=False)
        if starts is not None:
            _require_room(device, shape, int(device.kernels.count_pairings(self._pairings)))

    def _sorted(self, columns: list[Array], *attached: Array) -> tuple[Trie, list[Array]]:
        if self._in_order:
            return Trie(self._device, self._shape, columns), list(attached)
        columns, order, _ = sort_columns(self._device, columns)
        return Trie(self._device, self._shape, columns), [
            self._device.kernels.take(each, order) for each in attached
        ]

    def positions(self) -> tuple[Trie, Array, Array]:
        """The cells of the product, and their positions in `a` and in `b`."""
        take = self._device.kernels.take
        _, left, right = self._device.kernels.pairing_positions(self._pairings)
        columns = [take(column, left) for column in self._leading]
        if self._order is not None:
            right = take(self._order, right)
            columns = [x | take(y, right) for x, y in zip(columns, self._following, strict=True)]
        trie, (left, right) = self._sorted(columns, left, right)
        return (trie, right, left) if self._swapped else (trie, left, right)

    def products(self, a_values: Array, b_values: Array) -> tuple[Trie, Array]:
        """The cells and values of the product, for one level and float32 or float64."""
        leading, following = (b_values, a_values) if self._swapped else (a_values, b_values)
        (keys,) = self._following
        if self._order is not None:
            keys, following = (self._device.kernels.take(each, self._order) for each in (keys, following))
        keys, products = self._device.kernels.pairing_products(
            self._pairings, self._leading[0], keys, leading, following
        )
        trie, (products,) = self._sorted([keys], products)
        return trie, products


def expand(trie: Trie, shape: Shape) -> tuple[Trie, Array]:
    """The cells repeated to fill `shape`, and the position that each came from: a product with ones."""
    device, own = trie.device, _own_axes(trie, shape)
    filled = tuple(1 if axis in own else length for axis, length in enumerate(shape))
    copies = math.prod(filled) if len(trie) else 0
    _require_room(device, shape, copies * len(trie))
    ones = Trie(device, filled, pack(device, unravel(device.arrays.create("arange", copies), filled), filled))
    return CellPairs(trie, ones, shape).positions()[:2]
