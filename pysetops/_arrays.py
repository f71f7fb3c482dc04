"""Taking in what users pass as arrays, without a copy where one can be avoided."""

import importlib
import re
from functools import cache
from typing import Any

import numpy as np

from pysetops import _backends
from pysetops._places import HOST, INT64, Array, Gpu, Place, place_of

_LIBRARIES = {"torch": "torch", "cupy": "cupy", "jax": "jax", "jaxlib": "jax", "pyarrow": "pyarrow"}


@cache
def _library_of(kind: type) -> str | None:
    """None for plain Python data, which goes wherever the other arguments are."""
    if issubclass(kind, list | tuple | range | int | float | complex | np.generic):
        return None
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((_LIBRARIES[package] for package in packages if package in _LIBRARIES), "numpy")


def own_place(value: Any) -> Place | None:
    library = _library_of(type(value))  # type: ignore[arg-type]
    if library == "numpy":
        return getattr(value, "_place", HOST)
    if library == "torch":
        if value.is_cuda:
            return place_of(library, value.get_device())
        if not value.is_cpu:
            raise ValueError(f"tensors on the device {value.device} are not supported")
    elif library == "cupy":
        return place_of(library, value.device.id)
    elif library == "jax":
        if not hasattr(getattr(value, "device", None), "platform"):
            raise TypeError("a JAX array must be on one device, and cannot be traced by jit or vmap")
        if value.device.platform != "cpu":
            return place_of(library, value.__dlpack_device__()[1])
    return library and place_of(library)  # type: ignore[return-value]


def plain_pair(a: Any, b: Any) -> tuple[Place, Array, Array] | None:
    """The place and the arrays of two plain vectors of one dtype, whose checks would outlast a small job."""
    place = HOST if type(a) is np.ndarray else own_place(a)
    if place is None or (x := place.plain_keys(a)) is None or (y := place.plain_keys(b)) is None:
        return None
    return (place, x, y) if x.dtype == y.dtype else None


def common_place(arguments: dict[str, Any]) -> Place:
    """The place of the first array. All must be on its device."""
    first = place = None
    for name, value in arguments.items():
        own = None if value is None else own_place(value)
        if place is None:
            first, place = name, own
        elif own is not None and own.device != place.device:
            raise ValueError(
                f"`{first}` is on {place.device} and `{name}` is on {own.device}; move them to one device"
            )
    return place or HOST


def is_bfloat16(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return dtype is not None and _names_bfloat16(dtype)


@cache
def _names_bfloat16(dtype: Any) -> bool:
    return str(dtype).endswith("bfloat16")


def has_time_zone(value: Any) -> bool:
    kind = getattr(value, "dtype" if hasattr(value, "dtype") else "type", None)
    return getattr(kind, "tz", None) is not None


def is_empty_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) and len(value) == 0


def adopt(place: Place, value: Any, name: str) -> Array:
    """`value` as a contiguous array of the place's own library. bfloat16 becomes float32."""
    library = _library_of(type(value))  # type: ignore[arg-type]
    if library == "torch":
        value = _plain_tensor(value, name)
    elif library == "jax" and is_bfloat16(value):
        value = value.astype("float32")
    if not isinstance(place, Gpu):
        return place.contiguous(_on_host(value, library, name))
    if library is None:
        array = _on_host(value, library, name)
        if array.dtype.kind not in "biufc":
            raise TypeError(f"`{name}` has the dtype {array.dtype}, which a GPU cannot hold")
        return place.from_host(array)
    return place.contiguous(value if isinstance(value, place.array_type) else place.adopt(value))


def _plain_tensor(tensor: Any, name: str) -> Any:
    if tensor.layout is not _strided():
        raise TypeError(f"`{name}` must be a dense tensor, not {tensor.layout}")
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.float() if _names_bfloat16(tensor.dtype) else tensor


@cache
def _strided() -> Any:
    return importlib.import_module("torch").strided


def _on_host(value: Any, library: str | None, name: str) -> Array:
    if library is None:
        array = _exact_array(value, name)
    elif library == "torch":
        return value.numpy()
    else:
        if type(value) is not np.ndarray and _has_missing(value, library):
            raise ValueError(f"`{name}` has missing values (masked, null or NA); drop or fill them first")
        # pandas would give objects for times with a zone.
        is_zoned = library == "numpy" and has_time_zone(value)
        array = np.asarray(value, value.dtype.base if is_zoned else None)
    return array.astype(np.float32) if array.dtype.kind == "V" and is_bfloat16(array) else array


