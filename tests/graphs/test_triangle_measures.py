"""Triangles and the measures built on them equal the reference, SciPy and the published figures."""

import json
import os
from functools import cache
from math import comb

import numpy as np
import pytest
from graph_checks import SHAPES, contents, edges_of, graph_on, integers, large_graph, twin_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import edge_lists, rngs, splits

import pysetops as ps
from pysetops import reference

ROUNDING = 1e-11

MEASURES = {
    "triangle_count": int,
    "node_triangles": integers,
    "edge_triangles": integers,
    "list_triangles": lambda rows: integers(rows, 3),
    "clustering": lambda shares: np.array(shares, float),
    "average_clustering": float,
    "transitivity": float,
}
SCORES = {"common_neighbor_count": np.int64, "jaccard": np.float64, "adamic_adar": np.float64}


def measure(names, num_nodes=None):
    """A function of the edge arrays, and of any further arguments, that takes each named measure."""

    def run(src, dst, *arguments):
        g = ps.Graph(src, dst, num_nodes=num_nodes)
        return {name: getattr(ps, name)(g, *arguments) for name in names}

    return run


@pytest.mark.parametrize("most_nodes", [20, 50, 120])
@given(data=st.data(), split=splits)
def test_measures(backend, most_nodes, data, split):
    src, dst, num_nodes = data.draw(edge_lists(most_nodes))
    twin = twin_of(src, dst, None, num_nodes)
    expect = {name: convert(getattr(reference, name)(twin)) for name, convert in MEASURES.items()}
    backend.check(measure(MEASURES, num_nodes), src, dst, expect=expect, rtol=ROUNDING, **split)


@given(edges=edge_lists(40), k=st.integers(2, 8), rng=rngs, split=splits)
def test_trusses(backend, edges, k, rng, split):
    src, dst, num_nodes = edges
    weights = rng.random(len(src))
    twin = twin_of(src, dst, weights, num_nodes)

    def run(*arrays):
        g = ps.Graph(*arrays, num_nodes=num_nodes)
        return {"numbers": ps.truss_numbers(g), "truss": ps.k_truss(g, k)}

    expect = {
        "numbers": integers(reference.truss_numbers(twin)),
        "truss": contents(reference.k_truss(twin, k), np.float64),
    }
    backend.check(run, src, dst, weights, expect=expect, **split)


@given(edges=edge_lists(), rng=rngs, count=st.sampled_from([60, 1, 0]), split=splits)
def test_pair_scores(backend, edges, rng, count, split):
    src, dst, num_nodes = edges
    twin, (u, v) = twin_of(src, dst, None, num_nodes), rng.integers(num_nodes, size=(2, count))
    expect = {
        name: np.array(getattr(reference, name)(twin, u.tolist(), v.tolist()), dtype)
        for name, dtype in SCORES.items()
    }
    backend.check(measure(SCORES, num_nodes), src, dst, u, v, expect=expect, rtol=ROUNDING, **split)


@cache
def triangles_by_scipy(shape):
    """The paths u < v < w whose ends are joined too."""
    upper = large_graph(shape)[2]
    u, v = edges_of(upper)
    edge, w = upper[v].nonzero()
    paths = np.stack([u[edge], v[edge], w], axis=1)
    return paths[upper[u[edge], w] > 0] if len(paths) else paths


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("split", [{"threads": 3}, {"threads": 9, "grain": 2**12}], ids=["marks", "hubs"])
def test_large_graphs_equal_scipy(backend, shape, split):
    """A CPU prepares hubs in graphs of this size only if it is forced to."""
    (src, dst, upper), triangles = large_graph(shape), triangles_by_scipy(shape)
    size = upper.shape[0]
    sides = triangles[:, [0, 0, 1]] * size + triangles[:, [1, 2, 2]]
    edge_numbers = np.searchsorted(np.array([size, 1]) @ edges_of(upper), sides.ravel())
    expect = {
        "triangle_count": len(triangles),
        "node_triangles": np.bincount(triangles.ravel(), minlength=size),
        "edge_triangles": np.bincount(edge_numbers, minlength=upper.nnz),
    }
    backend.check(measure(expect), src, dst, expect=expect, **split)
    backend.assert_same(ps.list_triangles(graph_on(backend, src, dst)), triangles)


def test_scores_of_many_pairs_equal_scipy(backend):
    src, dst, upper = large_graph("rmat")
    adjacency = upper + upper.T
    degrees, (u, v) = adjacency.sum(axis=0), (src[src != dst][:4000], dst[src != dst][:4000])
    common = adjacency[u] * adjacency[v]
    counts = common.sum(axis=1)
    expect = {
        "common_neighbor_count": counts,
        "jaccard": counts / (degrees[u] + degrees[v] - counts),
        "adamic_adar": common @ (1 / np.log(np.maximum(degrees, 2))),
    }
    backend.check(measure(SCORES), src, dst, u, v, expect=expect, rtol=ROUNDING)


@cache
def truss_by_scipy(k):
    upper = large_graph("rmat")[2]
    while True:
        adjacency = upper + upper.T
        kept = ((adjacency @ adjacency) * upper >= k - 2).astype(np.int64)
        if kept.nnz == upper.nnz:
            return edges_of(upper.sorted_indices())
        upper = kept


