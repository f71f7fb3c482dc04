// What is built on the common neighbours of two nodes: scores for pairs, and truss numbers.
#include "backend.hpp"
#include "common/graphs/graph.hpp"

namespace ps {
namespace {

constexpr Index kPairCost = 256, kLookAhead = 4;

struct CsrAdjacency {
  const Index *offsets, *edge_ids;
  const Node* neighbors;

  static CsrAdjacency of(const Adjacency& lists) {
    return {lists.offsets.get(), lists.edge_ids.get(), lists.neighbors.get()};
  }

  PS_SHARED Index degree(Node u) const { return offsets[u + 1] - offsets[u]; }

  // Reading a list misses the cache twice: for its offset, and then for its nodes. So the offset of node
  // `later` is fetched first, and the list of node `soon`, whose offset an earlier call fetched.
  PS_SHARED void prefetch_for(uint64_t soon, uint64_t later, uint64_t nodes) const {
    prefetch(neighbors + offsets[min(soon, nodes)]);
    prefetch(offsets + min(later, nodes));
  }

  // Searches the longer list for each wanted entry i of the shorter, so that a hub costs only its logarithm.
  // Calls found(i, j) where it is entry j there.
  template <class Wanted, class Found>
  PS_SHARED void each_common(Node u, Node v, Warp warp, Wanted wanted, Found found) const {
    bool swap = degree(u) > degree(v);
    Node few = swap ? v : u, many = swap ? u : v;
    Index j = offsets[many], end = offsets[many + 1];
    if (Warp::kSize == 1 && degree(many) < 8 * degree(few)) {
      // CsrAdjacency of like lengths are merged, which has no branch to mispredict but that of a match.
      for (Index i = offsets[few]; i < offsets[few + 1] && j < end;) {
        Node x = neighbors[i], y = neighbors[j];
        if (x == y && wanted(i)) found(i, j);
        i += opaque<Index>(x <= y);
        j += opaque<Index>(y <= x);
      }
      return;
    }
    for (Index i = offsets[few] + warp.lane; i < offsets[few + 1] && j < end; i += Warp::kSize) {
      if (!wanted(i)) continue;
      Node w = neighbors[i];
      j = gallop(j, end, [&](Index k) { return neighbors[k] < w; });
      if (j < end && neighbors[j] == w) found(i, j);
    }
  }
};

template <class Score>
Array score_pairs(Context& context, CsrAdjacency lists, uint64_t nodes, const Array& u, const Array& v,
                  const Score* scores) {
  Buffer<Score> result = context.make<Score>(u.size);
  Score* sums = result.get();
  const Index *first = u.as<Index>(), *second = v.as<Index>(), last = u.size - 1;
  // Pairs of hubs make shorter tasks, so that threads share them and Ctrl-C is heard.
  Index samples = Warp::kSize == 1 ? min(u.size, kPairCost) : 0, step = u.size / max<Index>(samples, 1);
  Index dearest = reduce(
      context, samples, kPairCost, Max{}, PS_LAMBDA(Index k)->Index {
        uint64_t x = first[k * step], y = second[k * step];
        return x < nodes && y < nodes ? min(lists.degree(x), lists.degree(y)) : 0;
      });
  for_each_warp(
      context, u.size,
      PS_LAMBDA(Index k, Warp warp) {
        Index soon = min(k + kLookAhead, last), later = min(k + 2 * kLookAhead, last);
        lists.prefetch_for(first[soon], first[later], nodes),
            lists.prefetch_for(second[soon], second[later], nodes);
        uint64_t x = first[k], y = second[k];
        Score sum = 0;
        if (x < nodes && y < nodes) {
          lists.each_common(
              x, y, warp, [](Index) { return true; },
              [&](Index i, Index) { sum += scores ? scores[lists.neighbors[i]] : 1; });
        }
        sum = warp.reduce(sum, Sum{});
        if (warp.lane == 0) sums[k] = sum;
      },
      dearest);
  return result;
}

// Peels edges in order of their support, many at a time (Kabir and Madduri's PKT, 2017). Edges join one queue
// as their support falls to the current level, and an edge's slot in it tells whether it was removed in an
// earlier round, is being removed in this one, or is still there.
struct Peeling {
  EdgeView edges;
  CsrAdjacency lists;
  Index *support, *queue, *queue_slot, *queued, *truss;

  PS_SHARED void enqueue(Index e, Index level) const {
    Index slot = atomic_add(queued, 1);
    queue[slot] = e;
    truss[e] = level + 2;
    atomic_store(queue_slot + e, slot);
  }

