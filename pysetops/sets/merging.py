"""Merging sorted arrays, or batches of them row by row."""

from collections.abc import Sequence
from typing import Any

from pysetops._adapters import Array
from pysetops._kernels import Csr, Device, OutputMode, Rule
from pysetops._keys import name_each, order_error

NAMES = ("a", "b", "more[{}]")


def _keys_of(side: Array | Csr) -> Array:
    return side.keys if type(side) is Csr else side


def longest_row(rule: Rule, a: Csr, b: Csr) -> int:
    return min(a.longest, b.longest) if rule is Rule.INTERSECT else a.longest + b.longest


def merge_pair(device: Device, rule: Rule, a: Any, b: Any, descending: bool, assume_sorted: bool) -> Any:
    """The kept keys, as an array or a batch like the two sides."""
    if type(a) is not Csr:
        return device.kernels.combine(rule, a, b, descending, assume_sorted)
    merged = device.kernels.combine_rows(rule, OutputMode.KEYS, a, b, descending, assume_sorted)
    return Csr(merged.keys, merged.rows, longest_row(rule, a, b))


def reduce_to_two(
    device: Device, rule: Rule, sides: Sequence[Any], descending: bool, assume_sorted: bool
) -> Sequence[Any]:
    """Merge all but two of the sides, in the order that handles the fewest keys."""
    sides = list(sides)
    if rule is Rule.INTERSECT and len(sides) > 2:
        # Among floats the first side stays first, since its zeros give their sign to the result.
        pinned = int(device.arrays.dtype(_keys_of(sides[0])).kind == "f")
        sides[pinned:] = sorted(sides[pinned:], key=lambda side: len(_keys_of(side)))
        while len(sides) > 2:
            sides[:2] = [merge_pair(device, rule, sides[0], sides[1], descending, assume_sorted)]
    while len(sides) > 2:
        pairs = zip(sides[::2], sides[1::2], strict=False)
        merged = [merge_pair(device, rule, a, b, descending, assume_sorted) for a, b in pairs]
        sides = merged + sides[2 * len(merged) :]
    return sides


def find_unsorted(
    device: Device, sides: Sequence[Array | Csr], descending: bool, names: Sequence[str] = NAMES
) -> ValueError:
    """The error that names the first key out of place. A merge only notices that there is one."""
    for name, side in zip(name_each(names, len(sides)), sides, strict=True):
        keys, offsets = _keys_of(side), side.offsets if type(side) is Csr else None
        position = device.kernels.is_sorted_until(keys, offsets, descending)
        if position == len(keys):
            continue
        if offsets is None:
            return order_error(name, descending, f"position {position}")
        row = int((offsets <= position).sum()) - 1
        return order_error(name, descending, f"row {row}, position {position - int(offsets[row])}")
    return ValueError("an input was changed during the call")
