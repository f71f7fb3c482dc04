"""The sparse tensor and its arithmetic."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from pysetops._adapters import Array, DType
from pysetops._kernels import Device, OutputMode, Rule, Sortedness
from pysetops._keys import Resident, as_integers, common_device, import_array, import_vector, sort_columns
from pysetops.tensors import broadcast
from pysetops.tensors.trie import Shape, Trie, count_levels, pack, walk
from pysetops.tensors.values import apply, require_value_dtype, sum_runs, total

_MAX_AXES = 64
_FEW_CELLS = 100  # which sort in less time than it takes to ask whether they need to
_FUSED_DTYPES = (np.dtype(np.float32), np.dtype(np.float64))
type _Operation = Callable[[Array, Array], Array]
_FUSED: dict[_Operation, OutputMode] = {
    operator.mul: OutputMode.PRODUCTS,
    operator.add: OutputMode.SUMS,
    operator.sub: OutputMode.DIFFERENCES,
}


class SparseTensor(Resident):
    """An immutable tensor that stores some of its cells, of 1 to 64 axes and any number of cells.

    `a * b` stores a value where both sides do; `a + b` and `a - b` where either does, also when it is zero.
    Shapes broadcast and dtypes promote as in NumPy. A number scales the stored values.

    Parameters
    ----------
    coords
        Integers of the shape (axes, values), in any order. The values of repeated coordinates are summed.
    values
        Bool, integer, float or complex. They are copied, without any gradient.
    shape
        The length of each axis, each below 2**63.

    Examples
    --------
    >>> a = ps.SparseTensor([[0, 2], [1, 1]], [2.0, 3.0], (3, 2))
    >>> b = ps.SparseTensor([[2], [1]], [10.0], (3, 2))
    >>> (a * b).coords.tolist(), (a * b).values
    ([[2], [1]], array([30.]))
    """

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to __rmul__

    def __init__(self, coords: Array, values: Array, shape: Iterable[int]) -> None:
        self._build(
            common_device({"values": values, "coords": coords}), coords, values, _checked_shape(shape)
        )

    def _build(self, device: Device, coords: Any, values: Any, shape: Shape) -> Self:
        values = import_vector(device, values, "values").array
        require_value_dtype(device.arrays.dtype(values), "values")
        axes = as_integers(device, import_array(device, coords, "coords"), "coords")
        if tuple(axes.shape) == (0,):
            axes = axes.reshape(len(shape), 0)
        if tuple(axes.shape) != (len(shape), len(values)):
            raise ValueError(
                f"`coords` must have the shape (axes, values) = {len(shape), len(values)}, not {tuple(axes.shape)}"
            )

        columns = pack(device, [axes[axis] for axis in range(len(shape))], shape)
        # Files and other libraries' tensors are often in order already. A GPU would have to wait to find out.
        if (
            device.gpu is None
            and len(values) > _FEW_CELLS
            and device.kernels.sortedness(columns[0]) == Sortedness.STRICT
        ):
            return self._hold(Trie(device, shape, columns), device.arrays.copy(values))
        columns, order, starts = sort_columns(device, columns)
        values = device.kernels.take(values, order)
        if len(starts) <= len(values):
            columns, values = (
                [device.kernels.take(column, starts[:-1]) for column in columns],
                sum_runs(device, values, starts),
            )
        return self._hold(Trie(device, shape, columns), values)

    def _hold(self, trie: Trie, values: Array) -> Self:
        self._settle(trie.device)
        self._trie, self._values = trie, values
        return self

    @classmethod
    def _of(cls, trie: Trie, values: Array) -> Self:
        return cls.__new__(cls)._hold(trie, values)

    @property
    def coords(self) -> Array:
        """The int64 coordinates of the stored cells, of the shape (axes, nnz), in row-major order."""
        return self._device.export(self._trie.coords())

    @property
    def values(self) -> Array:
        """A copy of the stored values, in the order of `coords`."""
        return self._device.export(self._device.arrays.copy(self._values))

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._trie.shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def nnz(self) -> int:
        """The number of stored values."""
        return len(self._values)

    @property
    def dtype(self) -> DType:
        """The NumPy dtype of the values."""
        return self._home.arrays.dtype(self._values)

    def _moved_to(self, device: Device) -> Self:
        source = self._device
        return self._of(self._trie.moved_to(device), device.fetch(self._values, source))

    def _parts(self) -> dict[str, Any]:
        coords, values = self._on_host()
        return {"coords": coords, "values": values, "shape": self.shape}

    def _restore(self, device: Device, **parts: Any) -> None:
        self._build(device, **parts)

    def to_dense(self) -> Array:
        """Return an array with zeros in the cells that are not stored."""
        device, cells = self._device, math.prod(self.shape)
        device.require_room(cells * self.dtype.itemsize, "a dense array of this shape")
        dense = device.arrays.create("zeros", cells, dtype=self.dtype)
        if cells:  # a shape needs 1e14 cells to have a second level
            device.kernels.fill_cells(self._trie.columns[0], self.shape, self._values, dense)
        return device.export(dense.reshape(self.shape))

    def _on_host(self) -> tuple[Array, Array]:
        return self._device.arrays.to_host(self._trie.coords()), self._device.arrays.to_host(
            self._values
        ).copy()

    def to_scipy(self) -> Any:
        """Return a `scipy.sparse.coo_array`, on the host."""
        import scipy.sparse

        coords, values = self._on_host()
        values = values.astype(np.float32) if values.dtype == np.float16 else values  # which SciPy lacks
        return scipy.sparse.coo_array((values, tuple(coords)), shape=self.shape)

    def to_pydata(self) -> Any:
        """Return a pydata `sparse.COO`, on the host."""
        import sparse

        return sparse.COO(*self._on_host(), shape=self.shape, has_duplicates=False, sorted=True)

    def to_torch(self) -> Any:
        """Return a coalesced PyTorch COO tensor, on the same device."""
        import torch

        device = self._device
        convert = torch.from_numpy if device.gpu is None else torch.from_dlpack
        coords, values = convert(self._trie.coords()), convert(device.arrays.copy(self._values))
        with torch.sparse.check_sparse_tensor_invariants(False):  # they hold by construction
            return torch.sparse_coo_tensor(
                coords, values, self.shape, device=values.device, is_coalesced=True
            )

    def __mul__(self, other: Any) -> "SparseTensor":
        if isinstance(other, SparseTensor):
            return multiply(self, other)
        if not isinstance(other, int | float | complex | np.number | np.bool_):
            return NotImplemented
        device, dtype = self._device, np.result_type(self.dtype, other)
        require_value_dtype(dtype, "other")
        factor = np.array([other], dtype)
        # PyTorch and CuPy take a Python float as it is, which spares a copy to the GPU.
        factor = factor.item() if dtype in _FUSED_DTYPES else device.arrays.receive(factor)
        return self._of(
            self._trie, apply(device, operator.mul, device.arrays.astype(self._values, dtype), factor)
        )

    __rmul__ = __mul__

    def __add__(self, other: "SparseTensor") -> "SparseTensor":
        return _combine(operator.add, self, other) if isinstance(other, SparseTensor) else NotImplemented

    def __sub__(self, other: "SparseTensor") -> "SparseTensor":
        return _combine(operator.sub, self, other) if isinstance(other, SparseTensor) else NotImplemented

    def __neg__(self) -> "SparseTensor":
        if self.dtype.kind == "b":
            raise TypeError("bool values cannot be negated")
        arrays = self._device.arrays
        return self._of(self._trie, arrays.view(-arrays.signed(self._values), self.dtype))

    def __repr__(self) -> str:
        return f"SparseTensor(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype}, device={self.device!r})"


def _checked_shape(shape: Iterable[int]) -> Shape:
    lengths = tuple(map(operator.index, shape))
    if not 1 <= len(lengths) <= _MAX_AXES:
        raise ValueError(f"a tensor has 1 to {_MAX_AXES} axes, not {len(lengths)}")
    if not all(0 <= length < 2**63 for length in lengths):
        raise ValueError(f"each axis of the shape must have a length from 0 to below 2**63, not {lengths}")
    return lengths


def _aligned(a: SparseTensor, b: SparseTensor) -> tuple[SparseTensor, SparseTensor]:
    """Both in one library, with one dtype."""
    for name, tensor in (("a", a), ("b", b)):
        if not isinstance(tensor, SparseTensor):
            raise TypeError(
                f"`{name}` must be a SparseTensor, not {type(tensor).__name__}; see as_sparse_tensor"
            )
    if a._device is not b._device:
        b = b._moved_to(common_device({"a": a, "b": b}))
    if a._values.dtype == b._values.dtype:
        return a, b
    dtype = np.promote_types(a.dtype, b.dtype)
    return a._of(a._trie, a._device.arrays.astype(a._values, dtype)), b._of(
        b._trie, b._device.arrays.astype(b._values, dtype)
    )


def _expanded(tensor: SparseTensor, shape: Shape) -> SparseTensor:
    if tensor.shape == shape:
        return tensor
    trie, sources = broadcast.expand(tensor._trie, shape)
    return tensor._of(trie, tensor._device.kernels.take(tensor._values, sources))


def _paired(
    operation: _Operation, a: SparseTensor, b: SparseTensor, cells: tuple[Trie, Array, Array]
) -> SparseTensor:
    trie, left, right = cells
    take = trie.device.kernels.take
    return SparseTensor._of(
        trie, apply(trie.device, operation, take(a._values, left), take(b._values, right))
    )


def _merged(rule: Rule, operation: _Operation, a: SparseTensor, b: SparseTensor) -> SparseTensor:
    """For tensors of one shape."""
    x, y = a._trie, b._trie
    if len(x.columns) > 1 or a.dtype not in _FUSED_DTYPES:
        return _paired(operation, a, b, walk(rule, x, y))
    merged = x.device.kernels.combine_values(
        rule, _FUSED[operation], x.columns[0], y.columns[0], a._values, b._values
    )
    return SparseTensor._of(Trie(x.device, x.shape, [merged.keys]), merged.values)


def _combine(operation: _Operation, a: SparseTensor, b: SparseTensor) -> SparseTensor:
    a, b = _aligned(a, b)
    if operation is operator.sub and a.dtype.kind == "b":
        raise TypeError("bool values cannot be subtracted")
    if a.shape != b.shape:
        shape = broadcast.broadcast_shape(a.shape, b.shape)
        a, b = _expanded(a, shape), _expanded(b, shape)
    return _merged(Rule.UNION, operation, a, b)


def multiply(a: SparseTensor, b: SparseTensor) -> SparseTensor:
    """Return the element-wise product, stored exactly where both sides store a value.

    So its `nnz` is the number of multiplications, and NaN times an absent cell is absent.

    Examples
    --------
    >>> column = ps.SparseTensor([[1], [0]], [2], (3, 1))
    >>> row = ps.SparseTensor([[0, 0], [0, 3]], [5, 7], (1, 4))
    >>> ps.multiply(column, row).to_dense()[1]
    array([10,  0,  0, 14])
    """
    a, b = _aligned(a, b)
    if a._trie.shape == b._trie.shape:
        return _merged(Rule.INTERSECT, operator.mul, a, b)
    shape = broadcast.broadcast_shape(a.shape, b.shape)
    pairs = broadcast.CellPairs(a._trie, b._trie, shape)
    if count_levels(shape) > 1 or a.dtype not in _FUSED_DTYPES:
        return _paired(operator.mul, a, b, pairs.positions())
    return SparseTensor._of(*pairs.products(a._values, b._values))


def vdot(a: SparseTensor, b: SparseTensor) -> np.generic:
    """Return the sum of the product of the conjugate of `a` with `b`, as a NumPy scalar.

    Examples
    --------
    >>> a = ps.SparseTensor([[0, 2]], [1j, 2], (3,))
    >>> ps.vdot(a, a)
    np.complex128(5+0j)
    """
    a, b = _aligned(a, b)
    if a.dtype.kind == "c":
        a = a._of(a._trie, a._device.arrays.copy(a._values.conj()))
    return total(a._device, multiply(a, b)._values)
