"""The order of keys: sorting rows of them, and reporting a key that is out of place."""

from pysetops._adapters import Array
from pysetops._kernels import Device


def sort_columns(device: Device, columns: list[Array]) -> tuple[list[Array], Array, Array]:
    """The rows in order, the stable permutation that gives it, and where each run of equal rows starts."""
    kernels = device.kernels
    order = kernels.sort_order(columns[0])
    first = kernels.take(columns[0], order)
    starts = kernels.run_starts(first)
    if len(columns) == 1 or len(starts) > len(first):
        return [first, *(kernels.take(column, order) for column in columns[1:])], order, starts

    order = kernels.sort_order(columns[-1])
    for column in reversed(columns[:-1]):
        order = kernels.take(order, kernels.sort_order(kernels.take(column, order)))
    columns = [kernels.take(column, order) for column in columns]
    for column in columns[1:]:
        starts = kernels.run_starts(column, starts)
    return columns, order, starts


def order_error(name: str, descending: bool, where: str) -> ValueError:
    direction = "descending" if descending else "ascending"
    return ValueError(f"`{name}` is not sorted in {direction} order: {where} is out of place")
