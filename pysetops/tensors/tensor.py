"""The sparse tensor and its arithmetic."""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from pysetops._arrays import adopt, adopt_vector, as_integers, common_place, is_empty_list, move, place_for
from pysetops._places import Array, DType, Place
from pysetops.sets.rules import DIFFERENCES, INTERSECT, PRODUCTS, SUMS, UNION
from pysetops.tensors import broadcast
from pysetops.tensors.trie import Shape, Trie, count_levels, pack, sort_columns, walk
from pysetops.tensors.values import apply, require_value_dtype, sum_runs, total

_MOST_AXES = 64
_FEW_CELLS = 10**6  # which fit any device
_FUSED_DTYPES = (np.dtype(np.float32), np.dtype(np.float64))
_Operation = Callable[[Array, Array], Array]
_FUSED: dict[_Operation, int] = {operator.mul: PRODUCTS, operator.add: SUMS, operator.sub: DIFFERENCES}


class SparseTensor:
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
        shape = _checked_shape(shape)
        place = common_place({"values": values, "coords": coords})
        values = adopt_vector(place, values, "values")
        require_value_dtype(place.dtype(values), "values")
        axes = as_integers(
            place, adopt(place, [[]] * len(shape) if is_empty_list(coords) else coords, "coords"), "coords"
        )
        if tuple(axes.shape) != (len(shape), len(values)):
            raise ValueError(
                f"`coords` must have the shape (axes, values) = {len(shape), len(values)}, not {tuple(axes.shape)}"
            )

        columns, order, starts = sort_columns(
            place, pack(place, [axes[axis] for axis in range(len(shape))], shape)
        )
        values = place.take(values, order)
        if len(starts) <= len(values):
            columns, values = (
                [place.take(column, starts[:-1]) for column in columns],
                sum_runs(place, values, starts),
            )
        self._trie, self._values = Trie(place, shape, columns), values

    @classmethod
    def _of(cls, trie: Trie, values: Array) -> Self:
        tensor = cls.__new__(cls)
        tensor._trie, tensor._values = trie, values
        return tensor

    @property
    def _place(self) -> Place:
        return self._trie.place

    @property
    def coords(self) -> Array:
        """The int64 coordinates of the stored cells, of the shape (axes, nnz), in row-major order."""
        return self._place.give(self._trie.coords())

    @property
    def values(self) -> Array:
        """A copy of the stored values, in the order of `coords`."""
        return self._place.give(self._place.copy(self._values))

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
        return self._place.dtype(self._values)

    @property
    def device(self) -> str:
        """Where the tensor is: "cpu", or such as "cuda:0"."""
        return self._place.device

    def to(self, device: Any) -> Self:
        """Return the tensor on `device`."""
        return self._at(place_for(device, self._place))

    def _at(self, place: Place) -> Self:
        return (
            self
            if place is self._place
            else self._of(self._trie.moved_to(place), move(self._values, self._place, place))
        )

    def to_dense(self) -> Array:
        """Return an array with zeros in the cells that are not stored."""
        place, cells = self._place, math.prod(self.shape)
        if cells > _FEW_CELLS:
            place.require_room(
                float(min(cells, 10**300) * self.dtype.itemsize), f"a dense array of the shape {self.shape}"
            )
        dense = place.xp.zeros(cells, dtype=self._values.dtype, **place.options)
        if cells:  # a shape needs 1e14 cells to have a second level
            place.run("fill_cells", self._trie.columns[0], self.shape, self._values, dense)
        return place.give(dense.reshape(self.shape))

    def _on_host(self) -> tuple[Array, Array]:
        return self._place.to_host(self._trie.coords()), self._place.to_host(self._values).copy()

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

        coords, values = map(
            torch.as_tensor if self.device == "cpu" else torch.from_dlpack,
            (self._trie.coords(), self._place.copy(self._values)),
        )
        with torch.sparse.check_sparse_tensor_invariants(False):  # they hold by construction
            return torch.sparse_coo_tensor(coords, values, self.shape, is_coalesced=True)

    def __mul__(self, other: Any) -> "SparseTensor":
        if isinstance(other, SparseTensor):
            return multiply(self, other)
        if not isinstance(other, int | float | complex | np.number | np.bool_):
            return NotImplemented
        place, dtype = self._place, np.result_type(self.dtype, other)
        require_value_dtype(dtype, "other")
        factor = np.array([other], dtype)
        # PyTorch and CuPy take a Python float as it is, which spares a copy to the GPU.
        factor = factor.item() if dtype in _FUSED_DTYPES else place.from_host(factor)
        return self._of(self._trie, apply(place, operator.mul, place.astype(self._values, dtype), factor))

    __rmul__ = __mul__

    def __add__(self, other: "SparseTensor") -> "SparseTensor":
        return _combine(operator.add, self, other) if isinstance(other, SparseTensor) else NotImplemented

    def __sub__(self, other: "SparseTensor") -> "SparseTensor":
        return _combine(operator.sub, self, other) if isinstance(other, SparseTensor) else NotImplemented

    def __neg__(self) -> "SparseTensor":
        if self.dtype.kind == "b":
            raise TypeError("bool values cannot be negated")
        return self._of(self._trie, self._place.view(-self._place.signed(self._values), self.dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseTensor, (self.coords, self.values, self.shape)

    def __repr__(self) -> str:
        return f"SparseTensor(shape={self.shape}, nnz={self.nnz}, dtype={self.dtype}, device={self.device!r})"


def _checked_shape(shape: Iterable[int]) -> Shape:
    lengths = tuple(map(operator.index, shape))
    if not 1 <= len(lengths) <= _MOST_AXES:
        raise ValueError(f"a tensor has 1 to {_MOST_AXES} axes, not {len(lengths)}")
    if not all(0 <= length < 2**63 for length in lengths):
        raise ValueError(f"each axis of the shape must have a length from 0 to below 2**63, not {lengths}")
    return lengths


def _aligned(a: SparseTensor, b: SparseTensor) -> tuple[SparseTensor, SparseTensor]:
    """Both in one place, with one dtype."""
    for name, tensor in (("a", a), ("b", b)):
        if not isinstance(tensor, SparseTensor):
            raise TypeError(
                f"`{name}` must be a SparseTensor, not {type(tensor).__name__}; see as_sparse_tensor"
            )
    if a._place is not b._place:
        b = b._at(common_place({"a": a, "b": b}))
    if a._values.dtype == b._values.dtype:
        return a, b
    dtype = np.promote_types(a.dtype, b.dtype)
    return a._of(a._trie, a._place.astype(a._values, dtype)), b._of(
        b._trie, b._place.astype(b._values, dtype)
    )


def _expanded(tensor: SparseTensor, shape: Shape) -> SparseTensor:
    if tensor.shape == shape:
        return tensor
    trie, sources = broadcast.expand(tensor._trie, shape)
    return tensor._of(trie, tensor._place.take(tensor._values, sources))


def _paired(
    operation: _Operation, a: SparseTensor, b: SparseTensor, cells: tuple[Trie, Array, Array]
) -> SparseTensor:
    trie, left, right = cells
    take = trie.place.take
    return SparseTensor._of(trie, apply(trie.place, operation, take(a._values, left), take(b._values, right)))


def _merged(rule: int, operation: _Operation, a: SparseTensor, b: SparseTensor) -> SparseTensor:
    """For tensors of one shape."""
    x, y = a._trie, b._trie
    if len(x.columns) > 1 or a.dtype not in _FUSED_DTYPES:
        return _paired(operation, a, b, walk(rule, x, y))
    keys, values = x.place.run(
        "combine", rule, _FUSED[operation], False, True, x.columns[0], y.columns[0], a._values, b._values
    )
    return SparseTensor._of(Trie(x.place, x.shape, [keys]), values)


def _combine(operation: _Operation, a: SparseTensor, b: SparseTensor) -> SparseTensor:
    a, b = _aligned(a, b)
    if operation is operator.sub and a.dtype.kind == "b":
        raise TypeError("bool values cannot be subtracted")
    if a.shape != b.shape:
        shape = broadcast.broadcast_shape(a.shape, b.shape)
        a, b = _expanded(a, shape), _expanded(b, shape)
    return _merged(UNION, operation, a, b)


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
        return _merged(INTERSECT, operator.mul, a, b)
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
        a = a._of(a._trie, a._place.copy(a._values.conj()))
    return total(a._place, multiply(a, b)._values)
