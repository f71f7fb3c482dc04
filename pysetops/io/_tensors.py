"""Reading and writing sparse tensors, as FROSTT text or Matrix Market."""

import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops._keys import to_device, to_numpy
from pysetops.io import _frostt, _matrix_market
from pysetops.io._errors import FileError, naming
from pysetops.io._formats import BINARY_FORMATS
from pysetops.io._frostt import Entries, Shape
from pysetops.io._input import FilePath, Source, name_of, open_input
from pysetops.io._layout import take_remarks
from pysetops.io._options import Options
from pysetops.io._output import open_output
from pysetops.io._sums import summed
from pysetops.tensors.tensor import SparseTensor


def read_tensor(
    path: Source,
    *,
    shape: Sequence[int] | None = None,
    has_values: bool = True,
    index_base: int | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    encoding: str | None = None,
    device: str = "cpu",
) -> SparseTensor:
    """Read a sparse tensor from FROSTT text (coordinates, then the value) or Matrix Market.

    Parameters
    ----------
    path : str, path-like or file object
        The file, or ``"-"`` for standard input. It may be compressed with gzip, bzip2, xz or Zstandard.
    shape : sequence of int, optional
        By default the shape that the file declares, or else the smallest that holds its coordinates.
    has_values : bool
        False if every number on a line is a coordinate. Each line then has the value 1.0.
    index_base : {0, 1}, optional
        What FROSTT coordinates count from. By default 0 if any of them is 0, and otherwise 1.
    header, skip_rows, encoding
        As for `read_graph`.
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
    options = Options(
        shape=shape,
        has_values=has_values,
        index_base=index_base,
        header=header,
        skip_rows=skip_rows,
        encoding=encoding,
    )
    return read_tensors([path], options, device)[0]


def read_tensors(paths: Sequence[Source], options: Options, device: str) -> list[SparseTensor]:
    """Tensors to be combined. A file that declares no shape takes one that holds all of them.

    Its own smallest shape would differ from the others' by chance, and an axis that happens to use only
    its first index would broadcast.
    """
    given = None if options.shape is None else tuple(map(operator.index, options.shape))
    files = [_read_entries(path, options) for path in paths]
    tensors = []
    for path, (coords, values, declared, base) in zip(paths, files, strict=True):
        alike = [_extent(other) for other in files if len(other.coords) == len(coords)]
        shape = given or declared or tuple(map(max, zip(*alike, strict=True)))
        values = np.ones(coords.shape[1]) if values is None or not options.has_values else values
        with naming(name_of(path)):
            if base is None and any(other.index_base == 0 for other in files):
                raise FileError(
                    "another file counts from 0, and this one has no 0 to show that it does too",
                    None,
                    ("index_base", 0),
                )
            tensors.append(
                summed(partial(_build, to_device(coords, device), shape, device), values, "values")
            )
    return tensors


def _build(coords: Any, shape: Shape, device: str, values: NDArray[Any]) -> SparseTensor:
    return SparseTensor(coords, to_device(values, device), shape)


def _extent(entries: Entries) -> Shape:
    return entries.shape or tuple(int(last) + 1 for last in entries.coords.max(axis=1))


def _read_entries(path: Source, options: Options) -> Entries:
    with open_input(path, options) as source:
        if source.format in BINARY_FORMATS.values():
            raise FileError(f"a tensor is read from FROSTT text or Matrix Market, not from {source.format}")
        text = source.text()
        remarks = take_remarks(text, options)
        if not _matrix_market.is_matrix(text, remarks, source.format):
            return _frostt.read_frostt(text, remarks, options)
        declared, coords, values = _matrix_market.read_matrix(text, remarks)
        return Entries(coords, values, declared)


def write_tensor(t: SparseTensor, path: FilePath) -> None:
    """Write a tensor as FROSTT text, or as Matrix Market if the extension is ``.mtx``.

    Values read back exactly, and the file appears whole or not at all.

    Parameters
    ----------
    t : SparseTensor
    path : str or path-like
        The file, or ``"-"`` for standard output. A last ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "small.tns")
    ...     write_tensor(SparseTensor([[0], [2]], [0.1], (4, 5)), path)
    ...     path.read_text().splitlines()
    ['# shape 4 5', '# dtype float64', '# nnz 1', '1 3 0.1']
    """
    if not isinstance(t, SparseTensor):
        raise TypeError(f"t must be a SparseTensor, not {type(t).__name__}")
    coords, values = to_numpy(t.coords), to_numpy(t.values)
    with open_output(path, ["edges", "mtx"]) as (stream, format):
        if format != "mtx":
            _frostt.write_frostt(stream, coords, values, t.shape)
        elif len(t.shape) == 2:
            matrix = _matrix_market.Matrix((t.shape[0], t.shape[1]), coords, values)
            _matrix_market.write_matrix(stream, matrix, "general")
        else:
            raise FileError(f"Matrix Market holds two axes, not {len(t.shape)}; write .tns instead")
