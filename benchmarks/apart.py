"""Times a peer in an environment of its own, since it needs NumPy 1 or an older Python.

Usage: PEER FOLDER. The folder has 0.npz, 1.npz and so on, with the arrays of one call each, and gets answer.npz.
Each peer prepares its arguments, and returns the call to time and the way from its result to arrays.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import timing


def as_it_is(result):
    return [result]


def with_sortednp(operation, a, b):
    import sortednp

    calls = {
        "intersect": partial(sortednp.intersect, a, b),
        "union": partial(sortednp.merge, a, b, duplicates=sortednp.DROP),
        "difference": lambda: np.delete(a, sortednp.intersect(a, b, indices=True)[1][0]),
    }
    return calls[operation], as_it_is


def with_numkong(a, b):
    import numkong

    return partial(numkong.intersect, a, b), as_it_is


def graphblas_product(a_coords, a_values, shape, b_coords, b_values, _):
    from graphblas import Matrix

    a, b = (
        Matrix.from_coo(*coords, values, nrows=shape[0], ncols=shape[1]).wait()
        for coords, values in [(a_coords, a_values), (b_coords, b_values)]
    )

    def entries(matrix):
        row, col, values = matrix.to_coo()
        return [np.array([row, col], np.int64), values]

    return lambda: a.ewise_mult(b).new().wait(), entries


def graphblas_triangles(method, src, dst):
    import graphblas as gb

    def total():
        side = int(max(src.max(), dst.max())) + 1
        below = gb.Matrix.from_coo(np.maximum(src, dst), np.minimum(src, dst), True, nrows=side, ncols=side)
        below = below.select("offdiag").new()
        closed = gb.semiring.plus_pair[gb.dtypes.INT64](below @ (below.T if method == "dot" else below))
        return closed.new(mask=below.S).reduce_scalar(allow_empty=False).new().value

    return total, as_it_is


def graphblas_links(src, dst):
    import graphblas as gb

    side = int(src.max()) + 1
    adjacency = gb.Matrix.from_coo(src, dst, 1.0, nrows=side, ncols=side)
    known = gb.Matrix.from_coo(np.r_[src, :side], np.r_[dst, :side], True)
    weighted = gb.Matrix.from_coo(src, dst, 1 / np.log(np.maximum(np.bincount(src), 2))[src])

    def sums_of_best():
        sums = []
        for at in range(0, side, 1024):
            rows = slice(at, min(at + 1024, side))
            scores = gb.semiring.plus_second(adjacency[rows, :].new() @ weighted).new(
                mask=~known[rows, :].new().S
            )
            parts = scores.ss.unpack("csr", sort=False)
            for row in np.split(parts["values"], parts["indptr"][1:-1].astype(int)):
                sums.append((np.partition(row, -10)[-10:] if len(row) > 10 else row).sum())
        return np.array(sums)

    return sums_of_best, as_it_is


PEERS = {
    **{f"sortednp {name}": partial(with_sortednp, name) for name in ("intersect", "union", "difference")},
    **{f"graphblas {name}": partial(graphblas_triangles, name) for name in ("dot", "saxpy")},
    "graphblas product": graphblas_product,
    "graphblas links": graphblas_links,
    "numkong": with_numkong,
}

if __name__ == "__main__":
    peer, folder = PEERS[sys.argv[1]], Path(sys.argv[2])
    prepared = [peer(*np.load(folder / f"{k}.npz").values()) for k in range(len([*folder.iterdir()]))]
    step = timing.rotate([call for call, _ in prepared])
    np.savez(folder / "answer.npz", *prepared[0][1](step()))
    print(timing.median_seconds(step))
