"""Columns of cells as arrays. Each converter says what it accepts, and names the first cell it refuses.

A converter is given text, or numbers where a whole block of the column was spelled plainly.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops.io._arrow import Cells, compute, is_text, to_numpy
from pysetops.io._errors import FileError, shown
from pysetops.io._threads import map_in_threads

PLAIN_INTEGER = r"^(0|-?[1-9][0-9]*)$"
GROUPED_BY_POINTS = r"^-?[1-9][0-9]{0,2}(\.[0-9]{3})+$"
_UNSIGNED = r"(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:nan|inf|infinity))"
REAL = rf"^[-+]?{_UNSIGNED}$"


class CellError(FileError):
    """A fault in one of the cells that a converter was given. A text reader turns `row` into a line."""

    def __init__(self, cause: str, row: int = 0, *options: tuple[str, Any]) -> None:
        super().__init__(f"row {row + 1}: {cause}", None, *options)
        self.row, self.fault = row, cause


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    return to_numpy(compute().match_substring_regex(cells, pattern))


def refuse(cells: Cells, bad: NDArray[np.bool_], cause: str, *options: tuple[str, Any]) -> None:
    if bad.any():
        row = int(bad.argmax())
        value = cells[row].as_py() if is_text(cells) else cells[row].item()
        raise CellError(f"{shown(value)} {cause}", row, *options)


def as_integers(cells: Cells, pattern: str = PLAIN_INTEGER) -> NDArray[Any] | None:
    """Text as int64, or else uint64, if all of it matches `pattern` and fits."""
    if matches(cells[:1], pattern).all() and matches(cells, pattern).all():
        for dtype in (pa.int64(), pa.uint64()):
            with suppress(pa.ArrowInvalid):
                return to_numpy(cells.cast(dtype))
    return None


def with_decimal_points(cells: Cells) -> Cells:
    """For a semicolon file, where a comma is the decimal mark and a point may group thousands."""
    if matches(cells, ",").any():
        refuse(cells, matches(cells, r"\."), "has a point, in a column with decimal commas")
        return compute().replace_substring(cells, ",", ".")
    grouped = matches(cells, GROUPED_BY_POINTS)
    if np.array_equal(grouped, matches(cells, r"\.")):
        refuse(
            cells, grouped, "may be in thousands or a fraction; write it with no point, or a decimal comma"
        )
    return cells


def reals(cells: Cells) -> NDArray[np.float64]:
    if not is_text(cells):
        return np.asarray(cells, np.float64)
    cells = compute().replace_substring_regex(cells, r"^([-+0-9.]+)[dD]([-+]?[0-9]+)$", r"\1e\2")  # Fortran
    refuse(cells, ~matches(cells, REAL), "is not a number")
    return to_numpy(cells.cast(pa.float64()))


def complexes(cells: Cells) -> NDArray[np.complex128]:
    if is_text(cells):
        refuse(
            cells,
            ~matches(cells, rf"^[-+]?({_UNSIGNED}[-+])?{_UNSIGNED}j$|{REAL}"),
            "is not a complex number",
        )
        cells = [complex(cell) for cell in cells.to_pylist()]
    return np.asarray(cells, np.complex128)


def numbers(cells: Cells) -> NDArray[Any]:
    """Integers where all are written as such, so that they stay exact; else floats."""
    exact = as_integers(cells, r"^-?[0-9]+$") if is_text(cells) else cells
    return reals(cells) if exact is None else exact


def integers(cells: Cells) -> NDArray[Any]:
    values = numbers(cells)
    if values.dtype.kind != "f":
        return values
    refuse(cells, ~is_whole(values), "is not an integer that can be read exactly")
    return values.astype(np.int64)


def is_whole(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where floats are integers, and small enough that no neighbouring integer rounds to them."""
    limit = 2.0 ** (np.finfo(values.dtype).nmant + 1)
    return np.asarray((values == np.trunc(values)) & (np.abs(values) < limit))


def weights(cells: Cells) -> NDArray[Any]:
    values = numbers(cells)
    if values.dtype.kind not in "biuf":
        raise FileError(f"weights must be numbers, not {values.dtype}")
    refuse(cells, np.isnan(values), "is not a weight")
    return values


def indices(size: int) -> Callable[[Cells], NDArray[Any]]:
    """A converter of indices that count from 1 to `size` into ones that count from 0."""

    def convert(cells: Cells) -> NDArray[Any]:
        values = integers(cells)
        if len(values) and not 1 <= values.min() <= values.max() <= size:
            refuse(values, (values < 1) | (values > size), f"is outside the indices 1 to {size}")
        shifted: NDArray[Any] = np.subtract(
            values, 1, dtype=np.int32 if size < 2**31 else np.int64, casting="unsafe"
        )
        return shifted

    return convert


def join(chunks: Sequence[NDArray[Any]], dtype: Any = None) -> NDArray[Any]:
    """One array from a column's blocks, where NumPy alone would turn int64 with uint64 into floats."""
    kinds = {chunk.dtype.kind for chunk in chunks}
    if dtype is None and kinds == {"i", "u"} and all((chunk >= 0).all() for chunk in chunks):
        dtype = np.uint64
    ends = np.cumsum([0, *map(len, chunks)])
    joined = np.empty(ends[-1], dtype or np.result_type(*{chunk.dtype for chunk in chunks} or [float]))

    def copy(first: int) -> None:
        for at, chunk in enumerate(chunks[first : first + 16], first):
            joined[ends[at] : ends[at + 1]] = chunk

    list(map_in_threads(copy, range(0, len(chunks), 16)))  # the time goes to fresh pages, which threads share
    return joined
