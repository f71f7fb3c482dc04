"""`pysetops triangles --scheduler`: a graph's file, read by the workers."""

import io
import math
from functools import partial
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.bytes import read_bytes
from distributed import Client, KilledWorker
from fsspec.utils import infer_compression

from pysetops._adapters import Array
from pysetops.distributed._triangles import ColoredGraph
from pysetops.io._edge_list import _choose_columns
from pysetops.io._ids import Ids, id_column, settle
from pysetops.io._layout import Layout, read_layout
from pysetops.io._matrix_market import has_banner
from pysetops.io._names import edge_columns, name_both_ends
from pysetops.io._options import Options
from pysetops.io._rows import read_columns
from pysetops.io._streams import FORMAT_OF_SUFFIX, STANDARD_STREAM, LineError, suffix_of
from pysetops.io._text import Text, open_text

_REFUSAL = "a cluster reads only Parquet files and edge lists, of integer ids"
_BLOCK_BYTES = 2**25


def count_file(scheduler: str, path: str, options: Options, format: str | None) -> dict[str, int]:
    reader = {"edges": _read_edge_list, "parquet": _read_parquet}.get(
        format or FORMAT_OF_SUFFIX.get(suffix_of(path), "edges")
    )
    if reader is None or path == STANDARD_STREAM or options.as_text:
        raise ValueError(_REFUSAL)
    edges = reader(path, options)
    with Client(scheduler):
        try:
            return ColoredGraph(edges).count(sizes=True)
        except KilledWorker as error:
            raise RuntimeError(error) from None


def _read_parquet(path: str, options: Options) -> Any:
    table = dd.read_parquet(path, index=False)
    names = list(table.columns)
    return table[[names[position] for position in edge_columns(options.columns, names, len(names))[:2]]]


def _read_edge_list(path: str, options: Options) -> Any:
    """Dask cuts the file at line ends, and the single-machine parser reads each block."""
    with open_text(path, options.skip_rows) as text:
        if has_banner(text):
            raise ValueError(_REFUSAL)
        layout = read_layout(text, options, is_known_header=name_both_ends)
    if not layout.sample:
        raise ValueError("the file holds no edges")
    ends, codec = _choose_columns(layout)[:2], infer_compression(path)
    if not all(map(layout.holds_numbers, ends)):
        raise ValueError(_REFUSAL)
    cells = (cell for row in layout.sample for end in ends for cell in row.cells[end : end + 1])
    dtype = np.dtype(
        np.uint64 if any(cell.isdecimal() and int(cell) >= 2**63 for cell in cells) else np.int64
    )
    _, (blocks,) = read_bytes(
        path, b"\n", blocksize=None if codec else _BLOCK_BYTES, sample=False, compression=codec
    )
    parse = dask.delayed(partial(_parse_block, layout, ends, dtype))
    return da.concatenate([da.from_delayed(parse(*each), (math.nan, 2), dtype) for each in enumerate(blocks)])


def _parse_block(layout: Layout, ends: list[int], dtype: Any, number: int, data: bytes) -> Array:
    text = Text(io.BytesIO(data))
    if number == 0:
        text.skip_through(layout.sample[0].line - 1)
        if next(text.peek(), None) is None:  # the next block would take the skipped lines for edges
            raise ValueError(f"on a cluster the edges must start within {_BLOCK_BYTES:,} bytes of the top")
    try:
        columns = read_columns(text, layout, [id_column(layout, end) for end in ends])
    except LineError as error:
        raise ValueError(f"part {number + 1} of the file, {error}" if number else str(error)) from None
    ids = settle([Ids(chunks, are_names=False) for chunks in columns], allow_fractions=False)
    if not isinstance(ids[0], np.ndarray):
        raise ValueError(_REFUSAL)
    edges = np.stack(ids, axis=1)
    if ((edges < 0) != (edges.astype(dtype) < 0)).any():
        raise ValueError(f"an id does not fit {dtype}, which the first rows call for")
    return edges.astype(dtype)
