"""The set operations on sorted Dask arrays: the single-machine call, on each range of keys."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

import pysetops as ps
from pysetops._adapters import Array
from pysetops._keys import common_dtype, require_key_dtype
from pysetops.distributed._alignment import Order, align
from pysetops.distributed._tasks import Key, Tasks


def _checked(a: Array, b: Array, *more: Array) -> dict[str, Array]:
    arrays = {"a": a, "b": b} | {f"more[{number}]": array for number, array in enumerate(more)}
    for name, array in arrays.items():
        if not isinstance(array, da.Array):
            raise TypeError(
                f"`{name}` must be a Dask array, not {type(array).__name__}; "
                "see dask.array.from_array and Series.to_dask_array"
            )
        if array.ndim != 1:
            raise ValueError(f"`{name}` must be 1-D, and has the shape {array.shape}")
        require_key_dtype(array.dtype, name)
    return arrays


def _on_ranges(
    operation: Callable[..., Any], inputs: tuple[Array, ...], descending: bool, assume_sorted: bool
) -> tuple[Tasks, list[Key]]:
    arrays, tasks = _checked(*inputs), Tasks(*inputs)
    order = Order(common_dtype(*(array.dtype for array in inputs)), bool(descending))
    ranges = align(tasks, arrays, order, check=not assume_sorted)
    call = partial(operation, descending=order.descending, assume_sorted=True)
    return tasks, [tasks.add(operation.__name__, call, *slices, number=k) for k, slices in enumerate(ranges)]


def _lazy(
    operation: Callable[..., Any], inputs: tuple[Array, ...], descending: bool, assume_sorted: bool
) -> Array:
    tasks, chunks = _on_ranges(operation, inputs, descending, assume_sorted)
    dtype = operation(*(np.empty(0, array.dtype) for array in inputs)).dtype
    kind, meta = operation.__name__, np.empty_like(inputs[0]._meta, dtype)
    return da.Array(tasks.graph(kind), tasks.name(kind), ((math.nan,) * len(chunks),), meta=meta)


def intersect(
    a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False
) -> Array:
    """Return the keys that are in every input, as `pysetops.intersect` does.

    The call reads each chunk once, to find its range of keys and check its order. Computing the result reads
    the chunks again, so persist inputs that are costly to make.

    Parameters
    ----------
    a, b, *more
        Sorted 1-D Dask arrays. Their chunks may be of any sizes, known or not.
    descending
        The inputs, and so the result, are sorted from the largest key down.
    assume_sorted
        Skip the check of the order. Unsorted input then gives a meaningless result instead of `ValueError`.

    Returns
    -------
    dask.array.Array
        Lazy and sorted, with chunks of unknown size.

    Examples
    --------
    >>> intersect(da.arange(0, 20, 2, chunks=4), da.arange(0, 20, 3, chunks=3)).compute()
    array([ 0,  6, 12, 18])
    """
    return _lazy(ps.intersect, (a, b, *more), descending, assume_sorted)


def union(a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False) -> Array:
    """Return the keys that are in any input. The parameters are those of `intersect`.

    Examples
    --------
    >>> union(da.arange(3, chunks=2), da.arange(2, 5, chunks=1)).compute()
    array([0, 1, 2, 3, 4])
    """
    return _lazy(ps.union, (a, b, *more), descending, assume_sorted)


def difference(a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False) -> Array:
    """Return the keys of `a` that are not in `b`. The parameters are those of `intersect`.

    Examples
    --------
    >>> difference(da.arange(3, chunks=2), da.arange(2, 5, chunks=1)).compute()
    array([0, 1])
    """
    return _lazy(ps.difference, (a, b), descending, assume_sorted)


def symmetric_difference(
    a: Array, b: Array, *, descending: bool = False, assume_sorted: bool = False
) -> Array:
    """Return the keys that are in one input only. The parameters are those of `intersect`.

    Examples
    --------
    >>> symmetric_difference(da.arange(3, chunks=2), da.arange(2, 5, chunks=1)).compute()
    array([0, 1, 3, 4])
    """
    return _lazy(ps.symmetric_difference, (a, b), descending, assume_sorted)


def intersect_count(
    a: Array, b: Array, *more: Array, descending: bool = False, assume_sorted: bool = False
) -> int:
    """Compute the size of `intersect` without building it.

    Examples
    --------
    >>> intersect_count(da.arange(0, 20, 2, chunks=4), da.arange(0, 20, 3, chunks=3))
    4
    """
    tasks, counts = _on_ranges(ps.intersect_count, (a, b, *more), descending, assume_sorted)
    return sum(tasks.compute(counts))
