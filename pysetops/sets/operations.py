"""The operations on sorted arrays. Each is a rule for the one native merge."""

# ruff: noqa: RUF005  (adding tuples takes half as long as unpacking them)
from typing import Any, NamedTuple

from pysetops._adapters import Array
from pysetops._kernels import OutputMode, Rule, UnsortedError
from pysetops._keys import import_keys
from pysetops.sets.merging import NAMES, find_unsorted, longest_row, reduce_to_two
from pysetops.sets.queries import across_lists
from pysetops.sets.ragged import Ragged, import_batches
from pysetops.sets.sorted_set import SortedSet, combine_sets, narrow_sets

# A small call would spend a tenth of its time on looking these up in their classes.
INTERSECT, UNION, DIFFERENCE = Rule.INTERSECT, Rule.UNION, Rule.DIFFERENCE
COUNT, KEYS, POSITIONS = OutputMode.COUNT, OutputMode.KEYS, OutputMode.POSITIONS
_CONTAINERS = Ragged, SortedSet

# Up to this many lists are merged in pairs, where they lie. More are copied into a batch and become one query;
# but not for an intersection of long lists, whose shortest spares reading the others.
_FEW_LISTS, _LONG_LIST = 6, 1 << 12


class Indices(NamedTuple):
    """The kept keys, and their positions in the first and in the second input."""

    keys: Array
    left: Array
    right: Array


def _operate(
    rule: Rule, mode: OutputMode, values: tuple[Any, ...], descending: bool, assume_sorted: bool, pairs: Any
) -> Any:
    if (
        pairs is None
        and len(values) == 2
        and not isinstance(values[0], _CONTAINERS)
        and not isinstance(values[1], _CONTAINERS)
    ):
        return _operate_on_lists(rule, mode, values, descending, assume_sorted)
    unseen = 0  # keys that count, but were left in a bitmap
    if mode is not POSITIONS and not descending and pairs is None:
        if (result := combine_sets(rule, values)) is not None:
            return len(result) if mode is COUNT else result.to_array()
        values, unseen = narrow_sets(rule, mode, values)
    if pairs is not None or any(isinstance(value, Ragged) for value in values):
        return _operate_on_rows(rule, mode, values, descending, assume_sorted, pairs, unseen)
    found = _operate_on_lists(rule, mode, values, descending, assume_sorted)
    return found + unseen if unseen else found


def _operate_on_lists(
    rule: Rule, mode: OutputMode, values: tuple[Any, ...], descending: bool, assume_sorted: bool
) -> Any:
    encoding, sides = import_keys(values, NAMES, None, rule is DIFFERENCE)
    device = encoding.device
    try:
        if len(sides) > _FEW_LISTS and (rule is UNION or max(map(len, sides)) < _LONG_LIST):
            keys = across_lists(device, rule, sides, descending, assume_sorted)
            return len(keys) if mode is COUNT else encoding.export(keys)
        a, b = sides if len(sides) == 2 else reduce_to_two(device, rule, sides, descending, assume_sorted)
        if mode is KEYS:
            return encoding.export(device.kernels.combine(rule, a, b, descending, assume_sorted))
        if mode is COUNT:
            return device.kernels.combine_count(rule, a, b, descending, assume_sorted)
        keys, left, right = device.kernels.combine_indices(rule, a, b, descending, assume_sorted)
        return Indices(encoding.export(keys), device.export(left), device.export(right))
    except UnsortedError:
        raise find_unsorted(device, sides, descending) from None


def _operate_on_rows(
    rule: Rule,
    mode: OutputMode,
    values: tuple[Any, ...],
    descending: bool,
    assume_sorted: bool,
    pairs: Any,
    unseen: int,
) -> Any:
    encoding, sides = import_batches(values, pairs, keep_first_dtype=rule is DIFFERENCE)
    device = encoding.device
    try:
        a, b = sides if len(sides) == 2 else reduce_to_two(device, rule, sides, descending, assume_sorted)
        merged = device.kernels.combine_rows(rule, mode, a, b, descending, assume_sorted)
    except UnsortedError:
        raise find_unsorted(device, sides, descending) from None
    if mode is COUNT:
        return device.export(merged.rows + unseen if unseen else merged.rows)
    parts = [encoding.export(merged.keys)]
    if mode is POSITIONS:
        parts += [device.export(merged.left), device.export(merged.right)]
    batches = [Ragged._of(device, part, merged.rows, longest_row(rule, a, b)) for part in parts]
    return Indices(*batches) if mode is POSITIONS else batches[0]


