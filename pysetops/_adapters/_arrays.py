"""The arrays that work is done in: NumPy's on the host, and PyTorch's or CuPy's on a GPU."""

from abc import abstractmethod
from typing import Any

import numpy as np

from pysetops._adapters._limits import free_memory

type Array = Any
type DType = np.dtype[Any]

INT64 = np.dtype(np.int64)


class Arrays:
    """The few operations that array libraries spell differently, as NumPy has them."""

    xp: Any = np  # the array API namespace
    gpu: int | None = None

    def receive(self, array: Array) -> Array:
        """An array from the host, or another library's on this device, as a contiguous one of this library."""
        flags = array.flags
        if flags.c_contiguous and flags.aligned and array.dtype.isnative:
            return array
        return np.array(array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder(), order="C")

    def to_host(self, array: Array) -> Array:
        return array

    def free_memory(self) -> int:
        return free_memory()

    def dtype(self, array: Array) -> DType:
        return array.dtype  # type: ignore[no-any-return]

    def astype(self, array: Array, dtype: DType) -> Array:
        return array.astype(dtype, copy=False)

    def view(self, array: Array, dtype: DType) -> Array:
        return array.view(dtype)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def concat(self, arrays: list[Array]) -> Array:
        return self.xp.concatenate(arrays)

    def create(self, function: str, *arguments: Any, dtype: DType = INT64) -> Array:
        """Call "empty", "zeros", "ones", "full" or "arange", for an array on this device."""
        return getattr(self.xp, function)(*arguments, dtype=dtype)

    def signed(self, array: Array) -> Array:
        """The same bits in a type that every library can compute with: PyTorch has little for wide unsigned ones."""
        dtype = self.dtype(array)
        return self.view(array, np.dtype(f"i{dtype.itemsize}")) if dtype.kind == "u" else array


HOST_ARRAYS = Arrays()


class GpuArrays(Arrays):
    """The kernels call `dlpack`, `stream_handle`, `allocate` and `shrink`."""

    gpu: int
    array_type: Any

    @abstractmethod
    def __init__(self, gpu: int) -> None: ...

    @staticmethod
    @abstractmethod
    def current_gpu() -> int: ...

    @abstractmethod
    def dlpack(self, array: Array) -> Any: ...

    @abstractmethod
    def stream(self) -> Any:
        """The library's current stream."""

    @abstractmethod
    def stream_handle(self) -> int: ...

    @abstractmethod
    def allocate(self, size: int, kind: str, item_bytes: int) -> tuple[Array, int]:
        """A vector, and its address."""

    @abstractmethod
    def address(self, array: Array) -> int: ...

    @abstractmethod
    def from_host(self, array: Array) -> Array: ...

    @abstractmethod
    def from_interface(self, owner: Any) -> Array:
        """A view of what `__cuda_array_interface__` describes, which keeps `owner` alive."""

    @abstractmethod
    def contiguous(self, array: Array) -> Array: ...

    def shrink(self, array: Array, size: int) -> tuple[Array, int]:
        # A copy costs a third as much as the merge, so it is made only to free most of the buffer.
        kept = array[:size] if 4 * size >= array.shape[0] else self.copy(array[:size])
        return kept, self.address(kept)

    def receive(self, array: Array) -> Array:
        if isinstance(array, np.ndarray):
            if array.dtype.kind not in "biufc":
                raise TypeError(f"a GPU cannot hold the dtype {array.dtype}")
            return self.from_host(HOST_ARRAYS.receive(array))
        if not isinstance(array, self.array_type):
            array = self.xp.from_dlpack(array)  # which waits for the work that makes the array
            if 0 not in array.shape:
                array = self.from_interface(_Borrowed(array, self.stream()))
        return self.contiguous(array)


class _Borrowed:
    """Another library's memory. That library knows nothing of our stream, and would reuse the memory too soon."""

    def __init__(self, array: Array, stream: Any) -> None:
        self._array, self._stream = array, stream
        self.__cuda_array_interface__ = array.__cuda_array_interface__

    def __del__(self) -> None:
        self._stream.synchronize()
