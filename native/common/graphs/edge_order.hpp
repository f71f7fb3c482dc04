// The order in which greedy matching takes edges: larger weight, then smaller sum of degrees, then larger
// h(u) xor h(v). Since h is a bijection, no two edges at a node tie, and a node can tell its partner from the
// key.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "backend.hpp"
#include "common/graphs/graph.hpp"
#include "common/keys.hpp"

namespace ps {

// Wellons's lowbias32, and its inverse.
PS_SHARED uint32_t mix(uint32_t x) {
  x = (x ^ x >> 16) * 0x7feb352d;
  x = (x ^ x >> 15) * 0x846ca68b;
  return x ^ x >> 16;
}
PS_SHARED uint32_t unmix(uint32_t x) {
  x = (x ^ x >> 16) * 0x43021123;
  x = (x ^ x >> 15 ^ x >> 30) * 0x1d69e2a5;
  return x ^ x >> 16;
}

struct TieOrder {
  const Node* degrees;
  uint32_t salt;

  TieOrder(const Node* degrees, uint64_t seed)
      : degrees(degrees), salt(mix(uint32_t(seed) ^ mix(seed >> 32))) {}
  PS_SHARED uint32_t hash(Node u) const { return mix(u ^ salt); }
  // An edge with a larger key is taken first. No key is 0, so 0 can stand for no edge.
  PS_SHARED uint64_t key(Node u, Node v) const {
    return uint64_t(~(uint32_t(degrees[u]) + uint32_t(degrees[v]))) << 32 | (hash(u) ^ hash(v));
  }
  PS_SHARED Node other_end(Node u, uint64_t key) const { return unmix(uint32_t(key) ^ hash(u)) ^ salt; }
};

// The graph's edges, with weights as unsigned ranks. `Word` is void without weights.
template <class Word>
struct WeightedEdges {
  static constexpr bool kWeighted = !std::is_void_v<Word>;
  using Bits = std::conditional_t<kWeighted, Word, int32_t>;
  using Rank = std::make_unsigned_t<Bits>;

  EdgeView ends;
  Keys<Bits> weights;

  PS_SHARED Rank rank(Index e) const { return kWeighted ? weights.order.rank(weights.bits[e]) : 0; }
};

// Phases are planned from this many edges, one at random from each equal stretch.
inline constexpr Index kSampledEdges = 512;
// The priority(e) of each sampled edge, from the largest down.
template <class T, class Priority>
std::vector<T> sample_priorities(Context& context, Index edges, Priority priority) {
  Buffer<T> drawn = tabulate<T>(
      context, kSampledEdges,
      PS_LAMBDA(Index k) { return priority((k * edges + mix(k) % edges) / kSampledEdges); });
  std::vector<T> sample(kSampledEdges);
  copy_to_host(context, sample.data(), drawn.data, kSampledEdges * sizeof(T));
  std::sort(sample.begin(), sample.end(), std::greater{});
  return sample;
}

// One bit per node.
struct NodeSet {
  uint32_t* words;
  PS_SHARED bool has(Node u) const { return words[u >> 5] >> (u & 31) & 1; }
};

// Matches the edges between nodes that are not `closed`, one by one in their order.
template <class Word>
void match_in_order(Context&, Index nodes, WeightedEdges<Word>, TieOrder, NodeSet closed, Index* partners);

}  // namespace ps
