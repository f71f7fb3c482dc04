// The context of one call from Python. Memory comes from NumPy on the CPU, and on the GPU from the library of
// the caller's arrays.
#pragma once

#include <unistd.h>

#include <cstring>

#include "bindings/arrays.hpp"

namespace ps {

// What Python knows as `Kernels`. On a GPU it holds the methods of a pysetops._adapters.GpuArrays.
struct Kernels {
  int device = 0;
  py::object dlpack, stream, allocate, shrink;

  explicit Kernels(py::handle arrays) {
    if (!kOnGpu) return;
    device = arrays.attr("gpu").cast<int>();
    dlpack = arrays.attr("dlpack");
    stream = arrays.attr("stream_handle");
    allocate = arrays.attr("allocate");
    shrink = arrays.attr("shrink");
  }
};

class PythonContext final : public Context {
 public:
  explicit PythonContext(const Kernels& kernels) : kernels_(kernels) {
    if (!kOnGpu) return;
    device = kernels.device;
    stream = reinterpret_cast<void*>(kernels.stream().cast<uintptr_t>());
  }

  // An argument, which the caller keeps alive. None gives an array that is not present.
  Array view(py::handle object) const {
    if (object.is_none()) return {};
    std::optional<Array> array;
    if (kOnGpu) {
      py::object capsule = kernels_.dlpack(object);
      const DLTensor* tensor = tensor_in(capsule);
      if (tensor && is_on_gpu(*tensor)) array = from_dlpack(*tensor);
    } else {
      array = from_numpy(object);
    }
    if (!array)
      throw py::type_error("a kernel takes contiguous, aligned vectors of numbers on its own device");
    return *array;
  }

  Array allocate(DType dtype, Index size) override {
    if (kOnGpu) return on_gpu(kernels_.allocate(size, char(dtype.kind), dtype.bytes), size, dtype);
    return on_host(new_numpy(dtype, size), dtype);
  }

  Array shrink(Array array, Index size) override {
    if (size == array.size) return array;
    if (kOnGpu) return on_gpu(kernels_.shrink(object_of(array), size), size, array.dtype);
    if (size >= kLongCopy && 2 * size >= array.size)
      return on_host(object_of(array)[py::slice(0, size, 1)], array.dtype);
    if (array.size * array.dtype.bytes < kAlwaysMappedBytes) {
      Array exact = allocate(array.dtype, size);
      std::memcpy(exact.data, array.data, size * array.dtype.bytes);
      return exact;
    }
    npy_intp length = size;
    PyArray_Dims shape{&length, 1};
    steal_or_throw(PyArray_Resize(as_numpy(object_of(array)), &shape, /*refcheck=*/0, NPY_CORDER));
    return on_host(py::reinterpret_borrow<py::object>(object_of(array)), array.dtype);
  }

  SortFunction numpy_sort(DType dtype) override {
    py::object descriptor = steal_or_throw(reinterpret_cast<PyObject*>(numpy_dtype(dtype)));
    return PyDataType_GetArrFuncs(reinterpret_cast<PyArray_Descr*>(descriptor.ptr()))->sort[NPY_QUICKSORT];
  }

  void unlock() override { thread_ = PyEval_SaveThread(); }
  // Once Python is ending, it exits a thread that asks for its lock, by an unwinding that would abort here.
  // So the thread sleeps until the process ends, as Python itself has it do from 3.14 on.
  void lock() override {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      for (;;) pause();
    }
  }

  void check_signals() override {
    lock();
    std::optional<py::error_already_set> error;
    if (PyErr_CheckSignals()) error.emplace();
    unlock();
    if (error) throw *error;
  }

 private:
  // A result of this many items that fills half its buffer stays there.
  static constexpr Index kLongCopy = 1 << 13;
  // Below this size malloc reuses a block that is freed whole, but maps fresh pages after one was shrunk.
  // Copying is far cheaper than those page faults.
  static constexpr Index kAlwaysMappedBytes = 32 << 20;

  static Array on_host(py::object object, DType dtype) {
    PyArrayObject* array = as_numpy(object);
    return owned(std::move(object), PyArray_DATA(array), PyArray_DIM(array, 0), dtype);
  }

  static Array on_gpu(const py::tuple& array_and_address, Index size, DType dtype) {
    void* address = reinterpret_cast<void*>(array_and_address[1].cast<uintptr_t>());
    if (size && !address)
      throw py::type_error("new arrays have no memory here, as when a function is traced");
    return owned(array_and_address[0], address, size, dtype);
  }

  const Kernels& kernels_;
  PyThreadState* thread_ = nullptr;
};

}  // namespace ps
