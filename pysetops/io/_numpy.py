"""NumPy's .npy and SciPy's .npz."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pysetops.graphs.graph import Graph
from pysetops.io import _cells, _columns
from pysetops.io._arrow import Cells, to_arrow
from pysetops.io._edges import Edges, edges_between, edges_of_matrix, typed_ids
from pysetops.io._errors import FileError
from pysetops.io._input import Input


def _read_npy(source: Input) -> NDArray[Any]:
    try:  # mapping checks the header's shape against the file's size before anything is allocated
        if source.path:
            return np.asarray(np.lib.format.open_memmap(source.path, mode="r"))
        return np.lib.format.read_array(source.seekable())
    except ValueError as error:
        raise FileError(f"the file is cut short, or is not a plain .npy array ({error})") from None


def read_npy_keys(source: Input) -> Cells:
    keys = _read_npy(source)
    if keys.ndim == 2:
        keys = keys[:, _columns.key_column(source.options.columns, None, keys.shape[1])]
    if keys.ndim != 1 or keys.dtype.kind not in "biufmMU":
        raise FileError(f"keys must be a list of numbers or text, not {keys.dtype} of shape {keys.shape}")
    return to_arrow(keys) if keys.dtype.kind == "U" else np.array(keys)


def read_npy_edges(source: Input, weighted: bool) -> Edges:
    table, chosen = _read_npy(source), source.options.columns
    if table.ndim != 2:
        raise FileError(f"edges must be an array of two axes, not of shape {table.shape}")
    if chosen is not None:
        columns = table.T[_columns.edge_columns(chosen, None, table.shape[1], []).positions]
    elif table.shape[0] != table.shape[1] and (len(table) == 2 or table.shape[1] in (2, 3)):
        columns = table if len(table) == 2 else table.T
    else:
        raise FileError(
            f"cannot tell whether each row of shape {table.shape} is an edge", None, ("columns", (0, 1))
        )
    weights = _cells.weights(columns[2]) if weighted and len(columns) == 3 else None
    return edges_between([typed_ids(column) for column in columns[:2]], weights)


def read_npz_edges(source: Input, weighted: bool) -> Edges:
    from scipy.sparse import load_npz

    try:
        matrix = load_npz(source.seekable())
    except (KeyError, TypeError, ValueError) as error:
        raise FileError(
            f"the file is not a matrix saved by scipy.sparse.save_npz ({error}); unpack any other zip archive"
        ) from None
    if hasattr(matrix, "check_format"):  # SciPy's conversions trust the offsets, and crash on bad ones
        matrix.check_format(full_check=True)
    matrix = matrix.tocoo()
    return edges_of_matrix(matrix.shape, matrix.coords, matrix.data if weighted else None)


def write_npy(stream: BinaryIO, values: NDArray[Any]) -> None:
    # Text of varying width would be pickled.
    np.save(stream, np.array(values.tolist(), np.str_) if values.dtype.kind in "OT" else values)


def write_npy_edges(stream: BinaryIO, ends: NDArray[Any], weights: NDArray[Any] | None) -> None:
    if weights is not None:
        raise FileError("an .npy edge list has no room for weights; write .npz or .parquet instead")
    # Two edges would make a square, which reads two ways. A repeated edge changes nothing.
    write_npy(stream, ends[:, [0, 1, 1]].T if ends.shape[1] == 2 else ends.T)


def write_npz(stream: BinaryIO, graph: Graph) -> None:
    """A matrix of True stands for no weights, so weights that are bool go as 0 and 1."""
    from scipy.sparse import save_npz

    matrix = graph.to_scipy()
    dtype = bool if graph.weights is None else np.uint8 if matrix.dtype == bool else matrix.dtype
    save_npz(stream, matrix.astype(dtype, copy=False))
