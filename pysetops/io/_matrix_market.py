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
from pysetops.io._table import INTEGER, NUMBER, REAL, Column, read_blocks
from pysetops.io._text import Line, Text
from pysetops.io._writing import write_rows

_SIGNATURE = "% written by pysetops"  # whose last line has its end, unless the file is cut short
_BANNER = re.compile(r"\s*%%?\s*MatrixMarket\b", re.IGNORECASE)
_FIELD_OF_WIDTH = {2: "pattern", 3: "number", 4: "complex"}  # for a file without a banner
_VALUE_CELLS = {"pattern": 0, "integer": 1, "unsigned-integer": 1, "real": 1, "double": 1, "complex": 2}
_MIRRORS: dict[str, Any] = {"symmetric": np.positive, "skew-symmetric": np.negative, "hermitian": np.conj}


class Matrix(NamedTuple):
    shape: tuple[int, int]
    coords: NDArray[Any]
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
    return format == "mtx" and _starts_with_sizes(_sample.peek_rows(text))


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
    text: Text, remarks: list[Line], *, for_graph: bool = False, with_values: bool = True
) -> Matrix:
    """Every entry. `for_graph` leaves out the mirror images that tell it nothing, and narrows the indices."""
    header = _read_header(text, remarks)
    dtype = np.int32 if for_graph and max(header.shape) < 2**31 else np.int64
    coords, parts = _read_entries(text, header, dtype, with_values=header.is_dense or with_values)
    if any(remark.text == _SIGNATURE for remark in remarks):
        text.require_last_line_ended()
    values: Any = np.stack(parts, 1).view(np.complex128).ravel() if parts[1:] else next(iter(parts), None)
    if header.is_dense:
        coords, values = _dense_places(header)[:, values != 0], values[values != 0]
    if header.symmetry == "general" or (for_graph and header.symmetry != "skew-symmetric") or not with_values:
        return Matrix(header.shape, coords, values if with_values else None)
    return _mirrored(Matrix(header.shape, coords, values), header.symmetry)


def _read_header(text: Text, remarks: list[Line]) -> _Header:
    rows = _sample.peek_rows(text)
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


def _read_entries(text: Text, header: _Header, dtype: Any, with_values: bool) -> tuple[Any, list[Any]]:
    """Coordinates and reals go straight to their place, since fresh memory costs as much as parsing."""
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
    try:  # these take no memory until they are filled
        coords = np.empty((len(axes), header.entries), dtype)
        reals = np.empty((sum(column.kind == REAL for column in columns), header.entries))
    except (MemoryError, ValueError):
        raise FileError(f"the header declares {header.entries} entries, more than memory holds") from None
    arrays, count = [*coords, *reals], 0
    integers = []  # whose dtype only the last block settles
    for block in read_blocks(text, Layout(Options(comments=True), SPACES, "#%", header.sample), columns):
        start, count = count, count + len(block[0])
        for array, cells in zip(arrays if count <= header.entries else (), block, strict=False):
            array[start:count] = cells
        integers += block[len(arrays) :]
    if count != header.entries:
        raise FileError(f"the header declares {header.entries} entries, but the file holds {count}")
    return coords, [_cells.join(integers, None if count else np.int64)] if columns[len(arrays) :] else [
        *reals
    ]


def _dense_places(header: _Header) -> NDArray[Any]:
    """Column by column; only the lower triangle where the rest follows from it."""
    if header.symmetry == "general":
        return np.stack(np.divmod(np.arange(header.entries), max(header.shape[0], 1))[::-1])
    return np.stack(np.triu_indices(header.shape[0], k=int(header.symmetry == "skew-symmetric"))[::-1])


def _mirrored(matrix: Matrix, symmetry: str) -> Matrix:
    shape, coords, values = matrix
    is_apart = coords[0] != coords[1]
    if values is not None:
        others = values[is_apart]
        if symmetry == "skew-symmetric" and others.dtype.kind in "iu":
            for wide in others[(others >= 2**63) | (others == -(2**63))].tolist():
                raise FileError(f"no 64-bit integer type holds both {wide} and its mirror image {-wide}")
        values = np.concatenate([values, _MIRRORS[symmetry](others)])
    return Matrix(shape, np.concatenate([coords, coords[::-1, is_apart]], axis=1), values)


def write_matrix(stream: BinaryIO, matrix: Matrix, symmetry: str) -> None:
    (rows, columns), coords, values = matrix
    field, parts = "pattern", []
    if values is not None:
        field = {"f": "real", "c": "complex"}.get(values.dtype.kind, "integer")
        parts = [values.real, values.imag] if field == "complex" else [values]
    banner = f"%%MatrixMarket matrix coordinate {field} {symmetry}"
    stream.write(f"{banner}\n{_SIGNATURE}\n{rows} {columns} {coords.shape[1]}\n".encode())
    write_rows(stream, [*(coords + 1), *parts], " ")
