"""Each command, run in this process in an empty folder."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pysetops as ps
from pysetops import _kernels
from pysetops.cli import _device, _parser, main
from pysetops.io import Edges, _formats

FILES = {
    "g.csv": "source,target,weight\nann,bob,1\nbob,=cy,5\n=cy,ann,2\nann,dee,0.5\n",
    "g.mtx": "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 3\n",
    "a.txt": "10\n2\n2\n7\n",
    "b.txt": "7\n2\n30\n",
    "c.txt": "7,9",
    "names.txt": "pear\n7\napple\nfig\n",
    "a.tns": "1 1 2\n1 3 3\n",
    "b.tns": "1 1 10\n2 1 5\n1 2 7\n",
    "bad.txt": "1 2\n2 3\n3 4\n5\n",
    "scores.csv": "source,target,score\n1,2,1\n2,3,9\n",
    "zero.tns": "0 0 7\n1 1 3\n",
    "wide.tns": "1 1 4000000000\n",
    "doubt.csv": "gene,partner\na,b\n",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(content)

    def run(command, status=0):
        """What the command prints: results if it succeeds, and otherwise errors."""
        try:
            assert main(shlex.split(command)) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        out, err = capsys.readouterr()
        assert not (out if status else err)
        return err if status else out

    return run


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("triangles g.csv", "1\n"),
        ("triangles g.mtx --per-node -", "# node\ttriangles\n1\t0\n2\t0\n3\t0\n"),
        ("triangles doubt.csv --no-header", "0\n"),
        ("match g.csv", "=cy\tbob\t5\nann\tdee\t0.5\n"),
        ("match g.csv -o pairs.csv", "2 pairs, weight 5.5\n"),
        ("match g.csv --columns source,1 -o pairs.csv", "2 pairs, unweighted\n"),
        ("match g.mtx --seed 3", "2\t3\n"),
        ("intersect a.txt b.txt", "2\n7\n"),
        ("intersect a.txt b.txt c.txt --count", "1\n"),
        ("union a.txt b.txt", "2\n7\n10\n30\n"),
        ("difference a.txt b.txt", "10\n"),
        ("union a.txt b.txt --repeats", "2\n2\n7\n10\n30\n"),
        ("difference a.txt b.txt --repeats", "2\n10\n"),
        ("match scores.csv --columns source,target,score", "2\t3\t9\n"),
        ("triangles scores.csv", "0\n"),
        ("multiply zero.tns a.tns --index-base 0 -o -", "# shape 2 4\n# dtype int64\n# nnz 1\n2 2 6\n"),
        ("difference b.txt c.txt a.txt", "30\n"),
        ("intersect a.txt names.txt", "7\n"),
        ("difference names.txt a.txt", "apple\nfig\npear\n"),
        ("intersect g.csv g.csv --column target", "=cy\nann\nbob\ndee\n"),
        ("multiply a.tns b.tns -o -", "# shape 2 3\n# dtype int64\n# nnz 1\n1 1 20\n"),
        ("generate mesh 2 -o -", "# source\ttarget\n0\t1\n0\t2\n0\t3\n1\t3\n2\t3\n"),
        ("--version", f"pysetops {ps.__version__}\n"),
    ],
)
def test_prints(run, command, printed):
    assert run(command) == printed


@pytest.mark.parametrize(
    ("command", "facts", "phases"),
    [
        ("triangles g.csv", {"nodes": 4, "edges": 4, "triangles": 1}, ["read", "build", "count"]),
        ("match g.csv", {"pairs": 2, "weight": 5.5, "weighted": True}, ["read", "build", "match"]),
        ("intersect a.txt b.txt", {"count": 2, "keys": [2, 7]}, ["read", "intersect"]),
        (
            "multiply a.tns b.tns --shape 4,4 -o c.mtx",
            {"shape": [4, 4], "nnz": 1},
            ["read", "multiply", "write"],
        ),
        ("generate mesh 3 -o m.npz", {"nodes": 9, "edges": 16}, ["generate", "write"]),
    ],
)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_json(run, command, facts, phases, device):
    if device == "cuda" and (reason := _kernels.why_no_gpu()):
        assert reason in run(f"{command} --device cuda", status=1)
        return
    report = json.loads(run(f"{command} --json --device {device}"))
    assert {name: report[name] for name in facts} == facts
    assert (report["device"], list(report["seconds"])) == (device, phases)


def test_per_node_counts_carry_labels(run):
    assert run("triangles g.csv --per-node out.csv") == "1\n"
    assert Path("out.csv").read_text() == "node,triangles\n'=cy,1\nann,1\nbob,1\ndee,0\n"


def test_files_of_different_formats_meet_exactly(run):
    np.save("big.npy", np.array([2**53 + 1, 7], np.uint64))
    Path("big.txt").write_text(f"{2**53}\n7\n-1\n")
    assert run("intersect big.npy big.txt -o big.txt") == ""
    assert Path("big.txt").read_text() == "7\n"


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (np.array([2**63], np.uint64), 2**63),
        (np.array(["2024-03-01T12:00"], "M8[m]"), "2024-03-01T12:00"),
        (np.array([2], "m8[D]"), "2 days"),
    ],
)
def test_an_empty_file_joins_keys_of_any_dtype(run, keys, shown):
    np.save("keys.npy", keys)
    Path("empty.txt").touch()
    assert run("union empty.txt keys.npy") == f"{shown}\n"
    assert json.loads(run("union keys.npy empty.txt --json"))["keys"] == [shown]


@pytest.mark.parametrize(
    ("key", "text", "printed"),
    [
        (pd.Timestamp("2024-03-01 12:00"), "2024-03-01 12:00:00", "1\n"),
        (pd.Timestamp("2024-03-01 12:00"), "2024-03-01T12:00:00.5", "0\n"),
        (pd.Timestamp("2024-03-01").date(), "2024-03-01", "1\n"),
        (pd.Timestamp("2024-03-01 12:00Z"), "2024-03-01T13:00:00+01:00", "1\n"),
        (pd.Timestamp("2024-03-01 12:00Z"), "2024-03-01T12:00:00", None),
        ("Zoe\u0308", "Zo\u00eb", "1\n"),
    ],
)
def test_one_key_in_text_and_in_parquet(run, key, text, printed):
    pd.DataFrame({"key": [key]}).to_parquet("key.parquet")
    Path("key.txt").write_text(text, encoding="utf-8")
    output = run("intersect key.parquet key.txt --count", status=int(printed is None))
    assert output == printed if printed else "times with a zone" in output


def test_every_format_can_be_named(run):
    assert _parser._GRAPH_FORMATS.split() == list(_formats.SUFFIXES)


@pytest.mark.parametrize("kind", ["rmat 6", "uniform 64"])
def test_generate_follows_its_seed(run, kind):
    first, again, other = (run(f"generate {kind} --seed {seed} -o -") for seed in (1, 1, 2))
    assert first == again != other


def test_info(run):
    facts = json.loads(run("info --json"))
    assert facts == _kernels.describe()
    assert run("info").splitlines() == [f"{name}: {value}" for name, value in facts.items()]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "triangles bad.txt --per-node out.txt",
            "bad.txt: line 4: the row has 1 cell, but line 1 has 2 cells",
        ),
        ("triangles absent.txt", "absent.txt: No such file or directory"),
        ("union a.txt b.txt -o absent/out.txt", "absent/out.txt: No such file or directory"),
        ("triangles g.csv --per-node out.npz", "not as .npz"),
        ("match doubt.csv", "pass --header or --no-header"),
        ("union a.txt bad.txt", r"pass --column 0 or --delimiter '\n'"),
        ("match scores.csv", "pass --columns source,target,score or --columns source,target"),
        ("multiply wide.tns wide.tns -o out.tns", "1.6e+19 does not fit int64; write the values as floats"),
        ("multiply zero.tns a.tns -o out.tns", "pass --index-base 0"),
        ("union a.txt b.txt -o out.xlsx", "not as .xlsx"),
        ("union a.txt b.txt --encoding klingon", "not 'klingon'"),
        ("multiply a.tns b.tns --shape 9,9,9 -o out.tns", "pass --no-values"),
        ("generate rmat 99 -o out.txt", "not 99"),
    ],
)
def test_bad_input_is_one_line_and_no_file(run, command, message):
    (line,) = run(command, status=1).splitlines()
    assert line.startswith("pysetops: ")
    assert line.endswith(message)
    assert {path.name for path in Path().iterdir()} == set(FILES)


@pytest.mark.parametrize(
    "command",
    [
        "",
        "intersect a.txt",
        "union - -",
        "union g.csv g.csv --column source --column target",
        "union a.txt b.txt -o one.txt --output two.txt",
        "multiply a.tns b.tns",
        "match g.csv --seed x",
        "match g.csv --json -o -",
        "union a.txt b.txt --count -o -",
        "union a.txt b.txt -o results/",
        "triangles g.csv --per-node ''",
        "triangles g.csv --delimiter §",
    ],
)
def test_bad_usage(run, command):
    assert "usage:" in run(command, status=2)


@pytest.mark.parametrize(
    "name", ["triangles", "match", "intersect", "union", "difference", "multiply", "generate", "info"]
)
def test_help_has_an_example(run, name):
    assert f"\n  pysetops {name}" in run(f"{name} --help")
    assert f"\n  pysetops {name}" in run("--help")


@pytest.mark.parametrize(
    ("why_no_gpu", "library", "edges", "pays"),
    [
        (None, "cupy", 10**6, False),
        (None, "cupy", 10**8, True),
        (None, "torch", 10**8, False),
        (None, "torch", 10**12, True),
        ("no driver", "cupy", 10**12, False),
    ],
)
def test_auto_takes_the_gpu_only_for_large_graphs(monkeypatch, why_no_gpu, library, edges, pays):
    monkeypatch.setattr(_kernels, "why_no_gpu", lambda: why_no_gpu)
    monkeypatch.setattr(_kernels, "gpu_library", lambda: library)
    assert _device.gpu_pays(*np.broadcast_to(0, (2, edges))) == pays


def test_a_graph_without_hubs_stays_on_the_cpu_longer(monkeypatch):
    monkeypatch.setattr(_kernels, "why_no_gpu", lambda: None)
    monkeypatch.setattr(_kernels, "gpu_library", lambda: "cupy")
    even = np.arange(5 * 10**7, dtype=np.int32)
    assert not _device.gpu_pays(even, even)
    assert _device.gpu_pays(even, np.broadcast_to(0, len(even)))


def test_only_auto_leaves_a_full_gpu_for_the_cpu(run, monkeypatch, capsys):
    build = Edges.to_graph

    def build_on_cpu_alone(edges, device):
        if device == "cuda":
            raise MemoryError("the GPU is full")
        return build(edges, device)

    monkeypatch.setattr(Edges, "to_graph", build_on_cpu_alone)
    monkeypatch.setattr(_kernels, "why_no_gpu", lambda: None)
    monkeypatch.setattr(_device, "gpu_pays", lambda *_: True)
    assert main(["triangles", "g.csv"]) == 0
    assert capsys.readouterr() == ("1\n", "pysetops: using the CPU, since the GPU failed: the GPU is full\n")
    assert "the GPU is full" in run("triangles g.csv --device cuda", status=1)
