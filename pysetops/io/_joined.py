"""The result of a join, which is gathered and written a batch of rows at a time."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops._kernels import HOST
from pysetops.io import _splitter
from pysetops.io._arrow import compute, large_strings, to_numpy
from pysetops.io._cells import PLAIN_INTEGER, matches
from pysetops.io._errors import FileError
from pysetops.io._formats import suffix_of
from pysetops.io._input import FilePath
from pysetops.io._output import open_output
from pysetops.io._parquet import decoded
from pysetops.io._rows import Rows, positions_or_null
from pysetops.io._threads import map_in_threads

_SUFFIX = "_right"
_TEXT_BATCH_BYTES, _ROW_GROUP_BYTES, _MAX_BATCH_BYTES = 2 << 20, 64 << 20, 256 << 20
_WITH_OFFSETS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
_BYTES_PER_OBJECT = 100  # that a cell takes in a list and then in JSON, beside its text
# For 2 GiB or more, and for views, which Arrow's `take` does not know.
_WIDE = dict.fromkeys([pa.string(), pa.string_view()], pa.large_string())
_WIDE |= dict.fromkeys([pa.binary(), pa.binary_view()], pa.large_binary())


class Source(NamedTuple):
    """A column of the result: the cells at `positions`, where -1 gives a null."""

    name: str
    cells: Any
    positions: NDArray[np.int64]

    def prepared(self) -> Self:
        """In one array, since Arrow's `take` would join the chunks again for each batch."""
        kind = self.cells.type
        is_wide = kind in _WIDE and (self.cells.nbytes >= 2**31 or kind not in (pa.string(), pa.binary()))
        return self._replace(cells=self.cells.cast(_WIDE[kind] if is_wide else kind).combine_chunks())

    def take(self, rows: slice) -> Any:
        return self.cells.take(positions_or_null(self.positions[rows]))

    def text_of_rows(self) -> Callable[[slice], tuple[_splitter.Strings, NDArray[np.int64]]]:
        """What `format_rows` takes. Cells that came as text are read where they lie."""
        if self.cells.type == pa.string() and not self.cells.null_count:
            strings = _strings(self.cells.chunks)
            return lambda rows: (strings, self.positions[rows])
        _as_text(self.name, self.cells[:1])  # so that a type without text is refused before the first row
        prepared = self.prepared()
        return lambda rows: _in_order(_as_text(self.name, prepared.take(rows)))


