"""Every public name takes its arrays by the same rules, whatever their library and layout."""

from itertools import permutations

import jax
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
from public_calls import CALLS_ON_ARRAYS

import pysetops as ps
from pysetops._keys import import_host_column

each_name = pytest.mark.parametrize("name", CALLS_ON_ARRAYS)
ZONE = "Asia/Kolkata"


def only_capsule(keys):
    """An array of a library that we have never heard of."""
    export = pa.array(keys).__arrow_c_array__
    return type("Unknown", (), {"__arrow_c_array__": lambda _, schema=None: export(schema)})()


def in_jax(keys):
    with jax.enable_x64(True):
        return jax.device_put(keys, jax.devices("cpu")[0])


ARROW_FORMS = {
    "arrow": lambda column: column,
    "arrow slice": lambda column: pa.concat_arrays([pa.nulls(3, column.type), column])[3:],
    "arrow chunks": lambda column: pa.chunked_array([column[:1], column[1:]]),
    "arrow dictionary": lambda column: column.dictionary_encode(null_encoding="encode"),
    "arrow run ends": pc.run_end_encode,
    "capsule": only_capsule,
    "polars": pl.Series,
    "arrow-backed pandas": lambda column: pd.Series(pd.arrays.ArrowExtensionArray(column)),
}
FORMS = {name: lambda keys, form=form: form(pa.array(keys)) for name, form in ARROW_FORMS.items()} | {
    "strided": lambda keys: np.repeat(keys, 2)[::2],
    "byte-swapped": lambda keys: keys.astype(keys.dtype.newbyteorder()),
    "masked": np.ma.array,
    "pandas": pd.Series,
    "categorical": pd.Categorical,
}
NUMBER_FORMS = FORMS | {
    "torch": torch.from_numpy,
    "strided torch": lambda keys: torch.from_numpy(np.repeat(keys, 2))[::2],
    "jax": in_jax,
    "nullable pandas": pd.array,
}
PYTHON_FORMS = {"list": np.ndarray.tolist, "scalars": list, "objects": lambda keys: keys.astype(object)}


def zoned(times):
    return pd.Series(times).dt.tz_localize("UTC").dt.tz_convert(ZONE)


ZONED_FORMS = {
    name: lambda times, form=form: form(pa.array(zoned(times))) for name, form in ARROW_FORMS.items()
} | {
    "pandas": zoned,
    "timestamps": lambda times: list(zoned(times)),
}


def as_times(keys):
    return (np.array(keys) + 1_700_000_000 * 10**9).view("M8[ns]")


def columns_of(result):
    if isinstance(result, tuple):
        return [column for part in result for column in columns_of(part)]
    for kind, parts in [
        (ps.Graph, ["edges", "weights", "labels"]),
        (ps.SparseTensor, ["coords", "values"]),
        (ps.Ragged, ["values", "offsets"]),
    ]:
        if isinstance(result, kind):
            return columns_of(tuple(getattr(result, part) for part in parts))
    if result is None:
        return []
    return [import_host_column(result.to_array() if isinstance(result, ps.SortedSet) else result, "result")]


def outcome(name, convert):
    """What a name gives, or the type of its error, for arrays that are convert(parameter, small integers)."""
    call = CALLS_ON_ARRAYS[name]
    arrays = {parameter: convert(parameter, np.array(keys)) for parameter, keys in call.arrays.items()}
    try:
        return columns_of(call(arrays))
    except (TypeError, ValueError) as error:
        return error


def assert_same(found, expected, form):
    if isinstance(expected, Exception):
        assert isinstance(found, TypeError | ValueError), form
        return
    assert not isinstance(found, Exception), f"{form}: {found!r}"
    for ours, plain in zip(found, expected, strict=True):
        assert (ours.array.dtype, ours.array.tolist()) == (plain.array.dtype, plain.array.tolist()), form


def on_keys(make):
    """Positions in other arrays stay as they are."""
    return lambda parameter, keys: keys if parameter in ("offsets", "rows") else make(keys)


@each_name
@pytest.mark.parametrize(
    ("data", "forms"),
    [
        (lambda keys: keys, NUMBER_FORMS | PYTHON_FORMS),
        (lambda keys: keys + 2**60, NUMBER_FORMS | PYTHON_FORMS),
        (lambda keys: keys.astype(np.uint64) + 2**63, NUMBER_FORMS | PYTHON_FORMS),
        (lambda keys: keys.astype(np.float32), NUMBER_FORMS),
        (lambda keys: keys[:0], NUMBER_FORMS),
        (as_times, FORMS | {"scalars": list, "timestamps": lambda times: list(pd.Series(times))}),
    ],
    ids=["small", "wide", "unsigned", "floats", "empty", "times"],
)
def test_every_form_of_an_array_gives_the_same(name, data, forms):
    expected = outcome(name, on_keys(data))
    for form, make in forms.items():
        assert_same(outcome(name, on_keys(lambda keys, make=make: make(data(keys)))), expected, form)


