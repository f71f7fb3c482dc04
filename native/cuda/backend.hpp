// The parallel primitives on the GPU. common/loops.hpp says what each does.
#pragma once

#include <numeric>

#include "cuda/runtime.hpp"
#ifdef __CUDACC__
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace ps {

inline constexpr int kOverlappedSearches = 1;
inline constexpr Index kSerialRun = 4;
inline constexpr int kThreads = 256;
inline constexpr uint32_t kFullMask = 0xffffffff;
// Enough to fill any device, and few enough for the host to finish a reduction.
inline constexpr Index kMaxBlocks = 2048;
// Several times what a device holds at once, which evens out items of unequal cost.
inline constexpr Index kMaxLoopBlocks = 8192;

// A selection that one block can do, with this many items a thread, takes one launch in place of two.
inline constexpr int kFewItemsEach = 8;

inline Index parallelism(const Context&) { return kMaxBlocks * kThreads; }

struct Warp {
  static constexpr int kSize = 32;
  int lane;

  template <class T, class Op>
  PS_SHARED T reduce(T value, [[maybe_unused]] Op op) const {
    PS_GPU_ELSE(for (int distance = 16; distance; distance /= 2) value =
                    op(value, __shfl_xor_sync(kFullMask, value, distance)), );
    return value;
  }
  // Also orders the lanes' loads before it ahead of their stores after it.
  PS_SHARED uint32_t ballot(bool vote) const {
    return PS_GPU_ELSE((__syncwarp(), __ballot_sync(kFullMask, vote)), vote);
  }
};

__device__ inline Index grid_thread() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Index grid_threads() { return Index{gridDim.x} * blockDim.x; }

// A forced grain leaves few blocks, so that each loops.
inline Index blocks_for(Index threads, Index max_blocks) {
  return min(ceil_div(threads, kThreads), grain_or(max_blocks));
}

template <class Body>
__global__ __launch_bounds__(kThreads) void for_each_kernel(Index size, const __grid_constant__ Body body) {
  for (Index i = grid_thread(); i < size; i += grid_threads()) body(i);
}

template <class Body>
void for_each(Context& context, Index size, Body body, Index /*cost*/ = 1) {
  if (size > 0)
    launch(context, for_each_kernel<Body>, blocks_for(size, kMaxLoopBlocks), kThreads, 0, size, body);
}

template <class Body>
__global__ __launch_bounds__(kThreads) void for_each_warp_kernel(Index size,
                                                                 const __grid_constant__ Body body) {
  for (Index i = grid_thread() / 32; i < size; i += grid_threads() / 32) body(i, Warp{int(threadIdx.x % 32)});
}

template <class Body>
void for_each_warp(Context& context, Index size, Body body, Index /*cost*/) {
  if (size > 0)
    launch(context, for_each_warp_kernel<Body>, blocks_for(32 * size, kMaxLoopBlocks), kThreads, 0, size,
           body);
}

// Valid in thread 0.
template <class T, class Op>
__device__ T reduce_block(T value, Op op) {
  using Reduce = cub::BlockReduce<T, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  return Reduce(storage).Reduce(value, op);
}

template <class T, class Op, class Value>
__global__ __launch_bounds__(kThreads) void reduce_kernel(Index size, T partial, Op op,
                                                          const __grid_constant__ Value value, T* partials) {
#pragma unroll 4
  for (Index i = grid_thread(); i < size; i += grid_threads()) partial = op(partial, T(value(i)));
  partial = reduce_block(partial, op);
  if (threadIdx.x == 0) partials[blockIdx.x] = partial;
}

template <class T, class Op, class Value>
T reduce(Context& context, Index size, T identity, Op op, Value value, Index /*cost*/ = 1) {
  static_assert(kMaxBlocks * sizeof(T) <= kReportBytes);
  if (size <= 0) return identity;
  T* partials = report<T>();
  auto kernel = reduce_kernel<T, Op, Value>;
  Index blocks =
      blocks_for(size, min<Index>(resident_blocks(context, (const void*)kernel, kThreads, 0), kMaxBlocks));
  launch(context, kernel, blocks, kThreads, 0, size, identity, op, value, partials);
  finish(context);
  return std::accumulate(partials, partials + blocks, identity, op);
}

// Each warp takes one stretch of the items, so neither pass needs a barrier in its loop.
struct Stretches {
  Index size, length;
  __device__ Index begin() const { return grid_thread() / 32 * length; }
  __device__ Index end() const { return min(begin() + length, size); }
};

template <class Count>
__global__ __launch_bounds__(kThreads) void scan_sums_kernel(Stretches items,
                                                             const __grid_constant__ Count count,
                                                             Index* warp_sums, Index* block_sums,
                                                             Index* reported) {
  Warp warp{int(threadIdx.x % 32)};
  Index sum = 0, end = items.end();
#pragma unroll 4
  for (Index i = items.begin() + warp.lane; i < end; i += 32) sum += count(i);
  Index warp_sum = warp.reduce(sum, Sum{}), block_sum = reduce_block(sum, Sum{});
  if (warp.lane == 0) warp_sums[grid_thread() / 32] = warp_sum;
  if (threadIdx.x == 0) block_sums[blockIdx.x] = reported[blockIdx.x] = block_sum;
}

template <class T>
__device__ T warp_inclusive_sum(T value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    T lower = __shfl_up_sync(kFullMask, value, distance);
    if (threadIdx.x % 32 >= distance) value += lower;
  }
  return value;
}

