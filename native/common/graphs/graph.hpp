// The graph kernels.
#pragma once

#include "common/arrays/arrays.hpp"

namespace ps {

using Node = int32_t;

// Each edge once, from its lower node (tail) to its higher (head), sorted.
struct EdgeView {
  const Index* offsets;
  const Node *tails, *heads;
  Index size;

  // The number of an edge, which must exist. No branch depends on the list, so the misses of several searches
  // overlap.
  PS_SHARED Index find(Node tail, Node head) const {
    Index low = offsets[tail];
    for (Index length = offsets[tail + 1] - low; length > 1; length -= length / 2)
      low += length / 2 & -opaque<Index>(heads[low + length / 2] <= head);
    return low;
  }
};

struct Edges {
  Index nodes = 0, size = 0;
  Buffer<Index> offsets;
  Buffer<Node> tails, heads;

  EdgeView view() const { return {offsets.get(), tails.get(), heads.get(), size}; }
};

struct Graph {
  Edges edges;
  Buffer<Node> degrees;
  Array weights;
};

// Each edge from both ends, with its number among the Edges.
struct Adjacency {
  Buffer<Index> offsets, edge_ids;
  Buffer<Node> neighbors;
};

// Two nodes as one sort key.
struct EdgeCode {
  int node_bits;

  explicit EdgeCode(Index nodes) : node_bits(bit_width(max<Index>(nodes, 2) - 1)) {}
  PS_SHARED uint64_t of(Node u, Node v) const { return uint64_t(min(u, v)) << node_bits | max(u, v); }
  PS_SHARED Node tail(uint64_t key) const { return key >> node_bits; }
  PS_SHARED Node head(uint64_t key) const { return key & bits_below(node_bits); }
};

// Drops loops and direction, and reduces the weights of repeats. `weights` is absent, or of a type that
// reduce_runs takes.
Graph build_graph(Context&, const Array& src, const Array& dst, const Array& weights, Index nodes,
                  Reduction duplicates);
Buffer<Index> offsets_of_tails(Context&, const Edges&);
Adjacency build_adjacency(Context&, const Graph&);

// Over the common neighbours of each pair: their number, or the sum of their float64 `scores`.
Array common_neighbors(Context&, const Adjacency&, const Array& u, const Array& v, const Array& scores);
// `support` is the number of triangles on each edge.
Array truss_numbers(Context&, const Graph&, const Adjacency&, const Array& support);
// Each node's partner, or -1. With `as_clusters`, the lower of the node and its partner.
Array greedy_matching(Context&, const Graph&, uint64_t seed, bool as_clusters);

}  // namespace ps
