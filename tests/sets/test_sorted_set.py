"""SortedSet behaves as a frozenset does, whether its keys are dense, sparse or both."""

import contextlib
import operator
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import OPERATIONS, expected_all, run_all
from strategies import key_lists, rngs, splits

import pysetops as ps
from pysetops import reference

OPERATORS = {
    operator.and_: reference.intersect,
    operator.or_: reference.union,
    operator.sub: reference.difference,
    operator.xor: reference.symmetric_difference,
}


def combine(a, b):
    """Each operator, and each once more on a result, which may be held in another form than its inputs."""
    s, t = ps.SortedSet(a), ps.SortedSet(b)
    sets = {apply.__name__: apply(s, t) for apply in OPERATORS}
    sets |= {"s": s, "s again": (s - t) | (s & t), "t again": (s ^ t) ^ s, "none": (s | t) - s - t}
    assert all(isinstance(result, ps.SortedSet) for result in sets.values())
    return {name: {"size": len(result), "keys": result.to_array()} for name, result in sets.items()}


def check_operators(backend, a, b, **split):
    s, t = reference.sorted_set(a.tolist()), reference.sorted_set(b.tolist())
    lists = {apply.__name__: twin(s, t) for apply, twin in OPERATORS.items()}
    lists |= {"s": s, "s again": s, "t again": t, "none": []}
    expect = {name: {"size": len(keys), "keys": np.array(keys, a.dtype)} for name, keys in lists.items()}
    backend.check(combine, a, b, expect=expect, rtol=0, **split)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float64"])
@given(data=st.data(), rng=rngs, split=splits)
def test_operators(backend, dtype, data, rng, split):
    a, b = (rng.permutation(keys[keys == keys]) for keys in data.draw(key_lists(dtype, longest=150)))
    check_operators(backend, a, b, **split)


def keys_of_density(rng, dtype, density, start):
    info = np.iinfo(dtype)
    dense = np.array(start, dtype) + rng.integers(rng.integers(500), 3000, 5000).astype(dtype)
    sparse = np.append(rng.integers(info.min, info.max, 100, dtype), dense[:30])
    return {"dense": dense, "sparse": sparse, "mixed": np.append(dense, sparse)}[density]


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("other", ["dense", "sparse", "mixed", "dense elsewhere"])
def test_dense_keys_anywhere_in_the_range(backend, dtype, other):
    rng, info = np.random.default_rng(9), np.iinfo(dtype)
    starts = [info.min, (info.min + info.max) // 2 - 1500, info.max - 2999]
    for turn, start in enumerate(starts):
        a = keys_of_density(rng, dtype, "dense", start)
        b = keys_of_density(rng, dtype, other.split()[0], starts[turn - 1] if " " in other else start)
        check_operators(backend, *((a, b) if turn % 2 else (b, a)))


def test_large_dense_sets(backend):
    rng = np.random.default_rng(10)
    x, y = rng.random((2, 600_000)) < [[0.5], [0.2]]
    x[:100_001], y[-70_003:] = False, False
    s, t = (ps.SortedSet(backend.put(np.flatnonzero(mask) - 250_000)) for mask in (x, y))
    for result, mask in [(s & t, x & y), (s | t, x | y), (s - t, x & ~y), (t - s, y & ~x), (s ^ t, x ^ y)]:
        assert len(result) == mask.sum()
        backend.assert_same(result.to_array(), np.flatnonzero(mask) - 250_000)


def test_many_copies_of_few_sparse_keys(backend):
    keys = np.arange(50) * 1000
    s = ps.SortedSet(backend.put(np.tile(keys, 100)))
    assert (len(s), 1000 in s, 1001 in s) == (50, True, False)
    backend.assert_same(s.to_array(), keys)


def test_dense_sets_of_two_dtypes_compare_by_value(backend):
    s, t = (
        ps.SortedSet(backend.put(np.arange(-128, 128).repeat(20), np.int8)),
        ps.SortedSet(backend.put(np.arange(256).repeat(20), np.uint8)),
    )
    backend.assert_same((s & t).to_array(), np.arange(128, dtype=np.int16))
    backend.assert_same((s | t).to_array(), np.arange(-128, 256, dtype=np.int16))
    backend.assert_same((s - t).to_array(), np.arange(-128, 0, dtype=np.int8))


@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        ([*range(100, 3000, 2)] * 3, "int32"),
        ([0, 44, 255], "uint8"),
        ([-1, 2**53 + 1], "int64"),
        ([2**64 - 1, 2**53], "uint64"),
        ([-0.0, 0.5, 2.0**53, np.inf], "float64"),
        ([0.5, 2048], "float16"),
        ([], "int64"),
    ],
    ids=str,
)
def test_membership_is_by_exact_value(backend, keys, dtype):
    s = ps.SortedSet(backend.put(keys, dtype))
    probes = [
        0,
        -1,
        44,
        300,
        99,
        100,
        101,
        102.0,
        100.5,
        2998,
        3000,
        0.5,
        2049,
        2**32 + 100,
        2**53,
        2**53 + 1,
    ]
    probes += [2.0**53, 2**64 - 1, 2**64, 2**200, np.inf, np.nan]
    assert [x for x in probes if x in s] == [x for x in probes if x in set(keys)]


