"""The body of a table, as one array for each block of each column that is wanted.

There are two ways through a block. Arrow's CSV parser takes the tidy ones, on all cores. A block with
odd quotes, a ragged row or a fault goes line by line through Python's `csv`, which defines the result
and knows the line numbers. Arrow's answer is used only where it cannot differ from that one.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pysetops._threads import map_in_threads
from pysetops.io import _cells
from pysetops.io._arrow import compute, to_numpy
from pysetops.io._cells import CellError, Cells, Column
from pysetops.io._dialect import SPACES, WHOLE_LINE, Row, is_comment, split_rows
from pysetops.io._layout import Layout
from pysetops.io._streams import LineError
from pysetops.io._text import Block, Line, Text

_ARROW_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string()}
_UNIT_SEPARATOR = "\x1f"  # Arrow wants a delimiter even for whole lines


def read_columns(text: Text, layout: Layout, columns: Sequence[Column]) -> list[list[Cells]]:
    """Consume `text`. Each column comes back as a list of chunks."""
    has_names = any(column.holds_names for column in columns)
    parsed = list(map_in_threads(_Parser(layout, columns, has_names).parse, text.blocks()))
    return [[block[at] for block in parsed if len(block[at])] for at in range(len(columns))]


@dataclass(frozen=True)
class _Parser:
    layout: Layout
    columns: Sequence[Column]
    has_names: bool

    def parse(self, block: Block) -> list[Cells]:
        for data, delimiter, types in self._attempts(block.data) if self.layout.sample else ():
            with suppress(pa.ArrowException, CellError):
                return self._convert(self._split_with_arrow(data, delimiter, types))
        rows = list(split_rows(self._without_comments(block), self.layout.delimiter))
        for row in rows:
            self._check_width(row)
        try:
            return self._convert([_column_of(rows, column.position) for column in self.columns])
        except CellError as error:
            raise LineError(rows[error.row].line, error.cause) from None

    def _attempts(self, data: bytes) -> Iterator[tuple[bytes, str, list[Any]]]:
        """Ways to hand a block to Arrow, quickest first."""
        delimiter = self.layout.delimiter
        if (b"#" in data or b"%" in data) and self.layout.options.comments is not False:
            data = b"\n" + data.replace(b"\r", b"\n")
            if self.has_names and re.search(rb"\n[ \t]*[#%][^\s#%]", data):  # perhaps a hashtag
                return
            data = re.sub(rb"\n[ \t]*[#%].*", b"", data)
        if not _suits_arrow(data, delimiter):
            return
        guessed = [_ARROW_TYPES[column.likely] for column in self.columns]
        if _has_padded_number(data, delimiter):
            guessed = [pa.string() if dtype == pa.int64() else dtype for dtype in guessed]
        if b"." in data:
            guessed = [
                pa.string() if self._has_commas(c) else t for c, t in zip(self.columns, guessed, strict=True)
            ]
        if delimiter == SPACES:
            data, delimiter = _single_spaced(data)
        yield data, delimiter.replace(WHOLE_LINE, _UNIT_SEPARATOR), guessed
        yield data, delimiter.replace(WHOLE_LINE, _UNIT_SEPARATOR), [pa.string()] * len(guessed)

    def _split_with_arrow(self, data: bytes, delimiter: str, types: list[Any]) -> list[Cells]:
        self._check_width(self.layout.sample[0])
        fields = [str(position) for position in range(len(self.layout.sample[0].cells))]
        wanted = [str(column.position) for column in self.columns]
        surplus = [field for field in fields[len(self.layout.first_row.cells) :] if field not in wanted]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=fields, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(wanted, types, strict=True)) | dict.fromkeys(surplus, pa.null()),
                include_columns=wanted + surplus,
                null_values=[""],
            ),
        )
        if any(table[field].null_count for field in wanted):
            raise CellError(0, "a cell is empty")
        return [_cells_of(table[field].combine_chunks()) for field in wanted]

    def _convert(self, table: list[Cells]) -> list[Cells]:
        converted = []
        for column, cells in zip(self.columns, table, strict=True):
            if _cells.is_text(cells):
                if (empty := to_numpy(compute().binary_length(cells)) == 0).any():
                    raise CellError(int(empty.argmax()), f"cell {column.position + 1} is empty or missing")
                if self._has_commas(column):
                    cells = _cells.with_decimal_points(cells)
            converted.append(column.convert(cells))
        return converted

    def _has_commas(self, column: Column) -> bool:
        return not column.holds_names and self.layout.may_have_decimal_commas(column.position)

    def _check_width(self, row: Row) -> None:
        first, options = self.layout.first_row, self.layout.options
        may_be_ragged = options.columns is not None and self.layout.header is None
        if not may_be_ragged and (row.width > len(first.cells) or len(row.cells) < first.width):
            cause = f"the row has {_count(row.width)}, but line {first.line} has {_count(first.width)}"
            if any(row.line == other.line for other in self.layout.sample[:2]):
                cause += f"; if line {first.line} is not part of the table, pass `skip_rows={first.line}`"
            raise LineError(row.line, cause)

    def _without_comments(self, block: Block) -> Iterator[Line]:
        choice = self.layout.options.comments
        for line in block.lines():
            if choice is False or not is_comment(line):
                yield line
            elif choice is None and self.has_names and self._could_be_row(line):
                doubt = f"cannot tell whether {line.text!r} is a comment or data"
                raise LineError(line.number, f"{doubt}; pass `comments=True` or `comments=False`")

    def _could_be_row(self, line: Line) -> bool:
        """Whether a comment starts like a hashtag and has a row's width."""
        delimiter, width = self.layout.delimiter, self.layout.first_row.width
        cells = line.text.split(None if delimiter == SPACES else delimiter)
        return re.match(r"\s*[#%]\w", line.text) is not None and width in (0, len(cells))


