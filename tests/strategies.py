"""Named Hypothesis strategies, and the seeded generators behind the larger inputs.

Small inputs are drawn item by item, so that a failure shrinks. SIMD windows and hub lists only start
at sizes that are slow to draw that way, so larger inputs grow from a drawn seed.
"""

import numpy as np
from hypothesis import strategies as st

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
KEY_DTYPES = ["bool", *INTEGERS, *FLOATS]
WIDE_DTYPES = ["int32", "int64", "uint32", "uint64", "float32", "float64"]
PATTERNS = ["unique", "rare repeats", "few repeats", "long runs", "clustered", "nearly equal", "disjoint"]

rngs = st.integers(0, 2**32).map(np.random.default_rng)

# Options of `Backend.check`: how the work is split, and how far the inputs are off alignment.
splits = st.fixed_dictionaries(
    {
        "threads": st.integers(1, 4),
        "grain": st.none() | st.integers(1, 9) | st.integers(50, 200),
        "shift": st.integers(0, 3),
    }
)


def extremes(dtype):
    """The values of a dtype at which an order, a sentinel or a narrowing goes wrong, NaN aside."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        upper = np.array([0, info.smallest_subnormal, 1, 1 + info.eps, info.max, np.inf], dtype)
        return np.concatenate([-upper[::-1], upper])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array(
        sorted({low, low + 1, max(low, -1), 0, 1, high // 2, high // 2 + 1, high - 1, high}), dtype
    )


def distinct_keys(rng, dtype, size):
    """About `size` ascending keys: neighbours, spread over all bits, or alike in their low half."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return extremes(dtype)
    bits, spread = 8 * dtype.itemsize, rng.choice(["neighbours", "all bits", "high bits"])
    steps = np.arange(size) - size // 2
    if spread == "all bits":
        keys = np.frombuffer(rng.bytes(size * dtype.itemsize), dtype)
    elif dtype.kind == "f":
        keys = (steps / 64).astype(dtype)
    elif spread == "high bits":
        keys = (steps << min(bits // 2, max(0, bits - int(size).bit_length()))).astype(dtype)
    else:
        keys = (steps.astype(np.uint64) + np.uint64(int(rng.integers(2)) << (bits - 1))).astype(dtype)
    keys = np.sort(np.concatenate([keys[~np.isnan(keys)], extremes(dtype)[: rng.choice([0, 99])]]))
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]] if len(keys) else extremes(dtype)


