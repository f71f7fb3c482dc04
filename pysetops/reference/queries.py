"""Batches as lists of lists: building them, and asking them.

>>> batch = batch_from_pairs([1, 0, 1, 1], [7, 4, 4, 7])
>>> batch, query(batch, any=[[0, 1], [1]], none=[[], [0]])
([[4], [4, 7]], [[4, 7], [7]])
"""

from typing import Any

Keys = list[Any]
Terms = list[list[int]] | None


def batch_from_pairs(rows: list[int], keys: Keys, num_rows: int | None = None) -> list[Keys]:
    """For each row number, the distinct keys that come with it, ascending."""
    count = max(rows, default=-1) + 1 if num_rows is None else num_rows
    return [sorted({key for own, key in zip(rows, keys, strict=True) if own == row}) for row in range(count)]


def batch_from_dense(x: list[Keys], pad: Any = None) -> list[Keys]:
    """Each row's distinct keys other than `pad`, ascending."""
    return [sorted(set(row) - {pad}) for row in x]


def query(
    batch: list[Keys], all: Terms = None, any: Terms = None, none: Terms = None, at_least: int = 1
) -> list[Keys]:
    """For each query, the keys in every row of `all`, in `at_least` rows of `any`, and in no row of `none`."""
    holders = {key: {row for row, keys in enumerate(batch) if key in keys} for keys in batch for key in keys}
    return [
        sorted(
            key
            for key, rows in holders.items()
            if (all is None or rows >= set(all[number]))
            and (any is None or len(rows & set(any[number])) >= at_least)
            and (none is None or rows.isdisjoint(none[number]))
        )
        for number in range(len(all or any or []))
    ]
