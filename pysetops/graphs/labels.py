"""Numbering nodes that go by any 64-bit ids or by strings."""

from bisect import bisect_left
from typing import Any

import numpy as np

from pysetops._adapters import INT64, PLAIN, Array, Column
from pysetops._kernels import HOST, Device, Rule
from pysetops._keys import import_host_column, import_keys, keys_held_by

_INT32 = np.dtype(np.int32)


def number_nodes(device: Device, src: Any, dst: Any) -> tuple[Array, Array, Array]:
    """The ascending labels, on the host, and each end's position among them."""
    encoding, (u, v) = import_keys((src, dst), ("src", "dst"), device, any_kind=True)
    kernels, arrays = device.kernels, device.arrays
    for column, name in zip(encoding.columns or map(Column, (u, v)), ("src", "dst"), strict=True):
        if (
            len(column.array)
            and not column.type.text
            and not (column.holds_numbers and arrays.dtype(column.array).kind in "iu")
        ):
            raise TypeError(f"`{name}` must hold only integers of up to 64 bits, or only strings")
    # One side at a time, which halves the peak memory.
    codes = kernels.combine(Rule.UNION, kernels.unique(u), kernels.unique(v))
    labels = encoding.decode(codes)
    labels = HOST.export(labels, encoding.type) if encoding.type.text else arrays.to_host(labels)
    return labels, *_positions_among(device, codes, u, v)


def _positions_among(device: Device, labels: Array, u: Array, v: Array) -> tuple[Array, Array]:
    if device.arrays.dtype(u) in (INT64, _INT32) and len(u) == len(v) > 0:
        low, high = device.kernels.id_range(labels)
        if high - low < min(4 * len(u), np.iinfo(device.arrays.dtype(u)).max):
            return _positions_by_table(device, labels, u, v, low, high)
    return device.kernels.locate(u, labels), device.kernels.locate(v, labels)


def _positions_by_table(
    device: Device, labels: Array, u: Array, v: Array, low: int, high: int
) -> tuple[Array, Array]:
    """For ids that are close together, as those of most files are."""
    count = len(labels)
    if low == 0 and count == high + 1:
        return u, v
    base = 0 if 0 <= low <= count else low  # a longer table is cheaper than a pass to subtract
    table = device.arrays.create("empty", high - base + 1, dtype=_INT32)
    table[device.arrays.astype(labels, INT64) - base] = device.arrays.create("arange", count, dtype=_INT32)
    u, v = (device.kernels.take(table, ids - base if base else ids) for ids in (u, v))
    return u, v


def find_labels(labels: Array, wanted: Any) -> Array:
    """The positions of `wanted` among the ascending `labels`, on the host."""
    column = import_host_column(wanted, "labels")
    given = HOST.export(column.array, column.type)
    if labels.dtype.kind in "iu":
        keys, is_held = keys_held_by(labels.dtype, PLAIN, column)
        nodes = np.where(is_held, HOST.kernels.locate(keys, labels), -1)
    else:  # np.searchsorted misplaces long strings of StringDType
        nodes = np.array([_find_name(labels, name) for name in given.tolist()], INT64)
    if (nodes < 0).any():
        raise ValueError(f"no node has the label {given[nodes < 0][:1].tolist()[0]!r}")
    return nodes if column.shape is None else nodes.reshape(column.shape)


def _find_name(labels: Array, name: Any) -> int:
    try:
        node = bisect_left(labels, name)
    except TypeError:
        return -1
    return node if node < len(labels) and labels[node] == name else -1
