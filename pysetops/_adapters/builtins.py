"""Lists, sets and single Python values. They have no dtype, so each gets the one that holds it exactly."""

import datetime
import sys
from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from typing import Any

import numpy as np

from pysetops._adapters._arrays import INT64, Array
from pysetops._adapters._base import Adapter
from pysetops._adapters._columns import Column, KeyType, Objects

_UNTYPED = KeyType(untyped=True)
_INTEGERS, _FLOATS = (int, np.integer, np.bool_), (float, np.floating)
_NUMBERS, _SEQUENCES = (*_INTEGERS, *_FLOATS, complex, np.complexfloating), (list, tuple, range)


class PythonAdapter(Adapter):
    name = "builtins"
    follows = True

    def load(self, value: Any, name: str) -> Any:
        if type(value) is Objects:
            return _column_of_objects(value.array, name, typed=True)
        if not isinstance(value, (_SEQUENCES, _NUMBERS)):
            if value is None or isinstance(value, Mapping) or hasattr(value, "__next__"):
                raise TypeError(f"`{name}` must be an array or a list, not {type(value).__name__}")
            if isinstance(value, Collection) and not isinstance(value, (str, bytes)):
                return _members(value)
        first = value
        while isinstance(first, _SEQUENCES) and len(first):
            first = first[0]
        # NumPy is quick, but pads strings to the longest and rounds integers that stand beside floats.
        if isinstance(first, _NUMBERS) or getattr(first, "shape", None):
            array = np.asarray(value)
            kind = array.dtype.kind
            if kind in "bic" or (
                kind == "f" and not isinstance(first, _INTEGERS) and not (abs(array) >= 2.0**53).any()
            ):
                return Column(array, _UNTYPED)
            if first is not value and all(
                hasattr(row, "dtype") and row.dtype == array.dtype for row in value
            ):
                return array
        return _column_of_objects(np.array(value, object), name, typed=False)


def _members(collection: Any) -> Any:
    with suppress(TypeError):
        return sorted(collection) if isinstance(collection, Set) else np.asarray(memoryview(collection))
    return list(collection)


def _column_of_objects(objects: Array, name: str, *, typed: bool) -> Column:
    items = objects.ravel().tolist()
    kinds = set(map(type, items))
    markers = {type(None), *(type(getattr(sys.modules.get("pandas"), na, None)) for na in ("NA", "NaT"))}
    if kinds - markers - {float} and all(issubclass(kind, str | bytes) for kind in kinds - markers - {float}):
        markers.add(float)  # pandas marks a missing string with NaN
    valid = None
    if kinds & markers:
        valid = np.array(
            [type(item) not in markers or (type(item) is float and item == item) for item in items]
        )
        filler = items[valid.argmax()] if valid.any() else 0
        items = [item if is_valid else filler for item, is_valid in zip(items, valid.tolist(), strict=True)]
        kinds = set(map(type, items))
    column = _infer(items, kinds, name, typed)
    column.valid, column.shape = None if valid is None or valid.all() else valid, objects.shape
    return column


def _infer(items: list[Any], kinds: set[type], name: str, typed: bool) -> Column:
    def all_are(classes: Any) -> bool:
        return all(issubclass(kind, classes) for kind in kinds)

    if all_are((np.timedelta64, datetime.timedelta)) and items:
        return Column(_times(items, "m"))
    if all_are(_INTEGERS + _FLOATS) and np.timedelta64 not in kinds:
        return Column(_numbers(items, all_are(_INTEGERS), name), _UNTYPED)
    if all_are((np.datetime64, datetime.date)):
        zones = [getattr(item, "tzinfo", None) for item in items]
        if 0 < zones.count(None) < len(zones):
            raise TypeError(f"`{name}` has times with a zone and times without one")
        return Column(_times(items, "M"), KeyType(zone=zones[0]))
    is_uuid = all_are(getattr(sys.modules.get("uuid"), "UUID", ()))
    if all_are(str) or all_are(bytes) or is_uuid:
        import pyarrow as pa

        if is_uuid:
            text = pa.array([item.bytes for item in items], pa.binary(16))
            return Column(text, KeyType(text="O", arrow=pa.uuid()))
        letter, arrow_type = ("U", pa.large_string()) if all_are(str) else ("S", pa.large_binary())
        return Column(pa.array(items, arrow_type), KeyType(text="O" if typed else letter))
    return Column(np.fromiter(items, object, len(items)))


def _numbers(items: list[Any], are_integers: bool, name: str) -> Array:
    if are_integers:
        if items and all(isinstance(item, (bool, np.bool_)) for item in items):
            return np.array(items, bool)
        integers = [*map(int, items)]
        for dtype in (INT64, np.uint64):
            with suppress(OverflowError):
                return np.array(integers, dtype)
        return np.array(integers, object)
    for item in items:
        if isinstance(item, _INTEGERS) and (abs(int(item)) >= 2**1023 or float(item) != int(item)):
            raise ValueError(f"no one dtype holds all of `{name}` exactly: {item} would be rounded")
    return np.array(items, np.float64)


def _times(items: list[Any], kind: str) -> Array:
    def exact(item: Any) -> Any:
        if hasattr(item, "to_numpy"):  # pandas' times, which have nanoseconds
            return item.to_numpy()
        if getattr(item, "tzinfo", None) is not None:
            item = item.astimezone(datetime.UTC).replace(tzinfo=None)
        return np.datetime64(item) if kind == "M" else np.timedelta64(item)

    times = [*map(exact, items)]
    array = np.array(times)
    # A unit too fine for one of the times wraps it around.
    for time, held in zip(times, array, strict=True):
        if time.dtype != array.dtype and held.astype(time.dtype) != time and not np.isnat(time):
            raise ValueError(f"the time {time} does not fit {array.dtype}, which the others need")
    return array


ADAPTER = PythonAdapter()
