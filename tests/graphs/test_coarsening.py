"""Coarsening equals the reference, and serves a multilevel scheme and PyTorch Geometric's pooling."""

import numpy as np
import pytest
import scipy.sparse
from graph_checks import contents, graph_on, integers, large_graph, twin_of
from hypothesis import given
from strategies import edge_lists, rngs, small_values, splits

import pysetops as ps
from pysetops import reference


@pytest.mark.parametrize(("dtype", "summed"), [(None, "int64"), ("int8", "int64"), ("float32", "float32")])
@given(edges=edge_lists(40), rng=rngs, split=splits)
def test_any_clusters(backend, dtype, summed, edges, rng, split):
    src, dst, num_nodes = edges
    weights = dtype and small_values(rng, dtype, len(src)) * 40
    clusters = rng.integers(rng.integers(num_nodes) + 1, size=num_nodes) * rng.choice([1, 3, 2**50])
    coarse, node_map = reference.coarsen(twin_of(src, dst, weights, num_nodes), clusters.tolist())

    def run(clusters, *arrays):
        return ps.coarsen(ps.Graph(*arrays, num_nodes=num_nodes), clusters)

    expect = {"graph": contents(coarse, summed), "node_map": integers(node_map)}
    backend.check(run, clusters, src, dst, weights, expect=expect, **split)


def test_the_result_is_a_named_tuple():
    assert ps.coarsen(ps.Graph([0], [1]), [0, 0])._fields == ("graph", "node_map")


@pytest.mark.parametrize(
    ("clusters", "error"), [([0, -1, 0], ValueError), ([0, 0], ValueError), ([0.5] * 3, TypeError)]
)
def test_bad_clusters_are_refused(backend, clusters, error):
    with pytest.raises(error, match="cluster"):
        ps.coarsen(graph_on(backend, [0, 1], [1, 2]), backend.put(clusters))


def check_levels(backend, g):
    """Each level loses a node per pair, and is the Galerkin product of the last, less its diagonal."""
    while g.num_nodes > 100:
        matrix, nodes = g.to_scipy().astype(np.int64), np.arange(g.num_nodes)
        pairs = np.count_nonzero(backend.get(ps.greedy_matching(g)) > nodes)
        g, node_map = ps.coarsen(g, ps.graclus_cluster(*g.edges, g.weights, g.num_nodes))
        assert g.num_nodes == len(nodes) - pairs < len(nodes)
        members = scipy.sparse.csr_array((np.ones_like(nodes), (nodes, backend.get(node_map))))
        product = scipy.sparse.triu(members.T @ matrix @ members, 1)
        assert (product != scipy.sparse.triu(g.to_scipy())).nnz == 0


def test_a_mesh_level_by_level(backend):
    check_levels(backend, graph_on(backend, *large_graph("mesh")[:2]))


def test_a_real_mesh_level_by_level(backend, data_dir):
    check_levels(backend, graph_on(backend, *ps.read_graph(data_dir / "graphs/4elt.graph.xz").edges))


def test_clusters_feed_pytorch_geometric(torch_backend, geometric):
    g = graph_on(torch_backend, *large_graph("mesh")[:2])
    features = torch_backend.put(np.arange(g.num_nodes)[:, None], np.float32)
    data = geometric.data.Data(x=features, edge_index=g.to_edge_index())
    clusters = ps.graclus_cluster(*data.edge_index, num_nodes=g.num_nodes)
    pooled, coarse = geometric.nn.max_pool(clusters, data), ps.coarsen(g, clusters)
    largest_member = np.zeros(coarse.graph.num_nodes, np.float32)
    np.maximum.at(largest_member, torch_backend.get(coarse.node_map), np.arange(g.num_nodes))
    torch_backend.assert_same(pooled.x[:, 0], largest_member)
    torch_backend.assert_same(ps.as_graph(pooled.edge_index).edges, torch_backend.get(coarse.graph.edges))
