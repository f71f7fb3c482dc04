"""The operations on sorted arrays as one table, and what the reference says each must return."""

from functools import partial

import numpy as np

import pysetops as ps
from pysetops import reference

KEYS = ["intersect", "union", "difference", "symmetric_difference", "merge_sorted"]
COUNTS = ["intersect_count", "union_count", "difference_count"]
INDICES = ["intersect_indices", "union_indices"]
JOINS = ["inner", "left", "right", "outer", "semi", "anti"]
OPERATIONS = KEYS + COUNTS + INDICES + JOINS


def operation(module, name):
    return partial(module.join_indices, how=name) if name in JOINS else getattr(module, name)


def run_all(names, **options):
    """A function of the inputs that runs each named operation, so that they are moved only once."""
    return lambda *inputs: {name: operation(ps, name)(*inputs, **options) for name in names}


def fields(name):
    """The fields of the named tuple that an operation returns."""
    return ("left", "right") if name in JOINS else ("keys", "left", "right")


def directed(arrays, descending):
    return [keys[::-1].copy() if descending else keys for keys in arrays]


def promoted(*arrays):
    dtype = np.result_type(*arrays)
    all_integers = all(keys.dtype.kind in "biu" for keys in arrays)
    return np.dtype(np.int64) if all_integers and dtype.kind == "f" else dtype


def exactly(keys, dtype):
    """`keys` as an array; OverflowError if the dtype cannot hold one of them."""
    array = np.array(keys, dtype)
    if any(held != key and key == key for held, key in zip(array.tolist(), keys, strict=True)):
        raise OverflowError(f"{dtype} cannot hold every key")
    return array


def expected(name, *arrays, descending=False):
    result = operation(reference, name)(*(keys.tolist() for keys in arrays), descending=descending)
    dtype = arrays[0].dtype if name == "difference" else promoted(*arrays)
    if name in COUNTS:
        return result
    if name in KEYS:
        return exactly(result, dtype)
    return {
        field: exactly(column, dtype) if field == "keys" else np.array(column, np.int64)
        for field, column in zip(fields(name), result, strict=True)
    }


def expected_all(names, *arrays, descending=False):
    return {name: expected(name, *arrays, descending=descending) for name in names}


def affordable(a, b):
    """All operations, less the joins where long runs make them too large to list in Python."""
    pairs = np.sum(np.searchsorted(b, a, "right") - np.searchsorted(b, a, "left"))
    return OPERATIONS if pairs < 3 * (len(a) + len(b)) + 200 else KEYS + COUNTS + INDICES


def flattened(rows, dtype):
    """The values and offsets of a Ragged."""
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return {"values": np.concatenate([np.empty(0, dtype), *rows]), "offsets": offsets}


def searched(a, b):
    """The result of each operation but the joins, by NumPy's binary search: for ascending, large inputs."""
    partner = np.searchsorted(b, a) + np.arange(len(a)) - np.searchsorted(a, a)
    paired = partner < np.searchsorted(b, a, "right")
    only_b = np.delete(np.arange(len(b)), partner[paired])
    order = np.argsort(np.concatenate([a, b[only_b]]), kind="stable")
    keys = np.concatenate([a, b[only_b]])[order]
    left = np.concatenate([np.arange(len(a)), np.full(len(only_b), -1)])[order]
    right = np.concatenate([np.where(paired, partner, -1), only_b])[order]
    return {
        "intersect": a[paired],
        "union": keys,
        "difference": a[~paired],
        "symmetric_difference": keys[(left < 0) | (right < 0)],
        "merge_sorted": np.sort(np.concatenate([a, b]), kind="stable"),
        "intersect_count": int(paired.sum()),
        "union_count": len(keys),
        "difference_count": int((~paired).sum()),
        "intersect_indices": {"keys": a[paired], "left": np.flatnonzero(paired), "right": partner[paired]},
        "union_indices": {"keys": keys, "left": left, "right": right},
    }
