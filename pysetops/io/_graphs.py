"""Reading and writing graphs, in the format that the file's name or first line gives."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from pysetops._keys import to_numpy
from pysetops.graphs.graph import Graph
from pysetops.io import _dimacs, _matrix_market, _metis, _networkx, _numpy, _parquet, _sif
from pysetops.io._edge_list import EdgeList
from pysetops.io._edges import Edges, edges_of_matrix
from pysetops.io._errors import FileError, naming
from pysetops.io._formats import BINARY_FORMATS, EDGE_LIST_HEADER, SUFFIXES, format_of, suffix_of
from pysetops.io._input import FilePath, Input, Source, name_of, open_input
from pysetops.io._layout import take_remarks
from pysetops.io._options import Options
from pysetops.io._output import open_output
from pysetops.io._text import Line, Text
from pysetops.io._writing import write_table

# How each format starts, after any comments, for a file whose name says nothing.
_OPENINGS = {
    "graphml": rb"(?s)<(?:[?!].{0,4000}?<)?graphml\b",
    "gexf": rb"(?s)<(?:[?!].{0,4000}?<)?gexf\b",
    "gml": rb"(?:(?:Creator|Version) .*\n)*+\s*+graph\s*+\[",
    "pajek": rb"(?i)\*(?:vertices\s+\d|network\b)",
    "dimacs": rb"(?:(?:c\b.*)?\r?\n)*+p [a-z]+ +\d+ +\d+\s",
}
_WITH_ATTRIBUTES = re.compile(rb"([^{\r\n]++)\{(?:'[^\r\n]*)?\}[ \t]*(?:[\r\n]|\Z)")  # 0 1 {'weight': 2}


def read_graph(
    path: Source,
    *,
    columns: Sequence[int | str] | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    delimiter: str | None = None,
    comments: bool | None = None,
    as_text: bool = False,
    encoding: str | None = None,
    format: str | None = None,
    device: str = "cpu",
) -> Graph:
    """Read a graph from a table of edges, a sparse matrix, or one of the common graph formats.

    Parameters
    ----------
    path : str, path-like or file object
        A file, a folder of Parquet files, or ``"-"`` for standard input. Text may be compressed with gzip,
        bzip2, xz or Zstandard.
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
    encoding : str, optional
        The encoding of text that is neither UTF-8 nor UTF-16 with a byte order mark, such as ``"cp1252"``.
    format : str, optional
        One of "edges", "mtx", "metis", "dimacs", "sif", "graphml", "gml", "gexf", "pajek", "adjlist",
        "parquet", "npy" and "npz". By default the file's start or else its extension decides.
    device : {"cpu", "cuda"}
        Where to build the graph.

    Returns
    -------
    Graph
        An edge list's ids are in its ``labels``.

    Raises
    ------
    ValueError
        If the file is malformed or ambiguous. The message names the file, the line, the cause and any
        option that settles it.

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
    options = Options(
        columns=columns, header=header, skip_rows=skip_rows, delimiter=delimiter, comments=comments
    )
    edges = read_edges(path, replace(options, as_text=as_text, encoding=encoding, format=format))
    with naming(name_of(path)):
        return edges.to_graph(device)


def read_edges(path: Source, options: Options, *, weighted: bool = True) -> Edges:
    """The file's edges on the host. Without `weighted`, weights are neither parsed nor checked."""
    with open_graph(path, options, weighted) as (source, format, text, remarks):
        if options.columns is not None and format in ("mtx", "metis", "dimacs", "sif", "npz"):
            raise FileError(f"columns cannot be chosen in the {format} format")
        if text is None:
            if format != "parquet":
                return (_numpy.read_npy_edges if format == "npy" else _numpy.read_npz_edges)(source, weighted)
            table = _parquet.Table.open(source)
            return table.edges(table.edge_columns(options.columns), weighted)
        match format:
            case "edges":
                return EdgeList.find(text, remarks, source.options).read_whole(text, weighted)
            case "mtx":
                matrix = _matrix_market.read_matrix(text, remarks, for_graph=True, with_values=weighted)
                return replace(edges_of_matrix(*matrix), first_number=1)
            case "metis":
                return _metis.read_metis(text, weighted)
            case "dimacs":
                return _dimacs.read_dimacs(text, weighted)
            case "sif":
                return _sif.read_sif(text, options)
        return _networkx.read_with_networkx(text, format, options, weighted)


