// One round of parallel greedy matching (locally dominant edges; Preis, 1999).
//
// Each live edge offers itself to both ends by an atomic maximum: first its weight, and then, where that won,
// its tie key. An edge that wins at both ends is one that the sequential algorithm takes, so it is matched,
// and the edges beside it die.
#pragma once

#include "backend.hpp"
#include "common/graphs/edge_order.hpp"

namespace ps {

template <class Word>
struct Rounds {
  using Source = WeightedEdges<Word>;
  using Rank = typename Source::Rank;
  static constexpr bool kWeighted = Source::kWeighted, kAlone = Warp::kSize == 1;
  // Edges that a lane takes at once. It loads for all before it stores for any, so that the delays overlap.
  static constexpr int kAtOnce = kAlone ? 64 : 4, kStripe = 128;

  struct Edge {
    Node u, v;
    Rank weight;
  };
  struct Few {
    Edge edge[kAtOnce];
    int size;  // the slots from `size` on repeat the last edge
  };

  Source source;
  TieOrder ties;
  Index edges, nodes, segment_length, segments;
  // The live edges, in segments that one warp compacts in place, and how many each has.
  Node *tails, *heads;
  Rank* weights;
  int32_t* live;
  // Per node. A closed node is matched, or has no live edge.
  Rank* best_weight;
  uint64_t* best_key;
  NodeSet closed;
  Index* partners;

  PS_SHARED Edge given(Index e) const { return {source.ends.tails[e], source.ends.heads[e], source.rank(e)}; }
  // An edge's priority: the first part of its sort key.
  PS_SHARED uint64_t priority(Edge edge) const { return kWeighted ? edge.weight : ties.key(edge.u, edge.v); }
  // Segments are interleaved in stripes: the first stripe of each, then the second of each. So when few edges
  // are live, the far end of the buffer is never touched.
  PS_SHARED Index slot(Index segment, uint32_t k) const {
    return (k / kStripe * segments + segment) * min<Index>(segment_length, kStripe) + k % kStripe;
  }

  template <class Step>
  PS_SHARED void each_few(Index segment, Warp warp, bool from_graph, Step step) const {
    int size = from_graph ? min(segment_length, edges - segment * segment_length) : live[segment];
    for (int start = 0; start < size; start += kAtOnce * Warp::kSize) {
      Few few;
      few.size = clamp((size - start - warp.lane + Warp::kSize - 1) / Warp::kSize, 0, kAtOnce);
      Index first = from_graph ? segment * segment_length + start : slot(segment, start);
      PS_UNROLL
      for (int k = 0; k < steps(few); ++k) {
        Index e = first + min(k * Warp::kSize + warp.lane, size - 1 - start);
        few.edge[k] = from_graph ? given(e) : Edge{tails[e], heads[e], kWeighted ? weights[e] : 0};
      }
      step(few);
    }
  }

  // A warp's lanes must all take as many steps.
  PS_SHARED static int steps(const Few& few) { return kAlone ? few.size : kAtOnce; }

  // Raises both ends' `best` to the edge's value, where bids(k, end).
  template <class T, class Bids, class Value>
  PS_SHARED static void raise_ends(T* best, const Few& few, Bids bids, Value value_of) {
    if constexpr (kAlone) {
      // The few bids are gathered without a branch, since a CPU cannot predict which they are.
      int chosen[2 * kAtOnce], count = 0;
      for (int k = 0; k < few.size; ++k) {
        chosen[count] = 2 * k;
        count += bids(k, few.edge[k].u);
        chosen[count] = 2 * k + 1;
        count += bids(k, few.edge[k].v);
      }
      while (count--) {
        const Edge& edge = few.edge[chosen[count] / 2];
        T* at = best + *choose(chosen[count] % 2, &edge.v, &edge.u);
        atomic_max(at, atomic_load(at), value_of(edge));
      }
    } else {
      T value[kAtOnce], seen[kAtOnce][2];
      PS_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        bool at_u = bids(k, few.edge[k].u), at_v = bids(k, few.edge[k].v);
        value[k] = at_u | at_v ? value_of(few.edge[k]) : 0;
        seen[k][0] = at_u ? best[few.edge[k].u] : kMax<T>;
        seen[k][1] = at_v ? best[few.edge[k].v] : kMax<T>;
      }
      PS_UNROLL
      for (int k = 0; k < kAtOnce; ++k) {
        atomic_max(best + few.edge[k].u, seen[k][0], value[k]),
            atomic_max(best + few.edge[k].v, seen[k][1], value[k]);
      }
    }
  }

