"""Disorder is always reported, wherever it is; a broken promise of order is survived."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from set_checks import COUNTS, INDICES, KEYS, OPERATIONS, directed, flattened, operation
from strategies import WIDE_DTYPES, rngs, splits

import pysetops as ps
from pysetops._kernels import forced, instruction_sets


def reported(argument, position, descending=False):
    order = "descending" if descending else "ascending"
    return pytest.raises(
        ValueError, match=rf"`{argument}` is not sorted in {order} order.*position {position}\b"
    )


def swapped(keys, position):
    """`keys` in which `position` is the first to be out of order."""
    keys = keys.copy()
    keys[[position - 1, position]] = keys[[position, position - 1]]
    return keys


@pytest.mark.parametrize("name", KEYS + COUNTS + INDICES)
@given(
    rng=rngs,
    dtype=st.sampled_from([*WIDE_DTYPES, "int16", "float16"]),
    side=st.sampled_from([0, 1]),
    descending=st.booleans(),
    split=splits,
)
def test_one_swap_is_found(backend, name, rng, dtype, side, descending, split):
    sizes = [rng.choice([0, 1, 3, 40, 500]), rng.choice([0, 1, 3, 40, 500])]
    sizes[side] += 2
    lists = [np.sort(rng.choice(1000, size, replace=False)) + rng.choice([0, 0, 1000]) for size in sizes]
    arrays = directed([keys.astype(dtype) for keys in lists], descending)
    position = rng.integers(1, sizes[side])
    arrays[side] = swapped(arrays[side], position)
    a, b = map(backend.put, arrays)
    for isa in instruction_sets() if backend.library == "numpy" else [None]:
        with forced(isa, split["threads"], split["grain"]), reported("ab"[side], position, descending):
            operation(ps, name)(a, b, descending=descending)


@pytest.mark.parametrize("isa", instruction_sets())
@pytest.mark.parametrize("dtype", ["int32", "uint64"])
@pytest.mark.parametrize("name", ["intersect", "intersect_count", "union", "difference"])
def test_a_swap_is_found_in_every_simd_lane(isa, dtype, name):
    keys, other = np.arange(0, 300, 2, dtype=dtype), np.arange(0, 300, 3, dtype=dtype)
    for position in range(1, len(keys)):
        with forced(isa=isa), reported("a", position):
            operation(ps, name)(swapped(keys, position), other)
        with forced(isa=isa, grain=64), reported("b", position):
            operation(ps, name)(other, swapped(keys, position))


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("other_size", [0, 50, 100_000])
def test_one_wild_key_is_found_in_any_tile(backend, dtype, other_size):
    """A wild key also misleads the search that cuts the inputs into tiles."""
    size, rng = 100_000, np.random.default_rng(6)
    keys, other = (backend.put(np.arange(n) * step, dtype) for n, step in [(size, 2), (other_size, 3)])
    borders = [k * tile + d for tile in (2048, 4096, 12_288) for k in (1, 4) for d in (-1, 0, 1)]
    for turn, position in enumerate(
        [1, 2, size // 2, size - 2, size - 1, *borders, *rng.integers(1, size, 21)]
    ):
        index, wild = (int(position) - 1, 2**31 - 1) if turn % 3 else (int(position), -5)
        run = operation(
            ps, ["intersect", "union", "intersect_count", "difference", "union_indices"][turn % 5]
        )
        keys[index] = wild
        with reported("a", position):
            run(keys, other)
        with reported("b", position):
            run(other, keys)
        keys[index] = 2 * index


@pytest.mark.parametrize("grain", [None, 1, 7, 100])
def test_a_drop_between_two_sorted_halves_is_found_at_every_cut(backend, grain):
    other = backend.put(np.arange(40))
    for position in range(1, 40):
        keys = backend.put(np.roll(np.arange(40), position))
        with forced(threads=3, grain=grain), reported("a", position):
            ps.intersect(keys, other)


def test_the_first_of_many_bad_positions_is_named(backend):
    keys = np.arange(200_000)
    keys[70_001::1000] = 0
    with forced(threads=4), reported("b", 70_001):
        ps.union(backend.put(np.arange(1000)), backend.put(keys))


@pytest.mark.parametrize("name", ["intersect", "union", "intersect_count"])
def test_further_inputs_are_checked_even_after_an_empty_result(backend, name):
    arrays = [backend.put(keys) for keys in ([1], [2], [3, 4], [5, 7, 6])]
    with reported(r"more\[1\]", 2):
        operation(ps, name)(*arrays)


@pytest.mark.parametrize(
    ("keys", "descending", "position"),
    [
        ([np.nan, 1.0], False, 1),
        ([1.0, np.nan, np.inf], False, 2),
        ([-np.nan, 1.0], False, 1),
        ([2.0, np.nan], True, 1),
        ([1.0, 2.0], True, 1),
        ([*range(100), np.nan, *range(100, 200)], False, 101),
    ],
)
def test_nan_is_in_order_only_as_the_largest_key(backend, keys, descending, position):
    with reported("a", position, descending):
        ps.intersect(backend.put(keys), backend.put([1.0]), descending=descending)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (np.array([5, -1, -2]), np.array([5], np.uint64)),
        (np.array([2**63 + 1, 2**63], np.uint64), np.array([5])),
        (np.array([2**53 + 1, 2**53]), np.array([0.5])),
        (np.array([0.75, 0.25]), np.array([0])),
    ],
)
def test_disorder_is_found_among_keys_that_the_other_dtype_cannot_hold(backend, a, b):
    with reported("a", 1):
        ps.intersect(backend.put(a), backend.put(b))


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("length", [5, 40, 30_000])
def test_a_batch_names_the_row_and_the_position_in_it(backend, name, length):
    rows = [np.arange(3), np.arange(0), np.arange(length), np.arange(2)]
    good = ps.Ragged(*map(backend.put, flattened(rows, np.int64).values()))
    rows[2] = swapped(rows[2], length - 2)
    bad = ps.Ragged(*map(backend.put, flattened(rows, np.int64).values()))
    with reported("b", length - 2) as caught:
        operation(ps, name)(good, bad)
    assert "row 2" in str(caught.value)


def assert_survives(backend, name, a, b):
    result = operation(ps, name)(backend.put(a), backend.put(b), assume_sorted=True)
    if name in KEYS + INDICES:
        assert len(backend.get(result.keys if name in INDICES else result)) <= len(a) + len(b)
    elif name not in COUNTS:
        assert len(backend.get(result.left)) == len(backend.get(result.right))


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32"])
@given(rng=rngs, split=splits)
def test_garbage_under_assume_sorted_is_survived(backend, dtype, rng, split):
    pool = np.frombuffer(rng.bytes(8 * rng.choice([2, 10, 1000])), dtype)
    a, b = (rng.choice(pool, rng.choice([1, 5, 60, 400])) for _ in range(2))
    a = [a, np.sort(a), np.sort(a)[::-1]][rng.integers(3)]
    with forced(rng.choice(instruction_sets()).item(), split["threads"], split["grain"]):
        for name in OPERATIONS:
            assert_survives(backend, name, a, b)


@pytest.mark.parametrize("dtype", ["int32", "float64"])
@pytest.mark.parametrize("other_size", [300, 150_000])
def test_large_garbage_under_assume_sorted_is_survived(backend, dtype, other_size):
    rng, rising = np.random.default_rng(7), np.arange(150_000)
    for a in [rng.integers(150_000, size=150_000), rising[::-1], rising % 5000, rising % 2]:
        b = rng.choice(a, other_size)
        for name in KEYS + COUNTS + INDICES:
            assert_survives(backend, name, a.astype(dtype), b.astype(dtype))
    assert ps.intersect_count(backend.put(rising), backend.put(rising)) == len(rising)
