"""Finding the rows that are like each other, exactly."""

import math
from typing import Any

from pysetops._cpu import Search
from pysetops._kernels import Device
from pysetops.similarity.search import (
    BestMatches,
    Measure,
    Progress,
    ScoredPairs,
    choose,
    find_all,
    find_best,
    require_count,
    require_threshold,
)
from pysetops.similarity.sides import Side, import_sides

_MEASURES = {measure.name.lower(): measure for measure in Measure}
# This many pairs, or a quarter as many as the left side has entries, are kept before their total is known.
_FEW_PAIRS = 1 << 21


def _prepare(
    a: Any, b: Any, measure: Measure, threshold: float, is_triangular: bool
) -> tuple[Device, Search, int, int]:
    """The device, the search, and the left side's numbers of rows and of entries."""
    given = {"a": a} if b is None else {"a": a, "b": b}
    device, sides, vocabulary = import_sides(given, uses_values=measure >= Measure.COSINE)
    left, right = sides[0], Side() if b is None else sides[1]
    search = device.kernels.index_rows(left, right, vocabulary, measure, threshold, is_triangular)
    return device, search, len(left.offsets) - 1, len(left.keys)


def similar_pairs(
    a: Any, b: Any = None, *, threshold: float = 0.8, measure: str = "jaccard", progress: Progress = None
) -> ScoredPairs:
    """Return every pair of rows that shares a key and scores at least `threshold`.

    Parameters
    ----------
    a, b
        A `Ragged`, or a sparse matrix of SciPy, PyTorch, CuPy or pysetops. A row is the set of its distinct keys,
        in any order. Without `b`, the rows of `a` are paired with each other. No row is then paired with itself,
        and `left < right` for all measures but containment.
    threshold
        The lowest score that counts.
    measure
        "jaccard"; "containment", the share of the left row that is in the right; "cosine"; or "dot". The last two
        use a matrix's values, and ones for a `Ragged`.
    progress
        Called now and then with the number of rows done, and the number in all.

    Returns
    -------
    left, right, scores
        Ordered by `left` and then by `right`. A result too large for memory is a `MemoryError`.

    Examples
    --------
    >>> ps.similar_pairs(ps.Ragged.from_lists([[1, 2, 3, 4], [7, 8], [1, 2, 3]]), threshold=0.7)
    ScoredPairs(left=array([0]), right=array([2]), scores=array([0.75]))
    """
    chosen = choose(measure, _MEASURES)
    is_triangular = b is None and chosen is not Measure.CONTAINMENT
    device, search, rows, entries = _prepare(
        a, b, chosen, require_threshold(threshold, chosen), is_triangular
    )
    return find_all(device, search, rows, max(entries // 4, _FEW_PAIRS), progress)


def most_similar(
    a: Any,
    b: Any = None,
    *,
    k: int = 10,
    measure: str = "jaccard",
    threshold: float | None = None,
    progress: Progress = None,
) -> BestMatches:
    """Return, for each row of `a`, the `k` rows of `b` that share a key with it and score highest.

    Without `b`, they are the other rows of `a`. The other parameters are those of `similar_pairs`.

    Returns
    -------
    indices, scores
        Each of the shape (rows of `a`, `k`). The best comes first, and the lower number wins a tie. Where there
        are fewer than `k`, the rest are -1 with a score of NaN.

    Examples
    --------
    >>> indices, scores = ps.most_similar(ps.Ragged.from_lists([[1, 2, 3, 4], [4], [1, 2, 3]]), k=2)
    >>> indices.tolist(), scores[0]
    ([[2, 1], [0, -1], [0, -1]], array([0.75, 0.25]))
    """
    chosen, k = choose(measure, _MEASURES), require_count(k)
    lowest = -math.inf if threshold is None else require_threshold(threshold, chosen)
    device, search, rows, _ = _prepare(a, b, chosen, lowest, is_triangular=False)
    return find_best(device, search, device.arrays.create("arange", rows), k, progress)
