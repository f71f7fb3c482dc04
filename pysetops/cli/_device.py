"""Choosing the device that a command works on."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pysetops import _kernels

# A CPU needs as long for this many edges of a mesh as it takes to load the library and start CUDA. Memory bounds
# that, so it differs little between 2 threads and 16.
_GPU_EDGES = {"cupy": 120_000_000, "torch": 500_000_000}
_COST_WITH_HUBS = 3  # of an edge, against one of a mesh
_SAMPLE, _HUB_COPIES = 2**14, 4


def _has_hubs(ends: NDArray[Any]) -> bool:
    sample = ends[np.random.default_rng(0).integers(len(ends), size=_SAMPLE)]
    return bool(np.unique(sample, return_counts=True)[1].max() >= _HUB_COPIES)


def gpu_pays(src: NDArray[Any], dst: NDArray[Any]) -> bool:
    """Whether the GPU would finish first on these edges, its start included."""
    with suppress(RuntimeError):  # if no library is installed
        least = _GPU_EDGES[_kernels.gpu_library()]
        is_large = len(src) >= least or (
            len(src) * _COST_WITH_HUBS >= least and any(map(_has_hubs, (src, dst)))
        )
        return is_large and _kernels.why_no_gpu() is None
    return False


def run_on_device(asked: str, src: NDArray[Any], dst: NDArray[Any], work: Callable[[str], None]) -> None:
    """Whoever did not ask for the GPU gets an answer even if it is full or busy."""
    if asked == "auto" and gpu_pays(src, dst):
        try:
            return work("cuda")
        except (MemoryError, RuntimeError, ImportError) as error:
            cause = str(error).partition("\n")[0]
            print(f"pysetops: using the CPU, since the GPU failed: {cause}", file=sys.stderr)
    return work(plain_choice(asked))


def plain_choice(asked: str) -> str:
    """For keys and tensors `auto` is the CPU, since reading them is most of the work."""
    return "cpu" if asked == "auto" else asked
