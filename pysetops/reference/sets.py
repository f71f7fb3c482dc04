"""Operations on sorted lists. All but the join are views of one alignment of the two lists.

>>> a, b = [1, 1, 1, 2], [1, 1, 3]
>>> intersect(a, b), union(a, b), difference(a, b), symmetric_difference(a, b)
([1, 1], [1, 1, 1, 2, 3], [1, 2], [1, 2, 3])
>>> union_indices(a, b)
([1, 1, 1, 2, 3], [0, 1, 2, 3, -1], [0, 1, -1, -1, 2])
>>> join_indices([1, 1, 2], [1, 1], how="left")
([0, 0, 1, 1, 2], [0, 1, 0, 1, -1])
>>> row_by_row(intersect, [[1, 2], [3]], [[2, 3], [4]], pairs=([0, 1], [0, 0]))
[[2], [3]]
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

Keys = list[Any]
Entry = tuple[Any, int, int]  # A key, and its positions in a and in b; -1 where a side lacks it.


def _is_nan(key: Any) -> bool:
    """Also for a missing value, which is None; and for a row that has either."""
    return any(map(_is_nan, key)) if isinstance(key, tuple) else key is None or bool(key != key)


def _rank(key: Any) -> tuple[Any, ...]:
    if isinstance(key, tuple):
        return tuple(map(_rank, key))
    return (True, 0) if _is_nan(key) else (False, key)


def _in_order(entries: list[Entry], descending: bool) -> list[Entry]:
    """NaN is the largest key. Ties keep their order, in either direction."""
    return sorted(entries, key=lambda entry: _rank(entry[0]), reverse=descending)


def _positions(keys: Keys) -> defaultdict[Any, deque[int]]:
    """Where each key is found. NaN equals nothing, so it is found nowhere."""
    positions: defaultdict[Any, deque[int]] = defaultdict(deque)
    for position, key in enumerate(keys):
        if not _is_nan(key):
            positions[key].append(position)
    return positions


def _unpaired(b: Keys, entries: list[Entry]) -> list[Entry]:
    paired = {j for _, _, j in entries}
    return [(key, -1, j) for j, key in enumerate(b) if j not in paired]


def _align(a: Keys, b: Keys, descending: bool) -> list[Entry]:
    """Pair the i-th copy of a key in `a` with its i-th copy in `b`. A pair holds the copy in `a`."""
    waiting = _positions(b)
    entries = [(key, i, waiting[key].popleft() if waiting[key] else -1) for i, key in enumerate(a)]
    return _in_order(entries + _unpaired(b, entries), descending)


def _columns(entries: list[Entry]) -> tuple[Keys, list[int], list[int]]:
    return [key for key, _, _ in entries], [i for _, i, _ in entries], [j for _, _, j in entries]


def intersect_indices(a: Keys, b: Keys, *, descending: bool = False) -> tuple[Keys, list[int], list[int]]:
    """The paired keys, with their positions in `a` and in `b`."""
    return _columns([(key, i, j) for key, i, j in _align(a, b, descending) if i >= 0 and j >= 0])


def union_indices(a: Keys, b: Keys, *, descending: bool = False) -> tuple[Keys, list[int], list[int]]:
    """Paired and unpaired keys, with their positions; -1 where a side lacks the key."""
    return _columns(_align(a, b, descending))


def intersect(a: Keys, *others: Keys, descending: bool = False) -> Keys:
    """Each key, as often as the list that has it least."""
    return reduce(lambda x, y: intersect_indices(x, y, descending=descending)[0], others, a)


def union(a: Keys, *others: Keys, descending: bool = False) -> Keys:
    """Each key, as often as the list that has it most."""
    return reduce(lambda x, y: union_indices(x, y, descending=descending)[0], others, a)


def difference(a: Keys, b: Keys, *, descending: bool = False) -> Keys:
    """The unpaired keys of `a`."""
    return [key for key, _, j in _align(a, b, descending) if j < 0]


def symmetric_difference(a: Keys, b: Keys, *, descending: bool = False) -> Keys:
    """The unpaired keys of both lists."""
    return [key for key, i, j in _align(a, b, descending) if i < 0 or j < 0]


def merge_sorted(a: Keys, b: Keys, *, descending: bool = False) -> Keys:
    """Every key of both lists; those of `a` first where keys tie."""
    return sorted(a + b, key=_rank, reverse=descending)


def intersect_count(a: Keys, *others: Keys, descending: bool = False) -> int:
    """The length of the intersection."""
    return len(intersect(a, *others, descending=descending))


def union_count(a: Keys, b: Keys, *, descending: bool = False) -> int:
    """The length of the union."""
    return len(union(a, b, descending=descending))


def difference_count(a: Keys, b: Keys, *, descending: bool = False) -> int:
    """The length of the difference."""
    return len(difference(a, b, descending=descending))


def join_indices(
    a: Keys, b: Keys, *, how: str = "inner", descending: bool = False
) -> tuple[list[int], list[int]]:
    """The positions of every equal pair, in any order of keys; -1 for a missing partner. A row is a tuple."""
    if how == "right":
        right, left = join_indices(b, a, how="left")
        return left, right
    found = _positions(b)

    def partners(key: Any) -> list[int]:
        every = list(found[key])
        return {"inner": every, "semi": every[:1], "anti": [] if every else [-1]}.get(how, every or [-1])

    entries = [(key, i, j) for i, key in enumerate(a) for j in partners(key)]
    if how == "outer":
        entries += _unpaired(b, entries)
        missing = [entry for entry in entries if _has_none(entry[0])]
        entries = _in_order([entry for entry in entries if not _has_none(entry[0])], descending) + missing
    return _columns(entries)[1:]


def _has_none(key: Any) -> bool:
    return None in key if isinstance(key, tuple) else key is None


def sorted_set(values: Iterable[Any]) -> Keys:
    """The distinct values, ascending. Set operators are the functions above on such lists."""
    return sorted(set(values))


def row_by_row(
    operation: Callable[..., Any],
    *batches: list[Keys],
    pairs: tuple[list[int], list[int]] | None = None,
    **options: Any,
) -> list[Any]:
    """`operation` on row k of each batch, or on row `pairs[0][k]` with row `pairs[1][k]`."""
    if pairs is not None:
        batches = tuple(_chosen(batch, rows) for batch, rows in zip(batches, pairs, strict=True))
    return list(map(partial(operation, **options), *batches))


def _chosen(batch: list[Keys], rows: list[int] | None) -> list[Keys]:
    return batch if rows is None else [batch[row] for row in rows]


def intersect_rows(batch: list[Keys], rows: list[int] | None = None) -> Keys:
    """The intersection of the chosen rows."""
    return intersect(*_chosen(batch, rows))


def union_rows(batch: list[Keys], rows: list[int] | None = None) -> Keys:
    """The union of the chosen rows."""
    return union([], *_chosen(batch, rows))
