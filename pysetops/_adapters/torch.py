"""PyTorch. On the host its tensors are worked on as NumPy arrays, which share their memory."""

from typing import Any

import array_api_compat.torch
import numpy as np
import torch

from pysetops._adapters._arrays import INT64, Array, DType, GpuArrays
from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType

_NUMPY_DTYPES = {getattr(torch, np.dtype(letter).name): np.dtype(letter) for letter in "?bhilBHILefdFD"}
_TORCH_DTYPES: dict[tuple[str, int], Any] = {
    (dtype.kind, dtype.itemsize): own for own, dtype in _NUMPY_DTYPES.items()
}


def _has_memory(tensor: Any) -> bool:
    """A sparse tensor has none that a kernel could read, and nor has one that torch.func or a compiler traces."""
    try:
        address = tensor.data_ptr()  # without memory it counts from 0, so a high one needs no second look
        return address > 1 << 40 or address != tensor.storage_offset() * tensor.itemsize  # type: ignore[no-any-return]
    except RuntimeError:
        return False


class TorchArrays(GpuArrays):
    xp = array_api_compat.torch
    array_type = torch.Tensor
    dlpack = staticmethod(torch.to_dlpack)
    address = staticmethod(torch.Tensor.data_ptr)
    contiguous = staticmethod(torch.Tensor.contiguous)
    copy = staticmethod(torch.Tensor.clone)

    def __init__(self, gpu: int) -> None:
        self.gpu, self._device = gpu, torch.device("cuda", gpu)

    @staticmethod
    def current_gpu() -> int:
        if not torch.cuda.is_available():
            raise RuntimeError(
                "the installed PyTorch cannot use the GPU; install CuPy or a CUDA build of PyTorch"
            )
        return torch.cuda.current_device()  # type: ignore[no-any-return]

    def stream(self) -> Any:
        return torch.cuda.current_stream(self.gpu)

    def stream_handle(self) -> int:
        # The public way to the stream builds two objects, and takes as long as a kernel launch.
        return torch._C._cuda_getCurrentRawStream(self.gpu)  # type: ignore[no-any-return]

    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]:
        array = torch.empty(size, dtype=_TORCH_DTYPES[kind, item_bytes], device=self._device)
        return array, array.data_ptr()

    def create(self, function: str, *arguments: Any, dtype: DType = INT64) -> Array:
        own = _TORCH_DTYPES[dtype.kind, dtype.itemsize]
        return getattr(self.xp, function)(*arguments, dtype=own, device=self._device)

    def from_host(self, array: Array) -> Array:
        return _from_numpy(array).to(self._device)

    def from_interface(self, owner: Any) -> Array:
        return torch.as_tensor(owner, device=self._device)

    def to_host(self, array: Array) -> Array:
        return array.numpy(force=True)

    def free_memory(self) -> int:
        pooled = torch.cuda.memory_reserved(self.gpu) - torch.cuda.memory_allocated(self.gpu)
        return int(torch.cuda.mem_get_info(self.gpu)[0] + pooled)

    def dtype(self, array: Array) -> DType:
        return _NUMPY_DTYPES[array.dtype]

    def astype(self, array: Array, dtype: DType) -> Array:
        return array.to(_TORCH_DTYPES[dtype.kind, dtype.itemsize])

    def view(self, array: Array, dtype: DType) -> Array:
        return array.view(_TORCH_DTYPES[dtype.kind, dtype.itemsize])

    def concat(self, arrays: list[Array]) -> Array:
        dtype = self.dtype(arrays[0])
        return (
            self.view(torch.cat([*map(self.signed, arrays)]), dtype)
            if dtype.kind == "u"
            else torch.cat(arrays)
        )


def _from_numpy(array: Array) -> Any:
    try:
        return torch.from_numpy(array if array.flags.writeable else array.copy())
    except TypeError:  # NumPy has two names for 64 bits, of which PyTorch knows one
        return torch.from_numpy(array.view(array.dtype.str).copy())


class TorchAdapter(Adapter):
    name = "torch"
    on_gpu = True
    gpu_arrays = TorchArrays
    array_type = torch.Tensor

    @staticmethod
    def dlpack(tensor: Any) -> Any:
        try:
            return (
                torch.to_dlpack(tensor)
                if _has_memory(tensor) and not (tensor.requires_grad or tensor.is_neg())
                else None
            )
        except (RuntimeError, BufferError):  # `load` finds the reason
            return None

    def gpu_of(self, value: Any) -> int | None:
        if value.is_cuda:
            return value.get_device()  # type: ignore[no-any-return]
        if not value.is_cpu:
            raise ValueError(f"tensors on the device {value.device} are not supported")
        return None

    def load(self, value: Any, name: str) -> Any:
        key_type = PLAIN
        if value.dtype is torch.bfloat16:
            value, key_type = value.float(), KeyType(bfloat16=True)
        elif value.dtype not in _NUMPY_DTYPES:
            raise TypeError(f"`{name}` has the dtype {value.dtype}, which is not supported")
        if value.requires_grad or value.is_neg() or value.is_conj():
            value = value.detach().resolve_conj().resolve_neg()
        if value.is_nested or not _has_memory(value):
            if value.layout is not torch.strided or value.is_nested:
                raise TypeError(f"`{name}` must be a dense tensor, not {value.layout}")
            if value.numel():
                raise TypeError(f"`{name}` has no memory of its own, as under torch.func or a compiler")
        return Column(value if value.is_cuda else value.numpy(), key_type)

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        if type(array) is np.ndarray and array.dtype.kind in "biufc":
            array = _from_numpy(array)
        if key_type is PLAIN:
            return array
        return array.bfloat16() if key_type.bfloat16 else super().export(array, key_type)


ADAPTER = TorchAdapter()
