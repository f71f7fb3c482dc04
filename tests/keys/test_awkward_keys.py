"""Inputs that are easy to get wrong, each with its right value."""

import datetime
import os
import pickle
import subprocess
import sys
import tracemalloc
from collections import deque
from decimal import Decimal
from types import SimpleNamespace

import jax
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch

import pysetops as ps
from pysetops._adapters import _limits

WIDE = 2**60 + 1
PARIS = pd.Series(pd.date_range("2024-03-01", periods=3, freq="ns", tz="Europe/Paris"))


def test_polars_gets_polars_results():
    a, b = pl.Series([1, 3, WIDE]), pl.Series([3, WIDE, 2**62])
    for result, expected in [
        (ps.intersect(a, b), [3, WIDE]),
        (ps.isin(a, b), [False, True, True]),
        (ps.join_indices(a, b).right, [0, 1]),
        (ps.SortedSet(b).to_array(), [3, WIDE, 2**62]),
        (ps.Ragged.from_arrow(pl.Series([[1, 2], [5]]))[1], [5]),
        (ps.Graph.from_labels(a, b).degrees, [1, 2, 2, 1]),
        (ps.union1d(pl.Series(["b", "a"]), ["c"]), ["a", "b", "c"]),
        (ps.union(pl.Series([datetime.date(2024, 3, 1)]), []), [datetime.date(2024, 3, 1)]),
    ]:
        assert (type(result), result.to_list()) == (pl.Series, expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_columns_of_a_frame_are_not_rounded(frame):
    table = frame({"id": [WIDE, 5], "other": np.array([WIDE - 1, 7], np.uint64)})
    assert ps.isin(table, [WIDE, 7]).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([WIDE, None, 5]),
        pd.Series([WIDE, None, 5], dtype="Int64"),
        pa.array([WIDE, None, 5]).dictionary_encode(null_encoding="encode"),
        pa.RunEndEncodedArray.from_arrays([1, 2, 3], [WIDE, None, 5]),
        pl.DataFrame({"id": [WIDE, None, 5]}),
        [WIDE, None, 5],
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_null_rounds_no_id(column):
    assert np.ravel(ps.isin(column, [WIDE, 5, 0])).tolist() == [True, False, True]
    assert not np.any(np.asarray(ps.isin(column, [WIDE - 1])))


def test_a_result_with_a_zone_can_be_used_again():
    both = ps.intersect(ps.intersect(PARIS, PARIS), pl.Series(PARIS).dt.convert_time_zone("UTC"))
    assert (both.tolist(), both.tz) == (PARIS.tolist(), PARIS.dt.tz)
    assert PARIS.isin(ps.intersect1d(PARIS, PARIS)).all()
    s = pickle.loads(pickle.dumps(ps.SortedSet(PARIS)))
    assert (list(s), PARIS[1] in s, PARIS[1].tz_convert(None) in s) == (PARIS.tolist(), True, False)


def test_a_dask_column_keeps_its_zone():
    column = pytest.importorskip("dask.dataframe").from_pandas(PARIS, npartitions=2)
    assert ps.isin(column, PARIS).all()
    with pytest.raises(TypeError, match="zone"):
        ps.isin(column, PARIS.dt.tz_convert(None))


@pytest.mark.parametrize(
    ("function", "a", "b", "expected"),
    [
        (ps.difference, (["2024-03"], "M8[M]"), (["2000-01-06"], "M8[W]"), (["2024-03"], "M8[M]")),
        (
            ps.union,
            (["2024-03"], "M8[M]"),
            (["2000-01-06"], "M8[W]"),
            (["2000-01-06", "2024-03-01"], "M8[D]"),
        ),
        (ps.intersect, (["2024"], "M8[Y]"), (["2023-12-28"], "M8[W]"), ([], "M8[D]")),
        (ps.setdiff1d, ([1, 2], "m8[Y]"), ([12], "m8[M]"), ([2], "m8[Y]")),
        (ps.difference, ([-2, 1], "m8[3D]"), ([-3], "m8[2D]"), ([1], "m8[3D]")),
    ],
)
def test_calendar_units(host, function, a, b, expected):
    host.check(function, np.array(*a), np.array(*b), expect=np.array(*expected))


@pytest.mark.parametrize("collect", [set, frozenset, deque, lambda keys: dict.fromkeys(keys).keys()])
def test_a_collection_is_its_members(backend, collect):
    backend.check(ps.isin, np.array([4, 7]), collect([9, 7]), expect=np.array([False, True]))


def test_a_frame_may_mix_strings_and_numbers():
    frame = pd.DataFrame({"name": ["x", None], "id": [WIDE, 2]})
    assert ps.isin(frame, ["x"]).tolist() == [[True, False], [False, False]]
    assert ps.isin(frame, [WIDE]).tolist() == [[False, True], [False, False]]


def test_an_empty_array_of_any_dtype_meets_strings():
    assert ps.union1d(np.array([]), ["a"]).tolist() == ["a"]
    assert ps.join_indices(pd.DataFrame({"id": []}), ["a"], how="right").left.tolist() == [-1]


def test_other_objects_compare_as_python_has_it():
    assert [key in ps.SortedSet([3]) for key in (Decimal(3), Decimal("3.5"), [3])] == [True, False, False]
    assert ps.isin([Decimal("1.5"), Decimal(2)], [2, 3]).tolist() == [False, True]
    assert ps.isin(np.array([1, "1", (1,)], object), np.array(["1", 2.5], object)).tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize("function", [ps.union, ps.union1d])
def test_lists_of_wide_integers(backend, function):
    unsigned = np.array([1, 2**63], np.uint64)
    assert function([1], [2**63]).tolist() == unsigned.tolist()
    backend.check(function, unsigned[:1], [2**63], expect=unsigned)
    backend.check(function, unsigned[1:], [1], expect=unsigned)
    backend.check(function, np.array([5]), [-2, np.uint64(WIDE)], expect=np.array([-2, 5, WIDE]))
    backend.check(ps.isin, np.array([5]), [2**63, 5], expect=np.array([True]))


@pytest.mark.parametrize("library", ["jax", "torch"])
def test_a_pickle_holds_all_64_bits(library):
    def put(values, dtype=np.int64):
        with jax.enable_x64(True):
            return (jax.device_put if library == "jax" else torch.from_numpy)(np.array(values, dtype))

    def again(original):
        return pickle.loads(pickle.dumps(original))

    keys = put([7, 2**63 + 7], np.uint64)
    for result, expected in [
        (again(ps.SparseTensor([[2**32 + 7]], put([1.0], float), (2**40,))).coords, [[2**32 + 7]]),
        (again(ps.SortedSet(keys)).to_array(), [7, 2**63 + 7]),
        (again(ps.Ragged(keys, [0, 2])).values, [7, 2**63 + 7]),
        (again(ps.Graph(put([0]), put([1]), put([0.1], float))).weights, [0.1]),
    ]:
        assert (type(result), result.tolist()) == (type(keys), expected)


def test_a_long_path_of_named_nodes():
    """NumPy 2.5's sort of such strings ends the process."""
    names = np.array([f"node {number}" for number in range(1000)], "T")
    g = ps.Graph.from_labels(names[:-1], names[1:])
    again = ps.Graph.from_labels(*g.labels[g.edges])
    assert (again.labels.tolist(), again.edges.tolist()) == (sorted(names.tolist()), g.edges.tolist())


def test_strings_with_a_stride_a_nul_or_a_gap():
    names = np.array(["b", "-", "a\0z", "-", "a\0"], "T")
    assert ps.Graph.from_labels(names[::2], ["a"] * 3).labels.tolist() == ["a", "a\0", "a\0z", "b"]
    assert ps.union1d(np.array(["a\0z"]), ["a\0"]).tolist() == ["a\0", "a\0z"]
    for gap in (None, np.nan):
        for ends in (
            np.array(["a", gap], np.dtypes.StringDType(na_object=gap)),
            ["a", gap],
            pd.Series(["a", gap]),
        ):
            with pytest.raises(ValueError, match="missing"):
                ps.Graph.from_labels(ends, ["b", "c"])


@pytest.mark.parametrize("function", [ps.union1d, ps.isin, ps.Graph.from_labels])
def test_one_long_name_does_not_widen_the_others(function):
    names = [*map(str, range(20_000)), "x" * 10_000]
    function(names[:9], names[:9])
    tracemalloc.start()
    try:
        function(names, names[::-1])
        assert tracemalloc.get_traced_memory()[1] < 10**7  # padding would take 8e8 bytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_long_sums_are_accurate_and_the_same_on_every_device(backend, dtype):
    count = 10**6
    zeros = np.zeros(count, np.int64)

    def sums(put, values):
        star = ps.Graph(put(zeros), put(np.arange(1, count + 1)), put(values))
        return [
            ps.SparseTensor(put(zeros[None]), put(values), (1,)).values.tolist(),
            ps.Graph(put(zeros), put(zeros + 1), put(values), duplicates="sum").weights.tolist(),
            ps.coarsen(star, put(np.arange(count + 1).clip(max=1))).graph.weights.tolist(),
        ]

    assert np.allclose(sums(backend.put, np.full(count, 0.1, dtype)), 100_000, rtol=1e-7, atol=0)
    values = np.random.default_rng(0).normal(size=count).astype(dtype)
    assert sums(backend.put, values) == sums(np.array, values)


def test_the_repeats_of_a_scipy_matrix_are_summed_accurately():
    zeros = np.zeros(10**6, int)
    matrix = scipy.sparse.coo_array((np.full(10**6, 0.1, np.float32), (zeros, zeros + 1)), shape=(2, 2))
    assert ps.as_graph(matrix).weights.tolist() == [100_000]


def test_a_csr_matrix_gives_each_column_once(torch_backend):
    columns, offsets = [0, 0, 3, 1, 3, 2], [0, 2, 2, 5, 6]
    matrix = scipy.sparse.csr_array((np.ones(6), columns, offsets))
    with torch.sparse.check_sparse_tensor_invariants(False):
        tensor = torch.sparse_csr_tensor(*map(torch_backend.put, (offsets, columns, np.ones(6))), (4, 4))
    for given in (matrix, tensor):
        assert [row.tolist() for row in ps.Ragged.from_csr(given)] == [[0], [], [1, 3], [2]]
    assert matrix.indices.tolist() == columns


def test_a_result_must_fit_the_memory_that_is_free(monkeypatch):
    budget = SimpleNamespace(limit=2**40, available=10**8)
    monkeypatch.setattr(_limits.proclimits, "get_memory_budget", lambda: budget)
    with pytest.raises(MemoryError, match=r"0\.1 GiB free"):
        ps.join_indices(np.zeros(3000), np.zeros(3000))


def test_the_threads_obey_a_container(monkeypatch):
    monkeypatch.setattr(_limits.proclimits, "get_cpu_limit", lambda: 0.5)
    assert _limits.usable_processors() == 1


@pytest.mark.skipif(sys.version_info < (3, 13), reason="Python reads the variable from 3.13 on")
def test_the_threads_obey_python_cpu_count():
    command = [sys.executable, "-c", "import pysetops; print(pysetops.get_num_threads())"]
    assert subprocess.check_output(command, env=os.environ | {"PYTHON_CPU_COUNT": "1"}) == b"1\n"


def test_an_object_goes_to_the_device_of_an_array(backend):
    for device in (backend.put([1]).device, jax.devices("cuda" if backend.device != "cpu" else "cpu")[0]):
        assert ps.SortedSet([1]).to(device).device == backend.device