def _ranks(rng, pattern, size, limit, side):
    """About `size` ascending numbers below `limit`."""
    if pattern in ("few repeats", "long runs"):
        return np.sort(rng.integers(limit, size=size))
    ranks = np.arange(limit)
    if pattern == "clustered":
        ranks = ranks[np.repeat(rng.random(limit // 24 + 1) < 0.6, 24)[:limit]]
    if pattern == "disjoint":
        ranks = ranks[ranks % 2 == side % 2]
    ranks = rng.choice(ranks, min(size, len(ranks)), replace=False)
    return np.sort(np.append(ranks, ranks[: 1 + size // 300]) if pattern == "rare repeats" else ranks)


def ascending_lists(rng, dtype, sizes, pattern):
    """Ascending arrays of about the given sizes that share keys; without NaN."""
    longest = int(max(sizes, default=0))
    alphabet = {"long runs": longest // int(rng.choice([20, 200])), "nearly equal": longest + longest // 50}
    keys = distinct_keys(rng, dtype, 2 + alphabet.get(pattern, 2 * longest))
    return [keys[_ranks(rng, pattern, size, len(keys), side)] for side, size in enumerate(sizes)]


def _with_float_oddities(rng, keys):
    """Zeros of either sign in any order, and often a tail of NaNs of either sign."""
    keys = np.append(keys, np.full(rng.choice([0, 0, 1, 3, 40]), np.nan, keys.dtype))
    return np.where(((keys == 0) | np.isnan(keys)) & (rng.random(len(keys)) < 0.5), -keys, keys)


@st.composite
def _grown_lists(draw, dtype, count, longest):
    rng = draw(rngs)
    scales = rng.choice([1, 1, 1, 1, 0.1, 0.01], count)
    sizes = (rng.uniform(0.3, 1, count) * scales * longest).astype(int)
    lists = ascending_lists(rng, dtype, sizes, rng.choice(PATTERNS))
    return [_with_float_oddities(rng, keys) for keys in lists] if np.dtype(dtype).kind == "f" else lists


@st.composite
def _drawn_lists(draw, dtype, count):
    odd = [np.nan, -np.nan] if np.dtype(dtype).kind == "f" else []
    keys = st.lists(st.sampled_from([*extremes(dtype).tolist(), *odd]), max_size=12)
    return [np.sort(np.array(draw(keys), dtype), kind="stable") for _ in range(count)]


def key_lists(dtype, count=2, longest=600):
    """`count` ascending arrays with keys in common. Reversed, they are descending."""
    grown = _grown_lists(dtype, count, longest)
    return st.integers(0, 3).flatmap(lambda choice: grown if choice else _drawn_lists(dtype, count))


def small_values(rng, dtype, size):
    """Whole numbers so small that sums of them are exact in any order."""
    dtype = np.dtype(dtype)
    values = rng.integers(0 if dtype.kind in "bu" else -3, 2 if dtype.kind == "b" else 4, size)
    return (values + 1j * rng.integers(-3, 4, size) if dtype.kind == "c" else values).astype(dtype)


def _cells(rng, shape, count):
    """Cells that branch off earlier ones at any axis, so that a trie has shared prefixes at every level."""
    choices = np.array([[0, n - 1, n // 2, *rng.integers(n, size=2)] for n in shape])
    cells = choices[np.arange(len(shape)), rng.integers(5, size=(count, len(shape)))]
    for k in range(1, count):
        depth = rng.integers(len(shape) + 1)
        cells[k, :depth] = cells[rng.integers(k), :depth]
    return cells.T


small_shapes = st.lists(st.integers(1, 5), min_size=1, max_size=4).map(tuple)

# Each needs more than 64 bits for a cell, or just fills them.
deep_shapes = st.sampled_from([(2,) * 64, (3,) * 64, (2**40,) * 5, (2**32, 2**32), (2**63 - 1,) * 3]) | (
    st.lists(st.sampled_from([2, 5, 2**20, 2**31, 2**32 + 1, 2**62, 2**63 - 1]), min_size=2, max_size=7)
).map(lambda lengths: (2**62, *lengths, 7))


@st.composite
def tensor_pairs(draw, shapes, dtypes, broadcast=False):
    """Two (coords, values, shape) with cells in common, in any order and with repeats."""
    shape, rng = draw(shapes), draw(rngs)
    cells, tensors = _cells(rng, shape, 40), []
    for dtype in dtypes:
        kept = rng.random(len(shape)) < (0.6 if broadcast else 1)
        first = rng.choice([0, rng.integers(len(shape))]) if broadcast else 0
        coords = (cells[:, rng.integers(40, size=rng.choice([0, 1, 8, 30, 30, 30]))] * kept[:, None])[first:]
        own_shape = tuple(n if keep else 1 for n, keep in zip(shape, kept, strict=True))[first:]
        tensors.append((coords, small_values(rng, dtype, coords.shape[1]), own_shape))
    return tensors


@st.composite
def _drawn_edges(draw):
    num_nodes = draw(st.integers(1, 9))
    nodes = st.integers(0, num_nodes - 1)
    src, dst = np.array(draw(st.lists(st.tuples(nodes, nodes), max_size=30)), np.int64).reshape(-1, 2).T
    return src, dst, num_nodes


@st.composite
def _grown_edges(draw, most_nodes):
    rng = draw(rngs)
    num_nodes = int(rng.integers(10, most_nodes))
    skewed = rng.random((2, num_nodes * rng.choice([1, 3, 8, 20]))) ** rng.choice([1, 2, 4])
    src, dst = rng.permutation(num_nodes)[(skewed * num_nodes).astype(int)]
    return src, dst, num_nodes + int(rng.choice([0, 3]))


def edge_lists(most_nodes=70):
    """(src, dst, num_nodes) with loops, repeats and isolated nodes; from sparse to dense, flat to skewed."""
    return st.integers(0, 2).flatmap(lambda choice: _grown_edges(most_nodes) if choice else _drawn_edges())


@st.composite
def key_tables(draw, one_dtype=False):
    """Two lists of like columns. Few values fill each, so that rows repeat: a narrow range, or the dtype's ends."""
    rng, width = draw(rngs), draw(st.sampled_from([1, 2, 2, 3, 5]))
    dtypes = [draw(st.sampled_from(KEY_DTYPES)) for _ in range(1 if one_dtype else width)]
    pools = []
    for dtype in dtypes * (width if one_dtype else 1):
        pool = extremes(dtype) if rng.random() < 0.5 else np.arange(4).astype(dtype)
        pool = np.append(pool, np.full(rng.integers(2), np.nan, dtype)) if pool.dtype.kind == "f" else pool
        pools.append(rng.choice(pool, 3))
    sizes = [draw(st.sampled_from([0, 1, 7, 40, 120])) for _ in range(2)]
    return [[rng.choice(pool, size) for pool in pools] for size in sizes]


def rows_of(columns):
    return [*zip(*(column.tolist() for column in columns), strict=True)]
