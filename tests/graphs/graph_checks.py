"""What a Graph must hold, and graphs large enough to reach every path of the kernels."""

from functools import cache

import numpy as np
import scipy.sparse

import pysetops as ps
from pysetops import reference
from pysetops.graphs import generate


def integers(values, *shape):
    return np.array(values, np.int64).reshape(-1, *shape)


def twin_of(src, dst, weights=None, num_nodes=None, duplicates="max"):
    listed = None if weights is None else weights.tolist()
    return reference.graph(src.tolist(), dst.tolist(), listed, num_nodes, duplicates)


def contents(twin, weight_dtype=None):
    """The attributes of the Graph that equals a reference graph."""
    return {
        "num_nodes": len(twin),
        "num_edges": len(reference.edges(twin)),
        "edges": integers(reference.edges(twin), 2).T,
        "degrees": integers(reference.degrees(twin)),
        "weights": None if weight_dtype is None else np.array(reference.weights(twin), weight_dtype),
    }


def graph_on(backend, src, dst, weights=None, **options):
    weights = None if weights is None else backend.put(weights)
    return ps.Graph(backend.put(src, np.int64), backend.put(dst, np.int64), weights, **options)


def _star_with_a_rim(leaves):
    rim = np.arange(1, leaves, 3)
    return np.append(np.zeros(leaves, np.int64), rim), np.append(np.arange(1, leaves + 1), rim + 1)


def _bipartite(left, right):
    src, dst = np.indices((left, right)).reshape(2, -1)
    return src, dst + left


def _band(nodes, width):
    """Each node joined to the next `width`: every node is a hub, and there are more of them than 2**16."""
    src, step = np.indices((nodes - width, width)).reshape(2, -1)
    return src, src + step + 1


def _random(nodes, edges):
    return tuple(np.random.default_rng(20).integers(nodes, size=(2, edges)))


def _wheels(hubs, spokes):
    """The hubs come first, and are joined to all nodes. The others form a path."""
    src, dst = np.divmod(np.arange(hubs * (hubs + spokes)), hubs + spokes)
    rim = np.arange(hubs, hubs + spokes)
    return np.append(src, rim[:-1]), np.append(dst, rim[1:])


SHAPES = {
    "rmat": lambda: generate.rmat(11),
    "uniform": lambda: generate.uniform(4000),
    "dense": lambda: _random(500, 40_000),
    "long lists": lambda: _wheels(3, 700),
    "clique": lambda: np.triu_indices(130, 1),
    "star": lambda: _star_with_a_rim(70_000),
    "bipartite": lambda: _bipartite(40, 1500),
    "mesh": lambda: generate.mesh(150),
    "band": lambda: _band(70_000, 10),
    "isolated nodes": lambda: tuple(ends * 499 for ends in _random(400, 6000)),
}


@cache
def large_graph(shape):
    """Its edge arrays, and the upper triangle of its adjacency matrix as SciPy builds it."""
    src, dst = SHAPES[shape]()
    low, high, size = np.minimum(src, dst), np.maximum(src, dst), max(src.max(), dst.max()) + 1
    keep = low != high
    upper = scipy.sparse.csr_array((np.ones(keep.sum(), bool), (low[keep], high[keep])), (size, size))
    return src, dst, upper.astype(np.int64)


def edges_of(upper):
    return np.array(upper.nonzero(), np.int64)
