"""The native fast path gives what the general path gives."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from strategies import KEY_DTYPES, key_lists

from pysetops._keys import columns, import_keys, intake

LAYOUTS = [
    lambda keys: keys,
    lambda keys: keys[1:],
    lambda keys: keys[::2],
    lambda keys: keys[:0],
    lambda keys: keys[None],
]


def imported(values):
    try:
        encoding, arrays = import_keys(values, ["values[{}]"])
    except ValueError as error:
        return str(error)
    exported = [encoding.export(array) for array in arrays]
    on_host = [encoding.device.arrays.to_host(array) for array in arrays]
    kinds = [
        (type(array), type(result), result.dtype) for array, result in zip(arrays, exported, strict=True)
    ]
    return encoding.device, kinds, [(array.dtype, array.tobytes()) for array in on_host]


@given(data=st.data(), dtypes=st.lists(st.sampled_from(KEY_DTYPES), min_size=1, max_size=2))
def test_both_paths_agree(backend, data, dtypes):
    lists = [keys for dtype in dtypes for keys in data.draw(key_lists(dtype, longest=20))]
    values = tuple(data.draw(st.sampled_from(LAYOUTS[:1] * 8 + LAYOUTS))(backend.put(keys)) for keys in lists)
    with patch.object(intake, "route_of", lambda _: None), patch.object(columns, "route_of", lambda _: None):
        general = imported(values)
    assert imported(values) == general


@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_vectors_of_one_dtype_take_it(backend, dtype):
    keys = backend.put([0, 1], dtype)
    assert intake.import_directly((keys, keys), columns.route_of) is not None
    assert intake.import_directly((keys, [0]), columns.route_of) is None


def test_a_view_keeps_its_tensor_alive():
    _, (view,) = import_keys((torch.arange(100_000),), ["a"])
    torch.zeros(100_000, dtype=torch.int64)
    assert np.array_equal(view, np.arange(100_000))
