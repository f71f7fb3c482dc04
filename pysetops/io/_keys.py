"""Reading and writing lists of keys."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops import _keys as _arrays
from pysetops.io import _columns, _numpy, _parquet
from pysetops.io._arrow import Cells, compute, is_text, to_arrow, to_numpy
from pysetops.io._errors import FileError, naming
from pysetops.io._formats import suffix_of
from pysetops.io._ids import Ids, as_names, composed, encode, id_column, settle
from pysetops.io._input import FilePath, Source, name_of, open_input
from pysetops.io._layout import Layout, find_layout, header_in_doubt, take_remarks
from pysetops.io._options import Options
from pysetops.io._sample import NUMBER, WHOLE_LINE, column_of
from pysetops.io._table import TEXT, read_columns
from pysetops.io._text import Text
from pysetops.io._writing import write_table

_TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_HEADING = r".*(id|key|name|mail|code|number|no|sku|symbol|address|url|date|time)s?"


class KeyFiles(NamedTuple):
    """The keys of several files as NumPy arrays that can be compared. Integers stand in for names."""

    keys: list[NDArray[Any]]
    names: Any = None

    def decode(self, keys: NDArray[Any]) -> Cells:
        """Ascending `keys` as what they stand for, ascending too. So only a result's names need sorting."""
        if self.names is None:
            return keys
        names = self.names.take(to_arrow(keys))
        return names.take(compute().sort_indices(names))


def read_keys(
    path: Source,
    *,
    column: int | str | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    delimiter: str | None = None,
    comments: bool | None = None,
    as_text: bool = False,
    encoding: str | None = None,
    device: str = "cpu",
) -> Any:
    """Read keys, in the file's order, from text, Parquet or ``.npy``.

    Text holds a key on each line, a table with a column of keys, or one line of numbers.

    Parameters
    ----------
    path : str, path-like or file object
        A file, a folder of Parquet files, or ``"-"`` for standard input. Text may be compressed with gzip,
        bzip2, xz or Zstandard.
    column : int or str, optional
        The column of keys, by name or by position from 0. By default the one named ``id`` or
        ``key``, or else the first.
    header, skip_rows, delimiter, comments, as_text, encoding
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
    options = Options(
        header=header, skip_rows=skip_rows, delimiter=delimiter, comments=comments, as_text=as_text
    )
    keys, _ = _read_file(
        path, replace(options, columns=None if column is None else [column], encoding=encoding)
    )
    (keys,) = _settled([keys])
    if not is_text(keys):
        return _arrays.to_device(np.require(keys, requirements="W"), device)
    if device != "cpu":
        raise ValueError(f"{name_of(path)}: the keys are names, which only the CPU holds")
    return to_numpy(keys)


def read_key_files(files: Sequence[tuple[Source, Options]]) -> KeyFiles:
    """Keys are compared as times if any file's type says so, as numbers if all are, and otherwise as names."""
    found, zones = zip(*(_read_file(*file) for file in files), strict=True)
    columns = list(found)
    times = [at for at, keys in enumerate(found) if isinstance(keys, np.ndarray) and keys.dtype.kind == "M"]
    for at, (path, _) in enumerate(files if times else ()):
        with naming(name_of(path)):
            columns[at] = _as_times(found[at], zones[at], zones[times[0]])
    columns = _settled(columns)
    if any(map(is_text, columns)):
        return KeyFiles(*encode([column if is_text(column) else as_names([column]) for column in columns]))
    dtype = max(columns, key=len).dtype  # an empty file has no say in the result's
    return KeyFiles([keys if len(keys) else np.empty(0, dtype) for keys in columns])


def _settled(files: Sequence[Any]) -> list[Cells]:
    settled = iter(settle([file for file in files if isinstance(file, Ids)], are_keys=True))
    return [next(settled) if isinstance(file, Ids) else file for file in files]