@contextmanager
def open_graph(
    path: Source, options: Options, weighted: bool
) -> Iterator[tuple[Input, str, Text | None, list[Line]]]:
    """The file and its format, and for text also the comments at its top and what follows them."""
    if options.format not in (None, *SUFFIXES):
        raise ValueError(f"format must be one of {', '.join(SUFFIXES)}, not {options.format!r}")
    with open_input(path, options) as source:
        if (format := source.format) in BINARY_FORMATS.values():
            yield source, format, None, []
            return
        text = source.text()
        if format == "pajek" and not re.search(rb"(?i)\*vertices", text.head()):  # .net is also a plain name
            format = "edges"
        remarks = take_remarks(text, options) if format in ("edges", "mtx", "metis") else []
        is_ours = any(remark.text.startswith(EDGE_LIST_HEADER) for remark in remarks[:1])
        head = b"" if is_ours else text.head()  # whose names may look like anything
        if options.format in (None, "mtx") and _matrix_market.is_matrix(text, remarks, format):
            format = "mtx"
        elif format == "mtx" or (format == "edges" and options.format is None):
            format = next((each for each, opening in _OPENINGS.items() if re.match(opening, head)), "edges")
        if format == "edges" and options.columns is None and (found := _WITH_ATTRIBUTES.match(head)):
            if weighted or len(found[1].split()) != 2:
                format = "edgelist"
            else:  # the table reader is far quicker than NetworkX
                ends_alone = replace(options, columns=(0, 1), header=False, delimiter=" ")
                source = replace(source, options=ends_alone)
        yield source, format, text, remarks


def write_graph(g: Graph, path: FilePath) -> None:
    """Write a graph in the format of the file's extension. The file appears whole or not at all.

    Edge lists (text, ``.parquet``, ``.npy``) keep labels, and list a node without edges as a loop,
    which `read_graph` turns back into that node. Matrices (``.mtx``, ``.graph``, ``.npz``) number
    the nodes in the order of their labels. NetworkX writes ``.graphml``, ``.gml``, ``.gexf``, ``.net``,
    ``.adjlist``, and ``.edgelist`` with weights.

    Parameters
    ----------
    g : Graph
    path : str or path-like
        The file, or ``"-"`` for standard output. A last ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "path.csv")
    ...     write_graph(Graph([0, 2], [1, 1]), path)
    ...     path.read_text().split()
    ['source,target', '0,1', '1,2']
    """
    if not isinstance(g, Graph):
        raise TypeError(f"g must be a Graph, not {type(g).__name__}")
    write_edges(g, path, keep_isolated=True)


def write_edges(graph: Graph, path: FilePath, *, keep_isolated: bool) -> None:
    """`write_graph`, with a choice of whether an edge list holds the nodes that have no edges."""
    edges, nodes, format = to_numpy(graph.edges), graph.num_nodes, format_of(os.fsdecode(path))
    weights = None if graph.weights is None else to_numpy(graph.weights)
    has_attributes = weights is not None and suffix_of(os.fsdecode(path)) == ".edgelist" and graph.num_edges
    if format in ("edges", "parquet", "npy") and not has_attributes:
        loops = np.flatnonzero(to_numpy(graph.degrees) == 0) if keep_isolated else edges[0, :0]
        edges = np.concatenate([edges, [loops, loops]], axis=1)
        edges = edges if graph.labels is None else graph.labels[edges]
        weights = None if weights is None else np.pad(weights, (0, len(loops)))
        if format != "npy":
            columns = {"source": edges[0], "target": edges[1]}
            return write_table(columns if weights is None else columns | {"weight": weights}, path)
    with open_output(path, [each for each in SUFFIXES if each not in ("dimacs", "sif")]) as (stream, _):
        match format:
            case "mtx":
                lower_triangle = _matrix_market.Matrix((nodes, nodes), edges[::-1], weights)
                _matrix_market.write_matrix(stream, lower_triangle, "symmetric")
            case "metis":
                _metis.write_metis(stream, nodes, edges, weights)
            case "npy":
                _numpy.write_npy_edges(stream, edges, weights)
            case "npz":
                _numpy.write_npz(stream, graph)
            case _:
                _networkx.write_with_networkx(stream, graph, "edgelist" if has_attributes else format)
