"""A batch gives, row by row, what the operation gives on single arrays."""

import pickle

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from set_checks import (
    COUNTS,
    KEYS,
    OPERATIONS,
    directed,
    expected,
    fields,
    flattened,
    operation,
    promoted,
    run_all,
    searched,
)
from strategies import ascending_lists, key_lists, rngs, splits

import pysetops as ps
from pysetops import reference


def stacked(name, results, dtype):
    """The results for single rows, as the result for their batch."""
    if name in COUNTS:
        return np.array(results, np.int64)
    if name in KEYS:
        return flattened(results, dtype)
    return {
        field: flattened([row[field] for row in results], dtype if field == "keys" else np.int64)
        for field in fields(name)
    }


def check_batches(backend, left, right, results, pairs=(), split=None, **options):
    """`results` maps the name of each operation to check to its result for each row."""

    def run(a, a_offsets, b, b_offsets, *chosen):
        batches = ps.Ragged(a, a_offsets), ps.Ragged(b, b_offsets)
        return run_all(results, pairs=chosen or None, **options)(*batches)

    a, b = flattened(left, left[0].dtype), flattened(right, right[0].dtype)
    dtypes = dict.fromkeys(results, promoted(left[0], right[0])) | {"difference": left[0].dtype}
    expect = {name: stacked(name, rows, dtypes[name]) for name, rows in results.items()}
    backend.check(run, *a.values(), *b.values(), *pairs, expect=expect, **(split or {}))


def by_reference(left, right, **options):
    return {
        name: [expected(name, a, b, **options) for a, b in zip(left, right, strict=True)]
        for name in OPERATIONS
    }


def as_lists(batch):
    return [batch[row].tolist() for row in range(len(batch))]


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint64", "float32"])
@given(data=st.data(), count=st.integers(1, 5), descending=st.booleans(), split=splits)
def test_row_by_row(backend, dtype, data, count, descending, split):
    rows = directed(data.draw(key_lists(dtype, 2 * count, longest=50)), descending)
    left, right = rows[:count], rows[count:]
    results = by_reference(left, right, descending=descending)
    check_batches(backend, left, right, results, split=split, descending=descending)
    check_batches(backend, left, right, results, descending=descending, assume_sorted=True)


@given(rows=key_lists("int64", 7, longest=40), rng=rngs, count=st.integers(0, 8), split=splits)
def test_chosen_pairs(backend, rows, rng, count, split):
    left, right = rows[:3], rows[3:]
    i, j = rng.integers(3, size=count), rng.integers(4, size=count, dtype=np.int32)
    results = by_reference([left[row] for row in i], [right[row] for row in j])
    check_batches(backend, left, right, results, (i, j), split)


def test_batches_of_two_dtypes(backend):
    left = [np.array(row, np.int64) for row in ([-3, 5, 2**53 + 1], [], [-1, 7])]
    right = [np.array(row, np.uint64) for row in ([5, 2**53], [4], [7, 7])]
    check_batches(backend, left, right, by_reference(left, right))


@pytest.mark.parametrize(("dtype", "pattern"), [("int32", "unique"), ("int64", "few repeats")])
def test_rows_from_empty_to_many_tiles_in_one_batch(backend, dtype, pattern):
    rng = np.random.default_rng(11)
    sizes = [(0, 0), (90_000, 70_000), (3, 40_000), (20_000, 0), (5_000, 6_000), (0, 0)]
    sizes[2:2] = rng.choice([0, 1, 31, 32, 33, 200, 513, 1500], (100, 2)).tolist()
    left, right = zip(*(ascending_lists(rng, dtype, pair, pattern) for pair in sizes), strict=True)
    rows = list(map(searched, left, right))
    check_batches(backend, left, right, {name: [row[name] for row in rows] for name in rows[0]})


@pytest.mark.parametrize("length", [3, 32])
def test_many_short_rows(backend, length):
    x, y = np.random.default_rng(12).random((2, 20_000, 2 * length)) < 0.5

    def batch(mask):
        return {"values": np.nonzero(mask)[1].astype(np.int32), "offsets": np.append(0, mask.sum(1).cumsum())}

    expect = {"intersect_count": (x & y).sum(1), "intersect": batch(x & y), "union": batch(x | y)}
    a, b = (ps.Ragged(*map(backend.put, batch(mask).values())) for mask in (x, y))
    backend.assert_same(run_all(expect)(a, b), expect)


def test_three_batches(backend):
    lists = [[[1, 2, 3], [4]], [[2, 3], []], [[3, 9], [4, 5]]]
    batches = [ps.Ragged.from_lists([backend.put(row, np.int64) for row in rows]) for rows in lists]
    assert as_lists(ps.intersect(*batches)) == reference.row_by_row(reference.intersect, *lists)
    assert as_lists(ps.union(*batches)) == reference.row_by_row(reference.union, *lists)
    backend.assert_same(ps.intersect_count(*batches), np.array([1, 0]))


def test_a_union_of_batches_has_longer_rows_than_any_of_them(backend):
    keys = np.arange(100_000)
    batches = [ps.Ragged.from_lists([backend.put(keys[start::4])]) for start in range(4)]
    few = ps.Ragged.from_lists([backend.put(keys[:3])])
    backend.assert_same(ps.union(*batches, few).values, keys)


def test_no_rows(backend):
    batch = ps.Ragged(backend.put([], np.int32), backend.put([0]))
    expect = {name: stacked(name, [], np.int32) for name in OPERATIONS}
    backend.assert_same(run_all(OPERATIONS)(batch, batch), expect)


LISTS = [[1, 4], [], [0, 2, 2**40]]


