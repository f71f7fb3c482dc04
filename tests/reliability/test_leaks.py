"""Calls leave nothing behind: in Python's heap, in malloc's, or on the GPU. PYSETOPS_ROUNDS makes more of them."""

import ctypes
import gc
import os
import sys

import numpy as np
import pytest
import torch
from workloads import WORKLOADS, inputs_of

import pysetops as ps
from pysetops._kernels import forced

ROUNDS = int(os.environ.get("PYSETOPS_ROUNDS", "100"))
_libc = ctypes.CDLL(None)
pytestmark = pytest.mark.skipif(not hasattr(_libc, "mallinfo2"), reason="asks glibc for the size of the heap")


class MallocInfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def bytes_in_use(backend):
    _libc.mallinfo2.restype = MallocInfo
    fields = _libc.mallinfo2().fields
    on_host = fields[4] + fields[7] + 16 * sys.getallocatedblocks()  # mapped, and from the heap
    if backend.library == "cupy":
        return on_host + pytest.importorskip("cupy").get_default_memory_pool().used_bytes()
    return on_host + (0 if backend.device == "cpu" else torch.cuda.memory_allocated())


def assert_no_leak(backend, call, inputs):
    """A leak takes 16 bytes or more in every round. Caches grow too, but they come to rest."""
    references, growth = [*map(sys.getrefcount, inputs)], []
    gc.freeze()  # so that a collection need not go through all of PyTorch
    try:
        while len(growth) < 8 and min(growth, default=np.inf) >= 8 * ROUNDS:
            gc.collect()
            before = bytes_in_use(backend)
            for _ in range(ROUNDS):
                call(*inputs)
            gc.collect()
            growth.append(bytes_in_use(backend) - before)
    finally:
        gc.unfreeze()
    assert min(growth) < 8 * ROUNDS
    assert [*map(sys.getrefcount, inputs)] == references


@pytest.mark.parametrize("workload", WORKLOADS)
def test_calls(backend, workload):
    with forced(threads=1, grain=40):
        assert_no_leak(backend, workload, [backend.put(array) for array in inputs_of(workload, 60)])


def refusals(keys, offsets):
    for call in [
        lambda: ps.union(keys, keys),
        lambda: ps.union_indices(ps.Ragged(keys, offsets), ps.Ragged(keys, offsets)),
        lambda: ps.Graph(keys, keys, num_nodes=2),
        lambda: ps.SparseTensor(keys[None], keys, (2,)),
    ]:
        try:
            call()
        except ValueError:
            continue
        pytest.fail("was not refused")


def test_refused_calls(backend):
    with forced(threads=1, grain=2):
        assert_no_leak(backend, refusals, [backend.put([1, 5, 3, 4]), backend.put([0, 4])])
