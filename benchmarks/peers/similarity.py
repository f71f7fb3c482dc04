"""Peers for the search for similar rows and likely links. Each gets rows that are already normalised."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse
import torch

import pysetops as ps
from peers import apart
from race import Call

BLOCK_ROWS = 512


def unit_rows(matrix):
    norms = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    unit = (scipy.sparse.diags_array(1 / np.maximum(norms, 1e-30)) @ matrix).astype(np.float32)
    return scipy.sparse.csr_matrix(unit), scipy.sparse.csr_matrix(unit.T)


def in_blocks(matrix, work):
    """SciPy lets go of Python's lock while it multiplies."""
    with ThreadPoolExecutor(ps.get_num_threads()) as pool:
        return [
            *pool.map(
                lambda at: work(at, matrix[at : at + BLOCK_ROWS]), range(0, matrix.shape[0], BLOCK_ROWS)
            )
        ]


def top_n(a, b, count, **options):
    from sparse_dot_topn import sp_matmul_topn

    return sp_matmul_topn(a, b, top_n=count, n_threads=ps.get_num_threads(), **options)


def row_sums(matrix, itself=0):
    return np.asarray(matrix.sum(axis=1)).ravel() - itself * (np.diff(matrix.indptr) > 0)


def scipy_pairs(measure, threshold):
    def pairs(a, b):
        lengths = np.diff(a.indptr)

        def count(at, block):
            product = block @ b
            least = (
                threshold - 1e-6 if measure == "cosine" else threshold * lengths[at : at + BLOCK_ROWS].min()
            )
            kept = np.flatnonzero(product.data >= least)
            left, right = at + np.searchsorted(product.indptr, kept, "right") - 1, product.indices[kept]
            if measure == "cosine":
                return (left < right).sum()
            shared = product.data[kept]
            return ((left < right) & (shared / (lengths[left] + lengths[right] - shared) >= threshold)).sum()

        return sum(in_blocks(a, count))

    def ones(matrix):
        pattern = scipy.sparse.csr_matrix(matrix != 0, dtype=np.int32)
        return pattern, pattern.T.tocsr()

    return Call("SciPy", pairs, unit_rows if measure == "cosine" else ones, slow=True)


def topn_pairs(threshold, most):
    return Call(
        "sparse_dot_topn",
        lambda a, b: top_n(a, b, most, threshold=threshold - 1e-6),
        unit_rows,
        lambda found: scipy.sparse.triu(found, 1).nnz,
        needs="sparse_dot_topn",
        slow=True,
    )


def scipy_links(adjacency):
    weighted = scipy.sparse.diags_array(1 / np.log(np.maximum(np.diff(adjacency.indptr), 2))) @ adjacency
    known = (adjacency + scipy.sparse.eye_array(adjacency.shape[0])).tocsr() * 1e9

    def best(at, block):
        scores = block @ weighted - known[at : at + BLOCK_ROWS]
        rows = np.split(np.maximum(scores.data, 0), scores.indptr[1:-1])
        return [(np.partition(row, -10)[-10:] if len(row) > 10 else row).sum() for row in rows]

    return np.concatenate(in_blocks(adjacency, best))


def torch_best(matrix):
    """A sparse matrix times a dense block of rows, which is quicker than a product of two sparse ones."""
    rows, columns = matrix.shape
    offsets, step, sums = matrix.crow_indices(), 2048, []
    owners, ends = torch.repeat_interleave(offsets.diff()), [*offsets[::step].tolist(), int(offsets[-1])]
    for number, at in enumerate(range(0, rows, step)):
        part = slice(ends[number], ends[number + 1])
        block = torch.zeros(columns, min(step, rows - at), device=matrix.device)
        block[matrix.col_indices()[part], owners[part] - at] = matrix.values()[part]
        sums.append((matrix @ block).T.contiguous().topk(11).values[:, 1:].sum(1))
    return torch.cat(sums)


def torch_csr(matrix):
    parts = (torch.from_numpy(part).cuda() for part in (matrix.indptr, matrix.indices, matrix.data))
    return torch.sparse_csr_tensor(*parts, matrix.shape)


# Each row finds itself too, so the peers are asked for one more.
TOPN_BEST = Call(
    "sparse_dot_topn",
    lambda a, b: top_n(a, b, 11),
    unit_rows,
    lambda found: row_sums(found, itself=1),
    needs="sparse_dot_topn",
    slow=True,
)
TORCH_BEST = Call(
    "PyTorch",
    torch_best,
    lambda matrix: [torch_csr(unit_rows(matrix)[0].sorted_indices())],
    lambda sums: sums.cpu().numpy(),
)
LINKS = [
    Call("SciPy", scipy_links, lambda g: [g.to_scipy().astype(float)], slow=True),
    apart("graphblas links", lambda arguments: arguments[0].to_edge_index()),
]
