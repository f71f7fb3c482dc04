"""Every public function through every array library, from ten items up, on inputs that nothing was tuned to.

Each stands beside what one would write with that library alone, or for graphs with SciPy's or CuPy's matrices.
"""

import importlib
import operator
from functools import partial

import numpy as np
import pytest
import torch

import pysetops as ps
from inputs import CPU, GPU
from peers import graphs, matrices, recipes
from peers.tensors import coalesced
from race import Call
from sweep import close, communities, lend, ratings, sweep, timestamps

pytestmark = pytest.mark.corners


def race_recipe(race, library, ours, name, inputs):
    recipe = Call(library, partial(getattr(recipes, name), importlib.import_module(library)))
    race(ours, [recipe], [inputs], target=1, check=close)


OPERATIONS = ["intersect", "union", "difference", "symmetric_difference", "merge_sorted"]
COUNTS = ["intersect_count", "union_count", "difference_count"]


@sweep([*OPERATIONS, *COUNTS, "intersect_indices", "union_indices", "join_indices"])
def test_sorted(race, device, library, size, name):
    a, b = timestamps(size, device)
    race_recipe(
        race,
        library,
        getattr(ps, name),
        name,
        lend(library, *((a >> 2, b >> 2) if "join" in name else (a, b))),
    )


@sweep(["intersect1d", "union1d", "setdiff1d", "setxor1d", "isin", "unique"])
def test_any_order(race, device, library, size, name):
    sides = [side[torch.randint(len(side), side.shape, device=device)] for side in timestamps(size, device)]
    if name == "unique":
        ours, sides = Call("pysetops", ps.SortedSet, answer=ps.SortedSet.to_array), sides[1:]
    else:
        ours = getattr(ps, name)
    race_recipe(race, library, ours, name, lend(library, *sides))


OPERATORS = {"intersect": operator.and_, "union": operator.or_, "difference": operator.sub}


@sweep(OPERATORS)
def test_sorted_set(race, device, library, size, name):
    ours = Call("pysetops", OPERATORS[name], lambda *sides: map(ps.SortedSet, sides), ps.SortedSet.to_array)
    race_recipe(race, library, ours, name, lend(library, *timestamps(size, device)))


@sweep(["intersect_rows", "union_rows"])
def test_across_rows(race, device, library, size, name):
    torch.manual_seed(1)
    total, rows = int(float(size)), 2 if size == "10" else 40
    present = (
        torch.rand(rows, total // rows, device=device) < torch.linspace(0.8, 1, rows, device=device)[:, None]
    )
    values, offsets = lend(
        library, 7 * present.nonzero()[:, 1], torch.nn.functional.pad(present.sum(1).cumsum(0), (1, 0))
    )
    ours = Call("pysetops", getattr(ps.Ragged, name), lambda *_: [ps.Ragged(values, offsets)])
    race_recipe(race, library, ours, name, (values, rows))


def _checksum(tensor):
    """The sum of the values."""
    if isinstance(tensor, ps.SparseTensor):
        values = tensor.values
    else:
        values = tensor.coalesce().values() if isinstance(tensor, torch.Tensor) else tensor.data
    return float(torch.from_dlpack(values).double().sum())


def _add(a, b):
    return (a + b).coalesce() if isinstance(a, torch.Tensor) else a + b


def _multiply(a, b):
    return a * b if isinstance(a, torch.Tensor) else a.multiply(b)


TENSOR_WORK = {
    "multiply": (operator.mul, _multiply),
    "add": (operator.add, _add),
    "scale": (lambda a, _: 2.0 * a,) * 2,
    "vdot": (ps.vdot, lambda a, b: float(_multiply(a, b).sum())),
}


@sweep(["build", *TENSOR_WORK], on_gpu=["1e7"])
def test_tensor(race, device, library, size, name):
    def their_tensor(coords, values, shape):
        return (
            coalesced(coords, values, shape)
            if library == "torch"
            else matrices.matrix(values, *coords, shape)
        )

    inputs = [(*lend(library, coords, values), shape) for coords, values, shape in ratings(size, device)]
    answer, builders = (
        float if name == "vdot" else _checksum,
        {"pysetops": ps.SparseTensor, library: their_tensor},
    )
    if name == "build":
        ours, peer = (Call(who, build, lambda a, _: a, answer) for who, build in builders.items())
    else:
        ours, peer = (
            Call(who, work, lambda *sides, build=build: [build(*side) for side in sides], answer)
            for (who, build), work in zip(builders.items(), TENSOR_WORK[name], strict=True)
        )
    race(ours, [peer], [inputs], target=1, check=partial(np.testing.assert_allclose, rtol=1e-3))


MEASURES = [
    "triangle_count",
    "node_triangles",
    "edge_triangles",
    "clustering",
    "average_clustering",
    "transitivity",
    "list_triangles",
    "truss_numbers",
]
PAIR_SCORES = ["common_neighbor_count", "jaccard", "adamic_adar"]


@sweep(["build", *MEASURES, *PAIR_SCORES, "k_truss", "coarsen"], on_cpu=["1e6"], on_gpu=["1e7"])
def test_graph(race, device, library, size, name):
    if (device, size, name) == (GPU, "1e7", "truss_numbers"):
        pytest.skip("cuSPARSE runs out of resources")
    src, dst, nodes = communities(size, device)
    holder = "numpy" if device == CPU else "cupy"  # PyTorch has no sparse product to match

    def arguments(library, build):
        ends = lend(library, src, dst)
        if name == "build":
            return *ends, nodes
        more = (
            lend(library, src[src != dst], dst[src != dst])
            if name in PAIR_SCORES
            else [4]
            if name == "k_truss"
            else []
        )
        if name == "coarsen":
            more = lend(library, torch.arange(nodes, device=device) // 2 * 2)
        return build(*ends, nodes), *more

    def our_graph(src, dst, nodes):
        return ps.Graph(src, dst, num_nodes=nodes)

    work = (
        (our_graph, matrices.adjacency) if name == "build" else (getattr(ps, name), getattr(matrices, name))
    )
    ours = Call("pysetops", work[0], partial(arguments, library, our_graph), _edges_if_graph)
    peer = Call(
        "SciPy" if device == CPU else "CuPy",
        work[1],
        partial(arguments, holder, matrices.adjacency),
        _edges_if_graph,
    )
    race(ours, [peer], [()], target=1, check=close)


@sweep(["weighted", "unweighted"], on_cpu=["1e6"], on_gpu=["1e7"])
def test_graclus(race, device, library, size, name):
    src, dst, nodes = communities(size, device)
    u, v = ps.Graph(src, dst).edges
    weights = torch.rand(len(u), device=device) if name == "weighted" else None
    rows = graphs.both_directions(u, v, weights, nodes)
    arrays = [None if array is None else lend(library, array)[0] for array in rows[:3]]
    ours = Call("pysetops", ps.graclus_cluster, lambda *_: (*arrays, nodes))
    inputs = [(u, v, weights, nodes)]
    clusters = torch.from_dlpack(
        race(ours, [graphs.GRACLUS_CLUSTER], inputs, target=1, check=lambda *_: None)
    )
    is_paired = (
        torch.bincount(clusters)[clusters] == 2
    )  # torch_cluster's answer is random, so ours is checked alone
    assert bool((is_paired[u] | is_paired[v]).all())


def _edges_if_graph(result):
    result = getattr(result, "graph", result)
    return result.nnz // 2 if hasattr(result, "nnz") else getattr(result, "num_edges", result)
