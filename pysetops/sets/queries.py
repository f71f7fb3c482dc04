"""AND, OR and NOT across the rows of a batch. One kernel answers a single query or thousands."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from pysetops._adapters import Array
from pysetops._kernels import Csr, Device, Rule, UnsortedError
from pysetops._keys import import_indices
from pysetops.sets.merging import find_unsorted
from pysetops.sets.rows import as_sets, csr_of

# Row numbers, and where each query's start. Without offsets there is one query, and without rows no condition.
type Terms = tuple[Array, Array]
NO_TERMS: Terms = (None, None)

# This many hits fit any device, so the call does not spend time asking.
_FEW_HITS = 1 << 23


def across_rows(
    device: Device, rule: Rule, batch: Csr, rows: Array, descending: bool, assume_sorted: bool
) -> Array:
    """The intersection or the union of some rows."""
    every, some = (NO_TERMS, (rows, None)) if rule is Rule.UNION else ((rows, None), NO_TERMS)
    return device.kernels.query_rows(batch, every, some, NO_TERMS, 1, 1 << 62, descending, assume_sorted).keys


def across_lists(
    device: Device, rule: Rule, lists: Sequence[Array], descending: bool, assume_sorted: bool
) -> Array:
    arrays, lengths = device.arrays, [keys.shape[0] for keys in lists]
    offsets = arrays.receive(np.array([0, *accumulate(lengths)]))
    batch = Csr(arrays.concat([*lists]), offsets, max(lengths))
    return across_rows(device, rule, batch, arrays.create("arange", len(lists)), descending, assume_sorted)


def flatten_terms(queries: Any, name: str) -> tuple[Array, Array]:
    """A list of lists, or a 2-D array, as all its items and the offsets of its rows."""
    if getattr(queries, "ndim", None) == 2:
        return queries.reshape(-1), np.arange(len(queries) + 1) * queries.shape[1]
    try:
        lengths = np.array([0, *map(len, queries)])
    except TypeError:
        raise TypeError(
            f"`{name}` must have a list of rows for each query, such as [[0, 2]] for one"
        ) from None
    return [*chain.from_iterable(queries)], np.cumsum(lengths)


def answer_queries(
    device: Device, batch: Csr, given: dict[str, tuple[Array, Array]], at_least: int, count: bool
) -> tuple[Array, Array]:
    """The offsets of each query's hits, and unless `count` the hits."""
    terms = {name: _import_terms(device, *given[name], name, len(batch.offsets) - 1) for name in given}
    if len(counts := {len(offsets) - 1 for _, offsets in terms.values()}) > 1:
        raise ValueError(f"`{'`, `'.join(terms)}` differ in their number of queries: {sorted(counts)}")
    if "any" not in terms and bool((terms["all"][1][1:] == terms["all"][1][:-1]).any()):
        raise ValueError("a query has no row in `all`, and there is no `any`")
    if at_least > 1:  # a row that is named twice counts once
        terms["any"] = as_sets(device, csr_of(device, *terms["any"]), "any")[:2]
    every, some, none = (terms.get(name, NO_TERMS) for name in ("all", "any", "none"))

    key_bytes, room = device.arrays.dtype(batch.keys).itemsize, 0 if count else counts.pop() * len(batch.keys)
    if room > _FEW_HITS:
        room = max(device.arrays.free_memory() // (2 * key_bytes), _FEW_HITS)
    try:
        hits = device.kernels.query_rows(batch, every, some, none, at_least, room)
    except UnsortedError:
        raise find_unsorted(device, [batch], False, ["self"]) from None
    if not hits.are_sets:
        hits = device.kernels.query_rows(as_sets(device, batch, "self"), every, some, none, at_least, room)
    if hits.keys is None and not count:
        raise MemoryError(
            f"the queries have {int(hits.offsets[-1]):,} hits, which need more than half of the free memory on "
            f"{device.name}; ask fewer at a time, or use count=True"
        )
    return hits.offsets, hits.keys


def _import_terms(device: Device, rows: Array, offsets: Array, name: str, limit: int) -> Terms:
    rows, offsets = import_indices(device, rows, name, limit, "row"), device.arrays.receive(offsets)
    if len(rows) != int(offsets[-1]):
        raise ValueError(f"`{name}` was changed during the call")
    return rows, offsets
