"""The sweep for slow corners, over what brings data in and out: conversions, files and commands."""

import importlib
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.io
import torch

import pysetops as ps
from inputs import CPU, scratch, write_lines
from peers import matrices, output_of, recipes
from peers.programs import pysetops_command
from peers.tensors import coalesced
from race import Call
from sweep import close, communities, lend, ratings, sweep, timestamps

pytestmark = pytest.mark.corners


def _as_graph(_library, src, dst, nodes):
    def symmetric(matrix):
        entries = matrix.tocoo()
        return matrices.adjacency(entries.row, entries.col, nodes).nnz // 2

    holder = "cupy" if src.is_cuda else "numpy"
    matrix = matrices.matrix(*lend(holder, torch.ones_like(src).double(), src, dst), (nodes, nodes))
    return lambda: ps.as_graph(matrix).num_edges, partial(symmetric, matrix)


def _to_edge_index(library, src, dst, nodes):
    lib = importlib.import_module(library)
    g = ps.Graph(*lend(library, src, dst), num_nodes=nodes)
    u, v = g.edges

    def ours():
        vars(g).pop("_adjacency", None)  # or only the first call would build the lists
        return g.to_edge_index()

    def both_ways():
        codes = recipes.sort(lib, lib.concatenate([u * nodes + v, v * nodes + u]))
        return lib.stack([codes // nodes, codes % nodes])

    return ours, both_ways


GRAPH_CONVERSIONS = {"as_graph": _as_graph, "to_edge_index": _to_edge_index}


@sweep(GRAPH_CONVERSIONS, on_cpu=["1e6"], on_gpu=["1e7"])
def test_graph_conversion(race, device, library, size, name):
    ours, theirs = GRAPH_CONVERSIONS[name](library, *communities(size, device))
    race(ours, [Call(library, theirs)], [()], target=1, check=close)


@sweep(["as_sparse_tensor", "to_dense"], on_gpu=["1e7"])
def test_tensor_conversion(race, device, library, size, name):
    torch.manual_seed(1)
    side = round(float(size) ** 0.5)
    (dense,) = lend(library, (torch.rand(side, side, device=device) - 0.8).relu())
    convert = torch.Tensor.to_sparse if library == "torch" else matrices.from_dense
    if name == "to_dense":
        ours = Call("pysetops", ps.SparseTensor.to_dense, lambda dense: [ps.as_sparse_tensor(dense)])
        peer = Call(library, _dense, lambda dense: [convert(dense)])
    else:
        ours, peer = (
            Call("pysetops", ps.as_sparse_tensor, answer=_dense),
            Call(library, convert, answer=_dense),
        )
    race(ours, [peer], [(dense,)], target=1, check=close)


def _dense(tensor):
    return tensor.toarray() if hasattr(tensor, "toarray") else tensor.to_dense()


def on_files(names):
    cases = [(size, name) for size in ("10", "1e3", "1e5", "1e7") for name in names]
    return pytest.mark.parametrize(
        ("size", "name"),
        [pytest.param(*case, id="cpu-file-{}-{}".format(*case), marks=pytest.mark.cpu) for case in cases],
    )


def _read_columns(path):
    return pd.read_csv(path, sep=" ", header=None, engine="pyarrow").to_numpy().T


def _read_graph(path):
    ends = _read_columns(path)
    return matrices.adjacency(*ends, ends.max() + 1).nnz // 2


def _matrix_file(name, coords, values, shape):
    path = scratch(f"{name}.mtx")
    ps.write_tensor(ps.SparseTensor(coords.numpy(), values.double().numpy(), shape), path)
    return path


def _edge_file(size):
    return write_lines(scratch("edges.txt"), [ends.numpy() for ends in communities(size, CPU)[:2]])


def _key_files(size):
    return [
        write_lines(scratch(f"{name}.txt"), [keys.numpy()])
        for name, keys in zip("ab", timestamps(size, CPU), strict=True)
    ]


READERS = {
    "read_keys": (lambda size: _key_files(size)[1], ps.read_keys, lambda path: _read_columns(path)[0]),
    "read_graph": (_edge_file, lambda path: ps.read_graph(path).num_edges, _read_graph),
    "read_tensor": (
        lambda size: _matrix_file("a", *ratings(size, CPU)[0]),
        lambda path: ps.read_tensor(path).nnz,
        lambda path: scipy.io.mmread(path).tocsr().nnz,
    ),
}


@on_files(READERS)
def test_read(race, size, name):
    write, ours, theirs = READERS[name]
    race(
        ours, [Call("pandas or SciPy", theirs)], [(write(size),)], target=0.9 if name == "read_tensor" else 1
    )


def _named_edges(path):
    g = ps.read_graph(path)
    return g.labels[g.edges]


def _write_columns(columns, path):
    pd.DataFrame(np.atleast_2d(columns).T).to_csv(path, sep=" ", header=False, index=False)


@on_files(["write_keys", "write_graph", "write_tensor"])
def test_write(race, size, name):
    path, write, read = scratch("written.txt"), _write_columns, _read_columns
    if name == "write_keys":
        ours = theirs = timestamps(size, CPU)[1].numpy()
    elif name == "write_graph":
        ours = ps.Graph.from_labels(*(ends.numpy() for ends in communities(size, CPU)[:2]))
        theirs, read = ours.labels[ours.edges], _named_edges
    else:
        ours = ps.as_sparse_tensor(coalesced(*ratings(size, CPU)[0]).double())
        theirs, path, read = ours.to_scipy(), scratch("written.mtx"), lambda path: scipy.io.mmread(path).data
        write = lambda matrix, path: scipy.io.mmwrite(path, matrix)  # noqa: E731
    calls = [
        Call(who, partial(run, data, path), answer=lambda _: read(path))
        for who, run, data in [("pysetops", getattr(ps, name), ours), ("pandas or SciPy", write, theirs)]
    ]
    race(calls[0], calls[1:], [()], target=1)


SHELL = {
    "intersect": 'comm -12 <(sort -u "$0") <(sort -u "$1") | wc -l',
    "union": 'sort -u "$0" "$1" | wc -l',
    "difference": 'comm -23 <(sort -u "$0") <(sort -u "$1") | wc -l',
}
SCRIPTS = {
    "triangles": """import sys, networkit as nk
g = nk.graphio.EdgeListReader(" ", 0).read(sys.argv[1]); g.removeSelfLoops(); g.indexEdges()
print(round(sum(nk.sparsification.TriangleEdgeScore(g).run().scores()) / 3))""",
    "multiply": """import sys, scipy.io as io
io.mmwrite(sys.argv[3], io.mmread(sys.argv[1]).multiply(io.mmread(sys.argv[2])))""",
}


@on_files([*SHELL, *SCRIPTS])
def test_command(race, size, name):
    out, answer = scratch("product.mtx"), int
    if name in SHELL:
        files, options, peer = (
            _key_files(size),
            ["--count"],
            partial(output_of, "bash", "-c", SHELL[name], LC_ALL="C"),
        )
    elif name == "triangles":
        files, options, peer = [_edge_file(size)], [], partial(output_of, sys.executable, "-c", SCRIPTS[name])
    else:
        files = [_matrix_file(side, *parts) for side, parts in zip("ab", ratings(size, CPU), strict=True)]
        options, answer = ["-o", out], lambda _: scipy.io.mminfo(out)[2]
        peer = lambda *files: output_of(sys.executable, "-c", SCRIPTS[name], *files, out)  # noqa: E731
    ours = Call("pysetops", lambda *files: pysetops_command(name, *files, *options), answer=answer)
    race(ours, [Call("the shell, or a script", peer, answer=answer)], [files], target=1)
