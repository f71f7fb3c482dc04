"""Reading a whole table for a join: every cell as it is, and the key columns once more as keys."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops.io import _cells, _columns, _parquet
from pysetops.io._arrow import Cells, compute, is_string_type, is_text, to_arrow, to_numpy
from pysetops.io._cells import CellError
from pysetops.io._errors import FileError
from pysetops.io._ids import Ids, id_column
from pysetops.io._input import Input, Source, open_input
from pysetops.io._keys import Keys, comparable, find_keys, usual_delimiter
from pysetops.io._layout import Layout, is_asked_for, take_remarks
from pysetops.io._options import Options
from pysetops.io._sample import MISSING, column_of, peek_rows
from pysetops.io._table import TEXT, VERBATIM, Column, read_blocks


class KeyColumn(NamedTuple):
    position: int
    keys: Keys  # of the rows that have one
    has_key: NDArray[np.bool_]


class Rows(NamedTuple):
    names: list[str] | None
    columns: list[Any]  # Arrow's chunked arrays
    keys: list[KeyColumn]


def read_rows(path: Source, options: Options, *, keys_only: bool = False) -> Rows:
    """`options.columns` are the keys. With `keys_only`, the result has no `columns`."""
    with open_input(path, options) as source:
        if source.format in ("npy", "npz"):
            raise FileError("a table is read from CSV, TSV or Parquet, not from .npy, .npz or .xlsx")
        return (_read_parquet if source.format == "parquet" else _read_text)(source, keys_only)


def _read_parquet(source: Input, keys_only: bool) -> Rows:
    table, keys = _parquet.Table.open(source), []
    names = table.names
    positions = [_columns.position_of(column, names, len(names)) for column in source.options.columns or ()]
    wanted = sorted(set(positions)) if keys_only else range(len(names))
    pieces = [pa.table(piece, [names[at] for at in wanted]) for piece in table.read(wanted)]
    whole = pa.concat_tables(pieces, promote_options="permissive")
    for position in positions:
        column = _parquet.decoded(whole[names[position]])
        if is_string_type(column.type) or column.type == pa.null():
            column = column.cast(pa.large_string())
            has_key = to_numpy(column.is_valid()) & _is_filled(column)
        else:
            has_key = to_numpy(column.is_valid())
        cells = table.cells_of(position, [column if has_key.all() else column.filter(to_arrow(has_key))])
        keys.append(KeyColumn(position, Keys.typed(_origin(source, names, position), *cells), has_key))
    return Rows(names, [] if keys_only else whole.columns, keys)


def _is_filled(cells: Cells) -> NDArray[np.bool_]:
    return to_numpy(compute().binary_length(cells)) > 0


def _origin(source: Input, names: list[str] | None, position: int) -> str:
    return f"{source.name}, column {names[position] if names else position!r}"


def _read_text(source: Input, keys_only: bool) -> Rows:
    text, options, delimiter = source.text(), source.options, usual_delimiter(source.name)
    remarks = take_remarks(text, options)
    if any(is_asked_for(row, options) for row in peek_rows(text, delimiter, count=1)):
        options = replace(options, delimiter=options.delimiter or delimiter)  # whatever the cells below hold
    layout, positions = find_keys(text, remarks, options, delimiter)
    first, width = layout.first_row, len(layout.first_row.cells)
    if not width:
        raise FileError("a quoted cell is not closed" if b'"' in text.head() else "the file holds no table")
    if layout.header and "\ufffd" in "".join(first.cells):
        raise FileError("the text is not UTF-8", first.line, ("encoding", "cp1252"))
    # Every cell is kept, so no row may be wider than the first, and "#1" starts a row like any other.
    marks = layout.marks if options.comments or width == 1 else ""
    layout = replace(layout, options=replace(options, columns=None), marks=marks)
    ids = [id_column(layout, position) for position in positions]
    wanted = [Column(id.position, VERBATIM, partial(_keys_in, layout, id)) for id in ids]
    wanted += [Column(position, VERBATIM) for position in range(0 if keys_only else width)]
    parts = [*zip(*read_blocks(text, layout, wanted), strict=True)] or [()] * len(wanted)
    keys = []
    for id, blocks in zip(ids, parts, strict=False):
        chunks = [cells for cells, _ in blocks if len(cells)]
        are_names = id.kind == TEXT and bool(chunks)
        if are_names and not options.as_text and not any(column_of(layout.sample, id.position)):
            are_names = not all(_cells.matches(cells, _cells.REAL).all() for cells in chunks)
        found = Keys(_origin(source, layout.names, id.position), Ids(chunks, are_names))
        keys.append(KeyColumn(id.position, found, _cells.join([has_key for _, has_key in blocks], bool)))
    columns = [pa.chunked_array(chunks, pa.string()) for chunks in parts[len(ids) :]]
    while len(columns) > first.width and layout.header and not _is_filled(columns[-1]).any():
        columns.pop()  # a delimiter at the end of each line starts no column
    names = first.cells[: len(columns)] if layout.header else None
    if names and remarks and remarks[-1].number == first.line:  # a column called "#" looks like a comment
        names[0] = names[0] or remarks[-1].text[0]
    return Rows(names, columns, keys)


def _keys_in(layout: Layout, column: Column, cells: Cells) -> tuple[Cells, NDArray[np.bool_]]:
    """A block's keys, and which rows have one. Among numbers, NA and its kin are missing too."""
    holds_numbers = column.kind != TEXT
    # No cell that sorts from "1" up starts with a blank, a sign or a zero, so a cast loses nothing.
    if holds_numbers and len(cells) and compute().min(cells).as_py() >= "1":
        with suppress(pa.ArrowInvalid):
            return column.convert(to_numpy(cells.cast(pa.int64()))), np.ones(len(cells), bool)
    cells = compute().utf8_trim_whitespace(cells)
    has_key = ~_cells.matches(cells, f"^({MISSING})$") if holds_numbers else _is_filled(cells)
    cells = cells if has_key.all() else cells.filter(to_arrow(has_key))
    try:
        if holds_numbers and layout.may_have_decimal_commas(column.position):
            cells = _cells.with_decimal_points(cells)
        return column.convert(cells), has_key
    except CellError as error:
        raise CellError(error.fault, int(np.flatnonzero(has_key)[error.row]), *error.options) from None


