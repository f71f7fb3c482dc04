"""The cases and the inputs of the sweep for slow corners."""

import importlib
from functools import lru_cache

import numpy as np
import pytest
import torch

from inputs import cpu, gpu

SMALL = ["10", "1e3", "1e5"]


def sweep(names, on_cpu=("1e7",), on_gpu=("1e7", "1e8")):
    """Grouped by input, which is built once."""
    cases = [(cpu, library, size) for library in ("numpy", "torch") for size in [*SMALL, *on_cpu]]
    cases += [(gpu, library, size) for library in ("cupy", "torch") for size in [*SMALL, *on_gpu]]
    return pytest.mark.parametrize(
        ("device", "library", "size", "name"),
        [case(library, size, name) for case, library, size in cases for name in names],
    )


def lend(library, *tensors):
    lib = importlib.import_module(library)
    return tensors if lib is torch else tuple(lib.from_dlpack(tensor.contiguous()) for tensor in tensors)


def close(ours, theirs):
    if isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            close(*pair)
    elif isinstance(ours, int | float | np.generic):
        assert ours == pytest.approx(float(theirs))
    else:
        ours, theirs = (torch.from_dlpack(side) for side in (ours, theirs))
        same = torch.allclose if ours.is_floating_point() else torch.equal
        assert same(ours, theirs.to(ours.dtype)), "the answers differ"


@lru_cache(maxsize=1)
def timestamps(size, device):
    """Two lists of times that come in bursts, one three times as long as the other."""
    torch.manual_seed(1)
    total = int(float(size))
    times = 1_700_000_000_000 + (1 + 1 / (torch.rand(total, device=device) + 1e-4)).long().cumsum(0)
    draw = torch.randperm(total, device=device)
    return times[draw < total * 0.3], times[draw >= total * 0.1]


@lru_cache(maxsize=1)
def ratings(size, device):
    """Two matrices of float32, whose first rows and columns are the fullest."""
    torch.manual_seed(1)
    count = int(float(size))
    shape = (count // 20 + 3, count // 50 + 3)
    lengths = torch.tensor(shape, device=device)[:, None]
    return [
        (
            (torch.rand(2, count, device=device) ** 4 * lengths).long(),
            1 + torch.rand(count, device=device),
            shape,
        )
        for _ in range(2)
    ]


@lru_cache(maxsize=1)
def communities(size, device):
    """Edges that mostly stay among twenty nodes, which are numbered at random. Also the number of nodes."""
    torch.manual_seed(1)
    count = int(float(size))
    nodes = count // 4 + 3
    src, far = torch.randint(nodes, (2, count), device=device)
    near = (src // 20 * 20 + far % 20) % nodes
    names = torch.randperm(nodes, device=device)
    return names[src], names[torch.where(torch.rand(count, device=device) < 0.9, near, far)], nodes
