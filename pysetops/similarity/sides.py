"""The two sides of a search, as rows of distinct keys that are numbered from 0."""

from typing import Any, NamedTuple

import numpy as np

from pysetops._adapters import Array
from pysetops._kernels import Csr, Device
from pysetops._keys import Encoding, common_device, import_keys, import_vector, split_like
from pysetops.sets.ragged import Ragged, import_batches
from pysetops.sets.rows import as_sets, csr_of, csr_parts, offsets_of
from pysetops.tensors.convert import as_sparse_tensor
from pysetops.tensors.tensor import SparseTensor

_FLOAT64, _INT32 = np.dtype(np.float64), np.dtype(np.int32)
# Integer keys serve as their own numbers if the largest is below the count of entries plus this.
_SPARE_NUMBERS = 1 << 16


class Side(NamedTuple):
    keys: Array = None
    offsets: Array = None
    values: Array = None  # float64; without them, each is 1


def import_sides(given: dict[str, Any], uses_values: bool) -> tuple[Device, list[Side], int]:
    """The device, the sides, and a number above all their keys."""
    parts = {name: _as_batch(side, name) for name, side in given.items()}
    if len(widths := {side.shape[1] for side in given.values() if not isinstance(side, Ragged)}) > 1:
        raise ValueError(f"`a` and `b` differ in their number of columns: {sorted(widths)}")
    batches = {name: batch for name, (batch, _) in parts.items()}
    device = common_device(batches)
    _, keys = import_keys(tuple(batch._keys for batch in batches.values()), [*given], device)
    sides = []
    for (name, (batch, values)), own in zip(parts.items(), keys, strict=True):
        rows = as_sets(device, Csr(own, device.fetch(batch._offsets, batch._home), batch._longest), name)
        sides.append(
            Side(rows.keys, rows.offsets, _import_values(device, values, name) if uses_values else None)
        )
    if any(side.values is not None for side in sides):
        sides = [_with_values(device, side) for side in sides]
    numbers, vocabulary = _number_keys(device, [side.keys for side in sides])
    return device, [side._replace(keys=own) for side, own in zip(sides, numbers, strict=True)], vocabulary


def _as_batch(side: Any, name: str) -> tuple[Ragged, Array]:
    """A matrix's columns, ascending in each row, and their values."""
    if isinstance(side, Ragged):
        return side, None
    is_sparse = isinstance(side, SparseTensor) or hasattr(side, "tocoo") or hasattr(side, "asformat")
    if not is_sparse and not str(getattr(side, "layout", "")).startswith("torch.sparse"):
        raise TypeError(
            f"`{name}` must be a Ragged or a sparse matrix, not {type(side).__name__}; "
            "see Ragged.from_lists and Ragged.from_dense"
        )
    if len(side.shape) != 2:
        raise ValueError(f"`{name}` must be a matrix, and has the shape {tuple(side.shape)}")
    if parts := csr_parts(side):
        batch = Ragged(*parts[:2])
        encoding, (csr,) = import_batches((batch,))
        if encoding.device.kernels.are_sets(csr):
            return batch, parts[2]
    tensor = as_sparse_tensor(side)  # which sums the values of a repeated cell
    device, (rows, columns) = tensor._device, tensor._trie.coords()
    device.require_room(16 * side.shape[0], f"a search among {side.shape[0]:,} rows")
    csr = csr_of(device, columns, offsets_of(device, rows, side.shape[0]))
    return Ragged._of_rows(Encoding(device), csr), tensor._values


def _import_values(device: Device, values: Array, name: str) -> Array:
    """None if all are 1, since counting is quicker than summing."""
    if values is None:
        return None
    values = import_vector(device, values, name).array
    if device.arrays.dtype(values).kind not in "biuf":
        raise TypeError(f"`{name}` must have real values, not {device.arrays.dtype(values)}")
    values = device.arrays.astype(values, _FLOAT64)
    if not bool(device.arrays.xp.isfinite(values).all()):
        raise ValueError(f"`{name}` has NaN or an infinite value, which gives no score")
    return None if bool((values == 1).all()) else values


def _with_values(device: Device, side: Side) -> Side:
    if side.values is not None:
        return side
    return side._replace(values=device.arrays.create("ones", len(side.keys), dtype=_FLOAT64))


def _number_keys(device: Device, sides: list[Array]) -> tuple[list[Array], int]:
    arrays, kernels, dtype = device.arrays, device.kernels, device.arrays.dtype(sides[0])
    if dtype.kind in "biu":
        signed = [
            arrays.signed(keys) if dtype.itemsize >= 4 else arrays.astype(keys, _INT32) for keys in sides
        ]
        lows, highs = zip(*map(kernels.id_range, signed), strict=True)
        if min(lows) >= 0 and max(highs) < min(sum(map(len, sides)) + _SPARE_NUMBERS, 2**31 - 1):
            return signed, max(*highs, 0) + 1
    ranked = kernels.rank_keys(sides[0] if len(sides) == 1 else arrays.concat(sides), True, False)
    numbers = arrays.astype(ranked.inverse, _INT32)
    return split_like(numbers, [*map(len, sides)]), max(len(ranked.keys), 1)
