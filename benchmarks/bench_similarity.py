"""The search for similar rows, and for likely links. Answers are compared by each row's sum of scores."""

from functools import cache, partial

import numpy as np
import pytest
import scipy.sparse

import pysetops as ps
from inputs import CPU, cpu, edges, gpu
from peers import similarity as peers
from pysetops._keys import to_numpy
from race import Call

ITEMS, LENGTH = 100_000, 50


def drawn_items(shape, count, random):
    """Rows of 50 items, a twentieth of them edits of other rows. A skewed item's share falls as 1 / (rank + 50)."""
    spread = random.random((count, LENGTH), np.float32)
    items = (spread * ITEMS if shape == "uniform" else 50 * (1 + ITEMS / 50) ** spread - 50).astype(np.int32)
    items[::20, 4:] = items[random.integers(count, size=len(items[::20])), 4:]
    return ps.Ragged.from_dense(items)


def name_trigrams(count, random):
    """Names from the standard library's identifiers, two at a time, as rows of their trigrams."""
    import re
    import sysconfig
    from pathlib import Path

    text = "".join(
        path.read_text(errors="ignore") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    )
    words = sorted(set(re.findall(r"\b[a-z]{4,12}\b", text)))
    picks = (random.random((count, 2)) ** 2 * len(words)).astype(int)
    words = random.permutation(words)
    letters = (
        np.array([f" {words[i]} {words[j]} " for i, j in picks], "S28").view(np.uint8).reshape(count, -1)
    )
    letters = letters.astype(np.int32)
    grams = np.where(
        letters[:, 2:], (letters[:, :-2] % 32 * 32 + letters[:, 1:-1] % 32) * 32 + letters[:, 2:] % 32, -1
    )
    return ps.Ragged.from_dense(grams, pad=-1)


@cache
def matrix_of(name, size):
    """Ones; or TF-IDF weights, for names and where the name says so."""
    random, shape = np.random.default_rng(0), name.removesuffix("-tfidf")
    if "." in name:
        return ps.Graph(*edges(name, CPU)).to_scipy().astype(np.float32)
    rows = (
        name_trigrams(int(float(size)), random)
        if name == "names"
        else drawn_items(shape, int(float(size)), random)
    )
    matrix = rows.to_scipy().astype(np.float32)
    if name == "names" or name != shape:
        matrix.data = np.log(1 + len(rows) / np.bincount(matrix.indices)[matrix.indices]).astype(np.float32)
    return scipy.sparse.csr_array(
        (matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32))
    )


def sums_of(best):
    return np.nansum(to_numpy(best.scores), axis=1)


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


CASES = [
    ("uniform", "3e4"),
    ("skewed", "3e4"),
    ("skewed-tfidf", "3e4"),
    ("names", "5e4"),
    ("email-Enron.txt.gz", "all"),
]
LARGE = [("uniform", "2e5"), ("skewed", "1e5"), ("skewed-tfidf", "1e5"), ("names", "2e5")]


@pytest.mark.parametrize(
    ("device", "name", "size", "target"),
    [cpu(*case, target=3) for case in CASES + LARGE] + [gpu(*case, target=10) for case in LARGE],
)
def test_top_10(race, device, name, size, target):
    prepare = (lambda matrix: [matrix]) if device == CPU else lambda matrix: [peers.torch_csr(matrix)]
    ours = Call("pysetops", partial(ps.most_similar, measure="cosine"), prepare, sums_of)
    peer = peers.TOPN_BEST if device == CPU else peers.TORCH_BEST
    race(ours, [peer], [(matrix_of(name, size),)], target=target, check=assert_close)


@pytest.mark.parametrize(
    ("device", "name", "size", "measure", "target"),
    [cpu(*case, measure, target=10) for case in CASES for measure in ("cosine", "jaccard")],
)
def test_all_pairs(race, device, name, size, measure, target):
    threshold, matrix = {"cosine": 0.8, "jaccard": 0.7}[measure], matrix_of(name, size)
    ours = partial(ps.similar_pairs, threshold=threshold, measure=measure)
    others = [peers.scipy_pairs(measure, threshold)]
    if measure == "cosine":  # this peer must be told the most pairs that a row has
        others.append(
            peers.topn_pairs(threshold, int(np.bincount(np.concatenate(ours(matrix)[:2])).max()) + 1)
        )
    ours = Call("pysetops", ours, answer=lambda pairs: len(pairs.left))
    race(ours, others, [(matrix,)], target=target, check=partial(np.testing.assert_allclose, rtol=1e-3))


@pytest.mark.parametrize(
    ("device", "name", "target"),
    [cpu(name, target=10) for name in ("email-Enron.txt.gz", "rmat15", "rmat17")],
)
def test_links(race, device, name, target):
    ours = Call("pysetops", ps.predict_links, answer=sums_of)
    race(ours, peers.LINKS, [(ps.Graph(*edges(name, device)),)], target=target, check=assert_close)


@pytest.mark.parametrize(
    ("device", "shape"), [case(shape) for case in (cpu, gpu) for shape in ("uniform", "skewed")]
)
def test_memory(race, device, shape):
    rows = drawn_items(shape, 10**6, np.random.default_rng(0)).to(device if device == CPU else "cuda")
    rows = rows if device == CPU else ps.Ragged(*map(peers.torch.from_dlpack, (rows.values, rows.offsets)))
    peak = race.peak_bytes(lambda: ps.similar_pairs(rows, threshold=0.7))
    race.record(100 * peak / (rows.values.nbytes + rows.offsets.nbytes), "%", limit=400)
