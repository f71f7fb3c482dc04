"""The `similar` command: from a table of (set, item) rows to the sets that are alike."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

import pysetops as ps
from pysetops import io
from pysetops._keys import to_device, to_numpy
from pysetops.cli._device import plain_choice
from pysetops.cli._options import options_of
from pysetops.cli._outcome import Outcome


def similar(arguments: Namespace, outcome: Outcome) -> None:
    options = options_of(arguments)
    device, settings = plain_choice(arguments.device), {"measure": arguments.measure}
    if arguments.threshold is not None:
        settings["threshold"] = arguments.threshold
    search: Callable[..., Any] = (
        partial(ps.similar_pairs, **settings)
        if arguments.top is None
        else partial(ps.most_similar, **settings, k=arguments.top)
    )
    search(ps.Ragged.from_lists([]))  # so that a bad setting is reported before a long read
    with outcome.phase("read"):
        table = io.read_edges(arguments.table, options, weighted=len(options.columns or ()) == 3)
    with outcome.phase("build"):
        ids, rows = _as_rows(table, device)
    with outcome.phase("search"), _progress_bar(len(ids)) as progress:
        found = [to_numpy(part) for part in search(rows, progress=progress)]
    if arguments.top is not None:
        is_match = found[0] >= 0
        found = [is_match.nonzero()[0], *(part[is_match] for part in found)]
    left, right, scores = found
    outcome.facts |= {"sets": len(ids), "pairs": len(scores), "device": device}
    outcome.summary = f"{len(scores)} pairs among {len(ids)} sets" if arguments.output else None
    if arguments.output or not arguments.json:
        names = ids + table.first_number if table.labels is None else table.labels[ids]
        columns = {"left": names[left], "right": names[right], "score": scores}
        outcome.write = partial(io.write_table, columns, arguments.output or "-", header=False)


def _as_rows(table: io.Edges, device: str) -> tuple[Any, Any]:
    """The sets' ids, ascending, and a row for each."""
    ids, sets = ps.unique(table.src, return_inverse=True)
    if table.weights is None:
        return ids, ps.Ragged.from_pairs(to_device(sets, device), to_device(table.dst, device))
    items, columns = ps.unique(table.dst, return_inverse=True)
    cells, values = (
        to_device(np.stack([sets, columns]), device),
        to_device(table.weights.astype(float), device),
    )
    return ids, ps.SparseTensor(cells, values, (len(ids), len(items)))


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int, int], object] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(total=total, desc="searching", unit=" sets", unit_scale=True, delay=0.5, leave=False) as bar:
        yield lambda done, _: bar.update(done - bar.n)
