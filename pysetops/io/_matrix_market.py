"""Matrix Market, in every layout, field and symmetry, and with the liberties that published files take.

The entries go through the same parser as other tables. SciPy's reader takes "1,5" for 1 and "1.0D+2" for 1.0
without a word, and allocates whatever the size line asks for.
"""

import re
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysetops.io import _cells, _sample
from pysetops.io._errors import FileError, shown
from pysetops.io._layout import Layout
from pysetops.io._options import Options
from pysetops.io._sample import SPACES, Row, sizes_in
from pysetops.io._table import INTEGER, NUMBER, REAL, Column, read_columns
from pysetops.io._text import Line, Text
from pysetops.io._writing import write_rows

_SIGNATURE = "% written by pysetops"  # whose last line has its end, unless the file is cut short
_BANNER = re.compile(r"\s*%%?\s*MatrixMarket\b", re.IGNORECASE)
_FIELD_OF_WIDTH = {2: "pattern", 3: "number", 4: "complex"}  # for a file without a banner
_VALUE_CELLS = {"pattern": 0, "integer": 1, "unsigned-integer": 1, "real": 1, "double": 1, "complex": 2}
_MIRRORS: dict[str, Any] = {"symmetric": np.positive, "skew-symmetric": np.negative, "hermitian": np.conj}


class Matrix(NamedTuple):
    shape: tuple[int, int]
    row: NDArray[Any]
    col: NDArray[Any]
    values: NDArray[Any] | None


@dataclass(frozen=True)
class _Header:
    is_dense: bool
    field: str
    symmetry: str
    shape: tuple[int, int]
    entries: int
    sample: list[Row]


def is_matrix(text: Text, remarks: list[Line], format: str) -> bool:
    """By its banner, or by its name and a line of sizes. With neither line, a ".mtx" file is a plain table."""
    if remarks and _BANNER.match(remarks[0].text):
        return True
    return format == "mtx" and _starts_with_sizes(_sample.split_rows(text.head(), text.line, SPACES, "#%"))


def _starts_with_sizes(rows: list[Row]) -> bool:
    """Whether the first row could count the rows, the columns and the entries of the others."""
    sizes = sizes_in(rows[0].cells) if rows else []
    if len(sizes) != 3 or len(rows) == 1 or rows[1].width != 3:
        return len(sizes) == 3 and (len(rows) > 1 or sizes[2] == 0)
    places = [sizes_in(row.cells[:2]) for row in rows[1:]]
    return len(places) <= sizes[2] and all(
        len(at) == 2 and at[0] <= sizes[0] and at[1] <= sizes[1] for at in places
    )


def read_matrix(
    text: Text, remarks: list[Line], *, undirected: bool = False, with_values: bool = True
) -> Matrix:
    """Every entry. With `undirected`, mirror images that tell a graph nothing new are left out."""
    header = _read_header(text, remarks)
    cells = _read_entries(text, header, with_values=header.is_dense or with_values)
    if any(remark.text == _SIGNATURE for remark in remarks):
        text.require_last_line_ended()
    row, col = _dense_places(header) if header.is_dense else cells[:2]
    values = _values(cells if header.is_dense else cells[2:])
    matrix = Matrix(header.shape, row, col, values)
    if header.is_dense:
        matrix = _select(matrix, values != 0)
    if not with_values:
        return matrix._replace(values=None)
    is_complete = header.symmetry == "general" or (undirected and header.symmetry != "skew-symmetric")
    return matrix if is_complete else _mirrored(matrix, header.symmetry)


def _read_header(text: Text, remarks: list[Line]) -> _Header:
    rows = _sample.split_rows(text.head(), text.line, SPACES, "#%")
    is_dense, field, symmetry = (
        False,
        _FIELD_OF_WIDTH.get(rows[1].width if rows[1:] else 2, "number"),
        "general",
    )
    if remarks and _BANNER.match(remarks[0].text):
        is_dense, field, symmetry = _read_banner(remarks[0])
    count = 2 if is_dense else 3
    commented = [Row(number, remark.lstrip("%").split()) for number, remark in remarks[-1:]]
    if commented and len(sizes_in(commented[0].cells)) == 3 and not is_dense and not _starts_with_sizes(rows):
        rows = commented + rows
    else:
        _sample.skip_rows(text, SPACES, "#%", 1)
    if not rows:
        raise FileError("the file ends before its line of sizes")
    if len(sizes := sizes_in(rows[0].cells)) != count:
        raise FileError(
            f"expected the sizes, {count} integers, but found {shown(' '.join(rows[0].cells))}", rows[0].line
        )
    height, width = sizes[:2]
    if symmetry != "general" and height != width:
        raise FileError(f"a {symmetry} matrix must be square, not {height} x {width}", rows[0].line)
    triangle = height * (height - 1 if symmetry == "skew-symmetric" else height + 1) // 2
    entries = sizes[2] if not is_dense else height * width if symmetry == "general" else triangle
    return _Header(is_dense, field, symmetry, (height, width), entries, rows[1:])


