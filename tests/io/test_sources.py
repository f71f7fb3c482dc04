"""Where the bytes come from, how they are encoded, and how many a line may have."""

import gzip
import io
import pickle

import pytest

import pysetops as ps
from pysetops.io import FileError, _text

KEYS = ["caf\u00e9", "ros\u00e9"]


@pytest.mark.parametrize(
    "stream", [io.StringIO("1 2\n"), io.BytesIO(gzip.compress(b"1 2\n"))], ids=["text", "bytes"]
)
def test_a_file_object_is_read_and_left_open(stream):
    assert ps.read_graph(stream).labels.tolist() == [1, 2]
    assert not stream.closed


@pytest.mark.parametrize("suffix", [".parquet", ".npy", ".npz", ".mtx", ".csv.zst", ".graph"])
def test_an_open_file_of_each_format(tmp_path, suffix):
    ps.write_graph(graph := ps.Graph([0, 1, 0], [1, 2, 3]), path := tmp_path / f"g{suffix}")
    with path.open("rb") as file:
        assert ps.read_graph(file).edges.tolist() == graph.edges.tolist()
    nameless = ps.read_graph(io.BytesIO(path.read_bytes()), format="metis" if suffix == ".graph" else None)
    assert nameless.edges.tolist() == graph.edges.tolist()


@pytest.mark.parametrize(
    ("written", "encoding"), [("utf-16", None), ("cp1252", "cp1252"), ("utf-16-be", "utf-16-be")]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings(file, written, encoding, pack):
    path = file(pack("\r\n".join(KEYS).encode(written)))
    assert ps.read_keys(path, encoding=encoding).tolist() == KEYS


def test_an_error_has_its_option_as_a_field(file):
    with pytest.raises(FileError) as caught:
        ps.read_keys(path := file("\n".join(KEYS).encode("cp1252")))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.options) == (str(path), 1, (("encoding", "cp1252"),))


def test_an_endless_line_is_refused_at_the_limit(monkeypatch):
    class Endless:
        size = 0

        def read(self, size):
            self.size += size
            return b"x" * size

    monkeypatch.setattr(_text, "MAX_LINE_BYTES", 4 << 20)
    with pytest.raises(ValueError, match="longer than the limit of 4 MiB"):
        ps.read_keys(endless := Endless())
    assert endless.size < 6 << 20


def test_a_row_of_too_many_cells_is_refused(file):
    with pytest.raises(ValueError, match="line 1: a row has more than 100,000 cells"):
        ps.read_graph(file("a," * 100_001))


@pytest.mark.parametrize("cell", ["x" * 140_000, "9" * 60_000 + "x", '"' + 'a,""\n' * 300_000 + '"'], ids=len)
def test_a_long_cell_in_another_column(file, cell):
    graph = ps.read_graph(file(f"source,target,note\n1,2,{cell}\n2,3,short\n"))
    assert graph.labels[graph.edges].tolist() == [[1, 2], [2, 3]]


def test_lines_are_counted_through_many_comments(file):
    with pytest.raises(ValueError, match="line 400002: the row has 1 cell"):
        ps.read_graph(file("# a remark\n" * 400_000 + "1 2\n3\n"))
