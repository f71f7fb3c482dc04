"""An argument whose rows are the keys: a table, a tuple of columns, or an array along an axis."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pysetops._adapters import Array, Arrays, Column, Table
from pysetops._kernels import HOST, Device
from pysetops._keys.columns import import_column, load
from pysetops._keys.text import take_text

# An array of up to this many rows, such as an edge index, is read in place when its columns are the keys.
_FEW_ROWS = 16


@dataclass
class Side:
    """Blocks of columns. A block of the width w has the w keys of one row together."""

    blocks: list[Column]
    widths: list[int]
    size: int
    table: Table | None = None  # what it came as; or else
    shape: tuple[int, ...] = ()  # the array's other axes,
    axis: int = 0  # and the place of the keys' axis among them

    def valid(self) -> Array:
        """Which rows have no missing value; None for all."""
        masks = [
            block.valid.reshape(self.size, width).all(1)
            for block, width in zip(self.blocks, self.widths, strict=True)
            if block.valid is not None
        ]
        return np.logical_and.reduce(masks) if masks else None

    def split(self, device: Device, name: str) -> None:
        """Give each column a block of its own."""
        if (width := self.widths[0]) > 1:
            self.blocks = [_every(device, self.blocks[0], k, width, self.size, name) for k in range(width)]
            self.widths = [1] * width

    def export(self, device: Device, blocks: list[Column]) -> Any:
        """Rows, in the form that this side came in."""
        if self.table is not None and self.table.names is not None:
            return device.adapter.export_table(self.table, blocks)
        key_type = blocks[0].type
        if not (self.shape or self.table):
            return device.export(blocks[0].array, key_type)
        if all(block.holds_numbers and block.type.zone is None for block in blocks):
            return device.export(self._assemble(device.arrays, [block.array for block in blocks]), key_type)
        return self._assemble(HOST.arrays, [HOST.export(block.array, block.type) for block in blocks])

    def _assemble(self, arrays: Arrays, parts: list[Array]) -> Array:
        shape = self.shape or (len(parts),)
        if len(parts) > 1:
            dtypes = {arrays.dtype(part) for part in parts}
            dtype = dtypes.pop() if len(dtypes) == 1 else _holding_all(dtypes)
            joined = arrays.concat([arrays.astype(part, dtype) for part in parts])
            rows = joined.reshape(len(parts), -1).T
        else:
            rows = parts[0]
        rows = rows.reshape(len(parts[0]) * len(parts) // math.prod(shape), *shape)
        return arrays.receive(arrays.xp.moveaxis(rows, 0, self.axis))


def _holding_all(dtypes: set[Any]) -> Any:
    kinds = {dtype.kind for dtype in dtypes}
    return np.result_type(*dtypes) if len(kinds) == 1 else np.dtype(object)


def _every(device: Device, block: Column, start: int, step: int, size: int, name: str) -> Column:
    valid = None if block.valid is None else block.valid[start::step]
    if block.type.text:
        return Column(take_text([block.array], np.arange(size) * step + start), block.type, valid)
    if block.holds_numbers:
        return Column(device.arrays.receive(block.array[start::step]), block.type, valid)
    column = import_column(
        device, block.array[start::step], name
    )  # which may be of one type, as the block is not
    column.valid = valid
    return column


def as_table(value: Any) -> Any:
    """A tuple of columns as a `Table`. A tuple of single values is one column."""
    first = value[0] if type(value) is tuple and value else None
    is_single = isinstance(first, (str, bytes)) or getattr(first, "shape", None) == ()
    return Table(list(value)) if hasattr(first, "__len__") and not is_single else value


def import_side(device: Device, value: Any, name: str, axis: int, allow_missing: bool) -> Side:
    value = load(value, name, device)
    if type(value) is Table and (operator.index(axis) in (0, -2) or value.is_records):
        if not value.columns:
            raise ValueError(f"`{name}` has no columns")
        blocks = [import_column(device, part, name, allow_missing=allow_missing) for part in value.columns]
        if any(block.shape is not None for block in blocks):
            raise ValueError(f"each column of `{name}` must be 1-D")
        if len(sizes := {len(block.array) for block in blocks}) > 1:
            raise ValueError(f"the columns of `{name}` differ in length: {sorted(sizes)}")
        return Side(blocks, [1] * len(blocks), sizes.pop(), value)

    block = import_column(device, value, name, allow_missing=allow_missing)
    shape = (len(block.array),) if block.shape is None else block.shape
    if not -len(shape) <= operator.index(axis) < len(shape):
        raise ValueError(f"`{name}` has the shape {shape}, and so no axis {axis}")
    axis %= len(shape)
    size, others = shape[axis], shape[:axis] + shape[axis + 1 :]
    width, block.shape = math.prod(others), None
    if width == 0:
        raise ValueError(f"the keys of `{name}` along axis {axis} are empty, since it has the shape {shape}")
    if axis == len(shape) - 1 > 0 and width <= _FEW_ROWS and block.holds_numbers and block.valid is None:
        blocks = [Column(block.array[k * size : (k + 1) * size], block.type) for k in range(width)]
        return Side(blocks, [1] * width, size, None, others, axis)
    if axis > 0:
        order = np.moveaxis(np.arange(size * width).reshape(shape), axis, 0).reshape(-1)
        block.valid = None if block.valid is None else block.valid[order]
        if block.type.text:
            block.array = take_text([block.array], order)
        else:
            moved = device.arrays.xp.moveaxis(block.array.reshape(shape), axis, 0)
            block.array = device.arrays.receive(moved).reshape(-1)
    side = Side([block], [width], size, None, others, axis)
    if not block.holds_numbers and not block.type.text:
        side.split(device, name)
    return side
