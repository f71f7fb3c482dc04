"""Every public function and method that takes an array, found from the signatures.

A new name is picked up by itself. If it has a parameter that is not known here, collecting the tests fails.
"""

import inspect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import pysetops as ps

_FIRST, _SECOND = [0, 1, 1, 3, 4], [1, 2, 3, 3, 5]
ARRAYS = {
    **dict.fromkeys(["a", "ar1", "element", "values", "keys", "x", "src", "row", "u", "labels"], _FIRST),
    **dict.fromkeys(["b", "ar2", "test_elements", "dst", "col", "v", "weights", "weight"], _SECOND),
    "rows": [0, 1, 1],
    "offsets": [0, 2, 5],
    "clusters": [0, 0, 1, 1, 3, 3],
}
OBJECTS = {
    "g": lambda put: ps.Graph(put(_FIRST), put(_SECOND)),
    "shape": lambda _: (6,),
    "coords": lambda put: put([_SECOND]),
    "k": lambda _: 3,
    "node": lambda _: 1,
}
SELVES = {
    ps.Graph: lambda put: ps.Graph.from_labels(put(_FIRST), put(_SECOND)),
    ps.Ragged: lambda put: ps.Ragged(put(_FIRST), put([0, 2, 5])),
    ps.SortedSet: lambda put: ps.SortedSet(put(_FIRST)),
    ps.SparseTensor: lambda put: ps.SparseTensor(put([_SECOND]), put(_FIRST), (6,)),
}
# These take files, devices, numbers or other libraries' containers, and have tests of their own.
OTHER_PARAMETERS = {"path", "source", "device", "count", "matrix", "lists", "other"}
SPECIAL = {
    "multiply": lambda a, b: ps.multiply(ps.as_sparse_tensor(a), ps.as_sparse_tensor(b)),
    "vdot": lambda a, b: ps.vdot(ps.as_sparse_tensor(a), ps.as_sparse_tensor(b)),
    "as_graph": lambda weights: ps.as_graph([_FIRST, _SECOND], weights),
    "Ragged.from_lists": lambda a, b: ps.Ragged.from_lists([a, b]),
    "Ragged.from_pairs": lambda keys: ps.Ragged.from_pairs([2, 0, 2, 1, 0], keys),
    "Ragged.query": lambda keys, rows: ps.Ragged(keys, [0, 2, 5]).query(any=ps.Ragged(rows, [0, 1, 3])),
    "similar_pairs": lambda a, b: ps.similar_pairs(
        ps.Ragged(a, [0, 2, 5]), ps.Ragged(b, [0, 2, 5]), threshold=0.2
    ),
    "most_similar": lambda a, b: ps.most_similar(ps.Ragged(a, [0, 5]), ps.Ragged(b, [0, 2, 5]), k=2),
}


class Call(NamedTuple):
    function: Callable
    arrays: dict  # the parameters that take arrays, with small integers for each
    objects: dict  # the others, each with a function that builds it from a way to make arrays

    def __call__(self, arrays, put=np.array):
        return self.function(**arrays, **{name: build(put) for name, build in self.objects.items()})


def _functions():
    for name in ps.__all__:
        found = getattr(ps, name)
        yield name, found, None
        for attribute in dir(found) if inspect.isclass(found) else []:
            if not attribute.startswith("_") and inspect.isroutine(getattr(found, attribute)):
                yield f"{name}.{attribute}", getattr(found, attribute), found


def _calls():
    for name, function, owner in _functions():
        function = SPECIAL.get(name, function)
        parameters = inspect.signature(function).parameters.values()
        required = {p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_POSITIONAL}
        if required & OTHER_PARAMETERS or name == "Ragged.from_dense":  # which takes no vector
            continue
        known = OBJECTS | {"self": SELVES.get(owner)}
        assert required <= {*ARRAYS, *known}, f"give {name}'s parameters their values in {__name__}"
        arrays = {
            p.name: ARRAYS[p.name]
            for p in parameters
            if p.name in ARRAYS and (p.name in required or p.name in ("weights", "weight", "rows"))
        }
        yield name, Call(function, arrays, {key: known[key] for key in required & set(known)})


CALLS = dict(_calls())
CALLS_ON_ARRAYS = {name: call for name, call in CALLS.items() if call.arrays}
