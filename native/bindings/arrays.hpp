// Python's arrays as ps::Array and back: NumPy's through its C API, and all others as DLPack capsules.
#pragma once

#include <arrow/c/dlpack_abi.h>
#include <numpy/arrayobject.h>
#include <pybind11/pybind11.h>

#include <optional>

#include "common/array.hpp"

namespace ps {

namespace py = pybind11;

#ifdef PS_CUDA
inline constexpr bool kOnGpu = true;
#else
inline constexpr bool kOnGpu = false;
#endif

inline py::object steal_or_throw(PyObject* object) {
  if (!object) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

inline PyArrayObject* as_numpy(py::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

// A new reference.
inline PyArray_Descr* numpy_dtype(DType dtype) {
  constexpr int kSigned[] = {NPY_INT8, NPY_INT16, NPY_INT32, NPY_INT64},
                kUnsigned[] = {NPY_UINT8, NPY_UINT16, NPY_UINT32, NPY_UINT64};
  switch (dtype.kind) {
    case Kind::Time:
      return reinterpret_cast<PyArray_Descr*>(Py_NewRef(static_cast<PyObject*>(dtype.descriptor)));
    case Kind::Bool:
      return PyArray_DescrFromType(NPY_BOOL);
    case Kind::Float:
      return PyArray_DescrFromType(dtype.bytes == 2 ? NPY_HALF : dtype.bytes == 4 ? NPY_FLOAT : NPY_DOUBLE);
    case Kind::Complex:
      return PyArray_DescrFromType(dtype.bytes == 8 ? NPY_CFLOAT : NPY_CDOUBLE);
    default:
      return PyArray_DescrFromType(
          (dtype.kind == Kind::Int ? kSigned : kUnsigned)[bit_width(dtype.bytes - 1)]);
  }
}

// A vector that owns new memory, or that views `data` if that is given.
inline py::object new_numpy(DType dtype, npy_intp size, void* data = nullptr) {
  return steal_or_throw(PyArray_NewFromDescr(&PyArray_Type, numpy_dtype(dtype), 1, &size, nullptr, data,
                                             data ? NPY_ARRAY_CARRAY : 0, nullptr));
}

// Nothing for a dtype that another package has added to NumPy, such as a float of 8 bits.
inline std::optional<DType> dtype_of(PyArray_Descr* descriptor) {
  int number = descriptor->type_num;
  if (PyTypeNum_ISDATETIME(number)) return DType{Kind::Time, 8, descriptor};
  if (!PyTypeNum_ISNUMBER(number) || PyTypeNum_ISEXTENDED(number) || number == NPY_LONGDOUBLE ||
      number == NPY_CLONGDOUBLE) {
    return {};
  }
  return DType{Kind(descriptor->kind), int(PyDataType_ELSIZE(descriptor)), descriptor};
}

// Nothing unless the object is a contiguous, aligned vector in native byte order.
inline std::optional<Array> from_numpy(py::handle object) {
  if (!PyArray_CheckExact(object.ptr())) return {};
  PyArrayObject* array = as_numpy(object);
  std::optional<DType> dtype = dtype_of(PyArray_DESCR(array));
  if (!dtype || PyArray_NDIM(array) != 1 || !PyArray_ISCARRAY_RO(array)) return {};
  return Array{PyArray_DATA(array), PyArray_DIM(array, 0), *dtype, true, nullptr};
}

// The capsule is only borrowed, so its own destructor frees it. Null for any other object.
inline const DLTensor* tensor_in(py::handle capsule) {
  if (!PyCapsule_IsValid(capsule.ptr(), "dltensor")) return nullptr;
  return &static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"))->dl_tensor;
}

inline bool is_on_gpu(const DLTensor& tensor) {
  return tensor.device.device_type == kDLCUDA || tensor.device.device_type == kDLCUDAManaged;
}

// Nothing unless the tensor is a contiguous, aligned vector of a dtype that NumPy has too.
inline std::optional<Array> from_dlpack(const DLTensor& tensor) {
  constexpr std::string_view kKindOfCode = "iuf??cb";
  auto [code, bits, lanes] = tensor.dtype;
  if (lanes != 1 || bits < 8 || code >= kKindOfCode.size() || kKindOfCode[code] == '?') return {};
  if (tensor.ndim != 1 || (tensor.strides && tensor.strides[0] != 1 && tensor.shape[0] > 1)) return {};
  char* data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<uintptr_t>(data) % min(bits / 8, 8) || (!data && tensor.shape[0])) return {};
  return Array{data, tensor.shape[0], {Kind(kKindOfCode[code]), bits / 8}, true, nullptr};
}

inline py::handle object_of(const Array& array) {
  return array.owner ? static_cast<PyObject*>(array.owner.get()) : Py_None;
}

inline Array owned(py::object object, void* data, Index size, DType dtype) {
  auto release = [](void* held) { Py_DECREF(static_cast<PyObject*>(held)); };
  return {data, size, dtype, true, {object.release().ptr(), release}};
}

}  // namespace ps

// For results only. Arguments need the call's context, and are viewed by bindings/kernel.hpp.
template <>
struct pybind11::detail::type_caster<ps::Array> {
  static constexpr auto name = const_name("Array");
  static handle cast(const ps::Array& array, return_value_policy, handle) {
    return ps::object_of(array).inc_ref();
  }
};
