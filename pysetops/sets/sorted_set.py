"""An immutable set of keys, held as a sorted array or, where its integers are dense, as a bitmap."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from pysetops._adapters import PLAIN, Array, Column, DType, KeyType
from pysetops._cpu import Bitmap
from pysetops._kernels import HOST, Device, OutputMode, Rule
from pysetops._keys import (
    Resident,
    common_device,
    import_column,
    import_host_column,
    import_keys,
    keys_held_by,
)
from pysetops.sets.ragged import Ragged

INTERSECT, UNION, DIFFERENCE = Rule.INTERSECT, Rule.UNION, Rule.DIFFERENCE

# A bitmap is made if it has at most one 64-bit word per key, and kept until it has this many.
_MAX_WORDS_PER_KEY = 8


def _operator(rule: Rule, reflected: bool = False) -> Callable[["SortedSet", Any], "SortedSet"]:
    def apply(self: "SortedSet", other: Any) -> "SortedSet":
        if not isinstance(other, SortedSet):
            if isinstance(other, str | bytes) or not hasattr(other, "__len__"):
                return NotImplemented  # type: ignore[no-any-return]
            sides = {"a": other, "b": self} if reflected else {"a": self, "b": other}
            other = object.__new__(SortedSet)._build(common_device(sides), other)
        return other._combine(rule, self) if reflected else self._combine(rule, other)

    return apply


def _comparison(holds: Callable[[int, int], bool]) -> Callable[["SortedSet", Any], bool]:
    """Sets compare as their sizes do, if the smaller is within the larger."""

    def compare(self: "SortedSet", other: Any) -> bool:
        if not isinstance(other, Set):
            return NotImplemented  # type: ignore[no-any-return]
        return holds(len(self), len(other)) and self._count_shared(other) == min(len(self), len(other))

    return compare


@Set.register
class SortedSet(Resident):
    """An immutable set of keys, for use in many operations: it is sorted and checked once.

    It is a `collections.abc.Set`, and can stand for a sorted array. The other side of `&`, `|`, `-` and `^` may
    be an array, a list or a set, in any order. The other side of a comparison is a set.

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

    __array_priority__ = __pandas_priority__ = 10_000  # so that `array & self` is ours to answer

    _dtype: DType
    _type: KeyType
    _size: int
    _keys: Array = None
    _bitmap: Bitmap | None = None

    def __init__(self, values: Array) -> None:
        self._build(None, values)

    def _build(self, device: Device | None, values: Any) -> Self:
        encoding, (keys,) = import_keys((values,), ["values"], device, any_shape=True)
        device = encoding.device
        kernels, dtype = device.kernels, device.arrays.dtype(keys)
        bitmap = kernels.dense_bitmap(keys)
        if bitmap.words is not None:
            return self._hold(device, dtype, encoding.type, bitmap, words_per_key=1)
        keys = kernels.unique(keys)
        if dtype.kind in "fmM" and len(keys) and bool(keys[-1] != keys[-1]):
            raise ValueError("`values` has NaN or NaT, which equals nothing and so cannot be in a set")
        return self._hold(device, dtype, encoding.type, keys)

    def _hold(
        self, device: Device, dtype: DType, key_type: KeyType, keys: Any, words_per_key: int = 0
    ) -> Self:
        """Take sorted keys; or with `words_per_key` a bitmap, which is kept if it is no longer than that."""
        self._settle(device)
        self._dtype, self._type = dtype, key_type
        if words_per_key:
            self._size = device.kernels.bitmap_size(keys)
            if 0 < len(keys.words) <= words_per_key * self._size:
                self._bitmap = keys
                return self
            keys = device.kernels.bitmap_keys(keys, dtype)
        self._keys, self._size = keys, len(keys)
        return self

    @cached_property
    def _word_range(self) -> tuple[int, int]:
        if self._bitmap:
            return self._bitmap.first_word, self._bitmap.first_word + len(self._bitmap.words)
        if self._size == 0:
            return 0, 0
        ends = self._home.arrays.to_host(self._keys[:: max(self._size - 1, 1)]).tolist()
        lowest = -(1 << 8 * self._dtype.itemsize - 1) if self._dtype.kind == "i" else 0
        return (ends[0] - lowest) // 64, (ends[-1] - lowest) // 64 + 1

    def _as_bitmap(self, begin: int, end: int) -> Bitmap:
        """A bitmap that is right from word `begin` to `end`."""
        if self._bitmap:
            return self._bitmap
        begin, end = max(begin, self._word_range[0]), min(end, self._word_range[1])
        return self._home.kernels.bitmap_of(self._keys, begin, max(end - begin, 0))

    def _as_array(self) -> Array:
        return self._home.kernels.bitmap_keys(self._bitmap, self._dtype) if self._bitmap else self._keys

    def _column(self) -> Column:
        return Column(self._as_array(), self._type)

    def _combine(self, rule: Rule, other: "SortedSet") -> Self:
        device, dtype, result = self._device, self._dtype, object.__new__(type(self))
        if device is not other._device or dtype != other._dtype or dtype.kind not in "iu":
            encoding, (a, b) = import_keys((self, other), ("a", "b"), keep_first_dtype=rule is DIFFERENCE)
            keys = encoding.decode(device.kernels.combine(rule, a, b))
            return result._hold(device, device.arrays.dtype(keys), encoding.type, keys)
        kernels = device.kernels
        small, large = (other, self) if self._size > other._size else (self, other)
        if large._bitmap:
            if not small._bitmap and (rule is INTERSECT or (rule is DIFFERENCE and small is self)):
                keys = kernels.bitmap_filter(small._keys, large._bitmap, rule is INTERSECT)
                return result._hold(device, dtype, PLAIN, keys)
            begin, end = self._result_words(rule, other)
            if end - begin <= _MAX_WORDS_PER_KEY * (self._size + other._size):
                sides = self._as_bitmap(begin, end), other._as_bitmap(begin, end)
                bitmap = kernels.bitmap_combine(rule, *sides, begin, end - begin)
                return result._hold(device, dtype, PLAIN, bitmap, _MAX_WORDS_PER_KEY)
        keys = kernels.combine(rule, self._as_array(), other._as_array())
        return result._hold(device, dtype, PLAIN, keys)

    def _result_words(self, rule: Rule, other: "SortedSet") -> tuple[int, int]:
        (begin, end), (other_begin, other_end) = self._word_range, other._word_range
        if rule is INTERSECT:
            return max(begin, other_begin), max(begin, other_begin, min(end, other_end))
        return (begin, end) if rule is DIFFERENCE else (min(begin, other_begin), max(end, other_end))

    __and__, __rand__ = _operator(INTERSECT), _operator(INTERSECT, reflected=True)
    __or__, __ror__ = _operator(UNION), _operator(UNION, reflected=True)
    __sub__, __rsub__ = _operator(DIFFERENCE), _operator(DIFFERENCE, reflected=True)
    __xor__, __rxor__ = (
        _operator(Rule.SYMMETRIC_DIFFERENCE),
        _operator(Rule.SYMMETRIC_DIFFERENCE, reflected=True),
    )

    __eq__, __le__, __lt__ = map(_comparison, (operator.eq, operator.le, operator.lt))
    __ge__, __gt__ = map(_comparison, (operator.ge, operator.gt))

    def isdisjoint(self, other: Iterable[Any]) -> bool:
        """Return whether nothing in `other` is in the set.

        Examples
        --------
        >>> ps.SortedSet([1, 5]).isdisjoint([2, 3])
        True
        """
        return self._count_shared([*other] if isinstance(other, Iterator | Mapping | str) else other) == 0

    def _count_shared(self, other: Any) -> int:
        try:
            return len(self & other)
        except (TypeError, ValueError):
            if isinstance(other, SortedSet) or not isinstance(other, Set | list | tuple):
                raise
            return sum(item in self for item in other)  # Python's containers may hold anything

    def __len__(self) -> int:
        return self._size

    def __contains__(self, value: Any) -> bool:
        try:
            column = import_host_column(value, "value")
        except (TypeError, ValueError):
            return False
        key, is_held = keys_held_by(self._dtype, self._type, column)
        if len(key) != 1 or not is_held[0] or isinstance(value, (list, tuple)):
            return False
        device = self._device
        key = device.arrays.receive(key)
        if self._bitmap:
            return len(device.kernels.bitmap_filter(key, self._bitmap, present=True)) == 1
        return device.kernels.combine_count(INTERSECT, key, self._keys) == 1

    def __iter__(self) -> Iterator[Any]:
        keys = np.asarray(self)
        yield from keys if keys.dtype.kind in "mM" else keys.tolist()

    def to_array(self) -> Array:
        """Return the keys, ascending, in the library and on the device that they came from."""
        device, keys = self._device, self._as_array()
        return device.export(device.arrays.copy(keys) if keys is self._keys else keys, self._type)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(HOST.export(self._device.arrays.to_host(self._as_array()), self._type), dtype)

    def _parts(self) -> dict[str, Any]:
        return {
            "keys": np.array(self._device.arrays.to_host(self._as_array())),
            "key_type": tuple(self._type),
        }

    def _restore(self, device: Device, **parts: Any) -> None:
        self._build(device, Column(parts["keys"], KeyType(*parts["key_type"])))

    def __repr__(self) -> str:
        return f"SortedSet(size={self._size}, dtype={self._dtype}, device={self.device!r})"


