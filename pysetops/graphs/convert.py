"""Other libraries' graphs as ours."""

from typing import Any

import numpy as np

from pysetops._kernels import HOST
from pysetops._keys import common_device, import_array
from pysetops.graphs.graph import Graph
from pysetops.graphs.labels import number_nodes
from pysetops.tensors.convert import as_sparse_tensor


def as_graph(x: Any, weights: Any = None, num_nodes: int | None = None) -> Graph:
    """Return `x` as a `Graph` on the same device.

    Parameters
    ----------
    x
        A square SciPy sparse matrix, each stored entry of which is an edge with that weight; a NetworkX graph,
        whose nodes become `labels` unless they are 0 to n - 1; or a (2, E) array of edges.
    weights
        For an array of edges, their weights. For NetworkX, the name of the attribute: by default "weight", if any
        edge has it. Edges without it weigh 1.
    num_nodes
        For an array of edges, the number of nodes.

    Examples
    --------
    >>> ps.as_graph([[0, 1], [1, 2]], num_nodes=4)
    Graph(num_nodes=4, num_edges=2, device='cpu')
    """
    if hasattr(x, "adj") and hasattr(x, "is_multigraph"):
        graph = _from_networkx(x, weights)
    elif isinstance(x, Graph) or hasattr(x, "tocoo"):
        if weights is not None:
            raise TypeError(f"`weights` does not apply to a {type(x).__name__}, which has its own")
        graph = x if isinstance(x, Graph) else _from_matrix(x)
    else:
        return _from_edge_index(x, weights, num_nodes)
    if num_nodes not in (None, graph.num_nodes):
        raise ValueError(f"`num_nodes` is {num_nodes}, but `x` has {graph.num_nodes} nodes")
    return graph


def _from_edge_index(x: Any, weights: Any, num_nodes: int | None) -> Graph:
    if hasattr(x, "columns"):
        raise TypeError("for a table of edges, pass its two columns to Graph or Graph.from_labels")
    device = common_device({"x": x, "weights": weights})
    edges = import_array(device, x, "x")
    if edges.ndim == 0:
        raise TypeError(f"cannot make a graph from {type(x).__name__}")
    if edges.ndim != 2 or len(edges) != 2:
        raise ValueError(f"an array of edges must have the shape (2, E), not {tuple(edges.shape)}")
    return Graph._on(device, edges[0], edges[1], weights, num_nodes)


def _from_matrix(matrix: Any) -> Graph:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, and this one has the shape {matrix.shape}")
    if not getattr(matrix, "has_canonical_format", True):
        entries = as_sparse_tensor(matrix)  # whose sums of repeats are more exact than SciPy's
        return Graph(entries.coords[0], entries.coords[1], entries.values, matrix.shape[0])
    entries = matrix.tocoo()
    return Graph(entries.row, entries.col, entries.data, matrix.shape[0])


def _from_networkx(graph: Any, attribute: Any) -> Graph:
    if attribute is not None and not isinstance(attribute, str):
        raise TypeError("for a NetworkX graph, `weights` is the name of an edge attribute")
    names = list(graph)
    if not (
        all(isinstance(name, str) for name in names)
        or all(isinstance(name, int | np.integer) for name in names)
    ):
        raise TypeError(
            "the graph's nodes must be all integers or all strings; see networkx.convert_node_labels_to_integers"
        )
    labels, numbers, _ = number_nodes(HOST, names, names)
    number_of = dict(zip(names, numbers.tolist(), strict=True))
    edges = list(graph.edges(data=attribute or "weight"))
    src, dst = (np.fromiter((number_of[edge[end]] for edge in edges), np.int64, len(edges)) for end in (0, 1))
    is_weighted = attribute is not None or any(weight is not None for *_, weight in edges)
    weights = [1 if weight is None else weight for *_, weight in edges] if is_weighted else None
    is_numbered = labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(names)))
    return Graph(src, dst, weights, len(names))._with_labels(None if is_numbered else labels)
