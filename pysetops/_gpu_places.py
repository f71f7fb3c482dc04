"""The places on a GPU: CuPy's arrays, and PyTorch's."""

import importlib
from typing import Any

import numpy as np

from pysetops._places import PLAIN_DTYPES, Array, DType, Gpu, are_plain_tensors


class CupyGpu(Gpu):
    def __init__(self, library: str, index: int) -> None:
        super().__init__(library, index)
        self._cupy = importlib.import_module("cupy")
        self.xp = importlib.import_module("array_api_compat.cupy")
        self.array_type = self._cupy.ndarray
        self.options = {}

    def adopt(self, array: Array) -> Array:
        return self._cupy.from_dlpack(array)

    def are_plain(self, a: Any, b: Any) -> bool:
        return type(a) is self.array_type and b.device.id == self.index and a.dtype.kind != "V"

    def plain_keys(self, value: Any) -> Array:
        is_plain = self.are_plain(value, value) and value.ndim == 1 and value.dtype in PLAIN_DTYPES
        return self.contiguous(value) if is_plain else None

    def export(self, array: Array) -> Any:
        return array.__dlpack__(stream=-1)  # the kernels run on the array's own stream

    def address(self, array: Array) -> int:
        return array.data.ptr  # type: ignore[no-any-return]

    def device_and_stream(self) -> tuple[int, int]:
        if self._cupy.cuda.runtime.getDevice() != self.index:
            raise ValueError(
                f"the arrays are on {self.device}; call within `with cupy.cuda.Device({self.index})`"
            )
        return self.index, self._cupy.cuda.get_current_stream().ptr

    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]:
        array = self._cupy.ndarray(size, f"{kind}{item_bytes}")
        return array, array.data.ptr

    def from_host(self, array: Array) -> Array:
        with self._cupy.cuda.Device(self.index):
            return self._cupy.asarray(array, blocking=True)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def contiguous(self, array: Array) -> Array:
        return array if array.flags.c_contiguous else array.copy(order="C")


class TorchGpu(Gpu):
    def __init__(self, library: str, index: int) -> None:
        super().__init__(library, index)
        self._torch = torch = importlib.import_module("torch")
        self.xp = importlib.import_module("array_api_compat.torch")
        self.array_type = torch.Tensor
        self._device = torch.device("cuda", index)
        self.options = {"device": self._device}
        dtypes = [np.dtype(letter) for letter in "?bhilBHILefdFD"]
        self._torch_dtypes: dict[tuple[str, int], Any] = {
            (dtype.kind, dtype.itemsize): getattr(torch, dtype.name) for dtype in dtypes
        }
        self._numpy_dtypes = {getattr(torch, dtype.name): dtype for dtype in dtypes}

    def adopt(self, array: Array) -> Array:
        return self._torch.from_dlpack(array)

    def are_plain(self, a: Any, b: Any) -> bool:
        return are_plain_tensors(self._torch, a, b)

    def plain_keys(self, value: Any) -> Array:
        if type(value) is not self.array_type or self._numpy_dtypes.get(value.dtype) not in PLAIN_DTYPES:
            return None
        is_plain = self.are_plain(value, value) and value.ndim == 1 and value.get_device() == self.index
        return value.contiguous() if is_plain and not value.requires_grad else None

    def export(self, array: Array) -> Any:
        return self._torch.to_dlpack(array)

    def address(self, array: Array) -> int:
        return array.data_ptr()  # type: ignore[no-any-return]

    def device_and_stream(self) -> tuple[int, int]:
        # The public way to the stream builds two objects, and takes as long as a kernel launch.
        return self.index, self._torch._C._cuda_getCurrentRawStream(self.index)

    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]:
        array = self._torch.empty(size, dtype=self._torch_dtypes[kind, item_bytes], device=self._device)
        return array, array.data_ptr()

    def from_host(self, array: Array) -> Array:
        return self._torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self._device)

    def to_host(self, array: Array) -> Array:
        return array.numpy(force=True)

    def contiguous(self, array: Array) -> Array:
        return array.contiguous()

    def dtype(self, array: Array) -> DType:
        try:
            return self._numpy_dtypes[array.dtype]
        except KeyError:
            raise TypeError(f"the dtype {array.dtype} is not supported") from None

    def astype(self, array: Array, dtype: DType) -> Array:
        return array.to(self._torch_dtypes[dtype.kind, dtype.itemsize])

    def view(self, array: Array, dtype: DType) -> Array:
        return array.view(self._torch_dtypes[dtype.kind, dtype.itemsize])

    def copy(self, array: Array) -> Array:
        return array.clone()

    def concat(self, arrays: list[Array]) -> Array:
        if self.dtype(arrays[0]).kind != "u":
            return self._torch.cat(arrays)
        return self.view(self._torch.cat([self.signed(array) for array in arrays]), self.dtype(arrays[0]))
