// The triangle measures: each is a small action for the one walk.
#include "backend.hpp"
#include "hub_tasks.hpp"
#include "non_hub_walk.hpp"

namespace ps {
namespace {

template <class A>
Index walk(Context& context, const Oriented& oriented, A action) {
  OrientedView graph = oriented.view();
  EdgeView edges = graph.edges;
  if (oriented.method == Oriented::kShortLists) {
    return reduce(
        context, oriented.edges.nodes, Index{0}, Sum{},
        PS_LAMBDA(Index u)->Index {
          uint32_t count = 0;
          for (Index uv = edges.offsets[u], end = edges.offsets[u + 1]; uv + 1 < end; ++uv) {
            count += walk_short_base(edges, uv, end, action);
          }
          return count;
        },
        /*cost=*/8);
  }
  if (oriented.method != Oriented::kHubs) return walk_without_hubs(context, oriented, action);
  const Index* non_hub = oriented.non_hub_bases.get();
  Index last = oriented.non_hub_bases.size - 1;
  return walk_with_hubs(
      context, graph, action, last + 1, PS_LAMBDA(Index k)->Index {
        prefetch_bases(edges, non_hub[min(k + kEdgesAhead, last)], non_hub[min(k + 2 * kEdgesAhead, last)]);
        Index uv = non_hub[k], end = edges.offsets[edges.tails[uv] + 1];
        return walk_non_hub_base(edges, uv, end, ScatteredReader(edges, edges.heads[uv]), action);
      });
}

struct CountAtNodes : Action {
  static constexpr bool kNodes = true, kTops = true;
  EdgeView edges;
  Counters<Index> counts;

  PS_SHARED void prefetch_for(Index ux, Index) const { prefetch(edges.tails + ux); }
  PS_SHARED void low(Index ux, uint32_t count) const { counts.add(edges.tails[ux], count); }
  PS_SHARED void middle(Node v, uint64_t count) const { counts.add(v, count); }
  PS_SHARED void top(Index vw, uint32_t count) const { counts.add(edges.heads[vw], count); }
};

struct CountAtEdges : Action {
  static constexpr bool kBases = true, kTops = true, kEach = true;
  // A GPU is held back by the number of its atomics. So one adds to four edges, with 16 bits for each: a list
  // has too few hubs to overflow that.
  static constexpr bool kSides = Warp::kSize > 1;
  Counters<uint32_t> counts;
  uint64_t* fours;

  PS_SHARED void sides(Index first, uint64_t hits, uint64_t nodes) const {
    uint64_t pending = 0;
    int at = 0;
    each_hit(hits, nodes, [&](int k) {
      k += first % 4;
      if (k / 4 != at && pending) {
        atomic_add(fours + first / 4 + at, pending);
        pending = 0;
      }
      at = k / 4;
      pending += uint64_t{1} << k % 4 * 16;
    });
    atomic_add(fours + first / 4 + at, pending);
  }

  PS_SHARED void base(Index uv, uint32_t count) const { counts.add(uv, count); }
  PS_SHARED void top(Index vw, uint32_t count) const { counts.add(vw, count); }
  PS_SHARED void each(Index, Index uw) const { counts.add(uw, 1); }
  PS_SHARED void prefetch_for(Index ux, Index uy) const { counts.prefetch_for(ux, uy); }
};

struct CountAtBases : Action {
  static constexpr bool kBases = true;
  uint32_t* counts;

  PS_SHARED void base(Index uv, uint32_t count) const { counts[uv] = count; }
};

// Writes each triangle as the code of its two lower nodes, and its highest node.
struct Record : Action {
  static constexpr bool kEach = true;
  EdgeView edges;
  const Node* original;
  EdgeCode code;
  Index* next_slot;
  uint64_t* lower;
  uint32_t* highest;

