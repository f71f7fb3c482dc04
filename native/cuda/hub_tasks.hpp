// The triangle walk on the GPU: resident blocks take hub tasks in turn, with the table in shared memory.
#pragma once

#include <utility>

#include "backend.hpp"
#include "common/graphs/triangle_walk.hpp"

namespace ps {

template <int Lanes>
struct Block {
  static constexpr int kLanes = Lanes;
  static constexpr bool kWholeTable = false, kCountsWholeWords = false;
  uint32_t* tops;  // by place in the hub's list; those past kTopCounters are passed on one by one

  PS_SHARED static int thread() { return PS_GPU_ELSE(threadIdx.x, 0); }
  PS_SHARED static int threads() { return PS_GPU_ELSE(blockDim.x, 1); }
  PS_SHARED static void sync() { PS_GPU_ELSE(__syncthreads(), ); }
  template <class A>
  PS_SHARED static void look_ahead(const OrientedView&, const Base*, int, const A&) {}
  PS_SHARED static uint32_t sum_over_lanes(uint32_t count) {
#ifdef __CUDA_ARCH__
    uint32_t lanes = bits_below(kLanes) << (threadIdx.x % 32 / kLanes * kLanes);
    for (int distance = kLanes / 2; distance; distance /= 2) count += __shfl_xor_sync(lanes, count, distance);
#endif
    return count;
  }

  PS_SHARED static uint32_t counter_of(uint32_t /*word*/, uint32_t place) { return place; }

  template <class A>
  PS_SHARED void count_tops(uint32_t entry, uint32_t hits, int, Index first_top, const A& action) const {
    each_hit(hits, entry, [&](int k) {
      int place = (entry >> 16) + k;
      place < kTopCounters ? void(atomic_add(tops + place, 1)) : action.top(first_top + place, 1);
    });
  }

  template <class A>
  PS_SHARED void pass_on_tops(const OrientedView& graph, HubTask task, const A& action) const {
    Index first = graph.quad_edges[task.first_quad];
    int size = lesser<Index>(graph.edges.offsets[graph.edges.tails[first] + 1] - first, kTopCounters);
    for (int place = thread(); place < size; place += threads()) {
      if (tops[place]) action.top(first + place, tops[place]), tops[place] = 0;
    }
  }
};

inline constexpr int kMostHubThreads = 512;
// From this many quads a base on average, eight lanes read one better than four.
inline constexpr int kLongBase = 16;
// With more bases below the hubs than this for each thread of the first launch, they get a launch of their
// own.
inline constexpr int kPlainEdgesEach = 4;

template <class A, int Lanes, class Plain>
__global__ __launch_bounds__(kMostHubThreads, A::kTops ? 3 : 4) void hub_kernel(
    const __grid_constant__ OrientedView graph, const __grid_constant__ A action, Index first_task, Tier tier,
    int shared_words, Index* tasks_taken, Index* totals, Index plain_edges,
    const __grid_constant__ Plain plain) {
  extern __shared__ uint32_t shared[];
  __shared__ HubTask upcoming;
  __shared__ Index total;
  for (int i = threadIdx.x; i < shared_words; i += blockDim.x) shared[i] = 0;
  if (threadIdx.x == 0) upcoming = graph.tasks[first_task + blockIdx.x], total = 0;
  auto* table = reinterpret_cast<TableEntry<A>*>(shared + (A::kTops ? kTopCounters : 0));
  HubWalk<Block<Lanes>, A> walk(graph, action, {shared}, table, tier.groups);

  // Tasks are claimed two ahead and fetched one ahead, so that no thread waits for either.
  Index count = 0, claimed = first_task + blockIdx.x + gridDim.x;
  // These wait on memory, which costs nothing while other blocks are busy with hubs.
  for (Index k = grid_threads() - 1 - grid_thread(); k < plain_edges; k += grid_threads()) count += plain(k);
  for (;;) {
    __syncthreads();
    HubTask task = upcoming, next{};
    if (task.bases == 0) break;
    if (threadIdx.x == 0 && claimed < tier.end_task) {
      next = graph.tasks[claimed];
      claimed = first_task + 2 * gridDim.x + atomic_add(tasks_taken, 1);
    }
    count += walk.run(task);
    if (threadIdx.x == 0) upcoming = next;
  }
  count = Group{}.reduce(count, Sum{});
  if (threadIdx.x % 32 == 0) atomic_add(&total, count);
  __syncthreads();
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// The triangles of all hub tasks, and those that plain(k) counts for each k below `plain_edges`.
template <class A, class Plain>
Index walk_with_hubs(Context& context, const OrientedView& graph, const A& action, Index plain_edges,
                     Plain plain) {
  if (graph.tiers[kTiers - 1].end_task == 0) return reduce(context, plain_edges, Index{0}, Sum{}, plain);
  Index *totals = report<Index>(), *next_total = totals, apart = 0;
  Buffer<Index> tasks_taken = zeros<Index>(context, kTiers);
  for (Index k = 0, first_task = 0; k < kTiers; first_task = graph.tiers[k++].end_task) {
    Tier tier = graph.tiers[k];
    if (tier.end_task == first_task) continue;
    int words = (A::kTops ? kTopCounters : 0) + ceil_div((tier.groups + 1) * sizeof(TableEntry<A>), 4),
        bytes = 4 * words;
    // A larger table leaves room for fewer blocks, which then need more threads each.
    int threads = bytes <= 17 << 10 ? 128 : bytes <= 41 << 10 ? 256 : kMostHubThreads;
    auto kernel = graph.mean_quads < kLongBase ? hub_kernel<A, 4, Plain> : hub_kernel<A, 8, Plain>;
    Index resident =
        lesser<Index>(resident_blocks(context, (const void*)kernel, threads, bytes), 2 * kMostBlocks);
    Index blocks = lesser(tier.end_task - first_task, grain_or(resident));
    if (plain_edges > kPlainEdgesEach * blocks * threads)
      apart = reduce(context, std::exchange(plain_edges, 0), Index{0}, Sum{}, plain);
    launch(context, kernel, blocks, threads, bytes, graph, action, first_task, tier, words,
           tasks_taken.get() + k, next_total, std::exchange(plain_edges, 0), plain);
    next_total += blocks;
  }
  finish(context);
  return std::accumulate(totals, next_total, apart);
}

}  // namespace ps
