"""What is written reads back the same, and appears whole or not at all."""

import csv
import os

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import pysetops as ps
from pysetops.io._output import open_output

AWKWARD_NAMES = [
    "=1+1",
    "'=x",
    "'a",
    "007",
    "1-2",
    "#tag",
    "% c",
    "a,b",
    'a "b"',
    '"',
    "a\tb",
    "NA",
    "source",
    "\u00e9",
]
EDGE_LISTS = [".txt", ".csv", ".TSV", ".csv.gz", ".txt.bz2", ".el.xz", ".csv.zst", ".parquet"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def contents(graph):
    parts = (graph.labels, graph.edges, graph.weights)
    return graph.num_nodes, *(None if part is None else part.tolist() for part in parts)


@pytest.mark.parametrize("suffix", EDGE_LISTS)
@given(
    data=st.data(), ids=st.sampled_from([st.integers(-(2**63), 2**63 - 1), st.sampled_from(AWKWARD_NAMES)])
)
def test_edge_lists(folder, suffix, data, ids):
    rows = data.draw(st.lists(st.tuples(ids, ids, st.floats(allow_nan=False)), min_size=1, max_size=8))
    src, dst, weights = map(np.array, zip(*rows, strict=True))
    graph = ps.Graph.from_labels(src, dst, weights if data.draw(st.booleans()) else None)
    ps.write_graph(graph, path := folder / f"g{suffix}")
    mixes_numbers_and_names = ".csv" not in suffix and "007" in graph.labels.tolist()
    assert contents(ps.read_graph(path, as_text=mixes_numbers_and_names)) == contents(graph)


@pytest.mark.parametrize("suffix", [".mtx", ".mtx.gz", ".graph", ".npz"])
@given(rows=st.lists(st.tuples(*[st.integers(1, 5)] * 3), max_size=8), weighted=st.booleans())
def test_matrices(folder, suffix, rows, weighted):
    src, dst, weights = np.array(rows, np.int64).reshape(-1, 3).T
    graph = ps.Graph(src, dst, weights if weighted else None, num_nodes=7)
    ps.write_graph(graph, path := folder / f"g{suffix}")
    assert contents(ps.read_graph(path)) == contents(graph)
    if suffix == ".mtx":
        assert (scipy.io.mmread(path) != graph.to_scipy()).nnz == 0


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_npy_of_few_edges(tmp_path, count):
    graph = ps.Graph.from_labels(np.arange(count), np.arange(count) + 10)
    ps.write_graph(graph, path := tmp_path / "g.npy")
    assert contents(ps.read_graph(path)) == contents(graph)


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv.gz", ".parquet", ".npy"])
@given(keys=hnp.arrays(st.sampled_from(["i8", "u8", "u1", "f4", "f8"]), st.integers(0, 6)))
def test_keys(folder, suffix, keys):
    ps.write_keys(keys, path := folder / f"k{suffix}")
    pairs = zip(ps.read_keys(path).tolist(), keys.tolist(), strict=True)
    assert all(back == key or (np.isnan(back) and np.isnan(key)) for back, key in pairs)


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".parquet", ".npy"])
def test_names_as_keys(tmp_path, suffix):
    ps.write_keys(AWKWARD_NAMES, path := tmp_path / f"k{suffix}")
    assert ps.read_keys(path).tolist() == AWKWARD_NAMES


@pytest.mark.parametrize(
    ("suffix", "shape"), [(".tns", (9, 2**62, 1)), (".tns.xz", (9,)), (".mtx", (9, 2**40))]
)
@given(
    values=hnp.arrays(st.sampled_from(["?", "i1", "i8", "u8", "f4", "f8", "c8", "c16"]), st.integers(0, 5))
)
def test_tensors(folder, suffix, shape, values):
    coords = [np.arange(len(values)), *(np.full(len(values), size - 1) for size in shape[1:])]
    tensor = ps.SparseTensor(np.array(coords), values, shape)
    ps.write_tensor(tensor, path := folder / f"t{suffix}")
    back = ps.read_tensor(path)
    assert (back.shape, back.coords.tolist()) == (shape, tensor.coords.tolist())
    np.testing.assert_equal(back.values.tolist(), tensor.values.tolist())
    assert suffix == ".mtx" or back.values.dtype == values.dtype


@pytest.mark.parametrize("suffix", [".mtx", ".tns"])
def test_a_file_that_ends_inside_its_last_number(tmp_path, suffix):
    ps.write_tensor(ps.SparseTensor([[0], [1]], [1.25], (2, 2)), path := tmp_path / f"t{suffix}")
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ValueError, match="cut short"):
        ps.read_tensor(path)


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".parquet", ".mtx", ".graphml"])
@pytest.mark.parametrize("weights", [[True, False], [True, True]])
def test_bool_weights(tmp_path, suffix, weights):
    ps.write_graph(ps.Graph([0, 1], [1, 2], weights), path := tmp_path / f"g{suffix}")
    assert ps.read_graph(path).weights.tolist() == weights


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
def test_a_replaced_file_keeps_its_owner(file):
    os.chown(path := file("old"), 1234, 5678)
    ps.write_keys([1], path)
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (1234, 5678, "1\n")


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    ps.write_keys(["=A1", "+1", "-x", "@y", "007", "1/2", "ann"], path := tmp_path / "k.csv")
    cells = [row[0] for row in csv.reader(path.read_text().splitlines())]
    assert cells == ["key", "'=A1", "'+1", "'-x", "'@y", "'007", "'1/2", "ann"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("g.graph", "positive integers"),
        ("g.npy", "no room for weights"),
        ("g.xlsx", "not as .xlsx"),
        ("g.csv.zip", "not as .zip"),
        ("g.sif", "not as .sif"),
        ("g.npz.gz", "only text"),
        ("g.csv", "would change"),
    ],
)
def test_a_format_that_cannot_hold_the_graph_keeps_the_old_file(file, name, message):
    path = file("old", name)
    with pytest.raises(ValueError, match=message):
        ps.write_graph(ps.Graph.from_labels(np.array([" a"]), np.array(["b"]), [0.5]), path)
    assert [found.read_text() for found in path.parent.iterdir()] == ["old"]


def test_an_interrupted_write_leaves_nothing(tmp_path):
    def interrupted():
        with open_output(tmp_path / "k.txt", ["edges"]) as (stream, _):
            stream.write(b"1\n")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not list(tmp_path.iterdir())


def test_links_and_permissions_survive(file, tmp_path):
    (path := file("old")).chmod(0o600)
    (link := tmp_path / "link.txt").symlink_to(path)
    ps.write_keys([1], link)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "1\n", 0o600)


def test_a_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        ps.write_keys([1], path)
        assert reader.read() == b"1\n"
