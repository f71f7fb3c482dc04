"""pandas. Its results are NumPy arrays, except for times with a zone, which those cannot hold."""

from typing import Any

import numpy as np
import pandas as pd

from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType, Table


class PandasAdapter(Adapter):
    name = "pandas"

    def load(self, value: Any, name: str) -> Any:
        if isinstance(value, pd.DataFrame):
            return Table([column for _, column in value.items()], list(value.columns))
        if isinstance(value, pd.MultiIndex):
            return Table(
                [value.get_level_values(level) for level in range(value.nlevels)],
                list(value.names),
                is_records=True,
            )
        dtype = getattr(value, "dtype", None)
        if dtype is None:
            raise TypeError(f"`{name}` must be a pandas column or frame, not {type(value).__name__}")
        if isinstance(dtype, np.dtype):  # whose NaN is a key like any other
            return value.to_numpy()
        if isinstance(dtype, pd.DatetimeTZDtype):
            return Column(np.asarray(value, dtype.base), KeyType(zone=dtype.tz))
        if isinstance(dtype, (pd.PeriodDtype, pd.IntervalDtype, pd.SparseDtype)):
            return np.asarray(value)
        import pyarrow as pa

        try:
            return pa.array(getattr(value, "array", value))
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # categories of several types
            return np.asarray(value, object)

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        if key_type.zone is not None:
            return pd.DatetimeIndex(array, tz="UTC").tz_convert(key_type.zone)
        return super().export(array, key_type)

    def export_table(self, like: Table, columns: list[Column]) -> Any:
        arrays = [self.export(column.array, column.type) for column in columns]
        if like.is_records:
            return pd.MultiIndex.from_arrays(arrays, names=like.names)
        return pd.DataFrame(dict(enumerate(arrays))).set_axis(like.names, axis=1)


ADAPTER = PandasAdapter()
