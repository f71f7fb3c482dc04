"""Polars, by way of Arrow's PyCapsule interface."""

from typing import Any

import polars as pl

from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType, Table, to_arrow


class PolarsAdapter(Adapter):
    name = "polars"

    def load(self, value: Any, name: str) -> Any:
        import pyarrow as pa

        if isinstance(value, pl.DataFrame):
            return Table(value.get_columns(), value.columns)
        if not isinstance(value, pl.Series):
            raise TypeError(f"`{name}` must be a Polars Series or DataFrame, not {type(value).__name__}")
        # Arrow has no integers of 128 bits, and would get objects as their addresses.
        return (
            value.to_list() if value.dtype in (pl.Object, pl.Int128, pl.UInt128) else pa.chunked_array(value)
        )

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        if key_type.text or (array.ndim == 1 and array.dtype.kind in "biufmM"):
            return pl.Series(to_arrow(array, key_type._replace(arrow=None)))
        return array

    def export_table(self, like: Table, columns: list[Column]) -> Any:
        frame = pl.DataFrame(
            {name: self.export(c.array, c.type) for name, c in zip(like.names or [], columns, strict=True)}
        )
        return frame.to_struct() if like.is_records else frame


ADAPTER = PolarsAdapter()
