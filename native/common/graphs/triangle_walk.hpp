// The one walk over all triangles u < v < w. The edge uv is a triangle's base, vw its top and uw its side.
// What is done with the triangles is up to an action, which may define:
//
//   base(uv, count)   `count` triangles have the edge uv as their base
//   top(vw, count)    `count` triangles have the edge vw as their top; called any number of times per edge
//   low(ux, count)    `count` triangles have the tail of the edge ux as their u
//   middle(v, count)  `count` triangles have this v
//   each(uv, uw)      once per triangle
//   sides(ux, ...)    in place of `each` where v is a hub: the edges uw of one quad at once
//   prefetch_for(ux, uy)  a hint that the triangles on a base at about ux, whose list ends at about uy, come
//   soon
#pragma once

#include "backend.hpp"
#include "common/graphs/triangles.hpp"

namespace ps {

struct Action {
  static constexpr bool kBases = false, kTops = false, kNodes = false, kEach = false, kSides = false;
  PS_SHARED void base(Index, uint32_t) const {}
  PS_SHARED void top(Index, uint32_t) const {}
  PS_SHARED void low(Index, uint32_t) const {}
  PS_SHARED void middle(Node, uint64_t) const {}
  PS_SHARED void each(Index, Index) const {}
  PS_SHARED void prefetch_for(Index, Index) const {}
};

template <class A>
PS_SHARED void close_base(const A& action, Index uv, Node v, uint32_t count) {
  if (count) {
    action.base(uv, count);
    action.low(uv, count);
    action.middle(v, count);
  }
}

// Reads one node's list in order. load(j) says up to where `at` can then be asked, from j on.
struct NodeReader {
  const Node* heads;
  Index first;
  int size;

  PS_SHARED NodeReader(const EdgeView& edges, Index begin, Index end)
      : heads(edges.heads + begin), first(begin), size(end - begin) {}
  PS_SHARED NodeReader(const EdgeView& edges, Node v)
      : NodeReader(edges, edges.offsets[v], edges.offsets[v + 1]) {}
  PS_SHARED int load(int /*j*/) const { return size; }
  PS_SHARED Node at(int j, bool /*is_new*/) const { return heads[j]; }
};

// The triangles on the base `uv`, by merging the rest of u's list, which ends at `end`, with v's `list`.
template <class Reader, class A>
PS_SHARED uint32_t walk_non_hub_base(const EdgeView& edges, Index uv, Index end, Reader list,
                                     const A& action) {
  const Node* rest = edges.heads + uv + 1;
  int rest_size = end - uv - 1;
  uint32_t count = 0;
  bool moved = true;
  for (int i = 0, j = 0; i < rest_size && j < list.size;) {
    for (int stop = list.load(j); i < rest_size && j < stop;) {
      Node x = rest[i], y = list.at(j, moved);
      if (x == y) {
        ++count;
        action.top(list.first + j, 1);
        action.each(uv, uv + 1 + i);
      }
      moved = y <= x;
      i += x <= y;
      j += moved;
    }
  }
  close_base(action, uv, edges.heads[uv], count);
  return count;
}

inline constexpr Index kEdgesAhead = 8;

// Reading v's list misses the cache twice: for its offset, and then for its nodes. So both are fetched ahead.
PS_SHARED void prefetch_bases(const EdgeView& edges, Index soon, Index later) {
  prefetch(edges.heads + edges.offsets[edges.heads[min(soon, edges.size - 1)]]);
  prefetch(edges.offsets + edges.heads[min(later, edges.size - 1)]);
}

// A hub's list is spread into a table with an entry per group of 16 nodes. One look-up and one population
// count then test a whole word of another list. The entry's high half, if it has one, says where its tops are
// counted.
template <class A>
using TableEntry = std::conditional_t<A::kTops, uint32_t, uint16_t>;

PS_SHARED int marked(uint32_t word) { return popcount(word & 0xffff); }

// Calls visit(k) for each of `hits`, where it is the k-th node that `word` marks.
template <class Bits, class Visit>
PS_SHARED void each_hit(Bits hits, Bits word, Visit visit) {
  for (; hits; hits &= hits - 1) visit(popcount(word & (hits - 1) & ~hits));
}

// The threads of a `Team` share a task; `kLanes` of them share a base. The team also counts tops close by,
// and passes them on once per task. The table has `groups` + 1 entries, the last for all words beyond it. It
// starts and ends as zeros.
template <class Team, class A>
class HubWalk {
 public:
  using Entry = TableEntry<A>;

  PS_SHARED HubWalk(const OrientedView& graph, const A& action, Team team, Entry* table, uint32_t groups)
      : graph_(graph), action_(action), team_(team), table_(table), groups_(groups) {}

