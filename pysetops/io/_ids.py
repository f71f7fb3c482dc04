"""Node ids and keys, which are numbers or names. Which of the two is settled for all columns together."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pysetops.io._arrow import Cells, compute, is_text, to_arrow, to_numpy
from pysetops.io._cells import REAL, as_integers, is_whole, join, matches, refuse
from pysetops.io._layout import Layout
from pysetops.io._table import INTEGER, TEXT, Column

# What a spreadsheet would run as a formula, or turn into a number or a date.
NEEDS_APOSTROPHE = r"'*([-=+@]|[0-9.(][-+0-9.,:/%()eE ]*$)"

_ROUNDED_BY_SPREADSHEET = r"^-?[1-9](\.[0-9]{1,5})?E\+(1[1-9]|2[0-9])$"
_LOST_AS_FLOAT = r"^\+|^-?0[0-9]|^-?[0-9]{16,}(\.0*)?$"  # a phone number, a postcode, a long id
_AS_TEXT = ("as_text", True)


@dataclass(frozen=True)
class Ids:
    """A column as it was read: chunks of integers, or of text that may yet turn out to be numbers."""

    chunks: list[Cells]
    are_names: bool


def id_column(layout: Layout, position: int, *, are_keys: bool = True) -> Column:
    if layout.holds_numbers(position) and not layout.options.as_text:
        return Column(position, INTEGER, partial(_numeric_ids, are_keys))
    return Column(position, TEXT, _csv_names if layout.delimiter == "," else composed)


def untyped_ids(cells: Cells, as_text: bool = False) -> Ids:
    """Text from a format that is no table: numbers if all of it is, and otherwise names."""
    return Ids([composed(cells)], as_text or not matches(cells, REAL).all())


def _numeric_ids(are_keys: bool, cells: Cells) -> Cells:
    exact = as_integers(cells) if is_text(cells) else cells
    if exact is not None:
        return _narrowed(exact)
    is_number = matches(cells, REAL) & (are_keys | matches(cells, "[0-9]"))  # no node is NaN
    refuse(cells, ~is_number, "is not a number, as most of its column is", _AS_TEXT)
    refuse(cells, matches(cells, _ROUNDED_BY_SPREADSHEET), "looks rounded by a spreadsheet", _AS_TEXT)
    return cells


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """Half the memory and time for the ids of most files. `widened` undoes it for users."""
    fits = len(values) and values.min() >= -(2**31) and values.max() < 2**31
    return values.astype(np.int32) if fits else values


def widened(ids: NDArray[Any]) -> NDArray[Any]:
    return ids.astype(np.int64) if ids.dtype == np.int32 else ids


def composed(cells: Cells) -> Cells:
    """One Unicode form, since macOS and Windows spell the same accent differently."""
    accented = compute().invert(compute().string_is_ascii(cells))
    if not accented.true_count:
        return cells
    # Arrow's own utf8_normalize gives the decomposed form for "NFC" in some releases.
    names = [unicodedata.normalize("NFC", name) for name in cells.filter(accented).to_pylist()]
    return compute().replace_with_mask(cells, accented, pa.array(names, cells.type))


def _csv_names(cells: Cells) -> Cells:
    if to_numpy(compute().starts_with(cells, "'")).any():
        cells = compute().replace_substring_regex(cells, f"^'({NEEDS_APOSTROPHE})", r"\1")
    return composed(cells)


def settle(columns: Sequence[Ids], *, are_keys: bool) -> list[Cells]:
    """All columns as arrays of numbers if nothing is lost that way, or else all as chunked text."""
    if not any(column.are_names for column in columns):
        found = [[_as_numbers(chunk) for chunk in column.chunks] for column in columns]
        dtype = _common_dtype([chunk for chunks in found for chunk in chunks], are_keys)
        if dtype is not None and not (dtype is np.float64 and any(map(_zeros_matter, columns))):
            return [join(chunks, dtype) for chunks in found]
    return [as_names(column.chunks) for column in columns]


def _zeros_matter(column: Ids) -> bool:
    """Whether some decimals end in 0 without being padded to one length, as in versions 1.9 and 1.10."""
    texts = as_names([chunk for chunk in column.chunks if is_text(chunk)])
    if not matches(texts, r"\.[0-9]*[1-9]0+$").any():
        return False
    decimals = compute().replace_substring_regex(texts.filter(matches(texts, r"\.[0-9]+$")), r".*\.", "")
    return len(compute().binary_length(decimals).unique()) > 1


def as_names(chunks: Sequence[Cells]) -> Any:
    """With 32-bit offsets if those will do for all the text in one array. A number takes up to 24 characters."""
    size = sum(chunk.nbytes if is_text(chunk) else 24 * len(chunk) for chunk in chunks)
    kind = pa.string() if size < 2**31 else pa.large_string()
    return pa.chunked_array([to_arrow(chunk).cast(kind) for chunk in chunks], kind)


def _as_numbers(chunk: Cells) -> Any:
    """An array, or None where a number would lose part of what is written."""
    if not is_text(chunk):
        return np.asarray(chunk)
    exact = as_integers(compute().replace_substring_regex(chunk, r"\.0*$", ""))
    if exact is not None or matches(chunk, _LOST_AS_FLOAT).any():
        return exact
    values = to_numpy(chunk.cast(pa.float64()))
    return values.astype(np.int64) if is_whole(values).all() else values


def _common_dtype(chunks: Sequence[Any], are_keys: bool) -> Any:
    """The dtype that holds every chunk exactly, or None. Keys may be fractions, and node ids may stay narrow."""
    if any(chunk is None for chunk in chunks):
        return None
    kinds = {chunk.dtype.kind for chunk in chunks}
    if kinds <= {"i"}:
        return np.result_type(np.int64 if are_keys else np.int32, *{chunk.dtype for chunk in chunks})
    if "f" not in kinds:
        return np.uint64 if all((chunk >= 0).all() for chunk in chunks) else None
    exact = all(chunk.dtype.kind == "f" or is_whole(chunk.astype(np.float64)).all() for chunk in chunks)
    return np.float64 if are_keys and exact else None


def encode(columns: Sequence[Any]) -> tuple[list[NDArray[np.int32]], Any]:
    """Each column of names as positions in one array of the distinct names, and that array."""
    names = as_names([chunk for column in columns for chunk in column.chunks])
    pa.default_memory_pool().release_unused()
    encoded = names.dictionary_encode()
    codes = join([to_numpy(chunk.indices) for chunk in encoded.chunks], np.int32)
    distinct = encoded.chunks[-1].dictionary if encoded.chunks else names.combine_chunks()
    starts = np.cumsum([len(column) for column in columns[:-1]], dtype=np.int64)
    return np.split(codes, starts), distinct.cast(pa.large_string())