@pytest.mark.parametrize("k", [3, 25])
def test_a_large_truss_equals_scipy(backend, k):
    src, dst, upper = large_graph("rmat")
    g, truss = graph_on(backend, src, dst), truss_by_scipy(k)
    assert 0 < truss.shape[1] < upper.nnz
    backend.assert_same(ps.k_truss(g, k).edges, truss)
    np.testing.assert_array_equal(edges_of(upper)[:, backend.get(ps.truss_numbers(g)) >= k], truss)


def test_a_clique_with_more_triangles_than_32_bits_count(backend):
    g = graph_on(backend, *np.triu_indices(3000, 1))
    assert ps.triangle_count(g) == comb(3000, 3) > 2**32


def test_an_edge_on_more_triangles_than_16_bits_count(backend):
    """A book: all pages share its spine, which is the last edge."""
    pages = np.arange(70_000)
    g = graph_on(
        backend, [*pages, *pages, 70_000], np.append(np.repeat([70_000, 70_001], len(pages)), 70_001)
    )
    backend.assert_same(ps.edge_triangles(g), np.append(np.ones(2 * len(pages), np.int64), len(pages)))


def test_a_list_too_large_to_hold_is_refused_with_its_size(host):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    nodes = int(memory ** (1 / 3))  # A clique has about nodes**3 / 6 triangles, of 24 bytes each.
    size = comb(nodes, 3)
    with pytest.raises((ValueError, MemoryError), match=f"{size}|{size:,}"):
        ps.list_triangles(graph_on(host, *np.triu_indices(nodes, 1)))


def test_loops_and_repeated_edges_make_no_triangles(backend):
    g = graph_on(backend, [0, 1, 0, 1, 2, 2], [1, 0, 1, 2, 0, 2])
    assert (g.num_edges, ps.triangle_count(g)) == (3, 1)


def test_a_hub_does_not_overflow_32_bits(backend):
    g = graph_on(backend, [0] * 100_000 + [1], [*range(1, 100_001), 2])
    assert ps.transitivity(g) == pytest.approx(3 / 4_999_950_002, rel=ROUNDING, abs=0)
    assert backend.get(ps.clustering(g))[0] == pytest.approx(1 / 4_999_950_000, rel=ROUNDING, abs=0)


def test_k_is_not_off_by_two(backend):
    g = graph_on(backend, *np.triu_indices(4, 1))
    assert (ps.k_truss(g, 4).num_edges, ps.k_truss(g, 5).num_edges, ps.k_truss(g, 5).num_nodes) == (6, 0, 4)


def test_a_truss_keeps_the_labels():
    g = ps.k_truss(ps.Graph.from_labels([10, 10, 20, 30], [20, 30, 30, 40]), 3)
    assert (g.labels.tolist(), g.num_edges) == ([10, 20, 30, 40], 3)


def test_jaccard_of_isolated_nodes_is_zero(backend):
    backend.assert_same(ps.jaccard(graph_on(backend, [], [], num_nodes=2), [0], [1]), np.array([0.0]))


def test_no_nodes(backend):
    expect = {name: convert(getattr(reference, name)([])) for name, convert in MEASURES.items()}
    expect["truss_numbers"] = integers([])
    backend.check(measure(expect), integers([]), integers([]), expect=expect)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(("u", "v"), [([0], [3]), ([-1], [0]), ([2**32], [0]), ([0, 1], [2])], ids=str)
def test_bad_pairs_are_refused(backend, name, u, v):
    with pytest.raises(ValueError, match=r"`[uv]`"):
        getattr(ps, name)(graph_on(backend, [0, 1], [1, 2]), backend.put(u), backend.put(v))


@pytest.mark.parametrize("name", [*MEASURES, "truss_numbers", "greedy_matching"])
def test_only_a_graph_is_measured(name):
    with pytest.raises(TypeError):
        getattr(ps, name)("graph.txt")


def test_k_is_an_integer():
    with pytest.raises(TypeError):
        ps.k_truss(ps.Graph([0], [1]), 3.5)


REAL_GRAPHS = [
    "facebook_combined.txt.gz",
    "email-Enron.txt.gz",
    "CA-CondMat.txt.xz",
    "chameleon_edges.csv.xz",
]
REAL_GRAPHS += ["jagmesh7.mtx", "bcsstk13.mtx.xz", "cryg2500.mtx.xz", "celegansneural.mtx", "4elt.graph.xz"]


@pytest.mark.parametrize("name", REAL_GRAPHS)
def test_real_graphs(backend, data_dir, name):
    known = json.loads((data_dir / "expected.json").read_text())[f"graphs/{name}"]
    read = ps.read_graph(data_dir / "graphs" / name)
    g = graph_on(backend, *read.edges, num_nodes=read.num_nodes)
    assert (g.num_nodes, g.num_edges) == (known["nodes"], known["edges"])
    assert ps.triangle_count(g) == backend.get(ps.edge_triangles(g)).sum() / 3 == known["triangles"]
    assert backend.get(ps.node_triangles(g)).max() == known["most_triangles_at_a_node"]
    assert ps.average_clustering(g) == pytest.approx(known["average_clustering"], abs=1e-9)
    assert ps.transitivity(g) == pytest.approx(known["transitivity"], abs=1e-9)
