"""Where work runs: the device, the library whose arrays the work uses, and the library that gets the results.

On the host all work uses NumPy, whose arrays share memory with PyTorch's, JAX's and Arrow's.
"""

import importlib
from abc import abstractmethod
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np

from pysetops import _backends
from pysetops._limits import host_memory

Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]

INT64 = np.dtype(np.int64)
PLAIN_DTYPES = frozenset(map(np.dtype, "?bhilBHILefd"))


class Place:
    """Not an ABC, whose `isinstance` takes as long as a merge of a hundred keys."""

    library: str  # of the results
    device: str
    xp: Any  # the array API namespace
    options: dict[str, Any]  # for its creation functions
    kernels: Any  # the native module

    @abstractmethod
    def run(self, kernel: str, *arguments: Any) -> Any:
        """Call a native kernel."""

    @abstractmethod
    def from_host(self, array: Array) -> Array: ...

    @abstractmethod
    def to_host(self, array: Array) -> Array: ...

    @abstractmethod
    def contiguous(self, array: Array) -> Array: ...

    @abstractmethod
    def memory(self) -> int: ...

    def are_plain(self, a: Any, b: Any) -> bool:
        """Whether two objects of one type are the caller's arrays here, and `export` describes them in full."""
        return False

    def plain_keys(self, value: Any) -> Array:
        """A vector of real numbers as this place's own array; None if it needs more checks or converting."""
        return None

    def export(self, array: Array) -> Any:
        """The array as the kernels take it."""
        return array

    def dtype(self, array: Array) -> DType:
        return array.dtype  # type: ignore[no-any-return]

    def astype(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype, copy=False)

    def view(self, array: Array, dtype: DType) -> Array:
        return array.view(dtype)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def give(self, array: Array, *, bfloat16: bool = False) -> Array:
        """Hand a result to the caller's library. bfloat16 is worked on as float32, and narrowed here."""
        if self.library in ("numpy", "cupy"):
            return array
        if self.library == "jax":
            array = self._to_jax(array)
            return array.astype("bfloat16") if bfloat16 else array
        array = self._to_library(array)
        return array.bfloat16() if bfloat16 and self.library == "torch" else array

    def _to_library(self, array: Array) -> Array:
        return array

    def _to_jax(self, array: Array) -> Array:
        jax = importlib.import_module("jax")
        with jax.enable_x64(True):  # or 64-bit results are narrowed without a word
            if self.device == "cpu":
                return jax.device_put(array, jax.devices("cpu")[0])
            return jax.numpy.from_dlpack(self.contiguous(array))

    def signed(self, array: Array) -> Array:
        """The same bits in a type that every library can compute with: PyTorch has little for wide unsigned ones."""
        dtype = self.dtype(array)
        return self.view(array, np.dtype(f"i{dtype.itemsize}")) if dtype.kind == "u" else array

    def concat(self, arrays: list[Array]) -> Array:
        return self.xp.concat(arrays)

    def take(self, array: Array, positions: Array) -> Array:
        """array[positions], with 0 for position -1."""
        return self.run("take", array, positions)

    def arange(self, size: int) -> Array:
        return self.xp.arange(size, dtype=self.xp.int64, **self.options)

    def offsets_of(self, sizes: Array) -> Array:
        return self.xp.concat([self.arange(1), self.xp.cumsum(sizes, 0)])

    def require_room(self, size_in_bytes: float, what: str) -> None:
        if size_in_bytes > 1 << 26 and size_in_bytes > self.memory():
            raise MemoryError(
                f"{what} needs {size_in_bytes / 2**30:,.1f} GiB, "
                f"and {self.device} has {self.memory() / 2**30:,.1f} GiB in all"
            )


class Host(Place):
    device = "cpu"
    xp = np
    kernels = _backends.cpu

    def __init__(self, library: str) -> None:
        self.library = library
        self.options = {}

    def run(self, kernel: str, *arguments: Any) -> Any:
        return getattr(self.kernels, kernel)(None, *arguments)

    def plain_keys(self, value: Any) -> Array:
        is_plain = type(value) is np.ndarray and value.ndim == 1 and value.dtype in PLAIN_DTYPES
        return self.contiguous(value) if is_plain else None

    def from_host(self, array: Array) -> Array:
        return array

    def to_host(self, array: Array) -> Array:
        return array

    def contiguous(self, array: Array) -> Array:
        flags = array.flags
        if flags.c_contiguous and flags.aligned and array.dtype.isnative:
            return array
        return np.array(array, array.dtype.newbyteorder("="), order="C")

    def memory(self) -> int:
        return host_memory()

    def _to_library(self, array: Array) -> Array:
        if self.library == "pyarrow" and array.ndim == 1 and array.dtype.kind != "c":
            return importlib.import_module("pyarrow").array(array)
        return array


def are_plain_tensors(torch: Any, a: Any, b: Any) -> bool:
    dense = type(a) is torch.Tensor and a.layout is b.layout is torch.strided
    return dense and a.device == b.device and not (a.is_neg() or b.is_neg())


class TorchHost(Host):
    def __init__(self, library: str) -> None:
        super().__init__(library)
        self._torch = importlib.import_module("torch")

    def are_plain(self, a: Any, b: Any) -> bool:
        return are_plain_tensors(self._torch, a, b)

    def plain_keys(self, value: Any) -> Array:
        try:
            return Host.plain_keys(self, value.numpy()) if type(value) is self._torch.Tensor else None
        except (TypeError, RuntimeError):  # how PyTorch declines what NumPy cannot view
            return None

    def export(self, array: Array) -> Any:
        return self._torch.to_dlpack(array)

    def _to_library(self, array: Array) -> Array:
        if array.dtype.kind in "mM":
            return array
        return self._torch.from_numpy(array if array.flags.writeable else array.copy())


class Gpu(Place):
    """The native module calls `device_and_stream`, `allocate` and `shrink`."""

    array_type: Any

    def __init__(self, library: str, index: int) -> None:
        self.library, self.index, self.device = library, index, f"cuda:{index}"
        self.kernels = _backends.cuda()

    @abstractmethod
    def adopt(self, array: Array) -> Array:
        """A view of another library's array, ordered after the work that made it."""

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def device_and_stream(self) -> tuple[int, int]: ...

    @abstractmethod
    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]: ...

    def shrink(self, array: Array, size: int) -> tuple[Array, int]:
        # A copy costs a third as much as the merge, so it is made only to free most of the buffer.
        kept = array[:size] if 4 * size >= array.shape[0] else self.copy(array[:size])
        return kept, self.address(kept)

    def run(self, kernel: str, *arguments: Any) -> Any:
        return getattr(self.kernels, kernel)(self, *map(self._exported, arguments))

    def _exported(self, argument: Any) -> Any:
        if isinstance(argument, self.array_type):
            return self.export(argument)
        return [*map(self._exported, argument)] if type(argument) is list else argument

    def memory(self) -> int:
        return self._memory

    @cached_property
    def _memory(self) -> int:
        return int(self.run("device_memory"))


@cache
def place_of(library: str, gpu_index: int | None = None) -> Place:
    if gpu_index is None:
        return TorchHost(library) if library == "torch" else Host(library)
    from pysetops._gpu_places import CupyGpu, TorchGpu

    holder = library if library in ("torch", "cupy") else _backends.gpu_library()
    return TorchGpu(library, gpu_index) if holder == "torch" else CupyGpu(library, gpu_index)


HOST = place_of("numpy")
