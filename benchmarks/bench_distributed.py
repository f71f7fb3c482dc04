"""Dask clusters of worker processes on this machine. The cases have no marker, so `-m` leaves them out."""

import logging
import statistics
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import pysetops as ps
from pysetops.graphs import generate

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
psd = pytest.importorskip("pysetops.distributed")

KEYS = 10**8
SCALE = 22
SMALL_MEMORY = 340 * 2**20  # a third of R-MAT 22 as int64 pairs

pytestmark = pytest.mark.usefixtures("race")  # which puts a case's row in the table


@contextmanager
def cluster(workers, memory):
    local = distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=memory,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its health page, on any free port
        silence_logs=logging.ERROR,
    )
    with local, distributed.Client(local) as client:
        client.run(exec, "import pysetops.distributed")  # or the first timed call would
        yield client


def held(collection):
    collection = collection.persist()
    distributed.wait(collection)
    return collection


def timed(call, runs=1):
    """The median seconds, and the last result."""
    stored = distributed.get_client().who_has
    seconds, inputs = [], stored().keys()
    for _ in range(runs):
        result = None
        while stored().keys() - inputs:  # or Dask would hand back the result of the run before
            time.sleep(0.05)
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def sorted_keys(side, chunks):
    """One of each two numbers, by a hash: the two sides share half their keys."""

    def pick(pairs):
        mixed = (pairs.view(np.uint64) + np.uint64(side << 40)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        return 2 * pairs + (mixed >> np.uint64(63)).view(np.int64)

    return da.arange(KEYS, chunks=KEYS // chunks + 1).map_blocks(pick)


def as_index(keys):
    return keys.to_dask_dataframe("key").to_frame().set_index("key", sorted=True)


@pytest.fixture(scope="module")
def rmat(tmp_path_factory):
    """The edges as files that workers read, and their triangles."""
    src, dst = generate.rmat(SCALE)
    folder = tmp_path_factory.mktemp("rmat")
    for number, ends in enumerate(zip(np.array_split(src, 128), np.array_split(dst, 128), strict=True)):
        np.save(folder / f"{number}.npy", np.stack(ends, axis=1))
    yield partial(read_edges, folder, len(src)), ps.triangle_count(ps.Graph(src, dst))
    for path in folder.iterdir():
        path.unlink()


def read_edges(folder, rows, chunks):
    def read(block_id):
        numbers = np.split(np.arange(128), chunks)[block_id[0]]
        return np.concatenate([np.load(folder / f"{number}.npy") for number in numbers])

    return da.map_blocks(read, chunks=((rows // chunks,) * chunks, (2,)), meta=np.empty((0, 2), np.int64))


def within_memory(row, call, size):
    assert size >= 3 * SMALL_MEMORY
    with cluster(2, SMALL_MEMORY) as client:
        before = set(client.nthreads())
        row.ours, result = timed(call)
        assert set(client.nthreads()) == before, "a worker ran out of memory"
    row.note = f"{size / SMALL_MEMORY:.1f} times a worker's limit"
    return result


def test_keys_beyond_memory(row):
    a, b = sorted_keys(0, 100), sorted_keys(1, 130)
    total = within_memory(row, lambda: psd.intersect(a, b).sum().compute(), a.nbytes + b.nbytes)
    assert total == ps.intersect(a.compute(), b.compute()).sum()


def test_graph_beyond_memory(row, rmat):
    read, expected = rmat
    edges = read(chunks=128)
    assert within_memory(row, lambda: psd.triangle_count(edges), edges.nbytes) == expected


@pytest.mark.parametrize("chunks", [(8, 8), (8, 11)], ids=["alike", "unlike"])
def test_intersect_1e8(row, chunks):
    with cluster(2, "6GiB"):
        a, b = (held(sorted_keys(side, count)) for side, count in enumerate(chunks))
        row.ours, ours = timed(lambda: held(psd.intersect(a, b)), runs=5)
        answer = ours.sum().compute()
        left, right = (held(as_index(keys)) for keys in (a, b))
        merge = partial(left.merge, right, left_index=True, right_index=True)
        row.peers["dask merge"], theirs = timed(lambda: held(merge()), runs=5)
        assert theirs.index.to_dask_array().sum().compute() == answer
    row.target = 5


def test_triangles_on_8_workers(row, rmat):
    read, expected = rmat
    seconds, colors = {}, {}
    for workers in (1, 8):
        with cluster(workers, "4GiB"):
            edges = held(read(chunks=16))
            seconds[workers], count = timed(partial(psd.triangle_count, edges))
            colors[workers] = psd._triangles.ColoredGraph(edges).colors
        assert count == expected
    row.ours, row.peers["1 worker"], row.target = seconds[8], seconds[1], 5
    row.note = f"{colors[8]} colours against {colors[1]}"
