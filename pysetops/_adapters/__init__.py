"""One adapter per array library. The file `x.py` serves the package `x`, and is loaded when its first array is."""

import datetime
import importlib
import importlib.util
from collections.abc import Callable
from functools import cache

import numpy as np

from pysetops._adapters._arrays import HOST_ARRAYS, INT64, Array, Arrays, DType, GpuArrays
from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType, Table, from_arrow, to_arrow
from pysetops._adapters._limits import total_memory, usable_processors

__all__ = [
    "HOST_ARRAYS", "INT64", "PLAIN", "Adapter", "Array", "Arrays", "Column", "DType", "GpuArrays", "KeyType", "Table",
    "adapter_named", "adapter_of", "from_arrow", "to_arrow", "total_memory", "usable_processors",
]  # fmt: skip


@cache
def adapter_named(library: str) -> Adapter:
    adapter: Adapter = importlib.import_module(f"{__name__}.{library}").ADAPTER
    return adapter


def _find_adapter(kind: type) -> Adapter:
    """The adapter for a type of array, or of device."""
    if issubclass(kind, list | tuple | datetime.date | datetime.timedelta | np.generic):
        return adapter_named("builtins")
    for base in kind.__mro__[:-1]:
        package = base.__module__.partition(".")[0].removesuffix("lib")  # JAX's arrays are of jaxlib
        if importlib.util.find_spec(f"{__name__}.{package}"):
            return adapter_named(package)
    if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
        return adapter_named("pyarrow")
    return adapter_named("numpy" if hasattr(kind, "__array__") else "builtins")


adapter_of: Callable[[type], Adapter] = cache(_find_adapter)
