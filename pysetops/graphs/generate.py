"""Synthetic graphs, as raw edge arrays.

Each random number is a hash of its own position (SplitMix64), so a seed gives the same edges on every
device and in every array library. The arithmetic is int64 that wraps, since PyTorch lacks uint64.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pysetops._adapters import Arrays
from pysetops._kernels import device_named

__all__ = ["mesh", "rmat", "uniform"]

EDGES_PER_NODE = 16
MAX_NODES = 2**31 - 1
# R-MAT's quadrants a, b, c and d, each with its chance in percent, as source bit << 32 | target bit.
QUADRANTS = {0: 57, 1: 19, 1 << 32: 19, 1 << 32 | 1: 5}
LEVELS_PER_DRAW = 3
# A piece's temporaries stay in a CPU's cache; on a GPU a piece outweighs its launches.
CPU_PIECE, GPU_PIECE = 2**15, 2**24


def rmat(scale: int, *, seed: int = 0, device: str = "cpu") -> tuple[Any, Any]:
    """Draw an R-MAT graph, whose degrees are skewed like a social network's.

    Parameters
    ----------
    scale : int
        The graph has ``2**scale`` nodes, numbered in a random order, and 16 drawn edges a node.
        The quadrants have Graph500's chances: 0.57, 0.19, 0.19 and 0.05.
    seed : int
        The same seed gives the same edges on every device.
    device : str
        ``"cpu"`` or ``"cuda"``.

    Returns
    -------
    src, dst : int64 arrays
        The ends of each edge, with loops and repeats left in.

    Examples
    --------
    >>> src, dst = rmat(10)
    >>> len(src), bool(dst.max() < 1024)
    (16384, True)
    """
    scale = _size("scale", scale, MAX_NODES.bit_length() - 1)
    arrays = _arrays_with_room(device, EDGES_PER_NODE * 2**scale)
    xp = arrays.xp
    depths = [min(LEVELS_PER_DRAW, scale - done) for done in range(0, scale, LEVELS_PER_DRAW)]
    descents = {depth: arrays.receive(_descents(depth)) for depth in set(depths)}
    shuffle, *streams = _streams(seed, 1 + len(depths))
    names = xp.argsort(_random_bits(arrays.create("arange", 2**scale), shuffle))

    def draw(positions: Any) -> tuple[Any, Any]:
        cells = xp.zeros_like(positions)
        for depth, stream in zip(depths, streams, strict=True):
            cells = cells << depth | descents[depth][_random_below(100**depth, positions, stream)]
        return names[cells >> 32], names[cells & 0xFFFFFFFF]

    return _draw_edges(2**scale, draw, device)


def uniform(num_nodes: int, *, seed: int = 0, device: str = "cpu") -> tuple[Any, Any]:
    """Draw 16 edges a node, with every node as likely an end as any other.

    Parameters
    ----------
    num_nodes : int
        The ends are below this.
    seed : int
        The same seed gives the same edges on every device.
    device : str
        ``"cpu"`` or ``"cuda"``.

    Returns
    -------
    src, dst : int64 arrays
        The ends of each edge, with loops and repeats left in.

    Examples
    --------
    >>> src, dst = uniform(10)
    >>> len(src), int(dst.min()), int(dst.max())
    (160, 0, 9)
    """
    num_nodes = _size("num_nodes", num_nodes, MAX_NODES)
    sources, targets = _streams(seed, 2)

    def draw(positions: Any) -> tuple[Any, Any]:
        return _random_below(num_nodes, positions, sources), _random_below(num_nodes, positions, targets)

    return _draw_edges(num_nodes, draw, device)


def mesh(side: int, *, device: str = "cpu") -> tuple[Any, Any]:
    """Make a square grid with one diagonal in each cell, so with ``2 * (side - 1)**2`` triangles.

    Parameters
    ----------
    side : int
        The grid has ``side * side`` nodes, numbered row by row.
    device : str
        ``"cpu"`` or ``"cuda"``.

    Returns
    -------
    src, dst : int64 arrays
        The ends of each edge.

    Examples
    --------
    >>> mesh(2)
    (array([0, 2, 0, 1, 0]), array([1, 3, 2, 3, 3]))
    """
    side = _size("side", side, int(MAX_NODES**0.5))
    arrays = _arrays_with_room(device, 3 * side**2)
    xp = arrays.xp
    grid = xp.reshape(arrays.create("arange", side * side), (side, side))
    starts = grid[:, :-1], grid[:-1, :], grid[:-1, :-1]
    ends = grid[:, 1:], grid[1:, :], grid[1:, 1:]
    return xp.concat(starts, axis=None), xp.concat(ends, axis=None)


def _size(name: str, size: int, largest: int) -> int:
    if not 0 <= operator.index(size) <= largest:
        raise ValueError(f"{name} must be from 0 to {largest}, not {size}")
    return int(size)


def _arrays_with_room(name: str, edges: int) -> Arrays:
    device = device_named(name)
    device.require_room(16 * edges, f"a graph of {edges:,} edges")
    return device.arrays


def _draw_edges(num_nodes: int, draw: Callable[[Any], tuple[Any, Any]], device: str) -> tuple[Any, Any]:
    count = EDGES_PER_NODE * num_nodes
    arrays = _arrays_with_room(device, count)
    src, dst = (arrays.create("empty", count) for _ in range(2))
    piece = CPU_PIECE if arrays.gpu is None else GPU_PIECE
    for start in range(0, count, piece):
        stop = min(start + piece, count)
        src[start:stop], dst[start:stop] = draw(arrays.create("arange", start, stop))
    return src, dst


def _descents(depth: int) -> Any:
    """Every way down `depth` levels of quadrants, repeated in proportion to its chance."""
    level = np.repeat(list(QUADRANTS), list(QUADRANTS.values()))
    cells = np.zeros(1, np.int64)
    for _ in range(depth):
        cells = (cells[:, None] << 1 | level).ravel()
    return cells


def _streams(seed: int, count: int) -> list[int]:
    if operator.index(seed) < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}")
    return [_signed(int(state)) for state in np.random.SeedSequence(seed).generate_state(count, np.uint64)]


def _random_below(bound: int, positions: Any, stream: int) -> Any:
    return _unsigned_shift(_random_bits(positions, stream), 1) % bound


def _random_bits(positions: Any, stream: int) -> Any:
    bits = positions * _signed(0x9E3779B97F4A7C15) + stream
    bits = (bits ^ _unsigned_shift(bits, 30)) * _signed(0xBF58476D1CE4E5B9)
    bits = (bits ^ _unsigned_shift(bits, 27)) * _signed(0x94D049BB133111EB)
    return bits ^ _unsigned_shift(bits, 31)


def _unsigned_shift(bits: Any, places: int) -> Any:
    return (bits >> places) & (2 ** (64 - places) - 1)


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)
