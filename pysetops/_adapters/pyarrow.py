"""Arrow, and every library that speaks its PyCapsule interface."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import types

from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType, Objects, Table, from_arrow, to_arrow

_TEXT = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view())


class ArrowAdapter(Adapter):
    name = "pyarrow"

    def load(self, value: Any, name: str) -> Any:
        if isinstance(value, pa.Scalar):
            column = self.load(pa.repeat(value, 1), name)
            if isinstance(column, Column):
                column.shape = ()
            return column
        if not (is_column := isinstance(value, (pa.Array, pa.ChunkedArray))):
            value = pa.chunked_array(value) if hasattr(value, "__arrow_c_stream__") else pa.array(value)
        kind = value.type
        if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
            return _column(value, PLAIN)
        if types.is_timestamp(kind) or types.is_duration(kind) or types.is_date(kind):
            return _column(value, KeyType(zone=getattr(kind, "tz", None)))
        if kind in _TEXT or types.is_fixed_size_binary(kind) or kind == pa.uuid():
            return _column(value, KeyType(text="O", arrow=kind))
        if types.is_struct(kind):
            return Table(value.flatten(), [field.name for field in kind], is_records=is_column)
        return _decoded(value if isinstance(value, pa.ChunkedArray) else pa.chunked_array([value]))

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        if key_type.text or (array.ndim == 1 and array.dtype.kind in "biufmM"):
            return to_arrow(array, key_type)
        return array

    def export_table(self, like: Table, columns: list[Column]) -> Any:
        arrays = [self.export(column.array, column.type) for column in columns]
        return (pa.StructArray if like.is_records else pa.Table).from_arrays(arrays, names=like.names)


def _column(value: Any, key_type: KeyType) -> Column:
    valid = from_arrow(value.is_valid()) if value.null_count else None
    if not key_type.text:
        return Column(from_arrow(value), key_type, valid)
    if value.type == pa.uuid():
        value = value.cast(pa.binary(16))
    if isinstance(value, pa.ChunkedArray):
        if value.num_chunks > 1 and value.type in (pa.string(), pa.binary()):  # whose offsets have 32 bits
            value = value.cast(pa.large_string() if value.type == pa.string() else pa.large_binary())
        value = value.chunk(0) if value.num_chunks == 1 else value.combine_chunks()
    return Column(value, key_type, valid)


def _decoded(value: Any) -> Any:
    """Keys in a simpler form. A null inside a dictionary or a run shows only once it is decoded."""
    import pyarrow.compute

    kind = value.type
    if types.is_dictionary(kind):
        plain = {pa.string_view(): pa.large_string()}.get(kind.value_type, kind.value_type)
        return pa.chunked_array(
            [part.dictionary.cast(plain).take(part.indices) for part in value.chunks], plain
        )
    if types.is_run_end_encoded(kind):
        return pyarrow.compute.run_end_decode(value)
    if types.is_fixed_size_list(kind) and kind.list_size:
        return Table([pyarrow.compute.list_element(value, k) for k in range(kind.list_size)])
    if types.is_nested(kind):
        return value.to_pylist()
    return Objects(np.fromiter(value.to_pylist(), object, len(value)))


ADAPTER = ArrowAdapter()
