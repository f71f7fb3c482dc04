"""The graph that all graph functions share."""

import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from pysetops._adapters import INT64, PLAIN, Array, Column, DType, KeyType
from pysetops._cpu import Adjacency, Oriented
from pysetops._kernels import Device, Reduction
from pysetops._keys import Resident, as_integers, common_device, import_host_column, import_vector
from pysetops.graphs.labels import find_labels, number_nodes

_NODE_LIMIT = 2**31
_BYTES_PER_NODE = 12
# What errors call the ends and the weights.
type _Names = tuple[str, str, str]
_NAMES = ("src", "dst", "weights")
_REDUCTIONS = {"sum": Reduction.SUM, "min": Reduction.MIN, "max": Reduction.MAX}


class Graph(Resident):
    """A simple, undirected, immutable graph, built and held on the device of its edge arrays.

    Direction, self loops and repeats are dropped.

    Parameters
    ----------
    src, dst
        The two ends of each edge, as node numbers from 0. For other ids see `from_labels`.
    weights
        A real number per edge. NaN is refused.
    num_nodes
        By default the largest number plus one. Fewer than 2**31.
    duplicates
        The weight of an edge that is given more than once, in either direction: "max", "min" or "sum".

    Examples
    --------
    >>> g = ps.Graph([0, 1, 2, 2], [1, 0, 1, 2])
    >>> g.num_nodes, g.edges.tolist()
    (3, [[0, 1], [1, 2]])
    """

    _labels: Array = None
    _weight_type = PLAIN

    def __init__(
        self,
        src: Array,
        dst: Array,
        weights: Array = None,
        num_nodes: int | None = None,
        duplicates: str = "max",
    ) -> None:
        device = common_device({"src": src, "dst": dst, "weights": weights})
        self._build(device, src, dst, weights, num_nodes, duplicates)

    @classmethod
    def _on(
        cls,
        device: Device,
        src: Array,
        dst: Array,
        weights: Array,
        num_nodes: int | None,
        duplicates: str = "max",
        names: _Names = _NAMES,
    ) -> Self:
        graph = cls.__new__(cls)
        graph._build(device, src, dst, weights, num_nodes, duplicates, names)
        return graph

    def _build(
        self,
        device: Device,
        src: Array,
        dst: Array,
        weights: Array,
        num_nodes: int | None,
        duplicates: str,
        names: _Names = _NAMES,
    ) -> None:
        if duplicates not in _REDUCTIONS:
            raise ValueError(f'`duplicates` must be "max", "min" or "sum", not {duplicates!r}')
        src, dst = _edge_ends(device, dict(zip(names, (src, dst), strict=False)))
        self._settle(device)
        self._num_nodes = _node_count(device, src, dst, num_nodes)
        if weights is not None:
            column = import_vector(device, weights, names[2])
            weights, self._weight_type = column.array, KeyType(bfloat16=column.type.bfloat16)
            if len(weights) != len(src):
                raise ValueError(f"there are {len(src)} edges and {len(weights)} values in `{names[2]}`")
            self._weight_dtype, held = _weight_dtypes(device.arrays.dtype(weights), duplicates)
            weights = _without_nan(device, device.arrays.astype(weights, held), f"`{names[2]}` has NaN")
        self._native = device.kernels.build_graph(src, dst, weights, self._num_nodes, _REDUCTIONS[duplicates])
        if weights is not None and duplicates == "sum" and held.kind != "f":
            self._require_sums_fit(src, dst, weights)
        elif weights is not None and duplicates == "sum":
            sums = _without_nan(device, self._native.weights, "infinite `weights` of both signs sum to NaN")
            if (
                self._weight_type.bfloat16 or held != self._weight_dtype
            ):  # matching must see the weights that users see
                sums[...] = import_vector(device, self.weights, "weights").array

    def _require_sums_fit(self, src: Array, dst: Array, weights: Array) -> None:
        """A sum that wrapped around is about 2**64 from the same sum in floats."""
        device, signed = self._device, self._device.arrays.signed(weights)
        low, high = device.kernels.id_range(signed)
        if max(-low, high) * len(weights) < 2**63 and (low >= 0 or device.arrays.dtype(weights).kind == "i"):
            return
        floats = device.arrays.astype(weights, np.dtype(float))
        rough = device.kernels.build_graph(src, dst, floats, self._num_nodes, Reduction.SUM).weights
        if bool((abs(rough - device.arrays.astype(self._native.weights, np.dtype(float))) > 2.0**63).any()):
            raise ValueError(
                f"a sum of weights does not fit {device.arrays.dtype(weights)}; give them as floats"
            )

    @classmethod
    def from_labels(cls, src: Array, dst: Array, weights: Array = None, *, duplicates: str = "max") -> Self:
        """Build a graph whose nodes go by any 64-bit integers, or by strings. They are numbered in ascending order.

        Examples
        --------
        >>> g = ps.Graph.from_labels(["b", "c"], ["a", "b"])
        >>> g.labels.tolist(), g.index_of(["c"])
        (['a', 'b', 'c'], array([2]))
        """
        device = common_device({"src": src, "dst": dst, "weights": weights})
        labels, u, v = number_nodes(device, src, dst)
        return cls._on(device, u, v, weights, len(labels), duplicates)._with_labels(labels)

    def _with_labels(self, labels: Array) -> Self:
        if labels is not None:
            self._labels = np.array(labels)
            self._labels.flags.writeable = False
        return self

    def _with_edges(self, src: Array, dst: Array, held_weights: Array) -> Self:
        """A graph on the same nodes."""
        weights = None if held_weights is None else self._as_weights(held_weights)
        return self._on(self._device, src, dst, weights, self._num_nodes)._with_labels(self._labels)

    @cached_property
    def _label_column(self) -> Column:
        return import_host_column(self._labels, "labels")

    @cached_property
    def _oriented(self) -> Oriented:
        return self._derive(self._device.kernels.orient)

    @cached_property
    def _adjacency(self) -> Adjacency:
        return self._derive(self._device.kernels.build_adjacency)

    def _derive[Form](self, kernel: Callable[[Any], Form]) -> Form:
        form = kernel(self._native)
        self._device.kernels.finish()  # a later call may find it from another stream
        return form

    @property
    def _degrees(self) -> Array:
        return self._device.arrays.astype(self._native.degrees, INT64)

    def _as_weights(self, held: Array) -> Column:
        with np.errstate(over="ignore"):
            return Column(self._device.arrays.astype(held, self._weight_dtype), self._weight_type)

    @property
    def _weights(self) -> Array:
        return None if self._native.weights is None else self._as_weights(self._native.weights).array

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return self._num_nodes

    @property
    def num_edges(self) -> int:
        """The number of undirected edges."""
        return len(self._native.heads)

    @property
    def edges(self) -> Array:
        """Each edge once, as a sorted (2, E) array with the lower node first. Per-edge results follow this order."""
        return self._pairs(self._native.tails, self._native.heads)

    def _pairs(self, first: Array, second: Array) -> Array:
        pairs = self._device.arrays.create("empty", (2, len(first)))
        pairs[0], pairs[1] = first, second
        return self._device.export(pairs)

    @property
    def weights(self) -> Array:
        """A copy of each edge's weight, or None."""
        weights = self._weights
        return (
            None
            if weights is None
            else self._device.export(self._device.arrays.copy(weights), self._weight_type)
        )

    @property
    def degrees(self) -> Array:
        """Each node's number of neighbours."""
        return self._device.export(self._degrees)

    @property
    def labels(self) -> Array:
        """What each node was called, ascending, as a read-only NumPy array; or None."""
        return None if self._labels is None else self._labels.view()

    def index_of(self, labels: Any) -> Any:
        """Return the node of one label, or the nodes of an array of them. An unknown label is a `ValueError`."""
        if self._labels is None:
            raise ValueError("this graph has no labels: its nodes are the numbers that it was built from")
        nodes = find_labels(self._label_column, labels)
        return int(nodes) if nodes.ndim == 0 else self._device.export(self._device.arrays.receive(nodes))

    def neighbors(self, node: int) -> Array:
        """Return the neighbours of a node, ascending."""
        node = operator.index(node)
        if not 0 <= node < self._num_nodes:
            raise ValueError(f"the node {node} is out of range for {self._num_nodes} nodes")
        begin, end = self._adjacency.offsets[node : node + 2].tolist()
        return self._device.export(self._device.arrays.astype(self._adjacency.neighbors[begin:end], INT64))

    def to_edge_index(self) -> Array:
        """Return each edge in both directions, as a sorted (2, 2E) array."""
        lists = self._adjacency
        return self._pairs(
            self._device.kernels.segment_ids(lists.offsets, len(lists.neighbors)), lists.neighbors
        )

    def to_scipy(self) -> Any:
        """Return the symmetric adjacency matrix as a `scipy.sparse.csr_array`, of the weights or of ones."""
        import scipy.sparse

        device, lists, weights = self._device, self._adjacency, self._weights
        data = (
            np.ones(2 * self.num_edges, INT64)
            if weights is None
            else device.arrays.to_host(device.kernels.take(weights, lists.edge_ids))
        )
        data = data.astype(np.float32) if data.dtype == np.float16 else data  # which SciPy lacks
        parts = (data, device.arrays.to_host(lists.neighbors), device.arrays.to_host(lists.offsets))
        return scipy.sparse.csr_array(parts, shape=(self._num_nodes,) * 2, copy=True)

    def to_networkx(self) -> Any:
        """Return a `networkx.Graph` whose nodes are the labels, if there are any, with a "weight" per edge likewise."""
        import networkx

        to_host, graph = self._device.arrays.to_host, networkx.Graph()
        names = np.arange(self._num_nodes) if self._labels is None else self._labels
        graph.add_nodes_from(names.tolist())
        ends = [names[to_host(end)].tolist() for end in (self._native.tails, self._native.heads)]
        if self._native.weights is None:
            graph.add_edges_from(zip(*ends, strict=True))
        else:
            graph.add_weighted_edges_from(zip(*ends, to_host(self._weights).tolist(), strict=True))
        return graph

    def _parts(self) -> dict[str, Any]:
        to_host, weights = self._device.arrays.to_host, self._weights
        return {
            "src": np.array(to_host(self._native.tails)),
            "dst": np.array(to_host(self._native.heads)),
            "weights": None if weights is None else np.array(to_host(weights)),
            "weight_type": tuple(self._weight_type),
            "num_nodes": self._num_nodes,
            "labels": self._labels,
        }

    def _restore(self, device: Device, **parts: Any) -> None:
        weights = parts["weights"]
        weights = None if weights is None else Column(weights, KeyType(*parts["weight_type"]))
        self._build(device, parts["src"], parts["dst"], weights, parts["num_nodes"], "max")
        self._with_labels(parts["labels"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "parts" in state:
            super().__setstate__(state)
        else:  # format 1 calls the constructor, and then gives the labels
            self._with_labels(state["labels"])

    def __repr__(self) -> str:
        return f"Graph(num_nodes={self._num_nodes}, num_edges={self.num_edges}, device={self.device!r})"


def require_graph(g: Any) -> Device:
    if not isinstance(g, Graph):
        raise TypeError(f"`g` must be a pysetops Graph, not {type(g).__name__}; see as_graph")
    return g._device


def _edge_ends(device: Device, ends: dict[str, Array]) -> tuple[Array, Array]:
    src, dst = (
        as_integers(device, import_vector(device, ids, name).array, name, keep_int32=True)
        for name, ids in ends.items()
    )
    if len(src) != len(dst):
        raise ValueError(f"`{'` and `'.join(ends)}` differ in length: {len(src)} and {len(dst)}")
    return (
        (src, dst)
        if src.dtype == dst.dtype
        else (device.arrays.astype(src, INT64), device.arrays.astype(dst, INT64))
    )


def _node_count(device: Device, src: Array, dst: Array, given: int | None) -> int:
    low, high = device.kernels.id_range(src, dst) if len(src) else (0, -1)
    count = high + 1 if given is None else operator.index(given)
    if low < 0:
        raise ValueError(
            f"the node {low} is out of range: nodes are numbered from 0. For other ids use Graph.from_labels"
        )
    if not 0 <= count < _NODE_LIMIT:
        raise ValueError(
            f"a graph has from 0 to fewer than 2**31 nodes, and {count} is out of range. "
            "For large ids use Graph.from_labels"
        )
    if high >= count:
        raise ValueError(f"the node {high} is out of range for num_nodes={count}")
    device.require_room(count * _BYTES_PER_NODE, f"a graph of {count:,} nodes")
    return count


def _weight_dtypes(dtype: DType, duplicates: str) -> tuple[DType, DType]:
    """The dtype that users get, and the one of 4 or 8 bytes that the kernels hold."""
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"weights must be bool, integers or floats, not {dtype}")
    if dtype.kind == "f":
        return dtype, np.promote_types(dtype, np.float32)
    if dtype == np.uint64:
        return dtype, dtype
    return (INT64, INT64) if duplicates == "sum" else (dtype, np.promote_types(dtype, np.int32))


def _without_nan(device: Device, weights: Array, problem: str) -> Array:
    if device.arrays.dtype(weights).kind == "f" and bool(device.arrays.xp.isnan(weights).any()):
        raise ValueError(f"{problem}, which has no place in the order of the edges")
    return weights