def _as_times(keys: Ids | NDArray[Any], zone: str | None, other_zone: str | None) -> NDArray[Any]:
    """Text in ISO 8601, in the coarsest unit that holds it."""
    if isinstance(keys, Ids):
        units = [pa.timestamp(unit, other_zone) for unit in ("s", "ms", "us", "ns")]
        for dtype in units if other_zone else [pa.date32(), *units]:
            with suppress(pa.ArrowInvalid):
                return to_numpy(as_names(keys.chunks).cast(dtype))
    elif keys.dtype.kind == "M" and (zone is None) == (other_zone is None):
        return keys
    kind = "with" if other_zone else "without"
    raise FileError(f"another file holds times {kind} a zone, so these keys must be too, as in ISO 8601")


def _read_file(path: Source, options: Options) -> tuple[Ids | NDArray[Any], str | None]:
    """The keys, as an array where the file gives a dtype other than text, and their time zone."""
    with open_input(path, options) as source:
        if source.format == "parquet":
            table = _parquet.Table.open(source)
            keys, dtype = table.cells(_columns.key_column(options.columns, table.names, len(table.names)))
        elif source.format == "npy":
            keys, dtype = _numpy.read_npy_keys(source), None
        elif source.format == "npz":
            raise FileError("keys are not read from a zip archive, such as .npz or .xlsx; save them as .csv")
        else:
            return _read_text(
                source.text(), options, _TABLE_DELIMITERS.get(suffix_of(source.name), WHOLE_LINE)
            ), None
    is_names = not isinstance(keys, Ids) and is_text(keys)
    return Ids([composed(keys)], are_names=True) if is_names else keys, getattr(dtype, "tz", None)


def _read_text(text: Text, options: Options, default_delimiter: str) -> Ids:
    remarks = take_remarks(text, options)
    if options.columns is None and options.delimiter is None and not options.header:
        text = _one_number_per_line(text)

    def is_known(cells: Sequence[str]) -> bool:  # in a plain list, "key" is a word like any other
        is_table = len(cells) > 1 or default_delimiter != WHOLE_LINE
        return is_table and bool(_columns.find(_columns.KEY_HEADER, cells))

    layout = find_layout(text, remarks, options, is_known, default_delimiter)
    first = layout.first_row
    column = id_column(
        layout, _columns.key_column(options.columns, layout.names, first.width) if first.cells else 0
    )
    is_open = options.header is None and layout.header is None and first.cells
    if is_open and column.kind == TEXT and _may_be_heading(layout, column.position):
        raise header_in_doubt(first)
    (chunks,) = read_columns(text, layout, [column])
    return Ids(chunks, column.kind == TEXT and bool(chunks))


def _may_be_heading(layout: Layout, position: int) -> bool:
    """In a table any word may be. In a plain list, it must lack a trait that all the keys below it share."""
    first, *below = column_of(layout.sample, position)
    if layout.delimiter != WHOLE_LINE:
        return not re.match(r"[-+']?\d", first) or (
            first == str(position) and bool(below) and not any(key[:1].isdigit() for key in below)
        )
    traits = (r"\d", "@", "/", r"\.", r"^[^a-z]*$")
    stands_out = any(
        not re.search(trait, first) and all(re.search(trait, key) for key in below) for trait in traits
    )
    is_word = re.fullmatch(r"[A-Za-z][A-Za-z _-]*", first) is not None and not layout.options.as_text
    return is_word and stands_out and len(below) >= (1 if _columns.find(_HEADING, [first]) else 5)


def _one_number_per_line(text: Text) -> Text:
    """Posting lists are often published as a single line of numbers."""
    line = text.head().strip()
    if line.translate(None, b'-+.0123456789eE" \t,;') or not re.match(
        rf'("{NUMBER}"|{NUMBER})[ \t,;]'.encode(), line[:99]
    ):
        return text
    cells = b"".join(text.blocks()).strip().translate(bytes.maketrans(b" \t,;", b"\n" * 4))
    return Text(io.BytesIO(cells).read)


def write_keys(keys: Any, path: FilePath) -> None:
    """Write keys as text, ``.csv``, ``.tsv``, ``.parquet`` or ``.npy``. The file appears whole or not at all.

    Parameters
    ----------
    keys : array or SortedSet
        Numbers or strings along one axis, on any device.
    path : str or path-like
        The file, or ``"-"`` for standard output. A last ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses text.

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
    write_table({"key": values}, path, header=False)
