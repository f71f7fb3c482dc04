// The kernels that find similar rows. A Search is built once, and then asked about one range of rows after
// another, which leaves Python room to report progress and to hear Ctrl-C.
#pragma once

#include <tuple>

#include "common/graphs/graph.hpp"
#include "common/row_product.hpp"

namespace ps {

// The numbers are those of pysetops.similarity.Measure.
enum class Measure : int { Jaccard, Containment, Cosine, Dot };

// Rows of distinct int32 or int64 keys from 0, ascending. The values are absent, or float64.
struct SparseRows {
  Array keys, offsets, values;
};

struct SearchSide {
  SparseMatrix matrix;
  // With values: each row's sum of squares as it is held, and what a held value of 1 stands for.
  Buffer<double> squares, units;
  // With prefixes: each entry's class, the last class in each row's prefix, and a bound on what follows it.
  Buffer<uint8_t> classes, cuts;
  Buffer<double> rests;
};

struct Search {
  Measure measure;
  double threshold;
  SearchSide left, right;
  SparseMatrix postings;  // for each key, the right rows that have it
  Buffer<float> scales;   // of each right row, for a Gate
  // For links: a key weighs by the length of its posting list.
  Buffer<double> weight_by_length;
  // With prefixes, what those of a match share at least: a count of keys, or with values a cosine.
  double prefix_overlap = 0;
  bool skips_self = false, skips_own_keys = false, is_triangular = false;

  bool is_weighted() const { return postings.values.present || weight_by_length.present; }
};

// Without keys in `b`, `a` is searched for in itself; with `is_triangular`, each row among the later ones.
Search index_rows(Context&, const SparseRows& a, const SparseRows& b, Index vocabulary, Measure,
                  double threshold, bool is_triangular);
// Rows are neighbour lists. `weight_by_degree` is absent, or has a float64 from 0 to below 2 for each degree.
Search index_links(Context&, const Adjacency&, Measure, const Array& weight_by_degree);

// Writes the k best matches of each of `rows`, followed by -1 and NaN where there are fewer.
void best_matches(Context&, const Search&, const Array& rows, Index k, const Array& indices,
                  const Array& scores);
// How many matches the rows from `begin` to `end` have. If at most `room`, also (left, right, scores),
// sorted.
std::tuple<Index, Array, Array, Array> all_matches(Context&, const Search&, Index begin, Index end,
                                                   Index room);

}  // namespace ps
