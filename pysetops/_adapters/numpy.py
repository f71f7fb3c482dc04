"""NumPy, and whatever else has `__array__`."""

from typing import Any

import numpy as np

from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import Column, KeyType, Objects, Table, from_arrow


class NumpyAdapter(Adapter):
    name = "numpy"
    array_type = np.ndarray

    def load(self, value: Any, name: str) -> Any:
        if type(value) is not np.ndarray:
            if not (isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value)):
                return np.asarray(value)
            if value.dtype.kind in "OSTUV":
                return Objects(np.where(value.mask, np.array(None), value.data.astype(object)))
            column = self.load(np.asarray(value), name)
            column.valid = ~value.mask.reshape(-1)
            return column
        dtype = value.dtype
        if dtype.kind in "STU":
            return _text(value)
        if dtype.kind == "O":
            return Objects(value)
        if dtype.names and all(dtype[name].shape == () and not dtype[name].names for name in dtype.names):
            fields = [value[name].reshape(-1) for name in dtype.names]
            return Table(
                fields, list(dtype.names), is_records=True, shape=None if value.ndim == 1 else value.shape
            )
        if dtype.isbuiltin == 2:  # added by another package
            if dtype.name != "bfloat16":
                raise TypeError(f"`{name}` has the dtype {dtype}, which is not supported")
            return Column(value.astype(np.float32), KeyType(bfloat16=True))
        return Column(value)


def _text(array: Any) -> Any:
    import pyarrow as pa

    # By way of objects, since Arrow ends a string of fixed width at a NUL, and older releases lack StringDType.
    kind = array.dtype.kind
    arrow_type = pa.large_binary() if kind == "S" else pa.large_string()
    column = pa.array(array.reshape(-1).astype(object), arrow_type, from_pandas=True)
    return Column(
        column, KeyType(text=kind), from_arrow(column.is_valid()) if column.null_count else None, array.shape
    )


ADAPTER = NumpyAdapter()