def keys_to_join(left: Rows, right: Rows, as_text: bool) -> list[tuple[Any, ...]]:
    """For each table, the key columns as `join_indices` takes them."""
    pairs = []
    for a, b in zip(left.keys, right.keys, strict=True):
        if not (a.has_key.any() and b.has_key.any()):  # a column without keys is of no kind
            a, b = (side if side.has_key.any() else side._replace(keys=_NO_KEYS) for side in (a, b))
        elif not as_text:
            _require_one_kind(a.keys, b.keys)
        pairs.append(map(_with_gaps, comparable([a.keys, b.keys]), (a.has_key, b.has_key)))
    return [*zip(*pairs, strict=True)]


_NO_KEYS = Keys("", Ids([], are_names=False))


def _require_one_kind(a: Keys, b: Keys) -> None:
    """Numbers beside text are compared as text. If none of the text is a number, a column is the wrong one."""
    kinds = [_kind_of(keys.values) for keys in (a, b)]
    if kinds[0] != kinds[1] and "text" in kinds:
        names = (a, b)[kinds.index("text")].values.chunks
        if "times" in kinds or any(_cells.matches(cells, _cells.REAL).any() for cells in names):
            return
    if kinds[0] != kinds[1]:
        raise FileError(f"{a.origin} holds {kinds[0]}, but {b.origin} holds {kinds[1]}")


def _kind_of(values: Any) -> str:
    if isinstance(values, Ids):
        return "text" if values.are_names else "numbers"
    return {"M": "times", "m": "durations"}.get(values.dtype.kind, "numbers")


def _with_gaps(keys: Cells, has_key: NDArray[np.bool_]) -> Any:
    if has_key.all():
        return keys
    if is_text(keys):
        return keys.take(positions_or_null(np.where(has_key, has_key.cumsum() - 1, -1)))
    spread = np.zeros(len(has_key), keys.dtype)
    spread[has_key] = keys
    return np.ma.masked_array(spread, ~has_key)


def positions_or_null(positions: NDArray[np.int64]) -> Any:
    """For Arrow's `take`, which gives a null for each -1."""
    buffers = [np.packbits(positions >= 0, bitorder="little"), np.ascontiguousarray(positions)]
    return pa.Array.from_buffers(pa.int64(), len(positions), [*map(pa.py_buffer, buffers)])
