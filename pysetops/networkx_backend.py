"""The NetworkX back end. NetworkX finds this module by its entry point, and calls its functions by name.

There is no `networkx.backend_info` entry point: it would load NumPy and our kernels at every
`import networkx`, only to add a line to NetworkX's docstrings.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import networkx as nx
import numpy as np

import pysetops as ps
from pysetops._adapters import INT64, Array
from pysetops._kernels import HOST

type Pair = tuple[Hashable, Hashable]
type Scores = Iterator[tuple[Hashable, Hashable, float]]

_PAIRS_PER_BATCH = 1 << 16  # without `ebunch`, all n * n / 2 pairs are scored, so they come lazily


class Numbered:
    """A NetworkX graph, beside our graph on its nodes' positions. NetworkX caches this between calls."""

    __networkx_backend__ = "pysetops"

    def __init__(self, source: Any) -> None:
        self.source, self.nodes = source, list(source)
        self.number_of = {node: number for number, node in enumerate(self.nodes)}
        lists = [neighbors for _, neighbors in source.adjacency()]
        src = np.repeat(self.numbers(node for node, _ in source.adjacency()), [*map(len, lists)])
        dst = self.numbers(chain.from_iterable(lists))
        self.loops = np.bincount(src[src == dst], minlength=len(self.nodes))
        self.graph = ps.Graph(src, dst, num_nodes=len(self.nodes))

    def numbers(self, nodes: Iterable[Hashable]) -> Array:
        return np.fromiter(map(self.number_of.__getitem__, nodes), INT64)

    def named(self, rows: Array) -> Iterator[tuple[Hashable, ...]]:
        return zip(*(map(self.nodes.__getitem__, column) for column in rows.T), strict=True)

    def per_node(self, values: list[Any], nodes: Any) -> Any:
        """One node's value, or a dict for several or all, as NetworkX's `nodes` argument asks."""
        if nodes in self.source:
            return values[self.number_of[nodes]]
        return {node: values[self.number_of[node]] for node in self.source.nbunch_iter(nodes)}


def convert_from_nx(graph: Any, **_attributes_to_keep: Any) -> Numbered:
    if hasattr(graph, "_graph"):  # a view, whose cache NetworkX fails to clear when the graph beneath changes
        graph.__networkx_cache__ = None
    return Numbered(graph)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.source if isinstance(result, Numbered) else result


def _arguments(name: str, args: Any, kwargs: Any) -> dict[str, Any]:
    return inspect.signature(globals()[name]).bind(*args, **kwargs).arguments


def can_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """True, or why our answer could differ from NetworkX's."""
    given = _arguments(name, args, kwargs)
    if given["G"].is_directed() or given["G"].is_multigraph():
        return "only simple undirected graphs are supported"
    return next(
        (f"`{key}` is not supported" for key in ("weight", "nbunch") if given.get(key) is not None), True
    )


def should_run(name: str, args: Any, kwargs: Any) -> bool | str:
    """Asked only when NetworkX chooses the back end."""
    return _arguments(name, args, kwargs).get("nodes") is None or "NetworkX visits only the chosen `nodes`"


def triangles(G: Numbered, nodes: Any = None) -> Any:
    return G.per_node(ps.node_triangles(G.graph).tolist(), nodes)


def all_triangles(G: Numbered, nbunch: None = None) -> Iterator[tuple[Hashable, ...]]:
    return G.named(ps.list_triangles(G.graph))


def clustering(G: Numbered, nodes: Any = None, weight: None = None) -> Any:
    return G.per_node(ps.clustering(G.graph).tolist(), nodes)


def average_clustering(
    G: Numbered, nodes: Any = None, weight: None = None, count_zeros: bool = True
) -> float:
    values: list[float] = [value for value in clustering(G, nodes).values() if count_zeros or value]
    return sum(values) / len(values)


def transitivity(G: Numbered) -> float:
    return ps.transitivity(G.graph)


def generalized_degree(G: Numbered, nodes: Any = None) -> Any:
    lists = G.graph._adjacency
    counts = iter(ps.edge_triangles(G.graph)[lists.edge_ids].tolist())
    return G.per_node([Counter(islice(counts, degree)) for degree in G.graph.degrees.tolist()], nodes)


def k_truss(G: Numbered, k: int) -> Any:
    if G.loops.any():
        raise nx.NetworkXNotImplemented("Input graph has self loops, which k_truss does not permit.")
    truss = G.source.copy()
    truss.remove_edges_from(G.named(G.graph.edges.T[ps.truss_numbers(G.graph) < k]))
    truss.remove_nodes_from([node for node, neighbors in truss.adjacency() if not neighbors])
    return truss


def jaccard_coefficient(G: Numbered, ebunch: Iterable[Pair] | None = None) -> Scores:
    degrees = G.graph.degrees

    def score(u: Array, v: Array) -> Array:
        common = ps.common_neighbor_count(G.graph, u, v)
        # A loop makes a node its own neighbour, which is new to the union unless the pair is an edge.
        loops = G.loops[u] + G.loops[v] * (u != v)
        for k in np.flatnonzero(loops * (u != v)):
            loops[k] *= not G.source.has_edge(G.nodes[u[k]], G.nodes[v[k]])
        return common / np.maximum(degrees[u] + degrees[v] - common + loops, 1)

    return _score_pairs(G, ebunch, score)


def adamic_adar_index(G: Numbered, ebunch: Iterable[Pair] | None = None) -> Scores:
    return _sum_over_common_neighbors(G, ebunch, np.log)


def resource_allocation_index(G: Numbered, ebunch: Iterable[Pair] | None = None) -> Scores:
    return _sum_over_common_neighbors(G, ebunch, np.float64)


def _sum_over_common_neighbors(G: Numbered, ebunch: Iterable[Pair] | None, divisor: Any) -> Scores:
    with np.errstate(divide="ignore"):
        shares = 1 / divisor(G.graph.degrees + 2 * G.loops)

    def score(u: Array, v: Array) -> Array:
        sums = HOST.kernels.common_neighbors(G.graph._adjacency, u, v, shares)
        if np.isinf(sums).any():
            raise ZeroDivisionError("a node paired with itself has a neighbour of degree 1, and log(1) is 0")
        return sums

    return _score_pairs(G, ebunch, score)


def _score_pairs(
    G: Numbered, ebunch: Iterable[Pair] | None, score: Callable[[Array, Array], Array]
) -> Scores:
    if ebunch is not None:
        ebunch = list(ebunch)
        for node in chain.from_iterable(ebunch):
            if node not in G.source:
                raise nx.NodeNotFound(f"Node {node} not in G.")

    def in_batches(pairs: Iterator[Pair]) -> Scores:
        while batch := list(islice(pairs, _PAIRS_PER_BATCH)):
            u, v = zip(*batch, strict=True)
            yield from zip(u, v, score(G.numbers(u), G.numbers(v)).tolist(), strict=True)

    return in_batches(iter(nx.non_edges(G.source) if ebunch is None else ebunch))
