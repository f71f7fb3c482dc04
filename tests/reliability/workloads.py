"""Calls that between them reach every kernel, for tests that vary how they are run rather than what they get.

The right answer is that of one scalar CPU thread, which the other suites hold to the reference.
Only NumPy is imported, so that this also loads under the sanitizers.
"""

from functools import cache
from inspect import signature

import numpy as np

import pysetops as ps
from pysetops._kernels import forced
from pysetops._keys import to_numpy

MERGES = [ps.intersect, ps.union, ps.difference, ps.symmetric_difference, ps.merge_sorted]
MERGES += [ps.intersect_count, ps.union_count, ps.intersect_indices, ps.union_indices]


def merges(a, b, **options):
    return [merge(a, b, **options) for merge in MERGES]


def searches(a, few, **options):
    return [ps.intersect_indices(few, a, **options), ps.difference(few, a, **options)]


def joins(a, b, **options):
    both = [ps.join_indices(a, b, how="outer", **options), ps.join_indices(a[:700], b, how="left", **options)]
    return [both, ps.intersect(a, b, a, **options)]


def batches(a, b, offsets, rows, **options):
    x, y = ps.Ragged(a, offsets), ps.Ragged(b, offsets)
    chosen = {"pairs": (rows[0], rows[1]), **options}
    across = [x.union_rows(**options), x.intersect_rows(rows[0], **options)]
    short = ps.Ragged(a[:24], [0, 1, 3, 3, 5, 6, 7, 15, 24])
    across += [short.union_rows([4, 0, 5], **options), short.intersect_rows([6, 6], **options)]
    return [merges(x, y, **options), merges(x, y, **chosen), ps.join_indices(x, y, **chosen), across]


def any_order(src, dst, a, b):
    spread = [ps.isin(src * 1_000_003, dst * 1_000_003), ps.isin(a, b), ps.setdiff1d(src, dst, True)]
    spread += [ps.isin(a, b[::40]), ps.union1d(b[:7], a[:9])]
    return [ps.intersect1d(src, dst, return_indices=True), ps.union1d(b, a), ps.setxor1d(a, b), spread]


def table_joins(src, dst):
    """Dense keys, narrow and wide ones; with the table on either side."""
    keys = [(src, dst[:200]), (src[:40] * 1001, dst * 1001), (src << 40, (dst << 40)[:200] + dst[:200] % 2)]
    distinct = ps.unique(src * 1_000_003 << 20, return_inverse=True, return_counts=True)
    joined = [ps.join_indices(x, y, how=how) for x, y in keys for how in ("left", "semi")]
    return [
        joined,
        distinct,
        ps.join_indices(src, ps.unique(dst)),
        ps.join_indices(src[:99], dst[:99], how="outer"),
    ]


def rows_of_keys(cells):
    wide = cells[0] << 40
    found = [ps.unique(rows, return_inverse=True, axis=1) for rows in (cells[0], wide)]
    return [found, ps.isin(cells[0], cells[1], axis=1), ps.isin(wide.T, (cells[1] << 40).T, axis=0)]


def sorted_sets(src, dst):
    dense, other, sparse = ps.SortedSet(src), ps.SortedSet(dst), ps.SortedSet(dst * 1001)
    few = ps.SortedSet(dst[:9] + 1)  # held as an array, which a union turns into a bitmap
    return [
        dense | few,
        dense & other,
        dense ^ other,
        dense & sparse,
        sparse - dense,
        sparse | dense,
        3 in dense,
    ]


def _tensors(cells, values, shape):
    x, y = (ps.SparseTensor(side, values, shape) for side in cells)
    return [x * y, x + y, ps.vdot(x, y)]


def flat_tensors(cells, values):
    row = ps.SparseTensor(cells[1, 2:], values, (2**12,))
    dense = ps.SparseTensor(cells[0], values, (60, 70, 50)).to_dense()
    return [
        ps.as_sparse_tensor(dense),
        _tensors(cells, values, (2**12,) * 3),
        ps.SparseTensor(cells[0], values, (2**12,) * 3) * row,
    ]


def deep_tensors(cells, values):
    return _tensors(cells, values, (2**40,) * 3)


def graphs(src, dst, values):
    g = ps.Graph(src, dst, values, duplicates="sum")
    labelled = [ps.Graph.from_labels(src, dst), ps.Graph.from_labels(src * 1_000_003, dst)]
    return [
        g,
        g.to_edge_index(),
        ps.clustering(g),
        labelled,
        ps.jaccard(g, dst, src),
        ps.adamic_adar(g, dst, src),
    ]


def _triangles(g):
    return [ps.triangle_count(g), ps.node_triangles(g), ps.edge_triangles(g), ps.list_triangles(g)]


