"""The examples in the README and the manual give the output that they show.

A page's `pycon` and `console` blocks run in order, in one empty folder. A block whose title says what it
"Needs" runs alone.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch

import pysetops as ps
from pysetops._kernels import why_no_gpu

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)(.*)\n((?s:.*?))^ *```$", re.MULTILINE)
NEEDS = re.compile(r'title="Needs (.*)"')
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    needs: str
    text: str


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(page, text.count("\n", 0, found.start(3)), found[1], "".join(NEEDS.findall(found[2])), found[3])
        for found in FENCE.finditer(text)
    ]


def run_python(block, names):
    test = doctest.DocTestParser().get_doctest(block.text, {}, block.page.name, str(block.page), block.line)
    test.globs, report = names, []
    outcome = doctest.DocTestRunner(verbose=False).run(test, out=report.append, clear_globs=False)
    assert outcome.attempted, f"{block.page.name}:{block.line} has no prompt"
    if outcome.failed:
        pytest.fail("".join(report), pytrace=False)


def run_shell(block, names):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "SCHEDULER": names["cluster"].scheduler_address if "cluster" in names else "",
    }
    commands = COMMAND_AND_OUTPUT.findall(block.text)
    assert commands, f"{block.page.name}:{block.line} has no prompt"
    for command, shown in commands:
        done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, shown), f"{command}\n{done.stderr}"


RUNNERS = {"pycon": run_python, "console": run_shell}
BLOCKS = [block for page in PAGES for block in blocks_of(page)]
EXAMPLES = [block for block in BLOCKS if block.language in RUNNERS]


@pytest.fixture
def names(tmp_path, monkeypatch):
    """The variables that a page's examples share. A Dask cluster among them is closed afterwards."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    yield names
    for name in ("client", "cluster"):
        if type(names.get(name)).__module__.startswith("distributed."):
            names[name].close()


@pytest.mark.parametrize("page", sorted({block.page for block in EXAMPLES}), ids=lambda page: page.name)
def test_page(page, names):
    for block in EXAMPLES:
        if block.page == page and not block.needs:
            RUNNERS[block.language](block, names)


@pytest.mark.parametrize(
    "block",
    [pytest.param(block, id=f"{block.page.name}:{block.line}") for block in EXAMPLES if block.needs],
)
def test_example_with_needs(block, names, request):
    if block.needs == "PyTorch Geometric":
        request.getfixturevalue("geometric")
    elif reason := why_no_gpu() or (None if torch.cuda.is_available() else "PyTorch sees no GPU"):
        pytest.skip(reason)
    RUNNERS[block.language](block, names)


def test_no_python_example_goes_unchecked():
    for block in BLOCKS:
        looks_like_python = block.language in ("python", "py") or ">>> " in block.text
        assert block.language == "pycon" or not looks_like_python, f"{block.page.name}:{block.line}"


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: pysetops\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(ps.__all__)


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)\)", PAGES[0].read_text(encoding="utf-8")))
    assert linked | {"index.md"} == {page.name for page in PAGES[1:]}
