"""DIMACS, SIF, and the formats that NetworkX reads and writes."""

import sys

import networkx as nx
import numpy as np
import pytest

import pysetops as ps

READERS = {
    ".graphml": nx.read_graphml,
    ".gml": nx.read_gml,
    ".gexf": nx.read_gexf,
    ".net": nx.read_pajek,
    ".edgelist": nx.read_edgelist,
}
PAJEK = '*Vertices 3\n1 "a b"\n2 c\n3 d\n'


def described(graph):
    names = np.arange(1, graph.num_nodes + 1) if graph.labels is None else graph.labels
    pairs = list(zip(*names[graph.edges].tolist(), strict=True))
    return graph.num_nodes, pairs if graph.weights is None else dict(
        zip(pairs, graph.weights.tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("name", "content", "nodes", "edges"),
    [
        ("g.col", "c a\nc\np edge 4 2\nn 1 9\ne 1 2\nc b\ne 3 2\n", 4, [(1, 2), (2, 3)]),
        ("g.clq", "p col 2 2\ne 1 2\n", 2, [(1, 2)]),
        ("g.gr", "p sp 3 3\na 1 2 7\na 2 1 7\na 2 3 8\n", 3, {(1, 2): 7, (2, 3): 8}),
        ("g.gr", "p tw 3 1\n1 3\n", 3, [(1, 3)]),
        ("g.txt", "c a\np edge 3 1\ne 1 3\n", 3, [(1, 3)]),
        ("g.sif", "a pp b c\n\nlone\n#d pd a\n", 5, [("#d", "a"), ("a", "b"), ("a", "c")]),
        ("g.sif", "a b\tis near\tc\t\n", 2, [("a b", "c")]),
        ("g.sif", "10 pp 9\n", 2, [(9, 10)]),
        ("g.mgraph", "2 1 010 2\n5 5 2\n5 5 1\n", 2, [(1, 2)]),
        ("g.adjlist", "# c\n1 2 3\n\n2 3\n4\n", 4, [(1, 2), (1, 3), (2, 3)]),
        ("g.adjlist", "C# F#\n", 2, [("C#", "F#")]),
        ("g.txt", "0 1 {}\n1 2 {'weight': 9, 'k': 'x y'}\n2 1 {'weight': 2}\n", 3, {(0, 1): 1, (1, 2): 9}),
        ("g.edgelist", "(0, 0)\t(0, 1)\t{}\n", 2, [("(0, 0)", "(0, 1)")]),
        ("g.net", f"% c\n{PAJEK}*Arcs\n1 2 5\n*Edges\n2 3 6\n", 3, {("a b", "c"): 5, ("c", "d"): 6}),
        ("g.net", "*Vertices 3\n*Edges\n1 2\n", 3, [(1, 2)]),
        ("g.net", f"{PAJEK}*Edgeslist\n1 2 3\n", 3, [("a b", "c"), ("a b", "d")]),
        ("g.net", "1 2\n", 2, [(1, 2)]),
        (
            "g.txt",
            f"graph [ node [ id 7 ] node [ id 8 ] {'edge [ source 7 target 8 value 3 ] ' * 2}]",
            2,
            {(7, 8): 3},
        ),
        (
            "g.gml",
            'graph [ node [ id 7 label "x" ] node [ id 8 label "x" ] edge [ source 7 target 8 ] ]',
            2,
            [(7, 8)],
        ),
        ("g.pq", "# source\ttarget\na b\t{}\n", 2, [("a b", "{}")]),
        ("g.graphml", "# source\ttarget\n1\t2\n", 2, [(1, 2)]),
        ("g.mtx", "% c\n4 4 2\n1 2 0.5\n3 1 4\n", 4, {(1, 2): 0.5, (1, 3): 4}),
        ("g.mtx", "2 1\n3 0\n", 4, [(0, 3), (1, 2)]),
        ("g.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n% 4 4 1\n2 1\n", 4, [(1, 2)]),
        (
            "g.mtx",
            "%%MatrixMarket matrix coordinate integer general\n% 4 4 2\n2 1 5\n3 4 6\n",
            4,
            {(1, 2): 5, (3, 4): 6},
        ),
        ("g.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 nan\n2 1 3\n", 2, {(1, 2): 3}),
    ],
)
@pytest.mark.usefixtures("_any_block_size")
def test_read(file, name, content, nodes, edges):
    assert described(ps.read_graph(file(content, name))) == (nodes, edges)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.col", "p edge 4 3\ne 1 2\n", "declares 3 edges, but the file holds 1"),
        ("g.col", "p edge 4 2\ne 1 2\nx 1 3\n", "line 3: 'x' starts neither"),
        ("g.col", "p edge 4 1\ne 1 5\n", "line 2: 5 is outside"),
        ("g.col", "1 2\n", "format='edges'"),
        ("g.col", f"p edge {2**40} 1\ne 1 2\n", "far more than"),
        ("g.sif", "a pp b\nc d\n", "line 2: a line must hold"),
        ("g.txt", "0 1 {'weight': 2}\n2\n", "needs two ids"),
        ("g.txt", "(0, 0) (0, 1) {}\n", "NetworkX cannot read"),
        ("g.txt", "(0, 0) (0, 1)\n(0, 1) (1, 1)\n", "in brackets"),
        ("g.net", f"{PAJEK}*Edges\n1 2\n*Partition p\n", "only one network"),
        ("g.net", "*Vertices 2\n1 a\n2 a\n*Edges\n1 2\n", "declares 2 vertices"),
        ("g.graphml", "<graphml", "NetworkX cannot read"),
        ("g.mtx", "4 4 3\n1 2 0.5\n3 1 4\n", "declares 3 entries"),
    ],
)
def test_refused(file, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        ps.read_graph(file(content, name))


@pytest.mark.parametrize(
    "labels", [[-3, 9, 10, 2**60 + 1], ["<&>", "Zo\u00eb", "a", "b"]], ids=["numbers", "names"]
)
@pytest.mark.parametrize("suffix", [*READERS, ".graphml.gz", ".adjlist"])
def test_written_files_read_back_here_and_in_networkx(tmp_path, suffix, labels):
    labels, weights = np.array(labels), None if suffix == ".adjlist" else [0.1, 2, 0]
    graph = ps.Graph.from_labels(labels[[0, 1, 3]], labels[[1, 2, 3]], weights)
    ps.write_graph(graph, path := tmp_path / f"g{suffix}")
    assert described(ps.read_graph(path)) == described(graph)
    if suffix in READERS:
        theirs = READERS[suffix](path)
        assert (len(theirs), theirs.size("weight")) == (4, 2.1)


@pytest.mark.parametrize("suffix", [".graphml", ".gexf", ".gml", ".net"])
def test_the_content_tells_the_format(tmp_path, suffix):
    ps.write_graph(ps.Graph([0, 1], [1, 2]), path := tmp_path / f"g{suffix}")
    assert ps.read_graph(path.rename(tmp_path / "g")).edges.tolist() == [[0, 1], [1, 2]]


def test_an_attribute_can_be_chosen_as_the_weight(tmp_path):
    nx.write_graphml(nx.Graph([(1, 2, {"cost": 4})]), path := tmp_path / "g.graphml")
    assert ps.read_graph(path).weights is None
    assert ps.read_graph(path, columns=("source", "target", "cost")).weights.tolist() == [4]


@pytest.mark.parametrize(("suffix", "weights"), [(".adjlist", None), (".edgelist", [2])])
def test_a_name_that_would_be_split_is_refused(tmp_path, suffix, weights):
    with pytest.raises(ValueError, match="'a b' would change"):
        ps.write_graph(ps.Graph.from_labels(["a b"], ["c"], weights), tmp_path / f"g{suffix}")


def test_without_networkx(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ImportError, match=r"pysetops\[networkx\]"):
        ps.read_graph(file("graph [ ]", "g.gml"))
