"""Loading the two native modules, and their settings."""

import importlib
import importlib.util
import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from pysetops._adapters import Adapter, GpuArrays, adapter_named, usable_processors
from pysetops._version import __version__

if importlib.util.find_spec("pysetops._cpu") is None:
    raise ImportError(
        "pysetops was imported from its source folder, which holds no compiled kernels. "
        "Start Python in another folder, or install the checkout with `pip install -e .`"
    )

import pysetops._cpu as cpu

UnsortedError, import_directly = cpu.UnsortedError, cpu.import_directly

_INSTRUCTION_SETS = ("scalar", "avx2", "avx512")
_MAX_THREADS = 1024
_threads = 1


def set_num_threads(count: int) -> None:
    """Set how many threads the CPU kernels use. The default is all that this process may run on.

    Examples
    --------
    >>> before = ps.get_num_threads()
    >>> ps.set_num_threads(1)
    >>> ps.get_num_threads()
    1
    >>> ps.set_num_threads(before)
    """
    global _threads
    if not 1 <= operator.index(count) <= _MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {_MAX_THREADS}, not {count}")
    _threads = operator.index(count)
    cpu.set_threads(_threads)


def get_num_threads() -> int:
    """Return how many threads the CPU kernels use."""
    return _threads


set_num_threads(min(usable_processors(), _MAX_THREADS))


@cache
def cuda() -> Any:
    """The GPU kernels. Raises RuntimeError, with the reason, where they cannot run."""
    if importlib.util.find_spec("pysetops._cuda") is None:
        raise RuntimeError("pysetops was built without CUDA; reinstall it with nvcc on the PATH")
    module = importlib.import_module("pysetops._cuda")
    try:
        module.count_devices()
    except RuntimeError as error:
        raise RuntimeError(f"no usable NVIDIA GPU or driver was found ({error})") from None
    return module


def gpu_library() -> str:
    """The installed library that holds arrays on the GPU for those who bring none."""
    for name in ("cupy", "torch"):
        if importlib.util.find_spec(name):
            return name
    raise RuntimeError("GPU arrays need CuPy or PyTorch, and neither is installed")


def gpu_arrays(adapter: Adapter) -> type[GpuArrays]:
    """The arrays that GPU work is done in, for a caller with that library."""
    return adapter.gpu_arrays or gpu_arrays(adapter_named(gpu_library()))


def _current_gpu_name() -> str:
    return str(cuda().device_name(gpu_arrays(adapter_named("numpy")).current_gpu()))


def why_no_gpu() -> str | None:
    try:
        _current_gpu_name()
    except RuntimeError as error:
        return str(error)
    return None


def instruction_sets() -> list[str]:
    return list(_INSTRUCTION_SETS[: cpu.best_instruction_set() + 1])


def describe() -> dict[str, str | int]:
    reason = why_no_gpu()
    return {
        "version": __version__,
        "back ends": "cpu" if reason else "cpu, cuda",
        "instruction set": _INSTRUCTION_SETS[cpu.instruction_set()],
        "threads": get_num_threads(),
        "gpu": f"none: {reason}" if reason else _current_gpu_name(),
    }


@cache
def _runnable_modules() -> list[Any]:
    return [cpu] if why_no_gpu() else [cpu, cuda()]


@contextmanager
def forced(isa: str | None = None, threads: int | None = None, grain: int | None = None) -> Iterator[None]:
    """For tests: fix the instruction set, the threads, and the size that work is split into."""
    with ExitStack() as restore:
        if isa is not None:
            restore.callback(cpu.set_instruction_set, cpu.instruction_set())
            cpu.set_instruction_set(instruction_sets().index(isa))
        if threads is not None:
            restore.callback(set_num_threads, get_num_threads())
            set_num_threads(threads)
        if grain is not None:
            for module in _runnable_modules():
                restore.callback(module.force_grain, module.force_grain(grain))
        yield
