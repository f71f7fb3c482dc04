"""Graph libraries. A triangle peer's inputs are the edge arrays, loops and repeats included."""

import numpy as np
import pyarrow.csv
import torch

import pysetops as ps
from peers import apart
from race import Call


def _num_nodes(src, dst):
    return int(max(src.max(), dst.max())) + 1


GRAPHBLAS_TOTAL = [apart("graphblas dot"), apart("graphblas saxpy")]


def _networkit():
    import networkit

    networkit.setNumberOfThreads(ps.get_num_threads())
    return networkit


def _networkit_graph(src, dst):
    graph = _networkit().GraphFromCoo((src, dst), n=_num_nodes(src, dst))
    graph.removeSelfLoops()
    graph.removeMultiEdges()
    return graph


def _networkit_call(run, prepare=lambda *inputs: inputs, answer=lambda result: result):
    return Call("NetworKit", run, prepare, answer, needs="networkit", slow=True)


def _clustering(graph):
    return _networkit().centrality.LocalClusteringCoefficient(graph, turbo=True).run()


def _networkit_total(src, dst):
    graph = _networkit_graph(src, dst)
    degrees = np.array(_networkit().centrality.DegreeCentrality(graph).run().scores())
    return int(np.rint(np.array(_clustering(graph).scores()) * degrees * (degrees - 1) / 2).sum()) // 3


def _networkit_file_total(path):
    # NetworKit's own reader searches a node's list for each edge, which hubs make many times slower.
    names = pyarrow.csv.ReadOptions(autogenerate_column_names=True)
    table = pyarrow.csv.read_csv(path, names, pyarrow.csv.ParseOptions(delimiter=" "))
    return _networkit_total(*(np.array(column) for column in table.columns))


NETWORKIT_TOTAL = _networkit_call(_networkit_total)
NETWORKIT_FILE_TOTAL = _networkit_call(_networkit_file_total)
NETWORKIT_CLUSTERING = {
    "built": _networkit_call(_clustering, lambda *ends: [_networkit_graph(*ends)], lambda run: run.scores()),
    "edges": _networkit_call(
        lambda *ends: _clustering(_networkit_graph(*ends)), answer=lambda run: run.scores()
    ),
}


def pair_scores(measure):
    """The peers of a pair score. Their inputs are the edge arrays and then the pairs, in ascending order."""
    index = {"common_neighbor_count": "CommonNeighbors", "jaccard": "Jaccard", "adamic_adar": "AdamicAdar"}[
        measure
    ]

    def for_networkit(src, dst, u, v):
        graph = _networkit_graph(src, dst)
        return graph, getattr(_networkit().linkprediction, f"{index}Index")(graph), np.c_[u, v].tolist()

    def for_igraph(src, dst, u, v):
        import igraph

        return igraph.Graph(edges=np.c_[src, dst]).simplify(), np.c_[u, v].tolist()

    networkit = _networkit_call(
        lambda _, scorer, pairs: scorer.runOn(pairs),
        for_networkit,
        lambda scored: [score for _, score in scored],
    )
    igraph = Call(
        "igraph", lambda g, pairs: g.similarity_jaccard(pairs=pairs, loops=False), for_igraph, slow=True
    )
    return [networkit, igraph] if measure == "jaccard" else [networkit]


# The matching peers take each edge once, with its weight or None, and the number of nodes.

SUITOR = _networkit_call(
    lambda graph: _networkit().matching.SuitorMatcher(graph, sortSuitor=False).run(),
    lambda u, v, weights, nodes: [_networkit().GraphFromCoo((weights, (u, v)), n=nodes, weighted=True)],
    lambda run: np.array(run.getMatching().getVector(), np.uint64).view(np.int64),
)


def both_directions(u, v, weights, nodes):
    """The arguments of `graclus_cluster`, sorted by row as PyTorch Geometric keeps them."""
    u, v = torch.as_tensor(u), torch.as_tensor(v)
    row, order = torch.cat([v, u]).sort(stable=True)
    return (
        row,
        torch.cat([u, v])[order],
        None if weights is None else torch.as_tensor(weights).repeat(2)[order],
        nodes,
    )


def _compressed_rows(*graph):
    row, col, weights, nodes = both_directions(*graph)
    return torch.searchsorted(row, torch.arange(nodes + 1, device=row.device)), col, weights


def _graclus_arguments(*graph):
    from torch_cluster import graclus_cluster

    return graclus_cluster, *both_directions(*graph)


GRACLUS_KERNEL = Call(
    "torch_cluster",
    lambda *rows: torch.ops.torch_cluster.graclus(*rows),
    _compressed_rows,
    needs="torch_cluster",
)
GRACLUS_CLUSTER = Call("torch_cluster", lambda cluster, *arguments: cluster(*arguments), _graclus_arguments)
