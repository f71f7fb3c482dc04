"""What is accepted as an array of keys, and how everything else is refused."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from set_checks import COUNTS, INDICES, KEYS, OPERATIONS, expected_all, operation, run_all

import pysetops as ps

A, B = np.arange(0, 200, 2), np.arange(0, 200, 3)
BOTH = list(range(0, 200, 6))


def read_only(keys, _):
    keys = keys.copy()
    keys.flags.writeable = False
    return keys


def memory_mapped(keys, folder):
    np.save(folder / "keys.npy", keys)
    return np.load(folder / "keys.npy", mmap_mode="r")


HOST_FORMS = {
    "list": lambda keys, _: keys.tolist(),
    "tuple": lambda keys, _: tuple(keys.tolist()),
    "reversed view": lambda keys, _: keys[::-1].copy()[::-1],
    "read-only": read_only,
    "memory-mapped": memory_mapped,
    "byte-swapped": lambda keys, _: keys.astype(keys.dtype.newbyteorder()),
    "at an odd address": lambda keys, _: np.frombuffer(b"x" + keys.tobytes(), keys.dtype, offset=1),
    "record field": lambda keys, _: np.rec.fromarrays([keys.astype("u1"), keys])["f1"],
    "masked, none missing": lambda keys, _: np.ma.array(keys),
}


@pytest.mark.parametrize("form", HOST_FORMS)
def test_host_arrays_of_any_layout(host, form, tmp_path):
    a = HOST_FORMS[form](A, tmp_path)
    host.assert_same(run_all(OPERATIONS)(a, B), expected_all(OPERATIONS, A, B))
    host.assert_same(run_all(OPERATIONS)(B, a), expected_all(OPERATIONS, B, A))
    few = HOST_FORMS[form](A[:9], tmp_path)  # so small that they are in order with their bytes swapped too
    host.assert_same(run_all(OPERATIONS)(few, few), expected_all(OPERATIONS, A[:9], A[:9]))


@pytest.mark.parametrize("dtype", ["int32", "uint64"])
def test_strided_arrays(backend, dtype):
    a, b = A.astype(dtype), B.astype(dtype)
    table, doubled = np.stack([a[::-1], a], axis=1), np.repeat(b, 2)
    run = run_all(OPERATIONS)
    backend.check(lambda x, y: run(x[:, 1], y[::2]), table, doubled, expect=expected_all(OPERATIONS, a, b))


def test_a_list_follows_the_array_beside_it(backend):
    backend.check(ps.intersect, A, B.tolist(), expect=np.array(BOTH))
    backend.check(ps.intersect, A.tolist(), B, expect=np.array(BOTH))


def test_tensors_that_require_grad(torch_backend):
    a, b = torch_backend.put(A, np.float32).requires_grad_(), torch_backend.put(B, np.float32)
    assert ps.intersect(a, b).tolist() == BOTH


def test_a_tensor_negated_lazily_is_read_by_value(torch_backend):
    negated = torch_backend.put([-3j], np.complex64).conj().imag
    assert ps.intersect(negated, torch_backend.put([3.0], np.float32)).tolist() == [3.0]


COLUMNS = {
    "arrow": pa.array,
    "arrow slice": lambda keys: pa.array([None, *keys.tolist()])[1:],
    "arrow chunks": lambda keys: pa.chunked_array([keys[:7], keys[7:]]),
    "series": lambda keys: pd.Series(keys, index=keys[::-1]),
    "index": pd.Index,
    "nullable series": lambda keys: pd.Series(keys, dtype="Int64"),
    "arrow-backed series": lambda keys: pd.Series(keys, dtype="int64[pyarrow]"),
}


@pytest.mark.parametrize("form", COLUMNS)
def test_arrow_and_pandas_columns(form):
    a, b = COLUMNS[form](A + 2**60), COLUMNS[form](B + 2**60)
    assert (np.asarray(ps.intersect(a, b)) - 2**60).tolist() == BOTH
    assert (np.asarray(ps.intersect1d(a, B + 2**60)) - 2**60).tolist() == BOTH


def test_arrow_and_pandas_timestamps():
    a, b = A.astype("M8[s]"), B.astype("M8[s]")
    assert ps.intersect_count(pa.array(a), pd.Series(b.astype("M8[ns]"))) == len(BOTH)


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float32", "bfloat16"])
def test_jax_arrays_come_back_as_jax_arrays(dtype):
    jax = pytest.importorskip("jax")
    a, b = (jax.device_put(keys.astype(jax.numpy.dtype(dtype))) for keys in (A, B))
    keys, left, _ = ps.intersect_indices(a, b)
    assert isinstance(keys, jax.Array)
    assert (keys.dtype, keys.devices()) == (a.dtype, a.devices())
    assert (keys.tolist(), A[np.asarray(left)].tolist()) == (BOTH, BOTH)
    assert ps.intersect1d(a, b).tolist() == BOTH


def test_jax_never_narrows_a_result_key():
    jax = pytest.importorskip("jax")
    a, b = jax.device_put(np.array([-1], np.int32)), jax.device_put(np.array([2**32 - 1], np.uint32))
    try:
        outcome = ps.union(a, b).tolist()
    except ValueError:
        outcome = "refused"
    assert outcome in ([-1, 2**32 - 1], "refused")


MISSING = {
    "masked": np.ma.array([1, 2, 3], mask=[False, True, False]),
    "arrow": pa.array([1, 2, None]),
    "arrow floats": pa.array([1.0, 2.0, None]),
    "arrow chunks": pa.chunked_array([[1], [2, None]]),
    "pandas": pd.Series([1, 2, pd.NA], dtype="Int64"),
    "pandas floats": pd.array([1.0, 2.0, pd.NA], dtype="Float64"),
}


@pytest.mark.parametrize("form", MISSING)
@pytest.mark.parametrize("function", [ps.union, ps.union1d, lambda _, values: ps.SortedSet(values)])
def test_missing_values_are_refused(form, function):
    with pytest.raises(ValueError, match=r"missing|masked|null|NA"):
        function([1, 2], MISSING[form])


def test_nan_in_a_plain_pandas_column_is_a_key():
    assert ps.union_count(pd.Series([1.0, np.nan]), pd.Series([1.0, np.nan])) == 3


@pytest.mark.parametrize("name", KEYS + COUNTS + INDICES)
@pytest.mark.parametrize(
    "keys",
    [None, "abc", ["a", "b"], np.array([1j]), np.array([2**70], object), np.array([1], "M8[s]"), {1: 2}],
    ids=["None", "str", "strings", "complex", "objects", "dates with integers", "dict"],
)
def test_other_types_are_refused(name, keys):
    with pytest.raises(TypeError):
        operation(ps, name)(np.array([1]), keys)


def test_dates_do_not_meet_durations():
    with pytest.raises(TypeError):
        ps.intersect(np.array([1], "M8[s]"), np.array([1], "m8[s]"))


def test_complex_keys_are_refused(backend):
    with pytest.raises(TypeError, match="complex"):
        ps.intersect(backend.put([1j]), backend.put([1j]))


@pytest.mark.parametrize("keys", [5, [[1, 2], [3, 4]], [[1, 2]]])
def test_keys_have_one_axis(backend, keys):
    with pytest.raises(ValueError, match="`b`"):
        ps.intersect(backend.put([1]), backend.put(keys))


def test_bad_options_are_refused():
    with pytest.raises(ValueError, match="how"):
        ps.join_indices([1], [1], how="cross")
    with pytest.raises(TypeError):
        ps.difference([1], [1], True)
    with pytest.raises((TypeError, ValueError), match="pairs"):
        ps.intersect([1], [1], pairs=([0], [0]))


def test_a_small_result_does_not_keep_a_large_buffer_alive(backend):
    result = ps.intersect(backend.put(np.arange(500_000)), backend.put(np.arange(499_990, 1_000_000)))
    assert len(result) == 10
    if isinstance(result, torch.Tensor):
        held = result.untyped_storage().nbytes()
    else:
        held = (result if result.base is None else result.base).nbytes
    assert held < 10_000


@pytest.mark.parametrize("column", [pd.Series, pa.array], ids=["pandas", "arrow"])
def test_times_with_a_zone_compare_as_instants(column):
    paris = pd.DatetimeIndex(["2024-03-01 01:00", "2024-03-01 02:00"], tz="Europe/Paris")
    utc = pd.DatetimeIndex(["2024-03-01 01:00", "2024-03-01 02:00"], tz="UTC")
    assert [*pd.Series(ps.intersect(column(paris), column(utc)).tolist())] == [paris[1]]
    with pytest.raises(TypeError, match="zone"):
        ps.intersect(column(paris), column(utc.tz_localize(None)))


def test_traced_jax_arrays_are_refused():
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match="traced"):
        jax.jit(ps.intersect)(jax.numpy.arange(3), jax.numpy.arange(3))
