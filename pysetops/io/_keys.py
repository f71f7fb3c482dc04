"""Reading and writing lists of keys."""

import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops import _keys as _arrays
from pysetops.io import _binary, _names
from pysetops.io._arrow import to_numpy
from pysetops.io._cells import Cells, is_text
from pysetops.io._dialect import NUMBER, WHOLE_LINE, is_content
from pysetops.io._ids import Ids, as_names, id_column, settle, widened
from pysetops.io._layout import ambiguous_header, read_layout
from pysetops.io._options import Options
from pysetops.io._rows import read_columns
from pysetops.io._streams import FilePath, naming, open_output, suffix_of
from pysetops.io._text import Text, open_text
from pysetops.io._writing import write_table

_TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def read_keys(
    path: FilePath,
    *,
    column: int | str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    delimiter: str | None = None,
    comments: bool | None = None,
    as_text: bool = False,
    device: str = "cpu",
) -> Any:
    """Read keys, in the file's order, from text, Parquet or ``.npy``.

    Text holds a key on each line, a table with a column of keys, or one line of numbers.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input. Text may be compressed with gzip, bzip2 or xz.
    column : int or str, optional
        The column of keys, by name or by position from 0. By default the one named ``id`` or
        ``key``, or else the first.
    header, skip_rows, delimiter, comments, as_text
        As for `read_graph`. ``delimiter="\\n"`` takes each whole line as a key.
    device : {"cpu", "cuda"}
        Where to put the keys. Names stay on the CPU.

    Returns
    -------
    array
        From text: int64, uint64, float64 or strings, whichever first holds every key exactly.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ids.txt")
    ...     _ = path.write_text("9007199254740993\\n7\\n")
    ...     read_keys(path).tolist()
    [9007199254740993, 7]
    """
    options = Options(None if column is None else [column], header, skip_rows, delimiter, comments, as_text)
    (keys,) = read_key_files([path], options)
    if not is_text(keys):
        return _arrays.to_device(np.require(keys, requirements="W"), device)
    if device != "cpu":
        raise ValueError(f"{path}: the keys are names, which only the CPU holds")
    return to_numpy(keys)


def read_key_files(paths: Sequence[FilePath], options: Options) -> list[Cells]:
    """Keys that can be compared across the files: all NumPy arrays of numbers, or all chunked Arrow text."""
    files = [_read_file(path, options) for path in paths]
    settled = iter(settle([file for file in files if isinstance(file, Ids)], allow_fractions=True))
    keys = [next(settled) if isinstance(file, Ids) else file for file in files]
    if any(map(is_text, keys)):
        return [column if is_text(column) else as_names([column]) for column in keys]
    return [
        widened(column) if isinstance(file, Ids) else column for file, column in zip(files, keys, strict=True)
    ]


def _read_file(path: FilePath, options: Options) -> Ids | NDArray[Any]:
    """An array where the file gives a dtype of numbers, which is kept."""
    with naming(path):
        match suffix_of(path):
            case ".parquet":
                choose = lambda names: [_names.key_column(options.columns, names, len(names))]  # noqa: E731
                (keys,) = _binary.read_parquet(path, choose)
            case ".npy":
                keys = _binary.read_npy_keys(path, options)
            case suffix:
                with open_text(path, options.skip_rows) as text:
                    return _read_text(text, options, _TABLE_DELIMITERS.get(suffix, WHOLE_LINE))
    return Ids([keys], are_names=True) if is_text(keys) else keys


def _read_text(text: Text, options: Options, default_delimiter: str) -> Ids:
    if options.columns is None and options.delimiter is None and not options.header:
        text = _one_number_per_line(text)

    def is_known(cells: Sequence[str]) -> bool:  # in a plain list, "key" is a word like any other
        is_table = len(cells) > 1 or default_delimiter != WHOLE_LINE
        return is_table and _names.find(_names.KEY_HEADER, cells) is not None

    layout = read_layout(text, options, default_delimiter=default_delimiter, is_known_header=is_known)
    first = layout.first_row
    position = _names.key_column(options.columns, layout.names, first.width) if first.cells else 0
    column = id_column(layout, position)
    in_doubt = options.header is None and layout.header is None and layout.delimiter != WHOLE_LINE
    if in_doubt and first.cells and column.holds_names and not re.match(r"[-+']?\d", first.cells[position]):
        raise ambiguous_header(first)
    (chunks,) = read_columns(text, layout, [column])
    return Ids(chunks, column.holds_names and bool(chunks))


def _one_number_per_line(text: Text) -> Text:
    """Posting lists are often published as a single line of numbers."""
    lines = list(islice(filter(is_content, text.peek()), 2))
    if len(lines) != 1 or not re.match(rf'\s*("{NUMBER}"|{NUMBER})[\s,;]', lines[0].text):
        return text
    cells = re.sub(r"[\s,;]+", "\n", lines[0].text)
    return Text(io.BytesIO(cells.encode(errors="replace"))) if re.fullmatch(r'[-+.\deE"\n]*', cells) else text


def write_keys(keys: Any, path: FilePath) -> None:
    """Write keys as text, ``.csv``, ``.tsv``, ``.parquet`` or ``.npy``. The file appears whole or not at all.

    Parameters
    ----------
    keys : array or SortedSet
        Numbers or strings along one axis, on any device.
    path : str or path-like
        The file, or ``"-"`` for standard output. A further ``.gz``, ``.bz2`` or ``.xz`` compresses text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ids.txt")
    ...     write_keys([3, 5, 8], path)
    ...     path.read_text().split()
    ['3', '5', '8']
    """
    values = _arrays.to_numpy(keys.to_array() if hasattr(keys, "to_array") else keys)
    if values.ndim != 1:
        raise ValueError(f"keys must have one axis, not shape {values.shape}")
    if values.dtype.kind not in "biufmMOTU":
        raise TypeError(f"keys must be real numbers, times or strings, not {values.dtype}")
    write_key_column(values, path)


def write_key_column(keys: Cells, path: FilePath) -> None:
    with naming(path), open_output(path) as stream:
        if suffix_of(path) == ".npy":
            _binary.write_npy(stream, to_numpy(keys) if is_text(keys) else keys)
        else:
            write_table(stream, {"key": keys}, suffix_of(path), header=False)
