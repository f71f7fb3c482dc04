"""A Graph is the simple undirected graph of its input, and cannot change afterwards."""

import contextlib
import pickle

import numpy as np
import pytest
from graph_checks import SHAPES, contents, edges_of, graph_on, integers, large_graph, twin_of
from hypothesis import given
from hypothesis import strategies as st
from strategies import edge_lists, extremes, rngs, small_values, splits

import pysetops as ps
from pysetops import reference


@given(edges=edge_lists(), dtype=st.sampled_from(["int64", "int32", "uint8", "uint64"]), split=splits)
def test_without_weights(backend, edges, dtype, split):
    src, dst, num_nodes = edges
    for size in (num_nodes, None):
        expect = contents(twin_of(src, dst, None, size)) | {"labels": None, "device": backend.device}
        backend.check(ps.Graph, src.astype(dtype), dst.astype(dtype), None, size, expect=expect, **split)


@pytest.mark.parametrize("duplicates", ["max", "min", "sum"])
@given(edges=edge_lists(30), rng=rngs, split=splits)
def test_repeated_edges(backend, duplicates, edges, rng, split):
    src, dst, num_nodes = edges
    dtype = np.dtype(rng.choice(["bool", "int8", "int64", "uint64", "float16", "float32", "float64"]))
    summed = duplicates == "sum"
    weights = small_values(rng, dtype, len(src)) if summed else rng.choice(extremes(dtype), len(src))
    widened = summed and dtype.kind != "f" and dtype.itemsize < 8
    expect = contents(twin_of(src, dst, weights, num_nodes, duplicates), np.int64 if widened else dtype)

    def build(*arrays):
        return ps.Graph(*arrays, num_nodes=num_nodes, duplicates=duplicates)

    backend.check(build, src, dst, weights, expect=expect, rtol=0, **split)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint32"])
def test_summed_narrow_weights_do_not_wrap(backend, dtype):
    largest = extremes(dtype)[-1]
    g = graph_on(backend, [0, 1, 0], [1, 0, 1], np.full(3, largest), duplicates="sum")
    backend.assert_same(g.weights, np.array([3 * int(largest)]))


@pytest.mark.parametrize("shape", SHAPES)
def test_large_graphs_equal_scipy(backend, shape):
    src, dst, upper = large_graph(shape)
    expect = {"edges": edges_of(upper), "degrees": (upper + upper.T).sum(axis=0)}
    backend.assert_same(graph_on(backend, src, dst), expect)


@pytest.mark.parametrize(
    ("duplicates", "settle"), [("max", np.maximum), ("min", np.minimum), ("sum", np.add)]
)
def test_many_repeated_weights(backend, duplicates, settle):
    src, dst, _ = large_graph("rmat")
    src, dst = (np.append(ends, np.full(40_000, end)) for ends, end in [(src, 5), (dst, 3)])
    weights = np.random.default_rng(21).integers(-99, 99, len(src)).astype(np.float32)
    keys = (np.minimum(src, dst) * 2**32 + np.maximum(src, dst))[src != dst]
    order = np.argsort(keys)
    settled = settle.reduceat(weights[src != dst][order], np.unique(keys[order], return_index=True)[1])
    backend.assert_same(graph_on(backend, src, dst, weights, duplicates=duplicates).weights, settled)


def test_every_number_of_repeats_is_summed(backend):
    repeats = np.arange(1, 600)
    dst = np.repeat(repeats, repeats)
    g = graph_on(backend, 0 * dst, dst, np.ones_like(dst), duplicates="sum")
    backend.assert_same(g.weights, repeats)


@given(edges=edge_lists(15))
def test_neighbors(backend, edges):
    src, dst, num_nodes = edges
    g = graph_on(backend, src, dst, num_nodes=num_nodes)
    for u, neighbors in enumerate(twin_of(src, dst, None, num_nodes)):
        backend.assert_same(g.neighbors(u), integers(sorted(neighbors)))


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@given(edges=edge_lists(20), rng=rngs)
def test_64_bit_labels(backend, host, dtype, edges, rng):
    ids = rng.permutation(np.append(extremes(dtype), np.frombuffer(rng.bytes(8 * 25), dtype)))
    src, dst, weights = ids[edges[0]], ids[edges[1]], rng.random(len(edges[0]))
    twin, labels = reference.graph_from_labels(src.tolist(), dst.tolist(), weights.tolist())
    g = ps.Graph.from_labels(*map(backend.put, (src, dst, weights)))
    backend.assert_same(g, contents(twin, np.float64))
    assert host.get(g.labels).tolist() == labels
    assert g.index_of(src).tolist() == [labels.index(label) for label in src.tolist()]


@pytest.mark.parametrize("form", [list, np.array, lambda names: np.array(names, object)])
def test_string_labels(form):
    g = ps.Graph.from_labels(form(["pear", "fig", "é", "solo"]), form(["fig", "apple pie", "fig", "solo"]))
    assert g.labels.tolist() == ["apple pie", "fig", "pear", "solo", "é"]
    assert g.edges.T.tolist() == [[0, 1], [1, 2], [1, 4]]
    assert g.index_of(["é", "fig"]).tolist() == [4, 1]


def test_labels_of_two_dtypes_stay_exact():
    g = ps.Graph.from_labels(np.array([2**53 + 1, -1]), np.array([2**53, 2**53], np.uint64))
    assert g.labels.tolist() == [-1, 2**53, 2**53 + 1]
    assert g.index_of(np.array([2**53 + 1], np.uint64)).tolist() == [2]


