"""Choosing a command's device, and starting the GPU while its file is read."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import numpy as np

import pysetops as ps
from pysetops import _backends
from pysetops._arrays import to_device

# A CPU needs as long for this many edges as it takes to load the library and start CUDA. Keys and tensors stay
# on the CPU, where reading them is most of the work.
GPU_EDGES = {"cupy": 40_000_000, "torch": 200_000_000}
_BYTES_PER_EDGE = 12  # of text; ids of graphs that large take a little more
_GPU_ERRORS = (MemoryError, RuntimeError, ImportError)


def choose_device(asked: str, edges: int = 0) -> str:
    if asked != "auto":
        return asked
    with suppress(RuntimeError):  # if no library is installed
        if edges >= GPU_EDGES[_backends.gpu_library()] and _backends.why_no_gpu() is None:
            return "cuda"
    return "cpu"


def run_on_device(asked: str, edges: int, work: Callable[[str], None]) -> None:
    """Whoever did not ask for the GPU gets an answer even if it is full or busy."""
    device = choose_device(asked, edges)
    if asked == "auto" and device == "cuda":
        with suppress(*_GPU_ERRORS):
            return work(device)
        device = "cpu"
    return work(device)


@contextmanager
def gpu_starting(asked: str, path: str) -> Iterator[None]:
    edges = os.path.getsize(path) // _BYTES_PER_EDGE if os.path.isfile(path) else 0
    starter = Thread(target=_start_gpu, args=(asked, edges))
    starter.start()
    try:
        yield
    finally:
        starter.join()


def _start_gpu(asked: str, edges: int) -> None:
    with suppress(*_GPU_ERRORS):  # the work itself meets the same error, and reports it
        if choose_device(asked, edges) == "cuda":
            ends = to_device(np.array([[1, 2, 4], [2, 4, 1]], np.int32), "cuda")
            ps.triangle_count(ps.Graph.from_labels(*ends))
