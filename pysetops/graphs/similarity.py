"""Scores for pairs of nodes, from their common neighbours."""

import numpy as np

from pysetops._adapters import Array
from pysetops._keys import common_device, import_indices
from pysetops.graphs.graph import Graph, require_graph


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
    with np.errstate(divide="ignore"):
        scores = 1 / device.arrays.xp.log(device.arrays.astype(g._native.degrees, np.dtype(float)))
    return device.export(device.kernels.common_neighbors(g._adjacency, u, v, scores))
