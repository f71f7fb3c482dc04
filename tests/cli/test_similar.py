"""The `similar` command."""

import json
import sys
from pathlib import Path

import pytest
import tqdm

from pysetops.cli import main

TABLE = "user,item,stars\nann,tea,1\nbob,tea,2\nann,jam,2\nbob,jam,4\nbob,egg,4\ncy,egg,1\nann,tea,0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("likes.csv").write_text(TABLE)
    Path("numbers.txt").write_text("70 1\n9 1\n70 2\n9 2\n")


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("numbers.txt", ["9 70 1"]),
        ("likes.csv", []),
        ("likes.csv --threshold 0.5", [f"ann bob {2 / 3}"]),
        (
            "likes.csv --top 2 --measure containment --threshold 0.5",
            ["ann bob 1", f"bob ann {2 / 3}", "cy bob 1"],
        ),
        ("likes.csv --columns item,user", ["jam tea 1"]),
        ("likes.csv --columns user,item,stars --measure dot --threshold 4", ["ann bob 10", "bob cy 4"]),
    ],
)
def test_pairs(backend, capsys, command, rows):
    assert main(["similar", *command.split(), "--device", backend.device.partition(":")[0]]) == 0
    printed = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert [(a, b, float(score)) for a, b, score in printed] == [
        (a, b, float(score)) for a, b, score in map(str.split, rows)
    ]


def test_a_file_and_facts(capsys):
    assert main(["similar", "likes.csv", "--top", "1", "-o", "out.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"sets": 3, "pairs": 3}.items()
    assert Path("out.csv").read_text().startswith("left,right,score\nann,bob,0.66")


@pytest.mark.parametrize(("flags", "message"), [("--threshold 80", "from 0 to 1"), ("--top 0", "at least 1")])
def test_a_bad_setting_is_reported_before_reading(capsys, flags, message):
    assert main(["similar", "absent.csv", *flags.split()]) == 1
    assert message in capsys.readouterr().err


def test_a_terminal_shows_progress(monkeypatch):
    steps = []
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(tqdm.tqdm, "update", lambda bar, step: steps.append((bar.total, step)))
    assert main(["similar", "likes.csv"]) == 0
    assert steps[-1] == (3, 3)
