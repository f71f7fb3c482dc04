"""Reading and writing sparse tensors, as FROSTT text or Matrix Market."""

import operator
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import pysetops
from pysetops._keys import to_device, to_numpy
from pysetops.io import _cells, _matrix_market, _names
from pysetops.io._cells import Cells, Column
from pysetops.io._layout import Layout, read_layout
from pysetops.io._options import Options
from pysetops.io._rows import read_columns
from pysetops.io._streams import FORMAT_OF_SUFFIX, FilePath, LineError, naming, open_output, suffix_of
from pysetops.io._text import Text, open_text
from pysetops.io._writing import write_rows

_DTYPES = r"bool|u?int(?:8|16|32|64)|float(?:16|32|64)|complex(?:64|128)"
_LONGEST_AXIS = 2**63 - 1

Shape = tuple[int, ...]


class _Entries(NamedTuple):
    coords: NDArray[Any]
    values: NDArray[Any] | None
    shape: Shape | None


def read_tensor(
    path: FilePath,
    *,
    shape: Sequence[int] | None = None,
    has_values: bool = True,
    skip_rows: int = 0,
    device: str = "cpu",
) -> "pysetops.SparseTensor":
    """Read a sparse tensor from FROSTT text (coordinates from 1, then the value) or Matrix Market.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input. It may be compressed with gzip, bzip2 or xz.
    shape : sequence of int, optional
        By default the shape that the file declares, or else the smallest that holds its coordinates.
    has_values : bool
        False if every number on a line is a coordinate. Each line then has the value 1.0.
    skip_rows : int
        The number of lines to pass over at the top.
    device : {"cpu", "cuda"}
        Where to build the tensor.

    Returns
    -------
    SparseTensor
        With the values of repeated coordinates summed.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "small.tns")
    ...     _ = path.write_text("1 1 2 0.5\\n3 1 1 4.0\\n")
    ...     tensor = read_tensor(path)
    >>> tensor.shape, tensor.values.tolist()
    ((3, 1, 2), [0.5, 4.0])
    """
    (tensor,) = read_factors([path], shape, has_values, skip_rows, device)
    return tensor


def read_factors(
    paths: Sequence[FilePath], shape: Sequence[int] | None, has_values: bool, skip_rows: int, device: str
) -> list["pysetops.SparseTensor"]:
    """Tensors to be multiplied. A file that declares no shape takes one that holds all of them.

    Its own smallest shape would differ from the others' by chance, and an axis that happens to use only
    its first index would broadcast.
    """
    given = None if shape is None else tuple(map(operator.index, shape))
    files = [_read_entries(path, given, has_values, Options(skip_rows=skip_rows)) for path in paths]
    tensors = []
    for path, (coords, values, declared) in zip(paths, files, strict=True):
        alike = [_extent(other) for other in files if len(other.coords) == len(coords)]
        found = given or declared or tuple(map(max, zip(*alike, strict=True)))
        values = np.ones(coords.shape[1]) if values is None or not has_values else values
        with naming(path):
            tensors.append(pysetops.SparseTensor(to_device(coords, device), to_device(values, device), found))
    return tensors


def _extent(entries: _Entries) -> Shape:
    return entries.shape or tuple(int(last) + 1 for last in entries.coords.max(axis=1))


def _read_entries(path: FilePath, shape: Shape | None, has_values: bool, options: Options) -> _Entries:
    with naming(path), open_text(path, options.skip_rows) as text:
        if _is_matrix(path) or _matrix_market.has_banner(text):
            declared, row, col, values = _matrix_market.read_matrix(text)
            return _Entries(np.stack([row, col]), values, declared)
        return _read_frostt(text, read_layout(text, options), shape, has_values)


def _is_matrix(path: FilePath) -> bool:
    return FORMAT_OF_SUFFIX.get(suffix_of(path)) == "mtx"


