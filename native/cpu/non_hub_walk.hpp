// The triangle walk on the CPU where v is no hub. If a table of all nodes fits the cache, it marks there the
// nodes on u's list, and looks up the list of each v on it. No step waits for the one before, as those of a
// merge do.
#pragma once

#include "common/graphs/triangle_walk.hpp"

namespace ps {

using ScatteredReader = NodeReader;

// A merge with branches. Graphs of only short lists are mostly regular meshes, where those are predicted.
template <class A>
uint32_t walk_short_base(const EdgeView& edges, Index uv, Index end, const A& action) {
  Node v = edges.heads[uv];
  uint32_t count = 0;
  for (Index vw = edges.offsets[v], stop = edges.offsets[v + 1], uw = uv + 1; vw < stop; ++vw) {
    Node w = edges.heads[vw];
    while (edges.heads[uw] < w && uw + 1 < end) ++uw;
    if (edges.heads[uw] == w) {
      ++count;
      action.top(vw, 1);
      action.each(uv, uw);
    }
  }
  close_base(action, uv, v, count);
  return count;
}

// A mark is 1, or the node's position on the list plus 1 where an action needs that.
template <class A>
using Mark = std::conditional_t<A::kEach, uint16_t, uint8_t>;

// The triangles on the base `uv`, where u's list starts at `first_of_u`.
template <class A>
uint32_t walk_marked_base(const EdgeView& edges, Index first_of_u, Index uv, const Mark<A>* marks,
                          const A& action) {
  constexpr int kAtOnce = 256;
  Node v = edges.heads[uv];
  uint32_t count = 0;
  for (Index first = edges.offsets[v], end = edges.offsets[v + 1]; first < end; first += kAtOnce) {
    // Hits are listed before they are acted on, since a branch on each would often be mispredicted.
    uint8_t hits[kAtOnce];
    int found = 0;
    for (int k = 0, size = min<Index>(end - first, kAtOnce); k < size; ++k) {
      Mark<A> mark = marks[edges.heads[first + k]];
      if constexpr (A::kTops || A::kEach) hits[found] = k;
      found = opaque(found + (A::kEach ? mark != 0 : mark));
    }
    for (int k = 0; (A::kTops || A::kEach) && k < found; ++k) {
      Index vw = first + hits[k];
      action.top(vw, 1);
      action.each(uv, first_of_u + marks[edges.heads[vw]] - 1);
    }
    count += found;
  }
  close_base(action, uv, v, count);
  return count;
}

template <class A>
Index walk_marked_node(const EdgeView& edges, Index u, Mark<A>* marks, const A& action) {
  Index begin = edges.offsets[u], end = edges.offsets[u + 1], total = 0;
  for (Index uw = begin + 1; uw < end; ++uw) marks[edges.heads[uw]] = A::kEach ? uw - begin + 1 : 1;
  for (Index uv = begin; uv + 1 < end; ++uv) {
    prefetch_bases(edges, uv + kEdgesAhead, uv + 2 * kEdgesAhead);
    total += walk_marked_base(edges, begin, uv, marks, action);
  }
  for (Index uw = begin + 1; uw < end; ++uw) marks[edges.heads[uw]] = 0;
  return total;
}

// Chunks are cut by edges, since the long lists of a real graph are often close together.
template <class A>
Index walk_by_marks(Context& context, const Edges& graph, const A& action) {
  Chunks chunks(graph.size, /*cost=*/8);
  int threads = threads_for(context, min(chunks.count, 16 * graph.size / graph.nodes));
  Buffer<Mark<A>> tables = zeros<Mark<A>>(context, threads * graph.nodes);
  std::atomic<Index> total = 0;
  run_tasks(context, chunks.count, threads, [&](Index chunk, int thread) {
    total += with_current_isa([=, edges = graph.view(), marks = tables.get() + thread * graph.nodes] {
      Index count = 0;
      for (Index e = chunk * chunks.length; e < chunks.end(chunk); e = edges.offsets[edges.tails[e] + 1]) {
        if (e == edges.offsets[edges.tails[e]])
          count += walk_marked_node(edges, edges.tails[e], marks, action);
      }
      return count;
    });
  });
  return total;
}

template <class A>
Index walk_without_hubs(Context& context, const Oriented& oriented, const A& action) {
  if (oriented.method == Oriented::kMarks) return walk_by_marks(context, oriented.edges, action);
  return reduce(
      context, oriented.edges.size, Index{0}, Sum{},
      [=, edges = oriented.edges.view()](Index uv) -> Index {
        prefetch_bases(edges, uv + kEdgesAhead, uv + 2 * kEdgesAhead);
        Index end = edges.offsets[edges.tails[uv] + 1];
        return uv + 1 < end ? walk_non_hub_base(edges, uv, end, NodeReader(edges, edges.heads[uv]), action)
                            : 0;
      },
      /*cost=*/16);
}

}  // namespace ps
