// The bindings of both pysetops._cpu and pysetops._cuda. pysetops/_cpu.pyi gives their types, and the headers
// in native/common say what each kernel does.
#include "bindings/batches.hpp"
#include "bindings/device.hpp"
#include "bindings/fast_path.hpp"
#include "bindings/kernel.hpp"
#include "bindings/rows.hpp"
#include "common/arrays/pairings.hpp"
#include "common/graphs/triangles.hpp"
#include "common/sets/sets.hpp"
#include "common/tensors/tensors.hpp"

namespace ps {

using namespace py::literals;

template <>
struct Parameter<Bitmap> {
  using Python = const py::tuple&;
  static Bitmap from(PythonContext& context, Python bitmap) {
    return {context.view(bitmap[0]), bitmap[1].cast<Index>()};
  }
};

template <>
struct Parameter<Pairings> {
  using Python = const py::tuple&;
  static Pairings from(PythonContext& context, Python pairings) {
    auto side = [&](const py::tuple& runs) {
      return RunArrays{context.view(runs[0]), context.view(runs[1]), context.view(runs[2])};
    };
    return {side(pairings[0]), side(pairings[1]), pairings[2].cast<Index>(), pairings[3].cast<bool>()};
  }
};

namespace {

Request request_of(int rule, OutputMode mode, bool descending, bool assume_sorted) {
  require(rule > 0 && rule < 16 && mode >= OutputMode::Count && mode <= OutputMode::Differences,
          "unknown operation");
  return {Rule{rule}, mode, descending, !assume_sorted};
}

MergeResult checked(MergeResult result) {
  if (result.unsorted) throw UnsortedError();
  return result;
}

template <OutputMode kMode>
auto combine_for(Context& context, int rule, const Array& a, const Array& b, bool descending,
                 bool assume_sorted) {
  MergeResult result =
      checked(combine(context, request_of(rule, kMode, descending, assume_sorted), a, b, {}, {}));
  if constexpr (kMode == OutputMode::Count) {
    return result.count;
  } else if constexpr (kMode == OutputMode::Keys) {
    return result.keys;
  } else {
    return std::tuple(result.keys, result.left, result.right);
  }
}

auto combine_values(Context& context, int rule, OutputMode mode, const Array& a, const Array& b,
                    const Array& a_values, const Array& b_values) {
  MergeResult result = combine(context, request_of(rule, mode, false, true), a, b, a_values, b_values);
  return std::tuple(result.keys, result.values);
}

auto combine_batches(Context& context, int rule, OutputMode mode, const CsrArrays& a, const CsrArrays& b,
                     bool descending, bool assume_sorted) {
  MergeResult result =
      checked(combine_rows(context, request_of(rule, mode, descending, assume_sorted), a, b));
  return std::tuple(result.rows, result.keys, result.left, result.right);
}

void def_merges(py::module_& module, py::class_<Kernels>& kernels) {
  auto descending = "descending"_a = false, assume_sorted = "assume_sorted"_a = true;
  def_kernel(kernels, "combine", combine_for<OutputMode::Keys>, "rule"_a, "a"_a, "b"_a, descending,
             assume_sorted);
  def_kernel(kernels, "combine_count", combine_for<OutputMode::Count>, "rule"_a, "a"_a, "b"_a, descending,
             assume_sorted);
  def_kernel(kernels, "combine_indices", Record(module, "pysetops.Merged", {"keys", "left", "right"}),
             combine_for<OutputMode::Positions>, "rule"_a, "a"_a, "b"_a, descending, assume_sorted);
  def_kernel(kernels, "combine_values", Record(module, "pysetops.MergedValues", {"keys", "values"}),
             combine_values, "rule"_a, "mode"_a, "a"_a, "b"_a, "a_values"_a, "b_values"_a);
  def_kernel(kernels, "combine_rows",
             Record(module, "pysetops.MergedRows", {"rows", "keys", "left", "right"}), combine_batches,
             "rule"_a, "mode"_a, "a"_a, "b"_a, descending, assume_sorted);
  def_kernel(kernels, "equal_ranges", Record(module, "pysetops.Ranges", {"starts", "runs"}), equal_ranges,
             "a"_a, "b"_a, descending, assume_sorted);
}

void def_sets(py::module_& module, py::class_<Kernels>& kernels) {
  def_kernel(kernels, "locate", locate, "keys"_a, "among"_a);
  def_kernel(kernels, "contains", contains, "keys"_a, "members"_a);
  def_kernel(kernels, "unique", unique, "keys"_a, "more"_a = py::none());
  def_kernel(kernels, "rank_keys", Record(module, "pysetops.Ranked", {"keys", "inverse", "first", "starts"}),
             rank_keys, "keys"_a, "with_inverse"_a = true, "with_runs"_a = false);
  def_kernel(kernels, "find_first", Record(module, "pysetops.Found", {"first", "own_first"}), find_first,
             "keys"_a, "among"_a, "valid"_a = py::none(), "among_valid"_a = py::none());
  def_kernel(kernels, "list_matches", Record(module, "pysetops.Matches", {"size", "left", "right"}),
             list_matches, "first"_a, "own_first"_a, "keeps_unmatched"_a, "max_pairs"_a);
  Record bitmap(module, "pysetops.Bitmap", {"words", "first_word"});
  def_kernel(kernels, "bitmap_of", bitmap, bitmap_of, "keys"_a, "first_word"_a, "words"_a);
  def_kernel(kernels, "dense_bitmap", bitmap, dense_bitmap, "keys"_a);
  def_kernel(kernels, "bitmap_combine", bitmap, bitmap_combine, "rule"_a, "a"_a, "b"_a, "first_word"_a,
             "words"_a);
  def_kernel(kernels, "bitmap_size", bitmap_size, "bitmap"_a);
  def_kernel(kernels, "bitmap_keys", bitmap_keys, "bitmap"_a, "dtype"_a);
  def_kernel(kernels, "bitmap_filter", bitmap_filter, "keys"_a, "bitmap"_a, "present"_a);
}

void def_arrays(py::module_& module, py::class_<Kernels>& kernels) {
  def_kernel(kernels, "finish", finish);
  def_kernel(kernels, "is_sorted_until", is_sorted_until, "keys"_a, "offsets"_a = py::none(),
             "descending"_a = false);
  def_kernel(kernels, "id_range", Record(module, "pysetops.Range", {"low", "high"}), id_range, "ids"_a,
             "more"_a = py::none());
  def_kernel(kernels, "take", take, "values"_a, "positions"_a, "fill"_a = 0, "width"_a = 1);
  def_kernel(kernels, "scatter", scatter, "positions"_a, "size"_a, "values"_a = py::none());
  def_kernel(kernels, "select_found", Record(module, "pysetops.Selected", {"own", "other"}), select_found,
             "positions"_a, "found"_a = true);
  def_kernel(kernels, "positions_up_to", positions_up_to, "size"_a, "narrow"_a = false);
  def_kernel(kernels, "group_by", Record(module, "pysetops.Groups", {"starts", "order"}), group_by, "ids"_a,
             "groups"_a);
  def_kernel(
      kernels, "sortedness",
      +[](Context& context, const Array& keys, bool descending) {
        return int(sortedness(context, keys, descending));
      },
      "keys"_a, "descending"_a = false);
  def_kernel(kernels, "keep_where", keep_where, "values"_a, "mask"_a, "wanted"_a = true);
  def_kernel(kernels, "segment_ids", segment_ids, "offsets"_a, "total"_a);
  def_kernel(kernels, "sort_order", sort_order, "keys"_a, "descending"_a = false);
  def_kernel(kernels, "run_starts", run_starts, "keys"_a, "offsets"_a = py::none());
  def_kernel(kernels, "reduce_runs", reduce_runs, "values"_a, "starts"_a, "reduction"_a);
  def_kernel(kernels, "count_pairings", count_pairings, "pairings"_a);
  def_kernel(kernels, "pairing_positions", Record(module, "pysetops.Pairs", {"offsets", "left", "right"}),
             pairing_positions, "pairings"_a);
  def_kernel(kernels, "pairing_products", Record(module, "pysetops.Products", {"keys", "values"}),
             pairing_products, "pairings"_a, "a"_a, "b"_a, "a_values"_a, "b_values"_a);
}

void def_tensors(py::module_& module, py::class_<Kernels>& kernels) {
  def_kernel(kernels, "keys_of_cells", keys_of_cells, "cells"_a, "lengths"_a);
  def_kernel(kernels, "fill_cells", fill_cells, "keys"_a, "lengths"_a, "values"_a, "dense"_a);
  def_kernel(kernels, "rank_cells", rank_cells, "a"_a, "b"_a);
  def_kernel(kernels, "shared_cells", Record(module, "pysetops.Positions", {"left", "right"}), shared_cells,
             "ranks"_a);
}

template <class Class, class Get>
void def_array(py::class_<Class>& bound, const char* name, Get get) {
  bound.def_property_readonly(name, [get](const Class& object) -> Array { return get(object); });
}

void def_graphs(py::module_& module, py::class_<Kernels>& kernels) {
  py::class_<Graph> graph(module, "Graph", py::module_local());
  def_array(graph, "tails", [](const Graph& g) { return g.edges.tails; });
  def_array(graph, "heads", [](const Graph& g) { return g.edges.heads; });
  def_array(graph, "degrees", [](const Graph& g) { return g.degrees; });
  def_array(graph, "weights", [](const Graph& g) { return g.weights; });
  py::class_<Adjacency> adjacency(module, "Adjacency", py::module_local());
  def_array(adjacency, "offsets", [](const Adjacency& lists) { return lists.offsets; });
  def_array(adjacency, "neighbors", [](const Adjacency& lists) { return lists.neighbors; });
  def_array(adjacency, "edge_ids", [](const Adjacency& lists) { return lists.edge_ids; });
  py::class_<Oriented>(module, "Oriented", py::module_local());

  def_kernel(kernels, "build_graph", build_graph, "src"_a, "dst"_a, "weights"_a, "nodes"_a, "duplicates"_a);
  def_kernel(kernels, "build_adjacency", build_adjacency, "graph"_a);
  def_kernel(kernels, "orient", orient, "graph"_a);
  def_kernel(kernels, "triangle_count", triangle_count, "oriented"_a);
  def_kernel(kernels, "node_triangles", node_triangles, "oriented"_a);
  def_kernel(kernels, "clustering", clustering, "graph"_a, "oriented"_a);
  def_kernel(kernels, "edge_triangles", edge_triangles, "oriented"_a);
  def_kernel(kernels, "list_triangles", list_triangles, "oriented"_a);
  def_kernel(kernels, "common_neighbors", common_neighbors, "adjacency"_a, "u"_a, "v"_a,
             "scores"_a = py::none());
  def_kernel(kernels, "truss_numbers", truss_numbers, "graph"_a, "adjacency"_a, "support"_a);
  def_kernel(kernels, "greedy_matching", greedy_matching, "graph"_a, "seed"_a, "as_clusters"_a);
}

}  // namespace
}  // namespace ps

