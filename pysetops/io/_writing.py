"""Columns as text that reads back the same, or as Parquet."""

import os
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pysetops.io._arrow import Cells, compute, is_string_type, is_text, to_arrow, to_numpy
from pysetops.io._cells import matches
from pysetops.io._errors import FileError, shown
from pysetops.io._formats import suffix_of
from pysetops.io._ids import NEEDS_APOSTROPHE
from pysetops.io._input import FilePath
from pysetops.io._numpy import write_npy
from pysetops.io._output import open_output
from pysetops.io._threads import map_in_threads

_BATCH_ROWS = 1 << 17


def write_table(columns: dict[str, Cells], path: FilePath, *, header: bool = True) -> None:
    """Write named columns in the format of the file's extension.

    .csv and .tsv always have a header. Other text has one in a comment, unless `header` is False.
    """
    with open_output(path, ["edges", "parquet", *["npy"] * (len(columns) == 1)]) as (stream, format):
        if format == "npy":
            (cells,) = columns.values()
            write_npy(stream, to_numpy(cells) if is_text(cells) else cells)
        elif format == "parquet":
            from pyarrow import parquet

            parquet.write_table(pa.table({name: to_arrow(cells) for name, cells in columns.items()}), stream)
        else:
            _write_text(stream, columns, suffix_of(os.fsdecode(path)), header)


def _write_text(stream: BinaryIO, columns: dict[str, Cells], suffix: str, header: bool) -> None:
    delimiter = "," if suffix == ".csv" else "\t"
    if suffix in (".csv", ".tsv"):
        stream.write(f"{delimiter.join(columns)}\n".encode())
    elif header:
        stream.write(f"# {delimiter.join(columns)}\n".encode())
    write_rows(stream, list(columns.values()), delimiter)


def write_rows(stream: BinaryIO, columns: Sequence[Cells], delimiter: str) -> None:
    def format_batch(start: int) -> Any:
        return _format([_printable(cells[start : start + _BATCH_ROWS]) for cells in columns], delimiter)

    for data in map_in_threads(format_batch, range(0, len(columns[0]), _BATCH_ROWS)):
        stream.write(data)


def write_lines(stream: BinaryIO, lines: Any) -> None:
    stream.write(_ended(lines))


def _printable(cells: Cells) -> Any:
    """Floats are widened first: the shortest digits of a float32 are another number as a float64."""
    if not is_text(cells):
        kind = cells.dtype.kind
        if kind == "c":
            cells = np.array([str(value).strip("()") for value in cells.tolist()])
        elif kind in "bfmM":
            cells = cells.astype({"b": np.uint8, "f": np.float64}.get(kind, np.str_))
    return to_arrow(cells)


def _format(arrays: list[Any], delimiter: str) -> Any:
    if any(is_string_type(array.type) for array in arrays):
        texts = [
            _quoted(a, delimiter) if is_string_type(a.type) else a.cast(pa.large_string()) for a in arrays
        ]
        return _ended(compute().binary_join_element_wise(*texts, _text(delimiter)))
    sink = pa.BufferOutputStream()
    batch = pa.RecordBatch.from_arrays(arrays, [""] * len(arrays))
    pyarrow.csv.write_csv(batch, sink, pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter))
    return sink.getvalue()


def _quoted(names: Any, delimiter: str) -> Any:
    """Quotes only where a reader needs them; Arrow's CSV writer would put them around every name."""
    unwritable = r"^$|^[\s\p{Z}]|[\s\p{Z}]$|[\r\x00]" + ("" if delimiter == "," else r"|\n")
    if (bad := matches(names, unwritable)).any():
        raise FileError(
            f"the name {shown(names[int(bad.argmax())].as_py())} would change in text; write .parquet"
        )
    replace = compute().replace_substring_regex
    if delimiter == ",":
        names = replace(names, f"^({NEEDS_APOSTROPHE})", r"'\1")
    needs_quotes = compute().match_substring_regex(
        names, rf'^[#%]|["\n\t;|,{delimiter}]|^[-+.\deE]+\s[-+.\deE\s]+$'
    )
    quoted = compute().binary_join_element_wise(_text(""), replace(names, '"', '""'), _text(""), _text('"'))
    return compute().if_else(needs_quotes, quoted, names)


def _ended(lines: Any) -> Any:
    """The bytes of `lines`, each followed by a newline."""
    if len(lines) == 0:
        return b""
    ended = compute().binary_join_element_wise(lines, _text(""), _text("\n"))
    return ended.buffers()[2][: compute().sum(compute().binary_length(ended)).as_py()]


def _text(value: str) -> Any:
    return pa.scalar(value, pa.large_string())
