"""Adding our tasks to Dask's graph, and what the workers have to run them with."""

import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import distributed
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from pysetops._adapters import usable_processors
from pysetops._kernels import set_num_threads

type Key = Any  # the name of a task's result


class Tasks:
    """One layer of tasks over some Dask collections. A `delayed` call each would make a layer each."""

    def __init__(self, *collections: Any) -> None:
        self._collections, self._token = collections, uuid.uuid4().hex
        self._layer: dict[Key, Any] = {}
        self.priorities: dict[Key, int] = {}  # the others have 0, and the highest goes first

    def name(self, kind: str) -> str:
        return f"{kind}-{self._token}"

    def add(self, kind: str, function: Callable[..., Any], *inputs: Key, number: int | None = None) -> Key:
        """Dask learns how long each `kind` of task takes, and shows it by that name."""
        key = (self.name(kind), len(self._layer) if number is None else number)
        self._layer[key] = (partial(_run, function), *inputs)
        return key

    def graph(self, kind: str) -> Any:
        hints = {"priority": self.priorities.get} if self.priorities else None
        layer = MaterializedLayer(self._layer, annotations=hints)
        return HighLevelGraph.from_collections(self.name(kind), layer, self._collections)

    def compute(self, keys: list[Key]) -> list[Any]:
        last = self.add("results", list, keys)
        return Delayed(last, self.graph("results"), layer=self.name("results")).compute()  # type: ignore[no-any-return]


def _run(function: Callable[..., Any], *inputs: Any) -> Any:
    with suppress(ValueError):  # outside a worker
        _limit_threads(distributed.get_worker().address)
    return function(*inputs)


@cache
def _limit_threads(worker_address: str) -> None:
    """Dask fills the cores with tasks, and by OMP_NUM_THREADS tells libraries how many each may use."""
    if not worker_address.startswith("inproc:"):  # whose process, and so whose setting, is the user's
        set_num_threads(int(os.environ.get("OMP_NUM_THREADS") or 1))


def workers() -> list[tuple[int, int | None]]:
    """The threads and the memory limit of each worker. Without a client, this process is the one worker."""
    try:
        client = distributed.get_client()
    except ValueError:
        return [(usable_processors(), None)]
    while not (found := client.scheduler_info(n_workers=-1)["workers"]):
        client.submit(int, pure=False).result()  # an adaptive cluster starts workers only for a task
    return [(worker["nthreads"], worker["memory_limit"] or None) for worker in found.values()]
