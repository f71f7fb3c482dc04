"""CuPy."""

from typing import Any

import array_api_compat.cupy
import cupy
import numpy as np

from pysetops._adapters._arrays import Array, GpuArrays
from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType


class CupyArrays(GpuArrays):
    xp = array_api_compat.cupy
    array_type = cupy.ndarray
    current_gpu = staticmethod(cupy.cuda.runtime.getDevice)
    from_interface = staticmethod(cupy.asarray)
    stream = staticmethod(cupy.cuda.get_current_stream)

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu

    def dlpack(self, array: Array) -> Any:
        return array.__dlpack__(stream=-1)  # the kernels run on the array's own stream

    def stream_handle(self) -> int:
        if self.current_gpu() != self.gpu:
            raise ValueError(
                f"the arrays are on cuda:{self.gpu}; call within `with cupy.cuda.Device({self.gpu})`"
            )
        return self.stream().ptr  # type: ignore[no-any-return]

    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]:
        array = cupy.ndarray(size, f"{kind}{item_bytes}")
        return array, array.data.ptr

    def address(self, array: Array) -> int:
        return array.data.ptr  # type: ignore[no-any-return]

    def from_host(self, array: Array) -> Array:
        self.stream_handle()  # to make a GPU current and then undo that would start a context on the other
        return cupy.asarray(array, blocking=True)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def contiguous(self, array: Array) -> Array:
        return array if array.flags.c_contiguous else array.copy(order="C")

    def free_memory(self) -> int:
        return int(cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes())


class CupyAdapter(Adapter):
    name = "cupy"
    on_host, on_gpu = False, True
    gpu_arrays = CupyArrays
    array_type = cupy.ndarray

    @staticmethod
    def dlpack(array: Any) -> Any:
        is_direct = array.dtype.isbuiltin == 1 and array.device.id == CupyArrays.current_gpu()
        return array.__dlpack__(stream=-1) if is_direct else None

    def gpu_of(self, value: Any) -> int | None:
        return value.device.id  # type: ignore[no-any-return]

    def device_name(self, device: Any) -> str:
        return f"cuda:{device.id}"

    def load(self, value: Any, name: str) -> Any:
        if value.dtype.isbuiltin == 2 or value.dtype.kind == "V":
            if value.dtype.name != "bfloat16":
                raise TypeError(f"`{name}` has the dtype {value.dtype}, which is not supported")
            return Column(value.astype(np.float32), KeyType(bfloat16=True))
        return Column(value)

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        # NumPy knows the name only once ml_dtypes is loaded, without which CuPy has no bfloat16.
        if key_type.bfloat16 and "bfloat16" in np.sctypeDict:
            return array.astype("bfloat16")
        return super().export(array, key_type) if key_type.text else array


ADAPTER = CupyAdapter()