def test_a_set_of_dates():
    s = ps.SortedSet(np.array(["2024-03-02", "2024-03-01"], "M8[D]"))
    assert np.datetime64("2024-03-01T00:00:00") in s
    assert np.datetime64("2024-03-01T00:00:01") not in s


@pytest.mark.parametrize("keys", [np.arange(3000), np.arange(50) ** 5], ids=["dense", "sparse"])
class TestOneSet:
    def test_is_an_argument_to_the_array_functions(self, backend, keys):
        other, run = np.array([1, 1, 32, 5000]), run_all(OPERATIONS)
        expect = expected_all(OPERATIONS, keys, other)
        backend.check(lambda a, b: run(ps.SortedSet(a), b), keys[::-1], other, expect=expect)
        backend.check(lambda a: ps.intersect_count(ps.SortedSet(a), ps.SortedSet(a)), keys, expect=len(keys))

    def test_does_not_pass_for_descending(self, keys):
        with pytest.raises(ValueError, match="descending"):
            ps.intersect(ps.SortedSet(keys), [32, 1], descending=True)

    def test_is_immutable(self, backend, keys):
        source = backend.put(keys)
        s = ps.SortedSet(source)
        source[0] = 77
        with contextlib.suppress(ValueError):
            s.to_array()[1] = -5
        alias = s
        alias |= ps.SortedSet(backend.put([-9]))
        backend.assert_same(s.to_array(), keys)

    def test_iterates_and_compares_by_value(self, backend, keys):
        s = ps.SortedSet(backend.put(keys))
        assert list(s) == keys.tolist()
        assert s == ps.SortedSet(backend.put(keys[::-1], np.float64))
        assert s != ps.SortedSet(backend.put(keys + 1))
        assert s != ps.SortedSet(backend.put(keys[1:]))

    def test_survives_pickling(self, backend, keys):
        s = ps.SortedSet(backend.put(keys))
        backend.assert_same((pickle.loads(pickle.dumps(s)) & s).to_array(), keys)

    def test_moves_between_devices(self, backend, keys):
        s = ps.SortedSet(backend.put(keys))
        assert (s.device, s.to("cpu").device) == (backend.device, "cpu")
        assert s.to("cpu").to_array().tolist() == keys.tolist()
        assert ps.SortedSet(keys).to(backend.device).device == backend.device


def test_nan_is_refused(backend):
    with pytest.raises(ValueError, match="NaN"):
        ps.SortedSet(backend.put([2.0, np.nan, 1.0]))


def test_nat_is_refused():
    with pytest.raises(ValueError, match=r"Na[NT]"):
        ps.SortedSet(np.array(["NaT", "2024"], "M8[D]"))


@pytest.mark.parametrize("apply", OPERATORS)
def test_the_other_side_of_an_operator_may_be_any_keys(backend, apply):
    """Arrays would otherwise do arithmetic on the set's keys."""
    own, other = {3, 5, 6}, [7, 6, 5, 6]
    s = ps.SortedSet(backend.put([3, 5, 6]))
    on_host = [pd.Series(other), pd.Index(other), np.ma.array(other)] if backend.device == "cpu" else []
    for keys in [backend.put(other), other, set(other), *on_host]:
        assert list(apply(s, keys)) == sorted(apply(own, set(other)))
        assert list(apply(keys, s)) == sorted(apply(set(other), own))
    with pytest.raises(TypeError):
        apply(s, 5)


def test_the_scalars_of_arrow_and_pandas_are_found_by_their_values():
    numbers, times = pa.array([3, 2**60 + 1]), np.array(["2024-01-01T00:00:00.000000001"], "M8[ns]")
    assert all(number in ps.SortedSet(numbers) for number in numbers)
    for time in (pd.Timestamp(times[0]), pa.array(times)[0]):
        assert time in ps.SortedSet(times)
        assert time not in ps.SortedSet(times - np.timedelta64(1, "ns"))
