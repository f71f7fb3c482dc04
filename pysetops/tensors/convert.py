"""Other libraries' tensors as ours."""

from typing import Any

from pysetops._keys import common_device, import_array
from pysetops.tensors.tensor import SparseTensor
from pysetops.tensors.trie import Trie
from pysetops.tensors.values import require_value_dtype


def as_sparse_tensor(x: Any) -> SparseTensor:
    """Return `x` as a `SparseTensor` on the same device.

    Parameters
    ----------
    x
        A SciPy, CuPy, pydata or PyTorch sparse array, all of whose stored values are kept; or a dense array,
        whose nonzero values are.

    Examples
    --------
    >>> ps.as_sparse_tensor([[0, 4], [0, 0]])
    SparseTensor(shape=(2, 2), nnz=1, dtype=int64, device='cpu')
    """
    if isinstance(x, SparseTensor):
        return x
    if str(getattr(x, "layout", "")).startswith("torch.sparse"):
        return _from_torch(x.detach().to_sparse_coo())
    if hasattr(x, "fill_value") and hasattr(x, "asformat"):
        if x.fill_value != 0:
            raise ValueError(f"the fill value of `x` must be 0, not {x.fill_value}")
        x = x.asformat("coo")
        return SparseTensor(x.coords, x.data, x.shape)
    if hasattr(x, "tocoo"):
        x = x.tocoo()
        axes = getattr(x, "coords", None) or (x.row, x.col)
        return SparseTensor(common_device({"x": x.data}).arrays.xp.stack(axes), x.data, x.shape)
    return _from_dense(x)


def _from_torch(x: Any) -> SparseTensor:
    if x.dense_dim():
        raise ValueError("a PyTorch tensor with dense dimensions is not supported")
    return SparseTensor(x._indices(), x._values(), x.shape)


def _from_dense(x: Any) -> SparseTensor:
    device = common_device({"x": x})
    dense = import_array(device, x, "x")
    require_value_dtype(device.arrays.dtype(dense), "x")
    if dense.ndim == 0:
        raise ValueError("a tensor has at least one axis")
    flat = dense.reshape(-1)
    shape = tuple(dense.shape)
    if len(flat) == 0:
        return SparseTensor.__new__(SparseTensor)._build(device, [], flat, shape)
    cells = device.arrays.receive(device.arrays.xp.nonzero(device.arrays.signed(flat) != 0)[0])
    trie = Trie(device, shape, [device.kernels.keys_of_cells(cells, shape)])
    return SparseTensor._of(trie, device.kernels.take(flat, cells))
