"""Runs every kernel and checks its answers, in few enough calls for ThreadSanitizer and compute-sanitizer.

Usage: python every_kernel.py numpy|torch|cupy [WORKLOAD...]
"""

import os
import sys
import time

import numpy as np
from workloads import ON_SORTED_KEYS, WORKLOADS, assert_right, inputs_of, on_host

from pysetops._kernels import forced, instruction_sets

# (size, dtype of the sorted keys, grain). Those without a grain cross several tiles of the usual size.
CASES = [(300, "int64", 3), (1000, "float32", 70), (30_000, "int32", None)]
MORE_KEYS = [(100, "int8", 1), (2000, "int16", None), (30_000, "float64", None)]


THREADS = 4, 8  # a CPU's matching goes by another method with many


def mover_to(library):
    """Memory pools are turned off, so that a checker sees the bounds of each buffer."""
    if library == "cupy":
        import cupy

        cupy.cuda.set_allocator(None)
        return cupy.asarray
    if library == "torch":
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
        import torch

        return lambda array: torch.from_numpy(array).cuda()
    return {"numpy": np.asarray}[library]


def run(workload, put, isas):
    rng = np.random.default_rng(0)
    for size, dtype, grain in CASES + (MORE_KEYS if workload in ON_SORTED_KEYS else []):
        for isa in isas:
            inputs = inputs_of(workload, size, dtype)
            with forced(isa=isa, threads=THREADS[grain is None], grain=grain):
                result = workload(*map(put, inputs))
                if workload in ON_SORTED_KEYS:
                    rng.shuffle(inputs[0][size // 3 :])
                    rng.shuffle(inputs[1])
                    on_host(workload(*map(put, inputs), assume_sorted=True))
            assert_right(result, workload, size, dtype)


def main(library, *names):
    put, isas = mover_to(library), instruction_sets() if library == "numpy" else [None]
    named = {workload.__name__: workload for workload in WORKLOADS}
    for name in names or named:
        start = time.perf_counter()
        run(named[name], put, isas)
        print(f"{name}: right, in {time.perf_counter() - start:.2f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
