"""Building batches, picking their rows, and asking many queries of them."""

import operator
from collections.abc import Set
from functools import reduce

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import flattened
from strategies import distinct_keys, key_lists, rngs, splits

import pysetops as ps
from pysetops import reference
from pysetops._adapters import HOST_ARRAYS
from pysetops._kernels import HOST

DTYPES = ["int8", "int32", "uint32", "int64", "float64"]


def draw_rows(rng, dtype, count):
    """Rows from empty to full, of keys that are adjacent or far apart."""
    keys = (
        np.arange(-100 * (dtype != "uint32"), 120, dtype=dtype)
        if rng.random() < 0.7
        else distinct_keys(rng, dtype, 200)
    )
    keys = np.unique(keys[keys == keys])
    return [keys[rng.random(len(keys)) < rng.choice([0, 0.02, 0.3, 0.9, 0.9])] for _ in range(count)]


@pytest.mark.parametrize("dtype", DTYPES)
@given(
    rng=rngs,
    names=st.sampled_from(["all", "any", "all any", "all none", "any none", "all any none"]),
    split=splits,
)
def test_query(backend, dtype, rng, names, split):
    rows, count = draw_rows(rng, dtype, 7), rng.choice([1, 2, 12])
    rows[0] = np.repeat(rows[0], rng.choice([1, 1, 1, 2]))
    fewest = {"all": "any" not in names, "any": 0, "none": 0}
    terms = {
        name: [
            rng.integers(7, size=rng.integers(fewest[name], 3 if name == "none" else 6)).tolist()
            for _ in range(count)
        ]
        for name in names.split()
    }
    at_least = int(rng.choice([1, 1, 2, 3])) if "any" in names else 1
    hits = [
        np.array(keys, dtype)
        for keys in reference.query([row.tolist() for row in rows], **terms, at_least=at_least)
    ]

    def ask(*parts):
        batches = {
            name: ps.Ragged.from_lists([backend.put(x, np.int64) for x in terms[name]]) for name in terms
        }
        return {
            "hits": ps.Ragged(*parts).query(**terms, at_least=at_least),
            "counts": ps.Ragged(*parts).query(**batches, at_least=at_least, count=True),
        }

    expect = {"hits": flattened(hits, dtype), "counts": np.array([*map(len, hits)])}
    backend.check(ask, *flattened(rows, dtype).values(), expect=expect, rtol=0, **split)


@pytest.mark.parametrize("gap", [1, 1000])
def test_long_rows(backend, gap):
    rng = np.random.default_rng(gap)
    rows = [
        gap * np.flatnonzero(rng.random(400_000) < share).astype(np.int32) for share in (0.7, 0.5, 0.01, 1e-4)
    ]
    terms = np.array([[0, 1], [2, 0], [1, 3], [1, 0]])
    batch = ps.Ragged.from_lists(map(backend.put, rows))
    for name, combine in [("all", ps.intersect), ("any", ps.union)]:
        hits = [ps.difference(combine(rows[i], rows[j]), rows[3]) for i, j in terms]
        backend.assert_same(
            batch.query(**{name: backend.put(terms)}, none=[[3]] * 4), flattened(hits, np.int32)
        )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"none": [[0]]}, ValueError, "needs `all` or `any`"),
        ({"all": [[0], []]}, ValueError, "no row in `all`"),
        ({"all": [0, 1]}, TypeError, "for each query"),
        ({"all": [[0]], "none": [[0], [0]]}, ValueError, "number of queries"),
        ({"any": [[2]]}, ValueError, "out of range"),
        ({"any": [[0.5]]}, TypeError, "integers"),
        ({"any": [[0]], "at_least": 0}, ValueError, "at_least"),
        ({"all": [[0]], "at_least": 2}, ValueError, "at_least"),
        ({"all": [[0]], "none": [[1]]}, ValueError, "not sorted.*row 1, position 1"),
    ],
)
def test_a_bad_query(backend, options, error, message):
    with pytest.raises(error, match=message):
        ps.Ragged(backend.put([1, 2, 5, 4]), [0, 2, 4]).query(**options)


def test_no_queries(backend):
    batch = ps.Ragged(backend.put([1, 2]), [0, 2])
    assert (
        len(batch.query(all=[]))
        == len(batch.query(any=[]))
        == len(batch.query(any=[], none=[], count=True))
        == 0
    )