def _has_missing(value: Any, library: str) -> bool:
    if library == "pyarrow":
        return bool(getattr(value, "null_count", 0))
    if isinstance(value, np.ndarray):
        return bool(np.ma.is_masked(value))
    # A pandas column with a NumPy dtype has NaN, which is a key like any other.
    return (
        hasattr(value, "isna")
        and not isinstance(getattr(value, "dtype", INT64), np.dtype)
        and value.isna().any()
    )


def _exact_array(data: Any, name: str) -> Array:
    """NumPy turns a list with an integer from 2**63 on into floats, which would round it."""
    array = np.asarray(data)
    if array.dtype.kind != "f" or not (np.abs(array) >= 2.0**53).any():
        return array
    items = np.asarray(data, object).ravel().tolist()
    if all(isinstance(item, int | np.integer) and item >= 0 for item in items):
        return np.asarray(data, np.uint64)
    for item in items:
        if isinstance(item, int | np.integer) and float(item) != int(item):
            raise ValueError(f"no one dtype holds all of `{name}` exactly: {item} would be rounded")
    return array


def adopt_vector(place: Place, value: Any, name: str) -> Array:
    array = adopt(place, value, name)
    if array.ndim != 1:
        if array.ndim == 0 and getattr(value, "shape", None) != ():
            raise TypeError(f"`{name}` must be an array or a list, not {type(value).__name__}")
        raise ValueError(f"`{name}` must be 1-D, and has the shape {tuple(array.shape)}")
    return array


def as_integers(place: Place, array: Array, name: str, *, keep_int32: bool = False) -> Array:
    """Positions or ids as int64."""
    dtype = place.dtype(array)
    if dtype == INT64 or (keep_int32 and dtype == np.int32):
        return array
    if dtype.kind not in "iu" and 0 not in array.shape:
        raise TypeError(f"`{name}` must hold integers, not {dtype}")
    if dtype == np.uint64 and bool((place.signed(array) < 0).any()):
        raise ValueError(f"`{name}` is out of range: it has a value of 2**63 or more")
    return place.astype(array, INT64)


def adopt_indices(place: Place, value: Any, name: str, limit: int, noun: str) -> Array:
    """A vector of int64 from 0 to below `limit`."""
    indices = as_integers(place, adopt_vector(place, value, name), name)
    low, high = place.run("id_range", indices, indices)
    if low < 0 or high >= limit:
        raise ValueError(
            f"`{name}` has the {noun} {low if low < 0 else high}, out of range for {limit} {noun}s"
        )
    return indices


def place_for(device: Any, like: Place = HOST) -> Place:
    """The place on `device` that is closest to `like`: PyTorch and JAX users keep their library."""
    found = re.fullmatch(r"cpu|cuda(?::(\d+))?", str(device))
    if not found:
        raise ValueError(f'the device must be "cpu", "cuda" or "cuda:N", not {device!r}')
    if found[0] in (like.device, like.device.partition(":")[0]):
        return like
    portable = like.library in ("torch", "jax")
    if found[0] == "cpu":
        return place_of(like.library) if portable else HOST
    if reason := _backends.why_no_gpu():
        raise RuntimeError(f"cannot use the GPU: {reason}")
    return place_of(like.library if portable else _backends.gpu_library(), int(found[1] or 0))


def move(array: Array, source: Place, target: Place) -> Array:
    """One place's array as another's."""
    if source.device != target.device:
        return target.from_host(source.to_host(array))
    return (
        target.adopt(array) if isinstance(target, Gpu) and not isinstance(array, target.array_type) else array
    )


def to_numpy(value: Any) -> Array:
    place = own_place(value) or HOST
    return place.to_host(adopt(place, value, "array"))


def to_device(value: Any, device: Any) -> Array:
    source = own_place(value) or HOST
    target = place_for(device, source)
    return target.give(move(adopt(source, value, "array"), source, target), bfloat16=is_bfloat16(value))
