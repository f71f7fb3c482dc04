// The bindings of both pysetops._cpu and pysetops._cuda. Every kernel takes the place of its arrays first.
#include <pybind11/stl.h>

#include "backend.hpp"
#include "bindings/context.hpp"
#include "bindings/device.hpp"
#include "common/arrays/pairings.hpp"
#include "common/graphs/triangles.hpp"
#include "common/sets/sets.hpp"
#include "common/tensors/tensors.hpp"

namespace ps {
namespace {

template <class Result, class... Arguments>
void def_kernel(py::module_& module, const char* name, Result (*kernel)(Context&, Arguments...)) {
  module.def(name, [kernel](py::handle place, Arguments... arguments) {
    PythonContext context(place);
    CallScope scope(context);
    return kernel(context, arguments...);
  });
}

// None for unsorted keys. Else a count, keys, (keys, left, right) or (keys, values); a batch's rows come
// first.
py::object to_python(const Combined& result, Want want) {
  if (result.unsorted) return py::none();
  if (want == Want::Count) return result.rows.present ? py::cast(result.rows) : py::int_(result.count);
  py::object wanted = want == Want::Keys        ? py::cast(result.keys)
                      : want == Want::Positions ? py::make_tuple(result.keys, result.left, result.right)
                                                : py::object(py::make_tuple(result.keys, result.values));
  return result.rows.present ? py::make_tuple(result.rows, wanted) : wanted;
}

Request request_of(int rule, int want, bool descending, bool assume_sorted) {
  require(rule > 0 && rule < 16 && want >= 0 && want <= int(Want::Differences), "unknown operation");
  return {Rule{rule}, Want(want), descending, !assume_sorted};
}

// All of a call on two plain arrays of one dtype. None if they are anything else, or unsorted.
py::object combine_plain(py::handle place, int rule, int want, py::handle a, py::handle b,
                         py::handle descending, py::handle assume_sorted) {
  std::optional<Array> left = plain_array(a), right = plain_array(b);
  if (!left || !right || left->dtype != right->dtype || left->dtype.kind == Kind::Time ||
      left->dtype.kind == Kind::Complex || !PyBool_Check(descending.ptr()) ||
      !PyBool_Check(assume_sorted.ptr())) {
    return py::none();
  }
  PythonContext context(place);
  CallScope scope(context);
  Request request = request_of(rule, want, descending.ptr() == Py_True, assume_sorted.ptr() == Py_True);
  return to_python(combine(context, request, *left, *right, {}, {}), request.want);
}

void def_sets(py::module_& module) {
  module.def("combine_plain", combine_plain);
  def_kernel(
      module, "combine",
      +[](Context& context, int rule, int want, bool descending, bool assume_sorted, const Array& a,
          const Array& b, const Array& a_values, const Array& b_values) {
        return to_python(
            combine(context, request_of(rule, want, descending, assume_sorted), a, b, a_values, b_values),
            Want(want));
      });
  def_kernel(
      module, "combine_rows",
      +[](Context& context, int rule, int want, bool descending, bool assume_sorted, const Array& a,
          const Array& a_offsets, const Array& a_chosen, const Array& b, const Array& b_offsets,
          const Array& b_chosen, Index longest) {
        Request request = request_of(rule, want, descending, assume_sorted);
        return to_python(
            combine_rows(context, request, a, a_offsets, a_chosen, b, b_offsets, b_chosen, longest),
            request.want);
      });
  def_kernel(module, "intersect_short_rows", intersect_short_rows);
  def_kernel(module, "keys_of_short_sets", keys_of_short_sets);
  def_kernel(module, "equal_ranges", equal_ranges);
  def_kernel(module, "locate", locate);
  def_kernel(module, "contains", contains);
  def_kernel(module, "bitmap_of", bitmap_of);
  def_kernel(module, "bitmap_size", bitmap_size);
  def_kernel(module, "dense_bitmap", dense_bitmap);
  def_kernel(
      module, "bitmap_keys",
      +[](Context& context, const Array& words, Index first_word, char kind, int bytes) {
        return bitmap_keys(context, {words, first_word}, {Kind(kind), bytes});
      });
  def_kernel(
      module, "bitmap_filter",
      +[](Context& context, const Array& keys, const Array& words, Index first_word, bool present) {
        return bitmap_filter(context, keys, {words, first_word}, present);
      });
  def_kernel(
      module, "bitmap_combine",
      +[](Context& context, int rule, const Array& a, Index a_first, const Array& b, Index b_first,
          Index first_word, Index words) {
        return bitmap_combine(context, rule, {a, a_first}, {b, b_first}, first_word, words);
      });
}

void def_arrays(py::module_& module) {
  def_kernel(module, "finish", finish);
  def_kernel(module, "first_disorder", first_disorder);
  def_kernel(module, "id_range", id_range);
  def_kernel(module, "take", take);
  def_kernel(module, "keep_where", keep_where);
  def_kernel(module, "segment_ids", segment_ids);
  def_kernel(module, "sort_order", sort_order);
  def_kernel(module, "sort_keys", sort_keys);
  def_kernel(module, "run_starts", run_starts);
  def_kernel(module, "distinct", distinct);
  def_kernel(
      module, "reduce_runs", +[](Context& context, const Array& values, const Array& starts, int reduction) {
        return reduce_runs(context, values, starts, Reduction(reduction));
      });
}

template <class Result, class... Arguments>
void def_on_pairings(py::module_& module, const char* name,
                     Result (*kernel)(Context&, const Pairings&, Arguments...)) {
  module.def(name, [kernel](py::handle place, RunArrays left, RunArrays right, Index blocks,
                            bool keeps_unmatched, Arguments... arguments) {
    PythonContext context(place);
    CallScope scope(context);
    return kernel(context, {left, right, blocks, keeps_unmatched}, arguments...);
  });
}

void def_pairings(py::module_& module) {
  def_on_pairings(module, "count_pairings", count_pairings);
  def_on_pairings(module, "pairing_positions", pairing_positions);
  def_on_pairings(module, "pairing_products", pairing_products);
}

void def_tensors(py::module_& module) {
  def_kernel(module, "pack_axes", pack_axes);
  def_kernel(module, "unpack_axes", unpack_axes);
  def_kernel(module, "keys_of_cells", keys_of_cells);
  def_kernel(module, "fill_cells", fill_cells);
  def_kernel(module, "rank_cells", rank_cells);
  def_kernel(module, "shared_cells", shared_cells);
}

template <class Class, class Get>
void def_array(py::class_<Class>& bound, const char* name, Get get) {
  bound.def_property_readonly(name, [get](const Class& object) -> Array { return get(object); });
}

void def_graphs(py::module_& module) {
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

  def_kernel(
      module, "build_graph",
      +[](Context& context, const Array& src, const Array& dst, const Array& weights, Index nodes,
          int duplicates) { return build_graph(context, src, dst, weights, nodes, Reduction(duplicates)); });
  def_kernel(module, "build_adjacency", build_adjacency);
  def_kernel(module, "orient", orient);
  def_kernel(module, "triangle_count", triangle_count);
  def_kernel(module, "node_triangles", node_triangles);
  def_kernel(module, "clustering", clustering);
  def_kernel(module, "edge_triangles", edge_triangles);
  def_kernel(module, "list_triangles", list_triangles);
  def_kernel(module, "common_neighbors", common_neighbors);
  def_kernel(module, "truss_numbers", truss_numbers);
  def_kernel(module, "greedy_matching", greedy_matching);
}

}  // namespace
}  // namespace ps

PYBIND11_MODULE(PS_MODULE, module) {
  using namespace ps;
  def_sets(module);
  def_arrays(module);
  def_pairings(module);
  def_tensors(module);
  def_graphs(module);
  module.def("force_grain", [](Index grain) { return forced_grain.exchange(greater<Index>(grain, 0)); });
#ifdef PS_CUDA
  module.def("device_name", gpu::device_name);
  def_kernel(module, "device_memory", gpu::device_memory);
#else
  module.def("set_threads", cpu::set_threads);
  module.def("best_instruction_set", cpu::best_instruction_set);
  module.def("instruction_set", cpu::instruction_set);
  module.def("set_instruction_set", cpu::set_instruction_set);
#endif
}