def test_too_many_hits_are_refused(monkeypatch):
    monkeypatch.setattr(HOST_ARRAYS, "free_memory", lambda: 10**6)
    batch = ps.Ragged.from_lists([np.arange(100_000, dtype=np.int32)])
    with pytest.raises(MemoryError, match=r"10,000,000 hits.*count=True"):
        batch.query(any=[[0]] * 100)


@pytest.mark.parametrize("dtype", DTYPES)
@given(rng=rngs, count=st.integers(0, 9), width=st.sampled_from([0, 1, 5, 40, 130]), split=splits)
def test_building(backend, dtype, rng, count, width, split):
    x = rng.integers(0, rng.choice([4, 120]), (count, width)).astype(dtype)
    rows, pad = rng.integers(count + 1, size=x.size), rng.choice([None, 2, 2.5, -1000])

    def as_batch(lists):
        return flattened([np.array(keys, dtype) for keys in lists], dtype)

    expect = as_batch(reference.batch_from_dense(x.tolist(), pad))
    backend.check(lambda x: ps.Ragged.from_dense(x, pad=pad), x, expect=expect, **split)
    for num_rows in (None, count + 3):
        expect = as_batch(reference.batch_from_pairs(rows.tolist(), x.ravel().tolist(), num_rows))
        backend.check(
            lambda *both, n=num_rows: ps.Ragged.from_pairs(*both, num_rows=n),
            rows,
            x.ravel(),
            expect=expect,
            **split,
        )


def test_nan_is_padding_or_is_refused(backend):
    x = backend.put([[2, np.nan, 1]])
    assert ps.Ragged.from_dense(x, pad=np.nan).values.tolist() == [1, 2]
    with pytest.raises(ValueError, match="NaN"):
        ps.Ragged.from_dense(x)


def test_bad_parts():
    for build, message in [
        (lambda: ps.Ragged.from_dense([1, 2]), "2-D"),
        (lambda: ps.Ragged.from_pairs([0], [1, 2]), "length"),
        (lambda: ps.Ragged.from_pairs([3], [1], num_rows=3), "out of range"),
        (lambda: ps.Ragged.from_pairs([-1], [1]), "out of range"),
        (lambda: ps.Ragged([-1], [0, 1]).to_scipy(), "out of range"),
    ]:
        with pytest.raises(ValueError, match=message):
            build()
    with pytest.raises(MemoryError):
        ps.Ragged.from_pairs([2**60], [1])


def test_picking_rows(backend):
    rows = [np.arange(size, dtype=np.int16) for size in (3, 0, 5000, 1)]
    batch = ps.Ragged.from_lists(map(backend.put, rows))
    backend.assert_same(batch.lengths, np.array([3, 0, 5000, 1]))
    for picked in (
        slice(1, None),
        slice(None, None, -2),
        slice(3, 1),
        [],
        [2, -1, 2],
        np.array([True, False, True, True]),
    ):
        own = backend.put(picked) if isinstance(picked, np.ndarray) else picked
        backend.assert_same(batch[own], flattened([rows[k] for k in np.arange(4)[picked]], np.int16))
    for picked in ([4], [-5], [True]):
        with pytest.raises(IndexError):
            batch[picked]


def test_other_libraries(backend):
    batch = ps.Ragged(backend.put([0, 2, 2, 1]), [0, 3, 3, 4])
    assert batch.to_arrow() == pa.array([[0, 2, 2], [], [1]], pa.large_list(pa.int64()))
    assert batch.to_scipy().toarray().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert batch.to_scipy(num_columns=9).shape == (3, 9)


@pytest.mark.parametrize(
    "name", ["intersect", "union", "difference", "intersect_count", "union_count", "difference_count"]
)
@given(lists=key_lists("float32", 4, longest=300), is_first=st.booleans(), split=splits)
def test_a_batch_against_one_list(backend, name, lists, is_first, split):
    keys, rows, step = (
        lists[0],
        [row[:: 1 + 40 * k] for k, row in enumerate(lists[1:])],
        1 if is_first else -1,
    )
    answers = [getattr(reference, name)(*[row.tolist(), keys.tolist()][::step]) for row in rows]
    expect = (
        np.array(answers)
        if "count" in name
        else flattened([np.array(x, np.float32) for x in answers], np.float32)
    )

    def operate(keys, *parts):
        return getattr(ps, name)(*[ps.Ragged(*parts), keys][::step])

    backend.check(operate, keys, *flattened(rows, np.float32).values(), expect=expect, rtol=0, **split)


