"""Greedy matching, and coarsening a graph by its clusters."""

import operator
from typing import NamedTuple

from pysetops._adapters import INT64, Array
from pysetops._keys import as_integers, common_device, import_vector
from pysetops.graphs.graph import Graph, require_graph
from pysetops.graphs.labels import number_nodes


class Coarsened(NamedTuple):
    """The graph of the clusters, and each old node's number in it."""

    graph: Graph
    node_map: Array


def _match(g: Graph, seed: int, *, as_clusters: bool) -> Array:
    device = require_graph(g)
    return device.export(device.kernels.greedy_matching(g._native, operator.index(seed) % 2**64, as_clusters))


def greedy_matching(g: Graph, *, seed: int = 0) -> Array:
    """Return each node's partner, or -1, in the matching that takes edges greedily.

    Edges are taken by larger weight, then smaller sum of degrees, then a hash of their ends that `seed` varies.
    The answer is the same on every device and for any number of threads. It is maximal, and without negative
    weights has at least half the weight of the best matching.

    Examples
    --------
    >>> ps.greedy_matching(ps.Graph([0, 1, 2], [1, 2, 3], weights=[1, 5, 1]))
    array([-1,  2,  1, -1])
    """
    return _match(g, seed, as_clusters=False)


def graclus_cluster(
    row: Array, col: Array, weight: Array = None, num_nodes: int | None = None, seed: int = 0
) -> Array:
    """Return each node's cluster under `greedy_matching`: the lower of itself and its partner.

    It stands in for `torch_cluster.graclus_cluster`, but its answer is random only through `seed`. Edges may be
    given in one direction or both.

    Examples
    --------
    >>> ps.graclus_cluster([0, 1, 2], [1, 2, 3], [1, 5, 1])
    array([0, 1, 1, 3])
    """
    device = common_device({"row": row, "col": col, "weight": weight})
    return _match(
        Graph._on(device, row, col, weight, num_nodes, names=("row", "col", "weight")), seed, as_clusters=True
    )


def coarsen(g: Graph, clusters: Array) -> Coarsened:
    """Return the graph in which each cluster is one node.

    Clusters are numbered in ascending order. Edges within one are dropped, and the weights of the edges between
    two are summed. Without weights, each edge counts 1.

    Examples
    --------
    >>> coarse, node_map = ps.coarsen(ps.Graph([0, 1, 2, 3], [1, 2, 3, 0]), [0, 0, 2, 2])
    >>> coarse.edges.tolist(), coarse.weights, node_map
    ([[0], [1]], array([2]), array([0, 0, 1, 1]))
    """
    require_graph(g)
    device = common_device({"g": g, "clusters": clusters})
    clusters = as_integers(device, import_vector(device, clusters, "clusters").array, "clusters")
    if len(clusters) != g.num_nodes:
        raise ValueError(f"there are {g.num_nodes} nodes and {len(clusters)} `clusters`")
    labels, node_map, _ = number_nodes(device, clusters, clusters)
    if len(labels) and labels[0] < 0:
        raise ValueError(
            "`clusters` has a negative value; for a matching, use graclus_cluster's clusters, not the partners"
        )
    src, dst = (
        device.kernels.take(node_map, device.arrays.astype(end, INT64))
        for end in (g._native.tails, g._native.heads)
    )
    held = g._native.weights
    weights = device.arrays.create("ones", g.num_edges) if held is None else g._as_weights(held)
    graph = Graph._on(device, src, dst, weights, len(labels), "sum")
    return Coarsened(graph, device.export(device.arrays.copy(device.arrays.astype(node_map, INT64))))
