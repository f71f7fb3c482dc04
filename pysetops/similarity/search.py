"""Running a search over one range of rows after another, so that it can report, be stopped, or be refused."""

import math
import numbers
import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pysetops._adapters import Array
from pysetops._cpu import Search
from pysetops._kernels import Device

type Progress = Callable[[int, int], object] | None

_FLOAT64 = np.dtype(np.float64)
# Ranges of rows grow from the first size to the last, for as long as each takes less than this time.
_FIRST_ROWS, _MAX_ROWS, _SECONDS = 1 << 10, 1 << 17, 0.05
_BYTES_PER_PAIR, _BYTES_TO_SORT_A_PAIR = 24, 32


class Measure(IntEnum):
    """The numbers are those of native/common/similarity."""

    JACCARD, CONTAINMENT, COSINE, DOT = range(4)


class ScoredPairs(NamedTuple):
    """Row numbers in the first and in the second input, and each pair's score."""

    left: Array
    right: Array
    scores: Array


class BestMatches(NamedTuple):
    """For each row, its matches from the best down, and their scores."""

    indices: Array
    scores: Array


def choose[Choice](measure: Any, choices: dict[str, Choice]) -> Choice:
    if not isinstance(measure, str) or measure not in choices:
        *others, last = (f'"{name}"' for name in choices)
        raise ValueError(f"`measure` must be {', '.join(others)} or {last}, not {measure!r}")
    return choices[measure]


def require_count(k: Any) -> int:
    if isinstance(k, bool) or not isinstance(k, numbers.Integral):
        raise TypeError(f"`k` must be an integer, not {k!r}")
    if int(k) < 1:
        raise ValueError(f"`k` must be at least 1, not {k}")
    return int(k)


def require_threshold(threshold: Any, measure: Measure) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise TypeError(f"`threshold` must be a number, not {threshold!r}")
    low, high = {Measure.COSINE: (-1, 1), Measure.DOT: (-math.inf, math.inf)}.get(measure, (0, 1))
    if not low <= float(threshold) <= high:
        raise ValueError(
            f"`threshold` must be from {low} to {high} for {measure.name.lower()}, not {threshold}"
        )
    return float(threshold)


def _ranges(count: int, progress: Progress) -> Iterator[tuple[int, int]]:
    begin, size = 0, _FIRST_ROWS
    while begin < count:
        end, start = min(begin + size, count), time.perf_counter()
        yield begin, end
        is_quick = time.perf_counter() - start < _SECONDS
        begin, size = end, min(4 * size, _MAX_ROWS) if is_quick else max(size // 2, _FIRST_ROWS)
        if progress:
            progress(end, count)


def find_best(device: Device, search: Search, rows: Array, k: int, progress: Progress) -> BestMatches:
    count = len(rows)
    device.require_room(16 * max(count, 1) * k, f"lower `k`: a table of {count:,} rows of {k:,} matches")
    indices = device.arrays.create("empty", count * k)
    scores = device.arrays.create("empty", count * k, dtype=_FLOAT64)
    for begin, end in _ranges(count, progress):
        part = slice(begin * k, end * k)
        device.kernels.best_matches(search, rows[begin:end], k, indices[part], scores[part])
    return BestMatches(device.export(indices.reshape(count, k)), device.export(scores.reshape(count, k)))


def find_all(device: Device, search: Search, count: int, room: int, progress: Progress) -> ScoredPairs:
    """Past the first `room` pairs, matches are only counted. They are found again once all are known to fit."""
    parts, total, largest = [], 0, 0
    for begin, end in _ranges(count, progress):
        found = device.kernels.all_matches(search, begin, end, max(room - total, 0))
        parts.append((begin, end, found))
        total, largest = total + found.total, max(largest, found.total)
        device.require_room(
            total * _BYTES_PER_PAIR + largest * _BYTES_TO_SORT_A_PAIR,
            f"raise `threshold`, or use most_similar: a result of at least {total:,} pairs",
        )
    create, filled = device.arrays.create, 0
    result = create("empty", total), create("empty", total), create("empty", total, dtype=_FLOAT64)
    for begin, end, counted in parts:
        found = (
            device.kernels.all_matches(search, begin, end, counted.total) if counted.left is None else counted
        )
        if found.total != counted.total:
            raise ValueError("an input was changed during the call")
        for whole, part in zip(result, found[1:], strict=True):
            whole[filled : filled + found.total] = part
        filled += found.total
    return ScoredPairs(*map(device.export, result))
