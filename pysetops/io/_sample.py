"""The first rows of a table as Python strings, which is all that its layout is judged by."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from pysetops.io import _splitter
from pysetops.io._errors import FileError
from pysetops.io._text import MAX_ROW_BYTES, Text

SPACES = " "  # as a delimiter: any run of spaces and tabs
WHOLE_LINE = "\n"  # as a delimiter: none
SAMPLE_ROWS = 200
MAX_COLUMNS = 100_000
_STUDIED_BYTES = 500  # at each end of a cell

# Loose on purpose: "1.234,5" must count as a number, to be refused as one rather than read as a name.
_DIGITS = (
    r"[0-9]++(?:[.,][0-9]*+)?|[.,][0-9]++|[0-9]{1,3}(?:(?:,[0-9]{3})+(?:\.[0-9]+)?|(?:\.[0-9]{3})+,[0-9]+)"
)
NUMBER = rf"[-+]?(?:(?:{_DIGITS})(?:[eEdD][-+]?[0-9]++)?|(?i:nan|inf|infinity))"
SPREADSHEET_ERROR = r"#N/A|#[A-Z/0]+[!?]"
_KINDS = re.compile(
    rf"(?P<missing>|(?i:na|n/a|nan|null|none|nil|<na>|\\n)|[-?.]|{SPREADSHEET_ERROR})"
    rf"|(?P<integer>[-+]?[0-9]++(?:\.0*)?)|(?P<real>{NUMBER})|(?P<time>[0-9]{{1,4}}[-/:][0-9]{{1,2}}[-/:][0-9].*)"
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)


def kind_of(cell: str) -> str:
    """One of "missing", "integer", "real", "time" and "name"."""
    if cell.isascii() and cell.isdecimal():
        return "integer"
    found = _KINDS.fullmatch(cell)
    return str(found.lastgroup) if found else "name"


def is_number(cell: str) -> bool:
    return kind_of(cell) in ("integer", "real")


def column_of(rows: Iterable[Row], position: int) -> list[str]:
    return [row.cells[position] for row in rows if position < len(row.cells)]


def usual_kind(cells: Iterable[str]) -> str:
    """The kind of most cells that have a value. One real number among integers makes them all real."""
    counts = Counter(map(kind_of, cells))
    if counts["integer"] + counts["real"] > counts["name"] + counts["time"]:
        return "real" if counts["real"] else "integer"
    return "time" if counts["time"] > counts["name"] else "name" if counts["name"] else "missing"


def split_rows(
    block: bytes, line: int, delimiter: str, marks: str = "", count: int = SAMPLE_ROWS
) -> list[Row]:
    """The first rows of `block` that are not empty. Very wide tables give fewer."""
    ((offsets, data),), lines, widths, *_ = _splitter.split_ragged(block, delimiter, marks, "t", count)
    if widths.max(initial=0) > MAX_COLUMNS:
        raise FileError(f"a row has more than {MAX_COLUMNS:,} cells", line + int(lines[widths.argmax()]))
    ends, raw, rows = widths.cumsum(), data.tobytes(), list[Row]()
    for at in range(min(len(widths), 3 + MAX_COLUMNS // widths.max(initial=1))):
        bounds = pairwise(offsets[ends[at] - widths[at] : ends[at] + 1].tolist())
        cells = [_shortened(raw[start:end]) for start, end in bounds]
        rows.append(Row(line + int(lines[at]), cells))
    return rows


def _shortened(cell: bytes) -> str:
    """Both ends of a long cell, which is enough to tell its kind."""
    return (cell[:_STUDIED_BYTES] + cell[_STUDIED_BYTES:][-_STUDIED_BYTES:]).decode(errors="replace").strip()


def peek_rows(text: Text, delimiter: str = SPACES, marks: str = "#%", count: int = SAMPLE_ROWS) -> list[Row]:
    """`split_rows` of the head, which is lengthened if comments or long cells leave it almost no rows."""
    rows = split_rows(head := text.head(), text.line, delimiter, marks, count)
    if len(rows) < min(count, 3) and len(text.head(2 * MAX_ROW_BYTES)) > len(head):
        return split_rows(text.head(), text.line, delimiter, marks, count)
    return rows


def skip_rows(text: Text, delimiter: str, marks: str, count: int) -> None:
    """Consume the first `count` of the rows that `peek_rows` gives."""
    text.skip(_splitter.split_ragged(text.head(), delimiter, marks, "t", count)[4])


def take_row(text: Text, marks: str) -> Row:
    """Consume a line of sizes."""
    if not (rows := peek_rows(text, SPACES, marks, 1)):
        raise FileError("the file ends before its line of sizes")
    skip_rows(text, SPACES, marks, 1)
    return rows[0]


def sizes_in(cells: Sequence[str]) -> list[int]:
    """The cells as counts, or nothing if any of them is not one."""
    are_sizes = all(re.fullmatch(r"[0-9]{1,19}", cell) and int(cell) < 2**63 for cell in cells)
    return [int(cell) for cell in cells] if are_sizes else []


def find_delimiter(head: bytes, marks: str, default: str) -> str:
    """The delimiter under which most lines start with two numbers, or else the one that splits them most evenly."""
    found = (line[0].strip(b" ")[: 1 << 18] for line in islice(re.finditer(rb"[^\r\n]++", head), 100_000))
    kept = islice((line for line in found if line.strip() and line[:1] not in marks.encode()), SAMPLE_ROWS)
    unquoted = re.sub(rb'"[^"]*+"', lambda cell: b"1" if cell[0][1:-1].isdigit() else b"q", b"\n".join(kept))
    lines = unquoted.decode("latin-1").split("\n")
    present = [each for each in "\t;,|" if 2 * sum(each in line for line in lines) > len(lines)]
    numbered = {each: sum(map(bool, map(_two_numbers(each).match, lines))) for each in [*present, SPACES]}
    if 2 * numbered[best := max(numbered, key=numbered.__getitem__)] > len(lines):
        return best
    if "\t" in present:
        return "\t"
    evenness = {each: max(Counter(line.count(each) for line in lines).values()) for each in present}
    return max(evenness, key=evenness.__getitem__, default=default)


@lru_cache
def _two_numbers(delimiter: str) -> re.Pattern[str]:
    gap = r"[ \t]++" if delimiter == SPACES else rf" *+{re.escape(delimiter)} *+"
    return re.compile(rf"{NUMBER}{gap}{NUMBER}(?:{gap}|$)")
