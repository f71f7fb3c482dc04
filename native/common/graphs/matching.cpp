// Greedy matching: which edges the rounds are given, and when they stop. A few CPU threads skip them.
//
// A graph with many edges a node is matched in phases. The first takes only the best edges, about one a node.
// That matches most nodes, and most other edges are then dropped unread by any round. Random weights end in
// about a dozen rounds. Weights that rise along a path would take a round per pair, so once the rounds have
// wasted as much as a sort costs, the rest is sorted and finished in order.
#include <vector>

#include "common/graphs/matching_round.hpp"

namespace ps {
namespace {

constexpr bool kWarps = Warp::kSize > 1;
// Finishing in order, on the host, costs about as much as this many rounds.
constexpr Index kSortCost = kWarps ? 256 : 12;
// Asking how many edges live makes a GPU wait, so it is asked only now and then.
constexpr int kRoundsAtOnce = kWarps ? 3 : 1;
// After this many rounds few nodes are open, and it pays to pick them out.
constexpr int kCrowdedRounds = 3;
// Phases pay from this many edges in all, and this many a node.
constexpr Index kPhasedEdges = kWarps ? 1 << 22 : 1 << 12, kPhasedDensity = kWarps ? 6 : 2;
// Rounds do more work than sorting, but have no serial step.
constexpr Index kThreadsForRounds = 8;
// What a round and a sort cost however few the edges, in edges. A GPU pays for its launches.
constexpr Index kMinRound = kWarps ? 1 << 18 : 1024, kMinSort = kWarps ? 1 << 14 : 4096;

template <class Word, class Visit>
void visit_open_nodes(Context& context, Rounds<Word> s, Index round, Visit visit) {
  constexpr Index kCost = 64;
  Index words = ceil_div(s.nodes, 32);
  if (!kWarps || (round >= kCrowdedRounds && words >= grain_or(1 << 14))) {
    for_each(context, words, PS_LAMBDA(Index word) { s.each_open(word, OneLane{}, visit); }, kCost);
  } else {
    for_each_warp(
        context, words, PS_LAMBDA(Index word, Warp warp) { s.each_open(word, warp, visit); }, kCost);
  }
}

struct Phase {
  uint64_t min_priority;
  bool is_first;

