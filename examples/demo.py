"""Run the five algorithms on generated data, on the best device present, and check each answer.

The checks use closed forms, NumPy and SciPy. The exit status is 1 if an answer is wrong.
"""

import sys
from time import perf_counter

import numpy as np
import scipy.sparse

import pysetops as ps
from pysetops._kernels import describe, why_no_gpu
from pysetops._keys import to_device, to_numpy
from pysetops.graphs import generate

DEVICE = "cpu" if why_no_gpu() else "cuda"
KEYS = 6_000_000
ROWS, ROW_RANGE = 100_000, 60
SHAPE = (200, 200, 200)
RMAT_SCALE = 15
MESH_SIDE = 700


def here(array):
    return to_device(array, DEVICE)


def timed(work):
    """The result and the seconds of a second call, since the first one loads the kernels."""
    marker = here(np.zeros(1))
    for _ in range(2):
        start = perf_counter()
        result = work()
        to_numpy(marker)  # a copy to the host waits for the GPU's stream
        seconds = perf_counter() - start
    return result, seconds


def multiples(steps, limit):
    """The numbers below `limit` that one of `steps` divides."""
    sieve = np.zeros(limit, bool)
    for step in steps:
        sieve[::step] = True
    return np.flatnonzero(sieve).astype(np.int32)


def on_multiples(operation, expected_steps):
    a, b = (here(multiples([step], 2 * KEYS)) for step in (2, 3))
    keys, seconds = timed(lambda: operation(a, b))
    is_right = np.array_equal(to_numpy(keys), multiples(expected_steps, 2 * KEYS))
    return f"{len(a):,} and {len(b):,} keys", f"{len(keys):,} keys", seconds, is_right


def batch_of_multiples(steps):
    row = multiples(steps, ROW_RANGE)
    return (np.arange(ROWS)[:, None] + row).ravel(), np.arange(ROWS + 1) * len(row)


def union_by_rows():
    a, b = (ps.Ragged(*map(here, batch_of_multiples([step]))) for step in (2, 3))
    rows, seconds = timed(lambda: ps.union(a, b))
    found = to_numpy(rows.values), to_numpy(rows.offsets)
    is_right = all(map(np.array_equal, found, batch_of_multiples([2, 3])))
    return f"{ROWS:,} pairs of lists", f"{len(rows.values):,} keys", seconds, is_right


def every_nth_cell(step):
    """Coordinates, and the number of each cell as its value."""
    cells = np.arange(0, np.prod(SHAPE), step)
    return np.array(np.unravel_index(cells, SHAPE)), cells.astype(float)


def tensor_product():
    a, b = (ps.SparseTensor(*map(here, every_nth_cell(step)), SHAPE) for step in (5, 7))
    product, seconds = timed(lambda: a * b)
    coords, values = every_nth_cell(35)
    is_right = all(map(np.array_equal, map(to_numpy, (product.coords, product.values)), (coords, values**2)))
    return f"{a.nnz:,} and {b.nnz:,} cells", f"{product.nnz:,} products", seconds, is_right


def count_with_scipy(src, dst):
    low, high = np.sort([src, dst], axis=0)[:, src != dst]
    upper = scipy.sparse.csr_array((np.ones(len(low)), (low, high)), shape=(2**RMAT_SCALE,) * 2).sign()
    return (upper @ upper).multiply(upper).sum()


def triangle_count():
    src, dst = generate.rmat(RMAT_SCALE, device=DEVICE)
    count, seconds = timed(lambda: ps.triangle_count(ps.Graph(src, dst)))
    is_right = count == count_with_scipy(to_numpy(src), to_numpy(dst))
    return f"R-MAT, {len(src):,} edges", f"{count:,} triangles", seconds, is_right


def is_greedy(partners, src, dst, weights):
    """With distinct weights, one matching alone has a pair at least as heavy at an end of every edge."""
    paired = (partners[src] == dst) & (partners[dst] == src)
    held = np.full(len(partners), -np.inf)
    held[src[paired]] = held[dst[paired]] = weights[paired]
    is_matching = 2 * paired.sum() == (partners != -1).sum()
    return is_matching and (np.maximum(held[src], held[dst]) >= weights).all()


def greedy_matching():
    src, dst = generate.mesh(MESH_SIDE, device=DEVICE)
    weights = np.random.default_rng(0).permutation(len(src)).astype(np.float32)
    edges = src, dst, here(weights)
    partners, seconds = timed(lambda: ps.greedy_matching(ps.Graph(*edges)))
    partners = to_numpy(partners)
    is_right = is_greedy(partners, to_numpy(src), to_numpy(dst), weights)
    return f"mesh, {len(src):,} edges", f"{(partners >= 0).sum() // 2:,} pairs", seconds, is_right


DEMOS = {
    "intersect": lambda: on_multiples(ps.intersect, [6]),
    "union": lambda: on_multiples(ps.union, [2, 3]),
    "union by rows": union_by_rows,
    "tensor product": tensor_product,
    "triangle count": triangle_count,
    "greedy matching": greedy_matching,
}


def main():
    machine = describe()
    cpu = f"the CPU ({machine['instruction set']}, threads: {machine['threads']})"
    print(f"pysetops {ps.__version__} on {cpu if DEVICE == 'cpu' else machine['gpu']}\n")
    wrong = 0
    for name, demo in DEMOS.items():
        given, answer, seconds, is_right = demo()
        print(f"{name:17}{given:31}{answer:21}{seconds * 1e3:8.2f} ms  {'correct' if is_right else 'WRONG'}")
        wrong += not is_right
    print("\nThe times for graphs include building them from raw edges.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
