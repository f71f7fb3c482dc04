"""What the first lines of a table say about the rest: its delimiter, its header and its width.

A row is left out of the data only if it is clearly a header, or is a title above one and could not be a row.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pysetops.io import _sample
from pysetops.io._cells import GROUPED_BY_POINTS
from pysetops.io._errors import FileError, in_doubt, shown
from pysetops.io._options import Options
from pysetops.io._sample import SPACES, WHOLE_LINE, Row, column_of, is_number, kind_of, usual_kind
from pysetops.io._text import Line, Text

COMMENT = rf"(?!{_sample.SPREADSHEET_ERROR})[#%]".encode()
_MAX_TITLE_ROWS = 20

type IsKnown = Callable[[Sequence[str]], bool]  # whether cells are column names that the reader recognises


@dataclass(frozen=True)
class Layout:
    options: Options
    delimiter: str
    marks: str  # the characters that start a comment
    sample: list[Row]  # the first rows of data
    header: Row | None = None
    remarks: list[Line] = field(default_factory=list)  # the comments above the table

    @property
    def names(self) -> list[str] | None:
        return self.header.cells[: self.header.width] if self.header else None

    @property
    def first_row(self) -> Row:
        """The row that sets the table's width."""
        return self.header or (self.sample[0] if self.sample else Row(0, []))

    def holds_numbers(self, position: int) -> bool:
        return _holds_numbers(self.sample, position)

    def may_have_decimal_commas(self, position: int) -> bool:
        """True in a semicolon file, unless the column shows a point that cannot be grouping thousands."""
        pointed = (cell for cell in column_of(self.sample, position) if "." in cell and "," not in cell)
        return self.delimiter == ";" and all(re.match(GROUPED_BY_POINTS, cell) for cell in pointed)


def take_remarks(text: Text, options: Options) -> list[Line]:
    return [] if options.comments is False else text.take_remarks(COMMENT)


def find_layout(
    text: Text, remarks: list[Line], options: Options, is_known: IsKnown, default_delimiter: str = SPACES
) -> Layout:
    """Study the start of `text`, whose `remarks` are taken, and consume it through the header, if it has one."""
    marks = "" if options.comments is False else "#%"
    delimiter = options.delimiter or _sample.find_delimiter(text.head(), marks, default_delimiter)
    rows = _sample.peek_rows(text, delimiter, marks)
    header = _commented_header(remarks, rows, delimiter, options, is_known)
    if header is None and (at := _find_header(rows, options, is_known)) is not None:
        header, rows = rows[at], rows[at + 1 :]
        _sample.skip_rows(text, delimiter, marks, at + 1)
    elif options.comments is None and (not rows or options.as_text or not _holds_numbers(rows, 0)):
        _refuse_hashtags(remarks[:-1] if header else remarks, rows, delimiter)
    return Layout(options, delimiter, marks, rows, header, remarks)


def _holds_numbers(rows: list[Row], position: int) -> bool:
    return usual_kind(column_of(rows, position)) in ("integer", "real")


def _row_of(line: Line, delimiter: str) -> Row:
    return next(iter(_sample.split_rows(line.text.encode(), line.number, delimiter)), Row(line.number, []))


def _is_as_wide(row: Row, other: Row) -> bool:
    return len(row.cells) >= other.width and row.width <= len(other.cells)


def _fits(row: Row, rows: list[Row]) -> bool:
    """Whether `row` could be one of `rows`: it is as wide, and has no word in a column of numbers."""
    if rows and not _is_as_wide(row, rows[0]):
        return False
    is_lone_cell = len(row.cells) > 1 and not any(row.cells[1:])
    return not is_lone_cell and not _words_over_numbers(row, rows)


def _is_title(row: Row, rows: list[Row]) -> bool:
    """Above a known header, a phrase is no key of a list that has only single words."""
    is_phrase = row.width == 1 and " " in row.cells[0] and not any(" " in cell for cell in column_of(rows, 0))
    return is_phrase or not _fits(row, rows)


def _words_over_numbers(row: Row, below: list[Row]) -> list[int]:
    words = (at for at, cell in enumerate(row.cells) if kind_of(cell) in ("name", "time"))
    return [at for at in words if _holds_numbers(below, at)]


def _refuse_hashtags(remarks: list[Line], rows: list[Row], delimiter: str) -> None:
    for line in remarks:
        if re.match(r"[#%]\w", line.text) and _fits(_row_of(line, delimiter), rows):
            raise in_doubt(f"{shown(line.text)} is a comment or data", line.number, "comments")


