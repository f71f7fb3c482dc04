"""Scores for pairs of nodes, from their common neighbours; and the pairs that score highest."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from pysetops._adapters import Array
from pysetops._keys import common_device, import_indices
from pysetops.graphs.graph import Graph, require_graph
from pysetops.similarity.search import BestMatches, Measure, Progress, choose, find_best, require_count

# How each measure scores a pair, and what a common neighbour of a given degree adds, if not 1.
_LINK_MEASURES: dict[str, tuple[Measure, Callable[[Array], Array] | None]] = {
    "common_neighbors": (Measure.DOT, None),
    "jaccard": (Measure.JACCARD, None),
    "adamic_adar": (Measure.DOT, lambda degrees: 1 / np.log(degrees)),
    "resource_allocation": (Measure.DOT, lambda degrees: 1 / degrees),
}
# Each graph's 1 / log(degree), so that scoring a few pairs does not pass over all nodes.
_rarities: WeakKeyDictionary[Graph, Array] = WeakKeyDictionary()


def _pairs(g: Graph, u: Array, v: Array) -> tuple[Array, Array]:
    require_graph(g)
    device = common_device({"g": g, "u": u, "v": v})
    u, v = (
        import_indices(device, u, "u", g.num_nodes, "node"),
        import_indices(device, v, "v", g.num_nodes, "node"),
    )
    if len(u) != len(v):
        raise ValueError(f"`u` and `v` differ in length: {len(u)} and {len(v)}")
    return u, v


def common_neighbor_count(g: Graph, u: Array, v: Array) -> Array:
    """Return how many neighbours each pair of nodes `u[k]`, `v[k]` shares.

    Examples
    --------
    >>> ps.common_neighbor_count(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), [0, 2], [3, 3])
    array([1, 0])
    """
    u, v = _pairs(g, u, v)
    return g._device.export(g._device.kernels.common_neighbors(g._adjacency, u, v))


def jaccard(g: Graph, u: Array, v: Array) -> Array:
    """Return, for each pair, its common neighbours as a share of all its neighbours; 0 if it has none.

    Examples
    --------
    >>> ps.jaccard(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), [0], [3])
    array([0.5])
    """
    u, v = _pairs(g, u, v)
    device, degrees = g._device, g._native.degrees
    common = device.kernels.common_neighbors(g._adjacency, u, v)
    either = device.kernels.take(degrees, u) - common + device.kernels.take(degrees, v)
    return device.export(device.arrays.astype(common, np.dtype(float)) / (either + (either == 0)))


def adamic_adar(g: Graph, u: Array, v: Array) -> Array:
    """Return, for each pair, the sum of 1 / log(degree) over its common neighbours.

    A node paired with itself scores infinity if it has a neighbour of degree 1.

    Examples
    --------
    >>> ps.adamic_adar(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), [0], [3]).round(2)
    array([0.91])
    """
    u, v = _pairs(g, u, v)
    device = g._device
    if g not in _rarities:
        with np.errstate(divide="ignore"):
            scores = 1 / device.arrays.xp.log(device.arrays.astype(g._native.degrees, np.dtype(float)))
        device.kernels.finish()  # a later call may find them from another stream
        _rarities[g] = scores
    return device.export(device.kernels.common_neighbors(g._adjacency, u, v, _rarities[g]))


def predict_links(
    g: Graph, *, k: int = 10, measure: str = "adamic_adar", nodes: Array = None, progress: Progress = None
) -> BestMatches:
    """Return, for each node, the `k` nodes that score highest among those two steps away and not next to it.

    Parameters
    ----------
    measure
        "common_neighbors", "jaccard", "adamic_adar" or "resource_allocation". Weights of edges play no part.
    nodes
        The nodes to find links for; by default all.
    progress
        Called now and then with the number of nodes done, and the number in all.

    Returns
    -------
    indices, scores
        As `most_similar` gives them, with a row for each of `nodes`.

    Examples
    --------
    >>> ps.predict_links(ps.Graph([0, 0, 1, 2, 2], [1, 2, 3, 3, 4]), k=2, measure="common_neighbors", nodes=[0])
    BestMatches(indices=array([[3, 4]]), scores=array([[2., 1.]]))
    """
    require_graph(g)
    (scoring, weight_of), k = choose(measure, _LINK_MEASURES), require_count(k)
    device, weights = common_device({"g": g, "nodes": nodes}), None
    if nodes is None:
        nodes = device.arrays.create("arange", g.num_nodes)
    nodes = import_indices(device, nodes, "nodes", g.num_nodes, "node")
    if weight_of:
        # Made on the host, so that all devices round alike. A neighbour of two nodes has a degree of 2 or more.
        degrees = np.arange(max(device.kernels.id_range(g._native.degrees).high, 0) + 1)
        weights = device.arrays.receive(weight_of(np.maximum(degrees, 2)))
    return find_best(device, device.kernels.index_links(g._adjacency, scoring, weights), nodes, k, progress)
