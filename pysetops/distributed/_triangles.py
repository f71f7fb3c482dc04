"""An exact triangle count in which no task holds the whole graph.

Nodes are hashed into c colours, which parts the edges into a block per pair of colours. With T(...) the
triangles in some blocks together, and i < j < k:

    T(ij, ik, jk)   those of three colours
    T(ii, ij, jj)   those of two colours, and those all of i or all of j
    T(ii)           those all of i, which the line above counts c - 1 times

So every task is a plain count on a graph of at most about 6 / c**2 of the edges.
"""

import math
import operator
from functools import partial
from itertools import combinations
from typing import Any

import dask.array as da
import numpy as np

from pysetops._adapters import total_memory
from pysetops.distributed import _blocks
from pysetops.distributed._tasks import Key, Tasks, workers

_MIN_COLORS = 3
_BYTES_PER_EDGE = 64  # a task's inputs and scratch: 44 on R-MAT, and 80 where no edges meet
_SHARE_FOR_TASKS = 0.25  # Dask fills a worker to 60% before it spills, and ends it at 95%
_SAMPLES_PER_TASK = 2048  # which gives a block's size to about 4%
_MAX_WAYS = 64  # a shuffle makes this many tasks per chunk and round


def triangle_count(edges: Any, *, colors: int | None = None) -> int:
    """Compute the number of triangles. Direction, self loops and repeats are dropped.

    Parameters
    ----------
    edges
        An (E, 2) Dask array or a two-column Dask DataFrame, of any integer ids of up to 64 bits. It is read
        twice unless `colors` is given.
    colors
        How many classes to hash the nodes into, 3 or more. By default the fewest that keep the workers busy
        and each task within their memory.

    Examples
    --------
    >>> triangle_count(da.from_array(np.array([[7, 8], [8, -9], [-9, 7], [8, 7]]), chunks=2))
    1
    """
    return ColoredGraph(edges, colors).count()["triangles"]


class ColoredGraph:
    def __init__(self, edges: Any, colors: int | None = None) -> None:
        collection, chunks = _chunks_of(edges)
        self.colors = _choose_colors(collection, chunks) if colors is None else operator.index(colors)
        if self.colors < _MIN_COLORS:
            raise ValueError(f"`colors` must be {_MIN_COLORS} or more, not {colors}")
        self._tasks = Tasks(collection)
        self._blocks: dict[int, Key] = {}
        self._shuffle(chunks, range(math.comb(self.colors + 1, 2)), _blocks.edges_of)

    def _shuffle(self, parts: list[Key], blocks: range, read: Any = tuple) -> None:
        """Build `blocks` from parts that hold their edges, in as few rounds as `_MAX_WAYS` allows."""
        add, rounds = self._tasks.add, math.ceil(math.log(len(blocks), _MAX_WAYS))
        ways = len(blocks) if rounds <= 1 else math.ceil(len(blocks) ** (1 / rounds))
        dealt = [add("split", partial(_split, read, self.colors, blocks, ways), part) for part in parts]
        for way in range(ways):
            shares = [add("share", operator.itemgetter(way), each) for each in dealt]
            if len(blocks[way::ways]) == 1:
                self._blocks[blocks[way]] = add("block", _blocks.build, *shares)
            else:
                joined = [
                    add("join", _blocks.join, *shares[k : k + ways]) for k in range(0, len(shares), ways)
                ]
                self._shuffle(joined, blocks[way::ways])

    def _block(self, one: int, other: int) -> Key:
        return self._blocks[int(_blocks.block_number(one, other))]

    def _triangles_in(self, kind: str, *pairs: tuple[int, int]) -> Key:
        return self._tasks.add(kind, _blocks.count_triangles, *(self._block(*pair) for pair in pairs))

    def _nodes_of(self, color: int) -> Key:
        known: list[Key] = []
        for other in range(self.colors):  # in a chain, since all of a colour's blocks may not fit one worker
            step = partial(_blocks.add_nodes, color, self.colors)
            known = [self._tasks.add("nodes", step, self._block(color, other), *known)]
        return self._tasks.add("node_count", len, *known)

    def count(self, *, sizes: bool = False) -> dict[str, int]:
        """The triangles, and with `sizes` the nodes and the distinct edges."""
        colors, count = range(self.colors), self._triangles_in
        terms = {
            "three": [count("three_colors", *combinations(triple, 2)) for triple in combinations(colors, 3)],
            "two": [count("two_colors", (i, i), (i, j), (j, j)) for i, j in combinations(colors, 2)],
            "one": [count("one_color", (i, i)) for i in colors],
        }
        # Blocks first, since a block held up by a count idles other workers. Then the longest counts.
        self._tasks.priorities = {key: -rank for rank, keys in enumerate(terms.values(), 1) for key in keys}
        if sizes:
            terms["nodes"] = [self._nodes_of(color) for color in colors]
            terms["edges"] = [
                self._tasks.add("edges", _blocks.count_edges, key) for key in self._blocks.values()
            ]
        sums = self._tasks.compute([self._tasks.add("sum", sum, keys) for keys in terms.values()])
        three, two, one, *others = sums
        triangles = three + two - (self.colors - 2) * one
        return dict(zip(("nodes", "edges"), others, strict=False)) | {"triangles": triangles}


def _split(read: Any, colors: int, blocks: range, ways: int, part: Any) -> list[_blocks.Edges]:
    return _blocks.split(colors, blocks, ways, read(part))


def _chunks_of(edges: Any) -> tuple[Any, list[Key]]:
    """A collection that has the graph of all chunks of whole rows, and their keys."""
    if isinstance(edges, da.Array):
        if edges.ndim != 2 or edges.shape[1] != 2:
            raise ValueError(f"an array of edges must have the shape (E, 2), not {edges.shape}")
        rows = edges if edges.numblocks[1] == 1 else edges.rechunk({1: 2})
        return rows, [key for (key,) in rows.__dask_keys__()]
    if not (hasattr(edges, "to_delayed") and hasattr(edges, "columns")):
        raise TypeError(f"`edges` must be a Dask array or a Dask DataFrame, not {type(edges).__name__}")
    if len(edges.columns) != 2:
        raise ValueError(f"a DataFrame of edges must have two columns, not {list(edges.columns)}")
    partitions = edges.to_delayed()
    return partitions[0], [partition.key for partition in partitions]


def _edges_per_task(team: list[tuple[int, int | None]], device_memory: int) -> int:
    per_thread = min(min(limit or device_memory, device_memory) / threads for threads, limit in team)
    return int(per_thread * _SHARE_FOR_TASKS / _BYTES_PER_EDGE)


def _choose_colors(collection: Any, chunks: list[Key]) -> int:
    team, tasks = workers(), Tasks(collection)
    stride = max(_edges_per_task(team, total_memory()) // _SAMPLES_PER_TASK, 1)
    asked = [
        tasks.add("sample", partial(_blocks.sample, stride, seed), key) for seed, key in enumerate(chunks)
    ]
    samples, sizes, memories = zip(*tasks.compute(asked), strict=True)
    room, threads = _edges_per_task(team, min(memories)), sum(threads for threads, _ in team)
    colors = max(_MIN_COLORS, math.ceil(math.sqrt(6 * sum(sizes) / room)))
    while math.comb(colors + 1, 3) < 2 * threads:  # the tasks of two and three colours
        colors += 1
    # A hub swells the blocks of its colour, and the sample shows by how much.
    sample = _blocks.without_repeats(_blocks.join(*samples))
    while 3 * np.bincount(_blocks.blocks_of(sample, colors)).max(initial=0) > max(room / stride, 3):
        colors += 1 + colors // 16
    return colors
