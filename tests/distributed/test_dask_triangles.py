"""Splitting a graph by colours, on many small inputs. These run on Dask's scheduler for one thread."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import edge_lists, rngs

import pysetops as ps
import pysetops.distributed as psd
from pysetops.distributed import _blocks, _triangles
from pysetops.graphs import generate

ROOM = 20_000  # edges per task


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def edge_array(src, dst, chunks=3):
    return da.from_array(np.stack([src, dst], axis=1), chunks=(len(src) // chunks + 1, 2))


def frame(src, dst):
    return dd.from_pandas(pd.DataFrame({"from": src, "to": dst}), npartitions=2)


@given(
    edge_lists(),
    rngs,
    st.sampled_from(["int8", "int64", "uint32", "uint64"]),
    st.sampled_from([None, 3, 4, 6]),
)
def test_any_ids_and_colors(edges, rng, dtype, colors):
    ids = np.frombuffer(rng.bytes(8 * edges[2]), dtype)
    src, dst = ids[edges[0]], ids[edges[1]]
    graph = ps.Graph.from_labels(src, dst)
    expected = {"nodes": graph.num_nodes, "edges": graph.num_edges, "triangles": ps.triangle_count(graph)}
    assert _triangles.ColoredGraph(edge_array(src, dst), colors).count(sizes=True) == expected


@pytest.mark.parametrize(("max_ways", "colors"), [(2, 4), (4, 6), (64, 12)])
def test_a_shuffle_of_several_rounds(monkeypatch, max_ways, colors):
    monkeypatch.setattr(_triangles, "_MAX_WAYS", max_ways)
    src, dst = generate.rmat(7)
    expected = ps.triangle_count(ps.Graph(src, dst))
    assert psd.triangle_count(edge_array(src, dst, chunks=11), colors=colors) == expected


def test_columns_in_separate_chunks_and_rows_of_unknown_number():
    edges = da.stack([da.from_array(ends, chunks=500) for ends in generate.mesh(20)], axis=1)
    assert psd.triangle_count(edges) == 2 * 19 * 19
    assert psd.triangle_count(edges[edges[:, 0] >= 0]) == 2 * 19 * 19


@pytest.mark.parametrize("dtypes", [("int64", "uint64"), ("Int64", "int64[pyarrow]")])
def test_columns_of_two_dtypes_stay_exact(dtypes):
    ends = ([2**60, 2**60 + 1, 2**60 + 2], [2**60 + 1, 2**60 + 2, 2**60])
    assert psd.triangle_count(frame(*map(pd.array, ends, dtypes))) == 1


def wheel(spokes):
    rim = np.arange(1, spokes + 1)
    return np.append(0 * rim, rim[:50]), np.append(rim, rim[1:51])


@pytest.mark.parametrize(
    "make",
    [
        lambda: generate.rmat(13),
        lambda: wheel(6 * ROOM),
        lambda: [np.repeat(ends, 3 * ROOM) for ends in ([0, 1, 2], [1, 2, 0])],
    ],
    ids=["skewed", "one hub", "repeats"],
)
def test_no_task_outgrows_its_worker(monkeypatch, make):
    memory = ROOM * _triangles._BYTES_PER_EDGE / _triangles._SHARE_FOR_TASKS
    monkeypatch.setattr(_triangles, "workers", lambda: [(1, 100 * memory), (2, 2 * memory)])
    sizes, (src, dst) = [], make()

    def join(*parts, real=_blocks.join):  # which gathers the edges of every block and of every count
        sizes.append(sum(len(part[0]) for part in parts))
        return real(*parts)

    monkeypatch.setattr(_blocks, "join", join)
    assert psd.triangle_count(edge_array(src, dst, chunks=12)) == ps.triangle_count(ps.Graph(src, dst))
    assert max(sizes[1:]) <= ROOM  # the first is the sample, on the client


@pytest.mark.parametrize(
    ("edges", "error", "message"),
    [
        (np.zeros((3, 2), int), TypeError, "must be a Dask array or a Dask DataFrame"),
        (da.zeros((2, 3), dtype=int), ValueError, r"shape \(E, 2\)"),
        (da.zeros((3, 2)), TypeError, "must hold integers"),
        (frame([0], [1]).assign(weight=1), ValueError, "two columns"),
        (frame(["a"], ["b"]), TypeError, "not strings"),
        (frame(pd.array([0, None]), [1, 2]), ValueError, "missing values"),
        (frame(np.int64([-1]), np.uint64([2**64 - 1])), ValueError, "make both uint64"),
    ],
)
def test_bad_edges_are_refused(edges, error, message):
    with pytest.raises(error, match=message):
        psd.triangle_count(edges)


def test_too_few_colors_are_refused():
    with pytest.raises(ValueError, match="`colors` must be 3 or more"):
        psd.triangle_count(da.zeros((3, 2), dtype=int), colors=2)
