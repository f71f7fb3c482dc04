"""NumPy's set functions, on flat lists in any order. A row, as with `axis=0`, is a tuple.

>>> intersect1d([3, 1, 3], [3, 2]), union1d([3, 1, 3], [3, 2]), isin([3, 1, 3], [3, 2])
([3], [1, 2, 3], [True, False, True])
"""

from pysetops.reference.sets import (
    Keys,
    difference,
    intersect,
    join_indices,
    sorted_set,
    symmetric_difference,
)


def _unique(keys: Keys) -> Keys:
    """As in NumPy, the NaNs of one list collapse into one, which comes last."""
    return sorted_set(key for key in keys if key == key) + [key for key in keys if key != key][:1]


def unique(x: Keys) -> tuple[Keys, list[int], list[int], list[int]]:
    """The distinct keys, the first position of each, each key's position among them, and their counts."""
    keys = _unique(x)
    inverse = [keys.index(key) if key == key else len(keys) - 1 for key in x]
    numbers = range(len(keys))
    return keys, [inverse.index(k) for k in numbers], inverse, [inverse.count(k) for k in numbers]


def intersect1d(ar1: Keys, ar2: Keys) -> Keys:
    """The distinct keys that are in both lists."""
    return intersect(_unique(ar1), _unique(ar2))


def union1d(ar1: Keys, ar2: Keys) -> Keys:
    """The distinct keys that are in either list."""
    return _unique(ar1 + ar2)


def setdiff1d(ar1: Keys, ar2: Keys) -> Keys:
    """The distinct keys that are in `ar1` alone."""
    return difference(_unique(ar1), _unique(ar2))


def setxor1d(ar1: Keys, ar2: Keys) -> Keys:
    """The distinct keys that are in exactly one list."""
    return symmetric_difference(_unique(ar1), _unique(ar2))


def isin(element: Keys, test_elements: Keys, *, invert: bool = False) -> list[bool]:
    """For each key of `element`, whether it equals one of `test_elements`."""
    matched = set(join_indices(element, test_elements, how="semi")[0])
    return [(position in matched) != invert for position in range(len(element))]
