"""Building a batch's rows, making sets of them, and picking some out."""

from typing import Any

import numpy as np

from pysetops._adapters import Array, Column
from pysetops._kernels import Csr, Device
from pysetops._keys import as_integers, import_host_column, import_vector, keys_held_by


def csr_of(device: Device, keys: Array, offsets: Array) -> Csr:
    return Csr(keys, offsets, max(device.kernels.id_range(offsets[1:] - offsets[:-1]).high, 0))


def csr_parts(matrix: Any) -> tuple[Array, Array, Array] | None:
    """The columns, offsets and values of a SciPy, CuPy or PyTorch matrix, if it is in CSR format."""
    if str(getattr(matrix, "layout", "")) == "torch.sparse_csr":
        return matrix.col_indices(), matrix.crow_indices(), matrix.values()
    if getattr(matrix, "format", None) == "csr":
        return matrix.indices[: matrix.nnz], matrix.indptr, matrix.data[: matrix.nnz]
    return None


def offsets_of(device: Device, rows: Array, count: int) -> Array:
    """Where each of `count` rows starts among ascending row numbers, and then how many those are."""
    return device.arrays.xp.searchsorted(rows, device.arrays.create("arange", count + 1))


def as_sets(device: Device, batch: Csr, name: str) -> Csr:
    """Each row's distinct keys, ascending. The batch itself if it has just those."""
    return batch if device.kernels.are_sets(batch) else sort_into_sets(device, batch, name)


def sort_into_sets(device: Device, batch: Csr, name: str) -> Csr:
    kernels = device.kernels
    batch = batch._replace(keys=kernels.sort_rows(batch))
    if kernels.are_sets(batch):
        return batch
    if device.arrays.dtype(batch.keys).kind in "fmM" and bool((batch.keys != batch.keys).any()):
        raise ValueError(f"`{name}` has NaN or NaT, which equals nothing and so cannot be in a set")
    starts = kernels.run_starts(batch.keys, batch.offsets)
    return csr_of(
        device, kernels.take(batch.keys, starts[:-1]), device.arrays.xp.searchsorted(starts, batch.offsets)
    )


def without_pad(device: Device, batch: Csr, column: Column, pad: Any) -> Csr:
    """For rows of equal length, which were imported as `column`."""
    arrays, keys, given = device.arrays, batch.keys, import_host_column(pad, "pad")
    if given.shape != () or not given.holds_numbers:
        raise TypeError("`pad` must be a single number or time")
    if given.array[0] != given.array[0]:
        is_pad = arrays.signed(keys) != arrays.signed(keys)
    else:
        key, is_held = keys_held_by(arrays.dtype(keys), column.type, given)
        is_pad = device.kernels.contains(keys, arrays.receive(key[is_held]))
    lengths = batch.longest - is_pad.reshape(len(batch.offsets) - 1, batch.longest).sum(1)
    offsets = arrays.xp.cumsum(
        arrays.concat([arrays.create("zeros", 1), arrays.astype(lengths, np.dtype(np.int64))]), 0
    )
    return Csr(device.kernels.keep_where(keys, is_pad, wanted=False), offsets, batch.longest)


def group_by_row(device: Device, rows: Array, keys: Array, count: int) -> Csr:
    order = device.kernels.sort_order(rows)
    offsets = offsets_of(device, device.kernels.take(rows, order), count)
    if int(offsets[0]) != 0 or int(offsets[-1]) != len(keys):
        raise ValueError("`rows` was changed during the call")
    return csr_of(device, device.kernels.take(keys, order), offsets)


def import_selection(device: Device, rows: Any, count: int) -> Array:
    """The rows that a slice, a mask or an array picks out of `count`, as NumPy has it."""
    arrays = device.arrays
    if isinstance(rows, slice):
        picked = range(count)[rows]
        return arrays.create("arange", len(picked)) * picked.step + picked.start
    rows = import_vector(device, rows, "rows").array
    if arrays.dtype(rows).kind == "b":
        if len(rows) != count:
            raise IndexError(f"the mask has {len(rows)} items for {count} rows")
        return device.kernels.keep_where(arrays.create("arange", count), rows)
    rows = as_integers(device, rows, "rows")
    low, high = device.kernels.id_range(rows)
    if low < -count or high >= count:
        raise IndexError(f"row {low if low < -count else high} is out of range for {count} rows")
    return rows % count if low < 0 else rows
