"""The stand-ins for NumPy's set functions give NumPy's results, but keep mixed dtypes exact."""

import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import promoted
from strategies import KEY_DTYPES, key_lists, rngs, splits

import pysetops as ps
from pysetops import reference

NAMES = ["intersect1d", "union1d", "setdiff1d", "setxor1d", "isin"]


def results(module, a, b):
    found = {name: getattr(module, name)(a, b) for name in NAMES}
    found["inverted"] = module.isin(a, b, invert=True)
    return found | dict(enumerate(module.intersect1d(a, b, return_indices=True)))


def results_of_unique(module, a, b):
    found = {name: getattr(module, name)(a, b, True) for name in NAMES if name != "union1d"}
    return found | dict(enumerate(module.intersect1d(a, b, True, True)))


def check_like_numpy(backend, compute, a, b, **split):
    # NumPy does not say which zero it keeps, so rtol=0 leaves the sign out.
    backend.check(lambda x, y: compute(ps, x, y), a, b, expect=compute(np, a, b), rtol=0, **split)


@pytest.mark.parametrize("name", NAMES)
def test_signature(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [
            (parameter.name, parameter.kind, parameter.default)
            for parameter in found
            if parameter.name != "axis"
        ]

    assert parameters(ps) == parameters(np)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "int32", "uint32", "int64", "uint64", "float16", "float64"]
)
@given(data=st.data(), rng=rngs, split=splits)
def test_any_order_and_shape(backend, dtype, data, rng, split):
    a, b = (rng.permutation(keys) for keys in data.draw(key_lists(dtype, longest=200)))
    a, b = (keys.reshape(2, -1) if len(keys) and len(keys) % 2 == 0 else keys for keys in (a, b))
    check_like_numpy(backend, results, a, b, **split)


@pytest.mark.parametrize("dtype", ["int64", "float32"])
@given(data=st.data(), rng=rngs, split=splits)
def test_assume_unique(backend, dtype, data, rng, split):
    a, b = (rng.permutation(np.unique(keys)) for keys in data.draw(key_lists(dtype, longest=200)))
    check_like_numpy(backend, results_of_unique, a, b, **split)


@pytest.mark.parametrize(("dtype", "span"), [("int32", 50_000), ("int64", 2**62), ("float32", 10**6)])
def test_large_inputs(backend, dtype, span):
    rng = np.random.default_rng(8)
    pool = rng.integers(-span, span, 80_000).astype(dtype)
    check_like_numpy(backend, results, rng.choice(pool, 60_000), rng.choice(pool, 51_000), threads=3)


@given(rng=rngs)
def test_mixed_dtypes_that_numpy_compares_exactly(host, rng):
    narrow = [dtype for dtype in KEY_DTYPES if dtype not in ("int64", "uint64")]
    a, b = (rng.integers(-200, 300, 60).astype(dtype) for dtype in rng.choice(narrow, 2))
    check_like_numpy(host, results, a, b)


@pytest.mark.parametrize("other", ["uint64", "float64"])
@pytest.mark.parametrize("name", NAMES)
def test_mixed_dtypes_that_numpy_rounds(backend, name, other):
    a, b = np.array([2**53 + 1, 5, -7, 5]), np.array([2**53, 5, 9], other)
    if other == "float64" and name in ("union1d", "setxor1d"):
        with pytest.raises(ValueError, match="float64"):
            getattr(ps, name)(backend.put(a), backend.put(b))
        return
    dtype = {"isin": bool, "setdiff1d": a.dtype}.get(name, promoted(a, b))
    expect = np.array(getattr(reference, name)(a.tolist(), b.tolist()), dtype)
    backend.check(getattr(ps, name), a, b, expect=expect)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (["b", "a", "b"], ["c", "b"]),
        (np.array([b"x", b"y"]), np.array([b"yy", b"y"])),
        (np.array([2**70, 1], object), np.array([1, 3], object)),
        (np.array([(1, 2.0), (0, 1.0)], "i4,f8"), np.array([(1, 2.0)], "i4,f8")),
        (np.array([1j, 2]), np.array([1j, 3])),
        (np.array(["NaT", "2024", "NaT", "2020"], "M8[D]"), np.array(["2024", "NaT"], "M8[s]")),
        (np.array([3, 1, 256], ">i4"), np.array([256, 7], "<i4")),
        (np.asfortranarray([[3, 1], [4, 1]]), np.array([[4, 9, 1]]).T),
        (3, [3, 4]),
        ([[1, 2], [2, 5]], 2),
        (range(5), (3, 9)),
        ([], [2.5]),
    ],
    ids=str,
)
def test_other_host_inputs(a, b):
    found, wanted = results(ps, a, b), results(np, a, b)
    for name, array in wanted.items():
        np.testing.assert_array_equal(found[name], array, err_msg=str(name))
        assert (found[name].shape, found[name].dtype.kind) == (array.shape, array.dtype.kind), name


def test_two_empty_lists():
    assert {array.shape for array in results(ps, [], []).values()} == {(0,)}


@pytest.mark.parametrize("kind", [None, "sort", "table"])
def test_isin_takes_each_kind(backend, kind):
    a, b = np.array([[4, 1], [7, 4]]), np.array([4, 2])
    backend.check(lambda x, y: ps.isin(x, y, kind=kind), a, b, expect=np.isin(a, b))


def test_isin_refuses_an_unknown_kind():
    with pytest.raises(ValueError, match="kind"):
        ps.isin([1], [1], kind="hash")
