"""METIS graphs: a line of sizes, then each node's neighbours on a line of its own, counted from 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops.io import _cells, _sample
from pysetops.io._arrow import Cells, compute, is_text, to_arrow
from pysetops.io._cells import CellError
from pysetops.io._edges import Edges
from pysetops.io._errors import FileError, shown
from pysetops.io._sample import SPACES
from pysetops.io._table import INTEGER, read_ragged
from pysetops.io._text import Text
from pysetops.io._writing import write_lines

_OR_EDGE_LIST = ("format", "edges")


@dataclass(frozen=True)
class _Header:
    nodes: int
    edges: int
    node_cells: int  # a node's size and weights, which come before its neighbours
    has_weights: bool

    def convert(self, cells: Cells, counts: NDArray[Any]) -> list[NDArray[Any]]:
        """Each line's number of cells, and all its neighbours and their weights."""
        step, starts = 1 + self.has_weights, counts.cumsum() - counts
        is_short = (counts > 0) & ((counts < self.node_cells) | ((counts - self.node_cells) % step > 0))
        if is_short.any():
            raise CellError("a weight is missing", int(starts[is_short.argmax()]))
        place = np.arange(len(cells)) - np.repeat(starts + self.node_cells, counts)

        def column(offset: int, convert: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
            at = np.flatnonzero((place >= 0) & (place & (step - 1) == offset))
            try:
                return convert(cells.take(to_arrow(at) if is_text(cells) else at))
            except CellError as error:
                raise CellError(error.fault, int(at[error.row]), _OR_EDGE_LIST) from None

        return [counts, column(0, _cells.indices(self.nodes)), column(1, _cells.weights)]


def read_metis(text: Text, weighted: bool) -> Edges:
    header = _read_header(text)
    blocks = read_ragged(text, SPACES, "#%", INTEGER, header.convert)
    counts, dst = (_cells.join([block[part] for block in blocks], np.int32) for part in (0, 1))
    weights = _cells.join([block[2] for block in blocks]) if weighted and header.has_weights else None
    blocks.clear()
    # An isolated last node is an empty line, which is not there to see if the file has no last newline.
    if len(counts) < header.nodes - 1 or counts[header.nodes :].any() or len(dst) != 2 * header.edges:
        declared = f"the header declares {header.nodes} nodes and {header.edges} edges"
        raise FileError(
            f"{declared}, but the file holds {len(counts)} lines with {len(dst)} ends", None, _OR_EDGE_LIST
        )
    degrees = np.maximum(counts - header.node_cells, 0) // (1 + header.has_weights)
    src = np.repeat(np.arange(len(counts), dtype=np.int32), degrees)
    _check_listed_twice(src, dst)
    if weights is not None:
        _check_weighed_alike(src, dst, weights)
    once = src < dst
    src, dst = src[once], dst[once]
    return Edges(src, dst, None if weights is None else weights[once], header.nodes, first_number=1)


def _read_header(text: Text) -> _Header:
    line, cells = _sample.take_row(text, "#%")
    sizes = _sample.sizes_in(cells)
    nodes, edges, code, constraints, *_ = sizes + [0] * 4
    if (
        not 2 <= len(sizes) <= 4
        or code not in (0, 1, 10, 11, 100, 101, 110, 111)
        or max(nodes, constraints) >= 2**31 - 1
    ):
        raise FileError(f"{shown(' '.join(cells))} is not a METIS header", line, _OR_EDGE_LIST)
    has_size, has_node_weights, has_weights = (digit == "1" for digit in f"{code:03}")
    return _Header(nodes, edges, has_size + has_node_weights * max(constraints, 1), has_weights)


def _check_listed_twice(src: NDArray[Any], dst: NDArray[Any]) -> None:
    """Both ends must list an edge. A line that is missing or out of place renumbers nodes, and fails here."""
    upward, downward = _sorted_pairs(src, dst), _sorted_pairs(dst, src)
    if not np.array_equal(upward, downward):
        lone = np.setxor1d(upward, downward)
        edge = f"the edge {(lone[0] >> 32) + 1}-{(lone[0] & 0xFFFFFFFF) + 1}" if len(lone) else "an edge"
        raise FileError(f"{edge} is not listed by both its ends alike", None, _OR_EDGE_LIST)


def _check_weighed_alike(src: NDArray[Any], dst: NDArray[Any], weights: NDArray[Any]) -> None:
    """Compares a checksum of each direction's edges and weights, which spares sorting them together."""
    mixed = weights.astype(np.float64).view(np.uint64)
    for end in (np.minimum(src, dst), np.maximum(src, dst)):
        mixed ^= mixed >> 32
        mixed += end.astype(np.uint64)
        mixed *= 0x9E3779B97F4A7C15
    mixed ^= mixed >> 32
    if mixed.sum(where=src < dst) != mixed.sum(where=src > dst):
        raise FileError("the two ends of an edge give it different weights")


def _sorted_pairs(low: NDArray[Any], high: NDArray[Any]) -> NDArray[np.int64]:
    pairs = low[low < high].astype(np.int64)
    pairs <<= 32
    pairs |= high[low < high]
    pairs.sort()
    return pairs


def write_metis(stream: BinaryIO, num_nodes: int, edges: NDArray[Any], weights: NDArray[Any] | None) -> None:
    src, dst = np.concatenate([edges[::-1], edges], axis=1)
    order = np.argsort(src, kind="stable")
    cells = (dst[order] + 1)[:, np.newaxis]
    if weights is not None:
        if not ((weights > 0) & _cells.is_whole(weights.astype(np.float64))).all():
            raise FileError("METIS holds only weights that are positive integers; write .mtx instead")
        cells = np.column_stack([cells, np.tile(weights.astype(np.int64), 2)[order]])
    offsets = np.searchsorted(src[order], np.arange(num_nodes + 1)) * cells.shape[1]
    lists = pa.LargeListArray.from_arrays(to_arrow(offsets), to_arrow(cells.ravel()).cast(pa.large_string()))
    stream.write(f"{num_nodes} {edges.shape[1]}{'' if weights is None else ' 001'}\n".encode())
    write_lines(stream, compute().binary_join(lists, pa.scalar(" ", pa.large_string())))
