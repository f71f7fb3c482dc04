// The form of a graph that triangles are counted on.
//
// Nodes are numbered by rising degree and edges point upward, so no list is longer than sqrt(2 E), and a
// triangle u < v < w is found once: at its base u-v, as a w on both lists. Most triangles of a skewed graph
// have a hub as v. So the hubs on each list are also packed, 16 consecutive nodes to a word, and the bases
// are grouped by their v. A graph without hubs, or with too little work to repay this, is used as it is.
#pragma once

#include "common/graphs/graph.hpp"

namespace ps {

// The high half of a word counts groups of 16 nodes down from the highest; the low half marks nodes in the
// group. A list is padded with empty words to whole quads, which one load fetches.
//
// With 64 nodes, the hubs 33, 35 and 62 make the words 1 << 16 | 0b1010 (nodes 32 to 47) and 1 << 14.
struct alignas(16) Quad {
  uint32_t words[4];
};

// An edge u-v whose v is a hub: the quads of u's list from the one that holds v. Sorts by hub.
struct Base {
  static constexpr int kCountBits = 14, kFirstBits = 30, kHubShift = kCountBits + kFirstBits;
  uint64_t code;

  PS_SHARED static Base of(uint64_t hub, uint64_t first, uint64_t count) {
    return {hub << kHubShift | first << kCountBits | count};
  }
  PS_SHARED uint32_t hub() const { return code >> kHubShift; }
  PS_SHARED uint32_t first() const { return uint32_t(code >> kCountBits) & bits_below(kFirstBits); }
  PS_SHARED uint32_t count() const { return uint32_t(code) & bits_below(kCountBits); }
};

// Some of the bases of one hub, and the quads of the hub's own list.
struct alignas(16) HubTask {
  Index first_base;
  uint32_t first_quad;
  uint16_t bases, quads;
};

// The tasks of higher hubs need smaller tables, since their lists hold only hubs higher still.
struct Tier {
  Index end_task = 0;
  int groups = 0;
};
inline constexpr int kTiers = 3;

struct OrientedView {
  EdgeView edges;
  const Quad* quads;
  const Index* quad_edges;  // the edge to the first node of each quad
  const Base* bases;
  const HubTask* tasks;
  Tier tiers[kTiers];
  Node first_hub, last_group;
  int mean_quads;  // of a base

  PS_SHARED uint32_t group_of(Node v) const { return last_group - v / 16; }
};

struct Oriented {
  Edges edges;
  Buffer<Node> rank, original;  // absent if the nodes keep their numbers
  enum { kShortLists, kMarks, kMerges, kHubs } method = kMerges;
  Buffer<uint32_t> narrow_offsets;  // for a GPU's merges, if they fit: its cache then holds twice as many
  Buffer<Index> non_hub_bases;      // the edges that end below the hubs
  Node first_hub = 0;
  int mean_quads = 0;
  Buffer<Quad> quads;
  Buffer<Index> quad_edges;
  Buffer<uint64_t> bases;
  Buffer<HubTask> tasks;
  Tier tiers[kTiers];

  OrientedView view() const {
    return {edges.view(),     quads.get(),
            quad_edges.get(), reinterpret_cast<const Base*>(bases.get()),
            tasks.get(),      {tiers[0], tiers[1], tiers[2]},
            first_hub,        Node((edges.nodes - 1) / 16),
            mean_quads};
  }
};

// Per back end: the degree from which packing a node pays, how many hubs its tables can hold, and up to how
// many nodes it can walk by marking them.
struct HubLimits {
  Index min_degree, max_hubs, bases_per_task, max_marked_nodes = 0;
};
HubLimits hub_limits(Context&);

Oriented orient(Context&, const Graph&);
Index triangle_count(Context&, const Oriented&);
Array node_triangles(Context&, const Oriented&);
Array clustering(Context&, const Graph&, const Oriented&);
Array edge_triangles(Context&, const Oriented&);
// Three int64 nodes a triangle, ascending, and the triangles in lexicographic order.
Array list_triangles(Context&, const Oriented&);

}  // namespace ps
