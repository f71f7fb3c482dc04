// The triangle walk on the GPU where v is no hub: a thread merges two lists, of which v's is at a random
// place.
#pragma once

#include "common/graphs/triangle_walk.hpp"

namespace ps {

template <class A>
PS_SHARED uint32_t walk_short_base(const EdgeView& edges, Index uv, Index end, const A& action) {
  return walk_non_hub_base(edges, uv, end, NodeReader(edges, edges.heads[uv]), action);
}

// For the long lists below the hubs. A warp's load takes a cycle per cache line, so each thread takes four
// nodes a load.
class ScatteredReader : public NodeReader {
 public:
  PS_SHARED ScatteredReader(const EdgeView& edges, Node v)
      : NodeReader(edges, v), skip_(first % 4), whole_(min<Index>((edges.size & ~3) - first, kMax<int>)) {}

  PS_SHARED Node at(int j, bool is_new) {
    if (j >= whole_) return heads[j];
    int part = (j + skip_) & 3;
    if (is_new && (part == 0 || j == 0)) nodes_ = *reinterpret_cast<const int4*>(heads + j - part);
    return part & 2 ? (part & 1 ? nodes_.w : nodes_.z) : (part & 1 ? nodes_.y : nodes_.x);
  }

 private:
  int skip_, whole_;
  int4 nodes_{};
};

// For graphs without hubs, which wait on memory. A warp stalls whenever any of its threads misses the cache,
// so all fetch most of their lists at the same time, into shared memory.
class StagedReader : public NodeReader {
 public:
  PS_SHARED StagedReader(const EdgeView& edges, Index begin, Index end)
      : NodeReader(edges, begin, end), is_last_(end > (edges.size & ~3)) {}

  PS_SHARED int load(int j) {
    begin_ = j - int((first + j) & 3);
    int count = min(size - begin_, 4 * kLoads);
    if (is_last_) {  // whole loads would pass the end of the array
      for (int k = j - begin_; k < count; ++k) staged(k) = heads[begin_ + k];
      return begin_ + count;
    }
    int4 nodes[kLoads] = {};
    PS_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      if (4 * k < count)
        nodes[k] = PS_GPU_ELSE(__ldcs(reinterpret_cast<const int4*>(heads + begin_) + k), {});
    }
    PS_UNROLL
    for (int k = 0; k < kLoads; ++k) {
      if (4 * k < count)
        staged(4 * k) = nodes[k].x, staged(4 * k + 1) = nodes[k].y, staged(4 * k + 2) = nodes[k].z,
                   staged(4 * k + 3) = nodes[k].w;
    }
    return begin_ + count;
  }
  PS_SHARED Node at(int j, bool /*is_new*/) { return staged(j - begin_); }

 private:
  static constexpr int kLoads = 6;

  PS_SHARED static Node& staged(int k) {
    PS_GPU_ELSE(__shared__, static) Node nodes[4 * kLoads][kThreads];
    return nodes[k][PS_GPU_ELSE(threadIdx.x, 0)];
  }

  bool is_last_;
  int begin_ = 0;
};

template <class Offset, class A>
__global__ __launch_bounds__(kThreads) void staged_kernel(EdgeView edges, const Offset* offsets,
                                                          const __grid_constant__ A action, Index* totals) {
  Index count = 0;
#pragma unroll 1
  for (Index uv = grid_thread(); uv < edges.size; uv += grid_threads()) {
    Index end = offsets[__ldcs(edges.tails + uv) + 1];
    if (uv + 1 == end) continue;
    Node v = edges.heads[uv];
    count += walk_non_hub_base(edges, uv, end, StagedReader(edges, offsets[v], offsets[v + 1]), action);
  }
  count = reduce_block(count, Sum{});
  if (threadIdx.x == 0) totals[blockIdx.x] = count;
}

// Shared memory is taken from the first-level cache, without which the walk takes twice as long.
inline constexpr int kStagedPercent = 57;

template <class Offset, class A>
Index walk_staged(Context& context, EdgeView edges, const Offset* offsets, const A& action) {
  static_assert(kMaxLoopBlocks * sizeof(Index) <= kReportBytes);
  auto kernel = staged_kernel<Offset, A>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, kStagedPercent));
  Index *totals = report<Index>(), blocks = blocks_for(edges.size, kMaxLoopBlocks);
  launch(context, kernel, blocks, kThreads, 0, edges, offsets, action, totals);
  finish(context);
  return std::accumulate(totals, totals + blocks, Index{0});
}

template <class A>
Index walk_without_hubs(Context& context, const Oriented& oriented, const A& action) {
  EdgeView edges = oriented.edges.view();
  return oriented.narrow_offsets.present ? walk_staged(context, edges, oriented.narrow_offsets.get(), action)
                                         : walk_staged(context, edges, edges.offsets, action);
}

}  // namespace ps
