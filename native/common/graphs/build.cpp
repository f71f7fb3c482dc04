// From edge arrays to a simple undirected graph, by one sort.
#include "backend.hpp"
#include "common/graphs/graph.hpp"

namespace ps {
namespace {

// The code of a loop at the highest node that has a code, so it sorts after every edge.
uint64_t dropped_code(EdgeCode code) { return (uint64_t{1} << 2 * code.node_bits) - 1; }

template <class Id>
Buffer<uint64_t> encode_edges(Context& context, const Id* src, const Id* dst, Index size, uint64_t nodes) {
  EdgeCode code(nodes);
  uint64_t dropped = dropped_code(code);
  // The range was checked before, but another thread may have changed the ids since.
  return tabulate<uint64_t>(
      context, size, PS_LAMBDA(Index i) {
        uint64_t u = Index{src[i]}, v = Index{dst[i]};
        return (u != v) & (u < nodes) & (v < nodes) ? code.of(u, v) : dropped;
      });
}

// Keeps the first of each run of equal codes. Returns where the runs start, if asked.
Buffer<Index> keep_distinct(Context& context, const Buffer<uint64_t>& codes, Edges& edges, bool want_starts) {
  EdgeCode code(edges.nodes);
  const uint64_t *sorted = codes.get(), dropped = dropped_code(code);
  ExclusiveScan slots(
      context, codes.size,
      PS_LAMBDA(Index i)->Index { return sorted[i] != dropped && (i == 0 || sorted[i] != sorted[i - 1]); });
  Index size = edges.size = slots.total, given = codes.size;
  edges.tails = context.make<Node>(size);
  edges.heads = context.make<Node>(size);
  Buffer<Index> run_starts = want_starts && size ? context.make<Index>(size + 1) : Buffer<Index>{};
  Node *tails = edges.tails.get(), *heads = edges.heads.get();
  Index* starts = run_starts.get();
  slots.each(PS_LAMBDA(Index i, Index slot, Index first) {
    if (first) {
      tails[slot] = code.tail(sorted[i]);
      heads[slot] = code.head(sorted[i]);
    }
    if (!starts) return;
    if (first) starts[slot] = i;
    if (sorted[i] != dropped && (i + 1 == given || sorted[i + 1] == dropped)) starts[size] = i + 1;
  });
  return run_starts;
}

Buffer<Node> count_degrees(Context& context, const Edges& edges) {
  EdgeView view = edges.view();
  Histogram<Node> arriving(context, edges.nodes, edges.size);
  Counters<Node> counters = arriving.counters();
  for_each(context, edges.size, PS_LAMBDA(Index e) { counters.add(view.heads[e], 1); });
  Buffer<Node> result = arriving.sums();
  Node* degrees = result.get();
  for_each(context, edges.nodes, PS_LAMBDA(Index u) { degrees[u] += view.offsets[u + 1] - view.offsets[u]; });
  return result;
}

}  // namespace

Buffer<Index> offsets_of_tails(Context& context, const Edges& edges) {
  const Node* tails = edges.tails.get();
  return row_starts(context, edges.size, edges.nodes, PS_LAMBDA(Index e) { return tails[e]; });
}

Graph build_graph(Context& context, const Array& src, const Array& dst, const Array& weights, Index nodes,
                  Reduction duplicates) {
  require(src.size == dst.size && (!weights.present || weights.size == src.size),
          "the edge arrays differ in size");
  require(nodes >= 0 && nodes <= kMax<Node>, "too many nodes");
  Graph graph{.edges = {.nodes = nodes}};
  {
    Buffer<uint64_t> codes =
        src.dtype.bytes == 4 ? encode_edges(context, src.as<int32_t>(), dst.as<int32_t>(), src.size, nodes)
                             : encode_edges(context, src.as<int64_t>(), dst.as<int64_t>(), src.size, nodes);
    Array sorted_weights = weights.present ? concatenate(context, weights) : Array{};
    radix_sort(context, codes, sorted_weights, 0, 2 * EdgeCode(nodes).node_bits);
    Buffer<Index> starts = keep_distinct(context, codes, graph.edges, weights.present);
    codes = {};
    if (starts.present) {
      graph.weights = reduce_runs(context, sorted_weights, starts, duplicates);
    } else if (weights.present) {
      graph.weights = context.allocate(weights.dtype, 0);
    }
  }
  graph.edges.offsets = offsets_of_tails(context, graph.edges);
  graph.degrees = count_degrees(context, graph.edges);
  return graph;
}

// A node's list is the edges that end at it, and then those that start at it.
Adjacency build_adjacency(Context& context, const Graph& graph) {
  EdgeView edges = graph.edges.view();
  Index size = graph.edges.size, entries;
  Buffer<uint32_t> heads = tabulate<uint32_t>(context, size, PS_LAMBDA(Index e) { return edges.heads[e]; });
  Array by_head = tabulate<Index>(context, size, PS_LAMBDA(Index e) { return e; });
  radix_sort(context, heads, by_head, 0, EdgeCode(graph.edges.nodes).node_bits);

  const Node* degrees = graph.degrees.get();
  Adjacency result{
      .offsets = offsets_of(context, graph.edges.nodes, entries, PS_LAMBDA(Index u) { return degrees[u]; })};
  result.edge_ids = context.make<Index>(entries);
  result.neighbors = context.make<Node>(entries);
  const uint32_t* sorted_heads = heads.get();
  const Index *offsets = result.offsets.get(), *arriving = by_head.as<Index>();
  Index* edge_ids = result.edge_ids.get();
  Node* neighbors = result.neighbors.get();
  for_each(
      context, size, PS_LAMBDA(Index k) {
        Index lower = k + edges.offsets[sorted_heads[k]];
        edge_ids[lower] = arriving[k];
        neighbors[lower] = edges.tails[arriving[k]];
        Index next = edges.tails[k] + Index{1}, upper = offsets[next] - (edges.offsets[next] - k);
        edge_ids[upper] = k;
        neighbors[upper] = edges.heads[k];
      });
  return result;
}

}  // namespace ps
