"""Cytoscape's simple interaction format: a node, a relation and any number of other nodes on each line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops.io._arrow import Cells, compute, to_arrow, to_numpy
from pysetops.io._cells import CellError
from pysetops.io._edges import Edges, edges_between
from pysetops.io._ids import as_names, untyped_ids
from pysetops.io._options import Options
from pysetops.io._sample import SPACES
from pysetops.io._table import TEXT, read_ragged
from pysetops.io._text import Text


def read_sif(text: Text, options: Options) -> Edges:
    """The format has no comments, and names hold spaces only in a file that has tabs."""
    delimiter = options.delimiter or ("\t" if b"\t" in text.head() else SPACES)
    blocks = read_ragged(text, delimiter, "#%" if options.comments else "", TEXT, _ends)
    ends = (as_names([block[end] for block in blocks]).combine_chunks() for end in (0, 1))
    return edges_between([untyped_ids(end, options.as_text) for end in ends], None)


def _ends(cells: Cells, widths: NDArray[Any]) -> tuple[Cells, Cells]:
    """Each line also gives a loop on its first node, which keeps a node that has no edges."""
    first = np.repeat(widths.cumsum() - widths, widths)
    place = np.arange(len(first)) - first
    is_filled = to_numpy(compute().binary_length(cells))[: len(first)] > 0
    is_node = is_filled & (place != 1)
    nodes_on_line = np.bincount(first[is_node], minlength=len(first))[first]
    if (is_broken := is_filled & (~is_filled[first] | ((place == 1) & (nodes_on_line < 2)))).any():
        raise CellError(
            "a line must hold one node, or a node, a relation and more nodes",
            int(is_broken.argmax()),
            ("format", "edges"),
        )
    return cells.take(to_arrow(first[is_node])), cells.take(to_arrow(np.flatnonzero(is_node)))