@dataclass(frozen=True)
class Joined:
    sources: list[Source]
    has_header: bool

    @classmethod
    def of(cls, left: Rows, right: Rows, pairs: list[Any], how: str, *, shares_keys: bool) -> Self:
        """With `shares_keys`, each key column appears once, in its place among the left columns."""
        sources = _sources(left, pairs[0])
        if how in ("semi", "anti"):
            return cls(sources, left.names is not None)
        others = _sources(right, pairs[1])
        shared = {a.position: b.position for a, b in zip(left.keys, right.keys, strict=True) if shares_keys}
        if shared and how in ("right", "outer"):
            positions = np.where(pairs[0] < 0, pairs[1] + len(left.columns[0]), pairs[0])
            for at, other in shared.items():
                cells = _end_to_end(sources[at], others[other])
                sources[at] = Source(sources[at].name, cells, positions)
        others = [source for at, source in enumerate(others) if at not in shared.values()]
        own, taken = {source.name for source in sources}, {source.name for source in sources + others}
        for source in others:
            name = source.name
            while source.name in own and name in taken:
                name += _SUFFIX
            taken.add(name)
            sources.append(source._replace(name=name))
        return cls(sources, left.names is not None or right.names is not None)

    @property
    def names(self) -> list[str]:
        return [source.name for source in self.sources]

    def to_lists(self) -> list[list[Any]]:
        count = len(self.sources[0].positions)
        size = count * (3 * self._row_bytes() + _BYTES_PER_OBJECT * len(self.sources))
        HOST.require_room(size, f"JSON of {count:,} rows")
        columns = (source.prepared().take(slice(None)).to_pylist() for source in self.sources)
        return [*map(list, zip(*columns, strict=True))]

    def write(self, path: FilePath) -> None:
        """As Parquet or TSV if the extension says so, and otherwise as CSV."""
        with open_output(path, ["edges", "parquet"]) as (stream, format):
            if format == "parquet":
                self._write_parquet(stream)
            else:
                self._write_text(stream, "\t" if suffix_of(os.fsdecode(path)) in (".tsv", ".tab") else ",")

    def _write_parquet(self, stream: BinaryIO) -> None:
        from pyarrow import parquet

        if repeated := next((name for name in self.names if self.names.count(name) > 1), None):
            raise FileError(f"more than one column is named {repeated!r}, which Parquet's readers refuse")
        schema = pa.schema([(source.name, source.cells.type) for source in self.sources])
        sources = [source.prepared() for source in self.sources]
        with parquet.ParquetWriter(stream, schema) as writer:
            for rows in self._batches(_ROW_GROUP_BYTES):
                columns = [*map_in_threads(partial(Source.take, rows=rows), sources)]
                writer.write_table(pa.table(columns, self.names).cast(schema))

    def _write_text(self, stream: BinaryIO, delimiter: str) -> None:
        columns = [source.text_of_rows() for source in self.sources]

        def format_batch(rows: slice) -> bytes:
            return _splitter.format_rows([column(rows) for column in columns], delimiter)

        if self.has_header:
            names = [_in_order(large_strings([name])) for name in self.names]
            stream.write(_splitter.format_rows(names, delimiter))
        for data in map_in_threads(format_batch, self._batches(_TEXT_BATCH_BYTES)):
            stream.write(data)

    def _row_bytes(self) -> float:
        return sum(source.cells.nbytes / max(len(source.cells), 1) for source in self.sources) + 1

    def _batches(self, size_in_bytes: int) -> Iterator[slice]:
        """Of about that size, and of a bounded one even if the longest cells are in every row."""
        texts = (source.cells for source in self.sources if source.cells.type in _WITH_OFFSETS)
        longest = sum(compute().max(compute().binary_length(cells)).as_py() or 0 for cells in texts)
        step = int(min(size_in_bytes / self._row_bytes(), _MAX_BATCH_BYTES / (longest + 1))) + 1
        return (slice(start, start + step) for start in range(0, len(self.sources[0].positions), step))


def _sources(table: Rows, positions: NDArray[np.int64]) -> list[Source]:
    names = table.names or [f"column_{at}" for at in range(len(table.columns))]
    return [Source(name, cells, positions) for name, cells in zip(names, table.columns, strict=True)]


def _end_to_end(a: Source, b: Source) -> Any:
    """Two columns as one, of a type that holds both exactly, or else as text."""
    with suppress(pa.ArrowException):
        columns = [_like(a.cells, b.cells.type), _like(b.cells, a.cells.type)]
        both = pa.concat_tables(
            [pa.table([cells], ["key"]) for cells in columns], promote_options="permissive"
        )
        rounds = pa.types.is_floating(both["key"].type) and any(pa.types.is_decimal(c.type) for c in columns)
        if not rounds:
            return both["key"]
    chunks = [chunk for source in (a, b) for chunk in _as_text(source.name, source.cells).chunks]
    return pa.chunked_array(chunks, pa.large_string())


def _like(cells: Any, other: Any) -> Any:
    """Text that is all plain integers or empty takes the type of the integers beside it."""
    is_beside_integers = cells.type == pa.string() and pa.types.is_integer(other)
    if not (is_beside_integers and matches(cells, f"^$|{PLAIN_INTEGER}").all()):
        return cells
    is_filled = compute().binary_length(cells).cast(pa.bool_())
    return compute().if_else(is_filled, cells, pa.nulls(len(cells), cells.type)).cast(other)


def _as_text(name: str, cells: Any) -> Any:
    try:
        return decoded(cells).cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise FileError(f"column {name!r} holds {cells.type}, which text cannot; write .parquet") from None


def _strings(chunks: list[Any]) -> _splitter.Strings:
    def buffers(chunk: Any) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
        _, offsets, data = chunk.buffers()
        return np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset), np.frombuffer(
            data or b"", np.uint8
        )

    return _splitter.Strings([buffers(chunk) for chunk in chunks if len(chunk)])


def _in_order(text: Any) -> tuple[_splitter.Strings, NDArray[np.int64]]:
    """A null is written as an empty cell."""
    return _strings([text.cast(pa.string())]), np.where(to_numpy(text.is_valid()), np.arange(len(text)), -1)