def triangles(src, dst, path):
    bands = [ps.Graph(src, src + 1 + dst % width) for width in (3, 12)]
    shapes = [ps.Graph(src, dst), ps.Graph(path[:-2], path[2:]), *bands]
    return [_triangles(g) for g in shapes]


def trusses(src, dst):
    return ps.k_truss(ps.Graph(src, dst), 4)


def matchings(src, dst, values, path):
    g, rising = ps.Graph(src, dst), ps.Graph(path[:-1], path[1:], path[1:])
    coarse = ps.coarsen(g, ps.graclus_cluster(src, dst, values))
    return [ps.greedy_matching(g), ps.greedy_matching(rising), coarse]


def queries(src, dst):
    index, terms = ps.Ragged.from_pairs(dst % 9, src), [[0, 1], [2, 0, 0], [8], [3, 0, 1]] * 2
    few = ps.Ragged.from_dense(dst[:60].reshape(30, 2), pad=0)
    asked = [
        index.query(all=terms, none=terms[::-1]),
        index.query(any=terms, at_least=2),
        index.query(any=terms),
    ]
    return [
        asked,
        index.query(all=terms[::-1], any=terms, count=True),
        index[::-2],
        ps.intersect(few, index[0]),
    ]


def similar_rows(src, dst, values):
    rows = ps.Ragged.from_pairs(dst % 997, src)
    matrix = ps.as_sparse_tensor((values[:300] * (src[:300] % 2)).reshape(-1, 6))
    links = ps.predict_links(ps.Graph(src, dst), k=3, nodes=dst[:50])
    best = [ps.most_similar(rows[:99], rows, k=4), ps.most_similar(matrix, k=2, measure="dot"), links]
    return [ps.similar_pairs(rows, threshold=0.4), ps.similar_pairs(matrix, measure="cosine"), best]


ON_SORTED_KEYS = [merges, searches, joins, batches]
ON_ANY_KEYS = [
    any_order,
    table_joins,
    rows_of_keys,
    sorted_sets,
    flat_tensors,
    deep_tensors,
    graphs,
    triangles,
    trusses,
    matchings,
    queries,
    similar_rows,
]
WORKLOADS = ON_SORTED_KEYS + ON_ANY_KEYS


@cache
def _arrays(size, dtype):
    rng = np.random.default_rng(size)
    a, b = np.sort(rng.integers(-size, size, (2, size))).astype(dtype)
    src, dst = (rng.random((2, size)) ** 3 * (size // 6)).astype(np.int64)
    cuts = np.sort(rng.random(size // 50) ** 4 * size / 2).astype(np.int64)  # the last row has half the keys
    offsets = np.concatenate([[0], cuts, [size]])
    return {
        "a": a,
        "b": b,
        "few": b[::200],
        "offsets": offsets,
        "rows": rng.integers(len(offsets) - 1, size=(2, 40)),
        "src": src,
        "dst": dst,
        "path": np.arange(size),
        "cells": rng.integers(round(size ** (1 / 3)) + 1, size=(2, 3, size)),
        "values": rng.integers(1, 4, size).astype(np.float32),  # whose sums are exact in any order
    }


def inputs_of(workload, size, dtype="int32"):
    """Fresh NumPy arrays for a workload's parameters."""
    arrays = _arrays(size, dtype)
    return [arrays[name].copy() for name in signature(workload).parameters if name != "options"]


def on_host(result):
    """All that a result holds, as a flat list of NumPy arrays."""
    if isinstance(result, list | tuple):
        return [array for part in result for array in on_host(part)]
    if isinstance(result, ps.Graph):
        return on_host([result.edges, result.degrees, result.weights, result.labels])
    if isinstance(result, ps.SparseTensor):
        return on_host([result.coords, result.values])
    if isinstance(result, ps.Ragged):
        return on_host([result.values, result.offsets])
    if isinstance(result, ps.SortedSet):
        return on_host(result.to_array())
    return [] if result is None else [to_numpy(result)]


@cache
def _answer(workload, size, dtype):
    with forced(isa="scalar", threads=1):
        return on_host(workload(*inputs_of(workload, size, dtype)))


def answer(workload, size, dtype="int32"):
    """The first call changes settings of the whole process, so make it before starting threads."""
    return _answer(workload, size, dtype)


def assert_right(result, workload, size, dtype="int32"):
    pairs = zip(on_host(result), answer(workload, size, dtype), strict=True)
    for number, (actual, expected) in enumerate(pairs):
        where = f"array {number} of {workload.__name__} on {size} {dtype}"
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
        # Logarithms, and the order of a sum of them, differ between devices.
        rounded = expected.dtype == np.float64 and workload is graphs
        same = (
            np.allclose(actual, expected, 1e-10, 0)
            if rounded
            else np.array_equal(actual, expected, equal_nan=expected.dtype.kind == "f")
        )
        assert same, where
