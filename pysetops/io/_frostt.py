"""FROSTT tensors: coordinates and a value on each line, perhaps under the rank and the shape."""

import re
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pysetops.io import _cells, _columns, _sample
from pysetops.io._arrow import Cells
from pysetops.io._errors import FileError
from pysetops.io._layout import Layout, find_layout, header_in_doubt
from pysetops.io._options import Options
from pysetops.io._sample import SPACES, sizes_in
from pysetops.io._table import INTEGER, NUMBER, REAL, Column, read_columns
from pysetops.io._text import Line, Text
from pysetops.io._writing import write_rows

_DTYPES = r"bool|u?int(?:8|16|32|64)|float(?:16|32|64)|complex(?:64|128)"
_LONGEST_AXIS = 2**63 - 1

type Shape = tuple[int, ...]


class Entries(NamedTuple):
    coords: NDArray[Any]
    values: NDArray[Any] | None
    shape: Shape | None
    index_base: int | None = 1  # what the file counts from, or None if 1 was assumed for want of a 0


def read_frostt(text: Text, remarks: list[Line], options: Options) -> Entries:
    shape, count = _take_sizes(text, options.has_values)
    if declared := _remark(remarks, "shape", r"[(\[]?\d[\d\s,x]*[)\]]?"):
        shape = tuple(map(int, re.findall(r"\d+", declared)))
    if declared := _remark(remarks, "nnz", r"\d+"):
        count = int(declared)
    dtype = _remark(remarks, "dtype", _DTYPES)
    is_ours = bool(dtype and shape and declared)
    shape = shape if options.shape is None else tuple(options.shape)
    base = 1 if is_ours and options.index_base is None else options.index_base
    layout = find_layout(text, remarks, options, lambda cells: False)
    axes, value = _choose_columns(layout, shape)
    sizes = shape or (_LONGEST_AXIS,) * len(axes)
    columns = [
        Column(at, INTEGER, partial(_coordinates, base, size)) for at, size in zip(axes, sizes, strict=True)
    ]
    chunks = read_columns(text, layout, columns + [_value_column(at, dtype) for at in value])
    coords = _cells.join([chunk for _ in axes for chunk in chunks.pop(0)], np.int64).reshape(len(axes), -1)
    if count is not None and count > coords.shape[1]:
        raise FileError(f"the header declares {count} entries, but the file holds {coords.shape[1]}")
    if is_ours:
        text.require_last_line_ended()
    if shape is None and options.header is None and layout.header is None:
        _refuse_line_of_sizes(layout, coords)
    base = 0 if base is None and not coords.all() else base
    coords -= 1 if base is None else base
    return Entries(coords, _cells.join(chunks[0], dtype) if options.has_values else None, shape, base)


def _take_sizes(text: Text, has_values: bool) -> tuple[Shape | None, int | None]:
    """Consume the lines "rank [entries]" and "shape", or Tensor Toolbox's "sptensor", rank, shape and entries."""
    rows = _sample.peek_rows(text, SPACES, "#%", 4)
    sizes = [sizes_in(row.cells) for row in rows]
    if (
        len(rows) == 4
        and rows[0].cells == ["sptensor"]
        and sizes[1] == [len(sizes[2])]
        and len(sizes[3]) == 1
    ):
        _sample.skip_rows(text, SPACES, "#%", 4)
        return tuple(sizes[2]), sizes[3][0]
    has_rank = len(rows) > 1 and 1 <= len(sizes[0]) <= 2 and sizes[0][0] == len(sizes[1]) > 0
    if (
        not has_rank
        or len(sizes[0]) == len(sizes[1]) + has_values
        or {row.width for row in rows} == {rows[0].width}
    ):
        return None, None  # the first line is as wide as an entry, so it may be one
    _sample.skip_rows(text, SPACES, "#%", 2)
    return tuple(sizes[1]), sizes[0][1] if sizes[0][1:] else None


def _remark(remarks: list[Line], name: str, pattern: str) -> str | None:
    found = (re.fullmatch(rf"#\s*{name}[\s:=]+({pattern})\s*", line.text) for line in remarks)
    return next((match[1] for match in found if match), None)


def _choose_columns(layout: Layout, shape: Shape | None) -> tuple[list[int], list[int]]:
    """The coordinates' positions, and the value's if there is one.

    A column without a name holds row numbers, and those after one that is called the value are no part of the tensor.
    """
    first, names, has_values = layout.first_row, layout.names, layout.options.has_values
    if not layout.sample:
        if shape is None:
            raise FileError("the file holds no entries, and does not give a shape", None, ("shape", None))
        return list(range(len(shape))), [len(shape)] * has_values
    used = [at for at in range(first.width) if not names or names[at]]
    value = (_columns.find("val|values?", names or ())[:1] or used[-1:]) if has_values else []
    axes = [at for at in used if [at] < value] or [at for at in used if [at] != value]
    if not 1 <= len(axes) <= 64:
        raise FileError("an entry needs coordinates and a value, in that order, for 1 to 64 axes", first.line)
    if shape is not None and len(shape) != len(axes):
        cures = [("has_values", False)] if has_values and len(shape) == len(axes) + 1 else []
        raise FileError(
            f"the row has {len(axes)} coordinates, but the shape has {len(shape)} axes", first.line, *cures
        )
    return axes, value


def _coordinates(base: int | None, size: int, cells: Cells) -> NDArray[Any]:
    values, first, last = _cells.integers(cells), base or 0, size - (base == 0)
    if len(values) and not first <= values.min() <= values.max() <= last:
        _cells.refuse(
            values,
            (values < first) | (values > last),
            f"is outside the indices {1 if base is None else base} to {last}",
        )
    return values


def _refuse_line_of_sizes(layout: Layout, coords: NDArray[Any]) -> None:
    """Matrix Market without its banner or its extension starts with the shape and the number of entries."""
    first, rows_below = layout.first_row, coords.shape[1] - 1
    counts_rows = rows_below > 1 and sizes_in(first.cells)[len(coords) :] == [rows_below]
    if counts_rows and (coords.max(axis=1) == coords[:, 0]).all():
        raise header_in_doubt(first, "an entry or the shape and the number of entries")


def _value_column(position: int, dtype: str | None) -> Column:
    if dtype is None:
        return Column(position, NUMBER, _cells.numbers)
    if (kind := np.dtype(dtype).kind) in "cf":
        return Column(position, REAL, _cells.complexes if kind == "c" else _cells.reals)

    def convert(cells: Cells) -> NDArray[Any]:
        values = _cells.integers(cells)
        _cells.refuse(cells, values.astype(dtype) != values, f"does not fit the declared dtype {dtype}")
        return values

    return Column(position, INTEGER, convert)


def write_frostt(stream: BinaryIO, coords: NDArray[Any], values: NDArray[Any], shape: Shape) -> None:
    stream.write(
        f"# shape {' '.join(map(str, shape))}\n# dtype {values.dtype}\n# nnz {len(values)}\n".encode()
    )
    write_rows(stream, [*(coords + 1), values], " ")
