"""Matrix Market and METIS."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import pysetops as ps

pytestmark = pytest.mark.usefixtures("_any_block_size")

BANNER = "%%MatrixMarket matrix coordinate "
LOWER = np.array([[0, 0, 0, 0], [2, 0, 0, 0], [0, -3, 0, 0], [5, 0, 7, 0]])
DIAGONAL = np.diag([1, 0, 4, 0])


def described(graph):
    return graph.num_nodes, graph.edges.tolist(), None if graph.weights is None else graph.weights.tolist()


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize("scale", [1, 0.1, 0.5 + 2j])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_every_kind_that_scipy_writes(tmp_path, layout, scale, symmetry):
    lower = LOWER * scale
    upper = {"general": 2 * lower, "symmetric": lower, "skew-symmetric": -lower, "hermitian": lower.conj()}
    dense = lower + upper[symmetry].T + DIAGONAL * (symmetry != "skew-symmetric")
    scipy.io.mmwrite(path := tmp_path / "m.mtx", layout(dense), symmetry=symmetry)
    np.testing.assert_array_equal(ps.read_tensor(path).to_dense(), dense, strict=True)
    u, v = [0, 0, 1, 2], [1, 3, 2, 3]
    weights = None if dense.dtype.kind == "c" else np.maximum(dense[u, v], dense[v, u]).tolist()
    assert described(ps.read_graph(path)) == (4, [u, v], weights)


@pytest.mark.parametrize(
    "banner", ["%MatrixMarket matrix coordinate pattern symmetric", BANNER.upper() + "PATTERN GENERAL"]
)
def test_the_banner_decides_whatever_the_name(file, banner):
    graph = ps.read_graph(file(f"\ufeff{banner}\r\n% c\r\n\r\n 5 5 2\r\n2\t1\r\n% c\r\n  3   2 ", "m.txt"))
    assert described(graph) == (5, [[0, 1], [1, 2]], None)
    assert graph.labels is None


def test_repeats_are_summed_and_zeros_are_edges(file):
    path = file(BANNER + "real general\n3 3 3\n1 2 1.5D+01\n1 2 +.5\n2 3 0\n")
    assert described(ps.read_graph(path)) == (3, [[0, 1], [1, 2]], [15.5, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("pattern general\n3 3 5\n1 2\n2 3\n1 3\n", "declares 5 entries, but the file holds 3"),
        ("pattern general\n3 3 1\n1 2\n2 3\n", "declares 1 entries, but the file holds 2"),
        (f"pattern general\n3 3 {10**18}\n1 2\n", "more than memory holds"),
        (f"pattern general\n{2**31 - 1} {2**31 - 1} 1\n1 2\n", "far more than 1 entries"),
        ("pattern general\n3 3 2\n1 2\n4 1\n", "line 4: 4 is outside the indices 1 to 3"),
        ("pattern general\n3 3 1\n0 2\n", "line 3: 0 is outside"),
        ("pattern general\n3 4 1\n1 2\n", "must be square"),
        ("pattern symmetric\n3 4 1\n1 2\n", "line 2: a symmetric matrix must be square"),
        ("pattern general\n3 3\n", "line 2: expected the sizes"),
        ("pattern general\n", "ends before its line of sizes"),
        ("quaternion general\n3 3 0\n", "line 1: .* is not a kind of matrix"),
        (f"integer general\n3 3 2\n1 2 {2**62}\n1 2 {2**62}\n", "does not fit int64"),
        (f"integer skew-symmetric\n3 3 1\n2 1 {2**63 + 1}\n", f"mirror image -{2**63 + 1}"),
        (f"integer skew-symmetric\n3 3 1\n2 1 -{2**63}\n", f"mirror image {2**63}"),
        ("real general\n3 3 1\n1 2\n", "line 3: .* is 3 numbers, not 2"),
        ("real general\n3 3 2\n1 2 1\n2 3", "line 4: the row has 2 cells"),
        ("real general\n3 3 1\n1 2 1,5\n", "line 3: '1,5' is not a number"),
        ("real general\n3 3 1\n1 2.5 1\n", "line 3: '2.5' is not an integer"),
        ("integer general\n3 3 1\n1 2 1.5\n", "line 3: '1.5' is not an integer"),
    ],
)
def test_bad_matrix_market(file, content, message):
    with pytest.raises(ValueError, match=rf"m\.mtx: .*{message}"):
        ps.read_graph(file(BANNER + content, "m.mtx"))


@pytest.mark.parametrize(
    ("content", "weights"),
    [
        ("4 2\n3\n\n1 4\n3\n", None),
        ("% c\r\n4 2 0\r\n 3 \r\n\r\n% c\r\n1\t4\r\n3\r\n\r\n\r\n", None),
        ("4 2 1\n3 8\n\n1 8 4 9\n3 9", [8, 9]),
        ("4 2 010\n7 3\n7\n7 1 4\n7 3\n", None),
        ("4 2 111 2\n1 7 7 3 8\n1 7 7\n1 7 7 1 8 4 9\n1 7 7 3 9\n", [8, 9]),
    ],
)
def test_metis(file, content, weights):
    expected = (4, [[0, 2], [2, 3]], weights)
    assert described(ps.read_graph(file(content, "g.GRAPH"))) == expected
    assert described(ps.read_graph(file(content), format="metis")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\n2\n1 3\n", "declares 3 nodes and 2 edges"),
        ("2000000000 1\n2\n1\n", "declares 2000000000 nodes"),
        ("3 2\n2\n1 4\n2\n", "line 3: 4 is outside"),
        ("3 2\n2\n1 x\n2\n", "line 3: 'x' is not a number"),
        ("3 2\n2\n1 3\n1\n", "the edge 1-3 is not listed by both"),
        ("2 1 1\n2 5\n1\n", "line 3: a weight is missing"),
        ("2 1 1\n2 5\n1 6\n", "different weights"),
        ("3 3 1\n2 5 3 6\n1 6 3 5\n1 5 2 6\n", "different weights"),
        ("2 1 7\n2\n1\n", "line 1: .* not a METIS header"),
        ("1 2\n2 3\n3 1\n", "format='edges'"),
    ],
)
def test_bad_metis(file, content, message):
    with pytest.raises(ValueError, match=rf"g\.graph: .*{message}"):
        ps.read_graph(file(content, "g.graph"))
