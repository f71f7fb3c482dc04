"""SQL joins on sorted keys: a search, or a set operation on the distinct keys, and then every pairing of copies."""

from typing import Any, NamedTuple

from pysetops._adapters import Array
from pysetops._cpu import Pairs
from pysetops._kernels import Csr, Device, OutputMode, Pairings, Rule, Runs, UnsortedError
from pysetops._keys import import_keys
from pysetops.sets.merging import NAMES, find_unsorted
from pysetops.sets.ragged import Ragged, import_batches

_RULES = {"inner": Rule.INTERSECT, "left": Rule.LEFT, "outer": Rule.UNION}
_BYTES_PER_PAIR = 16
_FEW_PAIRS = 4_000_000  # which fit any device, and so need not be counted first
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
    is_batch = pairs is not None or isinstance(a, Ragged)
    encoding, sides = import_batches((a, b), pairs) if is_batch else import_keys((a, b), NAMES)
    device = encoding.device
    try:
        if is_batch:
            return _join_rows(device, _RULES[how], sides[0], sides[1], descending, assume_sorted)
        return Join(*map(device.export, _join(device, how, sides[0], sides[1], descending, assume_sorted)))
    except UnsortedError:
        raise find_unsorted(device, sides, descending) from None


def _join(device: Device, how: str, a: Array, b: Array, descending: bool, assume_sorted: bool) -> Any:
    kernels, is_small = device.kernels, len(a) * len(b) <= _FEW_PAIRS
    few = _FEW_KEYS_ON_CPU if device.gpu is None else _FEW_KEYS_ON_GPU
    if how != "outer" and len(a) <= few + len(b) // _SEARCH_RATIO:
        found = Runs(*kernels.equal_ranges(a, b, descending, assume_sorted))
        return _pair_up(device, Pairings(Runs(), found, len(a), keeps_unmatched=how == "left"), is_small)[1:]
    (a, a_starts), (b, b_starts) = _distinct(device, a), _distinct(device, b)
    merged = kernels.combine_indices(_RULES[how], a, b, descending, assume_sorted)
    if a_starts is None and b_starts is None:
        return merged.left, merged.right
    sides = Runs(a_starts, merged.left), Runs(b_starts, merged.right)
    return _pair_up(device, Pairings(*sides, len(merged.left), keeps_unmatched=True), is_small)[1:]


def _distinct(device: Device, keys: Array, offsets: Array = None) -> tuple[Array, Array]:
    """The first key of each run of equal ones, and where the runs start; None if no key is repeated."""
    starts = device.kernels.run_starts(keys, offsets)
    return (keys, None) if len(starts) > len(keys) else (device.kernels.take(keys, starts[:-1]), starts)


def _pair_up(device: Device, pairings: Pairings, is_small: bool = False) -> Pairs:
    if not is_small:
        size = device.kernels.count_pairings(pairings)
        device.require_room(size * _BYTES_PER_PAIR, f"a result of {size:,.0f} pairs")
    return device.kernels.pairing_positions(pairings)


def _join_rows(device: Device, rule: Rule, a: Csr, b: Csr, descending: bool, assume_sorted: bool) -> Join:
    kernels, xp = device.kernels, device.arrays.xp
    distinct, starts = [], []
    for side in (a, b):
        keys, own = _distinct(device, side.keys, side.offsets)
        offsets = side.offsets if own is None else xp.searchsorted(own, side.offsets)
        distinct.append(side._replace(keys=keys, offsets=offsets))
        starts.append(own)
    merged = kernels.combine_rows(
        rule, OutputMode.POSITIONS, distinct[0], distinct[1], descending, assume_sorted
    )
    offsets, positions = merged.rows, [merged.left, merged.right]
    if any(own is not None for own in starts):
        pair_of, runs = kernels.segment_ids(offsets, len(merged.left)), []
        for k, side in enumerate((a, b)):  # the merge counts a row's runs from the row's start
            rows = pair_of if side.chosen is None else kernels.take(side.chosen, pair_of)
            found = xp.where(positions[k] < 0, -1, positions[k] + kernels.take(distinct[k].offsets, rows))
            runs.append(Runs(starts[k], found, kernels.take(side.offsets, rows)))
        pairs = _pair_up(device, Pairings(runs[0], runs[1], len(pair_of), keeps_unmatched=True))
        offsets, positions = kernels.take(pairs.offsets, offsets), [pairs.left, pairs.right]
    return Join(*(Ragged._of(device, device.export(side), offsets, len(side)) for side in positions))