@each_name
def test_the_small_integers_are_good_input(name):
    assert not isinstance(outcome(name, lambda _, keys: keys), Exception)


@each_name
@pytest.mark.parametrize("library", ["torch", "jax"])
def test_bfloat16_is_float32(name, library):
    def narrow(keys):
        return torch.tensor(keys).bfloat16() if library == "torch" else in_jax(keys).astype("bfloat16")

    found = outcome(name, on_keys(narrow))
    assert_same(found, outcome(name, on_keys(lambda keys: keys.astype(np.float32))), library)
    if not isinstance(found, Exception) and name not in (
        "SparseTensor",
        "as_sparse_tensor",
        "multiply",
        "vdot",
    ):
        assert all(column.type.bfloat16 for column in found if column.array.dtype == np.float32)


@each_name
def test_times_keep_their_zone(name):
    expected = outcome(name, on_keys(as_times))
    for form, make in ZONED_FORMS.items():
        found = outcome(name, on_keys(lambda keys, make=make: make(as_times(keys))))
        assert_same(found, expected, form)
        for column in [] if isinstance(found, Exception) else found:
            assert column.array.dtype.kind != "M" or not len(column.array) or str(column.type.zone) == ZONE, (
                form
            )


@each_name
def test_times_with_a_zone_never_meet_times_without(name):
    for first, _ in permutations(set(CALLS_ON_ARRAYS[name].arrays) - {"offsets", "rows"}, 2):
        for form, make in ZONED_FORMS.items():

            def convert(parameter, keys, first=first, make=make):
                return make(as_times(keys)) if parameter == first else as_times(keys)

            assert isinstance(outcome(name, convert), TypeError), form


NULL_FORMS = {name: lambda keys, form=form: form(pa.array(keys)) for name, form in ARROW_FORMS.items()} | {
    "list": list,
    "objects": lambda keys: np.array(keys, object),
    "masked": lambda keys: np.ma.array([key or 0 for key in keys], mask=[key is None for key in keys]),
    "nullable pandas": lambda keys: pd.array(keys, "Int64"),
    "categorical": lambda keys: pd.Categorical(pd.array(keys, "Int64")),
}


@each_name
def test_a_missing_value_is_refused_or_matches_nothing(name):
    for target in CALLS_ON_ARRAYS[name].arrays:
        for form, make in NULL_FORMS.items():

            def convert(parameter, keys, target=target, make=make):
                return make([*keys[:-1].tolist(), None]) if parameter == target else keys

            found = outcome(name, convert)
            if name in ("isin", "join_indices"):
                unmatched = outcome(
                    name, lambda p, keys, target=target: np.append(keys[:-1], -1) if p == target else keys
                )
                assert_same(found, unmatched, form)
            else:
                assert isinstance(found, ValueError), form
                assert "missing" in str(found), form


@each_name
@pytest.mark.parametrize(
    "make",
    [
        lambda keys: in_jax(keys).astype("float8_e5m2"),
        lambda keys: np.asarray(in_jax(keys).astype("float8_e5m2")),
        lambda keys: np.asarray(in_jax(keys).astype("int4")),
        lambda keys: torch.tensor(keys).to(torch.float8_e4m3fn),
        lambda keys: torch.tensor(keys).to_sparse(),
        iter,
    ],
    ids=["jax float8", "numpy float8", "numpy int4", "torch float8", "sparse", "iterator"],
)
def test_what_cannot_be_read_is_refused(name, make):
    found = outcome(name, lambda _, keys: make(keys))
    if name in ("as_sparse_tensor", "multiply", "vdot") and getattr(make(np.arange(2)), "is_sparse", False):
        assert not isinstance(found, Exception)
    else:
        assert isinstance(found, TypeError)


@each_name
@pytest.mark.parametrize("transform", [torch.func.functionalize, torch.vmap])
def test_a_tensor_without_memory_is_refused(name, transform):
    call = CALLS_ON_ARRAYS[name]
    tensors = {parameter: torch.tensor([[0, *keys]]) for parameter, keys in call.arrays.items()}
    with pytest.raises(TypeError, match="memory"):
        transform(lambda given: call({key: x.reshape(-1)[1:] for key, x in given.items()}))(tensors)
