"""The join command: which rows it writes, and that their cells are as they were."""

import csv
import io
import json
import shlex
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from pysetops._kernels import HOST
from pysetops.cli import main
from pysetops.io import _joined, _text

KINDS = ["inner", "left", "right", "outer", "semi", "anti"]
NOON, UUID = datetime(2024, 3, 1, 12, tzinfo=UTC), uuid.UUID(int=1)
A = "id,price,note\n2,1.50,007\n1,, x \n,3,none\n"
B = 'note,id\n"a,""b""\nc",2.0\n=d,5\ne,\n'


@pytest.fixture
def join(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)

    def join(a, b, options, status=0):
        """Text goes into a .csv file and a dict of columns into Parquet. Gives the output, or else the error."""
        paths = [f"{name}.{'parquet' if isinstance(t, dict) else 'csv'}" for name, t in (("a", a), ("b", b))]
        for path, table in zip(paths, (a, b), strict=True):
            if isinstance(table, dict):
                parquet.write_table(pa.table(table), path, row_group_size=2)
            else:
                Path(path).write_bytes(table if isinstance(table, bytes) else table.encode())
        try:
            assert main(["join", *paths, *shlex.split(options)]) == status
        except SystemExit as stop:
            assert stop.code == status  # noqa: PT017
        out, err = capsysbinary.readouterr()
        assert not (out if status else err)
        return (err if status else out).decode()

    return join


@pytest.mark.parametrize(
    ("how", "printed"),
    [
        ("inner", 'id,price,note,note_right\n2,1.50,007,"a,""b""\nc"\n'),
        ("left", 'id,price,note,note_right\n2,1.50,007,"a,""b""\nc"\n1,, x ,\n,3,none,\n'),
        ("right", 'id,price,note,note_right\n2,1.50,007,"a,""b""\nc"\n5,,,=d\n,,,e\n'),
        ("outer", 'id,price,note,note_right\n1,, x ,\n2,1.50,007,"a,""b""\nc"\n5,,,=d\n,3,none,\n,,,e\n'),
        ("semi", "id,price,note\n2,1.50,007\n"),
        ("anti", "id,price,note\n1,, x \n,3,none\n"),
    ],
)
def test_kinds(join, how, printed):
    assert join(A, B, f"--on id --how {how}") == printed


CELLS = st.text(st.sampled_from("07.a é,;|\t\"'\n\r#%=-"), max_size=5)
ROWS = st.lists(
    st.tuples(CELLS, st.sampled_from(["", "1", "2", "-30"]), st.sampled_from(["", "x", "#y,"]), CELLS)
)


def as_csv(names, rows):
    text = io.StringIO()
    csv.writer(text).writerows([names, *rows])
    return text.getvalue()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(ROWS, ROWS, st.sampled_from(KINDS), st.sampled_from([1, 1 << 20]))