def _read_frostt(text: Text, layout: Layout, shape: Shape | None, has_values: bool) -> _Entries:
    if shape is None and (declared := _remark(layout, "shape", r"[(\[]?\d[\d\s,x]*[)\]]?")):
        shape = tuple(map(int, re.findall(r"\d+", declared)))
    width = _entry_width(layout)
    sizes = shape or (_LONGEST_AXIS,) * (width - has_values)
    if not layout.sample and shape is None:
        raise ValueError("the file holds no entries; if the tensor is empty, pass `shape`")
    if not sizes:
        raise LineError(layout.first_row.line, "an entry needs coordinates and a value, in that order")
    if layout.sample and len(sizes) != width - has_values:
        hint = "; if all are coordinates, pass `has_values=False`" if len(sizes) == width else ""
        cause = f"the row has {width} numbers, but the shape has {len(sizes)} axes"
        raise LineError(layout.first_row.line, cause + hint)
    dtype = _remark(layout, "dtype", _DTYPES)
    columns = [Column(axis, _cells.indices(size)) for axis, size in enumerate(sizes)]
    if has_values:
        columns.append(_value_column(layout, len(sizes), dtype))
    chunks = read_columns(text, layout, columns)
    coords = np.stack([_cells.join(axis, np.int64) for axis in chunks[: len(sizes)]])
    if (count := _remark(layout, "nnz", r"\d+")) and int(count) > coords.shape[1]:
        raise ValueError(f"the header declares {count} entries, but the file holds {coords.shape[1]}")
    return _Entries(coords, _cells.join(chunks[-1], dtype) if has_values else None, shape)


def _remark(layout: Layout, name: str, pattern: str) -> str | None:
    found = (re.fullmatch(rf"\s*#\s*{name}[\s:=]+({pattern})\s*", line.text) for line in layout.remarks)
    return next((match[1] for match in found if match), None)


def _entry_width(layout: Layout) -> int:
    """Columns after one that a header calls the value are no part of the tensor."""
    value = _names.find("val|values?", layout.names or ())
    return layout.first_row.width if value is None else value + 1


def _value_column(layout: Layout, position: int, dtype: str | None) -> Column:
    if dtype is None:
        return Column(position, _cells.numbers, layout.likely_type(position))
    kind = np.dtype(dtype).kind

    def convert(cells: Cells) -> NDArray[Any]:
        if kind in "cf":
            return _cells.complexes(cells) if kind == "c" else _cells.reals(cells)
        values = _cells.integers(cells)
        _cells.refuse(cells, values.astype(dtype) != values, f"does not fit the declared dtype {dtype}")
        return values

    return Column(position, convert, float if kind in "cf" else int)


def write_tensor(t: "pysetops.SparseTensor", path: FilePath) -> None:
    """Write a tensor as FROSTT text, or as Matrix Market if the extension is ``.mtx``.

    Values read back exactly, and the file appears whole or not at all.

    Parameters
    ----------
    t : SparseTensor
    path : str or path-like
        The file, or ``"-"`` for standard output. A further ``.gz``, ``.bz2`` or ``.xz`` compresses it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "small.tns")
    ...     write_tensor(pysetops.SparseTensor([[0], [2]], [0.1], (4, 5)), path)
    ...     path.read_text().splitlines()
    ['# shape 4 5', '# dtype float64', '# nnz 1', '1 3 0.1']
    """
    if not isinstance(t, pysetops.SparseTensor):
        raise TypeError(f"t must be a SparseTensor, not {type(t).__name__}")
    coords, values = to_numpy(t.coords), to_numpy(t.values)
    with naming(path), open_output(path) as stream:
        if (suffix := suffix_of(path)) in FORMAT_OF_SUFFIX and not _is_matrix(path):
            raise ValueError(f"a tensor is written as .tns or .mtx, not as {suffix}")
        if not _is_matrix(path):
            stream.write(
                f"# shape {' '.join(map(str, t.shape))}\n# dtype {values.dtype}\n# nnz {t.nnz}\n".encode()
            )
            write_rows(stream, [*(coords + 1), values], " ")
        elif len(t.shape) == 2:
            matrix = _matrix_market.Matrix((t.shape[0], t.shape[1]), coords[0], coords[1], values)
            _matrix_market.write_matrix(stream, matrix, "general")
        else:
            raise ValueError(f"Matrix Market holds two axes, not {len(t.shape)}; write .tns instead")
