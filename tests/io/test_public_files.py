"""Published files give the published answers."""

import json
from itertools import combinations

import pytest

import pysetops as ps


@pytest.fixture
def expected(data_dir):
    def under(folder):
        answers = json.loads((data_dir / "expected.json").read_text())
        found = {data_dir / name: facts for name, facts in answers.items() if name.startswith(folder)}
        assert found
        return found.items()

    return under


def test_graphs(expected):
    for path, facts in expected("graphs/"):
        graph = ps.read_graph(path)
        found = (graph.num_nodes, graph.num_edges, ps.triangle_count(graph), ps.node_triangles(graph).max())
        names = ("nodes", "edges", "triangles", "most_triangles_at_a_node")
        assert found == tuple(facts[name] for name in names), path
        assert ps.average_clustering(graph) == pytest.approx(facts["average_clustering"], abs=1e-9), path
        assert ps.transitivity(graph) == pytest.approx(facts["transitivity"], abs=1e-9), path


def test_posting_lists(expected):
    for folder, facts in expected("postings/"):
        lists = [ps.read_keys(path) for path in folder.iterdir()]
        shared = sum(ps.intersect_count(a, b) for a, b in combinations(lists, 2))
        assert (len(lists), sum(map(len, lists))) == (facts["lists"], facts["keys"]), folder
        assert shared == facts["intersection_sizes_over_all_pairs"], folder


def test_tensors(expected):
    for path, facts in expected("tensors/"):
        tensor = ps.read_tensor(path, has_values="sum" in facts)
        assert (list(tensor.shape), tensor.nnz) == (facts["shape"], facts["nnz"]), path
        assert tensor.values.sum() == facts.get("sum", tensor.nnz), path
        assert (tensor * tensor).values.sum() == facts.get("sum_of_squares", tensor.nnz), path


def described(result):
    if isinstance(result, ps.Graph):
        sizes = {"nodes": result.num_nodes, "edges": result.num_edges, "triangles": ps.triangle_count(result)}
        return sizes | {"weights": None if result.weights is None else result.weights.tolist()}
    if isinstance(result, ps.SparseTensor):
        return {
            "shape": list(result.shape),
            "coords": result.coords.T.tolist(),
            "values": result.values.tolist(),
        }
    return {"keys": result.tolist()}


def test_each_kind_of_file_is_read_rightly_or_refused_with_an_option(data_dir):
    folder, wrong = data_dir.parent / "files", {}
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        try:
            found = described(getattr(ps, case["reader"])(folder / name))
        except ValueError as error:
            if not (case["may_refuse"] and error.options):
                wrong[name] = error
        else:
            if {fact: found[fact] for fact in case["right"]} != case["right"]:
                wrong[name] = found
    assert wrong == {}
