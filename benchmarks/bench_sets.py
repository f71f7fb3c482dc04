import itertools
import operator
from functools import lru_cache, partial

import numpy as np
import pytest
import torch

import pysetops as ps
from inputs import CPU, cpu, gpu, key_pair, native, public_data, spread_keys
from peers import sets as peers
from peers import thrust
from pysetops import _kernels
from race import Call

SHAPES = {
    "random": {},
    "disjoint": {"shared": 0},
    "equal": {"shared": 1},
    "clustered": {"cluster": 1000},
    "runs": {},
}
RUN_LENGTH = 10_000
POSTINGS = ["census1881", "weather_sept_85", "wikileaks-noquotes"]


def keys(m, n, dtype, device, shape="random", seed=0):
    span = min(np.iinfo(dtype).max, 2**62)
    pair = key_pair(m, n, span, device, seed=seed, **SHAPES[shape])
    if shape == "runs":
        pair = [side // (span // n * RUN_LENGTH) for side in pair]
    return tuple(
        native(side, device, dtype) if device == CPU else side.to(getattr(torch, dtype)) for side in pair
    )


@lru_cache(maxsize=1)
def pairs(size, dtype, device, shape="random"):
    """Enough pairs to defeat the CPU's branch predictor, or to overflow the GPU's cache."""
    size = int(float(size))
    copies = np.clip((10**6 if device == CPU else 10**8) // size, 1, 1000)
    return [keys(size, size, dtype, device, shape, seed) for seed in range(copies)]


def merging_peers(operation, device, shape="random"):
    if device != CPU:
        return [thrust.peer(operation)]
    if shape == "runs":
        return [peers.NUMPY_MULTISET[operation]]
    return [*peers.NUMPY[operation], peers.sortednp(operation)]


@pytest.mark.parametrize(
    ("device", "dtype", "size", "operation", "target"),
    [
        cpu(dtype, size, operation, target=target)
        for dtype in ("uint32", "uint64")
        for size in ("1e5", "1e6", "1e7")
        for operation, target in [(ps.intersect, 10), (ps.union, 6), (ps.difference, 6)]
    ]
    + [
        gpu(dtype, size, operation, target=1.5 if size == "1e8" and operation != ps.difference else None)
        for dtype in ("int32", "int64")
        for size in ("1e7", "1e8")
        for operation in (ps.intersect, ps.union, ps.difference)
    ],
)
def test_sorted(race, device, dtype, size, operation, target):
    race(operation, merging_peers(operation.__name__, device), pairs(size, dtype, device), target=target)


@pytest.mark.parametrize(
    ("device", "dtype", "size", "operation", "peer", "target"),
    [
        cpu("uint32", "16", ps.intersect, peer=peers.INTERSECT1D, target=2),
        *(
            cpu(dtype, "1e7", ps.intersect_count, peer=peers.NUMKONG, target=1.5)
            for dtype in ("uint32", "uint64")
        ),
        gpu("int32", "1e7", ps.intersect, peer=peers.CUPY, target=5),
        gpu("int32", "1e8", ps.intersect, peer=peers.CUPY, target=5),
        gpu("int64", "1e8", ps.intersect, peer=peers.CUPY, target=5),
    ],
)
def test_versus(race, device, dtype, size, operation, peer, target):
    race(operation, [peer], pairs(size, dtype, device), target=target)


@pytest.mark.parametrize(
    ("device", "dtype", "short", "long", "peer"),
    [
        cpu("uint32", "1e3", "1e7", peer=peers.SEARCHSORTED),
        gpu("int32", "1e5", "1e8", peer=peers.TORCH_SEARCHSORTED),
    ],
)
def test_lopsided(race, device, dtype, short, long, peer):
    copies = 64  # one short list, repeated, would find its whole path through the long one cached
    a, b = keys(int(float(short)) * copies, int(float(long)), dtype, device)
    dealt = a.reshape(-1, copies).T
    inputs = [(row, b) for row in (dealt.copy() if device == CPU else dealt.contiguous())]
    race(partial(ps.intersect, assume_sorted=True), [peer], inputs, target=2)


@pytest.mark.parametrize(
    ("device", "dtype", "size", "shape", "operation"),
    [
        case(dtype, size, shape, operation)
        for case, dtype, size in [(cpu, "uint32", "1e6"), (gpu, "int32", "1e8")]
        for shape in list(SHAPES)[1:]
        for operation in (ps.intersect, ps.union)
    ],
)
def test_shape(race, device, dtype, size, shape, operation):
    race(operation, merging_peers(operation.__name__, device, shape), pairs(size, dtype, device, shape))


@pytest.mark.parametrize(
    ("device", "dtype", "size", "operation"),
    [
        cpu(dtype, "1e6", operation)
        for dtype in ("uint32", "uint64")
        for operation in (ps.intersect, ps.union)
    ],
)
def test_avx2(race, device, dtype, size, operation):
    if "avx2" not in _kernels.instruction_sets():
        pytest.skip("this CPU lacks AVX2")
    with _kernels.forced(isa="avx2"):
        race(operation, merging_peers(operation.__name__, device), pairs(size, dtype, device))


@pytest.mark.parametrize(
    ("device", "rows", "width", "operation", "target"),
    [
        gpu(rows, width, operation, target=target)
        for rows, width in [("1e6", 32), ("1e5", 512)]
        for operation, target in [(ps.intersect_count, 5), (ps.union, None)]
    ],
)
def test_batch(race, device, rows, width, operation, target):
    torch.manual_seed(0)
    both = spread_keys((int(float(rows)), width * 3 // 2), 2**31, device).int()
    rank = torch.rand(both.shape, device=device).argsort()
    batches = both[rank < width].view(-1, width), both[rank >= width // 2].view(-1, width)
    offsets = torch.arange(len(both) + 1, device=device) * width
    ours = Call(
        "pysetops",
        operation,
        prepare=lambda *sides: [ps.Ragged(side.flatten(), offsets) for side in sides],
        answer=lambda result: result.values if isinstance(result, ps.Ragged) else result,
    )
    race(ours, [peers.TORCH_ROWS[operation.__name__]], [batches], target=target)


@pytest.mark.parametrize(
    ("device", "name", "size", "spread", "target"),
    [
        cpu(name, size, "wide", target=2 if size == "1e6" else 1)
        for name in ("intersect1d", "union1d", "setdiff1d", "setxor1d", "isin")
        for size in ("16", "1e3", "1e6")
    ]
    + [cpu(name, "1e6", "narrow", target=2) for name in ("intersect1d", "isin")],
)
def test_drop_in(race, device, name, size, spread, target):
    size, random = int(float(size)), np.random.default_rng(0)
    pool = random.integers(2**62 if spread == "wide" else 2 * size, size=2 * size)
    inputs = [tuple(random.choice(pool, (2, size))) for _ in range(np.clip(10**5 // size, 1, 1000))]
    race(getattr(ps, name), [Call("NumPy", getattr(np, name))], inputs, target=target)


def random_pair(name, seed):
    span = {"sparse": 2**32, "dense": 8 * 10**5}[name]  # one key in 43,000 is present, or one in 8
    return [native(side, CPU, "uint32") for side in key_pair(10**5, 10**5, span, CPU, seed=seed)]


def posting_lists(name):
    return [ps.read_keys(path).astype("uint32") for path in sorted(public_data(f"postings/{name}").iterdir())]


def groups_of_lists(name):
    if name in ("sparse", "dense"):
        return [[random_pair(name, seed)] for seed in range(10)]
    return [[posting_lists(folder) for folder in (POSTINGS if name == "real" else [name])]]


@pytest.mark.parametrize(
    ("device", "name", "operation", "target"),
    [
        cpu(name, operation, target={"real": 1, "sparse": 2}.get(name))
        for name in ["real", *POSTINGS, "sparse", "dense"]
        for operation in (operator.and_, operator.or_)
    ],
)
def test_sorted_set(race, device, name, operation, target):
    def over_all_pairs(library, build):
        return Call(
            library,
            lambda *sets: list(itertools.starmap(operation, sets)),
            lambda *groups: [
                pair for group in groups for pair in itertools.combinations(map(build, group), 2)
            ],
            lambda results: [np.asarray(result.to_array()) for result in results],
        )

    ours, peer = over_all_pairs("pysetops", ps.SortedSet), over_all_pairs("pyroaring", peers.bitmap)
    race(ours, [peer], groups_of_lists(name), target=target)


@pytest.mark.parametrize(
    ("device", "dtype", "size", "operation", "percent"),
    [
        case(dtype, size, operation, percent=percent)
        for case, dtype, size in [(cpu, "uint32", "1e7"), (gpu, "int32", "1e8")]
        # Beyond a count's 5%, the limit is one worst-case result: a side, or both sides for a union.
        for operation, percent in [
            (ps.intersect_count, 5),
            (ps.intersect, 50),
            (ps.difference, 50),
            (ps.union, 100),
        ]
    ],
)
def test_memory(race, device, dtype, size, operation, percent):
    a, b = pairs(size, dtype, device)[0]
    race.record(100 * race.peak_bytes(lambda: operation(a, b)) / (a.nbytes + b.nbytes), "%", limit=percent)
