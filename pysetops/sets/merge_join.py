"""Joins of sorted keys: a search, or a set operation on the distinct keys, and then every pairing of copies."""

import math

from pysetops._adapters import Array
from pysetops._cpu import Pairs
from pysetops._kernels import Csr, Device, OutputMode, Pairings, Rule, Runs, Sortedness
from pysetops.sets.merging import merge_pair
from pysetops.sets.ragged import Ragged

_RULES = {
    "inner": Rule.INTERSECT,
    "semi": Rule.INTERSECT,
    "anti": Rule.DIFFERENCE,
    "left": Rule.LEFT,
    "outer": Rule.UNION,
}
_BYTES_PER_PAIR = 24  # the two positions, and one that is mapped through a side's order
FEW_PAIRS = 2_000_000  # which fit any device, and so need not be counted first
# Each key of `a` is searched for if they are this few, or this many times fewer than those of `b`. More would
# take a CPU longer than a merge, and a GPU more memory.
_FEW_KEYS_ON_CPU, _FEW_KEYS_ON_GPU, _SEARCH_RATIO = 1000, 2**24, 16


def pair_up(device: Device, pairings: Pairings, at_most: float = math.inf) -> Pairs:
    if at_most > FEW_PAIRS:
        size = device.kernels.count_pairings(pairings)
        device.require_room(size * _BYTES_PER_PAIR, f"a result of {size:,.0f} pairs")
    return device.kernels.pairing_positions(pairings)


def select_rows(device: Device, matches: Array, found: bool) -> tuple[Array, Array]:
    """From each left row's one match or -1: the rows that have one, or that have none; and their matches."""
    left, right = device.kernels.select_found(matches, found)
    return left, matches if right is None else right


def join_sorted(
    device: Device, how: str, a: Array, b: Array, descending: bool, assume_sorted: bool
) -> tuple[Array, Array] | None:
    """None if a side is not sorted."""
    kernels, at_most = device.kernels, len(a) * len(b)
    few = _FEW_KEYS_ON_CPU if device.gpu is None else _FEW_KEYS_ON_GPU
    searches = how != "outer" and len(a) <= few + len(b) // _SEARCH_RATIO
    if not (searches and assume_sorted):
        a_order = kernels.sortedness(a, descending)
        b_order = a_order and kernels.sortedness(b, descending)
        if not b_order:
            return None
    if searches or how in ("semi", "anti"):
        starts, runs = kernels.equal_ranges(a, b, descending)
        if how in ("semi", "anti"):
            return select_rows(device, kernels.take(starts, runs, fill=-1), found=how == "semi")
        return pair_up(device, Pairings(Runs(), Runs(starts, runs), len(a), how == "left"), at_most)[1:]

    x, a_starts = (a, None) if a_order == Sortedness.STRICT else _distinct(device, a)
    y, b_starts = (b, None) if b_order == Sortedness.STRICT else _distinct(device, b)
    if how == "left":  # the vector merge gives positions only for an intersection
        _, left, right = kernels.combine_indices(Rule.INTERSECT, x, y, descending)
        left, right = kernels.positions_up_to(len(x)), kernels.scatter(left, len(x), right)
    else:
        _, left, right = kernels.combine_indices(_RULES[how], x, y, descending)
    if a_starts is None and b_starts is None:
        return left, right
    pairings = Pairings(Runs(a_starts, left), Runs(b_starts, right), len(left), keeps_unmatched=True)
    return pair_up(device, pairings, at_most)[1:]


def _distinct(device: Device, keys: Array, offsets: Array = None) -> tuple[Array, Array]:
    """The first key of each run of equal ones, and where the runs start; None if no key is repeated."""
    starts = device.kernels.run_starts(keys, offsets)
    return (keys, None) if len(starts) > len(keys) else (device.kernels.take(keys, starts[:-1]), starts)


def _only_chosen(device: Device, side: Csr, descending: bool, assume_sorted: bool) -> Csr:
    """A copy of the chosen rows, if that is shorter than the batch, all of which would else be read."""
    if side.chosen is None:
        return side
    take = device.kernels.take
    if int((take(side.offsets, side.chosen + 1) - take(side.offsets, side.chosen)).sum()) >= len(side.keys):
        return side
    nothing = side._replace(chosen=side.chosen * 0 - 1, longest=0)
    return merge_pair(device, Rule.UNION, side, nothing, descending, assume_sorted)  # type: ignore[no-any-return]


def join_batches(
    device: Device, how: str, a: Csr, b: Csr, descending: bool, assume_sorted: bool
) -> tuple[Ragged, Ragged]:
    kernels, xp = device.kernels, device.arrays.xp
    sides = [_only_chosen(device, side, descending, assume_sorted) for side in (a, b)]
    distinct, starts = [], []
    for side in sides:
        keys, own = _distinct(device, side.keys, side.offsets)
        offsets = side.offsets if own is None else xp.searchsorted(own, side.offsets)
        distinct.append(side._replace(keys=keys, offsets=offsets))
        starts.append(own)
    merged = kernels.combine_rows(
        _RULES[how], OutputMode.POSITIONS, distinct[0], distinct[1], descending, assume_sorted
    )
    offsets, positions = merged.rows, [merged.left, merged.right]
    if any(own is not None for own in starts):
        pair_of, runs = kernels.segment_ids(offsets, len(merged.left)), []
        for k, side in enumerate(sides):  # the merge counts a row's runs from the row's start
            rows = pair_of if side.chosen is None else kernels.take(side.chosen, pair_of)
            found = xp.where(positions[k] < 0, -1, positions[k] + kernels.take(distinct[k].offsets, rows))
            runs.append(Runs(starts[k], found, kernels.take(side.offsets, rows)))
        if how == "semi" and starts[1] is not None:  # only the first of each run on the right
            runs[1] = Runs(None, kernels.take(starts[1], runs[1].runs), runs[1].origins)
        pairs = pair_up(device, Pairings(runs[0], runs[1], len(pair_of), keeps_unmatched=True))
        offsets, positions = kernels.take(pairs.offsets, offsets), [pairs.left, pairs.right]
    left, right = (Ragged._of(device, device.export(side), offsets, len(side)) for side in positions)
    return left, right
