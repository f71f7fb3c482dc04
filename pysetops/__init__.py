"""Set operations on sorted arrays, sparse tensor products, triangles and matchings, on CPU and CUDA."""

from typing import TYPE_CHECKING, Any

from pysetops._kernels import get_num_threads, set_num_threads
from pysetops._version import __version__ as __version__
from pysetops.graphs.convert import as_graph
from pysetops.graphs.graph import Graph
from pysetops.graphs.matching import coarsen, graclus_cluster, greedy_matching
from pysetops.graphs.similarity import adamic_adar, common_neighbor_count, jaccard, predict_links
from pysetops.graphs.triangles import (
    average_clustering,
    clustering,
    edge_triangles,
    k_truss,
    list_triangles,
    node_triangles,
    transitivity,
    triangle_count,
    truss_numbers,
)
from pysetops.sets.dropins import intersect1d, isin, setdiff1d, setxor1d, union1d, unique
from pysetops.sets.join import join_indices
from pysetops.sets.operations import (
    difference,
    difference_count,
    intersect,
    intersect_count,
    intersect_indices,
    merge_sorted,
    symmetric_difference,
    union,
    union_count,
    union_indices,
)
from pysetops.sets.ragged import Ragged
from pysetops.sets.sorted_set import SortedSet
from pysetops.similarity.pairs import most_similar, similar_pairs
from pysetops.tensors.convert import as_sparse_tensor
from pysetops.tensors.tensor import SparseTensor, multiply, vdot

if TYPE_CHECKING:
    from pysetops.io import read_graph, read_keys, read_tensor, write_graph, write_keys, write_tensor

__all__ = [
    "Graph", "Ragged", "SortedSet", "SparseTensor", "adamic_adar", "as_graph", "as_sparse_tensor",
    "average_clustering", "clustering", "coarsen", "common_neighbor_count", "difference", "difference_count",
    "edge_triangles", "get_num_threads", "graclus_cluster", "greedy_matching", "intersect", "intersect1d",
    "intersect_count", "intersect_indices", "isin", "jaccard", "join_indices", "k_truss", "list_triangles",
    "merge_sorted", "most_similar", "multiply", "node_triangles", "predict_links", "read_graph", "read_keys",
    "read_tensor", "set_num_threads", "setdiff1d", "setxor1d", "similar_pairs", "symmetric_difference",
    "transitivity", "triangle_count", "truss_numbers", "union", "union1d", "union_count", "union_indices", "unique",
    "vdot", "write_graph", "write_keys", "write_tensor",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # The readers and writers load Arrow, which takes longer than all the rest.
        if name not in __all__:
            raise AttributeError(f"module 'pysetops' has no attribute {name!r}")
        from pysetops import io

        return getattr(io, name)
