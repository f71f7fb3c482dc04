"""Seeded inputs. They are made with PyTorch on their device; `native` hands the CPU cases NumPy arrays."""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
import torch

import pysetops as ps
from pysetops._keys import to_numpy
from pysetops.graphs import generate

CPU, GPU = "cpu", "cuda"
LINES_PER_PIECE = 2**20


def cpu(*values, **goals):
    return _case("cpu", CPU, values, **goals)


def gpu(*values, **goals):
    return _case("gpu", GPU, values, **goals)


def _case(marker, device, values, marks=(), **goals):
    """One case: the device, the values that name it, and then its goals."""
    name = "-".join([marker, *(getattr(value, "__name__", str(value)) for value in values)])
    marks = [getattr(pytest.mark, mark) for mark in (marker, *marks)]
    return pytest.param(device, *values, *goals.values(), id=name, marks=marks)


def native(tensor, device, dtype=None):
    return np.array(tensor.numpy(), dtype) if device == CPU else tensor


def public_data(name):
    if "PYSETOPS_DATA" not in os.environ:
        pytest.skip("PYSETOPS_DATA is not set")
    return Path(os.environ["PYSETOPS_DATA"], name)


def spread_keys(shape, span, device):
    """Keys that rise along the last axis and cover 0 to `span`: one at random from each equal stretch."""
    stretch = span // shape[-1]
    return torch.arange(shape[-1], device=device) * stretch + torch.randint(stretch, shape, device=device)


def key_pair(m, n, span, device, *, shared=0.5, cluster=1, seed=0):
    """Sorted unique keys, m and n of them. Stretches of `cluster` keys go to the same side or to both."""
    torch.manual_seed(seed)
    common = int(shared * min(m, n))
    total = m + n - common
    keys = spread_keys((total,), span, device)
    rank = torch.randperm(total // cluster, device=device).repeat_interleave(cluster) * cluster
    return keys[rank < m], keys[rank >= m - common]


def _star(leaves, device):
    ends = torch.arange(1, leaves + 1, device=device)
    return torch.zeros_like(ends), ends


def _path(length, device):
    starts = torch.arange(length, device=device)
    return starts, starts + 1


def _clique(nodes, device):
    return torch.triu_indices(nodes, nodes, 1, device=device)


def _bipartite(side, device):
    pairs = torch.arange(side * side, device=device)
    return pairs // side, side + pairs % side


def _isolated(nodes, device):
    return [torch.from_dlpack(ends) * (nodes >> 14) for ends in generate.rmat(14, device=device)]


SHAPES = {
    "rmat": generate.rmat,
    "mesh": generate.mesh,
    "uniform": generate.uniform,
    "star": _star,
    "path": _path,
    "clique": _clique,
    "bipartite": _bipartite,
    "isolated": _isolated,
}


@cache
def edges(name, device):
    """The int64 ends of a shape such as "rmat18" or "star1e6", or of a public graph named by its file."""
    if "." in name:
        ends = ps.read_graph(public_data(f"graphs/{name}"), device=device).edges
    else:
        shape, size = re.fullmatch(r"(\D+)(.+)", name).groups()
        ends = SHAPES[shape](int(float(size)), device=device)
    return tuple(native(torch.from_dlpack(end), device) for end in ends)


@cache
def scratch_folder():
    return tempfile.TemporaryDirectory(prefix="pysetops-benchmarks-")


def scratch(name):
    return Path(scratch_folder().name, name)


def write_lines(path, columns, header=""):
    """Write host arrays as columns of text, formatting pieces on every core."""
    table = pa.table({str(place): column for place, column in enumerate(columns)})

    def text(start):
        sink = pa.BufferOutputStream()
        options = pa.csv.WriteOptions(
            include_header=False, delimiter=" ", quoting_style="none", batch_size=2**16
        )
        pa.csv.write_csv(table.slice(start, LINES_PER_PIECE), sink, options)
        return sink.getvalue()

    with path.open("wb") as file, ThreadPoolExecutor() as pool:
        file.write(header.encode())
        file.writelines(pool.map(text, range(0, len(table), LINES_PER_PIECE)))
    return path


def graph_file(name, device, suffix=".el"):
    """A graph's edges as text: a 0-based edge list, Matrix Market for the suffix ".mtx", or names for ".names"."""
    path, header = scratch(f"{device}-{name}{suffix}"), ""
    if path.exists():
        return path
    src, dst = edges(name, device)
    if suffix == ".mtx":
        src, dst = src + 1, dst + 1
        nodes = int(max(src.max(), dst.max()))
        header = f"%%MatrixMarket matrix coordinate pattern general\n{nodes} {nodes} {len(src)}\n"
    columns = [to_numpy(src), to_numpy(dst)]
    if suffix == ".names":
        names = pa.array([f"user{node:07}" for node in range(int(max(src.max(), dst.max())) + 1)])
        columns = [names.take(column) for column in columns]
    return write_lines(path, columns, header)
