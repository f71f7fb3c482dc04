"""Running a command: reading its files, choosing a device, and calling the library."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import fields
from functools import partial, reduce
from typing import Any

import numpy as np

import pysetops as ps
from pysetops import _kernels
from pysetops._keys import to_device, to_numpy
from pysetops._threads import map_in_threads
from pysetops.cli._device import plain_choice, run_on_device
from pysetops.cli._outcome import Outcome
from pysetops.io._arrow import compute, to_arrow
from pysetops.io._cells import is_text
from pysetops.io._graphs import read_edges, write_edges
from pysetops.io._ids import encode
from pysetops.io._keys import read_key_files, write_key_column
from pysetops.io._options import Options
from pysetops.io._streams import STANDARD_STREAM, naming, show_progress
from pysetops.io._tensors import read_factors
from pysetops.io._writing import write_table_file


def run(arguments: Namespace) -> Outcome:
    if getattr(arguments, "device", None) == "cuda" and (reason := _kernels.why_no_gpu()):
        raise ValueError(f"--device cuda cannot be used: {reason}")
    commands: dict[str, Callable[[Namespace, Outcome], None]] = {
        "triangles": _triangles_on_cluster
        if getattr(arguments, "scheduler", None)
        else partial(_on_graph, _triangles, weighted=False),
        "match": partial(_on_graph, _match, weighted=True),
        "multiply": _multiply,
        "generate": _generate,
        "info": _info,
    }
    outcome, shown = Outcome(), show_progress.set(sys.stderr.isatty())
    try:
        commands.get(arguments.command, _set_operation)(arguments, outcome)
    finally:
        show_progress.reset(shown)
    if getattr(arguments, "output", None) == STANDARD_STREAM:
        outcome.summary = None
    return outcome


def _options(arguments: Namespace) -> Options:
    return Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})


def _on_graph(
    command: Callable[..., None], arguments: Namespace, outcome: Outcome, *, weighted: bool
) -> None:
    """`command` also gets the graph, and the number that its file gives to node 0."""
    with outcome.phase("read"):
        edges = read_edges(arguments.graph, _options(arguments), arguments.format, weighted=weighted)

    def work(device: str) -> None:
        with outcome.phase("build"), naming(arguments.graph):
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
        outcome.write = partial(write_table_file, table, arguments.output)


def _triangles_on_cluster(arguments: Namespace, outcome: Outcome) -> None:
    from pysetops.distributed._files import count_file

    with outcome.phase("count"), naming(arguments.graph):
        outcome.facts |= count_file(
            arguments.scheduler, arguments.graph, _options(arguments), arguments.format
        )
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
        outcome.write = partial(write_table_file, table, arguments.output or STANDARD_STREAM, header=False)


def _set_operation(arguments: Namespace, outcome: Outcome) -> None:
    device = plain_choice(arguments.device)
    with outcome.phase("read"):
        files = read_key_files([arguments.first, *arguments.others], _options(arguments))
    with outcome.phase(arguments.command):
        keys = _combine(arguments.command, files, device)
    outcome.facts |= {"count": len(keys), "device": device}
    outcome.summary = str(len(keys)) if arguments.count else None
    if arguments.output or not (arguments.count or arguments.json):
        outcome.write = partial(write_key_column, keys, arguments.output or STANDARD_STREAM)
    elif not arguments.count:
        are_times = not is_text(keys) and keys.dtype.kind in "mM"
        outcome.facts["keys"] = to_arrow(keys.astype(str) if are_times else keys).to_pylist()


def _combine(operation: str, files: list[Any], device: str) -> Any:
    if is_text(files[0]):  # integers stand in for names, so that only the result's names need sorting
        codes, names = encode(files)
        names = names.take(to_arrow(_combine(operation, codes, device)))
        return names.take(compute().sort_indices(names))
    dtype = max(files, key=len).dtype  # an empty file has no say in the result's
    files = [keys if len(keys) else np.empty(0, dtype) for keys in files]
    ordered = (to_device(keys, device) for keys in map_in_threads(np.sort, files))
    return to_numpy(reduce(getattr(ps, operation), ordered))


def _multiply(arguments: Namespace, outcome: Outcome) -> None:
    device = plain_choice(arguments.device)
    paths = [arguments.first, *arguments.others]
    with outcome.phase("read"):
        a, b = read_factors(paths, arguments.shape, arguments.has_values, arguments.skip_rows, device)
    with outcome.phase("multiply"):
        product = ps.multiply(a, b)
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
    outcome.write = partial(write_edges, graph, arguments.output, keep_isolated=False)


def _info(arguments: Namespace, outcome: Outcome) -> None:
    outcome.facts |= _kernels.describe()
    outcome.summary = "\n".join(f"{name}: {value}" for name, value in outcome.facts.items())
