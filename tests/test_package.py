"""What the installed package promises, apart from its answers."""

import ast
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pysetops as ps


def parameters_in_stub(node):
    """Each function's parameters, with "=" after those that have a default."""
    found = {}
    for function in node.body:
        if isinstance(function, ast.FunctionDef) and function.name not in ("__init__", "import_directly"):
            names, defaults = [arg.arg for arg in function.args.args], len(function.args.defaults)
            found[function.name] = [name + "=" * (k >= len(names) - defaults) for k, name in enumerate(names)]
    return found


def parameters_in_native(owner):
    signatures = {
        name: re.sub(r"\[.*?\]", "", item.__doc__.partition("(")[2].partition(") ->")[0])
        for name, item in vars(owner).items()
        if name[0].islower() and name != "import_directly"
    }
    return {
        name: [part.partition(":")[0] + "=" * (" = " in part) for part in text.split(", ") if part]
        for name, text in signatures.items()
    }


@pytest.mark.parametrize("name", ["_cpu", "_cuda"])
def test_the_stubs_describe_the_native_modules(name):
    module = pytest.importorskip(f"pysetops.{name}")
    own, shared = (ast.parse(Path(ps.__file__).with_name(f"{x}.pyi").read_text()) for x in (name, "_cpu"))
    assert parameters_in_native(module) == parameters_in_stub(own) | {"force_grain": ["grain"]}
    for node in shared.body:
        if isinstance(node, ast.ClassDef) and node.name == "Kernels":
            stub = {
                key: names
                for key, names in parameters_in_stub(node).items()
                if name == "_cpu" or "text" not in key
            }
            assert parameters_in_native(module.Kernels) == stub
        elif getattr(node, "name", "") == "TakenText" and name == "_cuda":
            assert not hasattr(module, node.name)
        elif isinstance(node, ast.ClassDef) and [*map(ast.unparse, node.bases)] == ["NamedTuple"]:
            assert getattr(module, node.name).__match_args__ == tuple(field.target.id for field in node.body)


def test_importing_loads_no_optional_library():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, pysetops; print(*sys.modules)"], text=True
    )
    optional = {"pysetops._cuda", "torch", "cupy", "jax", "dask", "networkx", "pandas", "pyarrow", "scipy"}
    assert "pysetops._cpu" in loaded.split()
    assert not optional & set(loaded.split())


def test_the_version_is_that_of_the_distribution():
    assert ps.__version__ == importlib.metadata.version("pysetops")
