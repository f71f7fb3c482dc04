"""Parquet, .npy and .npz as other libraries write them."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import pysetops as ps

ROWS = np.array([[10, 20], [20, 30], [10, 40], [30, 40]])


@pytest.mark.parametrize("array", [ROWS, ROWS.T, ROWS.astype(">i2"), ROWS.astype(np.float32)])
def test_npy_edges(tmp_path, array):
    np.save(path := tmp_path / "g.npy", array)
    graph = ps.read_graph(path)
    assert graph.labels[graph.edges].T.tolist() == sorted(ROWS.tolist())


def test_a_square_array_needs_its_columns_named(tmp_path):
    np.save(path := tmp_path / "g.npy", ROWS[1:3])
    with pytest.raises(ValueError, match="columns="):
        ps.read_graph(path)
    assert ps.read_graph(path, columns=(0, 1)).edges.tolist() == [[0, 1], [3, 2]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (ROWS / 3, "row 1: .* is not an integer"),
        (ROWS.astype(np.float32) * 2**24, "read exactly"),
        (ROWS.ravel(), "two axes"),
        (ROWS.astype(object), "not a plain .npy array"),
    ],
)
def test_bad_npy(tmp_path, array, message):
    np.save(path := tmp_path / "g.npy", array)
    with pytest.raises(ValueError, match=message):
        ps.read_graph(path)


def test_parquet_columns_are_found_by_name(tmp_path):
    table = {"note": [None, "x"], "Weight": [2.5, 1], "dst": pa.array(["b", "NA"]).dictionary_encode()}
    pq.write_table(pa.table(table | {"src": ["a", "b"]}), path := tmp_path / "g.PARQUET", row_group_size=1)
    graph = ps.read_graph(path)
    assert graph.labels[graph.edges].T.tolist() == [["NA", "b"], ["a", "b"]]
    assert graph.weights.tolist() == [1, 2.5]
    assert ps.read_keys(path, column="dst").tolist() == ["b", "NA"]
    with pytest.raises(ValueError, match="row 1: column 'note' has no value"):
        ps.read_keys(path)


def test_npz_offsets_are_checked(tmp_path):
    matrix = scipy.sparse.csr_array(np.ones((3, 3)))
    matrix.indptr[1] = 10**9
    scipy.sparse.save_npz(path := tmp_path / "g.npz", matrix)
    with pytest.raises(ValueError, match=r"g\.npz: .*non-decreasing"):
        ps.read_graph(path)


def test_an_npz_of_other_arrays(tmp_path):
    np.savez(path := tmp_path / "g.npz", edges=ROWS)
    with pytest.raises(ValueError, match="save_npz"):
        ps.read_graph(path)


@pytest.mark.parametrize(
    "suffix", [".npy", ".npz", ".parquet", ".mtx.gz", ".graph.xz", ".csv.bz2", ".csv.zst"]
)
def test_cut_short_anywhere(tmp_path, suffix):
    ps.write_graph(ps.Graph(*ROWS.T), path := tmp_path / f"g{suffix}")
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=f"g{suffix}: "):
            ps.read_graph(path)


@pytest.mark.parametrize(("names", "message"), [([], "no columns"), (["a", "a"], "more than one column")])
def test_parquet_columns_that_cannot_be_told_apart(tmp_path, names, message):
    pq.write_table(pa.table([[1]] * len(names), names=names), tmp_path / "k.parquet")
    with pytest.raises(ValueError, match=message):
        ps.read_keys(tmp_path / "k.parquet")
