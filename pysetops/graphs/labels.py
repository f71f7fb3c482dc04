"""Numbering nodes that go by any 64-bit ids or by strings."""

from bisect import bisect_left
from typing import Any

import numpy as np

from pysetops._arrays import adopt_vector, is_empty_list, to_numpy
from pysetops._places import HOST, INT64, Array, Place
from pysetops.sets.operands import unify
from pysetops.sets.rules import KEYS, UNION
from pysetops.sets.sorting import unique

_INT32 = np.dtype(np.int32)


def _is_text(array: Array) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "OSUT"


def _checked(place: Place, value: Any, name: str) -> Array:
    array = adopt_vector(place, value, name)
    if _is_text(array):
        # NumPy writes the numbers in a list of strings as text, so that 1 and "1" would be one node.
        items = value if isinstance(value, list | tuple) else array if array.dtype.kind == "O" else ()
        if not all(isinstance(item, str | bytes) for item in items):
            raise TypeError(f"`{name}` must hold only integers of up to 64 bits, or only strings")
    elif len(array) and place.dtype(array).kind not in "iu":
        raise TypeError(f"`{name}` must hold integers or strings, not {place.dtype(array)}")
    return array if len(array) or (place.dtype(array).kind in "iuUST" and not is_empty_list(value)) else []


def number_nodes(place: Place, src: Any, dst: Any) -> tuple[Array, Array, Array]:
    """The ascending labels, on the host, and each end's position among them."""
    ends = {"src": _checked(place, src, "src"), "dst": _checked(place, dst, "dst")}
    if any(map(_is_text, ends.values())):
        if not all(_is_text(end) or is_empty_list(end) for end in ends.values()):
            raise TypeError("`src` and `dst` must both hold integers, or both strings")
        labels, nodes = np.unique(np.concatenate(list(ends.values())), return_inverse=True)
        return labels, nodes[: len(ends["src"])], nodes[len(ends["src"]) :]

    given = {"src": src, "dst": dst}
    (u, v), restore, _ = unify(place, {name: given[name] if len(end) else end for name, end in ends.items()})
    sides = [unique(place, ids) for ids in (u, v)]  # one at a time, which halves the peak memory
    labels = place.run("combine", UNION, KEYS, False, True, *sides, None, None)
    return place.to_host(restore(labels)), *_positions_among(place, labels, u, v)


def _positions_among(place: Place, labels: Array, u: Array, v: Array) -> tuple[Array, Array]:
    if place.dtype(u) in (INT64, _INT32) and len(u) == len(v) > 0:
        low, high = place.run("id_range", labels, labels)
        if high - low < min(4 * len(u), np.iinfo(place.dtype(u)).max):
            return _positions_by_table(place, labels, u, v, low, high)
    return place.run("locate", u, labels), place.run("locate", v, labels)


def _positions_by_table(
    place: Place, labels: Array, u: Array, v: Array, low: int, high: int
) -> tuple[Array, Array]:
    """For ids that are close together, as those of most files are."""
    count = len(labels)
    if low == 0 and count == high + 1:
        return u, v
    base = 0 if 0 <= low <= count else low  # a longer table is cheaper than a pass to subtract
    table = place.xp.empty(high - base + 1, dtype=place.xp.int32, **place.options)
    table[place.astype(labels, INT64) - base] = place.astype(place.arange(count), _INT32)
    u, v = (place.take(table, ids - base if base else ids) for ids in (u, v))
    return u, v


def find_labels(labels: Array, wanted: Any) -> Array:
    """The positions of `wanted` among the ascending `labels`, on the host."""
    wanted = to_numpy(wanted)
    flat = wanted.reshape(-1)
    if len(flat) == 0 or len(labels) == 0 or _is_text(flat) != _is_text(labels):
        nodes = np.full(len(flat), -1)
    elif _is_text(labels):
        # np.searchsorted misplaces long strings of StringDType.
        names = flat.tolist()
        nodes = np.minimum([bisect_left(labels, name) for name in names], len(labels) - 1)
        nodes[labels[nodes].astype(object) != np.array(names, object)] = -1
    else:
        nodes = HOST.run("locate", *unify(HOST, {"labels": flat, "g.labels": labels})[0])
    if (nodes < 0).any():
        raise ValueError(f"no node has the label {flat[nodes < 0][:1].tolist()[0]!r}")
    return nodes.reshape(wanted.shape)