def test_awkward_cells_as_duckdb_joins_them(join, monkeypatch, a, b, how, block_bytes):
    duckdb = pytest.importorskip("duckdb")
    monkeypatch.setattr(_text, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(_text, "_HEAD_BYTES", 200 * block_bytes)
    monkeypatch.setattr(_joined, "_TEXT_BATCH_BYTES", 100 * block_bytes)
    names, files, database = {"a": ["u", "k", "m", "v"], "b": ["w", "k", "m", "x"]}, [], duckdb.connect()
    for table, rows in (("a", a), ("b", b)):
        rows = [row for row in rows if "".join(row).strip(" \t")]  # the others are empty lines
        files.append(as_csv(names[table], rows))
        columns = [pa.array([row[at] or None for row in rows], pa.string()) for at in range(4)]
        database.register(table, pa.table(columns, names[table]))
    found = database.sql(f"select * from a {how.replace('outer', 'full')} join b using (k, m)")
    header, *rows = csv.reader(io.StringIO(join(*files, f"--on k,m --how {how}"), newline=""))
    assert header == found.columns
    assert sorted(rows) == sorted([cell or "" for cell in row] for row in found.fetchall())


@pytest.mark.parametrize("how", KINDS[:4])
def test_many_blocks_in_the_order_of_pandas(join, monkeypatch, how):
    monkeypatch.setattr(_text, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(_text, "_HEAD_BYTES", 3000)
    a, b = (
        pd.DataFrame({"id": pd.RangeIndex(5000) * step % 7001}).assign(v=lambda t: "v" + t.index.astype(str))
        for step in (37, 91)
    )
    expected = a.merge(b, how, "id", suffixes=("", "_right")).to_csv(index=False)
    assert join(a.to_csv(index=False), b.to_csv(index=False), f"--on id --how {how}") == expected


@pytest.mark.parametrize(
    ("a", "b", "options", "printed"),
    [
        ("k,x\n1,a\n", "x,k\n1,b\n", "--left-on k --right-on x", "k,x,x_right,k_right\n1,a,1,b\n"),
        ("k,v,v_right\n1,a,b\n", "k,v\n1,c\n", "--on k", "k,v,v_right,v_right_right\n1,a,b,c\n"),
        ("k\n007\n7\n", "k,v\n7,a\n", "--on k", "k,v\n7,a\n"),
        ("k\n7.0\n7\n", "k,v\n7,a\n", "--on k --as-text", "k,v\n7,a\n"),
        ("k\n 7 \n8\nNA\n", "k,v\n7,a\nNA,b\n9,c\n", "--on k --how left", "k,v\n 7 ,a\n8,\nNA,\n"),
        ("k\nNA\nZA\n", "k,v\nNA,a\nBW,b\n", "--on k", "k,v\nNA,a\n"),
        ("k,u\n" + ",a\n" * 300 + "7.0,b\n", "k\n7\n", "--on k", "k,u\n7.0,b\n"),
        ("k;v\n1,5;2,5\n", "k\tw\n1.5\ta\n", "--on k", 'k,v,w\n"1,5","2,5",a\n'),
        ("1,a\n2,b\n", "c,2\n", "--left-on 0 --right-on 1", "2,b,c,2\n"),
        ("# made today\nk,v,\n#1,a,\n", ",k\n0,#1\n", "--on k", "k,v,\n#1,a,0\n"),
        ('"k, first",v\n1,a\n', '"k, first"\n1\n', """--on '"k, first"'""", '"k, first",v\n1,a\n'),
        ("#,k\na,1\n", "k\n1\n", "--on k", "#,k\na,1\n"),
        ("k,v\n", "k\nx\n", "--on k --how outer", "k,v\nx,\n"),
        ("k,v\n,a\n", {"k": [date(2024, 3, 1)]}, "--on k --how outer", "k,v\n2024-03-01,\n,a\n"),
        ("k\n7.0\n9\n", {"k": [7, None, 8], "v": [0.5, 1, None]}, "--on k --how right", "k,v\n7.0,0.5\n,1\n8,\n"),
        ("k\n2024-03-01T13:00+01:00\n", {"k": [NOON]}, "--on k", "k\n2024-03-01T13:00+01:00\n"),
        ({"k": ["", None, "a"]}, {"k": ["", None, "a"]}, "--on k --how anti", 'k\n""\n""\n'),
        ({"k": pa.array([UUID.bytes], pa.uuid())}, f"k\n{UUID}\n", "--on k", f"k\n{UUID}\n"),
    ],
)  # fmt: skip
def test_prints(join, a, b, options, printed):
    assert join(a, b, options) == printed


def test_parquet_keeps_types_and_nulls(join):
    a = {
        "k": pa.array([2, None, 1], pa.int32()),
        "price": [Decimal("1.50"), None, Decimal("2.00")],
        "tags": [["a"], [], None],
        "kind": pa.array(["x", "y", None]).dictionary_encode(),
        "view": pa.array(["", None, "long enough to lie outside"], pa.string_view()),
    }
    b = {
        "k": pa.array([3, 2], pa.int32()),
        "big": [2**62 + 1, None],
        "at": [datetime(2024, 3, 1, tzinfo=UTC)] * 2,
    }
    assert join(a, b, "--on k --how outer -o out.parquet") == ""
    left, right = pa.table(a).to_pylist(), pa.table(b).to_pylist()
    written = parquet.read_table("out.parquet")
    assert written.schema.types == [*pa.table(a).schema.types, *pa.table(b).schema.types[1:]]
    rows = [left[2], left[0] | right[1], right[0], left[1]]
    assert written.to_pylist() == [dict.fromkeys([*a, *b]) | row for row in rows]


def test_text_stays_text_in_parquet(join):
    join(A, B, "--on id --how left -o out.parquet")
    written = parquet.read_table("out.parquet").to_pydict()
    assert (written["price"], written["note_right"][1:]) == (["1.50", "", "3"], [None, None])


@pytest.mark.parametrize(
    ("a", "keys"),
    [
        ("k,v\n2,a\n,b\n", [1, 2, None]),
        ("k\n2.0\n", ["1", "2.0"]),
        ({"k": [0.5]}, [0.5, 1.0]),
        ({"k": pa.array([2**64 - 1], pa.uint64())}, ["1", str(2**64 - 1)]),
    ],
)
def test_a_key_from_both_sides_loses_nothing(join, a, keys):
    join(a, {"k": [1]}, "--on k --how outer -o out.parquet")
    assert parquet.read_table("out.parquet")["k"].to_pylist() == keys


def test_tsv_and_json(join):
    report = json.loads(join(A, B, "--on id --how anti --json -o out.tsv"))
    assert Path("out.tsv").read_text() == "id\tprice\tnote\n1\t\t x \n\t3\tnone\n"
    assert (report["count"], list(report["seconds"]), "rows" in report) == (
        2,
        ["read", "join", "write"],
        False,
    )
    report = json.loads(join("k\n1\n2\n", {"k": [1], "v": [float("inf")]}, "--on k --how left --json"))
    assert (report["columns"], report["rows"]) == (["k", "v"], [["1", "inf"], ["2", None]])


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (A, B, "--on price", "b.csv: there is no column 'price' among note, id"),
        (A, B, "--left-on id --right-on note", "a.csv, column 'id' holds numbers, but b.csv, column 'note' holds text"),
        (A, {"id": [date(2024, 3, 1)]}, "--on id", "holds numbers, but b.parquet, column 'id' holds times"),
        ("id\nsoon\n", {"id": [date(2024, 3, 1)]}, "--on id", "so these keys must be too, as in ISO 8601"),
        ("id,v\n1,a\n,b\n2,c\nTotal,d\n", B, "--on id", "a.csv: line 5: 'Total' is not a number"),
        ("1,a\n2,b,c\n", "1,d\n", "--on 0", "a.csv: line 2: the row has 3 cells, but line 1 has 2"),
        ("city,zone\nOslo,north\n", "city\nOslo\n", "--on 0", "pass --header or --no-header"),
        (b"id,caf\xe9\n1,a\n", B, "--on id", "pass --encoding cp1252"),
        ("", B, "--on id", "a.csv: the file holds no table"),
        (A, {"id": [2], "tags": [[1]]}, "--on id", "which text cannot; write .parquet"),
        ("id,v,v\n2,a,b\n", B, "--on id -o out.parquet", "more than one column is named 'v'"),
        (A, B, "--on id -o out.xlsx", "not as .xlsx"),
    ],
)  # fmt: skip
def test_bad_input(join, a, b, options, message):
    assert message in join(a, b, options, status=1)
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--left-on id",
        "--on id --right-on id",
        "--left-on id,note --right-on id",
        "--on id,",
        "--on id --device cuda",
    ],
)
def test_bad_usage(join, options):
    assert "usage:" in join(A, B, options, status=2)


@pytest.mark.parametrize(("rows", "options"), [(10**5, "-o out.csv"), (1500, "--json")])
def test_a_result_beyond_memory_is_refused(join, monkeypatch, rows, options):
    monkeypatch.setattr(type(HOST.arrays), "free_memory", lambda _: 10**8)
    table = "k\n" + "1\n" * rows
    assert "out of memory" in join(table, table, f"--on k {options}", status=1)
