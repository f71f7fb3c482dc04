"""An immutable set of keys, held as a sorted array or, where its integers are dense, as a bitmap."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from pysetops._arrays import adopt, is_bfloat16, is_empty_list, own_place, place_for, to_device
from pysetops._places import HOST, Array, DType, Place
from pysetops.sets.dtypes import require_key_dtype
from pysetops.sets.operands import Container, Lists
from pysetops.sets.operations import _operate
from pysetops.sets.rules import COUNT, DIFFERENCE, INTERSECT, KEYS, RIGHT_ALONE, SYMMETRIC_DIFFERENCE, UNION
from pysetops.sets.sorting import unique_by_sort

# A bitmap is made if it has at most one 64-bit word per key, and kept until it has this many.
_MOST_WORDS_PER_KEY = 8
_FEW_KEYS = 2000  # which sort in less time than it takes to ask whether they need to


class SortedSet(Container):
    """An immutable set of keys, for use in many operations: it is sorted and checked once.

    It supports `&`, `|`, `-`, `^`, `==`, `len`, `in` and iteration, and can stand for a sorted array.

    Parameters
    ----------
    values
        Keys in any order and shape. Repeats are dropped. NaN and NaT are refused.

    Examples
    --------
    >>> s = ps.SortedSet([5, 1, 5, 3]) & ps.SortedSet([3, 4, 5])
    >>> s.to_array(), 3 in s
    (array([3, 5]), True)
    """

    _dtype: DType
    _size: int
    _keys: Array = None
    # Bit i is the key whose rank among all of the dtype is 64 * _first_word + i.
    _words: Array = None
    _first_word = 0
    _bfloat16 = False
    _is_typed = True  # an empty list has no say in a result's dtype

    def __init__(self, values: Array) -> None:
        place = own_place(values) or HOST
        keys = place.plain_keys(values)
        if keys is None:
            keys = self._adopt(place, values)
        self._place, self._dtype = place, place.dtype(keys)
        words, first_word = place.run("dense_bitmap", keys)
        if words is not None:
            self._words, self._first_word, self._size = words, first_word, place.run("bitmap_size", words)
            if len(words) > self._size:
                self._keys, self._words = self._array(), None
            return
        is_sorted = len(keys) > _FEW_KEYS and place.run("first_disorder", keys, None, False) < 0
        keys = place.run("distinct", keys) if is_sorted else unique_by_sort(place, keys)
        if self._dtype.kind in "fmM" and len(keys) and bool(keys[-1] != keys[-1]):
            raise ValueError("`values` has NaN or NaT, which equals nothing and so cannot be in a set")
        self._keys, self._size = keys, len(keys)

    def _adopt(self, place: Place, values: Any) -> Array:
        if isinstance(values, SortedSet):
            values = values.to_array()
        elif isinstance(values, set | frozenset):
            values = list(values)
        self._bfloat16, self._is_typed = is_bfloat16(values), not is_empty_list(values)
        keys = adopt(place, values if self._is_typed else np.empty(0, np.int64), "values").reshape(-1)
        require_key_dtype(place.dtype(keys), "values")
        return keys

    def _like(self, keys: Array, words: Array = None, first_word: int = 0, size: int = 0) -> Self:
        other = object.__new__(type(self))
        other._place, other._dtype = self._place, self._dtype
        if words is None:
            other._keys, other._size = keys, len(keys)
        else:
            other._words, other._first_word, other._size = words, first_word, size
        return other

    @cached_property
    def _word_range(self) -> tuple[int, int]:
        if self._words is not None or self._size == 0:
            return self._first_word, self._first_word + (0 if self._words is None else len(self._words))
        ends = self._place.to_host(self._keys[:: max(self._size - 1, 1)]).tolist()
        least = -(1 << 8 * self._dtype.itemsize - 1) if self._dtype.kind == "i" else 0
        return (ends[0] - least) // 64, (ends[-1] - least) // 64 + 1

    def _bitmap(self, begin: int, end: int) -> tuple[Array, int]:
        """A bitmap that is right from word `begin` to `end`."""
        if self._words is not None:
            return self._words, self._first_word
        begin, end = max(begin, self._word_range[0]), min(end, self._word_range[1])
        return self._place.run("bitmap_of", self._keys, begin, max(end - begin, 0)), begin

    def _array(self) -> Array:
        if self._words is None:
            return self._keys
        return self._place.run(
            "bitmap_keys", self._words, self._first_word, self._dtype.kind, self._dtype.itemsize
        )

    def _combine(self, rule: int, other: object) -> Self:
        if not isinstance(other, SortedSet):
            return NotImplemented  # type: ignore[no-any-return]
        place = self._place
        if place is not other._place or self._dtype != other._dtype or self._dtype.kind not in "iu":
            return type(self)(_operate(rule, KEYS, self, other, (), False, True, None))
        small, large = (other, self) if self._size > other._size else (self, other)
        if large._words is not None:
            if small._words is None and (rule == INTERSECT or (rule == DIFFERENCE and small is self)):
                return self._like(
                    place.run(
                        "bitmap_filter", small._keys, large._words, large._first_word, rule == INTERSECT
                    )
                )
            begin, end = self._result_words(rule, other)
            if end - begin <= _MOST_WORDS_PER_KEY * (self._size + other._size):
                return self._combine_bitmaps(rule, other, begin, end)
        return self._like(
            place.run("combine", rule, KEYS, False, True, self._array(), other._array(), None, None)
        )

    def _result_words(self, rule: int, other: "SortedSet") -> tuple[int, int]:
        (begin, end), (other_begin, other_end) = self._word_range, other._word_range
        if rule & RIGHT_ALONE:
            return min(begin, other_begin), max(end, other_end)
        if rule == INTERSECT:
            return max(begin, other_begin), max(begin, other_begin, min(end, other_end))
        return begin, end

    def _combine_bitmaps(self, rule: int, other: "SortedSet", begin: int, end: int) -> Self:
        sides = (*self._bitmap(begin, end), *other._bitmap(begin, end))
        words, size = self._place.run("bitmap_combine", rule, *sides, begin, end - begin)
        result = self._like(None, words, begin, size)
        return result if 0 < end - begin <= _MOST_WORDS_PER_KEY * size else self._like(result._array())

    def __and__(self, other: "SortedSet") -> Self:
        return self._combine(INTERSECT, other)

    def __or__(self, other: "SortedSet") -> Self:
        return self._combine(UNION, other)

    def __sub__(self, other: "SortedSet") -> Self:
        return self._combine(DIFFERENCE, other)

    def __xor__(self, other: "SortedSet") -> Self:
        return self._combine(SYMMETRIC_DIFFERENCE, other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SortedSet):
            return NotImplemented
        return bool(
            self._size == other._size == _operate(INTERSECT, COUNT, self, other, (), False, True, None)
        )

    def __len__(self) -> int:
        return self._size

    def __contains__(self, value: Any) -> bool:
        key = _exactly(self._dtype, value)
        if key is None:
            return False
        place, needle = self._place, self._place.from_host(key)
        if self._words is not None:
            return len(place.run("bitmap_filter", needle, self._words, self._first_word, True)) == 1
        return bool(place.run("combine", INTERSECT, COUNT, False, True, needle, self._keys, None, None))

    def __iter__(self) -> Iterator[Any]:
        keys = self._place.to_host(self._array())
        yield from keys if self._dtype.kind in "mM" else keys.tolist()

    def to_array(self) -> Array:
        """Return the keys, ascending, in the library and on the device that they came from."""
        keys = self._array()
        return self._place.give(
            self._place.copy(keys) if keys is self._keys else keys, bfloat16=self._bfloat16
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._place.to_host(self._array()), dtype)

    @property
    def device(self) -> str:
        """Where the set is: "cpu", or such as "cuda:0"."""
        return self._place.device

    def to(self, device: Any) -> Self:
        """Return the set on `device`."""
        return (
            self
            if place_for(device, self._place) is self._place
            else type(self)(to_device(self.to_array(), device))
        )

    def _lists(self) -> Lists:
        return Lists(self._place.give(self._array(), bfloat16=self._bfloat16) if self._is_typed else [])

    def __reduce__(self) -> tuple[Any, ...]:
        return SortedSet, (self.to_array() if self._is_typed else [],)

    def __repr__(self) -> str:
        return f"SortedSet(size={self._size}, dtype={self._dtype}, device={self.device!r})"


def _exactly(dtype: DType, value: Any) -> Array | None:
    """`value` as an array of one key, or None if no key of the dtype equals it."""
    for plainer in ("as_py", "to_numpy"):  # Arrow's scalars, and pandas' times with their nanoseconds
        value = getattr(value, plainer)() if hasattr(value, plainer) else value
    is_time = isinstance(value, np.datetime64 | np.timedelta64)
    if not is_time and hasattr(value, "item"):
        value = value.item()  # Python compares its integers and floats exactly
    try:
        with np.errstate(all="ignore"):
            if dtype.kind in "mM":
                given = np.array(
                    [value], None if is_time or isinstance(value, int | float) else f"{dtype.kind}8"
                )
                key = given.astype(dtype)
                return key if _operate(INTERSECT, COUNT, given, key, (), False, True, None) else None
            key = np.array([value], dtype)
    except (OverflowError, TypeError, ValueError):
        return None
    return key if not is_time and key.shape == (1,) and key.item() == value else None