  // Offers the edges whose bit is set in `alive`. A CPU thread has only live ones.
  PS_SHARED void offer(const Few& few, uint32_t alive) const {
    auto offer_to = [&](auto* best) {
      using T = std::remove_pointer_t<decltype(best)>;
      raise_ends(
          best, few,
          [&](int k, Node end) -> bool {
            return kAlone ? atomic_load(best + end) < T(priority(few.edge[k])) : alive >> k & 1;
          },
          [&](Edge edge) { return T(priority(edge)); });
    };
    kWeighted ? offer_to(best_weight) : offer_to(best_key);
  }

  PS_SHARED void offer_all(Index segment, Warp warp, bool from_graph) const {
    each_few(segment, warp, from_graph,
             [&](const Few& few) { offer(few, kAlone ? 0 : bits_below(few.size)); });
  }

  PS_SHARED void break_ties(Index segment, Warp warp, bool from_graph) const {
    each_few(segment, warp, from_graph, [&](const Few& few) {
      raise_ends(
          best_key, few,
          [&](int k, Node end) { return (k < few.size) & (best_weight[end] == few.edge[k].weight); },
          [&](Edge edge) { return ties.key(edge.u, edge.v); });
    });
  }

  // Keeps a segment's edges for which is_live(edge), and offers them.
  template <class IsLive>
  PS_SHARED void prune_and_offer(Index segment, Warp warp, bool from_graph, IsLive is_live) const {
    int count = 0;
    each_few(segment, warp, from_graph, [&](Few& few) {
      uint32_t alive = 0;
      if constexpr (kAlone) {
        int kept = 0;
        for (int k = 0; k < few.size; ++k) {
          Edge edge = few.edge[k];
          few.edge[kept] = edge;
          kept += is_live(edge);
        }
        few.size = kept;
      } else {
        PS_UNROLL
        for (int k = 0; k < kAtOnce; ++k) alive |= uint32_t((k < few.size) & is_live(few.edge[k])) << k;
      }
      PS_UNROLL
      for (int k = 0; k < steps(few); ++k) {
        bool kept = kAlone || alive >> k & 1;
        uint32_t survivors = warp.ballot(kept);
        Index at = slot(segment, count + popcount(survivors & bits_below(warp.lane)));
        count += popcount(survivors);
        if (!kept) continue;
        tails[at] = few.edge[k].u;
        heads[at] = few.edge[k].v;
        if constexpr (kWeighted) weights[at] = few.edge[k].weight;
      }
      offer(few, alive);
    });
    if (warp.lane == 0) live[segment] = count;
  }

  PS_SHARED bool is_open(Edge edge) const { return !closed.has(edge.u) & !closed.has(edge.v); }

  // True if u closes. Equal keys at both ends name one edge, since each end decodes the other from it.
  PS_SHARED bool accept(Node u) const {
    uint64_t key = best_key[u];
    if (!kAlone && !key) return true;
    Node v = ties.other_end(u, key) & -Node(key != 0);
    bool matched = (best_key[v] == key) & (key != 0);
    if (kAlone || matched) partners[u] = Index{v} | (Index{matched} - 1);
    return matched | !key;
  }

  PS_SHARED bool forget(Node u) const {
    best_key[u] = 0;
    if constexpr (kWeighted) best_weight[u] = 0;
    return false;
  }

  // Calls visit(u) for the open nodes of one word of `closed`, and closes those for which it is true.
  template <class Lanes, class Visit>
  PS_SHARED void each_open(Index word, Lanes warp, Visit visit) const {
    uint32_t open = ~closed.words[word], closing = 0;
    if (word == nodes / 32) open &= bits_below(nodes % 32);
    if (!open) return;
    if constexpr (Lanes::kSize == 32) {
      closing = warp.ballot((open >> warp.lane & 1) && visit(word * 32 + warp.lane));
    } else {
      for (; open; open &= open - 1)
        closing |= uint32_t(visit(word * 32 + lowest_bit(open))) << lowest_bit(open);
    }
    if (warp.lane == 0 && closing) closed.words[word] |= closing;
  }
};

}  // namespace ps