@pytest.mark.parametrize(
    "build",
    [
        lambda: ps.Ragged([1, 4, 0, 2, 2**40], np.array([0, 2, 2, 5], np.int32)),
        lambda: ps.Ragged.from_lists(LISTS),
        lambda: ps.Ragged.from_arrow(pa.array(LISTS)),
        lambda: ps.Ragged.from_arrow(pa.array([[9], *LISTS, [8]], pa.large_list(pa.int64()))[1:-1]),
        lambda: ps.Ragged.from_arrow(pa.chunked_array([LISTS[:1], LISTS[1:]])),
        lambda: ps.Ragged.from_csr(scipy.sparse.csr_array(([1] * 5, [1, 4, 0, 2, 2**40], [0, 2, 2, 5]))),
        lambda: pickle.loads(pickle.dumps(ps.Ragged.from_lists(LISTS))),
    ],
    ids=["offsets", "lists", "arrow", "arrow slice", "arrow chunks", "csr", "pickle"],
)
def test_construction(build):
    batch = build()
    assert (as_lists(batch), as_lists(ps.union(batch, batch))) == (LISTS, LISTS)
    assert np.asarray(batch.values).dtype == np.asarray(batch.offsets).dtype == np.int64


def test_a_matrix_with_unsorted_columns_is_read_and_left_alone():
    matrix = scipy.sparse.csr_array(([1, 1, 1], [2, 0, 1], [0, 2, 3]))
    assert as_lists(ps.Ragged.from_csr(matrix)) == [[0, 2], [1]]
    assert matrix.indices.tolist() == [2, 0, 1]


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_torch_matrix_is_read_on_its_device(torch_backend):
    batch = ps.Ragged.from_csr(torch_backend.put([[0.0, 1, 1], [0, 0, 0], [1, 0, 0]]).to_sparse_csr())
    torch_backend.assert_same(batch, {"values": np.array([1, 2, 0]), "offsets": np.array([0, 2, 2, 3])})


@pytest.mark.parametrize("build", [lambda: ps.Ragged([], [0, 0]), lambda: ps.Ragged.from_lists([[]])])
def test_an_empty_list_does_not_turn_ids_into_floats(host, build):
    host.assert_same(ps.union(build(), ps.Ragged.from_lists([[2**60 + 1]])).values, np.array([2**60 + 1]))


def test_lists_of_unsigned_ids_need_not_each_have_a_large_one():
    assert as_lists(ps.Ragged.from_lists([[2**63 + 1], [1]])) == [[2**63 + 1], [1]]


def test_rows_and_devices(backend):
    batch = ps.Ragged(backend.put([1, 4, 0]), backend.put([0, 2, 2, 3]))
    backend.assert_same(batch[-1], np.array([0]))
    assert (batch.device, as_lists(batch.to("cpu"))) == (backend.device, [[1, 4], [], [0]])
    assert ps.Ragged.from_lists(LISTS).to(backend.device).device == backend.device
    with pytest.raises(IndexError):
        batch[3]


@pytest.mark.parametrize("offsets", [[], [0, 4], [-1, 3], [0, 2, 1, 3], [0, 2**40, 3], [[0, 3]]], ids=str)
def test_bad_offsets_are_refused(backend, offsets):
    with pytest.raises(ValueError, match="offsets"):
        ps.Ragged(backend.put([1, 2, 3]), backend.put(offsets, np.int64))


@pytest.mark.parametrize("lists", [[[1], None], [[1, None]]], ids=str)
def test_arrow_nulls_are_refused(lists):
    with pytest.raises(ValueError, match=r"missing|null"):
        ps.Ragged.from_arrow(pa.array(lists))


@pytest.mark.parametrize("pairs", [([0], [2]), ([-1], [0]), ([0, 1], [0]), ([2**32], [0])], ids=str)
@pytest.mark.parametrize("name", ["intersect_count", "union"])
def test_bad_pairs_are_refused(backend, name, pairs):
    batch = ps.Ragged(backend.put([1, 2, 3]), backend.put([0, 1, 3]))
    with pytest.raises(ValueError, match="pairs"):
        operation(ps, name)(batch, batch, pairs=tuple(map(backend.put, pairs)), assume_sorted=True)


def test_other_misuse_is_refused():
    batch = ps.Ragged.from_lists(LISTS)
    with pytest.raises(ValueError, match="rows"):
        ps.intersect(batch, ps.Ragged.from_lists([[1]]))
    with pytest.raises(ValueError, match="rows"):
        batch.union_rows([3])
    with pytest.raises(ValueError, match="row"):
        batch.intersect_rows([])
    with pytest.raises(ValueError, match="pairs"):
        ps.intersect(batch, batch, pairs=([0],))
    with pytest.raises(TypeError, match="pairs"):
        ps.intersect(batch, [1, 2], pairs=([0], [0]))
    with pytest.raises(TypeError, match="offsets"):
        ps.Ragged([1, 2], [0.0, 2.0])
    with pytest.raises(TypeError, match="CSR"):
        ps.Ragged.from_csr(scipy.sparse.eye_array(2, format="csc"))
    with pytest.raises(TypeError, match="list"):
        ps.Ragged.from_arrow(pa.array([1]))


@given(rng=rngs, split=splits)
def test_garbage_under_assume_sorted_is_survived(backend, rng, split):
    offsets = np.cumsum([0, *rng.choice([0, 3, 40, 300], 5)])

    def rows_returned(a, b, offsets):
        results = run_all(KEYS + COUNTS, assume_sorted=True)(ps.Ragged(a, offsets), ps.Ragged(b, offsets))
        return set(map(len, results.values()))

    backend.check(rows_returned, *rng.integers(50, size=(2, offsets[-1])), offsets, expect={5}, **split)
