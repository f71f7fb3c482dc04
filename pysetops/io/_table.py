"""Reading the body of a table as its layout says, block by block on all cores."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops.io import _cells, _splitter
from pysetops.io._arrow import Cells, compute, is_text, to_numpy
from pysetops.io._cells import CellError
from pysetops.io._errors import FileError, in_doubt, shown
from pysetops.io._layout import Layout
from pysetops.io._text import MAX_ROW_BYTES, Text
from pysetops.io._threads import map_in_threads

# How the splitter first tries a column. NUMBER is INTEGER until a cell is written as a REAL, and VERBATIM is
# TEXT that may be empty and keeps the blanks at its ends.
INTEGER, NUMBER, REAL, TEXT, VERBATIM = "inftv"


@dataclass(frozen=True)
class Column:
    position: int
    kind: str
    convert: Callable[[Cells], Cells] = lambda cells: cells


class Split(NamedTuple):
    """What the splitter makes of a block; see native/text/split.hpp."""

    columns: list[Any]
    lines: NDArray[np.int32]
    widths: NDArray[np.int32]
    line_count: int
    consumed: int
    wrong_width: int
    marked_line: int


def read_columns(text: Text, layout: Layout, columns: Sequence[Column]) -> list[list[Cells]]:
    """Consume `text`. Each column comes back as a list of chunks."""
    blocks = list(read_blocks(text, layout, columns))
    return [[block[at] for block in blocks if len(block[at])] for at in range(len(columns))]


def read_blocks(text: Text, layout: Layout, columns: Sequence[Column]) -> Iterator[list[Cells]]:
    """The columns of one block of rows after another."""
    kinds = ["-"] * (1 + max(column.position for column in columns))
    for column in columns:
        has_commas = column.kind in (NUMBER, REAL) and layout.may_have_decimal_commas(column.position)
        kinds[column.position] = INTEGER if has_commas else column.kind
    is_ragged = layout.options.columns is not None and layout.header is None
    split = partial(
        _splitter.split_table,
        delimiter=layout.delimiter,
        marks=layout.marks,
        kinds="".join(kinds),
        min_width=min(len(kinds), layout.first_row.width) if is_ragged else layout.first_row.width,
        max_width=2**62 if is_ragged else len(layout.first_row.cells),
        marks_may_be_data=layout.options.comments is None,
        starts_with_names=kinds[0] in (TEXT, VERBATIM) or not layout.holds_numbers(0),
    )
    return _split_blocks(text, split, partial(_convert, layout, columns))


def read_ragged[Part](
    text: Text, delimiter: str, marks: str, kind: str, convert: Callable[[Cells, NDArray[Any]], Part]
) -> list[Part]:
    """Consume rows of any length. `convert` gets all the cells of a block, and how many each row has."""

    def convert_block(split: Split, block: bytes) -> Part:
        try:
            return convert(_cells_of(split.columns[0]), split.widths)
        except CellError as error:
            error.row = int(np.searchsorted(split.widths.cumsum(), error.row, side="right"))
            raise

    return list(
        _split_blocks(
            text, lambda block: _splitter.split_ragged(block, delimiter, marks, kind), convert_block
        )
    )


def _split_blocks[Part](
    text: Text, splitter: Callable[[bytes], tuple[Any, ...]], convert: Callable[[Split, bytes], Part]
) -> Iterator[Part]:
    """Each block is parsed as if a row began it. One that turns out to start inside quotes is parsed again."""

    def parse(block: bytes) -> tuple[bytes, int, int, Part | FileError]:
        split = Split(*splitter(block))
        try:
            part: Part | FileError = convert(split, block)
        except CellError as error:
            part = FileError(
                error.fault, int(split.lines[min(error.row, len(split.lines) - 1)]), *error.options
            )
        except FileError as error:
            part = error
        return block, split.consumed, split.line_count, part

    line, unfinished = text.line, b""
    for parsed in map_in_threads(parse, text.blocks()):
        block, consumed, line_count, part = parse(unfinished + parsed[0]) if unfinished else parsed
        if isinstance(part, FileError):
            part.line = line + (part.line or 0)
            raise part
        yield part
        line, unfinished = line + line_count, block[consumed:]
        if len(unfinished) > MAX_ROW_BYTES:
            raise FileError(f"a quoted cell is not closed within {MAX_ROW_BYTES >> 20} MiB", line)
    if unfinished:
        raise FileError("a quoted cell is not closed", line)


def _convert(layout: Layout, columns: Sequence[Column], split: Split, block: bytes) -> list[Cells]:
    """An error's line counts from 0 at the start of the block."""
    if split.marked_line >= 0 and any(column.position == 0 and column.kind == TEXT for column in columns):
        line = re.split(rb"\r\n?|\n", block)[split.marked_line].decode(errors="replace")
        raise in_doubt(f"{shown(line)} is a comment or data", split.marked_line, "comments")
    converted = [_convert_column(layout, column, split.columns[column.position]) for column in columns]
    if split.wrong_width:
        first = layout.first_row
        cause = f"the row has {_count(split.wrong_width)}, but line {first.line} has {_count(first.width)}"
        is_odd_one = sum(row.width != first.width for row in layout.sample) * 2 >= len(layout.sample)
        raise FileError(cause, split.line_count, *[("skip_rows", first.line)] * is_odd_one)
    return converted


def _convert_column(layout: Layout, column: Column, split: Any) -> Cells:
    cells = _cells_of(split)
    if is_text(cells) and column.kind != VERBATIM:
        if split[1].max(initial=0) > 127:  # such as a no-break space, which the splitter does not know
            cells = compute().utf8_trim_whitespace(cells)
        if (empty := to_numpy(compute().binary_length(cells)) == 0).any():
            raise CellError(f"cell {column.position + 1} is empty or missing", int(empty.argmax()))
        if column.kind != TEXT and layout.may_have_decimal_commas(column.position):
            cells = _cells.with_decimal_points(cells)
    return column.convert(cells)


def _cells_of(split: Any) -> Cells:
    if isinstance(split, np.ndarray):
        return split
    offsets = split[0]
    cells = pa.Array.from_buffers(pa.string(), len(offsets) - 1, [None, *map(pa.py_buffer, split)])
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid:
        raw = cells.view(pa.binary()).to_pylist()
        row = next(at for at, cell in enumerate(raw) if cell.decode(errors="ignore").encode() != cell)
        raise CellError("the text is not UTF-8", row, ("encoding", "cp1252")) from None
    return cells


def _count(cells: int) -> str:
    return "1 cell" if cells == 1 else f"{cells} cells"
