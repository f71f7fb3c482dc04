// The bindings of the kernels on a batch's rows, and of the search for similar ones.
#pragma once

#include "bindings/kernel.hpp"
#include "common/sets/batches.hpp"
#include "common/similarity/similarity.hpp"

namespace ps {

template <>
struct Parameter<CsrArrays> {
  using Python = const py::tuple&;
  static CsrArrays from(PythonContext& context, Python csr) {
    return {context.view(csr[0]), context.view(csr[1]), csr[2].cast<Index>(), context.view(csr[3])};
  }
};

template <>
struct Parameter<Terms> {
  using Python = const py::tuple&;
  static Terms from(PythonContext& context, Python terms) {
    return {context.view(terms[0]), context.view(terms[1])};
  }
};

template <>
struct Parameter<SparseRows> {
  using Python = const py::tuple&;
  static SparseRows from(PythonContext& context, Python rows) {
    return {context.view(rows[0]), context.view(rows[1]), context.view(rows[2])};
  }
};

inline void def_batches(py::module_& module, py::class_<Kernels>& kernels) {
  using namespace py::literals;
  auto are_sets = +[](Context& context, const CsrArrays& rows) {
    return row_order(context, rows, false) == RowOrder::Sets;
  };
  def_kernel(kernels, "are_sets", are_sets, "rows"_a);
  def_kernel(kernels, "sort_rows", sort_rows, "rows"_a);
  def_kernel(kernels, "take_rows", Record(module, "pysetops.Rows", {"keys", "offsets"}), take_rows, "rows"_a);
  def_kernel(kernels, "query_rows", Record(module, "pysetops.Hits", {"offsets", "keys", "are_sets"}),
             query_rows, "batch"_a, "all"_a, "any"_a, "none"_a, "at_least"_a, "room"_a,
             "descending"_a = false, "assume_sorted"_a = false);
}

inline void def_similarity(py::module_& module, py::class_<Kernels>& kernels) {
  using namespace py::literals;
  py::class_<Search>(module, "Search", py::module_local());
  def_kernel(kernels, "index_rows", index_rows, "a"_a, "b"_a, "vocabulary"_a, "measure"_a, "threshold"_a,
             "is_triangular"_a);
  def_kernel(kernels, "index_links", index_links, "adjacency"_a, "measure"_a, "weight_by_degree"_a);
  def_kernel(kernels, "best_matches", best_matches, "search"_a, "rows"_a, "k"_a, "indices"_a, "scores"_a);
  def_kernel(kernels, "all_matches",
             Record(module, "pysetops.FoundPairs", {"total", "left", "right", "scores"}), all_matches,
             "search"_a, "begin"_a, "end"_a, "room"_a);
}

}  // namespace ps
