"""Triangles, and the measures built on them. All agree with NetworkX's, and ignore weights."""

import operator

from pysetops._adapters import Array
from pysetops.graphs.graph import Graph, require_graph

_BYTES_PER_LISTED_TRIANGLE = 36  # 24 for the result, and 12 for its sorted source


def triangle_count(g: Graph) -> int:
    """Return the number of triangles.

    Examples
    --------
    >>> ps.triangle_count(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    1
    """
    return int(require_graph(g).kernels.triangle_count(g._oriented))


def node_triangles(g: Graph) -> Array:
    """Return the number of triangles at each node.

    Examples
    --------
    >>> ps.node_triangles(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    array([1, 1, 1, 0])
    """
    device = require_graph(g)
    return device.export(device.kernels.node_triangles(g._oriented))


def edge_triangles(g: Graph) -> Array:
    """Return the number of triangles on each edge, in the order of `g.edges`.

    Examples
    --------
    >>> ps.edge_triangles(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    array([1, 1, 1, 0])
    """
    device = require_graph(g)
    return device.export(device.kernels.edge_triangles(g._oriented))


def list_triangles(g: Graph) -> Array:
    """Return the triangles as a (T, 3) array. Each row ascends, and the rows are sorted.

    They are counted first, and a list that cannot fit in memory raises `MemoryError`.

    Examples
    --------
    >>> ps.list_triangles(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    array([[0, 1, 2]])
    """
    device, count = require_graph(g), triangle_count(g)
    device.require_room(count * _BYTES_PER_LISTED_TRIANGLE, f"a list of {count:,} triangles")
    return device.export(device.kernels.list_triangles(g._oriented).reshape(count, 3))


def _clustering(g: Graph) -> Array:
    return require_graph(g).kernels.clustering(g._native, g._oriented)


def clustering(g: Graph) -> Array:
    """Return, for each node, the share of the pairs of its neighbours that are joined; 0 if it has no such pair.

    Examples
    --------
    >>> ps.clustering(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3])).round(2)
    array([1.  , 1.  , 0.33, 0.  ])
    """
    return require_graph(g).export(_clustering(g))


def average_clustering(g: Graph) -> float:
    """Return the mean of `clustering` over all nodes; 0 for a graph without any.

    Examples
    --------
    >>> round(ps.average_clustering(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3])), 3)
    0.583
    """
    return float(_clustering(g).sum()) / max(g.num_nodes, 1)


def transitivity(g: Graph) -> float:
    """Return the share of the paths of two edges that a third edge closes; 0 if there are none.

    Examples
    --------
    >>> ps.transitivity(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    0.6
    """
    count, degrees = triangle_count(g), g._degrees
    return 6 * count / max(int((degrees * (degrees - 1)).sum()), 1)


def _truss_numbers(g: Graph) -> Array:
    device = require_graph(g)
    return device.kernels.truss_numbers(g._native, g._adjacency, device.kernels.edge_triangles(g._oriented))


def truss_numbers(g: Graph) -> Array:
    """Return, for each edge, the largest k whose `k_truss` has it. That is 2 or more.

    Examples
    --------
    >>> ps.truss_numbers(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]))
    array([3, 3, 3, 2])
    """
    return require_graph(g).export(_truss_numbers(g))


def k_truss(g: Graph, k: int) -> Graph:
    """Return the largest subgraph in which every edge is on at least k - 2 triangles.

    It keeps all nodes, with their numbers and labels, and the weights of its edges.

    Examples
    --------
    >>> ps.k_truss(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), 3)
    Graph(num_nodes=4, num_edges=3, device='cpu')
    """
    device, k = require_graph(g), operator.index(k)
    if k <= 2:
        return g
    kept = _truss_numbers(g) >= min(k, g.num_nodes + 1)
    columns = (g._native.tails, g._native.heads, g._native.weights)
    return g._with_edges(
        *(None if column is None else device.kernels.keep_where(column, kept) for column in columns),
    )
