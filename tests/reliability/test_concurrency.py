"""Python threads, forks, data loaders, Ctrl-C and the end of the interpreter."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from isolation import in_own_process
from workloads import WORKLOADS, answer, assert_right, inputs_of, merges, on_host

import pysetops as ps
from pysetops._kernels import forced

SIZE = 3000


def check(workload):
    assert_right(workload(*inputs_of(workload, SIZE)), workload, SIZE)
    return True


def learn_answers():
    for workload in WORKLOADS:
        answer(workload, SIZE)


def test_many_threads_while_the_size_of_the_pool_changes():
    def resize_and_check(number, workload):
        ps.set_num_threads(1 + number % 5)
        check(workload)

    learn_answers()
    with forced(threads=3, grain=200), ThreadPoolExecutor(16) as pool:
        list(pool.map(resize_and_check, range(1000), WORKLOADS * 4))


def test_threads_share_a_graph_that_is_not_yet_prepared(backend):
    ends = [backend.put(side) for side in np.random.default_rng(0).integers(300, size=(2, 9000))]
    measures = [ps.truss_numbers, ps.node_triangles, ps.Graph.to_edge_index, ps.greedy_matching] * 2
    expected, shared = [backend.get(measure(ps.Graph(*ends))) for measure in measures], ps.Graph(*ends)
    with forced(threads=2, grain=200), ThreadPoolExecutor(len(measures)) as pool:
        results = list(pool.map(lambda measure: measure(shared), measures))
    for result, answer_alone in zip(results, expected, strict=True):
        backend.assert_same(result, answer_alone)


def keep_busy():
    """Starts a thread that is nearly always inside a kernel, and has the pool."""
    keys, started = np.arange(1_000_000), threading.Event()

    def work():
        while ps.intersect_count(keys, keys):
            started.set()

    threading.Thread(target=work, daemon=True).start()
    started.wait()


@in_own_process
def test_a_fork_while_another_thread_has_the_pool():
    learn_answers()
    ps.set_num_threads(3)
    keep_busy()
    for workload in WORKLOADS[::3]:
        if os.fork() == 0:
            signal.alarm(60)
            with forced(grain=200):
                check(workload)
                check(merges)
            has_own_workers = len(os.listdir("/proc/self/task")) == 3
            os._exit(0 if has_own_workers else 1)
        assert os.wait()[1] == 0
    os._exit(0)


@in_own_process
def test_the_interpreter_can_end_while_a_thread_is_in_a_kernel():
    class SlowToFree:
        def __del__(self, sleep=time.sleep):
            sleep(0.3)  # long enough for the thread to come back for Python's lock

    keep_busy()
    vars(__import__("__main__"))["last"] = SlowToFree()


@in_own_process
def test_data_loader_workers():
    from torch.utils.data import DataLoader

    learn_answers()
    with forced(threads=3, grain=200):
        check(merges)  # the workers are forked from a process whose pool has started
        options = {"num_workers": 2, "multiprocessing_context": "fork", "timeout": 60}
        loader = DataLoader(WORKLOADS, batch_size=None, collate_fn=check, **options)
        assert list(loader) == [True] * len(WORKLOADS)


def test_a_thread_can_sort_after_the_main_thread_has_ended():
    """The keys are sparse, since dense ones go into a bitmap unsorted."""
    script = """import threading, numpy, pysetops
pysetops.set_num_threads(2)
def late():
    threading.main_thread().join()
    print(len(pysetops.union1d(1000 * numpy.arange(10**6), [1000])))
threading.Thread(target=late).start()"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1000000\n"


def long_batch():
    row, pairs = ps.Ragged(np.arange(1_000_000), [0, 1_000_000]), np.zeros(30_000, int)
    return partial(ps.intersect_count, row, row, pairs=(pairs, pairs))


def long_scores():
    leaves, pairs = np.arange(100_000), np.zeros(200_000, int)
    g = ps.Graph(leaves % 2, leaves // 2 + 2)
    return partial(ps.jaccard, g, pairs, pairs + 1)


def long_truss():
    return partial(ps.truss_numbers, ps.Graph(*np.random.default_rng(0).integers(2500, size=(2, 1_500_000))))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("prepare", [long_batch, long_scores, long_truss])
def test_ctrl_c_stops_a_long_call_within_a_second(prepare, threads):
    """Each call takes many seconds. The timer counts processor time, as does the limit, so load has no say."""
    call, before = prepare(), signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with forced(threads=threads):
            start = time.thread_time()
            signal.setitimer(signal.ITIMER_PROF, 0.2)
            with pytest.raises(KeyboardInterrupt):
                on_host(call())
            assert time.thread_time() - start < 1.2
            check(merges)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