  // Removes queue[slot], in a round that removes the queue up to `end`.
  PS_SHARED void remove(Index slot, Index end, Index level, Warp warp) const {
    Index e = queue[slot];
    if (support[e] == 0) return;
    auto slot_of = [&](Index entry) { return atomic_load(queue_slot + lists.edge_ids[entry]); };
    // A triangle is taken apart by whichever of its edges is first in the queue.
    lists.each_common(
        edges.tails[e], edges.heads[e], warp, [&](Index i) { return slot_of(i) > slot; },
        [&](Index i, Index j) {
          if (slot_of(j) < slot) return;
          for (Index entry : {i, j}) {
            Index side = lists.edge_ids[entry];
            if (slot_of(entry) >= end && atomic_add(support + side, -1) == level + 1) enqueue(side, level);
          }
        });
  }
};

// Drops the entries of edges that are gone, so that later searches are shorter.
Adjacency without_removed(Context& context, const Adjacency& old, const Index* queue_slot) {
  CsrAdjacency from = CsrAdjacency::of(old);
  Index kept;
  Buffer<Index> moved = offsets_of(
      context, old.neighbors.size, kept,
      PS_LAMBDA(Index i) { return queue_slot[from.edge_ids[i]] == kMax<Index>; });
  const Index* slots = moved.get();
  Adjacency result{tabulate<Index>(
                       context, old.offsets.size, PS_LAMBDA(Index u) { return slots[from.offsets[u]]; }),
                   context.make<Index>(kept), context.make<Node>(kept)};
  Index* edge_ids = result.edge_ids.get();
  Node* neighbors = result.neighbors.get();
  for_each(
      context, old.neighbors.size, PS_LAMBDA(Index i) {
        if (slots[i + 1] > slots[i]) {
          edge_ids[slots[i]] = from.edge_ids[i];
          neighbors[slots[i]] = from.neighbors[i];
        }
      });
  return result;
}

}  // namespace

Array common_neighbors(Context& context, const Adjacency& adjacency, const Array& u, const Array& v,
                       const Array& scores) {
  Index nodes = adjacency.offsets.size - 1;
  require(u.size == v.size && (!scores.present || scores.size == nodes), "the arrays differ in size");
  if (scores.present)
    return score_pairs(context, CsrAdjacency::of(adjacency), nodes, u, v, scores.as<double>());
  return score_pairs<Index>(context, CsrAdjacency::of(adjacency), nodes, u, v, nullptr);
}

Array truss_numbers(Context& context, const Graph& graph, const Adjacency& all, const Array& support) {
  Index size = graph.edges.size;
  require(support.size == size, "the support is not that of this graph");
  Buffer<Index> queue = context.make<Index>(size), truss = context.make<Index>(size),
                queued = zeros<Index>(context, 1),
                queue_slot = tabulate<Index>(context, size, PS_LAMBDA(Index) { return kMax<Index>; });
  Adjacency adjacency = all;
  Peeling peel{graph.edges.view(), CsrAdjacency::of(all), support.as<Index>(), queue.get(),
               queue_slot.get(),   queued.get(),          truss.get()};

  for (Index begin = 0; begin < size;) {
    if (2 * (size - begin) < adjacency.neighbors.size * 3 / 4) {
      adjacency = without_removed(context, adjacency, peel.queue_slot);
      peel.lists = CsrAdjacency::of(adjacency);
    }
    // An edge is on the lists of both its ends. Only the entry on its tail's list puts it in the queue.
    Index entries = adjacency.neighbors.size;
    Index level = reduce(
        context, entries, kMax<Index>, Min{}, PS_LAMBDA(Index i) {
          Index e = peel.lists.edge_ids[i];
          return peel.queue_slot[e] == kMax<Index> ? peel.support[e] : kMax<Index>;
        });
    for_each(
        context, entries, PS_LAMBDA(Index i) {
          Index e = peel.lists.edge_ids[i];
          if (peel.support[e] == level && peel.lists.neighbors[i] == peel.edges.heads[e] &&
              peel.queue_slot[e] == kMax<Index>) {
            peel.enqueue(e, level);
          }
        });
    for (Index end; (end = fetch(context, peel.queued)) > begin; begin = end) {
      if (end == size) return truss;
      for_each_warp(
          context, end - begin, PS_LAMBDA(Index k, Warp warp) { peel.remove(begin + k, end, level, warp); },
          4 * kPairCost);
    }
  }
  return truss;
}

}  // namespace ps
