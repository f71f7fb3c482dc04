"""The workloads are complete, and every instruction set and split of the work gives them the same answers."""

import pytest
from every_kernel import run
from interception import before_each_kernel
from workloads import WORKLOADS, inputs_of

import pysetops as ps
from pysetops._kernels import HOST, instruction_sets


def test_the_workloads_reach_every_kernel():
    reached = set()
    with before_each_kernel(reached.add):
        for workload in WORKLOADS:
            workload(*inputs_of(workload, 1000))
        names = [
            "b",
            "a",
            "b",
        ]  # the kernels on strings, which tests/keys/test_strings.py runs under the sanitizers
        ps.Graph.from_labels(names, names).index_of("a")
    assert reached == {name for name in dir(HOST.kernels) if not name.startswith("_")}


@pytest.mark.parametrize("workload", WORKLOADS)
def test_answers_are_the_same_everywhere(backend, workload):
    run(workload, backend.put, instruction_sets() if backend.library == "numpy" else [None])
