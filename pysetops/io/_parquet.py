"""Parquet files, and folders of them."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from pysetops.io import _cells, _columns
from pysetops.io._arrow import Cells, is_string_type, to_arrow, to_numpy
from pysetops.io._edges import Edges, edges_between, typed_ids
from pysetops.io._errors import FileError
from pysetops.io._ids import Ids, untyped_ids
from pysetops.io._input import Input
from pysetops.io._sample import SAMPLE_ROWS, Row


@dataclass(frozen=True)
class Piece:
    """A file, or one of its row groups."""

    file: Any  # a path, or a seekable stream
    partition: dict[str, str]  # the columns that folders such as "year=2024" stand for
    group: int | None = None

    def _open(self) -> Any:
        # Given a name, Arrow would take one with a colon for a remote address.
        return self.file.open("rb") if isinstance(self.file, Path) else nullcontext(self.file)

    def groups(self) -> list[Self]:
        with self._open() as file:
            return [type(self)(self.file, self.partition, at) for at in range(_parquet(file).num_row_groups)]

    def names(self) -> list[str]:
        """The levels of a pandas index come first, as in its CSV, but a lone one without a name is no data."""
        with self._open() as file:
            schema = _parquet(file).schema_arrow
        index = [level if isinstance(level, str) else level["name"] for level in _index_levels(schema)]
        first = [] if index in ([None], ["__index_level_0__"]) else [str(name) for name in index]
        return [*first, *(name for name in schema.names if name not in first), *self.partition]

    def read(self, names: Sequence[str], most_rows: int | None = None) -> list[Any]:
        with self._open() as file:
            parquet = _parquet(file)
            stored = [name for name in names if name in parquet.schema_arrow.names]
            groups = range(parquet.num_row_groups) if self.group is None else [self.group]
            sizes = [parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)]
            if most_rows and sum(sizes):
                table = next(parquet.iter_batches(most_rows, columns=stored))
            else:
                table = parquet.read_row_groups(groups, stored)
        start = sum(sizes[: self.group or 0])
        count = len(table) if stored else sum(sizes[at] for at in groups)
        found = {name: pa.repeat(value, count) for name, value in self.partition.items() if name in names}
        for level in _index_levels(parquet.schema_arrow):
            if isinstance(level, dict) and str(level["name"]) in names:  # pandas stores only a range's ends
                found[str(level["name"])] = to_arrow(
                    level["start"] + level["step"] * np.arange(start, start + count)
                )
        if missing := set(names) - set(stored) - set(found):
            raise FileError(f"{self.file} has no column {missing.pop()!r}")
        return [table[name] if name in stored else found[name] for name in names]


def _parquet(file: Any) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(file)


def _index_levels(schema: Any) -> list[Any]:
    levels = (schema.pandas_metadata or {}).get("index_columns", [])
    return [level for level in levels if isinstance(level, dict) or level in schema.names]


@dataclass(frozen=True)
class Table:
    pieces: list[Piece]
    names: list[str]

    @classmethod
    def open(cls, source: Input) -> Self:
        path = source.path and source.path.resolve()
        pieces = _pieces_in(path) if path and path.is_dir() else [Piece(path or source.seekable(), {})]
        if not (names := pieces[0].names()):
            raise FileError("the table has no columns")
        return cls(pieces, names)

    def _chunks(self, position: int) -> tuple[list[Any], bool]:
        """A column's Arrow chunks, and whether they are text that stands for numbers or has no type."""
        name = self.names[_columns.position_of(self.names[position], self.names, len(self.names))]
        chunks, is_untyped = list[Any](), name in self.pieces[0].partition
        for piece in self.pieces:
            (column,) = piece.read([name])
            if pa.types.is_dictionary(column.type):
                column = column.cast(column.type.value_type)
            if column.null_count:
                row = sum(len(chunk) for chunk in chunks) + to_numpy(column.is_null()).argmax() + 1
                raise FileError(f"row {row}: column {name!r} has no value")
            is_untyped |= pa.types.is_decimal(column.type)
            if is_untyped or is_string_type(column.type):
                column = column.cast(pa.large_string())
            chunks.append(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
        return [chunk for chunk in chunks if len(chunk)] or chunks[:1], is_untyped

    def cells(self, position: int) -> tuple[Cells | Ids, Any]:
        """A column as one array, or as ids that may be numbers; and its Arrow type."""
        chunks, is_untyped = self._chunks(position)
        dtype = chunks[0].type
        if len({is_string_type(chunk.type) for chunk in chunks}) > 1:
            raise FileError(f"column {self.names[position]!r} holds text in some files and not in others")
        if is_string_type(dtype):
            return untyped_ids(pa.concat_arrays(chunks)) if is_untyped else pa.concat_arrays(chunks), dtype
        arrays = [to_numpy(chunk) for chunk in chunks]
        if arrays[0].dtype.kind not in "biufmM":
            raise FileError(
                f"column {self.names[position]!r} holds {dtype}, which is neither numbers nor text"
            )
        return arrays[0] if len(arrays) == 1 else _cells.join(arrays), dtype

    def edge_columns(self, columns: Sequence[int | str] | None) -> _columns.EdgeColumns:
        is_open = columns is None and len(self.names) > 2 and len(set(self.names)) == len(self.names)
        return _columns.edge_columns(columns, self.names, len(self.names), self._sample() if is_open else [])

    def edges(self, columns: _columns.EdgeColumns, weighted: bool) -> Edges:
        src, dst, *rest = (self.cells(position)[0] for position in columns.positions[: 2 + weighted])
        weights = [_cells.weights(each.chunks[0] if isinstance(each, Ids) else each) for each in rest]
        edges = edges_between(
            [end if isinstance(end, Ids) else typed_ids(end) for end in (src, dst)],
            weights[0] if weights else None,
        )
        return replace(edges, spare_columns=columns.spare)

    def _sample(self) -> list[Row]:
        for piece in self.pieces:
            columns = [_as_strings(column[:SAMPLE_ROWS]) for column in piece.read(self.names, SAMPLE_ROWS)]
            if columns[0]:
                return [Row(0, list(cells)) for cells in zip(*columns, strict=True)]
        return []


def _as_strings(column: Any) -> list[str]:
    try:
        return [cell or "" for cell in column.cast(pa.string()).to_pylist()]
    except pa.ArrowException:  # lists and the like, which are no ids
        return [""] * len(column)


def _pieces_in(folder: Path) -> list[Piece]:
    """In the order of their numbers. Spark and Dask keep their own records in names that start with _ or a dot."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = (path for path in paths if not any(part[0] in "._" and "=" not in part for part in path.parts))
    pieces = []
    for path in sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))):
        with (folder / path).open("rb") as file:
            if file.read(4) != b"PAR1":
                raise FileError(f"a folder must hold only Parquet files, and {path} is not one")
        levels = (part.split("=", 1) for part in path.parts[:-1] if "=" in part)
        pieces.append(Piece(folder / path, {name: unquote(value) for name, value in levels}))
    if not pieces:
        raise FileError("the folder holds no Parquet files")
    return pieces
