// The CUDA runtime, as the kernels use it: on the caller's device and stream, with errors as exceptions.
#pragma once

#include <cuda_runtime.h>

#include "common/array.hpp"

namespace ps {

void check(cudaError_t status);

inline cudaStream_t stream_of(const Context& context) { return static_cast<cudaStream_t>(context.stream); }

// Makes the arrays' device current for one call. It restores the thread's context rather than its device: a
// thread that had none would get one on GPU 0, which takes half a gigabyte there.
class CallScope {
 public:
  explicit CallScope(int device);
  explicit CallScope(const Context& context) : CallScope(context.device) {}
  ~CallScope();
  CallScope(const CallScope&) = delete;

 private:
  void* previous_ = nullptr;
  bool has_switched_ = false;
};

struct DeviceLimits {
  int multiprocessors, shared_bytes_per_block;
};
DeviceLimits limits_of(const Context&);

// Beside its table, the triangle walk keeps this many counters in shared memory.
inline constexpr int kTopCounters = 2048;

// How many blocks of a kernel the device holds at once. Also allows the kernel that much shared memory.
int resident_blocks(const Context&, const void* kernel, int threads, int shared_bytes);

// Host memory that kernels write small results to, which spares a copy. Each host thread has its own.
inline constexpr int kReportBytes = 1 << 17;
void* report_memory();
template <class T>
T* report() {
  return static_cast<T*>(report_memory());
}

// Waits for the stream, while other Python threads run.
void finish(Context&);

void copy_to_host(Context&, void* to, const void* from, size_t bytes);
void copy_from_host(Context&, void* to, const void* from, size_t bytes);
void clear(Context&, void* data, size_t bytes);

template <class... Parameters, class... Arguments>
void launch(const Context& context, void (*kernel)(Parameters...), Index blocks, int threads,
            int shared_bytes, const Arguments&... arguments) {
#ifdef __CUDACC__
  kernel<<<unsigned(blocks), threads, shared_bytes, stream_of(context)>>>(arguments...);
  check(cudaGetLastError());
#endif
}

}  // namespace ps
