"""NumPy's set routines, with their signatures and results, for input in any order and shape.

They differ in one way: keys of mixed dtypes are compared by exact value, as everywhere in pysetops.
"""

from typing import Any

import numpy as np

from pysetops._arrays import adopt, common_place, is_bfloat16, is_empty_list, plain_pair
from pysetops._places import Array, Place
from pysetops.sets.dtypes import is_key_dtype
from pysetops.sets.operands import unify
from pysetops.sets.rules import DIFFERENCE, INTERSECT, KEYS, POSITIONS, SYMMETRIC_DIFFERENCE
from pysetops.sets.sorting import sort, unique


class _Inputs:
    """Two inputs as flat, comparable arrays. `for_numpy` says that they are no keys of ours."""

    __slots__ = ("_bfloat16", "_restore", "a", "b", "for_numpy", "place", "shape")
    place: Place
    shape: tuple[int, ...] | None  # of the first, unless it was flat

    def __init__(
        self, first: Any, second: Any, names: tuple[str, str] = ("ar1", "ar2"), keep_first_dtype: bool = False
    ) -> None:
        self._restore, self.for_numpy = None, False
        if plain := plain_pair(first, second):
            self.place, self.a, self.b = plain
            self.shape = None
            return
        given = dict(zip(names, (first, second), strict=True))
        self.place = place = common_place(given)
        arrays = {name: adopt(place, value, name) for name, value in given.items()}
        self.shape = tuple(arrays[names[0]].shape)
        if place.device == "cpu" and not all(is_key_dtype(array.dtype) for array in arrays.values()):
            self.for_numpy = True
            return
        flat: dict[str, Any] = {
            name: [] if is_empty_list(given[name]) else array.reshape(-1) for name, array in arrays.items()
        }
        (self.a, self.b), self._restore, _ = unify(place, flat, keep_first_dtype)
        self._bfloat16 = is_bfloat16(first) and (keep_first_dtype or is_bfloat16(second))

    def merge(self, rule: int, a: Array, b: Array, want: int = KEYS) -> Any:
        return self.place.run("combine", rule, want, False, True, a, b, None, None)

    def merge_as_sets(self, rule: int, assume_unique: bool) -> Array:
        in_order = sort if assume_unique else unique
        return self.give(self.merge(rule, in_order(self.place, self.a), in_order(self.place, self.b)))

    def give(self, keys: Array) -> Array:
        if self._restore is None:
            return self.place.give(keys)
        return self.place.give(self._restore(keys), bfloat16=self._bfloat16)


def intersect1d(ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """Return the sorted, distinct values that are in both inputs, as `numpy.intersect1d` does.

    Examples
    --------
    >>> ps.intersect1d([3, 1, 3, 4], [4, 3, 2])
    array([3, 4])
    """
    inputs = _Inputs(ar1, ar2)
    if inputs.for_numpy:
        return np.intersect1d(ar1, ar2, assume_unique, return_indices)  # type: ignore[call-overload]
    if not return_indices:
        return inputs.merge_as_sets(INTERSECT, assume_unique)
    place = inputs.place
    (a, a_firsts), (b, b_firsts) = _first_occurrences(place, inputs.a), _first_occurrences(place, inputs.b)
    keys, left, right = inputs.merge(INTERSECT, a, b, POSITIONS)
    return inputs.give(keys), place.give(place.take(a_firsts, left)), place.give(place.take(b_firsts, right))


def _first_occurrences(place: Place, keys: Array) -> tuple[Array, Array]:
    order = place.run("sort_order", keys)
    ordered = place.take(keys, order)
    starts = place.run("run_starts", ordered, None)[:-1]
    return place.take(ordered, starts), place.take(order, starts)


def union1d(ar1: Array, ar2: Array) -> Array:
    """Return the sorted, distinct values that are in either input, as `numpy.union1d` does.

    Examples
    --------
    >>> ps.union1d([3, 1, 3], [4, 3])
    array([1, 3, 4])
    """
    inputs = _Inputs(ar1, ar2)
    if inputs.for_numpy:
        return np.union1d(ar1, ar2)
    return inputs.give(unique(inputs.place, inputs.place.concat([inputs.a, inputs.b]), is_scratch=True))


def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """Return the distinct values of `ar1` that are not in `ar2`, as `numpy.setdiff1d` does.

    They are sorted, or with `assume_unique` in their order in `ar1`.

    Examples
    --------
    >>> ps.setdiff1d([3, 1, 3, 4], [4, 2])
    array([1, 3])
    """
    inputs = _Inputs(ar1, ar2, keep_first_dtype=True)
    if inputs.for_numpy:
        return np.setdiff1d(ar1, ar2, assume_unique)
    if not assume_unique:
        return inputs.merge_as_sets(DIFFERENCE, assume_unique)
    place = inputs.place
    return inputs.give(place.run("keep_where", inputs.a, place.run("contains", inputs.a, inputs.b), False))


def setxor1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """Return the sorted, distinct values that are in exactly one input, as `numpy.setxor1d` does.

    Examples
    --------
    >>> ps.setxor1d([3, 1, 3], [4, 3])
    array([1, 4])
    """
    inputs = _Inputs(ar1, ar2)
    if inputs.for_numpy:
        return np.setxor1d(ar1, ar2, assume_unique)
    return inputs.merge_as_sets(SYMMETRIC_DIFFERENCE, assume_unique)


def isin(
    element: Array,
    test_elements: Array,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Return whether each of `element` is in `test_elements`, as `numpy.isin` does.

    The method is chosen from the data, so `assume_unique` and `kind` change nothing.

    Examples
    --------
    >>> ps.isin([[3, 1], [4, 2]], [4, 3])
    array([[ True, False],
           [ True, False]])
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f'`kind` must be None, "sort" or "table", not {kind!r}')
    inputs = _Inputs(element, test_elements, ("element", "test_elements"))
    if inputs.for_numpy:
        return np.isin(element, test_elements, assume_unique, invert, kind=kind)  # type: ignore[arg-type]
    found = inputs.place.run("contains", inputs.a, inputs.b)
    found = ~found if invert else found
    return inputs.place.give(found if inputs.shape is None else found.reshape(inputs.shape))
