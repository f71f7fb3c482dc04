"""Reading and writing graphs, in the format that the file's name or first line gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

import pysetops
from pysetops._keys import to_numpy
from pysetops.io import _binary, _matrix_market, _metis
from pysetops.io._edge_list import read_edge_list
from pysetops.io._edges import Edges, edges_of_matrix
from pysetops.io._options import Options
from pysetops.io._streams import FORMAT_OF_SUFFIX, FilePath, naming, open_output, suffix_of
from pysetops.io._text import Text, open_text
from pysetops.io._writing import write_table

_FORMATS = ("edges", *dict.fromkeys(FORMAT_OF_SUFFIX.values()))


def read_graph(
    path: FilePath,
    *,
    columns: Sequence[int | str] | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    delimiter: str | None = None,
    comments: bool | None = None,
    as_text: bool = False,
    format: str | None = None,
    device: str = "cpu",
) -> "pysetops.Graph":
    """Read a graph from an edge list, Matrix Market, METIS, Parquet, ``.npy`` or SciPy ``.npz``.

    Parameters
    ----------
    path : str or path-like
        The file, or ``"-"`` for standard input. Text may be compressed with gzip, bzip2 or xz.
    columns : sequence of int or str, optional
        The source, the target and optionally the weight, by name or by position from 0.
    header : bool, optional
        Whether an edge list starts with a row of column names. By default the file decides.
    skip_rows : int
        The number of lines to pass over at the top.
    delimiter : str, optional
        The character between cells, where ``" "`` stands for any run of spaces and tabs.
    comments : bool, optional
        Whether lines that start with ``#`` or ``%`` are comments. By default they are, and one that
        could be an edge between names is an error.
    as_text : bool
        Read the ids in a text file as names even where they look like numbers.
    format : {"edges", "mtx", "metis", "parquet", "npy", "npz"}, optional
        By default the Matrix Market banner or else the extension decides.
    device : {"cpu", "cuda"}
        Where to build the graph.

    Returns
    -------
    Graph
        An edge list's ids are in its ``labels``.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous. The message names the file, the line and the cause.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "friends.csv")
    ...     _ = path.write_text("source,target\\nann,bob\\nbob,cy\\n")
    ...     graph = read_graph(path)
    >>> graph.labels.tolist(), graph.num_edges
    (['ann', 'bob', 'cy'], 2)
    """
    options = Options(columns, header, skip_rows, delimiter, comments, as_text)
    edges = read_edges(path, options, format)
    with naming(path):
        return edges.to_graph(device)


def read_edges(path: FilePath, options: Options, format: str | None, *, weighted: bool = True) -> Edges:
    """The file's edges on the host. Without `weighted`, weights are neither parsed nor checked."""
    if format not in (None, *_FORMATS):
        raise ValueError(f"format must be one of {', '.join(_FORMATS)}, not {format!r}")
    named = format or FORMAT_OF_SUFFIX.get(suffix_of(path), "edges")
    with naming(path):
        if named == "parquet":
            return _binary.read_parquet_edges(path, options, weighted)
        if named == "npy":
            return _binary.read_npy_edges(path, options, weighted)
        if named == "npz":
            options.refuse_columns("SciPy's .npz")
            return _binary.read_npz_edges(path, weighted)
        with open_text(path, options.skip_rows) as text:
            is_matrix = format is None and _matrix_market.has_banner(text)
            return _read_text(text, "mtx" if is_matrix else named, options, weighted)


def _read_text(text: Text, format: str, options: Options, weighted: bool) -> Edges:
    if format == "edges":
        return read_edge_list(text, options, weighted)
    options.refuse_columns("Matrix Market or METIS")
    if format == "metis":
        return _metis.read_metis(text, weighted)
    matrix = _matrix_market.read_matrix(text, undirected=True, with_values=weighted)
    return replace(edges_of_matrix(*matrix), first_number=1)


def write_graph(g: "pysetops.Graph", path: FilePath) -> None:
    """Write a graph in the format of the file's extension. The file appears whole or not at all.

    Edge lists (text, ``.parquet``, ``.npy``) keep labels, and list a node without edges as a loop,
    which `read_graph` turns back into that node. Matrices (``.mtx``, ``.graph``, ``.npz``) number
    the nodes in the order of their labels.

    Parameters
    ----------
    g : Graph
    path : str or path-like
        The file, or ``"-"`` for standard output. A further ``.gz``, ``.bz2`` or ``.xz`` compresses text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "path.csv")
    ...     write_graph(pysetops.Graph([0, 2], [1, 1]), path)
    ...     path.read_text().split()
    ['source,target', '0,1', '1,2']
    """
    if not isinstance(g, pysetops.Graph):
        raise TypeError(f"g must be a Graph, not {type(g).__name__}")
    write_edges(g, path, keep_isolated=True)


def write_edges(graph: "pysetops.Graph", path: FilePath, *, keep_isolated: bool) -> None:
    edges, nodes = to_numpy(graph.edges), graph.num_nodes
    weights = None if graph.weights is None else to_numpy(graph.weights)
    with naming(path), open_output(path) as stream:
        match FORMAT_OF_SUFFIX.get(suffix_of(path)):
            case "mtx":
                lower_triangle = _matrix_market.Matrix((nodes, nodes), edges[1], edges[0], weights)
                _matrix_market.write_matrix(stream, lower_triangle, "symmetric")
            case "metis":
                _metis.write_metis(stream, nodes, edges, weights)
            case "npz":
                _binary.write_npz(stream, graph)
            case _:
                loops = np.flatnonzero(to_numpy(graph.degrees) == 0) if keep_isolated else edges[0, :0]
                edges = np.concatenate([edges, [loops, loops]], axis=1)
                weights = None if weights is None else np.pad(weights, (0, len(loops)))
                _write_list(
                    stream, edges if graph.labels is None else graph.labels[edges], weights, suffix_of(path)
                )


def _write_list(stream: BinaryIO, ends: Any, weights: Any, suffix: str) -> None:
    if suffix == ".npy":
        _binary.write_npy_edges(stream, ends, weights)
    else:
        columns = {"source": ends[0], "target": ends[1]}
        write_table(stream, columns if weights is None else columns | {"weight": weights}, suffix)
