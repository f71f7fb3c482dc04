"""SQL joins, as the positions of the rows that match.

Sorted sides are merged. Others go through a table of the smaller side, whose repeats are then grouped.
"""

from typing import Any, NamedTuple

from pysetops._adapters import Array
from pysetops._kernels import Device, Pairings, Runs, UnsortedError
from pysetops._keys import Matcher, as_table, import_rows, import_to_match
from pysetops.sets.merge_join import FEW_PAIRS, join_batches, join_sorted, pair_up, select_rows
from pysetops.sets.merging import find_unsorted
from pysetops.sets.ragged import Ragged, import_batches

_KINDS = ("inner", "left", "right", "outer", "semi", "anti")
_NAMES = ("a", "b")
# A table of the left side leaves the pairs to be sorted, which pays once the right is this many times longer.
_SWAP_RATIO = 3
_BYTES_PER_PAIR = 16


class Join(NamedTuple):
    """Positions in the first and in the second input."""

    left: Array
    right: Array


def join_indices(
    a: Any,
    b: Any,
    *,
    how: str = "inner",
    descending: bool = False,
    assume_sorted: bool = False,
    pairs: Any = None,
) -> Join:
    """Return the positions of every pair of rows with equal keys, ordered by left position and then by right.

    Parameters
    ----------
    a, b
        Keys in any order: numbers, times, strings or bytes. Each side is a column, a tuple of columns, a table,
        or a 2-D array of rows; columns match by position. NaN and missing values match nothing. A `Ragged`
        batch is joined row by row with another, or with one list; these must be sorted.
    how
        "inner"; "left", which adds each unmatched row of `a` with right position -1; "right", its mirror image,
        which goes by right position; "outer", which adds the unmatched rows of both sides and goes by key;
        "semi", which has each matched row of `a` once, with its first match; or "anti", which has the others.
    descending
        An outer join goes from the largest key down, and sides that are sorted so are merged.
    assume_sorted
        Both sides are sorted, so that a few rows can be looked up without reading all of a long side.
    pairs
        As for `intersect`.

    Examples
    --------
    >>> ps.join_indices([7, 3, 7, 9], [3, 7])
    Join(left=array([0, 1, 2]), right=array([1, 0, 1]))
    >>> ps.join_indices((["x", "y"], [1, 2]), (["y", "x"], [2, 2]), how="left")
    Join(left=array([0, 1]), right=array([-1,  0]))
    """
    if how not in _KINDS:
        raise ValueError(f'`how` must be "inner", "left", "right", "outer", "semi" or "anti", not {how!r}')
    own = int(how == "right")  # the side that leads
    how = "left" if own else how
    if pairs is not None or isinstance(a, Ragged) or isinstance(b, Ragged):
        encoding, batches = import_batches((a, b), pairs)
        try:
            joined = join_batches(
                encoding.device, how, batches[own], batches[1 - own], descending, assume_sorted
            )
        except UnsortedError:
            raise find_unsorted(encoding.device, batches, descending) from None
        return Join(joined[own], joined[1 - own])
    if type(a) is tuple or type(b) is tuple:
        a, b = as_table(a), as_table(b)
    if how == "outer":
        device, joined = _join_by_key(a, b, descending)
    else:
        matcher = import_to_match((a, b), _NAMES, 0)
        device, codes = matcher.device, matcher.codes
        merged = matcher.is_exact and join_sorted(
            device, how, codes[own], codes[1 - own], descending, assume_sorted
        )
        joined = merged or _join_by_table(matcher, how, own)
    return Join(device.export(joined[own]), device.export(joined[1 - own]))


def _join_by_table(matcher: Matcher, how: str, own: int) -> tuple[Array, Array]:
    device, kernels = matcher.device, matcher.device.kernels
    size, other_size = len(matcher.codes[own]), len(matcher.codes[1 - own])
    if other_size > _SWAP_RATIO * size + 64:
        return _join_by_own_table(matcher, how, own)
    first, repeats = matcher.find_first(own)
    if how in ("semi", "anti") or (how == "inner" and repeats is None):
        return select_rows(device, first, found=how != "anti")
    if repeats is None:
        return kernels.positions_up_to(size), first
    fitting = FEW_PAIRS if size * other_size <= FEW_PAIRS else device.arrays.free_memory() // _BYTES_PER_PAIR
    count, left, right = kernels.list_matches(first, repeats, how == "left", max_pairs=fitting)
    if left is None:
        raise device.memory_error(count * _BYTES_PER_PAIR, f"a result of {count:,} pairs")
    return left, right


def _join_by_own_table(matcher: Matcher, how: str, own: int) -> tuple[Array, Array]:
    """For a short left side. The right rows are grouped by the first left row that they match."""
    device, kernels, size = matcher.device, matcher.device.kernels, len(matcher.codes[own])
    found, groups = matcher.find_first(1 - own)
    starts, order = kernels.group_by(found, size)
    if how in ("semi", "anti"):
        first = device.arrays.xp.where(starts[1:] > starts[:-1], kernels.take(order, starts[:-1]), -1)
        return select_rows(device, first if groups is None else kernels.take(first, groups), how == "semi")
    pairs = pair_up(device, Pairings(Runs(), Runs(starts, groups), size, how == "left"), size * len(order))
    return pairs.left, kernels.take(order, pairs.right, fill=-1)


def _join_by_key(a: Any, b: Any, descending: bool) -> tuple[Device, tuple[Array, Array]]:
    """An outer join. Rows with missing values come last."""
    encoding, codes = import_rows((a, b), _NAMES, 0, allow_missing=True, descending=descending)
    device, valid = encoding.device, encoding.valid or (None, None)
    kernels, arrays = device.kernels, device.arrays
    are_whole = valid[0] is None and valid[1] is None
    if are_whole and (
        merged := join_sorted(device, "outer", codes[0], codes[1], descending, assume_sorted=False)
    ):
        return device, merged
    orders, missing = [], []
    for keys, mask in zip(codes, valid, strict=True):
        order = kernels.sort_order(keys, descending)
        if mask is not None:
            order = kernels.keep_where(order, kernels.take(arrays.receive(mask), order))
        orders.append(order)
        missing.append(order[:0] if mask is None else arrays.receive((~mask).nonzero()[0]))
    x, y = (kernels.take(keys, order) for keys, order in zip(codes, orders, strict=True))
    merged = join_sorted(device, "outer", x, y, descending, assume_sorted=True)
    if merged is None:
        raise ValueError("an input was changed during the call")
    left, right = (kernels.take(order, side, fill=-1) for order, side in zip(orders, merged, strict=True))
    if len(missing[0]) or len(missing[1]):
        left = arrays.concat([left, missing[0], missing[1] * 0 - 1])
        right = arrays.concat([right, missing[0] * 0 - 1, missing[1]])
    return device, (left, right)
