"""Joins, from each peer's own loaded tables to the two columns of positions, in whatever order is quickest."""

import numpy as np
import pyarrow as pa
import torch

import pysetops as ps
from race import Call


def _numbered(table, name):
    return table.append_column(name, pa.array(np.arange(len(table))))


def _polars_frames(is_sorted, a, b):
    import polars as pl

    frames = [pl.from_arrow(table).with_row_index(name) for table, name in [(a, "left"), (b, "right")]]
    return [frame.set_sorted(a.column_names[0]) if is_sorted else frame for frame in frames]


def polars(how="inner", *, is_sorted=False):
    def engine(name):
        def run(a, b):
            return a.lazy().join(b.lazy(), a.columns[1:], how).select("left", "right").collect(engine=name)

        def answer(frame):
            return frame.cast(int).fill_null(-1).to_numpy().T

        return Call(
            f"Polars {name}", run, lambda a, b: _polars_frames(is_sorted, a, b), answer, needs="polars"
        )

    return [engine("in-memory"), engine("streaming")]


def _duckdb_tables(a, b):
    import duckdb

    connection = duckdb.connect(config={"threads": ps.get_num_threads()})
    for name, table in [("a", _numbered(a, "i")), ("b", _numbered(b, "j"))]:
        connection.from_arrow(table).create(name)
    return connection, f"select i, j from a join b using ({', '.join(a.column_names)})"


DUCKDB = Call(
    "DuckDB",
    lambda connection, query: connection.sql(query).to_arrow_table(),
    _duckdb_tables,
    lambda table: [column.to_numpy() for column in table.columns],
    needs="duckdb",
)


def assert_same_pairs(ours, theirs):
    left, right = (np.asarray(side, np.int64) for side in theirs)
    order = np.argsort(left << 32 | right + 1)
    assert np.array_equal([left[order], right[order]], [*map(np.asarray, ours)]), "the answers differ"


def _sort_and_search(a, b):
    """For a right side without repeats."""
    keys, order = torch.sort(b)
    found = torch.searchsorted(keys, a).clamp_(max=len(b) - 1)
    left = (keys[found] == a).nonzero()[:, 0]
    return left, order[found[left]]


TORCH_JOIN = Call("PyTorch", _sort_and_search)


def _polars_rows(rows):
    import polars as pl

    return (pl.DataFrame(rows),)


UNIQUE_ROWS = [
    Call(
        "Polars", lambda frame: frame.unique().sort(frame.columns), _polars_rows, np.asarray, needs="polars"
    ),
    Call("NumPy", lambda rows: np.unique(rows, axis=0), slow=True),
]


def _jax_unique(rows):
    import jax

    with jax.enable_x64(True):
        return jax.block_until_ready(jax.numpy.unique(rows, return_inverse=True, axis=0))


def _as_jax(rows):
    import jax

    with jax.enable_x64(True):
        return (jax.numpy.from_dlpack(rows),)


GPU_UNIQUE_ROWS = [
    Call("PyTorch", lambda rows: torch.unique(rows, return_inverse=True, dim=0)),
    Call("JAX", _jax_unique, _as_jax, lambda found: [torch.from_dlpack(part) for part in found], slow=True),
]


def _as_cupy(*tensors):
    import cupy

    return [cupy.from_dlpack(tensor) for tensor in tensors]


def _cupy(name):
    def run(a, b):
        import cupy

        return getattr(cupy, name)(a, b)

    return Call("CuPy", run, _as_cupy, torch.from_dlpack)


def _torch_intersect(a, b):
    members = torch.unique(b)
    return members[torch.isin(members, a)]


GPU_ANY_ORDER = {
    "intersect1d": [_cupy("intersect1d"), Call("PyTorch", _torch_intersect)],
    "union1d": [_cupy("union1d"), Call("PyTorch", lambda a, b: torch.unique(torch.cat([a, b])))],
}
