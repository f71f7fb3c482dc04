"""Parquet as pandas, Spark and databases write it."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pysetops as ps

FRAME = pd.DataFrame({"u": [70, 70, 80, 90], "v": [80, 80, 90, 70]})
TRIANGLE = [[70, 80], [70, 90], [80, 90]]


def edges_of(path, **options):
    graph = ps.read_graph(path, **options)
    return graph.labels[graph.edges].T.tolist()


@pytest.mark.parametrize(
    "frame",
    [FRAME.groupby(["u", "v"]).size().to_frame("n"), FRAME[1:].set_index("u"), FRAME, FRAME.iloc[[3, 1, 2]]],
    ids=["two levels", "a named range", "the default", "row numbers"],
)
def test_an_index_reads_as_in_its_csv(tmp_path, frame):
    frame.to_parquet(tmp_path / "g.parquet", row_group_size=2)
    frame.to_csv(tmp_path / "g.csv")
    assert edges_of(tmp_path / "g.parquet") == edges_of(tmp_path / "g.csv") == TRIANGLE


def test_consecutive_ids_as_the_index(tmp_path):
    pd.DataFrame({"n": [1, 1, 1]}, pd.RangeIndex(5, 8, name="id")).to_parquet(path := tmp_path / "k.parquet")
    assert ps.read_keys(path).tolist() == [5, 6, 7]


def test_decimals(tmp_path):
    table = {"src": [Decimal(2**60 + 1)], "dst": [Decimal("7.00")], "weight": [Decimal("0.10")]}
    pq.write_table(pa.table(table), path := tmp_path / "g.parquet")
    assert (edges_of(path), ps.read_graph(path).weights.tolist()) == ([[7, 2**60 + 1]], [0.1])
    assert ps.read_keys(path).tolist() == [2**60 + 1]


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for number in (10, 2):
        pq.write_table(pa.table({"id": [number]}), tmp_path / f"part.{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert ps.read_keys(tmp_path).tolist() == [2, 10]
    (tmp_path / "more.csv").write_text("id\n3\n")
    with pytest.raises(ValueError, match=r"more\.csv is not one"):
        ps.read_keys(tmp_path)


def test_a_column_that_names_the_folders(tmp_path):
    FRAME.to_parquet(tmp_path, partition_cols=["u"])
    assert edges_of(tmp_path, columns=("u", "v")) == TRIANGLE


def test_ends_by_position_are_tested_as_in_text(tmp_path):
    FRAME.assign(at=range(10**9, 10**9 + 4))[["at", "u", "v"]].to_parquet(path := tmp_path / "g.parquet")
    with pytest.raises(ValueError, match=r"columns=\(1, 2\)"):
        ps.read_graph(path)


def test_names_have_one_unicode_form(tmp_path):
    pq.write_table(pa.table({"a": ["Zoe\u0308"], "b": ["x"]}), path := tmp_path / "g.parquet")
    assert (ps.read_keys(path).tolist(), edges_of(path)) == (["Zo\u00eb"], [["Zo\u00eb", "x"]])
