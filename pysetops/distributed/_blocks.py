"""What triangle tasks do, on NumPy or CuPy arrays. A block is the edges between two colours of nodes."""

from typing import Any, NamedTuple

import numpy as np

import pysetops as ps
from pysetops._adapters import INT64, Array, total_memory
from pysetops._kernels import Device
from pysetops._keys import as_integers, common_device, import_vector, to_numpy
from pysetops.graphs.labels import number_nodes

type Edges = tuple[Array, Array]  # int64 ids, with repeats and loops

_ODD_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93], np.uint64)


class Block(NamedTuple):
    """Numbered and rid of repeats once, for all the tasks that read it."""

    labels: Array
    tails: Array
    heads: Array


def _device(array: Array) -> Device:
    return common_device({"edges": array})


def edges_of(chunk: Any) -> Edges:
    """A DataFrame is read by column, since as one array int64 beside uint64 would become floats."""
    columns = [chunk.iloc[:, end] if hasattr(chunk, "iloc") else chunk[:, end] for end in (0, 1)]
    device = _device(columns[0])
    ends = [import_vector(device, column, "edges").array for column in columns]
    if all(end.dtype.kind == "u" for end in ends):  # no id is negative, so any 64 bits name one node
        ends = [device.arrays.signed(end) if end.itemsize == 8 else end for end in ends]
    elif any(end.dtype == np.uint64 and bool((device.arrays.signed(end) < 0).any()) for end in ends):
        raise ValueError("`edges` has an id of 2**63 or more beside a signed column; make both uint64")
    return as_integers(device, ends[0], "edges"), as_integers(device, ends[1], "edges")


def sample(stride: int, seed: int, chunk: Any) -> tuple[Edges, int, int]:
    """About 1 edge in `stride`, on the host; the number of edges; and their device's memory."""
    src, dst = edges_of(chunk)
    device, random = _device(src), np.random.default_rng(seed)
    chosen = device.arrays.receive(
        random.integers(max(len(src), 1), size=random.binomial(len(src), 1 / stride))
    )
    return (
        (to_numpy(src[chosen]), to_numpy(dst[chosen])),
        len(src),
        total_memory() if device.gpu is None else device.arrays.free_memory(),
    )


def color_of(ids: Array, colors: int) -> Array:
    mixed = ids.view(np.uint64) * _ODD_MULTIPLIERS[0]
    mixed ^= mixed >> np.uint64(32)
    mixed *= _ODD_MULTIPLIERS[1]
    mixed >>= np.uint64(32)
    mixed *= np.uint64(colors)
    mixed >>= np.uint64(32)
    return mixed.view(INT64)


def block_number(one: Array, other: Array, xp: Any = np) -> Array:
    """Pairs of colours are numbered 00, 01, 11, 02, 12, 22 and so on."""
    high = xp.maximum(one, other)
    return high * (high + 1) // 2 + xp.minimum(one, other)


def blocks_of(edges: Edges, colors: int) -> Array:
    return block_number(color_of(edges[0], colors), color_of(edges[1], colors), _device(edges[0]).arrays.xp)


def split(colors: int, blocks: range, ways: int, edges: Edges) -> list[Edges]:
    """Deal out edges that lie in `blocks`: share k has those in `blocks[k::ways]`."""
    device, share_of_block = _device(edges[0]), np.zeros(blocks.stop, np.uint8)
    share_of_block[blocks] = np.arange(len(blocks)) % ways
    shares = device.kernels.take(device.arrays.receive(share_of_block), blocks_of(edges, colors))
    order = device.kernels.sort_order(shares)
    starts = device.arrays.receive(np.arange(ways + 1, dtype=np.uint8))
    borders = device.arrays.xp.searchsorted(device.kernels.take(shares, order), starts).tolist()
    parts = [_take(edges, order[borders[k] : borders[k + 1]]) for k in range(ways)]
    # All copies of an edge go one way, however many colours there are.
    return [without_repeats(part) if len(part[0]) * ways > 2 * len(order) else part for part in parts]


def _take(edges: Edges, positions: Array) -> Edges:
    return edges[0][positions], edges[1][positions]


def without_repeats(edges: Edges) -> Edges:
    if len(edges[0]) == 0:
        return edges
    device = _device(edges[0])
    labels, u, v = number_nodes(device, *edges)
    codes = device.kernels.unique(device.arrays.astype(u, INT64) * len(labels) + v)
    ids = device.arrays.receive(labels)
    return ids[codes // len(labels)], ids[codes % len(labels)]


def join(*parts: Edges) -> Edges:
    xp = _device(parts[0][0]).arrays.xp
    return xp.concat([src for src, _ in parts]), xp.concat([dst for _, dst in parts])


def build(*parts: Edges) -> Block:
    device, (src, dst) = _device(parts[0][0]), join(*parts)
    if len(src) == 0:
        return Block(src, src, dst)
    labels, src, dst = number_nodes(device, src, dst)
    native = ps.Graph(src, dst, num_nodes=len(labels))._native
    return Block(device.arrays.receive(labels), native.tails, native.heads)


def count_triangles(*blocks: Block) -> int:
    blocks = tuple(block for block in blocks if len(block.tails))
    if not blocks:
        return 0
    return ps.triangle_count(_graph_of(blocks))


def _graph_of(blocks: tuple[Block, ...]) -> ps.Graph:
    device, labels = _device(blocks[0].labels), blocks[0].labels
    for block in blocks[1:]:
        labels = ps.union(labels, block.labels)
    nodes = (
        device.arrays.astype(ps.intersect_indices(block.labels, labels).right, np.dtype(np.int32))
        for block in blocks
    )
    edges = join(*(_take_nodes(node, block) for node, block in zip(nodes, blocks, strict=True)))
    return ps.Graph(*edges, num_nodes=len(labels))


def _take_nodes(nodes: Array, block: Block) -> Edges:
    take = _device(nodes).kernels.take
    return take(nodes, block.tails), take(nodes, block.heads)


def count_edges(block: Block) -> int:
    return len(block.tails)


def add_nodes(color: int, colors: int, block: Block, known: Array = None) -> Array:
    """The ids of one colour that are in the block or `known`."""
    ids = block.labels[color_of(block.labels, colors) == color]
    return ids if known is None else ps.union(known, ids)
