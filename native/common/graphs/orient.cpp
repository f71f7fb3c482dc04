// Prepares a graph for the triangle walk. common/graphs/triangles.hpp describes the result.
#include "backend.hpp"
#include "common/graphs/triangles.hpp"

namespace ps {
namespace {

// Up to this length one thread can take all of a node's edges, and renumbering would only lose locality.
constexpr Index kShortList = 8;
// Positions within one list are stored in 16 bits.
constexpr Index kLongestPackedList = 65'000;
// With fewer wedges an edge than this, looking each up in a table of marks is quicker than packing hubs.
constexpr Index kMarkedWedgesPerEdge = 64;
constexpr Index kSampleStep = 256, kTopTier = 1 << 16;

Index longest_list(Context& context, const Edges& edges) {
  const Index* offsets = edges.offsets.get();
  return reduce(
      context, edges.nodes, Index{0}, Max{}, PS_LAMBDA(Index u) { return offsets[u + 1] - offsets[u]; });
}

// The wedges: paths u-v-w with u < v < w.
Index count_wedges(Context& context, const Graph& graph) {
  const Index* offsets = graph.edges.offsets.get();
  const Node* degrees = graph.degrees.get();
  return reduce(
      context, graph.edges.nodes, Index{0}, Sum{}, PS_LAMBDA(Index v) {
        Index leaving = offsets[v + 1] - offsets[v];
        return (degrees[v] - leaving) * leaving;
      });
}

void renumber_by_degree(Context& context, const Graph& graph, Oriented& result) {
  Index nodes = graph.edges.nodes, size = graph.edges.size;
  EdgeCode code(nodes);
  const Node* degrees = graph.degrees.get();
  Buffer<uint32_t> sorted_degrees =
      tabulate<uint32_t>(context, nodes, PS_LAMBDA(Index u) { return degrees[u]; });
  result.original = tabulate<Node>(context, nodes, PS_LAMBDA(Index u) { return Node(u); });
  radix_sort(context, sorted_degrees, result.original, 0, code.node_bits);
  result.rank = context.make<Node>(nodes);
  Node *rank = result.rank.get(), *original = result.original.get();
  for_each(context, nodes, PS_LAMBDA(Index r) { rank[original[r]] = r; });

  EdgeView old = graph.edges.view();
  Buffer<uint64_t> codes = tabulate<uint64_t>(
      context, size, PS_LAMBDA(Index e) { return code.of(rank[old.tails[e]], rank[old.heads[e]]); });
  Array no_payload;
  radix_sort(context, codes, no_payload, 0, 2 * code.node_bits);
  Edges& edges = result.edges = {nodes, size, {}, context.make<Node>(size), context.make<Node>(size)};
  const uint64_t* sorted = codes.get();
  Node *tails = edges.tails.get(), *heads = edges.heads.get();
  for_each(
      context, size,
      PS_LAMBDA(Index e) { tails[e] = code.tail(sorted[e]), heads[e] = code.head(sorted[e]); });
  edges.offsets = offsets_of_tails(context, edges);
}

// Goes through the hubs on one node's list, a warp's width at a time.
struct HubList {
  EdgeView edges;
  Node first_hub;

