"""The one intake for keys. Its three doors share the fast path, the loading of columns and their promotion.

Errors call the values by `names`, the last of which may be a pattern for the rest, such as "more[{}]".
"""

from collections.abc import Sequence
from typing import Any

from pysetops._adapters import Array, Table
from pysetops._kernels import Device, import_directly
from pysetops._keys.arrays import require_vector
from pysetops._keys.columns import common_device, import_column, load, route_of
from pysetops._keys.encoding import encode
from pysetops._keys.promotion import Encoding, promote
from pysetops._keys.rows import Matcher, align, encode_in_order
from pysetops._keys.sides import Side, import_side


def import_keys(
    values: tuple[Any, ...],
    names: Sequence[str],
    device: Device | None = None,
    keep_first_dtype: bool = False,
    *,
    any_shape: bool = False,
    any_kind: bool = False,
) -> tuple[Encoding, Sequence[Array]]:
    """Vectors of one dtype that the kernels can compare, and the way from a result back to the caller's keys.

    With `any_shape` the values are flattened, and with `any_kind` they may hold strings or other objects.
    """
    if direct := import_directly(values, route_of):
        return direct
    names = name_each(names, len(values))
    device = device or common_device(dict(zip(names, values, strict=True)))
    columns = [import_column(device, value, name) for value, name in zip(values, names, strict=True)]
    encoded = (encode if any_kind else promote)(device, columns, names, keep_first_dtype)
    for column, name in zip([] if any_shape else columns, names, strict=False):
        require_vector(column, name)
    return encoded


def import_rows(
    values: tuple[Any, ...],
    names: Sequence[str],
    axis: int | None,
    keep_first_dtype: bool = False,
    *,
    allow_missing: bool = False,
    descending: bool = False,
) -> tuple[Encoding, Sequence[Array]]:
    """As `import_keys`, for keys of any kind: the rows along `axis`, or without one, all the items."""
    if axis in (None, 0) and (direct := import_directly(values, route_of)):
        return direct
    device, sides, shape = _import_sides(values, names, axis, allow_missing)
    encoding, codes = encode_in_order(device, sides, names, keep_first_dtype, descending)
    encoding.shape, encoding.valid = shape, [side.valid() for side in sides]
    return encoding, codes


def import_to_match(values: tuple[Any, Any], names: Sequence[str], axis: int | None) -> Matcher:
    """As `import_rows`, for two sides whose order does not matter. A missing value matches nothing."""
    if axis in (None, 0) and (direct := import_directly(values, route_of)):
        return Matcher(direct[0].device, direct[1])
    device, sides, shape = _import_sides(values, names, axis, allow_missing=True)
    matcher = Matcher.of_rows(device, sides, names)
    matcher.shape = shape
    return matcher


def _import_sides(
    values: tuple[Any, ...], names: Sequence[str], axis: int | None, allow_missing: bool
) -> tuple[Device, list[Side], tuple[int, ...] | None]:
    """Also gives the shape of the first value, if that was flattened."""
    arrays: dict[str, Any] = {}
    for value, name in zip(values, names, strict=True):
        is_tuple = type(value) is Table
        arrays |= (
            {f"{name}[{k}]": part for k, part in enumerate(value.columns)} if is_tuple else {name: value}
        )
    device, sides, shapes = common_device(arrays), [], []
    for value, name in zip(values, names, strict=True):
        value = load(value, name, device)
        if axis is None and not (type(value) is Table and value.is_records):
            column = import_column(device, value, name, allow_missing=allow_missing)
            sides.append(Side([column], [1], len(column.array)))
            shapes.append(column.shape)
        else:
            sides.append(import_side(device, value, name, axis or 0, allow_missing))
            shapes.append(getattr(value, "shape", None) if axis is None else None)
    align(device, sides, names)
    return device, sides, shapes[0]


def name_each(names: Sequence[str], count: int) -> Sequence[str]:
    if not names[-1].endswith("[{}]"):
        return names
    return [*names[:-1], *map(names[-1].format, range(count - len(names) + 1))][:count]
