"""Fixtures for the whole suite: the array libraries present, and the public data."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, settings

from pysetops._kernels import forced, instruction_sets, why_no_gpu

# JAX would otherwise take most of the GPU's memory, in every worker.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

UNTIMED = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
EXAMPLES = int(os.environ.get("PYSETOPS_EXAMPLES", "1000"))  # per test, with --hypothesis-profile=long
settings.register_profile("long", max_examples=EXAMPLES, derandomize=False, print_blob=True, **UNTIMED)
settings.register_profile("quick", max_examples=25, derandomize=True, **UNTIMED)
settings.load_profile("quick")


@dataclass(frozen=True)
class Backend:
    """One array library on one device. Inputs are built, and results compared, on the host."""

    library: str
    device: str

    def put(self, values, dtype=None):
        """A copy of `values` in this library, on this device."""
        array = np.array(values, dtype, order="C")
        if self.library == "torch":
            return torch.from_numpy(array).to(self.device)
        return pytest.importorskip("cupy").asarray(array) if self.library == "cupy" else array

    def get(self, array):
        """`array` on the host, after checking that it is of this library and on this device."""
        assert type(array).__module__.startswith(self.library), f"expected {self.library}, got {type(array)}"
        if self.library == "torch":
            assert str(array.device) == self.device
            return array.cpu().numpy()
        return array.get() if self.library == "cupy" else array

    def check(self, function, *inputs, expect, rtol=None, threads=None, grain=None, shift=0):
        """Assert that `function(*inputs)` gives `expect` here, and leaves its inputs alone.

        NumPy arrays among `inputs` are moved here, `shift` items into a larger buffer, so that they
        are misaligned and a read past either end finds plausible keys. NumPy runs once per
        instruction set; the other libraries reach the same kernels, so they run the default one.
        """
        padded = {i: _pad(x, shift) for i, x in enumerate(inputs) if isinstance(x, np.ndarray)}
        buffers = {i: self.put(x) for i, x in padded.items()}
        arguments = [
            buffers[i][shift : shift + x.size].reshape(x.shape) if i in buffers else x
            for i, x in enumerate(inputs)
        ]
        for isa in instruction_sets() if self.library == "numpy" else [None]:
            with forced(isa=isa, threads=threads, grain=grain):
                self.assert_same(function(*arguments), expect, rtol, f"[{isa or self.device}] result")
        for i, buffer in buffers.items():
            unchanged = self.get(buffer).tobytes() == padded[i].tobytes()
            assert unchanged, f"input {i} was written to"

    def assert_same(self, actual, expected, rtol=None, where="result"):
        """Compare a result with an array, a plain value, or a dict of its expected items or attributes.

        Floats must agree even in the sign of zero, unless `rtol` is given.
        """
        if isinstance(expected, dict):
            for name, part in expected.items():
                found = actual[name] if isinstance(actual, dict) else getattr(actual, name)
                self.assert_same(found, part, rtol, f"{where}.{name}")
        elif isinstance(expected, np.ndarray):
            _assert_same_array(self.get(actual), expected, rtol, where)
        elif isinstance(expected, float) and rtol:
            assert actual == pytest.approx(expected, rel=rtol, abs=0), where
        else:
            assert actual == expected, where


def _pad(array, shift):
    return np.roll(np.resize(array, array.size + 2 * shift), shift)


def _assert_same_array(actual, expected, rtol, where):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
    if actual.tobytes() == expected.tobytes():
        return
    if rtol and expected.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=rtol, err_msg=where)
        return
    np.testing.assert_array_equal(actual, expected, err_msg=where)
    if rtol is None and expected.dtype.kind == "f":
        zero = expected == 0
        np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]), err_msg=where)


def _backends_present():
    present = {"numpy": Backend("numpy", "cpu"), "torch-cpu": Backend("torch", "cpu")}
    if why_no_gpu() is None and find_spec("cupy"):
        present["cupy"] = Backend("cupy", "cuda:0")
    if why_no_gpu() is None and torch.cuda.is_available():
        present["torch-cuda"] = Backend("torch", "cuda:0")
    return present


def pytest_generate_tests(metafunc):
    """A test that takes `backend` runs on each one present; `torch_backend` is PyTorch's share of them."""
    for fixture, prefix in [("backend", ""), ("torch_backend", "torch")]:
        if fixture in metafunc.fixturenames:
            chosen = {name: found for name, found in _backends_present().items() if name.startswith(prefix)}
            metafunc.parametrize(fixture, list(chosen.values()), ids=list(chosen))


@pytest.fixture
def gpu(backend):
    """The back ends on a GPU."""
    if backend.device == "cpu":
        pytest.skip("runs on a GPU back end only")
    return backend


@pytest.fixture(scope="session")
def host():
    """The NumPy back end alone, for inputs that only NumPy can hold."""
    return Backend("numpy", "cpu")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data that PYSETOPS_DATA names."""
    if not os.environ.get("PYSETOPS_DATA"):
        pytest.skip("PYSETOPS_DATA is not set")
    return Path(os.environ["PYSETOPS_DATA"])


@pytest.fixture
def geometric():
    """PyTorch Geometric. `make test-oldest` has a PyTorch that it works with."""
    try:
        return pytest.importorskip("torch_geometric")
    except AttributeError:
        if hasattr(torch.jit, "script"):
            raise
        pytest.skip(
            f"PyTorch Geometric cannot be imported with PyTorch {torch.__version__}, which lacks torch.jit.script"
        )