PYBIND11_MODULE(PS_MODULE, module) {
  using namespace ps;
  if (PyArray_ImportNumPyAPI() < 0) throw py::error_already_set();
  py::class_<Kernels> kernels(module, "Kernels", py::module_local());
  kernels.def(py::init<py::handle>(), "arrays"_a);
  def_merges(module, kernels);
  def_sets(module, kernels);
  def_arrays(module, kernels);
  def_rows(module, kernels);
  def_tensors(module, kernels);
  def_graphs(module, kernels);
  def_batches(module, kernels);
  def_similarity(module, kernels);
  module.def(
      "force_grain", [](Index grain) { return forced_grain.exchange(max<Index>(grain, 0)); }, "grain"_a);
#ifdef PS_CUDA
  module.def("count_devices", gpu::count_devices);
  module.def("device_name", gpu::device_name, "gpu"_a);
  // Both modules raise the one class, so that Python need not know which of them ran.
  static py::handle unsorted_error = py::module_::import("pysetops._cpu").attr("UnsortedError");
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const UnsortedError& error) {
      py::set_error(unsorted_error, error.what());
    }
  });
#else
  py::register_local_exception<UnsortedError>(module, "UnsortedError", PyExc_ValueError);
  def_fast_path(module);
  module.def("set_threads", cpu::set_threads, "threads"_a);
  module.def("best_instruction_set", cpu::best_instruction_set);
  module.def("instruction_set", cpu::instruction_set);
  module.def("set_instruction_set", cpu::set_instruction_set, "number"_a);
#endif
}
