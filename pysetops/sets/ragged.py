"""Many sorted lists in one array."""

import operator
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np

from pysetops._adapters import Array, Column, KeyType
from pysetops._kernels import Csr, Device, Rule, UnsortedError
from pysetops._keys import (
    Encoding,
    Resident,
    as_integers,
    common_device,
    import_column,
    import_indices,
    import_keys,
    import_vector,
    name_each,
    sort_columns,
)
from pysetops.sets.merging import NAMES, find_unsorted, merge_pair, reduce_to_two

# Up to this many rows are merged as single lists, where a short one can be searched for in a long one.
_FEW_ROWS = 6


class Ragged(Resident):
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
        self._build(common_device({"values": values, "offsets": offsets}), values, offsets)

    def _build(self, device: Device, values: Any, offsets: Any) -> Self:
        encoding, (keys,) = import_keys((values,), ["values"], device)
        own = as_integers(device, import_vector(device, offsets, "offsets").array, "offsets")
        own = device.arrays.copy(own)
        if len(own) == 0 or int(own[0]) != 0 or int(own[-1]) != len(keys):
            raise ValueError(f"`offsets` must start at 0 and end at the number of values, {len(keys)}")
        if (position := device.kernels.is_sorted_until(own)) < len(own):
            raise ValueError(f"`offsets` must not fall, and does at position {position}")
        longest = max(device.kernels.id_range(own[1:] - own[:-1]).high, 0)
        self._is_typed = not encoding.type.untyped
        return self._hold(device, encoding.export(keys), own, longest)

    def _hold(self, device: Device, values: Array, offsets: Array, longest: int) -> Self:
        self._settle(device)
        self._values, self._offsets, self._longest, self._rows = values, offsets, longest, len(offsets) - 1
        return self

    @classmethod
    def _of(cls, device: Device, values: Array, offsets: Array, longest: int) -> Self:
        return cls.__new__(cls)._hold(device, values, offsets, longest)

    @classmethod
    def from_lists(cls, rows: Iterable[Array]) -> Self:
        """Make a batch from lists or arrays."""
        rows = tuple(rows)
        encoding, arrays = import_keys(rows or ([],), ["rows[{}]"])
        values = Column(encoding.decode(encoding.device.arrays.concat([*arrays])), encoding.type)
        return cls.__new__(cls)._build(
            encoding.device, values, np.cumsum([0, *map(len, arrays[: len(rows)])])
        )

    @classmethod
    def from_arrow(cls, lists: Any) -> Self:
        """Make a batch from a column of lists, of Arrow or Polars."""
        import pyarrow as pa

        device = common_device({"lists": lists})
        if hasattr(lists, "__arrow_c_stream__"):
            lists = pa.chunked_array(lists).combine_chunks()
        if not hasattr(lists, "value_lengths"):
            raise TypeError(f"`lists` must be a column of lists, not {type(lists).__name__}")
        if lists.null_count:
            raise ValueError("`lists` has missing (null) rows; drop or fill them first")
        offsets = np.cumsum(np.concatenate([[0], lists.value_lengths().to_numpy()]))
        return cls.__new__(cls)._build(device, lists.flatten(), offsets)

    @classmethod
    def from_csr(cls, matrix: Any) -> Self:
        """Make a batch of each row's distinct column numbers, from a SciPy, CuPy or PyTorch CSR matrix."""
        if str(getattr(matrix, "layout", "")) == "torch.sparse_csr":
            batch = cls(matrix.col_indices(), matrix.crow_indices())
        elif getattr(matrix, "format", None) == "csr":
            batch = cls(matrix.indices[: matrix.nnz], matrix.indptr)
        else:
            raise TypeError(f"`matrix` must be in CSR format, not {type(matrix).__name__}")
        encoding, (csr,) = import_batches((batch,))
        device, size = encoding.device, len(csr.keys)
        kernels = device.kernels
        if (
            kernels.is_sorted_until(csr.keys, csr.offsets)
            == size
            < len(kernels.run_starts(csr.keys, csr.offsets))
        ):
            return batch
        (_, keys), _, starts = sort_columns(device, [kernels.segment_ids(csr.offsets, size), csr.keys])
        offsets = device.arrays.xp.searchsorted(starts, csr.offsets)
        return cls._of(device, encoding.export(kernels.take(keys, starts[:-1])), offsets, csr.longest)

    @property
    def values(self) -> Array:
        """The keys of all rows."""
        return self._values

    @property
    def offsets(self) -> Array:
        """Where each row starts, and then the number of keys."""
        device = self._device
        return device.export(device.arrays.copy(self._offsets))

    def intersect_rows(
        self, rows: Array = None, *, descending: bool = False, assume_sorted: bool = False
    ) -> Array:
        """Return the keys that are in all of the chosen rows: an AND query.

        Examples
        --------
        >>> ps.Ragged.from_lists([[1, 4, 7], [2], [4, 7, 9]]).intersect_rows([0, 2])
        array([4, 7])
        """
        return self._across(Rule.INTERSECT, rows, descending, assume_sorted)

    def union_rows(
        self, rows: Array = None, *, descending: bool = False, assume_sorted: bool = False
    ) -> Array:
        """Return the keys that are in any of the chosen rows: an OR query.

        Examples
        --------
        >>> ps.Ragged.from_lists([[1, 4, 7], [2], [4, 7, 9]]).union_rows()
        array([1, 2, 4, 7, 9])
        """
        return self._across(Rule.UNION, rows, descending, assume_sorted)

    def _across(self, rule: Rule, rows: Array, descending: bool, assume_sorted: bool) -> Array:
        encoding, (whole,) = import_batches((self,))
        device, batch, count = encoding.device, whole, len(self)
        if rows is not None:
            common_device({"self": self, "rows": rows})
            batch = Csr(*whole[:3], import_indices(device, rows, "rows", count, "row"))
            count = len(batch.chosen)
        if rule is Rule.UNION:
            keys = None if descending else device.kernels.union_short_rows(batch)
        elif count:
            keys = device.kernels.intersect_short_rows(batch, descending)
        else:
            raise ValueError("an intersection needs at least one row")
        try:
            if keys is None:
                keys = _merge_rows(device, rule, batch, count, descending, assume_sorted)
        except UnsortedError:
            raise find_unsorted(device, [whole], descending, ["self"]) from None
        return encoding.export(keys)

    def _column(self) -> Column:
        raise TypeError("a Ragged batch can be combined only with other Ragged batches")

    def _parts(self) -> dict[str, Any]:
        device = self._device
        column = import_column(device, self._values if self._is_typed else [], "values")
        values, offsets = map(device.arrays.to_host, (column.array, self._offsets))
        return {"values": values, "key_type": tuple(column.type), "offsets": np.array(offsets)}

    def _restore(self, device: Device, **parts: Any) -> None:
        self._build(device, Column(parts["values"], KeyType(*parts["key_type"])), parts["offsets"])

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, row: int) -> Array:
        if not -len(self) <= operator.index(row) < len(self):
            raise IndexError(f"row {row} is out of range for {len(self)} rows")
        row = operator.index(row) % len(self)
        begin, end = self._offsets[row : row + 2].tolist()
        return self._values[begin:end]

    def __iter__(self) -> Iterator[Array]:
        return (self._values[begin:end] for begin, end in pairwise(self._offsets.tolist()))

    def __repr__(self) -> str:
        return f"Ragged(rows={len(self)}, keys={len(self._values)}, device={self.device!r})"


