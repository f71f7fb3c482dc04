"""Running a command: reading its files, choosing a device, and calling the library."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import cycle
from typing import Any

import numpy as np

import pysetops as ps
from pysetops import _kernels, io
from pysetops._keys import import_keys, to_device, to_numpy
from pysetops.cli._device import plain_choice, run_on_device
from pysetops.cli._join import join
from pysetops.cli._options import options_of
from pysetops.cli._outcome import Outcome
from pysetops.cli._similar import similar

_ON_DISTINCT_KEYS = {"intersect": ps.intersect1d, "union": ps.union1d, "difference": ps.setdiff1d}


def run(arguments: Namespace) -> Outcome:
    if getattr(arguments, "device", None) == "cuda" and (reason := _kernels.why_no_gpu()):
        raise ValueError(f"--device cuda cannot be used: {reason}")
    commands: dict[str, Callable[[Namespace, Outcome], None]] = {
        "triangles": _triangles_on_cluster
        if getattr(arguments, "scheduler", None)
        else partial(_on_graph, _triangles, weighted=False),
        "match": partial(_on_graph, _match, weighted=True),
        "join": join,
        "similar": similar,
        "multiply": _multiply,
        "generate": _generate,
        "info": _info,
    }
    outcome = Outcome()
    commands.get(arguments.command, _set_operation)(arguments, outcome)
    if (output := getattr(arguments, "output", None)) and io.descriptor_of(output) == 1:
        outcome.summary = None
    return outcome


def _on_graph(
    command: Callable[..., None], arguments: Namespace, outcome: Outcome, *, weighted: bool
) -> None:
    """`command` also gets the graph, and the number that its file gives to node 0."""
    with outcome.phase("read"):
        edges = io.read_edges(arguments.graph, options_of(arguments), weighted=weighted)
    if weighted and (spare := edges.spare_columns):
        doubt = f"cannot tell whether the column {spare[2]!r} holds the weights"
        with io.naming(arguments.graph):
            raise io.FileError(doubt, None, ("columns", spare), ("columns", spare[:2]))

    def work(device: str) -> None:
        with outcome.phase("build"), io.naming(arguments.graph):
            graph = edges.to_graph(device)
        outcome.facts |= {"nodes": graph.num_nodes, "edges": graph.num_edges, "device": device}
        command(arguments, outcome, graph, edges.first_number)

    run_on_device(arguments.device, edges.src, edges.dst, work)


def _labels(graph: "ps.Graph", first_number: int, nodes: Any) -> Any:
    return nodes + first_number if graph.labels is None else graph.labels[nodes]


def _triangles(arguments: Namespace, outcome: Outcome, graph: "ps.Graph", first_number: int) -> None:
    with outcome.phase("count"):
        counts = to_numpy(ps.node_triangles(graph)) if arguments.output else None
        total = ps.triangle_count(graph) if counts is None else int(counts.sum()) // 3
    outcome.facts["triangles"], outcome.summary = total, str(total)
    if counts is not None:
        table = {"node": _labels(graph, first_number, np.arange(graph.num_nodes)), "triangles": counts}
        outcome.write = partial(io.write_table, table, arguments.output)


def _triangles_on_cluster(arguments: Namespace, outcome: Outcome) -> None:
    from pysetops.distributed._files import count_file

    with outcome.phase("count"):
        outcome.facts |= count_file(arguments.scheduler, arguments.graph, options_of(arguments))
    outcome.facts["device"], outcome.summary = "cpu", str(outcome.facts["triangles"])


def _match(arguments: Namespace, outcome: Outcome, graph: "ps.Graph", first_number: int) -> None:
    with outcome.phase("match"):
        partners = to_numpy(ps.greedy_matching(graph, seed=arguments.seed))
    lower = np.flatnonzero(partners > np.arange(len(partners)))
    table = {
        "source": _labels(graph, first_number, lower),
        "target": _labels(graph, first_number, partners[lower]),
    }
    weight = len(lower)
    if graph.weights is not None:
        u, v = to_numpy(graph.edges)
        table["weight"] = to_numpy(graph.weights)[partners[u] == v]
        weight = sum(table["weight"].tolist())  # in Python, where integers do not overflow
    outcome.facts |= {"pairs": len(lower), "weight": weight, "weighted": graph.weights is not None}
    if arguments.output:
        outcome.summary = f"{len(lower)} pairs, " + (
            "unweighted" if graph.weights is None else f"weight {weight}"
        )
    if arguments.output or not arguments.json:
        outcome.write = partial(io.write_table, table, arguments.output or "-", header=False)


def _set_operation(arguments: Namespace, outcome: Outcome) -> None:
    device, options = plain_choice(arguments.device), options_of(arguments)
    sources = zip([arguments.first, *arguments.others], cycle(arguments.column or [None]))
    with outcome.phase("read"):
        files = io.read_key_files([(path, replace(options, columns=column)) for path, column in sources])
    with outcome.phase(arguments.command):
        keys = _combine(arguments, files, device)
    outcome.facts |= {"count": len(keys), "device": device}
    outcome.summary = str(len(keys)) if arguments.count else None
    if arguments.output or not (arguments.count or arguments.json):
        outcome.write = partial(io.write_table, {"key": keys}, arguments.output or "-", header=False)
    elif not arguments.count:
        are_times = isinstance(keys, np.ndarray) and keys.dtype.kind in "mM"
        outcome.facts["keys"] = (keys.astype(str) if are_times else keys).tolist()


def _combine(arguments: Namespace, files: list[Any], device: str) -> Any:
    are_names = not isinstance(files[0], np.ndarray)
    if are_names and (arguments.repeats or device != "cpu"):  # merges and GPUs take only numbers
        encoding, ranks = import_keys(tuple(files), ("files[{}]",), _kernels.HOST, any_kind=True)
        return encoding.decode(_combine(arguments, [*ranks], device))
    operation = getattr(ps, arguments.command) if arguments.repeats else _ON_DISTINCT_KEYS[arguments.command]
    if are_names:
        return reduce(operation, files).cast("large_string")
    sides = (to_device(np.sort(keys) if arguments.repeats else keys, device) for keys in files)
    return to_numpy(reduce(operation, sides))


def _multiply(arguments: Namespace, outcome: Outcome) -> None:
    device = plain_choice(arguments.device)
    with outcome.phase("read"):
        a, b = io.read_tensors([arguments.first, *arguments.others], options_of(arguments), device)
    with outcome.phase("multiply"):
        product = ps.multiply(a, b)
        if product.dtype.kind in "iu":
            io.require_no_overflow(product.values, ps.multiply(a * 1.0, b * 1.0).values)
    outcome.facts |= {"shape": list(product.shape), "nnz": product.nnz, "device": device}
    outcome.write = partial(ps.write_tensor, product, arguments.output)


def _generate(arguments: Namespace, outcome: Outcome) -> None:
    from pysetops.graphs import generate

    device, size = plain_choice(arguments.device), arguments.size
    seeded = {} if arguments.kind == "mesh" else {"seed": arguments.seed}
    with outcome.phase("generate"):
        src, dst = getattr(generate, arguments.kind)(size, device=device, **seeded)
        nodes = 2**size if arguments.kind == "rmat" else size**2 if arguments.kind == "mesh" else size
        graph = ps.Graph(src, dst, num_nodes=nodes)
    outcome.facts |= {"nodes": graph.num_nodes, "edges": graph.num_edges, "device": device}
    outcome.write = partial(io.write_edges, graph, arguments.output, keep_isolated=False)


def _info(arguments: Namespace, outcome: Outcome) -> None:
    outcome.facts |= _kernels.describe()
    outcome.summary = "\n".join(f"{name}: {value}" for name, value in outcome.facts.items())
