// pysetops.io._splitter: the table reader's inner loop, which runs without the interpreter's lock.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "split.hpp"

namespace py = pybind11;

namespace {

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

py::object to_python(const text::Column& column) {
  if (column.kind == text::Kind::kUnused) return py::none();
  if (column.holds_text()) return py::make_tuple(to_array(column.offsets), to_array(column.bytes));
  if (column.kind == text::Kind::kReal) return to_array(column.reals);
  return to_array(column.integers);
}

template <class Work>
py::tuple run(const py::bytes& bytes, Work work) {
  const std::string_view block = bytes;
  if (block.size() > INT32_MAX) throw py::value_error("a block of text must be shorter than 2 GiB");
  const text::Split split = [&] {
    const py::gil_scoped_release unlocked;
    return work(block);
  }();
  py::list columns;
  for (const text::Column& column : split.columns) columns.append(to_python(column));
  return py::make_tuple(columns, to_array(split.lines), to_array(split.widths), split.line_count,
                        split.consumed, split.wrong_width, split.marked_line);
}

py::tuple split_table(const py::bytes& bytes, char delimiter, std::string marks, std::string kinds,
                      int64_t min_width, int64_t max_width, bool marks_may_be_data, bool starts_with_names) {
  const text::Table table{kinds, min_width, max_width, marks_may_be_data, starts_with_names};
  return run(bytes, [&](auto block) { return text::split_table(block, {delimiter, marks}, table); });
}

py::tuple split_ragged(const py::bytes& bytes, char delimiter, std::string marks, char kind,
                       int64_t max_rows) {
  return run(bytes,
             [&](auto block) { return text::split_ragged(block, {delimiter, marks}, kind, max_rows); });
}

}  // namespace

PYBIND11_MODULE(_splitter, module) {
  using namespace py::literals;
  module.def("split_table", &split_table, "block"_a, "delimiter"_a, "marks"_a, py::kw_only(), "kinds"_a,
             "min_width"_a, "max_width"_a, "marks_may_be_data"_a, "starts_with_names"_a);
  module.def("split_ragged", &split_ragged, "block"_a, "delimiter"_a, "marks"_a, "kind"_a, "max_rows"_a = -1);
}
