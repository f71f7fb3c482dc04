"""Strings, bytes and UUIDs as keys, in each form that a library holds them."""

import uuid
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import rngs, splits

import pysetops as ps
from pysetops import reference
from pysetops._kernels import HOST, forced

# Pieces that end around the borders of Arrow's short views and of the words that a sort compares.
pieces = st.sampled_from(["", "a", "b", "\0", "é", "😀", "x" * 6, "x" * 7, "y" * 12, "z" * 250])
names = st.lists(st.lists(pieces, max_size=4).map("".join), max_size=40)


def sliced(arrow_type):
    return lambda items: pa.array([items[0] * 9, *items] if items else [], arrow_type)[1:]


FORMS = {
    "list": list,
    "objects": lambda items: np.array(items, object),
    "StringDType": lambda items: np.array(items, "T"),
    "pandas": lambda items: pd.Series(items, dtype="str"),
    "polars": lambda items: pl.Series(items, dtype=pl.String),
    "categorical": lambda items: pl.Series(items, dtype=pl.Categorical),
    "chunks": lambda items: pa.chunked_array([items[:2], items[2:]], pa.string()),
    **{str(kind): sliced(kind) for kind in (pa.string(), pa.large_string(), pa.string_view())},
}


def listed(result):
    if isinstance(result, tuple):
        return tuple(map(listed, result))
    return result.to_list() if isinstance(result, pl.Series) else result.tolist()


def assert_like_reference(x, y, a, b):
    for name in ("intersect1d", "union1d", "setdiff1d", "setxor1d", "isin"):
        assert listed(getattr(ps, name)(x, y)) == getattr(reference, name)(a, b), name
    assert listed(ps.unique(x, True, True, True)) == reference.unique(a)
    for how in ("inner", "right", "outer", "anti"):
        assert listed(ps.join_indices(x, y, how=how)) == reference.join_indices(a, b, how=how), how


class Colliding:
    """The kernels, with a hash of two bits."""

    def __init__(self, kernels):
        self._kernels = kernels

    def __getattr__(self, name):
        kernel = getattr(self._kernels, name)
        return (lambda *arguments: kernel(*arguments) & 3) if name == "hash_text" else kernel


@pytest.mark.parametrize("form", FORMS)
@given(a=names, b=names, other=st.sampled_from(list(FORMS)), split=splits)
def test_every_form(form, a, b, other, split):
    with forced(threads=split["threads"], grain=split["grain"]):
        assert_like_reference(FORMS[form](a), FORMS[other](b), a, b)


@given(a=names, b=names)
def test_hashes_that_collide_change_nothing(a, b):
    with patch.object(HOST, "kernels", Colliding(HOST.kernels)):
        assert_like_reference(a, b, a, b)


@given(a=names, b=names, kind=st.sampled_from([pa.binary(), pa.large_binary(), pa.binary_view()]))
def test_bytes(a, b, kind):
    a, b = ([name.encode("utf-16") for name in side] for side in (a, b))
    assert_like_reference(a, sliced(kind)(b), a, b)


@given(rng=rngs)
def test_uuids(rng):
    pool = [uuid.UUID(bytes=rng.bytes(16)) for _ in range(9)]
    a, b = ([pool[k] for k in rng.integers(9, size=12)] for _ in range(2))
    column = pa.array([key.bytes for key in [pool[0], *b]], pa.uuid())[1:]
    assert_like_reference(a, column, a, b)
    assert_like_reference(column, column, b, b)
    assert ps.unique(column).type == pa.uuid()


@pytest.mark.parametrize("prefix", ["", "https://example.org/people/"])
def test_many_names(prefix):
    numbers = np.random.default_rng(0).integers(40_000, size=(2, 50_000))
    a, b = ([f"{prefix}{number}" for number in side] for side in numbers)
    with forced(threads=3):
        assert ps.union1d(pl.Series(a), pa.array(b)).to_list() == sorted({*a, *b})
        assert np.array_equal(ps.isin(a, pd.Series(b)), np.isin(*numbers))


@given(a=names, b=names)
def test_labels(a, b):
    a, b = a[: len(b)], b[: len(a)]
    g = ps.Graph.from_labels(pl.Series(a, dtype=pl.String), pa.array(b, pa.string()))
    labels = sorted({*a, *b})
    edges = {tuple(sorted(map(labels.index, ends))) for ends in zip(a, b, strict=True) if len({*ends}) == 2}
    assert (g.labels.tolist(), g.edges.T.tolist()) == (labels, sorted(map(list, edges)))
    assert listed(g.index_of(b)) == [*map(labels.index, b)]
    with pytest.raises(ValueError, match="no node has the label 'c'"):
        g.index_of([*a, "c"])


@pytest.mark.parametrize("dtype", ["U3", "S3", "T", "O"])
def test_numpy_gets_its_kind_of_dtype_back(dtype):
    assert ps.union1d(np.array(["b"], dtype), np.array(["abc"], dtype)).dtype == np.dtype(dtype)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_arrow_gets_its_type_back(kind):
    assert ps.unique(pa.array(["b", "a"], kind)).equals(pa.array(["a", "b"], kind))
