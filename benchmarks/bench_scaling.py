"""Ten times the size should take about ten times the time and the memory. Both sizes outgrow the caches."""

from functools import partial

import pytest
import torch

import pysetops as ps
import timing
from inputs import cpu, edges, gpu, key_pair, native


def _sets(operation, size, device):
    return partial(operation, *(native(keys, device) for keys in key_pair(size, size, 2**40, device)))


def _product(size, device):
    sides = [torch.stack([keys >> 20, keys % 2**20]) for keys in key_pair(size, size, 2**40, device)]
    values = native(torch.rand(size, device=device), device)
    return partial(
        ps.multiply, *(ps.SparseTensor(native(side, device), values, (2**20,) * 2) for side in sides)
    )


def _matching(size, device):
    weights = native(torch.rand(size, device=device), device)
    return partial(ps.greedy_matching, ps.Graph(*edges(f"uniform{size // 16}", device), weights))


WORK = {
    "intersect": partial(_sets, ps.intersect),
    "union": partial(_sets, ps.union),
    "product": _product,
    "matching": _matching,
}
CASES = [case(name, size=size) for case, size in [(cpu, 8 * 10**6), (gpu, 16 * 10**6)] for name in WORK]


@pytest.mark.parametrize(("device", "name", "size"), CASES)
def test_ten_times(race, device, name, size):
    def measure(size):
        call = WORK[name](size, device)
        finish = torch.cuda.synchronize if race.on_gpu else int
        return timing.median_seconds(lambda: (call(), finish())), race.peak_bytes(lambda: [call()])

    (short, small), (long, large) = measure(size), measure(10 * size)
    race.record(long / short, "times", limit=15)
    race.row.note = f"{large / small:.1f} times the memory"
    assert large < 11 * small