  // Calls visit(edge, word, starts_word) for each. Returns the number of quads.
  template <class Visit>
  PS_SHARED Index walk(Index u, Warp warp, Visit visit) const {
    Index begin = edges.offsets[u], end = edges.offsets[u + 1], words = 0;
    for (Index e = begin + warp.lane; e - warp.lane < end; e += Warp::kSize) {
      bool hub = e < end && edges.heads[e] >= first_hub;
      bool starts = hub && (e == begin || edges.heads[e - 1] < max(edges.heads[e] & ~15, first_hub));
      uint32_t starters = warp.ballot(starts);
      if (hub) visit(e, words + popcount(starters & bits_below(warp.lane)) + starts - 1, starts);
      words += popcount(starters);
    }
    return ceil_div(words, 4);
  }
};

// Returns each node's first quad, or nothing if there are too many quads to number.
Buffer<Index> pack_hub_lists(Context& context, Oriented& result, Index first_node) {
  Index nodes = result.edges.nodes, quad_count, base_count;
  HubList lists{result.edges.view(), result.first_hub};
  EdgeView edges = lists.edges;
  Index cost = 4 + 4 * result.edges.size / (nodes - first_node);

  Buffer<Node> quad_counts = zeros<Node>(context, nodes), base_counts = zeros<Node>(context, nodes);
  Node *quads_of = quad_counts.get(), *bases_of = base_counts.get();
  for_each_warp(
      context, nodes - first_node,
      PS_LAMBDA(Index k, Warp warp) {
        Node hubs = 0;
        Index quads = lists.walk(first_node + k, warp, [&](Index, Index, bool) { ++hubs; });
        hubs = warp.reduce(hubs, Sum{});
        // The last edge of a list is the base of no triangle.
        if (warp.lane == 0) {
          quads_of[first_node + k] = quads;
          bases_of[first_node + k] = max(hubs - 1, 0);
        }
      },
      cost);
  Buffer<Index> quad_offsets =
      offsets_of(context, nodes, quad_count, PS_LAMBDA(Index u) { return quads_of[u]; });
  if (quad_count >> Base::kFirstBits) return {};
  Buffer<Index> base_offsets =
      offsets_of(context, nodes, base_count, PS_LAMBDA(Index u) { return bases_of[u]; });

  result.quads = zeros<Quad>(context, quad_count);
  result.quad_edges = context.make<Index>(quad_count);
  result.bases = context.make<uint64_t>(base_count);
  OrientedView view = result.view();
  Quad* quads = result.quads.get();
  Index *quad_edges = result.quad_edges.get(), *first_quad = quad_offsets.get(),
        *first_base = base_offsets.get();
  uint64_t* bases = result.bases.get();
  for_each_warp(
      context, nodes - first_node,
      PS_LAMBDA(Index k, Warp warp) {
        Index u = first_node + k, end = edges.offsets[u + 1];
        lists.walk(u, warp, [&](Index e, Index word, bool starts) {
          Node v = edges.heads[e];
          Index quad = first_quad[u] + word / 4;
          if (e + 1 < end)
            bases[first_base[u + 1] - (end - 1 - e)] =
                Base::of(v - view.first_hub, quad, first_quad[u + 1] - quad).code;
          if (!starts) return;
          uint32_t packed = view.group_of(v) << 16;
          for (Index next = e; next < end && edges.heads[next] / 16 == v / 16; ++next)
            packed |= 1u << edges.heads[next] % 16;
          quads[quad].words[word % 4] = packed;
          if (word % 4 == 0) quad_edges[quad] = e;
        });
      },
      cost);
  return quad_offsets;
}

void plan_hub_tasks(Context& context, Oriented& result, const Index* first_quad, Index bases_per_task) {
  Index hubs = result.edges.nodes - result.first_hub, first_hub = result.first_hub;
  Array no_payload;
  radix_sort(context, result.bases, no_payload, Base::kHubShift, Base::kHubShift + bit_width(hubs - 1));
  const Base* bases = result.view().bases;
  Buffer<Index> starts =
      row_starts(context, result.bases.size, hubs, PS_LAMBDA(Index k) { return bases[k].hub(); });
  const Index* first_base = starts.get();
  Index sample = ceil_div(result.bases.size, kSampleStep);
  result.mean_quads =
      reduce(
          context, sample, Index{0}, Sum{}, PS_LAMBDA(Index k) { return bases[k * kSampleStep].count(); }) /
      max<Index>(sample, 1);

  // The highest hubs come first, so that the long tasks do not end last.
  ExclusiveScan slots(
      context, hubs, PS_LAMBDA(Index k)->Index {
        Index hub = hubs - 1 - k;
        if (first_quad[first_hub + hub] == first_quad[first_hub + hub + 1]) return 0;
        return ceil_div(first_base[hub + 1] - first_base[hub], bases_per_task);
      });
  result.tasks = context.make<HubTask>(slots.total);
  HubTask* tasks = result.tasks.get();
  slots.each(PS_LAMBDA(Index k, Index slot, Index count) {
    Index hub = hubs - 1 - k, v = first_hub + hub, size = first_base[hub + 1] - first_base[hub];
    for (Index part = 0; part < count; ++part) {
      Index begin = size * part / count, end = size * (part + 1) / count;
      tasks[slot + part] = {first_base[hub] + begin, uint32_t(first_quad[v]), uint16_t(end - begin),
                            uint16_t(first_quad[v + 1] - first_quad[v])};
    }
  });

  for (Index tier = 0, size = grain_or(kTopTier); tier < kTiers; ++tier, size *= 4) {
    Index lowest = tier + 1 < kTiers ? max<Index>(hubs - size, 0) : 0;
    Index end = lowest == 0 ? slots.total
                            : reduce(
                                  context, slots.total, Index{0}, Sum{}, PS_LAMBDA(Index k)->Index {
                                    return bases[tasks[k].first_base].hub() >= lowest;
                                  });
    result.tiers[tier] = {end, int(result.view().group_of(first_hub + lowest)) + 1};
  }
}

struct Census {
  Index hubs = 0, isolated = 0, well_above = 0;
  PS_SHARED Census operator+(Census other) const {
    return {hubs + other.hubs, isolated + other.isolated, well_above + other.well_above};
  }
};

}  // namespace

Oriented orient(Context& context, const Graph& graph) {
  Index nodes = graph.edges.nodes;
  Oriented result{.edges = graph.edges, .first_hub = Node(nodes)};
  HubLimits limits = hub_limits(context);
  Index longest = longest_list(context, graph.edges);
  if (longest <= grain_or(kShortList)) {
    result.method = Oriented::kShortLists;
  } else if (nodes <= limits.max_marked_nodes && longest <= kLongestPackedList &&
             count_wedges(context, graph) <= grain_or(kMarkedWedgesPerEdge * graph.edges.size)) {
    result.method = Oriented::kMarks;
  }
  if (result.method != Oriented::kMerges) return result;
  Index min_degree = grain_or(limits.min_degree);
  const Node* degrees = graph.degrees.get();
  Census census = reduce(
      context, nodes, Census{}, Sum{}, PS_LAMBDA(Index u) {
        return Census{degrees[u] >= min_degree, degrees[u] == 0, degrees[u] >= 2 * min_degree};
      });
  // Where degrees are even, the few nodes just above the degree of a hub would not repay the renumbering.
  if (census.well_above == 0) {
    const Index* offsets = graph.edges.offsets.get();
    if (Warp::kSize > 1 && graph.edges.size <= grain_or(kMax<uint32_t>))
      result.narrow_offsets =
          tabulate<uint32_t>(context, nodes + 1, PS_LAMBDA(Index u) { return uint32_t(offsets[u]); });
    return result;
  }

  renumber_by_degree(context, graph, result);
  Index hubs = min(census.hubs, limits.max_hubs);
  if (hubs > kLongestPackedList && longest_list(context, result.edges) > kLongestPackedList)
    hubs = kLongestPackedList;
  result.first_hub = nodes - hubs;
  Buffer<Index> first_quad = pack_hub_lists(context, result, census.isolated);
  if (!first_quad.present) {
    result.first_hub = nodes;
    return result;
  }
  result.method = Oriented::kHubs;
  plan_hub_tasks(context, result, first_quad.get(), grain_or(limits.bases_per_task));
  EdgeView edges = result.edges.view();
  Node first_hub = result.first_hub;
  result.non_hub_bases = Buffer<Index>(select<Index>(
      context, fetch(context, edges.offsets + first_hub), kDType<Index>,
      PS_LAMBDA(Index e) { return edges.heads[e] < first_hub && e + 1 < edges.offsets[edges.tails[e] + 1]; },
      PS_LAMBDA(Index e) { return e; }));
  return result;
}

}  // namespace ps
