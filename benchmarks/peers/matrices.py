"""The graph functions as sparse linear algebra, with SciPy or CuPy. A graph is its symmetric CSR matrix."""

import importlib

import numpy as np


def _modules(array):
    names = ("numpy", "scipy.sparse") if isinstance(array, np.ndarray) else ("cupy", "cupyx.scipy.sparse")
    return map(importlib.import_module, names)


def matrix(values, row, col, shape):
    _, sparse = _modules(values)
    return sparse.coo_matrix((values, (row, col)), shape=shape).tocsr()


def from_dense(dense):
    _, sparse = _modules(dense)
    return sparse.coo_matrix(dense)


def adjacency(src, dst, nodes):
    lib, _ = _modules(src)
    kept = src != dst
    src, dst = src[kept], dst[kept]
    ends = lib.concatenate([src, dst]), lib.concatenate([dst, src])
    result = matrix(lib.ones(2 * len(src)), *ends, (nodes, nodes))
    result.data[:] = 1
    return result


def _degrees(a):
    return a.indptr[1:] - a.indptr[:-1]


def _row_sums(a):
    lib, _ = _modules(a.data)
    return a @ lib.ones(a.shape[1])


def triangle_count(a):
    if not isinstance(a.data, np.ndarray):  # cuSPARSE runs out of resources on a large upper triangle
        return int(node_triangles(a).sum()) // 3
    upper = [*_modules(a.data)][1].triu(a, format="csr")
    return int((upper @ upper).multiply(upper).sum())


def edge_triangles(a):
    upper = [*_modules(a.data)][1].triu(a, format="csr")
    counts = (a @ a).multiply(upper) + upper
    counts.sort_indices()
    return counts.data - 1


def node_triangles(a):
    return _row_sums((a @ a).multiply(a)) / 2


def clustering(a):
    degrees = _degrees(a)
    return 2 * node_triangles(a) / (degrees * (degrees - 1.0)).clip(1)


def average_clustering(a):
    return float(clustering(a).mean())


def transitivity(a):
    degrees = _degrees(a)
    return 6 * triangle_count(a) / max(float((degrees * (degrees - 1.0)).sum()), 1)


def list_triangles(a):
    lib, sparse = _modules(a.data)
    upper = sparse.triu(a, format="csr")
    upper.sort_indices()
    edges = upper.tocoo()
    thirds = upper[edges.row].multiply(upper[edges.col]).tocsr()
    thirds.sort_indices()
    thirds = thirds.tocoo()
    return lib.stack([edges.row[thirds.row], edges.col[thirds.row], thirds.col], axis=1)


def truss_numbers(a):
    total, k = 2 * a, 3
    while (a := _truss(a, k)).nnz:
        total, k = total + a, k + 1
    upper = [*_modules(a.data)][1].triu(total, format="csr")
    upper.sort_indices()
    return upper.data


def k_truss(a, k):
    """Its number of edges."""
    return _truss(a, k).nnz // 2


def _truss(a, k):
    while True:
        kept = (a @ a).multiply(a).tocsr()
        kept.data = (kept.data >= k - 2).astype(float)
        kept.eliminate_zeros()
        if kept.nnz in (a.nnz, 0):
            return kept
        a = kept


def common_neighbor_count(a, u, v):
    return _row_sums(a[u].multiply(a[v]))


def jaccard(a, u, v):
    common, degrees = common_neighbor_count(a, u, v), _degrees(a)
    return common / (degrees[u] + degrees[v] - common).clip(1)


def adamic_adar(a, u, v):
    lib, _ = _modules(a.data)
    return a[u].multiply(a[v]) @ (1 / lib.log(_degrees(a).clip(2).astype(float)))


def coarsen(a, clusters):
    """Its number of edges."""
    lib, _ = _modules(a.data)
    labels, node_map = lib.unique(clusters, return_inverse=True)
    entries = a.tocoo()
    row, col = node_map[entries.row], node_map[entries.col]
    between = row != col
    return matrix(entries.data[between], row[between], col[between], (len(labels),) * 2).nnz // 2