def _is_asked_for(row: Row, options: Options) -> bool:
    wanted = {column.casefold() for column in options.columns or () if isinstance(column, str)}
    return bool(wanted) and wanted <= {cell.casefold() for cell in row.cells}


def _commented_header(
    remarks: list[Line], rows: list[Row], delimiter: str, options: Options, is_known: IsKnown
) -> Row | None:
    """A last comment that names the columns, such as SNAP's "# FromNodeId ToNodeId"."""
    has_own_header = rows and (is_known(rows[0].cells) or _is_asked_for(rows[0], options))
    if not remarks or options.header is False or has_own_header:
        return None
    number, comment = remarks[-1]
    words = Row(number, re.split(r"[\s,;|]+", comment.strip("#% \t")))
    cells = _row_of(Line(number, comment.lstrip("#%")), delimiter)
    for row in (cells, words):
        is_named = _is_asked_for(row, options) or (row.width > 1 and is_known(row.cells))
        if is_named and (not rows or rows[0].width == row.width) and options.header is None:
            return row
    # Prose is split by spaces too, so unknown names count only under a delimiter of their own.
    is_table = rows and delimiter not in (SPACES, WHOLE_LINE) and cells.width == rows[0].width > 2
    if is_table and not any(map(is_number, cells.cells)) and not _words_over_numbers(rows[0], rows[1:]):
        return cells if _words_over_numbers(cells, rows) else None
    return None


def _find_header(rows: list[Row], options: Options, is_known: IsKnown) -> int | None:
    """The header's position in `rows`. Those before it are a title."""
    if options.header is False or not rows:
        return None
    by_name = any(isinstance(column, str) for column in options.columns or ())
    top = rows[:_MAX_TITLE_ROWS]  # and no title starts with a number
    top = top[: next((at + 1 for at, row in enumerate(top) if is_number(row.cells[0])), None)]
    for at, row in enumerate(top):
        if _is_asked_for(row, options) if by_name else _has_known_names(row, rows[at + 1 :], is_known):
            fitting = next(
                (title for title in rows[:at] if not _is_title(title, rows[at + 1 :] or [row])), None
            )
            if fitting is None:
                return at
            if by_name or rows[at - 1].line < row.line - 1:
                doubt = f"cannot tell whether {shown(' '.join(fitting.cells))} is a title or data"
                raise FileError(doubt, fitting.line, ("skip_rows", row.line - 1), ("header", False))
    for at, row in enumerate(() if by_name else top):
        is_apart = all(
            sum(map(bool, title.cells)) != row.width and not _fits(title, rows[at + 1 :])
            for title in rows[:at]
        )
        if is_apart and _is_header(row, rows[at + 1 :], options):
            return at
    return 0 if options.header or by_name else None


def _has_known_names(row: Row, below: list[Row], is_known: IsKnown) -> bool:
    """But "node1,node2" is an edge like any other where "node3" follows."""
    if not is_known(row.cells):
        return False
    stems = {cell.rstrip("0123456789") for cell in row.cells[:2] if cell[-1:].isdigit()}
    return not any(
        cell[-1:].isdigit() and cell.rstrip("0123456789") in stems
        for other in below
        for cell in other.cells[:2]
    )


def _is_header(row: Row, below: list[Row], options: Options) -> bool:
    """Whether `row` has words above columns of numbers, and nothing else suggests that it is data."""
    if not below or row.width < min(2, below[0].width) or not _is_as_wide(row, below[0]):
        return False
    if not row.cells[0] and row.cells[1:3] in (["0"], ["0", "1"]):  # pandas, with its default names
        return True
    id_columns = [at for at in options.columns or (0, 1) if isinstance(at, int) and 0 <= at < row.width]
    ids = {row.cells[at] for at in id_columns} - {""}
    words = [at for at in _words_over_numbers(row, below) if not (options.as_text and at in id_columns)]
    if not words or any(cell[0].isdigit() or is_number(cell) for cell in ids):
        return False
    if any(other.cells != row.cells and not ids.isdisjoint(other.cells) for other in below):
        return False
    # One word is weak evidence if its column holds other words, or if it could be a code such as A17.
    has_others = any(kind_of(cell) == "name" for cell in column_of(below, words[0]))
    is_code = re.fullmatch(r"\D+[0-9]{2}.*", row.cells[words[0]])
    if len(words) == 1 and (has_others or is_code) and not options.header:
        raise header_in_doubt(row)
    return True


def header_in_doubt(row: Row, doubt: str = "a header or data") -> FileError:
    return in_doubt(f"{shown(' '.join(row.cells))} is {doubt}", row.line, "header")
