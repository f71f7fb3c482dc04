"""Scores for pairs of nodes, from their common neighbours."""

import numpy as np

from pysetops._arrays import adopt_indices, common_place
from pysetops._places import Array
from pysetops.graphs.graph import Graph, require_graph


def _pairs(g: Graph, u: Array, v: Array) -> tuple[Array, Array]:
    require_graph(g)
    place = common_place({"g": g, "u": u, "v": v})
    u, v = (
        adopt_indices(place, u, "u", g.num_nodes, "node"),
        adopt_indices(place, v, "v", g.num_nodes, "node"),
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
    return g._place.give(g._place.run("common_neighbors", g._adjacency, u, v, None))


def jaccard(g: Graph, u: Array, v: Array) -> Array:
    """Return, for each pair, its common neighbours as a share of all its neighbours; 0 if it has none.

    Examples
    --------
    >>> ps.jaccard(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), [0], [3])
    array([0.5])
    """
    u, v = _pairs(g, u, v)
    place, degrees = g._place, g._native.degrees
    common = place.run("common_neighbors", g._adjacency, u, v, None)
    either = place.take(degrees, u) - common + place.take(degrees, v)
    return place.give(place.astype(common, np.dtype(float)) / (either + (either == 0)))


def adamic_adar(g: Graph, u: Array, v: Array) -> Array:
    """Return, for each pair, the sum of 1 / log(degree) over its common neighbours.

    A node paired with itself scores infinity if it has a neighbour of degree 1.

    Examples
    --------
    >>> ps.adamic_adar(ps.Graph([0, 1, 2, 2], [1, 2, 0, 3]), [0], [3]).round(2)
    array([0.91])
    """
    u, v = _pairs(g, u, v)
    place = g._place
    with np.errstate(divide="ignore"):
        scores = 1 / place.xp.log(place.astype(g._native.degrees, np.dtype(float)))
    return place.give(place.run("common_neighbors", g._adjacency, u, v, scores))
