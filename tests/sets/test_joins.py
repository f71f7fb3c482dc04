"""Joins of keys in any order, of one column or several."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import JOINS, affordable, expected_all, run_all
from strategies import KEY_DTYPES, key_lists, key_tables, rngs, rows_of, splits

import pysetops as ps
from pysetops import reference
from pysetops._keys import rows


def expected_joins(a, b, **options):
    joined = {how: reference.join_indices(a, b, how=how, **options) for how in JOINS}
    return {
        how: {"left": np.array(left, np.int64), "right": np.array(right, np.int64)}
        for how, (left, right) in joined.items()
    }


def on_host(joined):
    return {how: type(pair)(*map(np.asarray, pair)) for how, pair in joined.items()}


@pytest.mark.parametrize("dtype", KEY_DTYPES)
@given(data=st.data(), rng=rngs, descending=st.booleans(), split=splits)
def test_any_order(backend, dtype, data, rng, descending, split):
    a, b = data.draw(key_lists(dtype, longest=300))
    if "inner" not in affordable(a, b):
        a, b = a[::8], b[::3]
    a = a[:: rng.choice([1, 1, 9])]  # a short left side is the one that goes in the table
    a, b = (rng.permutation(keys) if rng.random() < 0.8 else keys for keys in (a, b))
    expect = expected_all(JOINS, a, b, descending=descending)
    backend.check(run_all(JOINS, descending=descending), a, b, expect=expect, **split)


@given(tables=key_tables(), descending=st.booleans(), split=splits)
def test_several_columns(backend, tables, descending, split):
    a, b = tables
    run = run_all(JOINS, descending=descending)
    expect = expected_joins(rows_of(a), rows_of(b), descending=descending)
    backend.check(lambda *both: run(both[: len(a)], both[len(a) :]), *a, *b, expect=expect, **split)


@given(tables=key_tables(one_dtype=True), split=splits)
def test_an_array_of_rows_meets_another_or_columns(backend, tables, split):
    a, b = tables
    expect, run = expected_joins(rows_of(a), rows_of(b)), run_all(JOINS)
    backend.check(run, np.stack(a, 1), np.stack(b, 1), expect=expect, **split)
    backend.check(lambda x, *y: run(x, y), np.stack(a, 1), *b, expect=expect, **split)


def test_rows_whose_hashes_collide_match_only_if_equal(backend, monkeypatch):
    hash_rows = rows._hash
    monkeypatch.setattr(rows, "_hash", lambda *arguments: hash_rows(*arguments) & 3)
    a, b = np.random.default_rng(0).integers(-3, 3, (2, 90, 2)) << 60
    for x, y in [(a, b), (a[:0], b), (a, b[:1]), (a[:5], b)]:
        backend.check(run_all(JOINS), x, y, expect=expected_joins(rows_of(x.T), rows_of(y.T)))


cells = {"number": st.integers(2**60, 2**60 + 3), "name": st.sampled_from(["", "a", "b" * 20])}
records = st.lists(st.tuples(*(st.none() | cell | cell for cell in cells.values())), max_size=25)
FRAMES = {
    "arrow": lambda table: table,
    "polars": pl.DataFrame,
    "pandas": lambda table: table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get),
    "lists": lambda table: tuple(column.to_pylist() for column in table.columns),
}


def table_of(rows):
    schema = pa.schema({"number": pa.int64(), "name": pa.string()})
    return pa.Table.from_pylist([dict(zip(cells, row, strict=True)) for row in rows], schema)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("columns", [[0], [1], [0, 1]])
@given(a=records, b=records, other=st.sampled_from(list(FRAMES)))
def test_tables_with_missing_values(host, frame, columns, a, b, other):
    x, y = FRAMES[frame](table_of(a).select(columns)), FRAMES[other](table_of(b).select(columns))
    a, b = ([tuple(row[k] for k in columns) for row in side] for side in (a, b))
    host.assert_same(on_host(run_all(JOINS)(x, y)), expected_joins(a, b))


@pytest.mark.parametrize("how", JOINS)
@pytest.mark.parametrize("size", [100, 60_000])
def test_pandas_and_polars_agree(how, size):
    rng = np.random.default_rng(size)
    left, right = (
        pd.DataFrame({"id": rng.integers(size // 4, size=size) << 40, "tag": rng.choice(["x", "yy"], size)})
        for _ in range(2)
    )
    pairs = np.array(ps.join_indices(left, right, how=how))
    if how in ("semi", "anti"):
        theirs = pl.from_pandas(left.reset_index()).join(pl.from_pandas(right), ["id", "tag"], how)
        assert pairs[0].tolist() == sorted(theirs["index"])
        return
    merged = left.reset_index().merge(right.reset_index(), how, ["id", "tag"]).fillna(-1)
    order = {"right": ["index_y", "index_x"], "outer": ["id", "tag", "index_x", "index_y"]}
    merged = merged.sort_values(order.get(how, ["index_x", "index_y"]))
    assert np.array_equal(pairs, merged[["index_x", "index_y"]].T)


@pytest.mark.parametrize("bits", [17, 40, 63])
@pytest.mark.parametrize("sizes", [(200_000, 70_000), (20_000, 200_000)])
def test_large_sides(backend, bits, sizes):
    rng = np.random.default_rng(bits)
    pool = np.append(rng.integers(-(2**bits), 2**bits, 150_000), [-(2**bits), 2**bits - 1] * 50)
    a, b = (rng.choice(pool, size) for size in sizes)
    order = np.argsort(b, kind="stable")
    low, high = (np.searchsorted(b[order], a, side) for side in ("left", "right"))
    left = np.repeat(np.arange(len(a)), high - low)
    right = order[low[left] + np.arange(len(left)) - np.searchsorted(left, left)]
    backend.check(ps.join_indices, a, b, expect={"left": left, "right": right}, threads=4)


def test_columns_of_different_dtypes_and_zones_compare_by_value():
    times = pd.Series(pd.date_range("2024-03-01", periods=2, tz="Europe/Paris"))
    a = (np.array([-1, 2**53 + 1]), times)
    b = (np.array([2**53 + 1, 2**64 - 1], np.uint64), pl.Series(times[::-1]).dt.convert_time_zone("UTC"))
    assert [side.tolist() for side in ps.join_indices(a, b)] == [[1], [0]]


@pytest.mark.parametrize(
    ("a", "b", "error", "words"),
    [
        (([1], [2]), [1], ValueError, "2 key columns and `b` has 1"),
        (np.ones((2, 3)), np.ones((2, 2)), ValueError, "3 key columns and `b` has 2"),
        (([1], [2, 3]), ([1], [2]), ValueError, "differ in length"),
        (([1], ["x"]), ([1], [2]), TypeError, "key column 1: strings"),
        (["x"], [b"x"], TypeError, "bytes"),
        (np.array([1], "M8[s]"), [1], TypeError, "cannot be compared"),
        (5, [5], ValueError, "no axis"),
    ],
)
def test_sides_that_do_not_match_are_refused(a, b, error, words):
    for how in ("inner", "outer"):
        with pytest.raises(error, match=words):
            ps.join_indices(a, b, how=how)


@pytest.mark.parametrize("how", ["inner", "right", "outer"])
def test_too_many_pairs_are_refused_before_they_are_built(backend, how):
    keys = backend.put(np.arange(2_000_000) % 2)
    with pytest.raises(MemoryError, match="pairs"):
        ps.join_indices(keys, keys, how=how)
