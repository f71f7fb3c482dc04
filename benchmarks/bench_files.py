"""Whole processes, from the file to the answer. The files are in the page cache for ours and peers alike."""

import json
from functools import partial

import numpy as np
import pytest

import pysetops as ps
import timing
from inputs import CPU, cpu, edges, gpu, graph_file, key_pair, scratch, write_lines
from peers import graphs, output_of
from peers.programs import gap, pysetops_command, python, wetric
from race import Call

# Arrow's buffers escape tracemalloc, and a child inherits its parent's ru_maxrss, so ask Linux itself.
PEAK_KIB_OF_READING = """import re, sys, pathlib, pysetops
pysetops.read_graph(sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])"""


@pytest.mark.parametrize(
    ("device", "name", "suffix"),
    [cpu("rmat20", ".el"), *(gpu("rmat22", suffix, marks=["wetric"]) for suffix in (".el", ".mtx"))],
)
def test_triangles(race, device, name, suffix):
    def total(output):
        answer = json.loads(output)
        race.row.note = f"on {answer['device']}"
        return answer["triangles"]

    path = graph_file(name, device, suffix)
    others = (
        [gap("process", lambda: path), graphs.NETWORKIT_FILE_TOTAL]
        if device == CPU
        else [wetric("process", lambda: path)]
    )
    ours = Call("pysetops", lambda path: pysetops_command("triangles", path, "--json"), answer=total)
    race(ours, others, [(path,)], target=4)


@pytest.mark.cpu
def test_intersect(race):
    shuffle, out = np.random.default_rng(0).permutation, scratch("common.txt")
    sides = dict(zip("ab", key_pair(10**7, 10**7, 2**32, CPU), strict=True))
    files = [write_lines(scratch(f"{name}.txt"), [shuffle(keys.numpy())]) for name, keys in sides.items()]

    def take_output(_):
        keys = np.sort(np.loadtxt(out, np.int64))
        out.unlink()
        return keys

    script = 'comm -12 <(sort "$1") <(sort "$2") >"$0"'
    shell = Call(
        "sort and comm",
        partial(output_of, "bash", "-c", script, out, LC_ALL="C"),
        answer=take_output,
        slow=True,
    )
    ours = Call("pysetops", lambda a, b: pysetops_command("intersect", a, b, "-o", out), answer=take_output)
    race(ours, [shell], [files], target=4)


def _orders(name, ids):
    """A table of five columns, as a database exports one."""
    import polars as pl

    draw = partial(np.random.default_rng(0).integers, size=len(ids))
    table = {
        "id": ids,
        "user": draw(10**6),
        "amount": draw(10**5) / 100,
        "day": np.datetime64("2024-01-01") + draw(365),
    }
    pl.DataFrame(table).with_columns(email=pl.format("user{}@example.com", "user")).write_csv(scratch(name))
    return scratch(name)


@pytest.mark.cpu
def test_ids_only_in_the_first_table(race):
    pl = pytest.importorskip("polars")
    shuffle, rows = np.random.default_rng(0).permutation, 5 * 10**6
    ids = 97 * shuffle(2 * rows)
    files = _orders("a.csv", ids[:rows]), _orders("b.csv", shuffle(ids[rows // 2 :][:rows]))

    def anti_join(engine, *paths):
        a, b = (pl.scan_csv(path).select("id") for path in paths)
        return a.join(b, on="id", how="anti").collect(engine=engine)

    peers = [
        Call(
            f"Polars, {engine}",
            partial(anti_join, engine),
            answer=lambda frame: np.sort(frame["id"].to_numpy()),
        )
        for engine in ("in-memory", "streaming")
    ]
    race(lambda a, b: ps.setdiff1d(ps.read_keys(a), ps.read_keys(b)), peers, [files], target=1)


AWKWARD_FILES = {
    "one quoted line of 30 MB": lambda: f'"{"a b " * 7_500_000}"\n',
    "5e6 comments": lambda: "# a remark\n" * 5_000_000 + "1\n",
    "60,000 digits and a letter": lambda: "9" * 60_000 + "x\n",
}


@pytest.mark.cpu
@pytest.mark.parametrize("name", AWKWARD_FILES)
def test_awkward_file(race, name):
    (path := scratch("awkward.txt")).write_text(AWKWARD_FILES[name]())
    assert len(race(ps.read_keys, [], [(path,)], limit=1)) == 1


@pytest.mark.cpu
def test_help(race):
    assert "triangles" in race(pysetops_command, [], [("--help",)], limit=0.2)


@pytest.mark.parametrize(
    ("device", "name", "suffix"), [cpu("rmat20", ".el"), cpu("rmat20", ".mtx"), cpu("rmat20", ".names")]
)
def test_memory(race, device, name, suffix):
    large, idle = (
        int(python(PEAK_KIB_OF_READING, graph_file(graph, device, suffix))) for graph in (name, "mesh2")
    )
    race.record(1024 * (large - idle) / len(edges(name, device)[0]), "B/edge", limit=64)


@pytest.mark.cpu
def test_ten_times_the_edges(race):
    """The time per edge holds if it grows by no more than a quarter."""
    tenth, whole = (graph_file(name, CPU) for name in ("uniform5e4", "uniform5e5"))
    assert race(ps.read_graph, [], [(whole,)], target=0.8).num_nodes == 500_000
    race.row.peers["10 tenths"] = 10 * timing.median_seconds(partial(ps.read_graph, tenth))
