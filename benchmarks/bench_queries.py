"""Queries over posting lists, unions of many lists, and batches from rows in any order."""

from functools import cache

import numpy as np
import pytest
import torch

import pysetops as ps
from inputs import cpu, gpu, native, public_data, spread_keys
from race import Call

POSTINGS = ["census1881", "weather_sept_85", "wikileaks-noquotes"]


@cache
def index_of(name):
    """The lists, and how likely a query is to name each. Skewed: 100,000 documents of 50 among 50,000 terms."""
    if name in POSTINGS:
        paths = sorted(public_data(f"postings/{name}").iterdir())
        return ps.Ragged.from_lists([ps.read_keys(path).astype("uint32") for path in paths]), None
    shares = 1 / (np.arange(50_000) + 50)
    shares /= shares.sum()
    terms = np.random.default_rng(0).choice(len(shares), 5_000_000, p=shares)
    return ps.Ragged.from_pairs(
        terms, np.arange(len(terms), dtype=np.uint32) // 50, num_rows=len(shares)
    ), shares


def queries_of(name, count):
    (index, shares), random = index_of(name), np.random.default_rng(1)
    terms = random.choice(len(index), (count, 8), p=shares).tolist()
    return [row[:size] for row, size in zip(terms, random.integers(2, 9, count), strict=True)]


def roaring(kind):
    def prepare(index, queries):
        from pyroaring import BitMap

        bitmaps = [BitMap(memoryview(row)) if len(row) else BitMap() for row in index]
        for bitmap in bitmaps:
            bitmap.run_optimize()
        combine = {
            "and": lambda lists: BitMap.intersection(*sorted(lists, key=len)),
            "or": lambda lists: BitMap.union(*lists),
            "and-not": lambda lists: BitMap.intersection(*sorted(lists[1:], key=len)) - lists[0],
        }
        return bitmaps, queries, combine[kind]

    def run(bitmaps, queries, combine):
        return [combine([bitmaps[row] for row in rows]) for rows in queries]

    return Call("pyroaring", run, prepare, lambda hits: np.array([*map(len, hits)]), needs="pyroaring")


@pytest.mark.parametrize(
    ("device", "name", "kind", "result", "target"),
    [
        cpu(name, kind, result, target=2)
        for name in ["skewed", *POSTINGS]
        for kind in ("and", "or", "and-not")
        # The keys of 10,000 unions of these lists would take gigabytes.
        for result in (["count"] if kind == "or" and name in POSTINGS[:2] else ["keys", "count"])
    ],
)
def test_many_queries(race, device, name, kind, result, target):
    def prepare(index, queries):
        if kind == "and-not":
            return index, {"all": [rows[1:] for rows in queries], "none": [rows[:1] for rows in queries]}
        return index, {"all" if kind == "and" else "any": queries}

    ours = Call(
        "pysetops",
        lambda index, terms: index.query(**terms, count=result == "count"),
        prepare,
        lambda hits: getattr(hits, "lengths", hits),
    )
    race(ours, [roaring(kind)], [(index_of(name)[0], queries_of(name, 10_000))], target=target)


@pytest.mark.parametrize(
    ("device", "name", "kind", "target"),
    [cpu(name, kind, target=0.5) for name in ["skewed", *POSTINGS] for kind in ("and", "or")],
)
def test_single_queries(race, device, name, kind, target):
    ask = ps.Ragged.intersect_rows if kind == "and" else ps.Ragged.union_rows
    ours = Call(
        "pysetops", lambda index, queries: [len(ask(index, rows)) for rows in queries], answer=np.array
    )
    race(ours, [roaring(kind)], [(index_of(name)[0], queries_of(name, 300))], target=target)


@pytest.mark.parametrize(
    ("device", "form", "span", "target"),
    [gpu(form, span, target=1) for form in ("lists", "batch") for span in ("1e7", "2e9")],
)
def test_union_of_many(race, device, form, span, target):
    lists = [keys.clone() for keys in spread_keys((1000, 10**5), int(float(span)), device).int()]
    if form == "lists":
        ours, peer = ps.union, Call("PyTorch", lambda *lists: torch.unique(torch.cat(lists)))
    else:
        ours = Call("pysetops", ps.Ragged.union_rows, lambda *lists: [ps.Ragged.from_lists(lists)])
        peer = Call("PyTorch", torch.unique, lambda *lists: [torch.cat(lists)])
    race(ours, [peer], [lists], target=target)


def recall_by_sorting(found, true):
    both = np.sort(np.concatenate([found, true], axis=1))
    return (both[:, 1:] == both[:, :-1]).sum(1)


@pytest.mark.parametrize(("device", "target"), [cpu(target=3), gpu(target=3)])
def test_recall_at_100(race, device, target):
    torch.manual_seed(0)
    pool = spread_keys((10**5, 130), 10**7, device)
    sides = [
        native(pool.gather(1, torch.rand(pool.shape, device=device).argsort()[:, :100]), device) for _ in "ab"
    ]
    if device == "cpu":
        peers = [Call("NumPy by sorting", recall_by_sorting)]
        peers += [Call("NumPy", lambda found, true: (found[:, :, None] == true[:, None]).any(2).sum(1))]
    else:
        peers = [Call("PyTorch", lambda found, true: (found[:, :, None] == true[:, None]).any(2).sum(1))]
        peers += [
            Call("PyTorch by sorting", lambda *both: (torch.cat(both, 1).sort().values.diff() == 0).sum(1))
        ]
    race(lambda *both: ps.intersect_count(*map(ps.Ragged.from_dense, both)), peers, [sides], target=target)