def _read_banner(banner: Line) -> tuple[bool, str, str]:
    match _BANNER.sub("", banner.text).lower().split():
        case ["matrix", "coordinate" | "array" as layout, field, symmetry] if (
            field in _VALUE_CELLS
            and symmetry in ("general", *_MIRRORS)
            and (layout, field) != ("array", "pattern")
        ):
            return layout == "array", field, symmetry
    raise FileError(f"{shown(banner.text)} is not a kind of matrix that Matrix Market defines", banner.number)


def _read_entries(text: Text, header: _Header, with_values: bool) -> list[NDArray[Any]]:
    axes = () if header.is_dense else header.shape
    columns = [Column(axis, INTEGER, _cells.indices(size)) for axis, size in enumerate(axes)]
    positions = range(len(axes), len(axes) + _VALUE_CELLS.get(header.field, 1))
    for line, found in header.sample[:1]:
        if len(found) != positions.stop:
            raise FileError(
                f"an entry of this {header.field} matrix is {positions.stop} numbers, not {len(found)}", line
            )
    kind, convert = (INTEGER, _cells.integers) if "integer" in header.field else (REAL, _cells.reals)
    kind, convert = (NUMBER, _cells.numbers) if header.field == "number" else (kind, convert)
    columns += [Column(position, kind, convert) for position in positions if with_values]
    chunks = read_columns(text, Layout(Options(comments=True), SPACES, "#%", header.sample), columns)
    if (count := sum(map(len, chunks[0]))) != header.entries:
        raise FileError(f"the header declares {header.entries} entries, but the file holds {count}")
    return [
        _cells.join(chunks.pop(0), np.int32 if column.kind == INTEGER and not count else None)
        for column in columns
    ]


def _dense_places(header: _Header) -> tuple[NDArray[Any], NDArray[Any]]:
    """Column by column; only the lower triangle where the rest follows from it."""
    if header.symmetry == "general":
        col, row = np.divmod(np.arange(header.entries), max(header.shape[0], 1))
    else:
        col, row = np.triu_indices(header.shape[0], k=int(header.symmetry == "skew-symmetric"))
    return row, col


def _values(parts: list[NDArray[Any]]) -> Any:
    if len(parts) == 2:
        return np.stack(parts, axis=1).view(np.complex128).ravel()
    return parts[0] if parts else None


def _select(matrix: Matrix, keep: NDArray[np.bool_]) -> Matrix:
    values = None if matrix.values is None else matrix.values[keep]
    return Matrix(matrix.shape, matrix.row[keep], matrix.col[keep], values)


def _mirrored(matrix: Matrix, symmetry: str) -> Matrix:
    shape, row, col, values = matrix
    other = _select(matrix, row != col)
    if values is not None:
        if symmetry == "skew-symmetric":
            _require_negatable(other.values)
        values = np.concatenate([values, _MIRRORS[symmetry](other.values)])
    return Matrix(shape, np.concatenate([row, other.col]), np.concatenate([col, other.row]), values)


def _require_negatable(values: Any) -> None:
    if values.dtype.kind in "iu" and (wide := values[(values >= 2**63) | (values == -(2**63))]).size:
        raise FileError(f"no 64-bit integer type holds both {wide[0]} and its mirror image {-int(wide[0])}")


def write_matrix(stream: BinaryIO, matrix: Matrix, symmetry: str) -> None:
    (rows, columns), row, col, values = matrix
    field, parts = "pattern", []
    if values is not None:
        field = {"f": "real", "c": "complex"}.get(values.dtype.kind, "integer")
        parts = [values.real, values.imag] if field == "complex" else [values]
    banner = f"%%MatrixMarket matrix coordinate {field} {symmetry}"
    stream.write(f"{banner}\n{_SIGNATURE}\n{rows} {columns} {len(row)}\n".encode())
    write_rows(stream, [row + 1, col + 1, *parts], " ")
