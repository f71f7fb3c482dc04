import array
from functools import partial

import numpy as np
import torch

from peers import apart
from race import Call


def _searchsorted(a, b):
    return a[b[np.minimum(np.searchsorted(b, a), len(b) - 1)] == a]


def _sort_and_drop_repeats(kind, a, b):
    keys = np.concatenate([a, b])
    keys.sort(kind=kind)
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])]


def _repeat_by_count(rule, a, b):
    keys = np.union1d(*(side[np.concatenate([[True], side[1:] != side[:-1]])] for side in (a, b)))
    counts = (np.searchsorted(side, keys, "right") - np.searchsorted(side, keys) for side in (a, b))
    return np.repeat(keys, rule(*counts))


INTERSECT1D = Call("NumPy", partial(np.intersect1d, assume_unique=True))
SEARCHSORTED = Call("searchsorted", _searchsorted)
NUMPY = {
    "intersect": [INTERSECT1D, SEARCHSORTED],
    # np.union1d hashes, which is ten times slower than either sort.
    "union": [Call(f"NumPy {kind}", partial(_sort_and_drop_repeats, kind)) for kind in ("quick", "stable")],
    "difference": [Call("NumPy", partial(np.setdiff1d, assume_unique=True))],
}
NUMPY_MULTISET = {
    "intersect": Call("NumPy", partial(_repeat_by_count, np.minimum)),
    "union": Call("NumPy", partial(_repeat_by_count, np.maximum)),
}


def sortednp(operation):
    return apart(f"sortednp {operation}")


NUMKONG = apart("numkong")


def bitmap(keys):
    from pyroaring import BitMap

    return BitMap(array.array("I", keys.astype(np.uint32).tobytes()))


def _as_cupy(*tensors):
    import cupy

    return cupy, *map(cupy.asarray, tensors)


def _found_in(b, a):
    """Which keys of `a` are in `b`, row by row if they have rows."""
    return b.gather(-1, torch.searchsorted(b, a).clamp_(max=b.shape[-1] - 1)) == a


def _row_unions(a, b):
    keys = torch.cat([a, b], dim=1).sort().values
    first = torch.ones_like(keys, dtype=torch.bool)
    first[:, 1:] = keys[:, 1:] != keys[:, :-1]
    return keys[first]


CUPY = Call("CuPy", lambda cupy, a, b: cupy.intersect1d(a, b, assume_unique=True), _as_cupy)
TORCH_SEARCHSORTED = Call("PyTorch", lambda a, b: a[_found_in(b, a)])
TORCH_ROWS = {
    "intersect_count": Call("PyTorch", lambda a, b: _found_in(b, a).sum(1)),
    "union": Call("PyTorch", _row_unions),
}
