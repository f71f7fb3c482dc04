// The one fast path: the intake of keys that need no converting. In Python, finding that out would take
// longer than a merge of a thousand keys. pysetops._keys.import_keys has the general path, which gives the
// same.
#pragma once

#include "bindings/arrays.hpp"

namespace ps {

inline constexpr int kHost = -1;

struct DirectView {
  py::object for_kernels;
  DType dtype;
  int gpu = kHost;
};

// `dlpack` is None for NumPy. On the host, other libraries' arrays are given a NumPy view.
inline std::optional<DirectView> view_directly(py::handle value, py::handle dlpack) {
  py::object itself = py::reinterpret_borrow<py::object>(value);
  if (dlpack.is_none()) {
    std::optional<Array> array = from_numpy(value);
    if (!array) return {};
    return DirectView{itself, array->dtype};
  }
  py::object capsule = dlpack(value);
  const DLTensor* tensor = tensor_in(capsule);
  std::optional<Array> array = tensor ? from_dlpack(*tensor) : std::nullopt;
  if (!array) return {};
  if (is_on_gpu(*tensor)) return DirectView{itself, array->dtype, tensor->device.device_id};
  if (tensor->device.device_type != kDLCPU || !array->data) return {};
  py::object view = new_numpy(array->dtype, array->size, array->data);
  if (PyArray_SetBaseObject(as_numpy(view), capsule.release().ptr())) throw py::error_already_set();
  return DirectView{view, array->dtype};
}

// (encoding, arrays) if the tuple `values` has vectors of one type, real dtype and device; else None.
// route_of(type) gives (dlpack, encoding_on), or None if the type has no fast path.
inline py::object import_directly(py::handle values, py::handle route_of) {
  Py_ssize_t count = PyTuple_Check(values.ptr()) ? PyTuple_GET_SIZE(values.ptr()) : 0;
  if (count == 0) return py::none();
  PyObject* type = reinterpret_cast<PyObject*>(Py_TYPE(PyTuple_GET_ITEM(values.ptr(), 0)));
  py::object route = steal_or_throw(PyObject_CallOneArg(route_of.ptr(), type));
  if (route.is_none()) return route;

  py::object arrays = steal_or_throw(PyTuple_New(count));
  DType dtype;
  int gpu = kHost;
  for (Py_ssize_t k = 0; k < count; ++k) {
    PyObject* value = PyTuple_GET_ITEM(values.ptr(), k);
    if (reinterpret_cast<PyObject*>(Py_TYPE(value)) != type) return py::none();
    std::optional<DirectView> view = view_directly(value, PyTuple_GET_ITEM(route.ptr(), 0));
    if (!view || view->dtype.kind == Kind::Time || view->dtype.kind == Kind::Complex) return py::none();
    if (k > 0 && (view->dtype != dtype || view->gpu != gpu)) return py::none();
    dtype = view->dtype;
    gpu = view->gpu;
    PyTuple_SET_ITEM(arrays.ptr(), k, view->for_kernels.release().ptr());
  }
  py::object index = gpu == kHost ? py::object(py::none()) : py::int_(gpu);
  py::object encoding = steal_or_throw(PyObject_CallOneArg(PyTuple_GET_ITEM(route.ptr(), 1), index.ptr()));
  return steal_or_throw(PyTuple_Pack(2, encoding.ptr(), arrays.ptr()));
}

// Bound without pybind11, whose dispatch would take as long as the work.
inline void def_fast_path(py::module_& module) {
  auto call = +[](PyObject*, PyObject* const* arguments, Py_ssize_t count) -> PyObject* {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "import_directly takes 2 arguments");
    try {
      return import_directly(arguments[0], arguments[1]).release().ptr();
    } catch (py::error_already_set& error) {
      error.restore();
      return nullptr;
    }
  };
  static PyMethodDef methods[] = {
      {"import_directly", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call)), METH_FASTCALL,
       nullptr},
      {}};
  if (PyModule_AddFunctions(module.ptr(), methods)) throw py::error_already_set();
}

}  // namespace ps
