// Greedy matching as it is defined: sort the edges, and take each whose ends are free.
//
// Most edges are never sorted. They are taken in phases, the best first, and a phase drops those that earlier
// ones have made useless. The sort runs where the graph is, and the walk over its result on the host, which
// is far quicker at that than a GPU thread.
#include <vector>

#include "backend.hpp"
#include "common/graphs/edge_order.hpp"

namespace ps {
namespace {

constexpr Index kPhasedEdges = 1 << 12, kPhaseGrowth = 3, kPairsAtOnce = 1 << 18;
// Up to this many edges with one prefix are put in order by one thread.
constexpr int kLongestTie = 24;

// An edge's sort key. The larger goes first.
struct Priority {
  uint64_t rank = 0, tie = 0;
  PS_SHARED bool operator>(Priority other) const {
    return rank != other.rank ? rank > other.rank : tie > other.tie;
  }
};

struct alignas(8) Pair {
  Node u, v;
};

template <class Word>
struct Order {
  WeightedEdges<Word> source;
  TieOrder ties;

  PS_SHARED Pair pair(Index e) const { return {source.ends.tails[e], source.ends.heads[e]}; }
  PS_SHARED uint64_t tie(Index e) const { return ties.key(pair(e).u, pair(e).v); }
  PS_SHARED Priority of(Index e) const { return {source.rank(e), tie(e)}; }
  PS_SHARED Priority of(Pair ends) const {
    return {source.kWeighted ? source.rank(source.ends.find(ends.u, ends.v)) : 0, ties.key(ends.u, ends.v)};
  }
  PS_SHARED bool reaches(Index e, Priority least) const {
    uint64_t rank = source.rank(e);
    return rank == least.rank ? !least.tie || tie(e) >= least.tie : rank > least.rank;
  }
};

PS_SHARED Extent<uint64_t> extent_of(uint64_t value) { return {value, value}; }

// A short sort key for a value: the leading bits of its distance from the largest value.
struct Leading {
  uint64_t greatest;
  int bits, dropped;

