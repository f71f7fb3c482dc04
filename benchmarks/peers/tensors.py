"""Each peer takes two `(coords, values, shape)` and answers with `(coords, values)` in row-major order."""

import scipy.sparse
import torch

from peers import apart
from race import Call


def coalesced(coords, values, shape):
    values = torch.as_tensor(values)
    return torch.sparse_coo_tensor(torch.as_tensor(coords), values, shape, check_invariants=False).coalesce()


def _entries(tensor):
    tensor = tensor.coalesce()
    return tensor.indices(), tensor.values()


def _nonzero_entries(tensor):
    """On a GPU, PyTorch's product stores a zero for each cell that only one side has."""
    coords, values = _entries(tensor)
    return coords[:, values != 0], values[values != 0]


def _in_order(coords, values):
    coords = torch.stack([torch.from_dlpack(axis.astype("int64")) for axis in coords])
    return _entries(coalesced(coords, torch.from_dlpack(values), (coords.amax(1) + 1).tolist()))


def _each(build):
    return lambda *tensors: [build(*tensor) for tensor in tensors]


def _scipy_array(coords, values, shape):
    array = scipy.sparse.coo_array((values, tuple(coords)), shape)
    array.sum_duplicates()
    return array.tocsr() if len(shape) == 2 else array


def _scipy_entries(array):
    array = array.tocoo()
    return _in_order(array.coords, array.data)


def _cupy_matrix(coords, values, shape):
    import cupy
    import cupyx.scipy.sparse

    row, col = (cupy.asarray(axis.int()) for axis in coords)
    return cupyx.scipy.sparse.coo_matrix((cupy.asarray(values), (row, col)), shape=shape).tocsr()


def _cupy_entries(matrix):
    matrix = matrix.tocoo()
    return _in_order((matrix.row, matrix.col), matrix.data)


def _torch_from_any_order(a, b):
    return coalesced(*a) * coalesced(*b)


def _as_torch(coords, values, shape):
    return torch.as_tensor(coords), torch.as_tensor(values), shape


def _scale_slices(a, b):
    (coords, values, _), (slices, factors, shape) = a, b
    by_slice = factors.new_zeros(shape[0]).index_put_((slices[0],), factors)[coords[0]]
    kept = by_slice.nonzero()[:, 0]  # no stored factor is zero
    return coords[:, kept], values[kept] * by_slice[kept]


def _outer(a, b):
    return torch.cartesian_prod(a[0][0], b[0][1]).T, torch.outer(a[1], b[1]).flatten()


PRODUCT = {
    "scipy": Call("SciPy", lambda a, b: a * b, _each(_scipy_array), _scipy_entries),
    "torch": Call("PyTorch", lambda a, b: a * b, _each(coalesced), _nonzero_entries),
    "cupy": Call("CuPy", lambda a, b: a.multiply(b), _each(_cupy_matrix), _cupy_entries),
    "graphblas": apart("graphblas product", lambda tensors: [part for tensor in tensors for part in tensor]),
}
TORCH_SUM = Call("PyTorch", lambda a, b: (a + b).coalesce(), _each(coalesced), _entries)
SCIPY_SUM = Call("SciPy", lambda a, b: a + b, _each(_scipy_array), _scipy_entries)
TORCH_FROM_ANY_ORDER = Call("PyTorch", _torch_from_any_order, answer=_nonzero_entries)
# PyTorch's sparse tensors do not broadcast, so these are what one would write by hand for each shape.
BROADCAST = {
    "slices": Call("PyTorch by hand", _scale_slices, _each(_as_torch)),
    "outer": Call("PyTorch by hand", _outer, _each(_as_torch)),
}
