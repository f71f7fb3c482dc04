"""Edge lists in text: SNAP, KONECT, CSV and TSV."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from pysetops.io import _cells, _columns
from pysetops.io._arrow import Cells
from pysetops.io._cells import CellError
from pysetops.io._columns import EdgeColumns
from pysetops.io._edges import Edges, edges_between
from pysetops.io._errors import FileError, shown
from pysetops.io._ids import Ids, id_column
from pysetops.io._layout import Layout, find_layout, header_in_doubt
from pysetops.io._options import Options
from pysetops.io._sample import SPACES, column_of, kind_of
from pysetops.io._table import NUMBER, TEXT, Column, read_columns
from pysetops.io._text import Line, Text


class Extent(NamedTuple):
    """What the checks need of a whole list of integer ids, in a form that adds up over its parts."""

    rows: int
    bounds: tuple[int, ...]  # ids, among them the least and the greatest of the rows after the first

    @classmethod
    def of(cls, src: NDArray[Any], dst: NDArray[Any], *, is_first: bool = True) -> Self:
        ends = [end[int(is_first) :] for end in (src, dst)]
        return cls(
            len(src), tuple(int(bound) for end in ends if len(end) for bound in (end.min(), end.max()))
        )


@dataclass(frozen=True)
class EdgeList:
    """How a file lists its edges. One machine reads all of the text with it, and a cluster its parts."""

    layout: Layout
    columns: EdgeColumns

    @classmethod
    def find(cls, text: Text, remarks: list[Line], options: Options) -> Self:
        layout = find_layout(text, remarks, options, _columns.name_both_ends)
        _refuse_other_kinds_of_graph(layout)
        first = layout.first_row
        if not first.cells:
            raise FileError(
                "a quoted cell is not closed" if b'"' in text.head() else "the file holds no edges"
            )
        if first.width < 2:
            cause = f"an edge needs two ids, but the row is {shown(first.cells[0])}"
            raise FileError(cause, first.line, ("skip_rows", first.line), ("delimiter", None))
        columns = _columns.edge_columns(options.columns, layout.names, len(first.cells), layout.sample)
        is_comment = layout.remarks and first.line == layout.remarks[-1].number
        if (
            is_comment
            and columns.spare == tuple(first.cells[:3])
            and not _columns.name_both_ends(first.cells)
        ):
            columns = EdgeColumns([0, 1, 2])  # a comment of unknown words does not take the weights away
        return cls(layout, columns)

    def read(self, text: Text, weighted: bool) -> Edges:
        layout, positions = self.layout, self.columns.positions
        columns = [id_column(layout, position, are_keys=False) for position in positions[:2]]
        columns += [Column(position, NUMBER, self._weights) for position in positions[2:] if weighted]
        chunks = read_columns(text, layout, columns)
        ends = [Ids(chunks[end], columns[end].kind == TEXT and bool(chunks[end])) for end in (0, 1)]
        edges = edges_between(ends, _cells.join(chunks.pop()) if len(chunks) == 3 else None)
        return replace(edges, spare_columns=self.columns.spare)

    def _weights(self, cells: Cells) -> NDArray[Any]:
        try:
            return _cells.weights(cells)
        except CellError as error:  # the graph can still be read without them
            raise CellError(error.fault, error.row, ("columns", tuple(self.columns.positions[:2]))) from None

    def read_whole(self, text: Text, weighted: bool) -> Edges:
        edges = self.read(text, weighted)
        self.check(Extent.of(edges.src, edges.dst) if edges.labels is None else Extent(len(edges.src), ()))
        if edges.labels is not None and self._first_row_is_open and len(edges.src) > 1:
            first, src, dst = self.layout.first_row, edges.src, edges.dst
            has_number = any(re.match(r"[-+]?\d", first.cells[at]) for at in self.columns.positions)
            recurs = any((column[1:] == end).any() for column in (src, dst) for end in (src[0], dst[0]))
            if not recurs and (not has_number or self._is_numbered):
                raise header_in_doubt(first)
        return edges

    def check(self, extent: Extent) -> None:
        """Refuse a list that is shorter than declared, or whose first row the rest shows may be no edge."""
        _check_declared_count(self.layout, extent.rows)
        if not (self._first_row_is_open and extent.bounds):
            return
        first = self.layout.first_row
        largest = max(extent.bounds)
        if (
            str(extent.rows - 1) in first.cells[1:3]
            and first.cells[0].isdecimal()
            and int(first.cells[0]) >= largest
        ):
            raise header_in_doubt(first, "an edge or the numbers of nodes and edges")
        if self._is_numbered:
            third = {kind_of(cell) for cell in column_of(self.layout.sample[1:], 2)}
            if min(extent.bounds) > 2 or first.width > 3 or (third and "integer" not in third):
                raise header_in_doubt(first, "an edge or the numbers of the columns")

    @property
    def _first_row_is_open(self) -> bool:
        return self.layout.options.header is None and self.layout.header is None

    @property
    def _is_numbered(self) -> bool:
        """Whether the first row is 0,1,... as pandas writes for columns without names."""
        cells = self.layout.first_row.cells
        return (
            self.layout.delimiter != SPACES
            and cells == [str(at) for at in range(len(cells))]
            and not self.layout.remarks
        )


def _refuse_other_kinds_of_graph(layout: Layout) -> None:
    for number, remark in layout.remarks[:1]:
        if re.match(r"%\s*bip\b", remark):
            cause = (
                "KONECT's `bip` says that each column numbers its own nodes, so equal ids are not one node"
            )
            raise FileError(cause, number, ("skip_rows", number))
        has_events = "dynamic" in remark or ("signed" not in remark and "+1" in column_of(layout.sample, 2))
        if re.match(r"%\s*a?sym\b", remark) and has_events and layout.options.columns is None:
            cause = "the rows of this KONECT file add and remove edges, and each would be read as an edge"
            raise FileError(cause, number, ("columns", (0, 1)))


def _check_declared_count(layout: Layout, rows: int) -> None:
    is_konect = any(re.match(r"%\s*a?sym\b", remark) for _, remark in layout.remarks[:1])
    pattern = r"%\s*(\d{1,19})\s+\d+\s+\d+\s*" if is_konect else r"# Nodes: \d+ Edges: (\d{1,19})\s*"
    for number, remark in layout.remarks:
        if (declared := re.fullmatch(pattern, remark)) and rows < int(declared[1]):
            cause = f"the header declares {declared[1]} edges, but the file holds {rows} and may be cut short"
            raise FileError(cause, number, ("skip_rows", number))
