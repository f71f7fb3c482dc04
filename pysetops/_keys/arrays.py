"""Arrays that are not keys: values, weights, positions and node numbers."""

from typing import Any

import numpy as np

from pysetops._adapters import INT64, Array, Column
from pysetops._kernels import HOST, Device, device_named
from pysetops._keys.columns import common_device, import_column


def require_vector(column: Column, name: str) -> None:
    if column.shape == () and (column.type.untyped or column.type.text):
        raise TypeError(f"`{name}` must be an array or a list, not a single value")
    if column.shape is not None:
        raise ValueError(f"`{name}` must be 1-D, and has the shape {column.shape}")


def _not_numbers(name: str) -> TypeError:
    return TypeError(f"`{name}` must hold numbers of up to 64 bits, not strings or other objects")


def import_vector(device: Device, value: Any, name: str) -> Column:
    column = import_column(device, value, name)
    if not column.holds_numbers:
        raise _not_numbers(name)
    if column.shape is not None:
        require_vector(column, name)
    return column


def import_array(device: Device, value: Any, name: str) -> Array:
    """Numbers of any shape."""
    column = import_column(device, value, name)
    if not column.holds_numbers:
        raise _not_numbers(name)
    return column.array if column.shape is None else column.array.reshape(column.shape)


def as_integers(device: Device, array: Array, name: str, *, keep_int32: bool = False) -> Array:
    """Positions or ids as int64."""
    arrays = device.arrays
    dtype = arrays.dtype(array)
    if dtype == INT64 or (keep_int32 and dtype == np.int32):
        return array
    if dtype.kind not in "iu" and 0 not in array.shape:
        raise TypeError(f"`{name}` must hold integers, not {dtype}")
    if dtype == np.uint64 and bool((arrays.signed(array) < 0).any()):
        raise ValueError(f"`{name}` is out of range: it has a value of 2**63 or more")
    return arrays.astype(array, INT64)


def import_indices(device: Device, value: Any, name: str, limit: int, noun: str) -> Array:
    """A vector of int64 from 0 to below `limit`."""
    indices = as_integers(device, import_vector(device, value, name).array, name)
    low, high = device.kernels.id_range(indices)
    if low < 0:
        raise ValueError(f"`{name}` has the {noun} {low}, out of range: {noun}s count from 0")
    if high >= limit:
        raise ValueError(f"`{name}` has the {noun} {high}, out of range for {limit} {noun}s")
    return indices


def _import_to(target: Device, value: Any, name: str) -> Column:
    source = common_device({name: value})
    column = import_column(source, value, name)
    if source is not target and column.holds_numbers:
        column.array = target.fetch(column.array, source)
    return column


def import_host_column(value: Any, name: str) -> Column:
    return _import_to(HOST, value, name)


def to_device(value: Any, device: Any) -> Any:
    return _exported(device_named(device, common_device({"array": value}).adapter), value)


def to_numpy(value: Any) -> Array:
    return _exported(HOST, value)


def _exported(device: Device, value: Any) -> Any:
    column = _import_to(device, value, "array")
    if column.type.text or column.shape is None:
        return device.export(column.array, column.type)
    return device.export(column.array.reshape(column.shape), column.type)
