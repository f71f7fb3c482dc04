"""Similar rows, by scoring every pair. A row is a list of keys, or a dict from keys to values.

>>> rows = [[1, 2, 3, 4], [4], [1, 2, 3]]
>>> similar_pairs(rows, threshold=0.7)
([0], [2], [0.75])
>>> most_similar(rows, k=2)[0]
[[2, 1], [0, -1], [0, -1]]
"""

import math
from collections.abc import Callable
from typing import Any

from pysetops.reference.graphs import Graph, common_neighbors, share

Row = list[Any] | dict[Any, float]
Table = tuple[list[list[int]], list[list[float]]]


def _dot(x: dict[Any, float], y: dict[Any, float]) -> float:
    return math.fsum(x[key] * y[key] for key in x.keys() & y.keys())


_MEASURES: dict[str, Callable[[dict[Any, float], dict[Any, float]], float]] = {
    "jaccard": lambda x, y: len(x.keys() & y.keys()) / len(x | y),
    "containment": lambda x, y: len(x.keys() & y.keys()) / len(x),
    "cosine": lambda x, y: share(_dot(x, y), math.sqrt(_dot(x, x) * _dot(y, y))),
    "dot": _dot,
}


def _matches(a: list[Row], b: list[Row] | None, measure: str, threshold: float) -> list[dict[int, float]]:
    left, right = (
        [row if isinstance(row, dict) else dict.fromkeys(row, 1.0) for row in side]
        for side in (a, a if b is None else b)
    )
    return [
        {
            j: score
            for j, y in enumerate(right)
            if x.keys() & y.keys()
            and (b is not None or i != j)
            and (score := _MEASURES[measure](x, y)) >= threshold
        }
        for i, x in enumerate(left)
    ]


def _best(matches: list[dict[int, float]], k: int) -> Table:
    rows = [(sorted(row.items(), key=lambda m: (-m[1], m[0])) + [(-1, math.nan)] * k)[:k] for row in matches]
    return [[j for j, _ in row] for row in rows], [[score for _, score in row] for row in rows]


def similar_pairs(
    a: list[Row], b: list[Row] | None = None, *, threshold: float = 0.8, measure: str = "jaccard"
) -> tuple[list[int], list[int], list[float]]:
    """The pairs that share a key and reach the threshold. Within one side, a symmetric measure has each once."""
    once = b is None and measure != "containment"
    matches = _matches(a, b, measure, threshold)
    pairs = [(i, j) for i, row in enumerate(matches) for j in row if i < j or not once]
    return [i for i, _ in pairs], [j for _, j in pairs], [matches[i][j] for i, j in pairs]


def most_similar(
    a: list[Row],
    b: list[Row] | None = None,
    *,
    k: int = 10,
    measure: str = "jaccard",
    threshold: float | None = None,
) -> Table:
    """Each row's k best matches, the lower number first among equals, padded with -1 and NaN."""
    return _best(_matches(a, b, measure, -math.inf if threshold is None else threshold), k)


def predict_links(
    g: Graph, *, k: int = 10, measure: str = "adamic_adar", nodes: list[int] | None = None
) -> Table:
    """For each node, the k best of the nodes that share a neighbour with it and are not next to it."""

    def score(u: int, v: int) -> float:
        degrees = [len(g[w]) for w in common_neighbors(g, u, v)]
        return {
            "common_neighbors": float(len(degrees)),
            "jaccard": len(degrees) / len(g[u] | g[v]),
            "adamic_adar": math.fsum(1 / math.log(degree) for degree in degrees),
            "resource_allocation": math.fsum(1 / degree for degree in degrees),
        }[measure]

    def candidates(u: int) -> set[int]:
        return {v for w in g[u] for v in g[w]} - {u, *g[u]}

    return _best(
        [{v: score(u, v) for v in candidates(u)} for u in (range(len(g)) if nodes is None else nodes)], k
    )