  PS_SHARED Node name(Node u) const { return original ? original[u] : u; }
  PS_SHARED void each(Index uv, Index uw) const {
    Node u = name(edges.tails[uv]), v = name(edges.heads[uv]), w = name(edges.heads[uw]), high = max(u, v);
    Index slot = atomic_add(next_slot + uv, 1);
    lower[slot] = code.of(min(u, v), min(high, w));
    highest[slot] = max(high, w);
  }
};

}  // namespace

Index triangle_count(Context& context, const Oriented& oriented) { return walk(context, oriented, Action{}); }

Array node_triangles(Context& context, const Oriented& oriented) {
  Histogram<Index> tally(context, oriented.edges.nodes, oriented.edges.size);
  walk(context, oriented, CountAtNodes{{}, oriented.edges.view(), tally.counters()});
  Buffer<Index> ranked = tally.sums();
  const Index* counts = ranked.get();
  const Node* rank = oriented.rank.get();
  if (!rank) return ranked;
  return tabulate<Index>(context, oriented.edges.nodes, PS_LAMBDA(Index u) { return counts[rank[u]]; });
}

Array clustering(Context& context, const Graph& graph, const Oriented& oriented) {
  Array at_nodes = node_triangles(context, oriented);
  const Index* counts = at_nodes.as<Index>();
  const Node* degrees = graph.degrees.get();
  return tabulate<double>(
      context, at_nodes.size,
      PS_LAMBDA(Index u) { return 2.0 * counts[u] / max<Index>(degrees[u] * (degrees[u] - Index{1}), 1); });
}

Array edge_triangles(Context& context, const Oriented& oriented) {
  EdgeView edges = oriented.edges.view();
  Histogram<uint32_t> tally(context, edges.size, edges.size);
  Index packed = CountAtEdges::kSides && oriented.method == Oriented::kHubs ? edges.size : 0;
  Buffer<uint64_t> fours = packed ? zeros<uint64_t>(context, ceil_div(packed, 4)) : Buffer<uint64_t>{};
  walk(context, oriented, CountAtEdges{{}, tally.counters(), fours.get()});
  Buffer<uint32_t> sums = tally.sums();
  uint32_t* upward = sums.get();
  const uint16_t* sides = static_cast<uint16_t*>(fours.data);
  for_each(context, packed, PS_LAMBDA(Index e) { upward[e] += sides[e]; });
  fours = {};
  // Sorting the edges back into their first order reads memory in sequence, which a search for each does not.
  if (const Node* original = oriented.original.get()) {
    EdgeCode code(oriented.edges.nodes);
    Buffer<uint64_t> codes = tabulate<uint64_t>(
        context, edges.size,
        PS_LAMBDA(Index e) { return code.of(original[edges.tails[e]], original[edges.heads[e]]); });
    radix_sort(context, codes, sums, 0, 2 * code.node_bits);
  }
  const uint32_t* counts = sums.get();
  return tabulate<Index>(context, edges.size, PS_LAMBDA(Index e) { return counts[e]; });
}

Array list_triangles(Context& context, const Oriented& oriented) {
  Buffer<uint32_t> on_bases = zeros<uint32_t>(context, oriented.edges.size);
  uint32_t* counts = on_bases.get();
  Index total = walk(context, oriented, CountAtBases{{}, counts});
  Buffer<Index> slots =
      offsets_of(context, oriented.edges.size, total, PS_LAMBDA(Index e) { return counts[e]; });

  EdgeCode code(oriented.edges.nodes);
  Buffer<uint64_t> lower = context.make<uint64_t>(total);
  Buffer<uint32_t> highest = context.make<uint32_t>(total);
  walk(
      context, oriented,
      Record{
          {}, oriented.edges.view(), oriented.original.get(), code, slots.get(), lower.get(), highest.get()});
  radix_sort(context, highest, lower, 0, code.node_bits);
  radix_sort(context, lower, highest, 0, 2 * code.node_bits);

  const uint64_t* pairs = lower.get();
  const uint32_t* thirds = highest.get();
  return tabulate<Index>(
      context, 3 * total, PS_LAMBDA(Index k)->Index {
        Index t = k / 3, corner = k % 3;
        return corner == 0 ? code.tail(pairs[t]) : corner == 1 ? code.head(pairs[t]) : thirds[t];
      });
}

}  // namespace ps
