"""SQL joins on sorted keys: a search, or a set operation on the distinct keys, and then every pairing of copies."""

from typing import Any, NamedTuple

from pysetops._arrays import plain_pair
from pysetops._places import Array, Place
from pysetops.sets.operands import Lists, Operands
from pysetops.sets.ragged import Ragged
from pysetops.sets.rules import INTERSECT, LEFT_ALONE, PAIRED, POSITIONS, UNION

_RULES = {"inner": INTERSECT, "left": LEFT_ALONE | PAIRED, "outer": UNION}
_BYTES_PER_PAIR = 16
_FEW_PAIRS = 10**7  # which fit any device, and so need not be counted first
# Each key of `a` is searched for if they are this few, or this many times fewer than those of `b`. More would
# take a CPU longer than a merge, and a GPU more memory.
_FEW_KEYS_ON_CPU, _FEW_KEYS_ON_GPU, _SEARCH_RATIO = 1000, 2**24, 16


class Join(NamedTuple):
    """Positions in the first and in the second input."""

    left: Array
    right: Array


def join_indices(
    a: Array,
    b: Array,
    *,
    how: str = "inner",
    descending: bool = False,
    assume_sorted: bool = False,
    pairs: Any = None,
) -> Join:
    """Return the positions of every pair of equal keys, ordered by key, then left, then right.

    Parameters
    ----------
    a, b, descending, assume_sorted, pairs
        As for `intersect`.
    how
        "inner"; "left", which adds each unmatched key of `a` with right position -1; or "outer", which adds
        those of both sides.

    Examples
    --------
    >>> ps.join_indices([1, 1, 2], [1, 1])
    Join(left=array([0, 0, 1, 1]), right=array([0, 1, 0, 1]))
    """
    if how not in _RULES:
        raise ValueError(f'`how` must be "inner", "left" or "outer", not {how!r}')
    plain = plain_pair(a, b) if pairs is None and how != "outer" else None
    if plain and (join := _join_by_search(*plain, how == "left", bool(descending), bool(assume_sorted))):
        return join
    operands = Operands({"a": a, "b": b}, descending, assume_sorted, pairs)
    place = operands.place
    left, right = (_Runs(place, lists) for lists in operands.lists)
    merged = operands.merge(_RULES[how], POSITIONS, left.distinct, right.distinct)
    rows, (_, *sides) = merged if operands.is_batch else (None, merged)
    if left.starts is not None or right.starts is not None:
        pair_of = None if rows is None else place.run("segment_ids", rows, len(sides[0]))
        blocks = left.in_blocks(sides[0], pair_of), right.in_blocks(sides[1], pair_of), len(sides[0]), True
        is_small = rows is None and len(operands.lists[0].keys) * len(operands.lists[1].keys) <= _FEW_PAIRS
        offsets, *sides = _pair_up(place, blocks, is_small)
        rows = None if rows is None else place.take(offsets, rows)
    if rows is None:
        return Join(*map(place.give, sides))
    return Join(*(Ragged._of(place, place.give(side), rows, len(side)) for side in sides))


def _join_by_search(
    place: Place, a: Array, b: Array, keeps_unmatched: bool, descending: bool, assume_sorted: bool
) -> Join | None:
    """None where a merge is quicker, or has a disorder to report."""
    few = _FEW_KEYS_ON_CPU if place.device == "cpu" else _FEW_KEYS_ON_GPU
    if len(a) > few + len(b) // _SEARCH_RATIO:
        return None
    starts, runs = place.run("equal_ranges", a, b, descending, assume_sorted)
    if runs is None:
        return None
    blocks = [None, None, None], [starts, runs, None], len(a), keeps_unmatched
    _, left, right = _pair_up(place, blocks, len(a) * len(b) <= _FEW_PAIRS)
    return Join(place.give(left), place.give(right))


def _pair_up(place: Place, blocks: tuple[Any, ...], is_small: bool) -> Any:
    if not is_small:
        size = place.run("count_pairings", *blocks)
        place.require_room(size * _BYTES_PER_PAIR, f"a result of {size:,.0f} pairs")
    return place.run("pairing_positions", *blocks)


class _Runs:
    """A side's runs of equal keys. `starts` is None if no key is repeated."""

    def __init__(self, place: Place, lists: Lists) -> None:
        self._place, self._lists, self.distinct = place, lists, lists
        starts = place.run("run_starts", lists.keys, lists.offsets)
        self.starts = starts if len(starts) <= len(lists.keys) else None
        if self.starts is not None:
            keys = place.take(lists.keys, starts[:-1])
            offsets = None if lists.offsets is None else place.xp.searchsorted(starts, lists.offsets)
            self.distinct = Lists(keys, offsets, lists.longest, lists.chosen)

    def in_blocks(self, runs: Array, pair_of: Array | None) -> list[Array]:
        """This side of the kernels' pairings. In a batch, `runs` count from the start of their pair's row."""
        if pair_of is None:
            return [self.starts, runs, None]
        take = self._place.take
        rows = pair_of if self._lists.chosen is None else take(self._lists.chosen, pair_of)
        runs = self._place.xp.where(runs < 0, runs, runs + take(self.distinct.offsets, rows))
        return [self.starts, runs, take(self._lists.offsets, rows)]