def combine_sets(rule: Rule, values: tuple[Any, ...]) -> SortedSet | None:
    """What the operators give, if the values are all sets of one dtype and some have a bitmap."""
    if rule is Rule.MERGE or not all(isinstance(value, SortedSet) for value in values):
        return None
    if not any(value._bitmap for value in values) or len({(s._dtype, s._home) for s in values}) > 1:
        return None
    sets = sorted(values, key=len) if rule is INTERSECT else values
    if rule is UNION:  # in pairs, so that many small sets are not each merged into a large one
        while len(sets) > 2:
            sets = [reduce(operator.or_, sets[k : k + 2]) for k in range(0, len(sets), 2)]
    return reduce(lambda a, b: a._combine(rule, b), sets)  # type: ignore[no-any-return]


def narrow_sets(rule: Rule, mode: OutputMode, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], int]:
    """Replace bitmaps by those of their keys that meet another side, where the others need not be listed.

    Also returns how many of the others the rule keeps.
    """
    narrowed, unseen = [*values], 0
    others = [value for value in values if not (isinstance(value, SortedSet) and value._bitmap)]
    for position, own in enumerate(values):
        is_kept = bool(rule & (2 if position else 1))
        if not (others and isinstance(own, SortedSet) and own._bitmap) or (
            is_kept and mode is not OutputMode.COUNT
        ):
            continue
        device = common_device({"b": own, "a": others[0]} if position else {"a": own, "b": others[0]})
        column = import_column(
            device,
            others[0]._keys if isinstance(others[0], Ragged) else others[0],
            "b" if position == 0 else "a",
        )
        if (
            column.holds_numbers
            and device.arrays.dtype(column.array).kind in "iu"
            and len(column.array) < 4 * len(own)
        ):
            # A key that the cast wraps may let in one key too many, which the merge then drops.
            met = device.kernels.bitmap_filter(
                device.arrays.astype(column.array, own._dtype), own._bitmap, True
            )
            narrowed[position] = object.__new__(SortedSet)._hold(
                device, own._dtype, own._type, device.kernels.unique(met)
            )
            unseen += is_kept * (len(own) - len(narrowed[position]))
    return tuple(narrowed), unseen
