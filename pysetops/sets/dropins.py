"""NumPy's set routines, with their signatures and results, for input in any order and shape.

They differ in one way: keys of mixed dtypes are compared by exact value, as everywhere in pysetops.
"""

from typing import Any

from pysetops._adapters import Array
from pysetops._kernels import Device, Rule
from pysetops._keys import import_keys, sort_columns

_NAMES = ("ar1", "ar2")


def _merge_distinct(rule: Rule, ar1: Array, ar2: Array) -> Array:
    encoding, (a, b) = import_keys(
        (ar1, ar2), _NAMES, keep_first_dtype=rule is Rule.DIFFERENCE, any_shape=True, any_kind=True
    )
    kernels = encoding.device.kernels
    return encoding.export(kernels.combine(rule, kernels.unique(a), kernels.unique(b)))


def intersect1d(ar1: Array, ar2: Array, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """Return the sorted, distinct values that are in both inputs, as `numpy.intersect1d` does.

    Examples
    --------
    >>> ps.intersect1d([3, 1, 3, 4], [4, 3, 2])
    array([3, 4])
    """
    if not return_indices:
        return _merge_distinct(Rule.INTERSECT, ar1, ar2)
    encoding, sides = import_keys((ar1, ar2), _NAMES, any_shape=True, any_kind=True)
    device = encoding.device
    (a, a_firsts), (b, b_firsts) = (_first_occurrences(device, keys) for keys in sides)
    shared = device.kernels.combine_indices(Rule.INTERSECT, a, b)
    left, right = device.kernels.take(a_firsts, shared.left), device.kernels.take(b_firsts, shared.right)
    return encoding.export(shared.keys), device.export(left), device.export(right)


def _first_occurrences(device: Device, keys: Array) -> tuple[Array, Array]:
    (ordered,), order, starts = sort_columns(device, [keys])
    return device.kernels.take(ordered, starts[:-1]), device.kernels.take(order, starts[:-1])


def union1d(ar1: Array, ar2: Array) -> Array:
    """Return the sorted, distinct values that are in either input, as `numpy.union1d` does.

    Examples
    --------
    >>> ps.union1d([3, 1, 3], [4, 3])
    array([1, 3, 4])
    """
    encoding, (a, b) = import_keys((ar1, ar2), _NAMES, any_shape=True, any_kind=True)
    return encoding.export(encoding.device.kernels.unique(a, b))


def setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """Return the distinct values of `ar1` that are not in `ar2`, as `numpy.setdiff1d` does.

    They are sorted, or with `assume_unique` in their order in `ar1`.

    Examples
    --------
    >>> ps.setdiff1d([3, 1, 3, 4], [4, 2])
    array([1, 3])
    """
    if not assume_unique:
        return _merge_distinct(Rule.DIFFERENCE, ar1, ar2)
    encoding, (a, b) = import_keys((ar1, ar2), _NAMES, keep_first_dtype=True, any_shape=True, any_kind=True)
    kernels = encoding.device.kernels
    return encoding.export(kernels.keep_where(a, kernels.contains(a, b), wanted=False))


def setxor1d(ar1: Array, ar2: Array, assume_unique: bool = False) -> Array:
    """Return the sorted, distinct values that are in exactly one input, as `numpy.setxor1d` does.

    Examples
    --------
    >>> ps.setxor1d([3, 1, 3], [4, 3])
    array([1, 4])
    """
    return _merge_distinct(Rule.SYMMETRIC_DIFFERENCE, ar1, ar2)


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
    encoding, (keys, members) = import_keys(
        (element, test_elements), ("element", "test_elements"), any_shape=True, any_kind=True
    )
    found = encoding.device.kernels.contains(keys, members)
    found = ~found if invert else found
    shape = encoding.columns and encoding.columns[0].shape
    return encoding.device.export(found if shape is None else found.reshape(shape))
