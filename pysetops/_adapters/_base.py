"""What an adapter does: recognise its library's arrays, view them, and hand results back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pysetops._adapters._arrays import Array, GpuArrays
from pysetops._adapters._columns import PLAIN, Column, KeyType, Table, text_to_numpy, to_arrow


class Adapter:
    """The defaults suit a library on the host whose results are NumPy's."""

    name: str
    follows = False  # its data is on no device, and goes wherever the other arguments are
    on_host = True
    on_gpu = False
    gpu_arrays: type[GpuArrays] | None = None  # if the library can allocate for the kernels
    # For the fast path: the library's type of array, and a capsule for one, or None if it needs `load`.
    array_type: type | None = None
    dlpack: Callable[[Any], Any] | None = None

    def gpu_of(self, value: Any) -> int | None:
        """The number of the GPU that holds an array, or None for the host."""
        return None

    def device_name(self, device: Any) -> str:
        """The library's own object for a device, as "cpu", "cuda" or "cuda:N"."""
        return str(device)

    def load(self, value: Any, name: str) -> Any:
        """A `Column`, without a copy if possible; a `Table`; or the data in a form that another adapter loads."""
        raise NotImplementedError

    def export(self, array: Array, key_type: KeyType = PLAIN) -> Any:
        """A result, as an array of this library."""
        if key_type is PLAIN:
            return array
        if key_type.text:
            return text_to_numpy(array, key_type)
        if key_type.zone is not None:  # NumPy's times have no zone, but Python's have
            return np.array(to_arrow(array, key_type).to_pylist(), object)
        return array

    def export_table(self, like: Table, columns: list[Column]) -> Any:
        """Columns as the kind of table that `like` came from."""
        arrays = [self.export(column.array, column.type) for column in columns]
        arrays = [array.astype(object) if array.dtype.kind == "T" else array for array in arrays]
        fields = dict(zip(like.names or [], arrays, strict=True))
        records = np.empty(len(arrays[0]), [(name, array.dtype) for name, array in fields.items()])
        for name, array in fields.items():
            records[name] = array
        return records
