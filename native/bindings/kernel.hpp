// Makes a kernel, Result kernel(Context&, Parameters...), a method of Python's `Kernels`.
#pragma once

#include <pybind11/stl.h>

#include "backend.hpp"
#include "bindings/context.hpp"

namespace ps {

// How a kernel's parameter is passed from Python. Most are converted by pybind11.
template <class T>
struct Parameter {
  using Python = std::conditional_t<std::is_enum_v<T>, int, const T&>;
  static decltype(auto) from(PythonContext&, Python value) {
    if constexpr (std::is_enum_v<T>) {
      return T(value);
    } else {
      return value;
    }
  }
};

template <>
struct Parameter<Array> {
  using Python = py::handle;
  static Array from(PythonContext& context, Python array) { return context.view(array); }
};

template <class T>
struct Parameter<std::vector<T>> {
  using Python = const py::sequence&;
  static std::vector<T> from(PythonContext& context, Python items) {
    std::vector<T> converted;
    for (py::handle item : items) {
      if constexpr (std::is_arithmetic_v<T>) {
        converted.push_back(item.cast<T>());
      } else {
        converted.push_back(Parameter<T>::from(context, item));
      }
    }
    return converted;
  }
};

// A NumPy dtype.
template <>
struct Parameter<DType> {
  using Python = py::handle;
  static DType from(PythonContext&, Python object) {
    std::optional<DType> dtype;
    if (PyArray_DescrCheck(object.ptr())) dtype = dtype_of(reinterpret_cast<PyArray_Descr*>(object.ptr()));
    require(dtype.has_value(), "unsupported dtype");
    return *dtype;
  }
};

// A type of named tuple, for a kernel that has several results.
class Record {
 public:
  Record(py::module_& module, const char* qualified_name, std::initializer_list<const char*> names) {
    std::vector<PyStructSequence_Field> fields;
    for (const char* name : names) fields.push_back({name, nullptr});
    fields.push_back({});
    PyStructSequence_Desc description{qualified_name, nullptr, fields.data(), int(names.size())};
    type_ = PyStructSequence_NewType(&description);
    if (!type_) throw py::error_already_set();
    module.attr(std::strrchr(qualified_name, '.') + 1) = py::handle(reinterpret_cast<PyObject*>(type_));
  }

  template <class... Fields>
  py::object operator()(const std::tuple<Fields...>& result) const {
    py::object record = steal_or_throw(PyStructSequence_New(type_));
    int position = 0;
    auto add = [&](const auto& field) {
      PyStructSequence_SetItem(record.ptr(), position++, py::cast(field).release().ptr());
    };
    std::apply([&](const auto&... fields) { (add(fields), ...); }, result);
    return record;
  }

 private:
  PyTypeObject* type_;
};

template <class T>
using ParameterOf = Parameter<std::remove_cvref_t<T>>;

template <class Result, class... Parameters, class... Names>
void def_kernel(py::class_<Kernels>& kernels, const char* name, Result (*kernel)(Context&, Parameters...),
                const Names&... names) {
  static_assert(sizeof...(Names) == sizeof...(Parameters));
  auto call = [kernel](const Kernels& self, typename ParameterOf<Parameters>::Python... arguments) {
    PythonContext context(self);
    CallScope scope(context);
    return kernel(context, ParameterOf<Parameters>::from(context, arguments)...);
  };
  kernels.def(name, call, names...);
}

// For a kernel whose result is a tuple, which Python gets as a `record`.
template <class Result, class... Parameters, class... Names>
void def_kernel(py::class_<Kernels>& kernels, const char* name, Record record,
                Result (*kernel)(Context&, Parameters...), const Names&... names) {
  auto call = [=](const Kernels& self, typename ParameterOf<Parameters>::Python... arguments) {
    PythonContext context(self);
    CallScope scope(context);
    return record(kernel(context, ParameterOf<Parameters>::from(context, arguments)...));
  };
  kernels.def(name, call, names...);
}

}  // namespace ps
