"""AND and OR queries over the rows of a batch."""

from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import directed, flattened
from strategies import key_lists, splits

import pysetops as ps
from pysetops import reference

QUERIES = ["intersect_rows", "union_rows"]
choices = st.none() | st.lists(st.integers(0, 4), min_size=1, max_size=15)


@pytest.mark.parametrize("dtype", ["int8", "uint32", "float64"])
@given(data=st.data(), chosen=choices, are_sets=st.booleans(), descending=st.booleans(), split=splits)
def test_across_rows(backend, dtype, data, chosen, are_sets, descending, split):
    rows = [np.unique(row) if are_sets else row for row in data.draw(key_lists(dtype, 5, longest=100))]
    answers = [
        np.array(getattr(reference, name)([row.tolist() for row in rows], chosen), dtype) for name in QUERIES
    ]
    expect = dict(zip(QUERIES, directed(answers, descending), strict=True))

    def query(*parts):
        return {name: getattr(ps.Ragged(*parts), name)(chosen, descending=descending) for name in QUERIES}

    backend.check(
        query, *flattened(directed(rows, descending), dtype).values(), expect=expect, rtol=0, **split
    )


@pytest.mark.parametrize(("count", "length"), [(101, 2000), (101, 70), (3, 2500)])
@pytest.mark.parametrize("gap", [1, 10**6])
def test_many_keys(backend, count, length, gap):
    rng = np.random.default_rng(13)
    rows = [gap * (np.flatnonzero(rng.random(length) < 0.99) + row % 7) for row in range(count)]
    batch = ps.Ragged(*map(backend.put, flattened(rows, np.int64).values()))
    for chosen, lists in [(None, rows), (list(range(1, count)), rows[1:])]:
        backend.assert_same(batch.intersect_rows(chosen), reduce(np.intersect1d, lists))
        backend.assert_same(batch.union_rows(chosen), np.unique(np.concatenate(lists)))
    backend.assert_same(batch.union_rows([]), np.array([], np.int64))


def test_nan_is_in_one_row_but_not_in_two(backend):
    batch = ps.Ragged(backend.put([1, np.nan, 1, np.nan]), backend.put([0, 2, 4]))
    backend.assert_same(batch.intersect_rows([0]), np.array([1, np.nan]))
    backend.assert_same(batch.intersect_rows(), np.array([1.0]))
    backend.assert_same(batch.union_rows(), np.array([1, np.nan, np.nan]))


@pytest.mark.parametrize("name", QUERIES)
@pytest.mark.parametrize("rows", [None, [1]])
@pytest.mark.parametrize("position", [1, 4, 1024, 1100])
def test_a_query_checks_the_order(backend, name, rows, position):
    keys = np.arange(1, 1102)
    keys[position] = 0
    with pytest.raises(ValueError, match=f"not sorted.*row 1, position {position} "):
        getattr(ps.Ragged.from_lists([backend.put([1, 2]), backend.put(keys)]), name)(rows)


def test_a_batch_of_bfloat16_follows_its_values(torch_backend):
    batch = ps.Ragged(torch_backend.put([1.0, 2, 2, 3]).bfloat16(), [0, 2, 4])
    other = ps.Ragged(torch_backend.put([9.0, 9]).bfloat16(), [0, 1, 2])
    assert (batch.union_rows().tolist(), ps.intersect_count(batch, other).tolist()) == ([1, 2, 3], [0, 0])
    batch.values[3] = 9
    assert (batch.union_rows().tolist(), ps.intersect_count(batch, other).tolist()) == ([1, 2, 9], [0, 1])


def test_copies_count_across_rows(backend):
    batch = ps.Ragged(backend.put([1, 1, 1, 2, 1, 1, 2, 2, 1, 1, 2]), backend.put([0, 4, 8, 11]))
    backend.assert_same(batch.intersect_rows(), np.array([1, 1, 2]))
    backend.assert_same(batch.union_rows(), np.array([1, 1, 1, 2, 2]))