def intersect(
    a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Array:
    """Return the keys that are in every input. A key that is m and n times in them is kept min(m, n) times.

    Parameters
    ----------
    a, b, *more
        Sorted 1-D arrays, lists or `SortedSet`s, on one device; or `Ragged` batches, taken row by row. A single
        list beside a batch meets each of its rows.
    descending
        The inputs, and so the result, are sorted from the largest key down.
    assume_sorted
        Skip the check of the order. Unsorted input then gives a meaningless result instead of `ValueError`.
    pairs
        For batches, `(i, j)` combines row `i[k]` of `a` with row `j[k]` of `b`.

    Returns
    -------
    array or Ragged
        Sorted, in the library and on the device of `a`.

    Examples
    --------
    >>> ps.intersect([1, 1, 2, 5], [1, 3, 5])
    array([1, 5])
    """
    return _operate(INTERSECT, KEYS, (a, b) + more, descending, assume_sorted, pairs)


def union(
    a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Array:
    """Return the keys that are in any input, each max(m, n) times. The parameters are those of `intersect`.

    Examples
    --------
    >>> ps.union([1, 1, 2, 5], [1, 3, 5])
    array([1, 1, 2, 3, 5])
    """
    return _operate(UNION, KEYS, (a, b) + more, descending, assume_sorted, pairs)


def difference(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Array:
    """Return the keys of `a` that are not in `b`, each max(m - n, 0) times, in the dtype of `a`.

    The parameters are those of `intersect`.

    Examples
    --------
    >>> ps.difference([1, 1, 2, 5], [1, 3, 5])
    array([1, 2])
    """
    return _operate(DIFFERENCE, KEYS, (a, b), descending, assume_sorted, pairs)


def symmetric_difference(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Array:
    """Return the keys that are in one input only, each |m - n| times. The parameters are those of `intersect`.

    Examples
    --------
    >>> ps.symmetric_difference([1, 1, 2, 5], [1, 3, 5])
    array([1, 2, 3])
    """
    return _operate(Rule.SYMMETRIC_DIFFERENCE, KEYS, (a, b), descending, assume_sorted, pairs)


def merge_sorted(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Array:
    """Return all keys of both inputs in order, those of `a` first among equals.

    The parameters are those of `intersect`.

    Examples
    --------
    >>> ps.merge_sorted([1, 1, 2, 5], [1, 3, 5])
    array([1, 1, 1, 2, 3, 5, 5])
    """
    return _operate(Rule.MERGE, KEYS, (a, b), descending, assume_sorted, pairs)


def intersect_count(
    a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Any:
    """Return the size of `intersect` without building it: an int, or for batches an array of them.

    Examples
    --------
    >>> ps.intersect_count([1, 1, 2, 5], [1, 3, 5])
    2
    """
    return _operate(INTERSECT, COUNT, (a, b) + more, descending, assume_sorted, pairs)


def union_count(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Any:
    """Return the size of `union` without building it: an int, or for batches an array of them.

    Examples
    --------
    >>> ps.union_count([1, 1, 2, 5], [1, 3, 5])
    5
    """
    return _operate(UNION, COUNT, (a, b), descending, assume_sorted, pairs)


def difference_count(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Any:
    """Return the size of `difference` without building it: an int, or for batches an array of them.

    Examples
    --------
    >>> ps.difference_count([1, 1, 2, 5], [1, 3, 5])
    2
    """
    return _operate(DIFFERENCE, COUNT, (a, b), descending, assume_sorted, pairs)


def intersect_indices(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Indices:
    """Return `intersect`, and each key's position in `a` and in `b`.

    The i-th copy of a key in `a` pairs with its i-th copy in `b`. In a batch, positions count from the row's start.

    Examples
    --------
    >>> ps.intersect_indices([1, 1, 2, 5], [1, 3, 5])
    Indices(keys=array([1, 5]), left=array([0, 3]), right=array([0, 2]))
    """
    return _operate(  # type: ignore[no-any-return]
        INTERSECT, POSITIONS, (a, b), descending, assume_sorted, pairs
    )


def union_indices(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False, pairs: Any = None
) -> Indices:
    """Return `union`, and each key's position in `a` and in `b`, or -1 where that side lacks it.

    Examples
    --------
    >>> ps.union_indices([1, 1, 2, 5], [1, 3, 5]).right
    array([ 0, -1, -1,  1,  2])
    """
    return _operate(  # type: ignore[no-any-return]
        UNION, POSITIONS, (a, b), descending, assume_sorted, pairs
    )
