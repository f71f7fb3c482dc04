"""DIMACS graphs: a line "p kind nodes edges", then an edge or an arc on each line, counted from 1."""

import numpy as np

from pysetops.io import _cells, _sample
from pysetops.io._arrow import Cells
from pysetops.io._edges import Edges, require_plausible_size
from pysetops.io._errors import FileError, shown
from pysetops.io._layout import Layout
from pysetops.io._options import Options
from pysetops.io._sample import SPACES
from pysetops.io._table import INTEGER, NUMBER, TEXT, Column, read_columns
from pysetops.io._text import Text

_MARKS = "cn#%"  # comments, and lines that describe a node


def read_dimacs(text: Text, weighted: bool) -> Edges:
    text.take_remarks(b"c")
    line, cells = _sample.take_row(text, _MARKS)
    if cells[0] != "p" or len(sizes := _sample.sizes_in(cells[2:])) != 2:
        raise FileError(
            f"expected 'p kind nodes edges', but found {shown(' '.join(cells))}", line, ("format", "edges")
        )
    nodes, declared = sizes
    text.take_remarks(b"[cn]")
    sample = _sample.peek_rows(text, SPACES, _MARKS, 1)
    start = int(not (sample and sample[0].cells[0].isdecimal()))  # PACE's files have no "e" before an edge
    columns = [Column(start + end, INTEGER, _cells.indices(nodes)) for end in (0, 1)]
    has_weights = weighted and bool(sample) and sample[0].width > start + 2
    columns += [Column(start + 2, NUMBER, _cells.weights)] * has_weights + [
        Column(0, TEXT, _check_tags)
    ] * start
    chunks = read_columns(text, Layout(Options(comments=True), SPACES, _MARKS, sample), columns)
    src, dst = (_cells.join(chunks[end], np.int32 if nodes < 2**31 else np.int64) for end in (0, 1))
    if declared not in (len(src), 2 * len(src), len(src) / 2):  # either side may count both directions
        raise FileError(f"the header declares {declared} edges, but the file holds {len(src)}", line)
    require_plausible_size(nodes, len(src))
    return Edges(src, dst, _cells.join(chunks[2]) if has_weights else None, nodes, first_number=1)


def _check_tags(tags: Cells) -> Cells:
    _cells.refuse(tags, ~_cells.matches(tags, "^[ae]$"), "starts neither an edge nor an arc")
    return tags[:0]
