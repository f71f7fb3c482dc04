"""A cluster of worker processes gives the single-machine answers."""

import gzip
import json
import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import WorkerPlugin

import pysetops as ps
import pysetops.distributed as psd
from pysetops._kernels import why_no_gpu
from pysetops.cli import main
from pysetops.graphs import generate

pytestmark = pytest.mark.usefixtures("client")

OPERATIONS = ["intersect", "union", "difference", "symmetric_difference"]


@pytest.fixture(params=["numpy", "cupy"])
def xp(request):
    if request.param == "cupy" and (reason := why_no_gpu()):
        pytest.skip(reason)
    return pytest.importorskip(request.param)


@pytest.fixture(scope="module")
def keys():
    rng = np.random.default_rng(0)
    return [np.sort(np.append(rng.integers(10**5, size=size), [500] * size)) for size in (60_000, 35_000)]


@pytest.fixture(scope="module")
def rmat():
    src, dst = generate.rmat(12)
    return np.stack([src, dst], axis=1), ps.triangle_count(ps.Graph(src, dst))


def spread(array, rows, xp=np):
    return da.from_array(array, chunks=(rows, *array.shape[1:])).map_blocks(
        xp.asarray, meta=xp.asarray(array[:0])
    )


def test_set_operations(keys, xp):
    a, b = spread(keys[0], 25_000, xp), spread(keys[1], 16_000, xp)
    count = psd.intersect_count(a, b)
    assert (type(count), count) == (int, ps.intersect_count(*keys))
    for name in OPERATIONS:
        result = getattr(psd, name)(a, b).compute()
        assert isinstance(result, xp.ndarray)
        assert result.tolist() == getattr(ps, name)(*keys).tolist()
    with pytest.raises(ValueError, match="`b` is not sorted in ascending order: position 70000 "):
        psd.union(a, da.concatenate([b, b]))


def test_triangles(rmat, xp):
    edges, expected = rmat
    assert psd.triangle_count(spread(edges, 20_000, xp)) == expected
    wide_ids = edges.view(np.uint64) * np.uint64(0xF123456789ABCDEF)
    assert psd.triangle_count(spread(wide_ids, 20_000, xp), colors=5) == expected


def test_triangles_among_repeats_and_empty_blocks(xp):
    edges = np.array([[0, 1], [1, 0], [1, 2], [2, 0], [2, 2]] * 40)
    assert psd.triangle_count(spread(edges, (150, 0, 50), xp), colors=4) == 1


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_triangles_from_files(rmat, tmp_path, format):
    edges, expected = rmat
    for number, part in enumerate(np.array_split(edges + 2**62, 3)):
        getattr(pd.DataFrame(part, columns=["u", "v"]), f"to_{format}")(
            tmp_path / f"{number}.{format}", index=False
        )
    assert psd.triangle_count(getattr(dd, f"read_{format}")(tmp_path / f"*.{format}")) == expected


@pytest.mark.parametrize("name", ["facebook_combined.txt.gz", "email-Enron.txt.gz", "CA-CondMat.txt.xz"])
def test_public_graphs(client, data_dir, capsys, name):
    edges = dd.read_csv(data_dir / "graphs" / name, sep=r"\s+", comment="#", header=None, blocksize=None)
    expected = json.loads((data_dir / "expected.json").read_text())[f"graphs/{name}"]
    assert psd.triangle_count(edges.repartition(npartitions=3)) == expected["triangles"]
    found = run_command(capsys, data_dir / "graphs" / name, "--scheduler", client.scheduler.address)
    assert all(found[fact] == expected[fact] for fact in ("nodes", "edges", "triangles"))


