"""A file of edges in parts, which the workers of a cluster read just as one machine reads the whole."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops.io import _parquet
from pysetops.io._edge_list import EdgeList, Extent
from pysetops.io._edges import Edges
from pysetops.io._errors import FileError, naming
from pysetops.io._graphs import open_graph, read_edges
from pysetops.io._options import Options
from pysetops.io._text import Text, count_lines

_REFUSAL = "a cluster reads only Parquet files and edge lists, of integer ids"


@dataclass(frozen=True)
class Part:
    """It can be pickled, and read wherever the file has the same path."""

    name: str
    is_first: bool
    _read: Callable[[], Edges]

    def read(self, dtype: Any) -> NDArray[Any]:
        """The ends of the edges, of the shape (E, 2)."""
        return np.stack(self._ends(), axis=1, dtype=dtype, casting="unsafe")

    def extent(self) -> Extent:
        return Extent.of(*self._ends(), is_first=self.is_first)

    def _ends(self) -> tuple[NDArray[Any], NDArray[Any]]:
        with naming(self.name):
            if (edges := self._read()).num_nodes is not None:
                raise FileError(_REFUSAL)
        return edges.src, edges.dst


@dataclass(frozen=True)
class Parts:
    parts: list[Part]
    _list: EdgeList | None = None

    def check(self, extents: Sequence[Extent]) -> type:
        """Make the checks that need the whole file, given each part's `extent`. Returns the dtype for `read`."""
        whole = Extent(
            sum(extent.rows for extent in extents), tuple(b for extent in extents for b in extent.bounds)
        )
        first = [int(cell) for cell in self._first_ids() if re.fullmatch(r"-?[0-9]{1,20}", cell)]
        low, high = min([0, *first, *whole.bounds]), max([0, *first, *whole.bounds])
        with naming(self.parts[0].name):
            if low < 0 and high >= 2**63:
                raise FileError(_REFUSAL)
            if self._list:
                self._list.check(whole)
        return np.uint64 if high >= 2**63 else np.int64

    def _first_ids(self) -> list[str]:
        if self._list is None or not self._list.layout.sample:
            return []
        return [self._list.layout.sample[0].cells[at] for at in self._list.columns.positions[:2]]


def split_edges(path: str, options: Options, part_bytes: int) -> Parts:
    """Parquet goes by row groups and plain text by `part_bytes`. Compressed or decoded text is one part."""
    with open_graph(path, options, weighted=False) as (source, format, text, remarks):
        name, options = source.name, replace(source.options, progress=False)
        if format not in ("edges", "parquet") or options.as_text or not Path(path).exists():
            raise FileError(_REFUSAL)
        if source.path is None:
            return Parts(
                [Part(name, False, partial(read_edges, Path(path).resolve(), options, weighted=False))]
            )
        if text is None:
            table = _parquet.Table.open(source)
            pieces = [group for piece in table.pieces for group in piece.groups()] or table.pieces
            columns = table.edge_columns(options.columns)
            return Parts(
                [
                    Part(name, False, partial(replace(table, pieces=[piece]).edges, columns, False))
                    for piece in pieces
                ]
            )
        edges, file = EdgeList.find(text, remarks, options), source.path.resolve()
        ranges = pairwise(_line_starts(file, text.offset, part_bytes))
        return Parts(
            [Part(name, at == 0, partial(_read_range, file, edges, *each)) for at, each in enumerate(ranges)],
            edges,
        )


def _line_starts(path: Path, start: int, part_bytes: int) -> list[int]:
    starts, size = [start], path.stat().st_size
    with path.open("rb") as file:
        while starts[-1] < size or len(starts) == 1:
            file.seek(starts[-1] + part_bytes)
            while (piece := file.readline(1 << 20)) and not piece.endswith(b"\n"):
                pass
            starts.append(min(file.tell(), size))
    return starts


def _read_range(path: Path, edges: EdgeList, start: int, stop: int) -> Edges:
    with path.open("rb") as file:

        def text_until(end: int) -> Text:
            return Text(lambda size: file.read(min(size, end - file.tell())))

        file.seek(start)
        try:
            return edges.read(text_until(stop), weighted=False)
        except FileError as error:  # only now are the lines before this part worth counting
            file.seek(0)
            error.line = error.line and error.line + sum(map(count_lines, text_until(start).blocks()))
            raise
