"""The formats that NetworkX reads and writes: GraphML, GML, GEXF, Pajek, adjacency lists and its edge lists."""

import io
import re
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from pysetops.graphs.graph import Graph
from pysetops.io import _cells, _columns
from pysetops.io._arrow import to_arrow
from pysetops.io._edges import Edges, edges_between
from pysetops.io._errors import FileError, shown
from pysetops.io._ids import untyped_ids
from pysetops.io._options import Options
from pysetops.io._text import Text

# The names that a format, or NetworkX's writer of it, would change.
_UNWRITABLE = {
    "adjlist": r"^$|[\s#]",
    "edgelist": r"^$|^%|[\s#]",
    "pajek": r'^$|["\'\\]|[^\S ]',
    "gml": r"^(\(\)|\[\])$",
}


def _networkx(format: str) -> Any:
    try:
        import networkx
    except ImportError:
        what = "an edge list with attributes in braces" if format == "edgelist" else f"the {format} format"
        raise ImportError(f'{what} needs NetworkX: pip install "pysetops[networkx]"') from None
    return networkx


def read_with_networkx(text: Text, format: str, options: Options, weighted: bool) -> Edges:
    nx, data = _networkx(format), b"".join(text.blocks())
    try:
        graph = _parse(nx, data, format, options)
    except (FileError, UnicodeError, MemoryError):
        raise
    except Exception as error:  # its parsers let through whatever they meet, from KeyError to StopIteration
        cure = ("delimiter", None) if format == "edgelist" else ("format", None)
        raise FileError(f"NetworkX cannot read it as {format} ({shown(str(error))})", None, cure) from None
    labels = dict(graph.nodes(data="label")) if format == "gml" else {}
    is_labelled = labels and len({str(label) for label in labels.values() if label is not None}) == len(graph)
    names = {node: str(labels[node] if is_labelled else node) for node in graph}
    rows: list[Any] = [*graph.edges(data=True), *((node, node, {}) for node in nx.isolates(graph))]
    ends = [to_arrow(np.array([names[row[end]] for row in rows], object)) for end in (0, 1)]
    weights, spare = _weights(rows, graph.graph.get("edge_default", {}), options) if weighted else (None, ())
    return replace(
        edges_between([untyped_ids(end, options.as_text) for end in ends], weights), spare_columns=spare
    )


def _parse(nx: Any, data: bytes, format: str, options: Options) -> Any:
    """Always as a multigraph, so that a repeated edge keeps its largest weight rather than its last."""
    if format in ("graphml", "gexf"):
        if options.encoding or re.match(
            rb"[^>]*(?i:utf-16)", data
        ):  # it is UTF-8 by now, whatever it declares
            data = re.sub(rb"\A<\?xml[^>]*>", b"", data)
        file = io.BytesIO(data)
        return nx.read_graphml(file, force_multigraph=True) if format == "graphml" else nx.read_gexf(file)
    if format == "gml":
        return nx.parse_gml(
            re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", data.decode(), count=1), label=None
        )
    marks = b"" if options.comments is False else b"%" if format == "pajek" else b"#"
    lines = [line.decode() for line in map(bytes.strip, data.splitlines()) if line and line[:1] not in marks]
    if format == "pajek":
        return _parse_pajek(nx, lines)
    if format == "adjlist":
        return nx.parse_adjlist(lines, comments="\0", delimiter=options.delimiter)
    delimiter = (options.delimiter or lines[0].partition("{")[0][-1]).strip(" ") or None
    if short := next((line for line in lines if len(line.split(delimiter)) < 2), None):  # which it would skip
        raise FileError(f"an edge needs two ids, but a row is {shown(short)}")
    return nx.parse_edgelist(lines, comments=None, delimiter=delimiter, create_using=nx.MultiGraph)


def _parse_pajek(nx: Any, lines: list[str]) -> Any:
    """NetworkX would misread lists of neighbours and further networks, and merge vertices that share a name."""
    start = next(at for at, line in enumerate(lines) if line.lower().startswith("*vertices"))
    count, section, body = int(lines[start].split()[1]), "", list[str]()
    for line in lines[start + 1 :]:
        first, *others = line.split()
        if first.startswith("*"):
            if not re.fullmatch(r"\*((edges|arcs)(list)?|matrix)", section := first.lower()):
                raise FileError(f"only one network is read, and it can have no section {shown(first)}")
            if not body and count <= 2 * len(lines) + 2**20:  # the vertices go by their numbers
                body = [f"{node} {node}" for node in range(1, count + 1)]
            body.append(section.removesuffix("list"))
        elif section and not others and not section.endswith(("list", "matrix")):
            raise FileError(f"an edge needs two ids, but a row is {shown(line)}")
        else:
            body += [f"{first} {other}" for other in others] if section.endswith("list") else [line]
    graph = nx.parse_pajek([f"*vertices {count}", *body])
    if len(graph) != count:
        raise FileError(
            f"the header declares {count} vertices, but the file has {len(graph)} different names"
        )
    return graph


def _weights(rows: list[Any], defaults: dict[str, Any], options: Options) -> tuple[Any, tuple[str, ...]]:
    """The edges are a table whose columns are "source", "target" and the attributes. A missing weight is 1."""
    values = defaults | {name: value for *_, attributes in rows for name, value in attributes.items()}
    names = ["source", "target", *(str(name) for name in values if name not in ("source", "target"))]
    if options.columns is None:
        chosen = _columns.find(_columns.WEIGHT, names)[:1]
    else:
        chosen = _columns.edge_columns(options.columns, names, len(names), []).positions[2:]
    if not chosen:
        spare = [name for name in names[2:] if isinstance(values.get(name), int | float) and name != "id"]
        return None, (*names[:2], spare[0]) if spare and options.columns is None else ()
    found = [attributes.get(names[chosen[0]], defaults.get(names[chosen[0]], 1)) for *_, attributes in rows]
    texts = [str(int(weight) if isinstance(weight, bool) else weight) for weight in found]
    return _cells.weights(to_arrow(np.array(texts, object))), ()


def write_with_networkx(stream: BinaryIO, g: Graph, format: str) -> None:
    nx = _networkx(format)
    if format == "adjlist" and g.weights is not None:
        raise FileError("an adjacency list has no room for weights; write .graphml or .csv instead")
    graph, unwritable = g.to_networkx(), re.compile(_UNWRITABLE.get(format, r"[\x00-\x08\x0b-\x1f]"))
    if (name := next((name for name in graph if unwritable.search(str(name))), None)) is not None:
        raise FileError(f"the name {shown(name)} would change in this format; write .parquet")
    for *_, attributes in graph.edges(data=True):
        if isinstance(weight := attributes.get("weight"), bool):
            attributes["weight"] = int(weight)
        elif (
            weight
            and format in ("pajek", "gexf", "edgelist")
            and not (float(weight) == weight and np.isfinite(weight))
        ):
            raise FileError(f"the weight {weight} would change in this format; write .parquet")
    if format == "edgelist":
        graph.add_edges_from([(node, node) for node in nx.isolates(graph)], weight=0)
    if format == "adjlist":  # write_adjlist would record the command line that ran this program
        stream.writelines(f"{line}\n".encode() for line in nx.generate_adjlist(graph))
    else:
        getattr(nx, f"write_{format}")(graph, stream)
