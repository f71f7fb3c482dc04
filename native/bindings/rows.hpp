// The bindings of the kernels on rows of keys, and on the CPU of those on strings.
#pragma once

#include "bindings/kernel.hpp"
#include "common/arrays/rows.hpp"
#include "cpu/text.hpp"

namespace ps {

template <>
struct Parameter<Matrix> {
  using Python = py::handle;
  static Matrix from(PythonContext& context, Python object) {
    auto matrix = object.cast<py::tuple>();
    Index width = matrix[1].cast<Index>();
    require(width > 0, "a row needs a column");
    return {context.view(matrix[0]), width};
  }
};

template <>
struct Parameter<Field> {
  static Field from(PythonContext& context, py::handle object) {
    auto field = object.cast<py::tuple>();
    return {Parameter<Matrix>::from(context, field[0]),
            field[1].cast<Index>(),
            field[2].cast<uint64_t>(),
            field[3].cast<uint64_t>(),
            field[4].cast<int>(),
            field[5].cast<int>()};
  }
};

template <>
struct Parameter<TextArray> {
  static TextArray from(PythonContext& context, py::handle object) {
    auto text = object.cast<py::tuple>();
    return {text[0].cast<Index>(), context.view(text[1]), text[2].cast<Index>(),
            Parameter<std::vector<Array>>::from(context, text[3])};
  }
};

inline void def_rows(py::module_& module, py::class_<Kernels>& kernels) {
  using namespace py::literals;
  def_kernel(kernels, "column_extents", column_extents, "fields"_a);
  def_kernel(kernels, "pack_rows", Record(module, "pysetops.Packed", {"keys", "outside"}), pack_rows,
             "fields"_a, "narrow"_a = true);
  def_kernel(kernels, "unpack_rows", unpack_rows, "keys"_a, "fields"_a);
  def_kernel(kernels, "hash_rows", hash_rows, "matrix"_a, "earlier"_a, "side"_a);
  def_kernel(kernels, "rows_differ", rows_differ, "a"_a, "b"_a, "positions"_a);
#ifndef PS_CUDA
  def_kernel(kernels, "hash_text", hash_text, "text"_a, "earlier"_a = py::none());
  def_kernel(kernels, "text_differs", text_differs, "a"_a, "b"_a, "positions"_a);
  def_kernel(kernels, "sort_text", sort_text, "text"_a, "positions"_a);
  def_kernel(kernels, "locate_text", locate_text, "keys"_a, "among"_a);
  def_kernel(kernels, "take_text", Record(module, "pysetops.TakenText", {"offsets", "data"}), take_text,
             "text"_a, "positions"_a);
#endif
}

}  // namespace ps