  // If the first phase takes every edge, its first round has nothing to drop, and reads the graph itself.
  bool takes_all() const { return is_first && min_priority == 0; }
};

template <class Word>
void run_round(Context& context, Rounds<Word> s, Phase phase, Index round) {
  using Edge = typename Rounds<Word>::Edge;
  Index cost = 4 * s.segment_length;
  if (round < (kWarps ? kCrowdedRounds : 1)) {
    clear(context, s.best_key, s.nodes * sizeof(*s.best_key));
    if (s.best_weight) clear(context, s.best_weight, s.nodes * sizeof(*s.best_weight));
  } else {
    visit_open_nodes(context, s, round, PS_LAMBDA(Node u) { return s.forget(u); });
  }

  bool in_place = phase.takes_all() && round == 0, from_graph = round == phase.takes_all();
  if (in_place) {
    for_each_warp(context, s.segments, PS_LAMBDA(Index k, Warp warp) { s.offer_all(k, warp, true); }, cost);
  } else if (round == 0 && phase.min_priority > 0) {
    for_each_warp(
        context, s.segments,
        PS_LAMBDA(Index k, Warp warp) {
          s.prune_and_offer(k, warp, true, [&](Edge edge) {
            return (phase.is_first || s.is_open(edge)) & (s.priority(edge) >= phase.min_priority);
          });
        },
        cost);
  } else {
    for_each_warp(
        context, s.segments,
        PS_LAMBDA(Index k, Warp warp) {
          s.prune_and_offer(k, warp, from_graph, [&](Edge edge) { return s.is_open(edge); });
        },
        cost);
  }
  if (s.best_weight)
    for_each_warp(
        context, s.segments, PS_LAMBDA(Index k, Warp warp) { s.break_ties(k, warp, in_place); }, cost);
  visit_open_nodes(context, s, round, PS_LAMBDA(Node u) { return s.accept(u); });
}

// False if the rounds stopped paying, and left the rest to be matched in order.
template <class Word>
bool run_phase(Context& context, Rounds<Word> s, Phase phase) {
  for (Index round = 0, wasted = 0, before = s.edges;; ++round) {
    run_round(context, s, phase, round);
    if (round == 0 || (round + 1) % kRoundsAtOnce) continue;
    Index remaining = reduce(context, s.segments, Index{0}, Sum{}, PS_LAMBDA(Index k) { return s.live[k]; });
    if (remaining == 0) return true;
    // Rounds that remove this share of the edges will in all cost less than the sort; only others count
    // against them. A round also costs its launch, and a glance at every segment and word of nodes.
    if (remaining > before - before * kRoundsAtOnce / grain_or(kSortCost)) {
      wasted += kRoundsAtOnce * (remaining + s.segments + s.nodes / 32 + grain_or(kMinRound));
    }
    if (2 * wasted > grain_or(kSortCost) * (remaining + s.edges / 8 + grain_or(kMinSort))) return false;
    before = remaining;
  }
}

// The least priority of each phase, from a sample of the edges. Any falling values that end in 0 give the
// same matching.
template <class Word>
std::vector<uint64_t> plan_phases(Context& context, Rounds<Word> s) {
  std::vector<uint64_t> least;
  if (s.edges >= grain_or(kPhasedEdges) && s.edges >= grain_or(kPhasedDensity) * s.nodes) {
    auto sample =
        sample_priorities<uint64_t>(context, s.edges, PS_LAMBDA(Index e) { return s.priority(s.given(e)); });
    // Without weights, a hub's edges come last, so where there are hubs the first edges settle little.
    auto degree_sum = [&](Index tenths) { return uint32_t(~sample[kSampledEdges * tenths / 10] >> 32); };
    bool has_hubs = !s.kWeighted && degree_sum(9) / 2 > degree_sum(1);
    for (Index k = kSampledEdges * s.nodes / s.edges + 1; !has_hubs && k <= kSampledEdges / 2;
         k *= s.kWeighted ? 16 : 2) {
      if (sample[k] > sample.back() && (least.empty() || sample[k] < least.back()))
        least.push_back(sample[k]);
    }
  }
  least.push_back(0);
  return least;
}

// Reopens the nodes that were closed only for lack of live edges, since the next phase brings more.
void close_matched_only(Context& context, Index nodes, NodeSet closed, const Index* partners) {
  for_each_warp(
      context, ceil_div(nodes, 32),
      PS_LAMBDA(Index word, Warp warp) {
        uint32_t matched = 0;
        for (int bit = warp.lane; bit < min<Index>(32, nodes - 32 * word); bit += Warp::kSize)
          matched |= uint32_t(partners[32 * word + bit] >= 0) << bit;
        matched = warp.reduce(matched, Sum{});
        if (warp.lane == 0) closed.words[word] = matched;
      },
      32);
}

// False if the rounds stopped paying, and left the rest to be matched in order.
template <class Word>
bool run_phases(Context& context, const Graph& graph, WeightedEdges<Word> source, TieOrder ties,
                NodeSet closed, Index* partners) {
  using State = Rounds<Word>;
  using Rank = typename State::Rank;
  Index edges = graph.edges.size, nodes = graph.edges.nodes;
  Index length = grain_or(kWarps ? clamp<Index>(edges >> 22, 1, 8) * State::kStripe : 2048),
        segments = ceil_div(edges, length);
  Index slots =
      segments * (length < State::kStripe ? length : ceil_div(length, State::kStripe) * State::kStripe);
  auto ranks = [&](Index size) { return State::kWeighted ? context.make<Rank>(size) : Buffer<Rank>{}; };
  Buffer<Node> tails = context.make<Node>(slots), heads = context.make<Node>(slots),
               live = context.make<Node>(segments);
  Buffer<Rank> weights = ranks(slots), best_weight = ranks(nodes);
  Buffer<uint64_t> best_key = context.make<uint64_t>(nodes);
  State state{source,
              ties,
              edges,
              nodes,
              length,
              segments,
              tails.get(),
              heads.get(),
              weights.get(),
              live.get(),
              best_weight.get(),
              best_key.get(),
              closed,
              partners};

  std::vector<uint64_t> least = plan_phases(context, state);
  for (size_t k = 0; k < least.size(); ++k) {
    bool finished = run_phase(context, state, {least[k], k == 0});
    if (least[k] > 0) close_matched_only(context, nodes, closed, partners);
    if (!finished) return false;
  }
  return true;
}

template <class Word>
void match(Context& context, const Graph& graph, uint64_t seed, Index* partners) {
  WeightedEdges<Word> source{graph.edges.view(), {}};
  if constexpr (WeightedEdges<Word>::kWeighted) source.weights = Keys<Word>::of(graph.weights);
  TieOrder ties(graph.degrees.get(), seed);
  Buffer<uint32_t> closed = zeros<uint32_t>(context, ceil_div(graph.edges.nodes, 32));
  if (parallelism(context) < kThreadsForRounds ||
      !run_phases(context, graph, source, ties, {closed.get()}, partners)) {
    match_in_order(context, graph.edges.nodes, source, ties, {closed.get()}, partners);
  }
}

}  // namespace

Array greedy_matching(Context& context, const Graph& graph, uint64_t seed, bool as_clusters) {
  Buffer<Index> result = tabulate<Index>(context, graph.edges.nodes, PS_LAMBDA(Index) { return Index{-1}; });
  Index* partners = result.get();
  if (graph.edges.size) {
    auto run = !graph.weights.present           ? match<void>
               : graph.weights.dtype.bytes == 4 ? match<int32_t>
                                                : match<int64_t>;
    run(context, graph, seed, partners);
  }
  if (as_clusters) {
    for_each(
        context, result.size,
        PS_LAMBDA(Index u) { partners[u] = partners[u] < 0 ? u : min(partners[u], u); });
  }
  return result;
}

}  // namespace ps
