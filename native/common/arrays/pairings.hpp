// Every pairing of a run of left items with a run of right items, for many such blocks: what a join and a
// broadcast product return. Work is split by the pairs, so one huge block is shared like many small ones.
#pragma once

#include <tuple>

#include "common/array.hpp"

namespace ps {

// One side of the blocks, as (starts, runs, origins). Block k takes run runs[k], which is the items from
// starts[run] to starts[run + 1], and their positions count from origins[k]. Without `starts` each run is one
// item, without `runs` block k takes run k, and without `origins` positions count from 0.
using RunArrays = std::tuple<Array, Array, Array>;

struct Pairings {
  RunArrays left, right;
  Index blocks;
  // Run -1, or an empty one, is the position -1 once, as in an outer join; or else it leaves its block empty.
  bool keeps_unmatched;
};

// As a float, since it may exceed every integer.
double count_pairings(Context&, const Pairings&);
// Where each block's pairs start, and each pair's two positions.
std::tuple<Array, Array, Array> pairing_positions(Context&, const Pairings&);
// For each pair, the bitwise or of its int32 or int64 keys, and the product of its float values.
std::tuple<Array, Array> pairing_products(Context&, const Pairings&, const Array& a, const Array& b,
                                          const Array& a_values, const Array& b_values);

}  // namespace ps