def test_lists_of_unsigned_labels_need_not_each_have_a_large_one():
    assert ps.Graph.from_labels([2**63 + 1, 1], [2, 3]).labels.tolist() == [1, 2, 3, 2**63 + 1]


@pytest.mark.parametrize(("src", "dst"), [([1, "1"], ["a", "b"]), ([1], ["1"]), ([0.5], [1.5])], ids=str)
def test_labels_are_all_integers_or_all_strings(src, dst):
    with pytest.raises(TypeError):
        ps.Graph.from_labels(src, dst)


@pytest.mark.parametrize("label", [6, 8, 100])
def test_an_unknown_label_is_refused(label):
    with pytest.raises(ValueError, match=str(label)):
        ps.Graph.from_labels([7], [9]).index_of([7, label])


@pytest.mark.parametrize(
    ("src", "dst", "options"),
    [
        ([0, -1], [1, 2], {}),
        ([0, 1], [1, -(2**32)], {"num_nodes": 3}),
        ([0, 3], [1, 2], {"num_nodes": 3}),
        ([0, 3], [1, 3], {"num_nodes": 3}),
        ([0, 1], [1, 2**32], {"num_nodes": 3}),
        ([0], [2**31], {}),
        ([0], [1], {"num_nodes": 2**31}),
        ([], [], {"num_nodes": -1}),
        ([0, 1], [1], {}),
        ([[0, 1]], [[1, 2]], {}),
        ([0, 1], [1, 2], {"weights": [1.0]}),
        ([0], [1], {"weights": [1.0], "duplicates": "mean"}),
    ],
    ids=str,
)
def test_wrong_values_are_refused(backend, src, dst, options):
    with pytest.raises(ValueError, match=r"src|dst|node|weights|duplicates"):
        graph_on(backend, src, dst, **options)


@pytest.mark.parametrize(
    "arguments", [([0.5], [1]), (["a"], ["b"]), ([0], [1], [1j]), ([0], [1], ["x"]), (None, None)], ids=str
)
def test_wrong_types_are_refused(arguments):
    with pytest.raises(TypeError):
        ps.Graph(*arguments)


@pytest.mark.parametrize("node", [-1, 3])
def test_neighbors_of_no_node_are_refused(node):
    with pytest.raises(ValueError, match=str(node)):
        ps.Graph([0, 1], [1, 2]).neighbors(node)


TRIANGLE = [0, 0, 1], [1, 2, 2], [1.0, 2.0, 3.0]
TRIANGLE_CONTENTS = contents(reference.graph(*TRIANGLE), np.float64)


def test_a_graph_is_immutable(backend):
    arrays = [backend.put(values) for values in TRIANGLE]
    g = ps.Graph(*arrays)
    for array in (*arrays, g.edges, g.weights, g.degrees, g.neighbors(0), g.to_edge_index()):
        with contextlib.suppress(ValueError):
            array[...] = 0
    with pytest.raises(AttributeError):
        g.num_nodes = 7
    backend.assert_same(g, TRIANGLE_CONTENTS)
    assert (ps.triangle_count(g), g.neighbors(0).tolist()) == (1, [1, 2])
    assert ps.greedy_matching(g).tolist() == [-1, 2, 1]


def test_pickling(backend):
    g = ps.Graph.from_labels(*map(backend.put, TRIANGLE))
    assert ps.triangle_count(g) == 1
    copy = pickle.loads(pickle.dumps(g))
    backend.assert_same(copy, TRIANGLE_CONTENTS)
    assert (ps.triangle_count(copy), copy.labels.tolist()) == (1, [0, 1, 2])


def test_moving(backend):
    there = ps.Graph.from_labels(*TRIANGLE).to(backend.device)
    back = ps.Graph.from_labels(*map(backend.put, TRIANGLE)).to("cpu")
    assert (there.device, back.device) == (backend.device, "cpu")
    for g in (there, back):
        assert (ps.triangle_count(g), g.weights.tolist(), g.labels.tolist()) == (1, TRIANGLE[2], [0, 1, 2])
    with pytest.raises(ValueError, match="device"):
        back.to("abacus")


@pytest.mark.parametrize(("dtype", "weight"), [("int64", 2**62), ("int64", -(2**62) - 1), ("uint64", 2**63)])
def test_a_sum_of_weights_never_wraps(backend, dtype, weight):
    ends, weights = [backend.put([0, 1]), backend.put([1, 0])], backend.put([weight, weight], dtype)
    with pytest.raises(ValueError, match=f"does not fit {dtype}"):
        ps.Graph(*ends, weights, duplicates="sum")
    fits = ps.Graph(*ends, backend.put([weight, weight // 4], dtype), duplicates="sum")
    assert backend.get(fits.weights).tolist() == [weight + weight // 4]


@pytest.mark.parametrize("hub", range(1021, 1026))
def test_a_long_list_where_two_runs_of_nodes_meet(backend, hub):
    """A CPU finds where the lists start for 1,024 nodes at a time."""
    g = ps.Graph(backend.put(np.full(40_000, hub)), backend.put(np.arange(2000, 42_000)))
    backend.assert_same(g.degrees, np.bincount([hub] * 40_000 + [*range(2000, 42_000)]))