def _count(cells: int) -> str:
    return "1 cell" if cells == 1 else f"{cells} cells"


def _cells_of(array: Any) -> Cells:
    return compute().utf8_trim_whitespace(array) if array.type == pa.string() else to_numpy(array)


def _column_of(rows: list[Row], position: int) -> Cells:
    cells = [row.cells[position] if position < len(row.cells) else "" for row in rows]
    try:
        return pa.array(cells, pa.string())
    except UnicodeEncodeError as error:
        raise CellError(cells.index(error.object), "the text is not UTF-8; save the file as UTF-8") from None


def _suits_arrow(data: bytes, delimiter: str) -> bool:
    """False for a block with quotes that do more than enclose a whole cell."""
    if b'"' not in data:
        return True
    codes = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    marks = np.flatnonzero((codes == ord('"')) | (codes == ord("\n")) | (codes == ord("\r")))
    quotes = np.flatnonzero(codes[marks] == ord('"'))
    if delimiter == SPACES or not np.array_equal(quotes[::2] + 1, quotes[1::2]):  # or a quote spans lines
        return False
    outside = np.concatenate([codes[marks[quotes[::2]] - 1], codes[marks[quotes[1::2]] + 1]])
    return bool(np.isin(outside, list(f"\r\n{delimiter}".encode())).all())


def _has_padded_number(data: bytes, delimiter: str) -> bool:
    """Whether a cell may start like 007 or 0x7, both of which Arrow would read as 7."""
    codes = _joined(b"\n\n", data)
    before, after = codes[1:-2], codes[3:]
    found = codes[2:-1] == ord("0")
    found &= after >= ord("0")
    if ord(delimiter) < ord("."):
        found &= before < ord(".")
    else:
        found &= (after != ord(delimiter)) & ((before < ord(".")) | (before == ord(delimiter)))
    at = np.flatnonzero(found)
    in_exponent = np.isin(codes[at], list(b"eE")) & np.isin(codes[at + 1], list(b"+-")) if len(at) else at
    return not in_exponent.all()


def _joined(*parts: bytes) -> Any:
    """NumPy copies without the interpreter's lock, which adding bytes would hold."""
    return np.concatenate([np.frombuffer(part, np.uint8) for part in parts])


def _single_spaced(data: bytes) -> tuple[bytes, str]:
    """The block with one delimiter between cells and none at a line's ends, and which delimiter it is."""
    delimiter = " " if b" " in data else "\t"
    if delimiter == " " and b"\t" in data:
        data = data.replace(b"\t", b" ")
    codes = np.frombuffer(data, np.uint8)
    is_loose = codes[1:-1] == ord(delimiter)
    is_loose &= np.minimum(codes[:-2], codes[2:]) <= ord(" ")
    if not is_loose.any() and delimiter.encode() not in (data[:1], data[-1:]):
        return data, delimiter
    codes = _joined(b"\n", data, b"\n")
    codes = codes[1:][(codes[1:] != ord(delimiter)) | (codes[:-1] > ord(" "))]
    codes = codes[:-1][(codes[:-1] != ord(delimiter)) | (codes[1:] > ord(" "))]
    return codes.tobytes(), delimiter