template <class Count, class Body>
__global__ __launch_bounds__(kThreads) void scan_each_kernel(Stretches items,
                                                             const __grid_constant__ Count count,
                                                             const __grid_constant__ Body body,
                                                             const Index* warp_sums,
                                                             const Index* block_sums) {
  __shared__ Index block_offset;
  Index offset = 0, end = items.end();
  for (int block = threadIdx.x; block < blockIdx.x; block += kThreads) offset += block_sums[block];
  offset = reduce_block(offset, Sum{});
  if (threadIdx.x == 0) block_offset = offset;
  __syncthreads();
  offset = block_offset;
  for (int warp = 0; warp < threadIdx.x / 32; ++warp)
    offset += warp_sums[blockIdx.x * (kThreads / 32) + warp];

  constexpr int kAtOnce = 4;
  int lane = threadIdx.x % 32;
  for (Index first = items.begin(); first < end; first += 32 * kAtOnce) {
    Index counts[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k)
      counts[k] = first + 32 * k + lane < end ? count(first + 32 * k + lane) : 0;
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      Index i = first + 32 * k + lane;
      Index through = __all_sync(kFullMask, counts[k] <= 1)
                          ? __popc(__ballot_sync(kFullMask, counts[k]) << (31 - lane))
                          : warp_inclusive_sum(counts[k]);
      if (i < end) body(i, offset + through - counts[k], counts[k]);
      offset += __shfl_sync(kFullMask, through, 31);
    }
  }
}

// count(i) is called twice, and must give the same answer both times.
template <class Count>
class ExclusiveScan {
 public:
  Index total = 0;

  ExclusiveScan(Context& context, Index size, Count count)
      : context_(context), count_(count), blocks_(blocks_for(size, kMaxBlocks)) {
    if (size <= 0) return;
    items_ = {size, ceil_div(size, blocks_ * kThreads) * 32};
    sums_ = context.make<Index>(blocks_ * (1 + kThreads / 32));
    Index* reported = report<Index>();
    launch(context, scan_sums_kernel<Count>, blocks_, kThreads, 0, items_, count, sums_.get() + blocks_,
           sums_.get(), reported);
    finish(context);
    total = std::accumulate(reported, reported + blocks_, Index{0});
  }

  template <class Body>
  void each(Body body) const {
    if (!sums_.present) return;
    launch(context_, scan_each_kernel<Count, Body>, blocks_, kThreads, 0, items_, count_, body,
           sums_.get() + blocks_, sums_.get());
  }

 private:
  Context& context_;
  Count count_;
  Index blocks_;
  Stretches items_{};
  Buffer<Index> sums_;
};

template <class T, class Keep, class Value>
__global__ __launch_bounds__(kThreads) void select_few_kernel(int size, const __grid_constant__ Keep keep,
                                                              const __grid_constant__ Value value, T* items,
                                                              Index* total) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ typename Scan::TempStorage storage;
  int first = threadIdx.x * kFewItemsEach, slot, count;
  uint32_t kept = 0;
#pragma unroll
  for (int k = 0; k < kFewItemsEach; ++k) kept |= uint32_t(first + k < size && keep(first + k)) << k;
  Scan(storage).ExclusiveSum(__popc(kept), slot, count);
  for (; kept; kept &= kept - 1) items[slot++] = value(first + lowest_bit(kept));
  if (threadIdx.x == 0) *total = count;
}

template <class T, class Keep, class Value>
Array select(Context& context, Index size, DType dtype, Keep keep, Value value) {
  if (size <= grain_or(kThreads * kFewItemsEach)) {
    Array all = context.allocate(dtype, size);
    Index* total = report<Index>();
    launch(context, select_few_kernel<T, Keep, Value>, 1, kThreads, 0, int(size), keep, value, all.as<T>(),
           total);
    finish(context);
    return context.shrink(std::move(all), *total);
  }
  ExclusiveScan slots(context, size, PS_LAMBDA(Index i)->Index { return keep(i); });
  Index total = slots.total;
  Array result = context.allocate(dtype, total);
  T* items = result.as<T>();
  // The bound holds even if another stream changes the caller's array between the passes.
  slots.each(PS_LAMBDA(Index i, Index slot, Index kept) {
    if (kept && slot < total) items[slot] = value(i);
  });
  return result;
}

template <class T>
struct Counters {
  T* items;
  PS_SHARED void add(Index i, std::type_identity_t<T> count) const { atomic_add(items + i, count); }
  PS_SHARED void prefetch_for(Index, Index) const {}
};

template <class T>
class Histogram {
 public:
  Histogram(Context& context, Index size, Index /*additions*/) : counts_(context.make<T>(size)) {
    clear(context, counts_.data, size * sizeof(T));
  }
  Counters<T> counters() const { return {counts_.get()}; }
  Buffer<T> sums() const { return counts_; }

 private:
  Buffer<T> counts_;
};

}  // namespace ps

#include "common/loops.hpp"
#endif