def test_public_posting_lists(data_dir):
    paths = sorted(
        (data_dir / "postings" / "weather_sept_85").iterdir(), key=lambda path: path.stat().st_size
    )
    lists = [ps.read_keys(path) for path in paths[-2:]]
    arrays = [spread(ids, len(ids) // 4) for ids in lists]
    for name in OPERATIONS:
        np.testing.assert_array_equal(getattr(psd, name)(*arrays).compute(), getattr(ps, name)(*lists))


def run_command(capsys, *arguments):
    status = main(["triangles", "--json", *map(str, arguments)])
    out, err = capsys.readouterr()
    return err if status else {name: fact for name, fact in json.loads(out).items() if name != "seconds"}


@pytest.mark.parametrize(
    ("name", "top", "row", "options"),
    [
        ("snap.txt", "# A graph\n# FromNodeId\tToNodeId\n", "{}\t{}\r\n", []),
        ("konect.txt", "% sym\n\n", " {}  {} 0.5\n", []),
        ("named.csv", "weight,source,target\n", "1.5,{},{}\n#0,1,2\n", []),
        ("chosen.csv", "junk\na;b;c\n", "{};7;{}\n", ["--skip-rows=1", "--columns=c,a"]),
        ("unsigned.txt", "", "1{:019} 1{:019}\n", []),
        ("remarks.txt", "# remark\n" * 3000, "{} {}\n", []),
        ("networkx.txt", "", "{} {} {{'weight': 2}}\n", []),
        ("table.parquet", "", "", []),
    ],
)
def test_the_command_agrees_with_one_machine(
    client, rmat, tmp_path, monkeypatch, capsys, name, top, row, options
):
    monkeypatch.setattr("pysetops.distributed._files._PART_BYTES", 20_000)
    monkeypatch.chdir(tmp_path)  # where the workers are not
    edges = rmat[0][:5000]
    if row:
        (tmp_path / name).write_text(top + "".join(row.format(*edge) for edge in edges))
    else:
        pd.DataFrame({"weight": 0.5, "src": edges[:, 0], "dst": edges[:, 1]}).to_parquet(
            name, row_group_size=2000
        )
    found = run_command(capsys, name, *options, "--scheduler", client.scheduler.address)
    assert found == run_command(capsys, name, *options)
    assert found["triangles"] == ps.triangle_count(ps.Graph(*edges.T))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n2 3\n",
            "only Parquet files and edge lists",
        ),
        ("source,target\nann,bob\n", "integer ids"),
        ("1 2\n2 3\n3 1\n4\n", "line 4"),
        ("1 2\n" * 600 + "4\n", "line 601: the row has 1 cell"),
        ("1 2\n" * 300 + "2 2.5\n", "integer ids"),
        ("-1 2\n" * 300 + "1 2\n" * 600 + f"{2**64 - 1} 2\n", "integer ids"),
        ("# nothing\n", "no edges"),
    ],
    ids=range(7),
)
def test_the_command_refuses_what_it_cannot_count(client, tmp_path, monkeypatch, capsys, content, message):
    monkeypatch.setattr("pysetops.distributed._files._PART_BYTES", 1000)
    (path := tmp_path / "graph.txt").write_text(content)
    assert message in run_command(capsys, path, "--scheduler", client.scheduler.address)


@pytest.mark.parametrize(
    ("content", "is_refused"),
    [
        (b"% bip unweighted\n1 2\n2 3\n3 1\n", True),
        (b"3 900\n" + b"1 2\n2 3\n3 1\n" * 300, True),
        (b"# Nodes: 3 Edges: 901\n" + b"1 2\n2 3\n3 1\n" * 300, True),
        (gzip.compress(b"1 2\n2 3\n3 1\n", mtime=0), False),
        ("1 2\n2 3\n3 1\n".encode("utf-16"), False),
    ],
    ids=["two kinds of node", "a line of sizes", "cut short", "gzip", "UTF-16"],
)
def test_a_file_means_what_it_does_on_one_machine(client, tmp_path, monkeypatch, capsys, content, is_refused):
    monkeypatch.setattr("pysetops.distributed._files._PART_BYTES", 1000)
    (path := tmp_path / "e.txt").write_bytes(content)
    found = run_command(capsys, path, "--scheduler", client.scheduler.address)
    assert found == run_command(capsys, path)
    assert isinstance(found, str) == is_refused


def test_the_command_has_no_count_per_node(client, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_command(capsys, "graph.txt", "--per-node=out.csv", "--scheduler", client.scheduler.address)


def test_each_task_takes_one_core(client, keys):
    client.run(ps.set_num_threads, 7)
    client.run(psd._tasks._limit_threads.cache_clear)
    psd.intersect_count(spread(keys[0], 5_000), spread(keys[1], 5_000))
    assert set(client.run(ps.get_num_threads).values()) == {1}


@pytest.mark.parametrize("kind", ["block", "two_colors", "union"])
def test_a_worker_that_dies_changes_nothing(client, rmat, keys, tmp_path, kind):
    mark = tmp_path / "died"

    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "memory" and key[0].startswith(kind) and not mark.exists():
                mark.touch()
                os._exit(1)

    client.wait_for_workers(2)
    client.register_plugin(DieOnce(), name="die-once")
    if kind == "union":
        result = psd.union(spread(keys[0], 9_000), spread(keys[1], 7_000)).compute()
        np.testing.assert_array_equal(result, ps.union(*keys))
    else:
        assert psd.triangle_count(spread(rmat[0], 20_000)) == rmat[1]
    assert mark.exists()