def test_a_join_takes_the_batch_on_either_side(backend):
    batch, keys = ps.Ragged(backend.put([1, 2, 3, 3]), backend.put([0, 2, 4])), backend.put([2, 3])
    in_batch, in_keys = [[1], [0, 1]], [[0], [1, 1]]
    for sides, expected in [((batch, keys), [in_batch, in_keys]), ((keys, batch), [in_keys, in_batch])]:
        assert [[row.tolist() for row in side] for side in ps.join_indices(*sides)] == expected


def test_short_rows_are_searched_for_in_a_long_one(backend):
    """Merging each pair would read 1e12 keys."""
    short, long = (
        ps.Ragged.from_dense(backend.put(np.arange(10**6)[:, None])),
        backend.put(np.arange(0, 2 * 10**6, 2)),
    )
    backend.assert_same(ps.intersect_count(short, long), (np.arange(10**6) + 1) % 2)
    backend.assert_same(ps.intersect_indices(long, short).left.values, np.arange(10**6 // 2))
    with pytest.raises(ValueError, match="not sorted"):
        ps.intersect(short, backend.put([*range(999), 0]))


@pytest.mark.parametrize("name", ["intersect", "union"])
@given(lists=key_lists("float64", 9, longest=60), split=splits)
def test_many_lists(backend, name, lists, split):
    expect = np.array(getattr(reference, name)(*(keys.tolist() for keys in lists)), np.float64)
    backend.check(getattr(ps, name), *lists, expect=expect, **split)


@given(sides=st.lists(st.sets(st.integers(0, 3)), min_size=2, max_size=2), scale=st.sampled_from([1, 400]))
def test_sets_compare_as_pythons_do(backend, sides, scale):
    a, b = ({key * scale + k for key in side for k in range(scale)} for side in sides)
    s, t = (ps.SortedSet(backend.put([*side], np.int64)) for side in (a, b))
    assert isinstance(s, Set)
    for compare in (operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt):
        assert compare(s, t) == compare(s, b) == compare(a, t) == compare(a, b)
    assert s.isdisjoint(t) == s.isdisjoint(iter(b)) == a.isdisjoint(b)


def test_a_set_beside_other_things():
    assert ps.SortedSet([1]) < {1, "one"}
    assert ps.SortedSet([1]).isdisjoint({"one", 2})
    with pytest.raises(TypeError):
        assert ps.SortedSet([1]) <= [1]


@pytest.mark.parametrize(
    "name", ["intersect", "difference", "intersect_count", "union_count", "difference_count"]
)
def test_a_bitmap_is_not_listed(monkeypatch, name):
    dense, few = np.arange(0, 90_000, 2, dtype=np.uint32), np.array([-2, 3, 4, 4, 2**32 + 6])
    s, t, batch = ps.SortedSet(dense), ps.SortedSet(dense + 89_990), ps.Ragged.from_lists([few, few[2:]])
    operation, listed, kernels = getattr(ps, name), [], HOST.kernels
    expected = [operation(few, dense), operation(dense + 89_990, dense), operation(batch, dense)]
    list_keys = type(kernels).bitmap_keys
    monkeypatch.setattr(
        type(kernels), "bitmap_keys", lambda *given: listed.append(given[1]) or list_keys(*given)
    )
    for found, plain in zip([operation(few, s), operation(t, s), operation(batch, s)], expected, strict=True):
        np.testing.assert_array_equal(
            getattr(found, "values", found), getattr(plain, "values", plain), strict=True
        )
    assert not any(bitmap is s._bitmap or bitmap is t._bitmap for bitmap in listed)


@pytest.mark.parametrize("name", ["intersect", "union"])
def test_many_sets(backend, name):
    lists = [np.arange(start, 20_000, step) for start, step in [(0, 1), (6, 2), (0, 3), (0, 600), (12, 1)]]
    sets = [ps.SortedSet(backend.put(keys)) for keys in lists]
    expect = reduce(getattr(np, f"{name}1d"), lists)
    backend.assert_same(getattr(ps, name)(*sets), expect)
    backend.assert_same(getattr(ps, name)(*sets[1:], backend.put(lists[0])), expect)
