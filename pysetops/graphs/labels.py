"""Numbering nodes that go by any 64-bit ids or by strings."""

from typing import Any

import numpy as np

from pysetops._adapters import PLAIN, Array, Column
from pysetops._kernels import HOST, Device, Rule
from pysetops._keys import import_host_column, import_keys, keys_held_by, locate_text


def number_nodes(device: Device, src: Any, dst: Any) -> tuple[Array, Array, Array]:
    """The ascending labels, on the host, and each end's position among them."""
    encoding, (u, v) = import_keys((src, dst), ("src", "dst"), device, any_kind=True)
    kernels = device.kernels
    if encoding.type.text:  # whose codes are those positions already
        return HOST.export(encoding.decode(kernels.positions_up_to(encoding.count)), encoding.type), u, v
    # One side at a time, which halves the peak memory.
    codes = kernels.combine(Rule.UNION, kernels.unique(u), kernels.unique(v))
    labels = device.arrays.to_host(encoding.decode(codes))
    if len(labels) == 0:
        return labels if labels.dtype.kind in "iu" else labels.astype(np.int64), u, v
    if labels.dtype.kind not in "iu":
        raise TypeError("`src` and `dst` must hold only integers of up to 64 bits, or only strings")
    if labels[0] == 0 and labels[-1] == len(labels) - 1:
        return labels, u, v
    return labels, kernels.find_first(u, codes).first, kernels.find_first(v, codes).first


def find_labels(labels: Column, wanted: Any) -> Array:
    """The positions of `wanted` among the ascending `labels`, on the host."""
    column = import_host_column(wanted, "labels")
    if labels.type.text:
        nodes = locate_text(column, labels)
    else:
        keys, is_held = keys_held_by(labels.array.dtype, PLAIN, column)
        nodes = np.where(is_held, HOST.kernels.locate(keys, labels.array), -1)
    if (nodes < 0).any():
        unknown = HOST.export(column.array[(nodes < 0).argmax() :][:1], column.type)
        raise ValueError(f"no node has the label {unknown.tolist()[0]!r}")
    return nodes if column.shape is None else nodes.reshape(column.shape)
