"""Objects cannot be reached through the arrays that went in or come out, and pickle as those arrays."""

import io
import pickle
from contextlib import suppress

import numpy as np
import pytest
import torch
from workloads import on_host

import pysetops as ps


def scribble(*arrays):
    for array in arrays:
        with suppress(ValueError):  # read-only
            array[...] = 1


def contents(*objects):
    return [array.tolist() for array in on_host(objects)]


# Each input is already as the object holds it, which is when skipping the copy is tempting.
@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("build", [ps.Graph, ps.Graph.from_labels])
def test_a_graph(backend, build, dtype):
    inputs = [backend.put(column, dtype) for column in ([0, 0, 1, 2], [1, 2, 2, 3], [5, 6, 7, 8])]
    g, clusters = build(*inputs), backend.put(np.arange(4), dtype)
    coarse, node_map = ps.coarsen(g, clusters)

    def outputs():
        own = [g.edges, g.weights, g.degrees, g.neighbors(2), g.to_edge_index()]
        measures = [ps.node_triangles, ps.edge_triangles, ps.truss_numbers, ps.clustering, ps.greedy_matching]
        matrix = g.to_scipy()
        return [*own, *(measure(g) for measure in measures), matrix.data, matrix.indices, matrix.indptr]

    before = contents(g, coarse, outputs())
    scribble(*inputs, clusters, node_map, *outputs(), *([] if g.labels is None else [g.labels]))
    assert contents(g, coarse, outputs()) == before


@pytest.mark.parametrize("step", [1, 1000], ids=["bitmap", "array"])
def test_a_sorted_set(backend, step):
    keys, none = backend.put(np.arange(5) * step), backend.put([], np.int64)
    s = ps.SortedSet(keys)
    derived = [ps.SortedSet(s), s | ps.SortedSet(none), s & s]
    scribble(
        keys,
        s.to_array(),
        np.asarray(s),
        ps.union(s, none),
        ps.intersect(s, s, s),
        s.__getstate__()["parts"]["keys"],
    )
    scribble(ps.union1d(s.to_array(), none), *(other.to_array() for other in derived))
    assert contents(s, derived) == [list(range(0, 5 * step, step))] * 4


@pytest.mark.parametrize("shape", [(9,), (2**62, 2**62)])
def test_a_sparse_tensor(backend, shape):
    coords, values = backend.put([[0, 2, 5]] * len(shape)), backend.put([2.0, 3.0, 4.0])
    t = ps.SparseTensor(coords, values, shape)
    before, matrix = contents(t, t * t), t.to_scipy()
    scribble(coords, values, t.coords, t.values, (1 * t).coords, matrix.data, *matrix.coords)
    if len(shape) == 1:
        scribble(t.to_dense(), t.to_torch().values(), t.to_torch().indices())
    assert contents(t, t * t) == before


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy, lambda x: torch.from_numpy(x).to_sparse()])
def test_a_converted_tensor(convert):
    source = convert(np.array([2.0, 3.0]))
    t = ps.as_sparse_tensor(source)
    scribble(*([source.values(), source.indices()] if getattr(source, "is_sparse", False) else [source]))
    assert contents(t) == [[[0, 1]], [2, 3]]


def test_the_offsets_of_a_batch(backend):
    offsets = backend.put([0, 2, 5])
    r = ps.Ragged(backend.put([1, 2, 1, 2, 3]), offsets)
    both = ps.intersect(r, r)
    scribble(offsets, r.offsets, both.offsets)
    assert contents(r, both) == [[1, 2, 1, 2, 3], [0, 2, 5]] * 2


class Recorder(pickle.Unpickler):
    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.names = set()

    def find_class(self, module, name):
        if module.partition(".")[0] not in ("numpy", "torch", "cupy", "collections"):
            self.names.add(f"{module}.{name}")
        return super().find_class(module, name)


def used_graph(put):
    g = ps.Graph.from_labels(put([7, 8, 9]), put([8, 9, 7]), put([0.5, 1.5, 2.5]))
    ps.truss_numbers(g)
    return g


# Old pickles name these places, so each class must stay importable from its own.
PICKLED = {
    "pysetops.graphs.graph.Graph": used_graph,
    "pysetops.sets.sorted_set.SortedSet": lambda put: ps.SortedSet(put([3, 1, 2])),
    "pysetops.sets.ragged.Ragged": lambda put: ps.Ragged(put([1, 2, 1]), put([0, 2, 3])),
    "pysetops.tensors.tensor.SparseTensor": lambda put: ps.SparseTensor(
        put([[4], [5]]), put([2.5]), (2**40,) * 2
    ),
}


@pytest.mark.parametrize("name", PICKLED)
def test_a_pickle_names_only_the_public_class(backend, name):
    original = PICKLED[name](backend.put)
    reader = Recorder(pickle.dumps(original))
    copy = reader.load()
    assert reader.names == {name}
    assert (contents(copy), copy.device) == (contents(original), backend.device)
