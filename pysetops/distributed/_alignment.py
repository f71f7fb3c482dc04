"""Cutting sorted Dask arrays into pieces that cover the same keys.

Number the copies of each key from 0. The multiset rule pairs copies of equal number, so an operation may be
cut at any (key, copy), even inside a run. Every input is cut wherever any input starts a chunk. Each piece
then lies within one chunk, however long the runs and however unlike the chunkings.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from pysetops._adapters import Array, DType
from pysetops._keys import count_steps, import_keys, order_error, to_numpy
from pysetops.distributed._tasks import Key, Tasks

type Rank = tuple[Any, ...]
type Cut = tuple[Rank, int]  # a key's rank, and which copy of it


@dataclass(frozen=True)
class Order:
    """Ranks keys by Python numbers, which compare exactly whatever their dtypes."""

    common: DType
    descending: bool

    def rank(self, chunk: Array, position: int) -> Rank:
        key = to_numpy(chunk[position : position + 1])
        if key[0] != key[0]:  # NaN and NaT
            parts = [1]
        elif key.dtype.kind in "mM":
            parts = [0, count_steps(key, self.common)[0]]
        else:
            parts = [0, key.item()]
        return tuple(-part if self.descending else part for part in parts)

    def run_of(self, chunk: Array, rank: Rank) -> range:
        positions, rank_at = range(len(chunk)), partial(self.rank, chunk)
        return range(bisect_left(positions, rank, key=rank_at), bisect_right(positions, rank, key=rank_at))


class Outline(NamedTuple):
    size: int
    first: Rank
    last: Rank
    copies_of_last: int
    sorted_until: int


def align(tasks: Tasks, arrays: dict[str, Any], order: Order, check: bool) -> list[tuple[Key, ...]]:
    """Outline every chunk now. Returns, for each range of keys, the tasks that slice it from the arrays."""
    chunks = {name: array.__dask_keys__() for name, array in arrays.items()}
    survey = Tasks(*arrays.values())
    asked = [
        survey.add("outline", partial(_outline, order, name, check), key)
        for name in chunks
        for key in chunks[name]
    ]
    found = iter(survey.compute(asked))
    starts = [_starts(name, [(key, next(found)) for key in chunks[name]], order, check) for name in chunks]
    inner = sorted({cut for side in starts for cut, _ in side})[1:]
    sides = [side or [(((), 0), keys[0])] for side, keys in zip(starts, chunks.values(), strict=True)]
    return [
        tuple(_add_slice(tasks, order, side, begin, end) for side in sides)
        for begin, end in zip([None, *inner], [*inner, None], strict=True)
    ]


def _outline(order: Order, name: str, check: bool, chunk: Array) -> Outline | None:
    encoding, (keys,) = import_keys((chunk,), [name])
    if len(keys) == 0:
        return None
    last = order.rank(keys, len(keys) - 1)
    sorted_until = (
        encoding.device.kernels.is_sorted_until(keys, descending=order.descending) if check else len(keys)
    )
    return Outline(len(keys), order.rank(keys, 0), last, len(order.run_of(keys, last)), sorted_until)


def _starts(
    name: str, chunks: list[tuple[Key, Outline | None]], order: Order, check: bool
) -> list[tuple[Cut, Key]]:
    """Where each chunk that has keys starts."""
    starts: list[tuple[Cut, Key]] = []
    position, copies = 0, 0
    last: Rank = ()
    for key, outline in chunks:
        if outline is None:
            continue
        if check and (outline.first < last or outline.sorted_until < outline.size):
            _raise_unsorted(name, order, position + (0 if outline.first < last else outline.sorted_until))
        starts.append(((outline.first, copies if outline.first == last else 0), key))
        copies = outline.copies_of_last + (copies if outline.last == last else 0)
        position, last = position + outline.size, outline.last
    return starts


def _raise_unsorted(name: str, order: Order, position: int) -> NoReturn:
    raise order_error(name, order.descending, f"position {position}")


def _add_slice(
    tasks: Tasks, order: Order, starts: list[tuple[Cut, Key]], begin: Cut | None, end: Cut | None
) -> Key:
    """A task of its own, so that the slice travels between workers and not its whole chunk."""
    started = bisect_right(starts, begin, key=lambda start: start[0]) if begin else 0
    start, chunk = starts[max(started - 1, 0)]
    return tasks.add("slice", partial(_slice, order, start, begin, end), chunk)


def _slice(order: Order, start: Cut, begin: Cut | None, end: Cut | None, chunk: Array) -> Array:
    def position(cut: Cut) -> int:
        run = order.run_of(chunk, cut[0])
        return run.start + int(np.clip(cut[1] - (start[1] if cut[0] == start[0] else 0), 0, len(run)))

    return chunk[begin and position(begin) : end and position(end)]
