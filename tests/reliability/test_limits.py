"""Input past a limit is refused quickly and by name, and running out of memory can be survived."""

import resource
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from isolation import in_own_process
from workloads import WORKLOADS, assert_right, inputs_of

import pysetops as ps

MANY = 10**12


@contextmanager
def room_for(size):
    """Lets the process map only `size` more bytes."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def assert_refused(error, words, function, *arguments, **options):
    start = time.process_time()
    with room_for(2**30), pytest.raises(error, match=words):
        function(*arguments, **options)
    assert time.process_time() - start < 5


@in_own_process
def test_stated_limits():
    assert_refused(ValueError, "64 axes", ps.SparseTensor, [[0]] * 65, [1], (2,) * 65)
    assert_refused(ValueError, r"2\*\*63", ps.SparseTensor, [[0]], [1], (2**63,))
    assert_refused(ValueError, r"2\*\*31 nodes", ps.Graph, [0], [2**31 - 1])
    assert_refused(ValueError, r"2\*\*31 nodes", ps.graclus_cluster, [0], [1], num_nodes=MANY)
    assert_refused(ValueError, "threads", ps.set_num_threads, MANY)


@in_own_process
def test_results_larger_than_memory():
    ps.set_num_threads(2)
    keys, zeros = np.arange(10**6), np.zeros(10**6, int)
    column = ps.SparseTensor([keys, zeros], keys, (10**6, 1))
    row = ps.SparseTensor([zeros, keys], keys, (1, 10**6))
    for call in [
        lambda: ps.Graph([0], [2**31 - 2]),
        lambda: ps.join_indices(zeros, zeros),
        lambda: ps.join_indices(zeros[:15_000], zeros[:15_000]),  # fits the machine, but not the cap
        lambda: ps.list_triangles(ps.Graph(*np.triu_indices(1200, 1))),
        lambda: ps.union(*[ps.Ragged(keys, [0, 10**6])] * 2, pairs=(zeros[:300], zeros[:300])),
        lambda: column * row,
        lambda: column + row,
        lambda: ps.SparseTensor([[0]], [1], (MANY,)).to_dense(),
        lambda: ps.intersect(np.broadcast_to(0, MANY), keys),
    ]:
        assert_refused(MemoryError, "[GT]iB", call)
    assert ps.intersect_count(keys, zeros) == 1


@in_own_process
def test_files_that_declare_more_than_they_hold():
    banner = "%%MatrixMarket matrix"
    ps.set_num_threads(1)
    for name, text, read, words in [
        ("entries.mtx", f"{banner} coordinate pattern general\n5 5 {MANY}\n1 2\n", ps.read_graph, "declares"),
        ("nodes.mtx", f"{banner} coordinate pattern general\n{MANY} {MANY} 1\n1 2\n", ps.read_graph, "nodes"),
        ("dense.mtx", f"{banner} array real symmetric\n{MANY} {MANY}\n1\n", ps.read_tensor, "declares"),
        ("lines.graph", f"2000000000 {MANY}\n2\n1\n", ps.read_graph, "declares"),
        ("cells.tns", f"# nnz {MANY}\n1 1 2.0\n", ps.read_tensor, "declares"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            path.write_text(text)
            with pytest.raises(ValueError, match=words):  # first without the cap, to load Arrow
                read(path)
            assert_refused(ValueError, words, read, path)


@in_own_process
def test_out_of_memory_can_be_survived():
    """The room grows until the work fits, so that it fails at one step after another."""
    ps.set_num_threads(1)
    size, failures = 50_000, 0
    for workload in WORKLOADS:
        inputs, room = inputs_of(workload, size), 2**19
        while True:
            try:
                with room_for(room):
                    result = workload(*inputs)
                break
            except MemoryError:
                room, failures = room * 5 // 4, failures + 1
        assert_right(result, workload, size)
    assert failures > len(WORKLOADS)


@in_own_process
def test_work_goes_on_when_no_thread_can_be_started():
    keys = np.arange(100_000)
    ps.set_num_threads(1024)
    with room_for(2**22):  # less than one stack
        assert ps.intersect_count(keys, keys) == len(keys)


@in_own_process
def test_a_sort_loses_no_keys_when_only_one_more_thread_can_start():
    a, b = np.random.default_rng(0).integers(2**62, size=(2, 600_000))
    expected = np.union1d(a, b)
    ps.set_num_threads(8)
    with room_for(2**25 + 2**23 + 2**22):  # the arrays, and one stack and a half
        assert np.array_equal(ps.union1d(a, b), expected)


def peak_bytes(workload, size):
    inputs = inputs_of(workload, size)
    tracemalloc.start()
    try:
        workload(*inputs)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["merges", "joins", "deep_tensors", "matchings"])
def test_memory_grows_in_step_with_the_input(name):
    (workload,) = (workload for workload in WORKLOADS if workload.__name__ == name)
    assert peak_bytes(workload, 500_000) < 13 * peak_bytes(workload, 50_000)
