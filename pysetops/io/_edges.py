"""What a graph file holds, before a device is chosen for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import pysetops
from pysetops._kernels import HOST
from pysetops._keys import to_device
from pysetops._threads import map_in_threads
from pysetops.io._arrow import compute, to_numpy
from pysetops.io._cells import is_text
from pysetops.io._ids import Ids, encode, settle, widened

# A graph takes memory for every node, so a header alone may not ask for more than about a gigabyte.
_MOST_NODES_WITHOUT_EDGES = 1 << 26


@dataclass(frozen=True)
class Edges:
    """Edges as the file lists them, loops and repeats included."""

    src: NDArray[Any]
    dst: NDArray[Any]
    weights: NDArray[Any] | None = None
    num_nodes: int | None = None  # None where src and dst are the file's own ids rather than indices
    labels: NDArray[Any] | None = None  # the names that src and dst index, ascending
    first_number: int = 0  # what the file calls node 0

    def to_graph(self, device: str) -> "pysetops.Graph":
        pa.default_memory_pool().release_unused()  # what parsing took, which NumPy could not reuse
        src, dst = to_device(self.src, device), to_device(self.dst, device)
        weights = None if self.weights is None else to_device(self.weights, device)
        if self.num_nodes is None:
            graph = pysetops.Graph.from_labels(src, dst, weights)
            return graph._with_labels(widened(graph.labels))
        graph = pysetops.Graph(src, dst, weights, self.num_nodes)
        return graph if self.labels is None else graph._with_labels(self.labels)


def edges_between(ends: Sequence[Ids], weights: NDArray[Any] | None) -> Edges:
    src, dst = settle(ends, allow_fractions=False)
    if not is_text(src):
        return Edges(src, dst, weights)
    # Hashing the names is most of a read, so each column has a thread, and their few distinct names meet after.
    sides = list(map_in_threads(encode, ([src], [dst])))
    places, names = encode([pa.chunked_array([distinct]) for _, distinct in sides])
    order = compute().sort_indices(names)
    rank = np.empty(len(names), np.int32)
    rank[to_numpy(order)] = np.arange(len(names))
    pa.default_memory_pool().release_unused()
    src, dst = (
        HOST.kernels.take(rank[place], codes.pop()) for place, (codes, _) in zip(places, sides, strict=True)
    )
    return Edges(src, dst, weights, len(names), to_numpy(names.take(order)))


def edges_of_matrix(shape: Sequence[int], row: NDArray[Any], col: NDArray[Any], values: Any) -> Edges:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"a graph's matrix must be square, but this one has shape {tuple(shape)}")
    if shape[0] > 2 * len(row) + _MOST_NODES_WITHOUT_EDGES:
        raise ValueError(f"the header declares {shape[0]} nodes, far more than {len(row)} entries can name")
    if values is None or values.dtype.kind in "bc":
        return Edges(row, col, None, shape[0])
    from scipy.sparse import coo_array

    matrix = coo_array((values, (row, col)), shape=shape).tocsr().tocoo()  # sums repeats, as SciPy defines
    return Edges(matrix.row, matrix.col, matrix.data, shape[0])
