"""Whole programs: ours, and GAP's `tc` and WeTriC, which count a file's triangles and print their own times."""

import itertools
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import torch

import pysetops as ps
import timing
from peers import output_of, path_in
from race import Program

SPREADS = (5, 7, 11, 15)
MATRIX_SIDES = (8192, 32768, 65536, 131072)
# Sixteen runs on a larger file would not fit on one GPU, so it gets the largest matrix alone.
SWEEP_BYTES = 2 * 10**9


def python(code, *arguments):
    """Run code in a new process that imports the same pysetops as this one."""
    return output_of(sys.executable, "-P", "-c", code, *arguments, PYTHONPATH=os.pathsep.join(sys.path))


def pysetops_command(*arguments):
    return python("import sys; from pysetops.cli import main; sys.exit(main())", *arguments)


def gap(phase, file):
    """GAP's time for a phase: "process", "edges" (in memory, to the total) or "count". It reads `file()`."""
    return Program("GAP", lambda _: _phase(_gap_phases, path_in("PYSETOPS_GAP_TC"), file(), phase))


def wetric(phase, file):
    """WeTriC's time for a phase: "process", "edges" (preparation and count) or "count" at its best flags."""
    phases = _wetric_sweep if phase == "count" else _wetric_phases
    return Program("WeTriC", lambda _: _phase(phases, path_in("PYSETOPS_WETRIC"), file(), phase))


def _phase(phases, program, path, phase):
    measured = phases(program, path)
    return measured[phase], measured["triangles"]


@contextmanager
def _started(*command, **environment):
    """A process whose lines arrive as it prints them, and which does not outlive the block."""
    arguments = ["stdbuf", "-oL", *map(str, command)]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@cache
def _gap_phases(program, path):
    runs = [_gap_run(program, path, "active")]
    if runs[0]["process"] < timing.LONG_SECONDS:
        # Spinning threads that start on one core lose whole time slices, so GAP gets its best of both ways.
        runs += [_gap_run(program, path, waiting) for waiting in ("passive", "active", "passive") * 2]
    return {phase: min(run[phase] for run in runs) for phase in runs[0]}


def _gap_run(program, path, waiting):
    start, arrived, printed = time.perf_counter(), {}, {}
    threads = {"OMP_NUM_THREADS": str(ps.get_num_threads()), "OMP_WAIT_POLICY": waiting}
    with _started(program, "-sf", path, "-an1", **threads) as process:
        for line in process.stdout:
            label, _, value = line.partition(":")
            arrived[label], printed[label] = time.perf_counter(), value
        assert process.wait() == 0, f"GAP failed: {printed}"
    count = float(printed["Trial Time"])
    # GAP's own timers leave out its sort of each list, so the phase is clocked between two of its lines.
    edges = max(arrived["Trial Time"] - arrived["Read Time"], float(printed["Build Time"]) + count)
    total = next(int(line.split()[0]) for line in printed if line.endswith(" triangles\n"))
    return {"process": time.perf_counter() - start, "edges": edges, "count": count, "triangles": total}


def _wetric_command(program, path, spread, side, loops):
    source = ["-m", path] if path.suffix == ".mtx" else ["-e", path, "-z"]
    return program, *source, "-s", spread, "-a", side, "-l", loops


def _wetric_row(line):
    *_, triangles, preparation, _, kernel, _, count_with_copies = line.split()
    return int(triangles), float(preparation), float(kernel), float(count_with_copies)


@cache
def _wetric_phases(program, path):
    start = time.perf_counter()
    lines = output_of(*_wetric_command(program, path, 7, 32768, 1), "-p", 1).splitlines()
    seconds = time.perf_counter() - start
    triangles, preparation, _, count = _wetric_row(lines[-1])
    # It counts once to warm up and once to print. A user needs only one of the two.
    return {"process": seconds - count, "edges": preparation + count, "triangles": triangles}


@cache
def _wetric_sweep(program, path):
    """WeTriC takes one pair of flags a run. So all runs read at once, then each has the GPU to itself."""
    torch.cuda.empty_cache()
    sides = MATRIX_SIDES if path.stat().st_size < SWEEP_BYTES else MATRIX_SIDES[-1:]
    with ThreadPoolExecutor(len(SPREADS) * len(sides)) as pool, ExitStack() as stack:
        runs = {
            flags: stack.enter_context(_started(*_wetric_command(program, path, *flags, 2)))
            for flags in itertools.product(SPREADS, sides)
        }
        list(pool.map(_pause_when_prepared, runs.values()))
        finish = cache(lambda spread, side: _finish(runs[spread, side]))
        # The best side at one spread, then the best spread at that side.
        side = min(sides, key=lambda side: finish(SPREADS[1], side))
        kernel, triangles = min(finish(spread, side) for spread in SPREADS)
    return {"count": kernel, "triangles": triangles}


def _pause_when_prepared(process):
    heading = process.stdout.readline()  # printed after preparation, before the untimed first count
    process.send_signal(signal.SIGSTOP)
    assert heading.startswith("graph"), f"WeTriC failed: {heading}"


def _finish(process):
    process.send_signal(signal.SIGCONT)
    rows = [_wetric_row(line) for line in process.stdout]
    assert process.wait() == 0, "WeTriC failed"
    return min((kernel, triangles) for triangles, _, kernel, _ in rows)
