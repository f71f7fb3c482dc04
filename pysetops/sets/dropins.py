"""NumPy's set routines, with their signatures and results, for input in any order and shape.

They differ in two ways: keys of mixed dtypes are compared by exact value, and all of them take `axis`.
"""

from typing import Any

from pysetops._adapters import Array
from pysetops._kernels import Device, Rule
from pysetops._keys import import_rows, import_to_match

_NAMES = ("ar1", "ar2")
# From this ratio of sizes on, the longer side is looked up in a table of the shorter, and need not be sorted.
_TABLE_RATIO, _MIN_TABLE_KEYS = 3, 50_000


def unique(
    x: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
) -> Any:
    """Return the sorted, distinct keys, as `numpy.unique` does.

    Parameters
    ----------
    x
        An array, a list or a table, of numbers, times, strings or bytes.
    return_index, return_inverse, return_counts
        Also return each distinct key's first position in `x`; each key's position among the distinct ones; and
        how often each is there.
    axis
        With 0 each row is a key, and with 1 each column. They order as tuples do. A table's columns keep their
        own dtypes. Without an axis each item is a key, or each record of a structured array.

    Examples
    --------
    >>> ps.unique(["b", "a", "b"], return_counts=True)
    (array(['a', 'b'], dtype='<U1'), array([1, 2]))
    >>> ps.unique([[2, 1], [0, 5], [2, 1]], return_inverse=True, axis=0)
    (array([[0, 5],
           [2, 1]]), array([1, 0, 1]))
    """
    encoding, (codes,) = import_rows((x,), ("x",), axis)
    device = encoding.device
    if not (return_index or return_inverse or return_counts):
        return encoding.export(device.kernels.unique(codes))
    keys, inverse, first, starts = device.kernels.rank_keys(
        codes, return_inverse, return_index or return_counts
    )
    wanted = [first] if return_index else []
    if return_inverse:
        wanted.append(inverse if encoding.shape is None else inverse.reshape(encoding.shape))
    if return_counts:
        wanted.append(starts[1:] - starts[:-1])
    return encoding.export(keys), *map(device.export, wanted)


def _is_far_longer(a: Array, b: Array) -> bool:
    return len(a) > _TABLE_RATIO * len(b) + _MIN_TABLE_KEYS


def _distinct_among(device: Device, few: Array, many: Array, found: bool) -> Array:
    """The distinct keys of `few` that are in `many`, or that are not."""
    kernels = device.kernels
    keys = kernels.unique(few)
    hits = kernels.scatter(kernels.find_first(many, keys).first, len(keys))
    return kernels.keep_where(keys, hits >= 0, found)


def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False, *, axis: int | None = None
) -> Any:
    """Return the sorted, distinct values that are in both inputs, as `numpy.intersect1d` does.

    `axis` is as for `unique`.

    Examples
    --------
    >>> ps.intersect1d([3, 1, 3, 4], [4, 3, 2])
    array([3, 4])
    """
    encoding, (a, b) = import_rows((ar1, ar2), _NAMES, axis)
    device, kernels = encoding.device, encoding.device.kernels
    if return_indices:
        x, y = (kernels.rank_keys(keys, with_inverse=False, with_runs=True) for keys in (a, b))
        keys, left, right = kernels.combine_indices(Rule.INTERSECT, x.keys, y.keys)
        left, right = kernels.take(x.first, left), kernels.take(y.first, right)
        return encoding.export(keys), device.export(left), device.export(right)
    few, many = (a, b) if len(a) < len(b) else (b, a)
    if _is_far_longer(many, few):
        return encoding.export(_distinct_among(device, few, many, found=True))
    return encoding.export(kernels.combine(Rule.INTERSECT, kernels.unique(a), kernels.unique(b)))


def union1d(ar1: Any, ar2: Any, *, axis: int | None = None) -> Any:
    """Return the sorted, distinct values that are in either input, as `numpy.union1d` does.

    `axis` is as for `unique`.

    Examples
    --------
    >>> ps.union1d([3, 1, 3], [4, 3])
    array([1, 3, 4])
    """
    encoding, (a, b) = import_rows((ar1, ar2), _NAMES, axis)
    return encoding.export(encoding.device.kernels.unique(a, b))


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False, *, axis: int | None = None) -> Any:
    """Return the distinct values of `ar1` that are not in `ar2`, as `numpy.setdiff1d` does.

    They are sorted, or with `assume_unique` in their order in `ar1`. `axis` is as for `unique`.

    Examples
    --------
    >>> ps.setdiff1d([3, 1, 3, 4], [4, 2])
    array([1, 3])
    """
    encoding, (a, b) = import_rows((ar1, ar2), _NAMES, axis, keep_first_dtype=True)
    kernels = encoding.device.kernels
    if assume_unique:
        return encoding.export(kernels.keep_where(a, kernels.contains(a, b), wanted=False))
    if _is_far_longer(b, a):
        return encoding.export(_distinct_among(encoding.device, a, b, found=False))
    return encoding.export(kernels.combine(Rule.DIFFERENCE, kernels.unique(a), kernels.unique(b)))


def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False, *, axis: int | None = None) -> Any:
    """Return the sorted, distinct values that are in exactly one input, as `numpy.setxor1d` does.

    `axis` is as for `unique`.

    Examples
    --------
    >>> ps.setxor1d([3, 1, 3], [4, 3])
    array([1, 4])
    """
    encoding, (a, b) = import_rows((ar1, ar2), _NAMES, axis)
    kernels = encoding.device.kernels
    return encoding.export(kernels.combine(Rule.SYMMETRIC_DIFFERENCE, kernels.unique(a), kernels.unique(b)))


def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
    axis: int | None = None,
) -> Array:
    """Return whether each of `element` is in `test_elements`, as `numpy.isin` does.

    A missing value is in nothing, as NaN is. With `axis`, as for `unique`, there is one answer for each row or
    column. The method is chosen from the data, so `assume_unique` and `kind` change nothing.

    Examples
    --------
    >>> ps.isin([[3, 1], [4, 2]], [4, 3])
    array([[ True, False],
           [ True, False]])
    >>> ps.isin([[3, 1], [4, 2]], [[4, 2], [1, 3]], axis=0)
    array([False,  True])
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f'`kind` must be None, "sort" or "table", not {kind!r}')
    matcher = import_to_match((element, test_elements), ("element", "test_elements"), axis)
    device = matcher.device
    found = device.kernels.contains(*matcher.codes) if matcher.is_exact else matcher.find_first(0).first >= 0
    found = ~found if invert else found
    return device.export(found if matcher.shape is None else found.reshape(matcher.shape))
