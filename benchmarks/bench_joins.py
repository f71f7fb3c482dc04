"""Keys as people have them: in any order, as strings, and in several columns."""

import uuid
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch

import pysetops as ps
from inputs import CPU, cpu, gpu, key_pair, native, public_data
from peers import joins as peers
from race import Call


def shuffled_pair(m, n, device=CPU, span=2**62):
    """Distinct keys in any order. Half of the shorter side's are shared."""
    return [side[torch.randperm(len(side), device=device)] for side in key_pair(m, n, span, device)]


def texts(form, keys):
    digits = pa.array(keys % 10**12).cast(pa.string())
    if form == "uuids":
        return pa.array([str(uuid.UUID(int=key * 0x9E3779B97F4A7C15 % 2**128)) for key in keys.tolist()])
    start, end = {"emails": ("user", "@example.org"), "long": ("https://example.org/" + "path/" * 36, "")}[
        form
    ]
    return pc.binary_join_element_wise(start, digits, end, "")


def tables(kind, size):
    size, rng = int(float(size)), np.random.default_rng(0)
    if kind == "lookup":
        table = shuffled_pair(10**5, 10**5)[0].numpy()
        columns = [[rng.choice(table, size)], [table]]
    elif kind == "skewed":
        table = shuffled_pair(size, size)[0].numpy()
        weights = 1 / (np.arange(size) + 50)
        columns = [[rng.choice(table, size, p=weights / weights.sum())], [rng.permutation(table)]]
    elif kind == "repeats":
        columns = [[rng.integers(size // 8, size=size) * 1_000_003] for _ in range(2)]
    else:
        sides = [
            side.numpy() for side in shuffled_pair(size, size, span=4 * size if kind == "dense" else 2**62)
        ]
        if kind == "sorted":
            sides = [np.sort(keys) for keys in sides]
        if kind in ("emails", "uuids", "long"):
            sides = [texts(kind, keys) for keys in sides]
        columns = [
            [keys >> 42, keys & 0xFFFFF]
            if kind == "two"
            else [keys >> 1, keys * 3]
            if kind == "twowide"
            else [keys]
            for keys in sides
        ]
    return [pa.table(side, [f"k{k}" for k in range(len(side))]) for side in columns]


def in_polars(*tables):
    import polars as pl

    return [pl.from_arrow(table) for table in tables]


@pytest.mark.parametrize(
    ("device", "kind", "size", "target"),
    [
        *(cpu("wide", size, target=2) for size in ("1e5", "2e6", "2e7")),
        *(cpu(kind, "2e6", target=2) for kind in ("dense", "lookup", "emails", "uuids", "two")),
        *(cpu(kind, "2e6", target=None) for kind in ("twowide", "skewed", "repeats")),
        cpu("long", "5e5", target=None),
        *(cpu(kind, "100", target=None) for kind in ("wide", "emails", "two")),
    ],
)
def test_any_order(race, device, kind, size, target):
    ours = Call("pysetops", ps.join_indices, in_polars)
    race(
        ours,
        [*peers.polars(), peers.DUCKDB],
        [tables(kind, size)],
        target=target,
        check=peers.assert_same_pairs,
    )


@pytest.mark.parametrize(("device", "how"), [cpu("inner"), cpu("left")])
def test_sorted(race, device, how):
    ours = Call("pysetops", partial(ps.join_indices, how=how), in_polars)
    race(
        ours,
        peers.polars(how, is_sorted=True),
        [tables("sorted", "2e6")],
        target=1,
        check=peers.assert_same_pairs,
    )


@pytest.mark.parametrize(("device", "kind"), [cpu("wide"), cpu("two"), cpu("twowide")])
def test_scratch(race, device, kind):
    a, b = (tuple(column.to_numpy() for column in table.columns) for table in tables(kind, "2e6"))
    result = sum(side.nbytes for side in ps.join_indices(a, b))
    race.record((race.peak_bytes(lambda: ps.join_indices(a, b)) - result) / 4e6, "B/row", limit=32)


@pytest.mark.parametrize(("device", "bits"), [gpu(31), gpu(62)])
def test_gpu_join(race, device, bits):
    keys, table = shuffled_pair(10**7, 10**7, device, 2**bits)
    rows = keys[torch.randint(10**7, (10**8,), device=device)]
    race(ps.join_indices, [peers.TORCH_JOIN], [(rows, table)], target=3)


@pytest.mark.parametrize(
    ("device", "size", "width", "span", "target"),
    [
        cpu("2e6", 3, 1000, target=3),
        cpu("2e6", 3, 2**40, target=3),
        *(gpu("1e7", 3, span, target=10) for span in (256, 10**5)),
        *(gpu("1e6", 10, span, target=10) for span in (4, 1000)),
    ],
)
def test_unique_rows(race, device, size, width, span, target):
    size = int(float(size))
    rows = torch.randint(span, (size, width), device=device)[torch.randint(size, (size,), device=device)]
    ours = partial(ps.unique, return_inverse=device != CPU, axis=0)
    race(
        ours,
        peers.UNIQUE_ROWS if device == CPU else peers.GPU_UNIQUE_ROWS,
        [(native(rows, device),)],
        target=target,
    )


@pytest.mark.parametrize(
    ("device", "operation", "other", "bits"),
    [
        gpu(operation, other, bits)
        for operation in (ps.intersect1d, ps.union1d)
        for other in ("1e7", "1e8")
        for bits in (31, 62)
    ],
)
def test_gpu_sets(race, device, operation, other, bits):
    sides = shuffled_pair(10**8, int(float(other)), device, 2**bits)
    race(operation, peers.GPU_ANY_ORDER[operation.__name__], [sides], target=2)


def clustering_by_networkit(frame):
    import networkit
    import pandas as pd

    networkit.setNumberOfThreads(ps.get_num_threads())
    nodes, names = pd.factorize(pd.concat([frame["from"], frame["to"]]))
    graph = networkit.GraphFromCoo((nodes[: len(frame)], nodes[len(frame) :]), n=len(names))
    return networkit.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()


@pytest.mark.parametrize("device", [cpu()])
def test_named_edges_to_clustering(race, device):
    edges = ps.read_graph(public_data("graphs/email-Enron.txt.gz")).edges
    frame = pa.table([texts("emails", ends * 7919) for ends in edges], ["from", "to"]).to_pandas()
    ours = Call("pysetops", lambda frame: ps.clustering(ps.Graph.from_labels(frame["from"], frame["to"])))
    peer = Call("pandas and NetworKit", clustering_by_networkit, needs="networkit")
    race(
        ours,
        [peer],
        [(frame,)],
        target=3,
        check=lambda x, y: np.testing.assert_allclose(np.sort(x), np.sort(y)),
    )
