"""Memory is not reused while a delayed stream still needs it, and a call keeps to its own GPU."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from public_calls import CALLS, SELVES
from test_streams import occupy, side_stream
from workloads import on_host

import pysetops as ps


def jax_on_gpu(values):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(True):
        return jax.device_put(np.array(values), jax.devices("cuda")[0]).block_until_ready()


def overwrite_what_is_free(put):
    """Pools hand out the block that was freed last, and all of these arrays have the smallest size of block."""
    gc.collect(0)
    return [put(np.full(5, 2**40 + 99)) for _ in range(40)]


def run_late(gpu, use, given, put):
    """Runs use(given) behind slow work on a side stream, drops `given`, and has its library allocate."""
    with side_stream(gpu.library) as stream:
        expected = on_host(use(given))
        occupy(stream, cycles=30_000_000)
        result = use(given)
        given.clear()
        with torch.cuda.stream(torch.cuda.default_stream()), pytest.importorskip("cupy").cuda.Stream.null:
            litter = overwrite_what_is_free(put)
        found = on_host(result)
    assert len(litter) == 40
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("name", [name for name, call in CALLS.items() if call.arrays])
@pytest.mark.parametrize("library", ["jax", "other"])
def test_the_inputs_of_another_library_are_dropped(gpu, name, library):
    other = type(gpu)({"torch": "cupy", "cupy": "torch"}[gpu.library], gpu.device)
    put, call = jax_on_gpu if library == "jax" else other.put, CALLS[name]
    first, *rest = call.arrays
    # The first array decides which library does the work; for JAX that is CuPy.
    is_first_foreign = bool(call.objects) or (library, gpu.library) == ("jax", "cupy")
    arrays = {first: (put if is_first_foreign else gpu.put)(call.arrays[first])}
    arrays |= {parameter: put(call.arrays[parameter]) for parameter in rest}
    arrays |= {parameter: build(gpu.put) for parameter, build in call.objects.items()}
    own = arrays[first] if not is_first_foreign else None  # which its library keeps by its own rules
    torch.cuda.synchronize()
    run_late(gpu, lambda given: call.function(**given), arrays, put)
    del own


USES = {
    name: call for name, call in CALLS.items() if {"g", "self"} & set(call.objects) and ".to_" not in name
}
READS = {
    f"{kind.__name__}.{name}": (build, name)
    for kind, build in SELVES.items()
    for name in dir(kind)
    if name[0] != "_"
    and (isinstance(getattr(kind, name), property) or name in ("to_array", "to_dense", "to_edge_index"))
    and name not in ("device", "dtype", "shape")
}


@pytest.mark.parametrize("name", USES)
def test_an_object_is_dropped_under_a_call(gpu, name):
    call = USES[name]
    objects = {parameter: build(gpu.put) for parameter, build in call.objects.items()}
    arrays = {parameter: gpu.put(keys) for parameter, keys in call.arrays.items()}
    torch.cuda.synchronize()
    run_late(gpu, lambda given: call.function(**given, **arrays), objects, gpu.put)


@pytest.mark.parametrize("name", READS)
def test_an_object_is_dropped_under_a_read(gpu, name):
    build, attribute = READS[name]

    def read(given):
        found = getattr(given[0], attribute)
        return found() if callable(found) else found

    objects = [build(gpu.put)]
    torch.cuda.synchronize()
    run_late(gpu, read, objects, gpu.put)


def test_a_thread_without_a_context_is_left_without_one(gpu):
    """Restoring its device instead would start a context on GPU 0, whichever GPU the call used."""
    from pysetops import _cuda

    def context_after_a_call():
        _cuda.device_name(0)
        context = ctypes.c_void_p()
        assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
        return context.value

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(context_after_a_call).result() is None


def test_cuda_means_the_current_gpu(gpu, monkeypatch):
    s = ps.SortedSet(gpu.put([1]))
    monkeypatch.setattr(type(s._device.arrays), "current_gpu", staticmethod(lambda: 99))
    with pytest.raises(RuntimeError, match="no cuda:99"):
        s.to("cuda")


def test_to_torch_stays_on_its_device(backend):
    tensor = ps.SparseTensor(backend.put([[1]]), backend.put([2.0]), (3,))
    with torch.device("cuda" if backend.device == "cpu" and torch.cuda.is_available() else "meta"):
        assert str(tensor.to_torch().device) == backend.device


def test_cupy_bfloat16():
    cupy, ml_dtypes = pytest.importorskip("cupy"), pytest.importorskip("ml_dtypes")
    a, b = (cupy.asarray(np.array(keys, ml_dtypes.bfloat16)) for keys in ([1, 2.5, 256], [2.5, 3]))
    for result in (ps.intersect(a, b), ps.intersect1d(a, b)):
        assert (result.dtype, result.astype(float).tolist()) == (a.dtype, [2.5])