  Leading(Extent<uint64_t> extent, int room)
      : greatest(extent.high),
        bits(min(bit_width(extent.high - extent.low), room)),
        dropped(bit_width(extent.high - extent.low) - bits) {}
  PS_SHARED uint32_t of(uint64_t value) const { return bits ? (greatest - value) >> dropped : 0; }
};

// Orders each run of equal prefixes. False if one is too long for that.
template <class Word>
bool settle_ties(Context& context, Order<Word> order, const uint32_t* prefixes, Pair* pairs, Index size) {
  Index longest = grain_or(kLongestTie);
  return !reduce(
      context, size - 1, 0, Max{}, PS_LAMBDA(Index first)->int {
        if (prefixes[first] != prefixes[first + 1] || (first && prefixes[first - 1] == prefixes[first]))
          return 0;
        if (first + longest < size && prefixes[first + longest] == prefixes[first]) return 1;
        for (Index k = first + 1, slot; k < size && prefixes[k] == prefixes[first]; ++k) {
          Pair moved = pairs[k];
          Priority priority = order.of(moved);
          for (slot = k; slot > first && priority > order.of(pairs[slot - 1]); --slot)
            pairs[slot] = pairs[slot - 1];
          pairs[slot] = moved;
        }
        return 0;
      });
}

template <class Word>
void sort_by_all_bits(Context& context, Order<Word> order, Array& pair_array) {
  for (bool by_rank : {false, true}) {
    const Pair* pairs = pair_array.as<Pair>();
    Buffer<uint64_t> keys = tabulate<uint64_t>(
        context, pair_array.size, PS_LAMBDA(Index k) {
          return ~(by_rank ? order.of(pairs[k]).rank : order.ties.key(pairs[k].u, pairs[k].v));
        });
    radix_sort(context, keys, pair_array, 0, 64);
  }
}

// The ends of the edges between open nodes whose priority is `least` or more, in order. A short prefix of the
// priority nearly always decides.
template <class Word>
Array sorted_pairs(Context& context, Order<Word> order, NodeSet closed, Priority least) {
  Array chosen = select<Index>(
      context, order.source.ends.size, kDType<Index>,
      PS_LAMBDA(Index e)->bool {
        return order.reaches(e, least) & !closed.has(order.pair(e).u) & !closed.has(order.pair(e).v);
      },
      PS_LAMBDA(Index e) { return e; });
  const Index *edges = chosen.as<Index>(), size = chosen.size;
  int room = min<Index>(bit_width(size) + 9, grain_or(32));
  Leading rank(reduce(
                   context, size, Extent<uint64_t>{}, ExtentUnion{},
                   PS_LAMBDA(Index k) { return extent_of(order.source.rank(edges[k])); }),
               room);
  room -= rank.bits;
  Leading tie(reduce(
                  context, room ? size : 0, Extent<uint64_t>{}, ExtentUnion{},
                  PS_LAMBDA(Index k) { return extent_of(order.tie(edges[k])); }),
              room);

  Buffer<uint32_t> prefix_buffer = context.make<uint32_t>(size);
  Array pair_array = context.make<uint64_t>(size);
  uint32_t* prefixes = prefix_buffer.get();
  Pair* pairs = pair_array.as<Pair>();
  for_each(
      context, size, PS_LAMBDA(Index k) {
        Index e = edges[k];
        prefixes[k] =
            uint64_t{rank.of(order.source.rank(e))} << tie.bits | (tie.bits ? tie.of(order.tie(e)) : 0);
        pairs[k] = order.pair(e);
      });
  chosen = {};
  radix_sort(context, prefix_buffer, pair_array, 0, rank.bits + tie.bits);
  if (size > 1 && !settle_ties(context, order, prefix_buffer.get(), pair_array.as<Pair>(), size)) {
    prefix_buffer = {};
    sort_by_all_bits(context, order, pair_array);
  }
  return pair_array;
}

// Moves the pairs that are taken to the front, and returns their number. It has no branch to mispredict.
Index take_free(Pair* pairs, Index size, NodeSet closed) {
  Index taken = 0;
  for (Index k = 0; k < size; ++k) {
    Pair pair = pairs[taken] = pairs[k];
    uint32_t is_free = opaque<uint32_t>(!closed.has(pair.u) & !closed.has(pair.v));
    closed.words[pair.u >> 5] |= is_free << (pair.u & 31);
    closed.words[pair.v >> 5] |= is_free << (pair.v & 31);
    taken += is_free;
  }
  return taken;
}

void take_in_order(Context& context, const Array& pair_array, Index words, NodeSet closed, Index* partners) {
  std::vector<uint32_t> closed_here(words);
  copy_to_host(context, closed_here.data(), closed.words, words * sizeof(uint32_t));
  Pair* pairs = pair_array.as<Pair>();
  std::vector<Pair> batch(min(pair_array.size, grain_or(kPairsAtOnce)));
  Index taken = 0;
  for (Index begin = 0; begin < pair_array.size; begin += batch.size()) {
    Index size = min<Index>(batch.size(), pair_array.size - begin);
    copy_to_host(context, batch.data(), pairs + begin, size * sizeof(Pair));
    {
      Unlocked unlocked(context);
      size = take_free(batch.data(), size, {closed_here.data()});
      if (begin) context.check_signals();
    }
    copy_from_host(context, pairs + taken, batch.data(), size * sizeof(Pair));
    taken += size;
  }
  copy_from_host(context, closed.words, closed_here.data(), words * sizeof(uint32_t));
  for_each(
      context, taken,
      PS_LAMBDA(Index k) { partners[pairs[k].u] = pairs[k].v, partners[pairs[k].v] = pairs[k].u; },
      /*cost=*/4);
}

// Where each phase ends, from a sample. Any falling priorities that end in the least give the same matching.
template <class Word>
std::vector<Priority> plan_phases(Context& context, Order<Word> order, Index nodes) {
  Index edges = order.source.ends.size;
  std::vector<Priority> least;
  if (edges >= grain_or(kPhasedEdges)) {
    auto sample = sample_priorities<Priority>(context, edges, PS_LAMBDA(Index e) { return order.of(e); });
    // The first phase takes one edge for every two nodes.
    for (Index k = clamp(kSampledEdges * nodes / edges / 2, 1, kSampledEdges / 3); k <= kSampledEdges * 0.6;
         k *= kPhaseGrowth)
      least.push_back(sample[k]);
  }
  least.push_back({});
  return least;
}

}  // namespace

template <class Word>
void match_in_order(Context& context, Index nodes, WeightedEdges<Word> source, TieOrder ties, NodeSet closed,
                    Index* partners) {
  Order<Word> order{source, ties};
  for (Priority least : plan_phases(context, order, nodes))
    take_in_order(context, sorted_pairs(context, order, closed, least), ceil_div(nodes, 32), closed,
                  partners);
}

template void match_in_order(Context&, Index, WeightedEdges<void>, TieOrder, NodeSet, Index*);
template void match_in_order(Context&, Index, WeightedEdges<int32_t>, TieOrder, NodeSet, Index*);
template void match_in_order(Context&, Index, WeightedEdges<int64_t>, TieOrder, NodeSet, Index*);

}  // namespace ps
