"""Many sorted lists in one array."""

import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from pysetops._arrays import (
    adopt_indices,
    adopt_vector,
    as_integers,
    common_place,
    is_bfloat16,
    is_empty_list,
    move,
    place_for,
    to_device,
)
from pysetops._places import INT64, Array, DType, Place
from pysetops.sets.dtypes import require_key_dtype
from pysetops.sets.operands import Container, Lists, Operands, unify
from pysetops.sets.rules import INTERSECT, UNION
from pysetops.sets.sorting import unique

# Up to this many rows are merged as single lists, where a short one can be searched for in a long one.
_FEW_ROWS = 6


class Ragged(Container):
    """A batch of sorted lists. Row `i` is `values[offsets[i]:offsets[i + 1]]`.

    The set operations take batches row by row. The values are not copied, and their order is checked when they
    are used.

    Parameters
    ----------
    values
        The keys of all rows.
    offsets
        One more than there are rows, rising from 0 to `len(values)`.

    Examples
    --------
    >>> r = ps.Ragged([1, 4, 7, 4, 7, 9], [0, 3, 6])
    >>> r[1]
    array([4, 7, 9])
    >>> ps.intersect_count(r, r, pairs=([0, 0], [0, 1]))
    array([3, 2])
    """

    _is_typed = True  # an empty list has no say in a result's dtype

    def __init__(self, values: Array, offsets: Array) -> None:
        place = common_place({"values": values, "offsets": offsets})
        self._is_typed = not is_empty_list(values)
        keys = adopt_vector(place, values, "values")
        keys = keys if self._is_typed else place.astype(keys, INT64)
        require_key_dtype(place.dtype(keys), "values")
        own = place.copy(as_integers(place, adopt_vector(place, offsets, "offsets"), "offsets"))
        if len(own) == 0 or int(own[0]) != 0 or int(own[-1]) != len(keys):
            raise ValueError(f"`offsets` must start at 0 and end at the number of values, {len(keys)}")
        if (position := place.run("first_disorder", own, None, False)) >= 0:
            raise ValueError(f"`offsets` must not fall, and does at position {position}")
        lengths = own[1:] - own[:-1]
        longest = max(place.run("id_range", lengths, lengths)[1], 0)
        self._hold(place, place.give(keys, bfloat16=is_bfloat16(values)), own, longest)

    def _hold(self, place: Place, values: Array, offsets: Array, longest: int) -> Self:
        self._place, self._values, self._offsets, self._longest = place, values, offsets, longest
        return self

    @classmethod
    def _of(cls, place: Place, values: Array, offsets: Array, longest: int) -> Self:
        return cls.__new__(cls)._hold(place, values, offsets, longest)

    @classmethod
    def from_lists(cls, rows: Iterable[Array]) -> Self:
        """Make a batch from lists or arrays."""
        named = {f"rows[{number}]": row for number, row in enumerate(rows)}
        place = common_place(named)
        arrays, restore, bfloat16 = unify(place, named or {"rows": []})
        joined = place.concat(arrays)
        offsets = np.cumsum([0, *map(len, arrays[: len(named)])])
        is_typed = not all(map(is_empty_list, named.values()))
        return cls(
            place.give(restore(joined), bfloat16=bfloat16) if is_typed else [], place.from_host(offsets)
        )

    @classmethod
    def from_arrow(cls, lists: Any) -> Self:
        """Make a batch from an Arrow list array."""
        import pyarrow as pa

        if isinstance(lists, pa.ChunkedArray):
            lists = lists.combine_chunks()
        if not hasattr(lists, "value_lengths"):
            raise TypeError(f"`lists` must be an Arrow list array, not {type(lists).__name__}")
        if lists.null_count:
            raise ValueError("`lists` has missing (null) rows; drop or fill them first")
        return cls(lists.flatten(), np.cumsum(np.concatenate([[0], lists.value_lengths().to_numpy()])))

    @classmethod
    def from_csr(cls, matrix: Any) -> Self:
        """Make a batch of each row's column numbers, from a SciPy, CuPy or PyTorch CSR matrix."""
        if str(getattr(matrix, "layout", "")) == "torch.sparse_csr":
            return cls(matrix.col_indices(), matrix.crow_indices())
        if getattr(matrix, "format", None) != "csr":
            raise TypeError(f"`matrix` must be in CSR format, not {type(matrix).__name__}")
        if not matrix.has_sorted_indices:
            matrix = matrix.sorted_indices()
        return cls(matrix.indices[: matrix.nnz], matrix.indptr)

    @property
    def values(self) -> Array:
        """The keys of all rows."""
        return self._values

    @property
    def offsets(self) -> Array:
        """Where each row starts, and then the number of keys."""
        return self._place.give(self._place.copy(self._offsets))

    @property
    def device(self) -> str:
        """Where the batch is: "cpu", or such as "cuda:0"."""
        return self._place.device

    def to(self, device: Any) -> Self:
        """Return the batch on `device`."""
        target = place_for(device, self._place)
        return self._of(
            target, to_device(self._values, device), move(self._offsets, self._place, target), self._longest
        )

    def intersect_rows(
        self, rows: Array = None, *, descending: bool = False, assume_sorted: bool = False
    ) -> Array:
        """Return the keys that are in all of the chosen rows: an AND query.

        Examples
        --------
        >>> ps.Ragged.from_lists([[1, 4, 7], [2], [4, 7, 9]]).intersect_rows([0, 2])
        array([4, 7])
        """
        return self._across(INTERSECT, rows, descending, assume_sorted)

    def union_rows(
        self, rows: Array = None, *, descending: bool = False, assume_sorted: bool = False
    ) -> Array:
        """Return the keys that are in any of the chosen rows: an OR query.

        Examples
        --------
        >>> ps.Ragged.from_lists([[1, 4, 7], [2], [4, 7, 9]]).union_rows()
        array([1, 2, 4, 7, 9])
        """
        return self._across(UNION, rows, descending, assume_sorted)

    def _across(self, rule: int, rows: Array, descending: bool, assume_sorted: bool) -> Array:
        place = self._place if rows is None else common_place({"self": self, "rows": rows})
        chosen = None if rows is None else adopt_indices(place, rows, "rows", len(self), "row")
        count = len(self if chosen is None else chosen)
        if rule == INTERSECT and count == 0:
            raise ValueError("an intersection needs at least one row")
        keys = self._across_short(rule, chosen, bool(descending))
        if keys is not None:
            return place.give(keys, bfloat16=self._bfloat16)
        operands = Operands({"self": self}, descending, assume_sorted)
        (batch,) = operands.lists
        batch = batch._replace(chosen=chosen)
        while count > _FEW_ROWS:
            # The first half of the rows with the second. An odd one out is in both halves of an intersection,
            # and meets an empty row in a union.
            half = (count + 1) // 2
            second = batch.rows(count - half if rule == INTERSECT else half, count)
            if rule == UNION and count % 2:
                second = second.with_empty_row(place)
            batch = operands.merge_keys(rule, batch.rows(0, half), second)
            count = half
        if batch.chosen is None:
            bounds = list(pairwise(batch.offsets.tolist()))
        else:
            ends = place.take(batch.offsets, place.concat([batch.chosen, batch.chosen + 1])).tolist()
            bounds = list(zip(ends[:count], ends[count:], strict=True))
        lists = [Lists(batch.keys[begin:end]) for begin, end in bounds]
        if len(lists) < 2:
            rule, lists = UNION, lists + [Lists(batch.keys[:0])] * (2 - len(lists))
        return operands.give_keys(operands.merge_keys(rule, *operands.reduce_to_two(rule, lists)).keys)

    def _across_short(self, rule: int, chosen: Array, descending: bool) -> Array:
        """None for long rows, and for some that are unusual or at fault."""
        place, keys = self._place, self._adopted.keys
        rows = keys, self._offsets, chosen, self._longest
        if rule == INTERSECT:
            return place.run("intersect_short_rows", *rows, descending)
        are_sets, gathered = (False, None) if descending else place.run("keys_of_short_sets", *rows)
        return unique(place, keys if chosen is None else gathered) if are_sets else None

    @cached_property
    def _bfloat16(self) -> bool:
        return is_bfloat16(self._values)

    def _lists(self) -> Lists:
        return Lists(self._values if self._is_typed else [], self._offsets, self._longest)

    @property
    def _adopted(self) -> Lists:
        """bfloat16 is adopted as a copy, which would miss later changes to the values."""
        return self._adopt() if self._bfloat16 else self._view

    @cached_property
    def _view(self) -> Lists:
        return self._adopt()

    def _adopt(self) -> Lists:
        return Lists(adopt_vector(self._place, self._values, "values"), self._offsets, self._longest)

    @cached_property
    def _rows_and_dtype(self) -> tuple[int, DType]:
        return len(self), self._place.dtype(self._adopted.keys)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, row: int) -> Array:
        if not -len(self) <= operator.index(row) < len(self):
            raise IndexError(f"row {row} is out of range for {len(self)} rows")
        row = operator.index(row) % len(self)
        begin, end = self._offsets[row : row + 2].tolist()
        return self._values[begin:end]

    def __iter__(self) -> Iterator[Array]:
        return (self._values[begin:end] for begin, end in pairwise(self._offsets.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged, (self.values, self.offsets)

    def __repr__(self) -> str:
        return f"Ragged(rows={len(self)}, keys={len(self._values)}, device={self.device!r})"
