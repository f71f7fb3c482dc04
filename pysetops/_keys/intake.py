"""The one intake for keys."""

from collections.abc import Sequence
from typing import Any

from pysetops._adapters import Array
from pysetops._kernels import Device, import_directly
from pysetops._keys.arrays import require_vector
from pysetops._keys.columns import common_device, import_column, route_of
from pysetops._keys.encoding import encode
from pysetops._keys.promotion import Encoding, promote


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

    Errors call the values by `names`, the last of which may be a pattern for the rest, such as "more[{}]".
    With `any_shape` they are flattened, and with `any_kind` they may hold strings or other objects.
    """
    if direct := import_directly(values, route_of):
        return direct
    names = name_each(names, len(values))
    device = device or common_device(dict(zip(names, values, strict=True)))
    columns = [import_column(device, value, name) for value, name in zip(values, names, strict=True)]
    encoding, arrays = (encode if any_kind else promote)(device, columns, names, keep_first_dtype)
    if not any_shape:
        for column, name in zip(columns, names, strict=True):
            require_vector(column, name)
    encoding.columns = columns
    return encoding, arrays


def name_each(names: Sequence[str], count: int) -> Sequence[str]:
    if not names[-1].endswith("[{}]"):
        return names
    return [*names[:-1], *map(names[-1].format, range(count - len(names) + 1))][:count]