  PS_SHARED uint64_t run(HubTask task) {
    const Base* bases = graph_.bases + task.first_base;
    int k = team_.thread() / Team::kLanes, stride = team_.threads() / Team::kLanes;
    Base next = k < task.bases ? bases[k] : Base{};
    if constexpr (A::kTops) first_top_ = graph_.quad_edges[task.first_quad];
    if constexpr (A::kBases || A::kNodes || A::kEach) hub_ = graph_.first_hub + bases[0].hub();
    spread(task, true);
    team_.sync();
    uint64_t total = 0;
    while (k < task.bases) {
      Base base = next;
      if ((k += stride) < task.bases) next = bases[k];
      team_.look_ahead(graph_, bases + k, task.bases - k, action_);
      total += probe(base);
    }
    if constexpr (A::kNodes) {
      uint64_t of_warp = Warp{}.reduce(total, Sum{});
      if (of_warp && team_.thread() % Warp::kSize == 0) action_.middle(hub_, of_warp);
    }
    team_.sync();
    spread(task, false);
    if constexpr (A::kTops) team_.pass_on_tops(graph_, task, action_);
    return total;
  }

 private:
  PS_SHARED void spread(HubTask task, bool set) {
    for (int k = team_.thread(); k < task.quads; k += team_.threads()) {
      Quad quad = graph_.quads[task.first_quad + k];
      uint32_t position = A::kTops ? graph_.quad_edges[task.first_quad + k] - first_top_ : 0;
      PS_UNROLL
      for (int w = 0; w < 4; ++w) {
        uint32_t word = quad.words[w];
        if (word)
          table_[word >> 16] = set ? Entry(Team::counter_of(4 * k + w, position) << 16 | (word & 0xffff)) : 0;
        position += marked(word);
      }
    }
  }

  PS_SHARED uint32_t probe(Base base) {
    const Quad* quads = graph_.quads + base.first();
    uint32_t count = 0;
    Index uv = A::kEach ? edge_of(base) : 0;
    // From the end, where the words are dense, so that the lanes of a warp have their many hits at the same
    // time.
    PS_GPU_ELSE(_Pragma("unroll 2"), )
    for (int k = base.count() - 1 - team_.thread() % Team::kLanes; k >= 0; k -= Team::kLanes) {
      Quad quad = quads[k];
      uint32_t entries[4];
      PS_UNROLL
      for (int w = 0; w < 4; ++w)
        entries[w] = table_[Team::kWholeTable ? quad.words[w] >> 16 : min(quad.words[w] >> 16, groups_)];
      int hits = popcount(common(quad, entries, 0) | common(quad, entries, 1) << 16) +
                 popcount(common(quad, entries, 2) | common(quad, entries, 3) << 16);
      count += hits;
      if ((A::kTops || A::kEach) && (hits || Team::kCountsWholeWords))
        visit(quad, entries, uv, base.first() + k);
    }
    if constexpr (A::kBases || A::kNodes) {
      uint32_t on_base = team_.sum_over_lanes(count);
      if (on_base && team_.thread() % Team::kLanes == 0) {
        if constexpr (A::kBases) action_.base(A::kEach ? uv : edge_of(base), on_base);
        if constexpr (A::kNodes) action_.low(graph_.quad_edges[base.first()], on_base);
      }
    }
    return count;
  }

  PS_SHARED static uint32_t common(const Quad& quad, const uint32_t (&entries)[4], int w) {
    return quad.words[w] & entries[w] & 0xffff;
  }

  PS_SHARED void visit(const Quad& quad, const uint32_t (&entries)[4], Index uv, Index quad_number) {
    uint64_t all_hits = 0, all_nodes = 0;
    PS_UNROLL
    for (int w = 0; w < 4; ++w) {
      uint32_t hits = common(quad, entries, w);

      if constexpr (A::kTops) team_.count_tops(entries[w], hits, w, first_top_, action_);
      all_hits |= uint64_t{hits} << 16 * w;
      all_nodes |= uint64_t{quad.words[w] & 0xffff} << 16 * w;
    }
    if constexpr (A::kEach) {
      Index first_edge = graph_.quad_edges[quad_number];
      if constexpr (A::kSides) {
        action_.sides(first_edge, all_hits, all_nodes);
      } else {
        each_hit(all_hits, all_nodes, [&](int k) { action_.each(uv, first_edge + k); });
      }
    }
  }

  // The hub is in the base's first quad; the nodes before it there give its position.
  PS_SHARED Index edge_of(Base base) const {
    Quad quad = graph_.quads[base.first()];
    uint32_t group = graph_.group_of(hub_);
    int before = 0;
    PS_UNROLL
    for (uint32_t word : quad.words) {
      before += word >> 16 > group    ? marked(word)
                : word >> 16 == group ? popcount(word & bits_below(hub_ % 16))
                                      : 0;
    }
    return graph_.quad_edges[base.first()] + before;
  }

  const OrientedView& graph_;
  const A& action_;
  Team team_;
  Entry* table_;
  uint32_t groups_;
  Index first_top_ = 0;
  Node hub_ = 0;
};

}  // namespace ps
