// The triangle walk on the GPU: resident blocks take hub tasks in turn, with the table in shared memory.
#pragma once

#include <utility>

#include "backend.hpp"
#include "common/graphs/triangle_walk.hpp"

namespace ps {

template <int Lanes>
struct BlockTeam {
  static constexpr int kLanes = Lanes;
  static constexpr bool kWholeTable = false, kCountsWholeWords = false;
  uint32_t* tops;  // by position in the hub's list; those past kTopCounters are passed on one by one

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

  PS_SHARED static uint32_t counter_of(uint32_t /*word*/, uint32_t position) { return position; }

  template <class A>
  PS_SHARED void count_tops(uint32_t entry, uint32_t hits, int, Index first_top, const A& action) const {
    each_hit(hits, entry, [&](int k) {
      int position = (entry >> 16) + k;
      position < kTopCounters ? void(atomic_add(tops + position, 1)) : action.top(first_top + position, 1);
    });
  }

  template <class A>
  PS_SHARED void pass_on_tops(const OrientedView& graph, HubTask task, const A& action) const {
    Index first = graph.quad_edges[task.first_quad];
    int size = min<Index>(graph.edges.offsets[graph.edges.tails[first] + 1] - first, kTopCounters);
    for (int position = thread(); position < size; position += threads()) {
      if (tops[position]) {
        action.top(first + position, tops[position]);
        tops[position] = 0;
      }
    }
  }
};

inline constexpr int kMaxHubThreads = 512;
// From this many quads a base on average, eight lanes read one better than four.
inline constexpr int kLongBase = 16;
// With more bases below the hubs than this for each thread of the first launch, they get a launch of their
// own.
inline constexpr int kNonHubEdgesEach = 4;

template <class A, int Lanes, class NonHub>
__global__ __launch_bounds__(kMaxHubThreads, A::kTops ? 3 : 4) void hub_kernel(
    const __grid_constant__ OrientedView graph, const __grid_constant__ A action, Index first_task, Tier tier,
    int shared_words, Index* tasks_taken, Index* totals, Index non_hub_edges,
    const __grid_constant__ NonHub non_hub) {
  extern __shared__ uint32_t shared[];
  __shared__ HubTask upcoming;
  __shared__ Index total;
  for (int i = threadIdx.x; i < shared_words; i += blockDim.x) shared[i] = 0;
  if (threadIdx.x == 0) {
    upcoming = graph.tasks[first_task + blockIdx.x];
    total = 0;
  }
  auto* table = reinterpret_cast<TableEntry<A>*>(shared + (A::kTops ? kTopCounters : 0));
  HubWalk<BlockTeam<Lanes>, A> walk(graph, action, {shared}, table, tier.groups);

  // Tasks are claimed two ahead and fetched one ahead, so that no thread waits for either.
  Index count = 0, claimed = first_task + blockIdx.x + gridDim.x;
  // These wait on memory, which costs nothing while other blocks are busy with hubs.
  for (Index k = grid_threads() - 1 - grid_thread(); k < non_hub_edges; k += grid_threads())
    count += non_hub(k);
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
  count = Warp{}.reduce(count, Sum{});
  if (threadIdx.x % 32 == 0) atomic_add(&total, count);
  __syncthreads();
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

// The triangles of all hub tasks, and those that non_hub(k) counts for each k below `non_hub_edges`.
template <class A, class NonHub>
Index walk_with_hubs(Context& context, const OrientedView& graph, const A& action, Index non_hub_edges,
                     NonHub non_hub) {
  if (graph.tiers[kTiers - 1].end_task == 0) return reduce(context, non_hub_edges, Index{0}, Sum{}, non_hub);
  Index *totals = report<Index>(), *next_total = totals, apart = 0;
  Buffer<Index> tasks_taken = zeros<Index>(context, kTiers);
  for (Index k = 0, first_task = 0; k < kTiers; first_task = graph.tiers[k++].end_task) {
    Tier tier = graph.tiers[k];
    if (tier.end_task == first_task) continue;
    int words = (A::kTops ? kTopCounters : 0) + ceil_div((tier.groups + 1) * sizeof(TableEntry<A>), 4),
        bytes = 4 * words;
    // A larger table leaves room for fewer blocks, which then need more threads each.
    int threads = bytes <= 17 << 10 ? 128 : bytes <= 41 << 10 ? 256 : kMaxHubThreads;
    auto kernel = graph.mean_quads < kLongBase ? hub_kernel<A, 4, NonHub> : hub_kernel<A, 8, NonHub>;
    Index resident =
        min<Index>(resident_blocks(context, (const void*)kernel, threads, bytes), 2 * kMaxBlocks);
    Index blocks = min(tier.end_task - first_task, grain_or(resident));
    if (non_hub_edges > kNonHubEdgesEach * blocks * threads)
      apart = reduce(context, std::exchange(non_hub_edges, 0), Index{0}, Sum{}, non_hub);
    launch(context, kernel, blocks, threads, bytes, graph, action, first_task, tier, words,
           tasks_taken.get() + k, next_total, std::exchange(non_hub_edges, 0), non_hub);
    next_total += blocks;
  }
  finish(context);
  return std::accumulate(totals, next_total, apart);
}

}  // namespace ps
