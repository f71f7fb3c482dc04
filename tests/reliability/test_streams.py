"""Sharing a GPU: with work on other streams, with other threads and processes, and with too little memory."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch
from workloads import WORKLOADS, answer, assert_right, inputs_of, merges

import pysetops as ps

SIZE = 100_000
each_workload = pytest.mark.parametrize("workload", WORKLOADS)


def occupy(stream, cycles=200_000_000):
    """Keeps a stream busy, by default for about a tenth of a second."""
    with torch.cuda.stream(stream):
        torch.cuda._sleep(cycles)


@contextmanager
def side_stream(library):
    """Makes current a stream that the default one is not ordered with. Gives PyTorch's handle on it."""
    if library == "torch":
        stream = torch.cuda.Stream()
        current = torch.cuda.stream(stream)
    else:
        current = pytest.importorskip("cupy").cuda.Stream(non_blocking=True)
        stream = torch.cuda.ExternalStream(current.ptr)
    with current:
        yield stream
        stream.synchronize()


def ready(gpu, arrays):
    moved = [gpu.put(array) for array in arrays]
    torch.cuda.synchronize()
    return moved


@each_workload
def test_the_producer_is_still_running(gpu, workload):
    given = inputs_of(workload, SIZE)
    inputs, late = ready(gpu, given), ready(gpu, map(np.zeros_like, given))
    with side_stream(gpu.library) as stream:
        workload(*inputs)  # loading a kernel waits for all streams, which would hide a fault
        for array in late:
            array[...] = 0
        occupy(stream)
        for array, contents in zip(late, inputs, strict=True):
            array[...] = contents
        assert_right(workload(*late), workload, SIZE)


@each_workload
def test_no_step_runs_on_the_default_stream(gpu, workload):
    """One that did would run late, and leave the next step the remains of another answer."""
    inputs, others = ready(gpu, inputs_of(workload, SIZE)), ready(gpu, inputs_of(workload, SIZE + 1))
    answer(workload, SIZE)
    with side_stream(gpu.library):
        workload(*others)
        occupy(torch.cuda.default_stream())
        assert_right(workload(*inputs), workload, SIZE)
    torch.cuda.synchronize()


def test_the_stream_of_the_other_library_is_waited_for(gpu):
    cupy = pytest.importorskip("cupy")
    other = type(gpu)({"torch": "cupy", "cupy": "torch"}[gpu.library], gpu.device)
    (keys,), (contents, late) = ready(gpu, [np.arange(SIZE)]), ready(other, [np.arange(SIZE)] * 2)
    ps.intersect(keys, late)
    late[...] = 0
    cupy.cuda.Device().synchronize()
    with side_stream(gpu.library), side_stream(other.library) as producer:
        occupy(producer)
        late[...] = contents
        gpu.assert_same(ps.intersect(keys, late), np.arange(SIZE))


def test_threads_with_a_stream_each(gpu):
    inputs = {workload: ready(gpu, inputs_of(workload, SIZE)) for workload in WORKLOADS}
    for workload in WORKLOADS:
        answer(workload, SIZE)

    def work(workload):
        with side_stream(gpu.library):
            assert_right(workload(*inputs[workload]), workload, SIZE)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, WORKLOADS * 2 + [merges] * 12))


SHARING = """
import sys, time
from every_kernel import mover_to
from workloads import assert_right, inputs_of, matchings, merges, triangles

put = mover_to(sys.argv[1])
sizes = {merges: 3_000_000, triangles: 100_000, matchings: 100_000}
inputs = {workload: [*map(put, inputs_of(workload, size))] for workload, size in sizes.items()}

def work():
    for workload, size in sizes.items():
        for _ in range(10):
            result = workload(*inputs[workload])
        assert_right(result, workload, size)

work()
print("ready", flush=True)
sys.stdin.read()
end = time.monotonic() + 2
while time.monotonic() < end:
    work()
"""


def test_two_processes(gpu):
    """A merge needs all its blocks on the device at once, and must get them although another process has it."""
    command = [sys.executable, "-c", SHARING, gpu.library]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with ExitStack() as stack:
        children = [
            stack.enter_context(subprocess.Popen(command, cwd=Path(__file__).parent, **pipes))
            for _ in range(2)
        ]
        for child in children:
            stack.callback(child.kill)
        assert [child.stdout.readline() for child in children] == [b"ready\n"] * 2
        for child in children:
            child.stdin.close()
        assert [child.wait(60) for child in children] == [0, 0]


@contextmanager
def room_for(library, size):
    """Lets the library take only `size` more bytes of the GPU. Gives the error that it raises beyond that."""
    if library == "cupy":
        cupy = pytest.importorskip("cupy")
        pool = cupy.cuda.MemoryPool()
        pool.set_limit(size)
        with cupy.cuda.using_allocator(pool.malloc):
            yield cupy.cuda.memory.OutOfMemoryError
        return
    torch.cuda.empty_cache()
    total = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + size) / total)
    try:
        yield torch.OutOfMemoryError
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@each_workload
def test_out_of_memory_is_the_error_of_the_library_and_can_be_survived(gpu, workload):
    """The room grows until the work fits, so that it fails at one step after another."""
    inputs, room, failures = ready(gpu, inputs_of(workload, SIZE)), 512, 0
    with side_stream(gpu.library):  # for which PyTorch has no spare blocks
        while room < 2**32:
            with room_for(gpu.library, room) as out_of_memory:
                try:
                    result = workload(*inputs)
                    break
                except out_of_memory:
                    room, failures = 2 * room, failures + 1
        assert failures > 0
        assert_right(result, workload, SIZE)
