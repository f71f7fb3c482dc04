#include <cuda.h>

#include <cstring>
#include <map>
#include <string>
#include <tuple>

#include "bindings/device.hpp"
#include "common/graphs/triangles.hpp"
#include "cuda/runtime.hpp"

namespace ps {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that the next call does not report it again
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

namespace {

// Looked up at run time, so that the module loads on a machine without NVIDIA's driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  return reinterpret_cast<Function*>(function);
}

}  // namespace

CallScope::CallScope(int device) {
  static auto* get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  get_context(reinterpret_cast<CUcontext*>(&previous_));
  int current = -1;
  if (previous_) check(cudaGetDevice(&current));
  has_switched_ = current != device;
  if (has_switched_) check(cudaSetDevice(device));
}

CallScope::~CallScope() {
  static auto* set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  if (has_switched_) set_context(static_cast<CUcontext>(previous_));
}

DeviceLimits limits_of(const Context& context) {
  DeviceLimits limits;
  check(cudaDeviceGetAttribute(&limits.multiprocessors, cudaDevAttrMultiProcessorCount, context.device));
  check(cudaDeviceGetAttribute(&limits.shared_bytes_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                               context.device));
  return limits;
}

int resident_blocks(const Context& context, const void* kernel, int threads, int shared_bytes) {
  static std::map<std::tuple<int, const void*, int, int>, int> known;  // guarded by Python's lock
  int kilobytes = ceil_div(shared_bytes, 1024);
  int& blocks = known[{context.device, kernel, threads, kilobytes}];
  if (blocks) return blocks;
  DeviceLimits limits = limits_of(context);
  cudaFuncAttributes attributes;
  check(cudaFuncGetAttributes(&attributes, kernel));
  int max_bytes = limits.shared_bytes_per_block - attributes.sharedSizeBytes, per_multiprocessor;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, max_bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, threads,
                                                      min(kilobytes * 1024, max_bytes)));
  return blocks = max(per_multiprocessor, 1) * limits.multiprocessors;
}

void* report_memory() {
  thread_local std::unique_ptr<void, cudaError_t (*)(void*)> memory(nullptr, cudaFreeHost);
  if (!memory) {
    void* allocated;
    check(cudaHostAlloc(&allocated, kReportBytes, cudaHostAllocPortable | cudaHostAllocMapped));
    memory.reset(allocated);
  }
  return memory.get();
}

void finish(Context& context) {
  Unlocked unlocked(context);
  check(cudaStreamSynchronize(stream_of(context)));
}

void copy_to_host(Context& context, void* to, const void* from, size_t bytes) {
  void* landing = bytes <= kReportBytes ? report_memory() : to;
  check(cudaMemcpyAsync(landing, from, bytes, cudaMemcpyDeviceToHost, stream_of(context)));
  finish(context);
  if (landing != to) std::memcpy(to, landing, bytes);
}

void copy_from_host(Context& context, void* to, const void* from, size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_of(context)));
  finish(context);
}

void clear(Context& context, void* data, size_t bytes) {
  if (bytes) check(cudaMemsetAsync(data, 0, bytes, stream_of(context)));
}

HubLimits hub_limits(Context& context) {
  Index table_bytes = limits_of(context).shared_bytes_per_block - kTopCounters * sizeof(uint32_t) - 1024;
  return {.min_degree = 40,
          .max_hubs = min<Index>(table_bytes / sizeof(uint32_t) * 16, 1 << 19),
          .bases_per_task = 2048};
}

namespace {
__global__ void do_nothing() {}
}  // namespace

int gpu::count_devices() {
  int count;
  check(cudaGetDeviceCount(&count));
  return count;
}

std::string gpu::device_name(int device) {
  CallScope scope(device);
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  check(cudaGetDeviceProperties(&properties, device));
  check(cudaFuncGetAttributes(&attributes, do_nothing));  // fails if this build has no code for the device
  return properties.name;
}

}  // namespace ps
