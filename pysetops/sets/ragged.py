"""Many sorted lists in one array."""

import operator
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np

from pysetops._adapters import Array, Column, KeyType, to_arrow
from pysetops._kernels import HOST, Csr, Device, Rule, UnsortedError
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
)
from pysetops.sets.merging import NAMES, find_unsorted
from pysetops.sets.queries import across_rows, answer_queries, flatten_terms
from pysetops.sets.rows import (
    as_sets,
    csr_of,
    csr_parts,
    group_by_row,
    import_selection,
    sort_into_sets,
    without_pad,
)


class Ragged(Resident):
    """A batch of sorted lists. Row `i` is `values[offsets[i]:offsets[i + 1]]`.

    The set operations take batches row by row, or each row against one list. The values are not copied, and their
    order is checked when they are used. `r[i]` is a row, and a slice, a mask or an array of rows gives a batch.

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
        self._is_typed = not encoding.type.untyped
        return self._hold(device, encoding.export(keys), own, csr_of(device, keys, own).longest)

    def _hold(self, device: Device, values: Array, offsets: Array, longest: int) -> Self:
        self._settle(device)
        self._values, self._offsets, self._longest, self._rows = values, offsets, longest, len(offsets) - 1
        return self

    @classmethod
    def _of(cls, device: Device, values: Array, offsets: Array, longest: int) -> Self:
        return cls.__new__(cls)._hold(device, values, offsets, longest)

    @classmethod
    def _of_rows(cls, encoding: Encoding, rows: Csr) -> Self:
        batch = cls._of(encoding.device, encoding.export(rows.keys), rows.offsets, rows.longest)
        batch._is_typed = not encoding.type.untyped
        return batch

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
        if not (parts := csr_parts(matrix)):
            raise TypeError(f"`matrix` must be in CSR format, not {type(matrix).__name__}")
        encoding, (csr,) = import_batches((cls(*parts[:2]),))
        return cls._of_rows(encoding, as_sets(encoding.device, csr, "matrix"))

    @classmethod
    def from_pairs(cls, rows: Array, keys: Array, *, num_rows: int | None = None) -> Self:
        """Make a batch in which row `rows[i]` has the key `keys[i]`. Any order will do, and repeats are dropped.

        Examples
        --------
        >>> [row.tolist() for row in ps.Ragged.from_pairs([2, 0, 2, 2], [9, 5, 4, 9])]
        [[5], [], [4, 9]]
        """
        device = common_device({"keys": keys, "rows": rows})
        encoding, (keys,) = import_keys((keys,), ["keys"], device)
        if num_rows is not None and operator.index(num_rows) < 0:
            raise ValueError(f"`num_rows` must not be negative, and is {num_rows}")
        rows = import_indices(device, rows, "rows", 2**63 if num_rows is None else num_rows, "row")
        if len(rows) != len(keys):
            raise ValueError(f"`rows` and `keys` differ in length: {len(rows)} and {len(keys)}")
        kernels = device.kernels
        count = max(kernels.id_range(rows).high + 1, 0) if num_rows is None else operator.index(num_rows)
        device.require_room(24 * count, f"a batch of {count:,} rows")
        return cls._of_rows(encoding, as_sets(device, group_by_row(device, rows, keys, count), "keys"))

    @classmethod
    def from_dense(cls, x: Array, *, pad: Any = None) -> Self:
        """Make a batch of the distinct keys in each row of a 2-D array, which need no order, leaving out `pad`.

        Examples
        --------
        >>> [row.tolist() for row in ps.Ragged.from_dense([[9, 4, 6], [5, -1, -1]], pad=-1)]
        [[4, 6, 9], [5]]
        """
        device = common_device({"x": x})
        column = import_column(device, x, "x")
        if column.shape is None or len(column.shape) != 2:
            raise ValueError("`x` must be 2-D, with one row of keys for each list")
        count, width = column.shape
        encoding, (keys,) = import_keys((column,), ["x"], device, any_shape=True)
        rows = Csr(keys, device.arrays.create("arange", count + 1) * width, width)
        if pad is not None:
            rows = without_pad(device, rows, column, pad)
        return cls._of_rows(encoding, sort_into_sets(device, rows, "x"))

    def to_arrow(self) -> Any:
        """Return the rows as a `pyarrow.LargeListArray`, on the host."""
        import pyarrow as pa

        parts = self._parts()
        values = to_arrow(parts["values"], KeyType(*parts["key_type"]))
        return pa.LargeListArray.from_arrays(to_arrow(parts["offsets"].copy()), values)

    def to_scipy(self, *, num_columns: int | None = None) -> Any:
        """Return a `scipy.sparse.csr_array` on the host, with a 1 in the column of each of a row's keys."""
        import scipy.sparse

        parts = self._parts()
        columns = as_integers(HOST, parts["values"], "values")
        if num_columns is None:
            num_columns = int(columns.max(initial=-1)) + 1
        rows = Csr(
            import_indices(HOST, columns, "values", num_columns, "column"), parts["offsets"], self._longest
        )
        rows = as_sets(HOST, rows, "values")
        ones = np.ones(len(rows.keys), np.int64)
        return scipy.sparse.csr_array((ones, *rows[:2]), shape=(len(self), num_columns), copy=True)

    @property
    def lengths(self) -> Array:
        """The number of keys in each row."""
        return self._device.export(self._offsets[1:] - self._offsets[:-1])

    @property
    def _keys(self) -> Array:
        return self._values if self._is_typed else []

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
        device = self._device if type(rows) is list else common_device({"self": self, "rows": rows})
        encoding, (keys,) = import_keys((self._keys,), ("self",), device)
        batch = Csr(keys, self._offsets, self._longest)
        rows = (
            device.arrays.create("arange", self._rows)
            if rows is None
            else import_indices(device, rows, "rows", self._rows, "row")
        )
        if len(rows) == 0 and rule is Rule.INTERSECT:
            raise ValueError("an intersection needs at least one row")
        try:
            return encoding.export(across_rows(device, rule, batch, rows, descending, assume_sorted))
        except UnsortedError:
            raise find_unsorted(device, [batch], descending, ["self"]) from None

    def query(
        self, *, all: Any = None, any: Any = None, none: Any = None, at_least: int = 1, count: bool = False
    ) -> Any:
        """Answer many queries in one call. Each gives the distinct keys that meet all its conditions, ascending.

        Parameters
        ----------
        all, any, none
            For each query, a list of row numbers in any order: a list of lists, a 2-D array or a `Ragged`. A hit
            is in every row of `all`, in `at_least` rows of `any`, and in no row of `none`. One of the first two is
            needed. An empty list in `any` has no hits; in the others it rules out nothing.
        count
            Return the number of each query's hits, in place of a `Ragged` of them.

        Examples
        --------
        >>> r = ps.Ragged.from_lists([[1, 4, 7], [2, 4], [4, 7, 9]])
        >>> [hits.tolist() for hits in r.query(all=[[0, 2], [2]], none=[[1], []])]
        [[7], [4, 7, 9]]
        >>> r.query(any=[[0, 1, 2]], at_least=2, count=True)
        array([2])
        """
        given = {
            name: terms for name, terms in [("all", all), ("any", any), ("none", none)] if terms is not None
        }
        if all is None and any is None:
            raise ValueError("a query needs `all` or `any`")
        if operator.index(at_least) < 1 or (at_least > 1 and any is None):
            raise ValueError(f"`at_least` counts rows of `any`, from 1 up, and is {at_least}")
        device = common_device({"self": self} | given)
        terms = {
            name: (rows._keys, rows._offsets) if isinstance(rows, Ragged) else flatten_terms(rows, name)
            for name, rows in given.items()
        }
        encoding, (batch,) = import_batches((self,))
        offsets, hits = answer_queries(device, batch, terms, min(at_least, len(self) + 1), count)
        if count:
            return device.export(offsets[1:] - offsets[:-1])
        return self._of_rows(encoding, csr_of(device, hits, offsets))

    def _column(self) -> Column:
        raise TypeError("this function takes no Ragged batch; pass its `values`, or one of its rows")

    def _parts(self) -> dict[str, Any]:
        device = self._device
        column = import_column(device, self._keys, "values")
        values, offsets = map(device.arrays.to_host, (column.array, self._offsets))
        return {"values": values, "key_type": tuple(column.type), "offsets": np.array(offsets)}

    def _restore(self, device: Device, **parts: Any) -> None:
        self._build(device, Column(parts["values"], KeyType(*parts["key_type"])), parts["offsets"])

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice) or (hasattr(row, "__len__") and getattr(row, "ndim", 1) > 0):
            encoding, (batch,) = import_batches((self,))
            device = self._device if isinstance(row, slice) else common_device({"self": self, "rows": row})
            taken = device.kernels.take_rows(batch._replace(chosen=import_selection(device, row, len(self))))
            return self._of_rows(encoding, csr_of(device, *taken))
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
    """As `import_keys`, for batches whose rows are taken side by side, or in the `pairs` chosen.

    Without `pairs`, a single list among them stands for every row.
    """
    batches = [value for value in values if isinstance(value, Ragged)]
    if pairs is not None and len(batches) < len(values):
        raise TypeError("`pairs` chooses rows, so it needs Ragged batches")
    device, rows = batches[0]._device, batches[0]._rows
    for value in values:
        if not isinstance(value, Ragged) or value._device is not device:
            device = common_device(dict(zip(name_each(NAMES, len(values)), values, strict=True)))
        if isinstance(value, Ragged) and value._rows != rows and pairs is None:
            raise ValueError(f"the batches have {rows} and {value._rows} rows; give `pairs` or equal numbers")
    keys = tuple([value._keys if isinstance(value, Ragged) else value for value in values])
    encoding, arrays = import_keys(keys, NAMES, device, keep_first_dtype)
    chosen, sides = None if pairs is None else _chosen_rows(values, pairs), []
    for k, (value, own) in enumerate(zip(values, arrays, strict=True)):
        if isinstance(value, Ragged):
            sides.append(
                Csr(own, device.fetch(value._offsets, value._home), value._longest, chosen and chosen[k])
            )
        else:
            ends = device.arrays.create("arange", 2) * len(own)
            sides.append(Csr(own, ends, len(own), device.arrays.create("zeros", rows)))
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
