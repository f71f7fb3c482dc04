"""Exact casts between time units. A finer unit has a narrower range, and NumPy's cast wraps beyond it."""

from collections.abc import Sequence

import numpy as np

from pysetops._adapters import INT64, Array, DType

_LIMIT = 2**63 - 1
_SECONDS = {"W": 604_800, "D": 86_400, "h": 3600, "m": 60, "s": 1}
_ATTOSECONDS = {unit: seconds * 10**18 for unit, seconds in _SECONDS.items()} | {
    unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms"])
}
_MONTHS = {"Y": 12, "M": 1}
_DAYS = np.dtype("M8[D]")


def _is_calendar(dtype: DType) -> bool:
    return np.datetime_data(dtype)[0] in _MONTHS


def common_dtype(dtypes: Sequence[DType]) -> DType:
    """NumPy's promotion, but for months beside weeks: a month need not start when a week does."""
    if dtypes[0].kind == "M" and len({*map(_is_calendar, dtypes)}) > 1:
        dtypes = [_DAYS if _is_calendar(dtype) else dtype for dtype in dtypes]
    return np.result_type(*dtypes)


def _in_even_steps(times: Array, target: DType) -> Array:
    """Months and years differ in length, so they go to other units by way of days."""
    if times.dtype.kind != "M" or not _is_calendar(times.dtype) or _is_calendar(target):
        return times
    if (np.abs(times.view(INT64)) > _LIMIT // (31 * _step(times.dtype))).any():
        raise ValueError(f"a date in {times.dtype} is too far away to be counted in days")
    return times.astype(_DAYS)


def _step(dtype: DType) -> int:
    unit, count = np.datetime_data(dtype)
    return count * (_MONTHS.get(unit) or _ATTOSECONDS.get(unit, 0))


def _steps_per(coarse: DType, fine: DType) -> int:
    return max(_step(coarse) // max(_step(fine), 1), 1)


def cast(times: Array, fine: DType) -> tuple[Array, Array]:
    """The times in a finer unit, and which of them it holds. The others become 0."""
    times = _in_even_steps(times, fine)
    counts, steps, is_nat = times.view(INT64), _steps_per(times.dtype, fine), np.isnat(times)
    fits = is_nat | (np.abs(counts) <= _LIMIT // steps)
    return np.where(is_nat, counts, counts * fits * min(steps, _LIMIT)).view(fine), fits


def coarsen(times: Array, dtype: DType) -> Array:
    """Undo `cast`."""
    even = _in_even_steps(np.empty(0, dtype), times.dtype).dtype
    counts = times.view(INT64) // min(_steps_per(even, times.dtype), _LIMIT)
    return np.where(np.isnat(times), times.view(INT64), counts).view(even).astype(dtype)


def count_steps(times: Array, fine: DType) -> Array:
    """The times in a finer unit, as Python's integers, which cannot overflow."""
    times = _in_even_steps(times, fine)
    return times.view(INT64).astype(object) * _steps_per(times.dtype, fine)


def ordering_parts(times: Array, fine: Array, fits: Array) -> tuple[Array, Array]:
    """Two numbers that order times exactly, whether or not they fit the finer unit.

    Those that fit have 0 and their count of fine steps. The others are beyond them, by how many times the whole
    range fits into their count, and then by what is left over.
    """
    major, minor = np.where(np.isnat(times), np.nan, 0.0), fine.view(INT64).copy()
    counts = count_steps(times[~fits], fine.dtype)
    major[~fits], minor[~fits] = counts // _LIMIT, counts % _LIMIT
    return major, minor
