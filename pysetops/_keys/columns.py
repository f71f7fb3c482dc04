"""A caller's data as a `Column` on the call's device, by way of its library's adapter."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from pysetops._adapters import Adapter, Column, Table, adapter_of
from pysetops._kernels import HOST, Device, device_for, import_directly
from pysetops._keys.encoding import encode
from pysetops._keys.promotion import Encoding
from pysetops._keys.resident import Resident


def common_device(arguments: dict[str, Any]) -> Device:
    """The device and library of the first array. All the others must be on that device too."""
    first = device = None
    for name, value in arguments.items():
        if isinstance(value, Resident):
            own = value._device
        elif value is None or (adapter := adapter_of(type(value))).follows:
            continue
        else:
            own = device_for(adapter, adapter.gpu_of(value))
        if device is None:
            first, device = name, own
        elif own.gpu != device.gpu:
            raise ValueError(
                f"`{first}` is on {device.name} and `{name}` is on {own.name}; move them to one device"
            )
    return device or HOST


@cache
def route_of(kind: type) -> tuple[Any, Callable[[int | None], Encoding]] | None:
    """What the native fast path needs to know of a type of array, if it can take that type."""
    adapter = adapter_of(kind)
    return (adapter.dlpack, cache(partial(_no_encoding, adapter))) if kind is adapter.array_type else None


def _no_encoding(adapter: Adapter, gpu: int | None) -> Encoding:
    return Encoding(device_for(adapter, gpu))


def load(value: Any, name: str, device: Device) -> Column | Table:
    """The data as its adapters give it."""
    if (direct := import_directly((value,), route_of)) and direct[0].device.arrays is device.arrays:
        return Column(direct[1][0])
    while not isinstance(value, (Column, Table)):
        value = value._column() if isinstance(value, Resident) else adapter_of(type(value)).load(value, name)
    return value


def import_column(device: Device, value: Any, name: str, *, allow_missing: bool = False) -> Column:
    """The data as a flat, contiguous column. Strings and objects stay on the host."""
    loaded = load(value, name, device)
    if isinstance(loaded, Table):
        if loaded.is_records:
            raise TypeError(f"`{name}` holds records, which only joins and the NumPy-style functions take")
        loaded = _stack(
            [import_column(HOST, part, name, allow_missing=True) for part in loaded.columns], name
        )
    if loaded.valid is not None and not allow_missing:
        raise ValueError(f"`{name}` has missing values (None, null, NA or masked); drop or fill them first")
    if loaded.holds_numbers:
        loaded.array = array = device.arrays.receive(loaded.array)
        if array.ndim != 1:
            loaded.array, loaded.shape = array.reshape(-1), tuple(array.shape)
    if loaded.shape is not None and len(loaded.shape) == 1:
        loaded.shape = None
    return loaded


def _stack(columns: list[Column], name: str) -> Column:
    """A table as a 2-D array, of the one type that holds all its columns exactly."""
    if not columns:
        raise ValueError(f"`{name}` has no columns")
    if len({bool(column.type.text) for column in columns}) > 1:
        columns = [Column(HOST.export(c.array, c.type).astype(object), valid=c.valid) for c in columns]
    encoding, codes = encode(HOST, columns, [name] * len(columns))
    shape, valid = (len(codes[0]), len(columns)), None
    if any(column.valid is not None for column in columns):
        masks = [np.ones(shape[0], bool) if column.valid is None else column.valid for column in columns]
        valid = np.stack(masks, axis=1).reshape(-1)
    return Column(encoding.decode(np.stack(codes, axis=1).reshape(-1)), encoding.type, valid, shape)
