"""Inputs that change during a call may give any answer or a ValueError, and nothing worse.

A stray read or write shows for certain only under AddressSanitizer, which `.ci/sanitize` runs these with.
"""

import sys
import threading
import time
from contextlib import suppress
from itertools import count, cycle

import numpy as np
import pytest
from interception import before_each_kernel
from isolation import in_own_process
from workloads import ON_SORTED_KEYS, WORKLOADS, assert_right, inputs_of, on_host

import pysetops as ps
from pysetops._kernels import forced, instruction_sets

NAMED = {workload.__name__: workload for workload in WORKLOADS}


def spoilt(rng, array):
    """Versions of an array: shuffled, one step out of its range, and with a few items far out of it."""
    wild = array.copy()
    ends = (
        [np.nan, -np.inf]
        if array.dtype.kind == "f"
        else [np.iinfo(array.dtype).min, np.iinfo(array.dtype).max]
    )
    wild.flat[rng.integers(array.size, size=6)] = ends * 3
    return [rng.permuted(array, axis=-1), array + 1, wild]


def attempt(workload, inputs, promise):
    options = {"assume_sorted": promise} if workload in ON_SORTED_KEYS else {}
    with suppress(ValueError), np.errstate(all="ignore"):
        on_host(workload(*inputs, **options))


def change_between_kernels(workload, rng):
    """Before each kernel in turn, so that every check made in Python is out of date once."""
    given = inputs_of(workload, 300)
    versions = list(zip(*(spoilt(rng, array) for array in given), strict=True))
    inputs, version, countdown = [], None, 0

    def change(_):
        nonlocal countdown
        if countdown == 0:
            for array, contents in zip(inputs, version, strict=True):
                array[...] = contents
        countdown -= 1

    with before_each_kernel(change):
        for step in count():
            for version in versions:  # noqa: B007
                inputs, countdown = [array.copy() for array in given], step
                attempt(workload, inputs, step % 2 == 0)
            if countdown >= 0:
                break


def change_from_a_thread(workload, rng, size, dtype, grain):
    inputs, done = inputs_of(workload, size, dtype), threading.Event()
    changes = [(array, spoilt(rng, array), array.copy()) for array in inputs]

    def change():
        while not done.is_set():
            array, versions, original = changes[rng.integers(len(changes))]
            array[...] = versions[rng.integers(len(versions))]
            array[...] = original

    thread = threading.Thread(target=change)
    thread.start()
    try:
        end = time.monotonic() + 0.15
        for isa, promise in cycle(
            [(isa, promise) for isa in instruction_sets() for promise in (True, False)]
        ):
            with forced(isa=isa, threads=2, grain=grain):
                attempt(workload, inputs, promise)
            if time.monotonic() > end:
                break
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("name", NAMED)
@in_own_process
def test_inputs_that_change(name):
    workload, rng = NAMED[name], np.random.default_rng(0)
    sys.setswitchinterval(1e-5)
    change_between_kernels(workload, rng)
    change_from_a_thread(workload, rng, 3000, "int32", 200)
    change_from_a_thread(workload, rng, 50_000, "float64", None)
    assert_right(workload(*inputs_of(workload, 300)), workload, 300)


def test_a_graph_holds_only_its_nodes_although_ids_change_after_their_check():
    src, dst = np.arange(4), np.arange(1, 5)

    def change(kernel):
        if kernel == "build_graph":
            src[0], dst[1] = 6, 5

    with before_each_kernel(change):
        assert ps.Graph(src, dst).edges.tolist() == [[2, 3], [3, 4]]


def test_values_that_shrink_under_their_offsets_end_the_rows(torch_backend):
    """A batch shares its values, and a tensor's length can be changed."""
    r = ps.Ragged(torch_backend.put(np.arange(100_000)), torch_backend.put([0, 10, 50_000, 100_000]))
    r.values.resize_(20)
    assert ps.union(r, r).values.tolist() == r.union_rows().tolist() == list(range(20))
