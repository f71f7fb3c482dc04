// The triangle walk on the CPU: a thread per hub task, with its table in the first- or second-level cache.
#pragma once

#include "backend.hpp"
#include "common/graphs/triangle_walk.hpp"

namespace ps {

struct LoneThread {
  static constexpr int kLanes = 1, kLookAhead = 12;
  static constexpr bool kWholeTable = true, kCountsWholeWords = true;
  // Sixteen counters per word of the hub's list, so that one vector addition counts all its hits. A task has
  // too few bases to overflow one. The first few rows take the empty additions of the words that miss.
  using WordCounters [[gnu::vector_size(32), gnu::aligned(2)]] = uint16_t;
  static constexpr int kSpareRows = 4;
  uint16_t* tops;

  static constexpr int thread() { return 0; }
  static constexpr int threads() { return 1; }
  static void sync() {}
  static uint32_t sum_over_lanes(uint32_t count) { return count; }
  // Each base starts at a random position in memory.
  template <class A>
  static void look_ahead(const OrientedView& graph, const Base* bases, int remaining, const A& action) {
    if (remaining > kLookAhead) prefetch_for<A>(graph, bases[kLookAhead]);
    if ((A::kBases || A::kNodes || A::kEach) && remaining > kLookAhead / 2) {
      Base base = bases[kLookAhead / 2];
      action.prefetch_for(graph.quad_edges[base.first()],
                          graph.quad_edges[base.first() + base.count() - 1] + 16);
    }
  }

  template <class A>
  static void prefetch_for(const OrientedView& graph, Base base) {
    const Quad *first = graph.quads + base.first(), *last = first + base.count() - 1;
    prefetch(last);
    prefetch(max(last - 4, first));
    prefetch(max(last - 8, first));
    if constexpr (A::kBases || A::kEach) prefetch(first);
    if constexpr (A::kBases || A::kNodes || A::kEach) prefetch(graph.quad_edges + base.first());
    if constexpr (A::kEach) prefetch(graph.quad_edges + base.first() + base.count() - 1);
  }

  // In a graph with even degrees most tasks are too short to prefetch for themselves, so the task before
  // does.
  template <class A>
  static void prefetch_for(const OrientedView& graph, HubTask task) {
    for (int k = 0; k < min<int>(task.bases, kLookAhead + 1); ++k)
      prefetch_for<A>(graph, graph.bases[task.first_base + k]);
  }

  static uint32_t counter_of(uint32_t word, uint32_t /*position*/) { return kSpareRows + word; }

  template <class A>
  void count_tops(uint32_t entry, uint32_t hits, uint32_t spare_row, Index, const A&) const {
    constexpr WordCounters kBits{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    *reinterpret_cast<WordCounters*>(tops + 16 * max(entry >> 16, spare_row)) -=
        WordCounters((kBits & uint16_t(hits)) != 0);
  }

  template <class A>
  void pass_on_tops(const OrientedView& graph, HubTask task, const A& action) const {
    Index edge = graph.quad_edges[task.first_quad];
    uint16_t* row = tops + 16 * kSpareRows;
    for (int word = 0; word < 4 * task.quads; ++word, row += 16) {
      for (uint32_t nodes = graph.quads[task.first_quad + word / 4].words[word % 4] & 0xffff; nodes;
           nodes &= nodes - 1, ++edge) {
        if (uint16_t count = std::exchange(row[lowest_bit(nodes)], 0)) action.top(edge, count);
      }
    }
  }
};

// The triangles of all hub tasks, and those that non_hub(k) counts for each k below `non_hub_edges`.
template <class A, class NonHub>
Index walk_with_hubs(Context& context, const OrientedView& graph, const A& action, Index non_hub_edges,
                     NonHub non_hub) {
  std::atomic<Index> total = reduce(context, non_hub_edges, Index{0}, Sum{}, non_hub, /*cost=*/16);
  Tier all = graph.tiers[kTiers - 1];
  if (all.end_task == 0) return total;
  Chunks chunks(all.end_task, Chunks::kOperations / clamp<Index>(all.end_task / 2048, 8, 64));
  int threads = threads_for(context, chunks.count);
  Index entries = ceil_div(all.groups + 1, 64) * 64;
  Buffer<TableEntry<A>> tables = zeros<TableEntry<A>>(context, threads * entries);
  Index longest = reduce(context, A::kTops ? all.end_task : 0, Index{0}, Max{},
                         [=](Index task) { return graph.tasks[task].quads; });
  Index counters_each = 16 * (LoneThread::kSpareRows + 4 * longest);
  Buffer<uint16_t> tops = zeros<uint16_t>(context, threads * counters_each);
  run_tasks(context, chunks.count, threads, [&](Index chunk, int thread) {
    total += with_current_isa(
        [=, table = tables.get() + thread * entries, counters = tops.get() + thread * counters_each] {
          HubWalk<LoneThread, A> walk(graph, action, {counters}, table, all.groups);
          Index count = 0;
          for (Index task = chunk * chunks.length; task < chunks.end(chunk); ++task) {
            if (task + 1 < all.end_task) LoneThread::prefetch_for<A>(graph, graph.tasks[task + 1]);
            count += walk.run(graph.tasks[task]);
          }
          return count;
        });
  });
  return total;
}

}  // namespace ps
