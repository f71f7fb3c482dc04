"""Sorting keys, with the fastest sort that each place has."""

import numpy as np

from pysetops._backends import get_num_threads
from pysetops._places import Array, Gpu, Place
from pysetops._threads import run_in_threads
from pysetops.sets.rules import KEYS, MERGE, UNION

# A share of this size saves more than its thread takes to start.
_KEYS_PER_THREAD = 150_000
# NumPy's sort does not hear Ctrl-C, and takes a tenth of a second for this many keys.
_LONG_SHARE = 10**7


def sort(place: Place, keys: Array) -> Array:
    return _sort(place, keys, MERGE, is_scratch=False)


def unique(place: Place, keys: Array, *, is_scratch: bool = False) -> Array:
    """The distinct keys, ascending. As in `numpy.unique`, all NaNs count as one."""
    words, first_word = place.run("dense_bitmap", keys)
    if words is None:
        return unique_by_sort(place, keys, is_scratch)
    dtype = place.dtype(keys)
    return place.run("bitmap_keys", words, first_word, dtype.kind, dtype.itemsize)


def unique_by_sort(place: Place, keys: Array, is_scratch: bool = False) -> Array:
    return place.run("distinct", _sort(place, keys, UNION, is_scratch))


def _sort(place: Place, keys: Array, rule: int, is_scratch: bool) -> Array:
    """NumPy's vectorised sort on each thread's share, and a merge of the shares by `rule`."""
    if isinstance(place, Gpu):
        return place.run("sort_keys", keys)
    keys = keys if is_scratch else keys.copy()
    count = len(keys) // _KEYS_PER_THREAD
    if count < 2 or (count := max(min(count, get_num_threads()), len(keys) // _LONG_SHARE)) < 2:
        keys.sort()
        return keys
    shares = np.array_split(keys, count)
    run_in_threads(np.ndarray.sort, shares)
    while len(shares) > 1:
        shares = [*shares[2:], place.run("combine", rule, KEYS, False, True, *shares[:2], None, None)]
    return shares[0]
