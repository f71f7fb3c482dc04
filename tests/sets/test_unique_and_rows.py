"""`unique`, and the NumPy-style functions along an axis."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import KEY_DTYPES, key_lists, key_tables, rngs, rows_of, splits

import pysetops as ps
from pysetops import reference

OPERATIONS = ["intersect1d", "union1d", "setdiff1d", "setxor1d"]
flags = st.tuples(st.booleans(), st.booleans(), st.booleans())


def numbered(result):
    return dict(enumerate(result if isinstance(result, tuple) else [result]))


@pytest.mark.parametrize("dtype", KEY_DTYPES)
@given(data=st.data(), rng=rngs, flags=flags, split=splits)
def test_unique(backend, dtype, data, rng, flags, split):
    x = rng.permutation(np.concatenate(data.draw(key_lists(dtype, longest=200))))
    keys, *others = reference.unique(x.tolist())
    wanted = [
        np.array(keys, dtype),
        *(np.array(part, np.int64) for part, flag in zip(others, flags, strict=True) if flag),
    ]
    backend.check(
        lambda x: numbered(ps.unique(x, *flags)), x, expect=dict(enumerate(wanted)), rtol=0, **split
    )


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("shape", [(40, 1), (40, 3), (3, 40), (5, 2, 3), (20, 70), (0, 2)])
@pytest.mark.parametrize("scale", [1, 2**61, 0.5])
def test_unique_is_numpys_in_any_shape(backend, axis, shape, scale):
    x = np.random.default_rng(0).integers(-1, 2, shape) * scale
    if shape[0] == 0 and axis not in (None, 0):
        with pytest.raises(ValueError, match="empty"):
            ps.unique(backend.put(x), axis=axis)
        return
    expect = numbered(np.unique(x, True, True, True, axis))
    backend.check(lambda x: numbered(ps.unique(x, True, True, True, axis)), x, expect=expect, rtol=0)


@given(tables=key_tables(one_dtype=True), axis=st.sampled_from([0, 1]), split=splits)
def test_rows_and_columns_are_tuples(backend, tables, axis, split):
    a, b = (np.stack(columns, 1) for columns in tables)
    a, b = (rows[(rows == rows).all(1)] for rows in (a, b))

    def along(rows):
        array = np.array(rows, a.dtype).reshape(-1, a.shape[1])
        return array if axis == 0 else array.T

    x, y = rows_of(a.T), rows_of(b.T)
    expect = {name: along(getattr(reference, name)(x, y)) for name in OPERATIONS}
    expect |= {"isin": np.array(reference.isin(x, y), bool), "unique": along(reference.unique(x)[0])}

    def run(a, b):
        found = {name: getattr(ps, name)(a, b, axis=axis) for name in [*OPERATIONS, "isin"]}
        return found | {"unique": ps.unique(a, axis=axis)}

    backend.check(run, along(a), along(b), expect=expect, rtol=0, **split)


@pytest.mark.parametrize("cluster", [1, 3, 32, 33, 70])
@pytest.mark.parametrize("size", [3000, 600_000])
def test_wide_keys_that_share_their_leading_bits(backend, cluster, size):
    """A GPU sorts wide keys by those bits alone, and must notice a cluster that its sample missed."""
    rng = np.random.default_rng(cluster)
    x = rng.integers(2**62, size=size)
    x[:cluster] = 2**61 + rng.integers(-999, -900, cluster)
    x[-100:] = x[-1]
    x = rng.permutation(np.append(x, x[::9]))
    grain = 100 if size < 10_000 else None
    backend.check(ps.unique, x, expect=np.unique(x), grain=grain)
    expect = numbered(np.unique(x, True, True, True))
    backend.check(lambda x: numbered(ps.unique(x, True, True, True)), x, expect=expect, grain=grain)


def test_a_row_with_nan_equals_no_other(backend):
    rows = np.array([[1, np.nan], [0, 2], [1, np.nan], [0, 2], [1, 5]])
    expect = {0: np.array([[0, 2], [1, 5], [1, np.nan], [1, np.nan]]), 1: np.array([2, 0, 3, 0, 1])}
    backend.check(lambda x: numbered(ps.unique(x, return_inverse=True, axis=0)), rows, expect=expect)
    backend.check(lambda x: ps.isin(x, x, axis=0), rows, expect=np.array([False, True, False, True, True]))
    backend.check(lambda x: ps.intersect1d(x, x, axis=0), rows, expect=expect[0][:2])


@pytest.mark.parametrize(("width", "span"), [(3, 30), (3, 2**20), (10, 2), (10, 2**62)])
def test_many_rows(backend, width, span):
    rng = np.random.default_rng(width)
    rows = rng.choice(rng.integers(-span, span, (30_000, width)), 50_000)
    expect = numbered(np.unique(rows, True, True, True, axis=0))
    backend.check(lambda x: numbered(ps.unique(x, True, True, True, axis=0)), rows, expect=expect, threads=3)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64"])
@pytest.mark.parametrize("name", ["intersect1d", "setdiff1d"])
def test_a_few_keys_against_many(backend, name, dtype):
    rng = np.random.default_rng(1)
    many = rng.integers(-(2**30), 2**30, 90_000).astype(dtype)
    few = np.append(many[::50], [1, 1, np.nan if dtype == "float64" else 2]).astype(dtype)
    backend.check(getattr(ps, name), few, many, expect=getattr(np, name)(few, many))


TABLE = {
    "day": np.array(["2024-03-02", "2024-03-01", "2024-03-02"], "M8[ms]"),
    "id": np.array([7, 2**63, 7], np.uint64),
    "name": ["b", "a", "b"],
}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_keeps_its_kind_and_its_columns(frame):
    table, wanted = frame(TABLE), frame({name: column[1:] for name, column in TABLE.items()})
    for result in (ps.unique(table, axis=0), ps.union1d(table, wanted, axis=0)):
        assert type(result) is type(table)
        assert result.equals(wanted)
    assert list(np.asarray(ps.isin(table, wanted[:1], axis=0))) == [False, True, False]


def test_records_are_keys_without_an_axis():
    records = np.array([(2, "b"), (1, "c"), (2, "b"), (2, "a")], [("n", "i2"), ("s", "U1")])
    assert np.array_equal(ps.unique(records), np.unique(records))
    assert ps.unique(records).dtype == records.dtype
    assert ps.isin(records.reshape(2, 2), records[:1]).tolist() == [[True, False], [True, False]]
    index = pd.MultiIndex.from_arrays([records["n"], records["s"]], names=["n", "s"])
    assert ps.unique(index).equals(index.unique().sort_values())


def test_a_list_of_rows_may_mix_types():
    rows = [(2, "b"), (1, "c"), (2, "b")]
    assert ps.unique(rows, axis=0).tolist() == [[1, "c"], [2, "b"]]
    assert ps.unique([["x", "b"], ["x", "a"]], axis=1).tolist() == [["b", "x"], ["a", "x"]]
    assert ps.isin(rows, [], axis=0).tolist() == [False] * 3
