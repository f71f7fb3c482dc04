"""JAX. It cannot allocate for the kernels, so on a GPU the work is done in CuPy's or PyTorch's arrays."""

from typing import Any

import jax
import numpy as np

from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import PLAIN, Column, KeyType


class JaxAdapter(Adapter):
    name = "jax"
    on_gpu = True

    def gpu_of(self, value: Any) -> int | None:
        if not hasattr(getattr(value, "device", None), "platform"):
            raise TypeError("a JAX array must be on one device, and cannot be traced by jit or vmap")
        return None if value.device.platform == "cpu" else int(value.device.local_hardware_id)

    def device_name(self, device: Any) -> str:
        return "cpu" if device.platform == "cpu" else f"cuda:{device.local_hardware_id}"

    def load(self, value: Any, name: str) -> Any:
        key_type = PLAIN
        if value.dtype == jax.numpy.bfloat16:
            value, key_type = value.astype("float32"), KeyType(bfloat16=True)
        elif getattr(value.dtype, "isbuiltin", 2) == 2:
            raise TypeError(f"`{name}` has the dtype {value.dtype}, which is not supported")
        return Column(np.asarray(value) if self.gpu_of(value) is None else value, key_type)

    def export(self, array: Any, key_type: KeyType = PLAIN) -> Any:
        on_host = isinstance(array, np.ndarray)
        if key_type.text or (on_host and array.dtype.kind not in "biufc"):
            return super().export(array, key_type)
        with jax.enable_x64(True):  # or 64-bit results are narrowed without a word
            array = jax.device_put(array, jax.devices("cpu")[0]) if on_host else jax.numpy.from_dlpack(array)
        return array.astype("bfloat16") if key_type.bfloat16 else array


ADAPTER = JaxAdapter()
