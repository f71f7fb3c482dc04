"""What a graph file holds, before a device is chosen for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops._kernels import HOST
from pysetops._keys import to_device
from pysetops.graphs.graph import Graph
from pysetops.io._arrow import Cells, compute, is_text, to_arrow, to_numpy
from pysetops.io._cells import integers
from pysetops.io._errors import FileError
from pysetops.io._ids import Ids, composed, encode, settle, widened
from pysetops.io._sums import summed
from pysetops.io._threads import map_in_threads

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
    spare_columns: tuple[
        str, ...
    ] = ()  # without weights: the ends, and a column of numbers that was passed over

    def to_graph(self, device: str) -> Graph:
        pa.default_memory_pool().release_unused()  # what parsing took, which NumPy could not reuse
        src, dst = to_device(self.src, device), to_device(self.dst, device)
        weights = None if self.weights is None else to_device(self.weights, device)
        if self.num_nodes is None:
            graph = Graph.from_labels(src, dst, weights)
            return graph._with_labels(widened(graph.labels))
        graph = Graph(src, dst, weights, self.num_nodes)
        return graph if self.labels is None else graph._with_labels(self.labels)


def typed_ids(column: Cells) -> Ids:
    """A column of a binary format, whose type says whether it holds names."""
    if is_text(column) or column.dtype.kind in "UT":
        return Ids([composed(to_arrow(column))], are_names=True)
    if column.dtype.kind not in "iuf":
        raise FileError(f"node ids must be integers or text, not {column.dtype}", None, ("columns", None))
    return Ids([integers(column)], are_names=False)


def edges_between(ends: Sequence[Ids], weights: NDArray[Any] | None) -> Edges:
    src, dst = settle(ends, are_keys=False)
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


def edges_of_matrix(shape: Sequence[int], coords: Any, values: Any) -> Edges:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise FileError(f"a graph's matrix must be square, but this one has shape {tuple(shape)}")
    row, col = coords
    require_plausible_size(shape[0], len(row))
    if values is None or values.dtype.kind == "c" or (values.dtype.kind == "b" and values.all()):
        return Edges(row, col, None, shape[0])
    from scipy.sparse import coo_array

    values = np.where(
        row == col, values.dtype.type(0), values
    )  # a graph has no loops, so a NaN there is harmless
    matrix = summed(lambda data: coo_array((data, (row, col)), shape=shape).tocsr().tocoo(), values, "data")
    return Edges(matrix.row, matrix.col, matrix.data, shape[0])


def require_plausible_size(nodes: int, entries: int) -> None:
    if nodes > 2 * entries + _MOST_NODES_WITHOUT_EDGES:
        raise FileError(f"the header declares {nodes} nodes, far more than {entries} entries can name")
