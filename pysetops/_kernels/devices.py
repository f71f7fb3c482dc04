"""Where a call runs, and which library gets its results."""

import re
from functools import cache
from typing import Any

import pysetops._cpu as cpu
from pysetops._adapters import HOST_ARRAYS, Adapter, Array, adapter_named, adapter_of
from pysetops._kernels import backends

# A result below this size fits any device, so the call does not spend time asking.
_ALWAYS_FITS = 1 << 26


class Device:
    """The host or one GPU, as one array library sees it."""

    def __init__(self, adapter: Adapter, gpu: int | None) -> None:
        self.adapter, self.gpu, self.export = adapter, gpu, adapter.export
        self.name = "cpu" if gpu is None else f"cuda:{gpu}"
        module = cpu if gpu is None else backends.cuda()
        self.arrays = HOST_ARRAYS if gpu is None else backends.gpu_arrays(adapter)(gpu)
        self.kernels: cpu.Kernels = module.Kernels(self.arrays)

    def fetch(self, array: Array, source: "Device") -> Array:
        """Another device's array as one of this device."""
        if source is self or array is None:
            return array
        return self.arrays.receive(array if source.gpu == self.gpu else source.arrays.to_host(array))

    def require_room(self, size_in_bytes: float, what: str) -> None:
        if size_in_bytes > _ALWAYS_FITS and size_in_bytes > self.arrays.free_memory():
            raise self.memory_error(size_in_bytes, what)

    def memory_error(self, size_in_bytes: float, what: str) -> MemoryError:
        needed, free = min(size_in_bytes, 10**300) / 2**30, self.arrays.free_memory() / 2**30
        return MemoryError(f"{what} needs {needed:,.1f} GiB, and {self.name} has {free:,.1f} GiB free")


@cache
def device_for(adapter: Adapter, gpu: int | None) -> Device:
    return Device(adapter, gpu)


HOST = device_for(adapter_named("numpy"), None)


def device_named(device: Any, adapter: Adapter = HOST.adapter) -> Device:
    """The device that a user names. The caller's library is kept if it has arrays there."""
    name = device if isinstance(device, str) else adapter_of(type(device)).device_name(device)
    found = re.fullmatch(r"cpu(?::0)?|(cuda)(?::(\d+))?", name)
    if not found:
        raise ValueError(f'the device must be "cpu", "cuda" or "cuda:N", not {device!r}')
    if not found[1]:
        return device_for(adapter, None) if adapter.on_host else HOST
    try:
        count = backends.cuda().count_devices()
        adapter = adapter if adapter.on_gpu else adapter_named(backends.gpu_library())
        gpu = int(found[2]) if found[2] else backends.gpu_arrays(adapter).current_gpu()
    except RuntimeError as error:
        raise RuntimeError(f"cannot use the GPU: {error}") from None
    if gpu >= count:
        raise RuntimeError(f"cannot use the GPU: there is no cuda:{gpu}, since the last is cuda:{count - 1}")
    return device_for(adapter, gpu)
