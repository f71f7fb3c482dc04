"""The native kernels, and the devices that they run on. `pysetops/_cpu.pyi` has each kernel's signature."""

from pysetops._kernels.arguments import (
    Csr,
    Field,
    Matrix,
    OutputMode,
    Pairings,
    Reduction,
    Rule,
    Runs,
    Sortedness,
    TextArray,
)
from pysetops._kernels.backends import (
    UnsortedError,
    describe,
    forced,
    get_num_threads,
    gpu_library,
    import_directly,
    instruction_sets,
    set_num_threads,
    why_no_gpu,
)
from pysetops._kernels.devices import HOST, Device, device_for, device_named

__all__ = [
    "HOST", "Csr", "Device", "Field", "Matrix", "OutputMode", "Pairings", "Reduction", "Rule", "Runs", "Sortedness",
    "TextArray", "UnsortedError", "describe", "device_for", "device_named", "forced", "get_num_threads",
    "gpu_library", "import_directly", "instruction_sets", "set_num_threads", "why_no_gpu",
]  # fmt: skip
