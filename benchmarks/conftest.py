import json
from pathlib import Path

import pytest
import torch

import report
from pysetops import _kernels
from race import Race

ROWS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--ours-only", action="store_true", help="leave out the slow peers, for tuning")
    parser.addoption("--report", type=Path, metavar="PATH", help="also save the table here, as JSON")


def pytest_configure(config):
    config.stash[ROWS] = []


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        reason = _kernels.why_no_gpu() or (None if torch.cuda.is_available() else "PyTorch sees no GPU")
        if reason:
            pytest.skip(reason)


def case_name(item):
    family = item.path.stem.removeprefix("bench_")
    return f"{family} {item.name.removeprefix('test_').replace('[', ' ').rstrip(']')}"


@pytest.fixture
def row(request):
    """This case's line of the table."""
    return report.Row(case_name(request.node))


@pytest.fixture
def race(request, benchmark, row):
    on_gpu = request.node.get_closest_marker("gpu") is not None
    return Race(benchmark, row, on_gpu, request.config.getoption("ours_only"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    outcome = yield
    row = item.funcargs.get("row") if call.when == "call" else None
    if row and (outcome.failed or row.ours is not None):
        row.failed = outcome.failed
        item.config.stash[ROWS].append(row.summary())
        save(item.config)  # after every case, so that a run cut short keeps what it measured
        if outcome.passed and (missing := item.funcargs["race"].missing):
            outcome.outcome, outcome.longrepr = "skipped", (str(item.path), 0, "; ".join(missing))
    return outcome


def save(config):
    if path := config.getoption("report"):
        path.write_text(json.dumps({"machine": _kernels.describe(), "rows": config.stash[ROWS]}, indent=1))


def pytest_unconfigure(config):
    if config.stash.get(ROWS, None):
        print(f"\n{report.table(config.stash[ROWS])}")