def import_batches(
    values: tuple[Any, ...], pairs: Any = None, keep_first_dtype: bool = False
) -> tuple[Encoding, list[Csr]]:
    """As `import_keys`, for batches whose rows are taken side by side, or in the `pairs` chosen."""
    if not isinstance(values[0], Ragged):
        raise TypeError("`pairs` chooses rows, so it needs Ragged batches")
    device, rows, keys = values[0]._device, values[0]._rows, []
    for batch in values:
        if not isinstance(batch, Ragged):
            raise TypeError("a Ragged batch can be combined only with other Ragged batches")
        if batch._device is not device:
            common_device(dict(zip(name_each(NAMES, len(values)), values, strict=True)))
        if batch._rows != rows and pairs is None:
            raise ValueError(f"the batches have {rows} and {batch._rows} rows; give `pairs` or equal numbers")
        keys.append(batch._values if batch._is_typed else [])
    encoding, arrays = import_keys(tuple(keys), NAMES, device, keep_first_dtype)
    chosen, sides = None if pairs is None else _chosen_rows(values, pairs), []
    for k, batch in enumerate(values):
        offsets = batch._offsets if batch._home is device else device.fetch(batch._offsets, batch._home)
        sides.append(Csr(arrays[k], offsets, batch._longest, chosen and chosen[k]))
    return encoding, sides


def _chosen_rows(batches: tuple[Ragged, ...], pairs: Any) -> list[Array]:
    if len(pairs) != len(batches):
        raise ValueError(f"`pairs` must have one array of rows for each of the {len(batches)} batches")
    named = {f"pairs[{side}]": pairs[side] for side in range(len(batches))}
    device = common_device({"a": batches[0]} | named)
    chosen = [
        import_indices(device, rows, name, len(batch), "row")
        for (name, rows), batch in zip(named.items(), batches, strict=True)
    ]
    if len({len(side) for side in chosen}) > 1:
        raise ValueError("the arrays of `pairs` differ in length")
    return chosen


def _merge_rows(
    device: Device, rule: Rule, batch: Csr, count: int, descending: bool, assume_sorted: bool
) -> Array:
    """One list from all the rows, by a tree of merges."""
    arrays = device.arrays
    while True:
        rows = arrays.create("arange", count) if batch.chosen is None else batch.chosen
        if count <= _FEW_ROWS:
            break
        # The first half of the rows meets the second. An odd one out is in both halves of an intersection, and
        # meets the empty row -1 in a union.
        half = (count + 1) // 2
        second = rows[count - half :]
        if rule is Rule.UNION and count % 2:
            second = arrays.concat([rows[half:], arrays.create("full", (1,), -1)])
        halves = batch._replace(chosen=rows[:half]), batch._replace(chosen=second)
        batch, count = merge_pair(device, rule, *halves, descending, assume_sorted), half
    ends = device.kernels.take(batch.offsets, arrays.concat([rows, rows + 1])).tolist()
    lists = [batch.keys[begin:end] for begin, end in zip(ends[:count], ends[count:], strict=True)]
    if count < 2:  # a union with nothing checks the row's order and copies it
        rule, lists = Rule.UNION, lists + [batch.keys[:0]] * (2 - count)
    a, b = reduce_to_two(device, rule, lists, descending, assume_sorted)
    return merge_pair(device, rule, a, b, descending, assume_sorted)
