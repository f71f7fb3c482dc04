"""Similar rows and likely links, against scoring every pair."""

import os
import signal
import threading
import time

import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st
from strategies import edge_lists, rngs, splits

import pysetops as ps
from pysetops import reference
from pysetops._adapters import HOST_ARRAYS

MEASURES = ["jaccard", "containment", "cosine", "dot"]
thresholds = st.sampled_from([0, 0.1, 1 / 3, 0.5, 0.6, 0.7, 0.8, 0.9, 1])


def near_copies(rng, count, length, vocabulary):
    """A matrix of small integers, some negative, whose rows are edits of a few others."""
    shares = 1 / (np.arange(vocabulary) + 5)
    originals = rng.random((count // 4 + 1, vocabulary)) < shares / shares.sum() * length
    kept = rng.random((count, vocabulary)) < rng.choice([0, 0.3, 0.8, 0.95, 1, 1], (count, 1))
    picks = rng.integers(len(originals), size=count)
    values = (originals * rng.choice([1, 1, 2, 3, 7, -2], originals.shape))[picks] * kept
    return values + (rng.random(values.shape) < 0.7 / vocabulary)


@st.composite
def sides(draw):
    rng, count = draw(rngs), draw(st.integers(0, 40))
    dense = near_copies(rng, count, rng.choice([2, 8, 30]), rng.choice([3, 40, 200]))
    return [dense[: count // 3], dense[count // 3 :]] if draw(st.booleans()) else [dense]


def as_dicts(dense):
    return [{int(key): float(row[key]) for key in np.flatnonzero(row)} for row in dense]


def as_batch(backend, dense, key_of=lambda keys: keys):
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    return ps.Ragged(backend.put(key_of(columns)), backend.put(offsets))


def pairs_of(left, right, scores):
    return {
        "left": np.array(left, np.int64),
        "right": np.array(right, np.int64),
        "scores": np.array(scores, float),
    }


def table_of(k, indices, scores):
    return {
        "indices": np.array(indices, np.int64).reshape(-1, k),
        "scores": np.array(scores, float).reshape(-1, k),
    }


def check_both(backend, ours, plain, k, split, **options):
    expect = pairs_of(*reference.similar_pairs(*plain, **options))
    backend.check(lambda: ps.similar_pairs(*ours, **options), expect=expect, **split)
    for threshold in (options["threshold"], None):
        options["threshold"] = threshold
        expect = table_of(k, *reference.most_similar(*plain, k=k, **options))
        backend.check(lambda: ps.most_similar(*ours, k=k, **options), expect=expect, rtol=0, **split)


KEY_TYPES = [
    lambda keys: keys,
    lambda keys: keys.astype(np.uint8),
    lambda keys: (keys * 0x9E3779B97F4A7C1).astype(np.uint64),  # in no order
    lambda keys: (50 - keys).astype(np.float32) / 4,
]


@pytest.mark.parametrize("measure", MEASURES)
@given(
    dense=sides(), threshold=thresholds, k=st.integers(1, 12), key_of=st.sampled_from(KEY_TYPES), split=splits
)
def test_sets(backend, measure, dense, threshold, k, key_of, split):
    ours, plain = [as_batch(backend, x, key_of) for x in dense], [[*map(list, as_dicts(x))] for x in dense]
    check_both(
        backend, ours, plain, k, split, measure=measure, threshold=threshold * (5 if measure == "dot" else 1)
    )


@pytest.mark.parametrize("measure", ["cosine", "dot"])
@given(dense=sides(), threshold=thresholds | st.just(-0.5), k=st.integers(1, 12), split=splits)
def test_values(backend, measure, dense, threshold, k, split):
    ours, plain = [ps.as_sparse_tensor(backend.put(x)) for x in dense], [*map(as_dicts, dense)]
    check_both(
        backend, ours, plain, k, split, measure=measure, threshold=threshold * (20 if measure == "dot" else 1)
    )


@pytest.mark.parametrize("measure", ["common_neighbors", "jaccard", "adamic_adar", "resource_allocation"])
@given(edges=edge_lists(40), k=st.integers(1, 12), are_all=st.booleans())
def test_links(backend, measure, edges, k, are_all):
    src, dst, count = edges
    g, plain = (
        ps.Graph(*map(backend.put, (src, dst)), num_nodes=count),
        reference.graph([*src], [*dst], None, count),
    )
    nodes = None if are_all else [count - 1, 0, 0]
    indices, scores = map(backend.get, ps.predict_links(g, k=k, measure=measure, nodes=nodes))
    expect = table_of(count + k, *reference.predict_links(plain, k=count + k, measure=measure, nodes=nodes))
    np.testing.assert_allclose(scores, expect["scores"][:, :k], rtol=1e-12)
    # Sums of different terms that are equal in theory may round apart, so ties are judged by our own scores.
    for row, own, candidates, true in zip(indices, scores, *expect.values(), strict=True):
        found = [(-score, j) for j, score in zip(row, own, strict=True) if j >= 0]
        assert found == sorted(set(found))
        np.testing.assert_allclose(own, [true[candidates == j][0] for j in row], rtol=1e-12)
    if measure in ("common_neighbors", "jaccard"):
        assert indices.tolist() == expect["indices"][:, :k].tolist()


@pytest.mark.parametrize("has_values", [False, True])
@pytest.mark.parametrize(
    ("rows", "length", "vocabulary", "k"), [(40, 6, 9000, 5), (40, 6, 50, 700), (6, 700, 3000, 3)]
)
def test_many_columns(backend, has_values, rows, length, vocabulary, k):
    """Several tiles, with few terms or many; more matches than a GPU's block has threads, and more keys."""
    rng = np.random.default_rng(length)
    a, b = (
        scipy.sparse.random_array((count, vocabulary), density=mean / vocabulary, rng=rng, format="csr")
        for count, mean in [(rows, length), (40_000, 6)]
    )
    for x in (a, b):
        x.data = np.ceil(x.data * (9 if has_values else 1))
    product = (a @ b.T).toarray()
    ours = [ps.SparseTensor(backend.put(x.tocoo().coords), backend.put(x.data), x.shape) for x in (a, b)]
    best = np.argsort(-product, axis=1, kind="stable")[:, :k]
    scores = np.take_along_axis(product, best, 1)
    expect = table_of(k, np.where(scores > 0, best, -1), np.where(scores > 0, scores, np.nan))
    backend.check(lambda: ps.most_similar(*ours, k=k, measure="dot"), expect=expect, rtol=0)
    expect = pairs_of(*np.nonzero(product >= 2), product[product >= 2])
    backend.check(lambda: ps.similar_pairs(*ours, threshold=2, measure="dot"), expect=expect)


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_real_values_of_any_size(backend, scale):
    rng = np.random.default_rng(5)
    dense = near_copies(rng, 300, 20, 100) * rng.uniform(0.7, 1, (300, 100))
    norms = np.maximum(np.linalg.norm(dense, axis=1), 1e-9)
    cosines = np.triu(dense @ dense.T / norms / norms[:, None], 1)
    found = ps.similar_pairs(ps.as_sparse_tensor(backend.put(dense * scale)), measure="cosine")
    backend.assert_same(found, pairs_of(*np.nonzero(cosines >= 0.8), cosines[cosines >= 0.8]), rtol=1e-13)


@pytest.mark.parametrize("measure", ["dot", "cosine"])
@pytest.mark.parametrize("outlier", [1e6, 1e9, 1e30])
def test_small_shared_values_beside_large_ones(backend, measure, outlier):
    dense = np.hstack([np.eye(30) * outlier, np.random.default_rng(2).normal(size=(30, 4))])
    expected = table_of(3, *reference.most_similar(as_dicts(dense), k=3, measure=measure))
    found = ps.most_similar(ps.as_sparse_tensor(backend.put(dense)), k=3, measure=measure)
    backend.assert_same(found, expected, rtol=1e-9)


def test_a_score_at_the_threshold_counts(backend):
    batch = ps.Ragged.from_lists([backend.put(range(10)), backend.put(range(7))])
    backend.assert_same(ps.similar_pairs(batch, threshold=0.7), pairs_of([0], [1], [0.7]))
    copies = ps.as_sparse_tensor(backend.put([[0.1, 0.7, 0.3]] * 2))
    backend.assert_same(ps.similar_pairs(copies, threshold=1, measure="cosine"), pairs_of([0], [1], [1]))


@pytest.mark.filterwarnings("ignore:Sparse")
def test_every_library_of_matrices(backend):
    parts = [2.0, 1, 1, 3, 4], [1, 0, 1, 0, 1], [0, 3, 5]  # the first row is unsorted, and repeats a column
    expect = pairs_of([0], [1], [15])
    if backend.library == "torch":
        forms = [
            backend.put([[1.0, 3], [3, 4]]).to_sparse(layout=x) for x in (torch.sparse_csr, torch.sparse_coo)
        ]
    else:
        module = pytest.importorskip("cupyx.scipy.sparse") if backend.library == "cupy" else scipy.sparse
        matrix = module.csr_matrix(tuple(map(backend.put, parts)), shape=(2, 2))
        forms = [matrix, matrix.tocsc(), matrix.tocoo().tocsr()]
    for matrix in forms:
        backend.assert_same(ps.similar_pairs(matrix, measure="dot"), expect)
    ones = ps.Ragged.from_lists([backend.put([1, 1])])
    backend.assert_same(ps.similar_pairs(forms[0], ones, measure="dot"), pairs_of([0, 1], [0, 0], [3, 4]))


def test_a_result_beyond_the_first_buffer(backend):
    same = ps.Ragged.from_dense(backend.put(np.zeros((2500, 1), np.int32)))
    seen = []
    found = ps.similar_pairs(same, progress=lambda *done: seen.append(done))
    backend.assert_same(found, pairs_of(*np.triu_indices(2500, 1), np.ones(2500 * 2499 // 2)))
    assert len(seen) > 1
    assert seen[-1] == max(seen) == (2500, 2500)


def test_what_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(HOST_ARRAYS, "free_memory", lambda: 10**8)
    same = ps.Ragged.from_dense(np.zeros((20_000, 1)))
    with pytest.raises(MemoryError, match="raise `threshold`"):
        ps.similar_pairs(same)
    with pytest.raises(MemoryError, match="lower `k`"):
        ps.most_similar(same, k=10**12)


def test_ctrl_c_stops_a_search(backend, request):
    # A process that a shell started in the background ignores the signal.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    hours_of_work = ps.Ragged.from_dense(backend.put(np.zeros((2 * 10**6, 1), np.int32)))
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        ps.most_similar(hours_of_work, k=1)
        time.sleep(1)
    timer.join()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threshold": 80}, ValueError, "from 0 to 1 for jaccard"),
        ({"threshold": float("nan"), "measure": "dot"}, ValueError, "threshold"),
        ({"threshold": "0.8"}, TypeError, "threshold"),
        ({"k": 0}, ValueError, "at least 1"),
        ({"k": 2.0}, TypeError, "integer"),
        ({"measure": "euclid"}, ValueError, '"cosine" or "dot"'),
        ({"b": np.eye(2)}, TypeError, "Ragged or a sparse matrix"),
        ({"b": scipy.sparse.eye_array(3)}, ValueError, "columns"),
        ({"b": scipy.sparse.eye_array(2) * np.inf, "measure": "dot"}, ValueError, "infinite"),
        ({"b": scipy.sparse.eye_array(2) * 1j, "measure": "dot"}, TypeError, "real"),
        ({"b": ps.Ragged([np.nan], [0, 1])}, ValueError, "NaN"),
    ],
)
def test_bad_input(options, error, message):
    with pytest.raises(error, match=message):
        ps.most_similar(scipy.sparse.eye_array(2), **options)


def test_bad_input_for_links():
    g = ps.Graph([0], [1])
    for options in ({"measure": "cosine"}, {"k": -1}, {"nodes": [2]}):
        with pytest.raises(ValueError, match=f"`{next(iter(options))}`"):
            ps.predict_links(g, **options)
