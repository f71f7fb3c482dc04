"""What a release stored keeps opening, whole. Each folder has the files that one commit wrote."""

import json
import pickle
from pathlib import Path

import pytest

import pysetops as ps

SAMPLES = {
    listing.parent / name: expected
    for listing in Path(__file__).parent.glob("*/expected.json")
    for name, expected in json.loads(listing.read_text(encoding="utf-8")).items()
}


def contents(opened, name):
    if name == "keys":
        return list(opened) if isinstance(opened, ps.SortedSet) else opened.tolist()
    value = getattr(opened, name)
    return list(value) if isinstance(value, tuple) else value.tolist() if hasattr(value, "tolist") else value


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_it_opens_with_its_values(path):
    expected = dict(SAMPLES[path])
    reader = expected.pop("open")
    opened = pickle.loads(path.read_bytes()) if reader == "pickle.load" else getattr(ps, reader)(path)
    assert {name: contents(opened, name) for name in expected} == expected


def test_every_sample_is_listed():
    files = {path for path in Path(__file__).parent.glob("*/*") if path.parent.name != "__pycache__"}
    assert {path for path in files if path.name != "expected.json"} == set(SAMPLES) != set()
