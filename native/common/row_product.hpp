// The product of two sparse matrices, a row at a time (Gustavson, 1978). Each key of a left row has a posting
// list, and each posting adds a term to the cell of its column. Each back end's row_accumulator.hpp does the
// adding, and hands the finished cells to an action.
//
// Cells are integers, so that a sum is the same in any order and on any device. A uint32_t counts its terms.
// A uint64_t has a signed sum above its lowest bit, which keeps a sum of 0 apart from a cell without terms.
#pragma once

#include "common/array.hpp"

namespace ps {

// Compressed sparse rows that the library owns. Without `values`, each is 1.
struct SparseView {
  const Index* offsets;
  const int32_t* keys;
  const double* values;
  Index rows;

  PS_SHARED Index length(Index row) const { return offsets[row + 1] - offsets[row]; }

  // The first position from `begin` to `end` whose key is not less than `key`. No branch depends on the keys,
  // so the cache misses of several searches overlap.
  PS_SHARED Index lower_bound(Index begin, Index end, Index key) const {
    Index size = end - begin;
    for (; size > 1; size -= size / 2) begin += size / 2 & -opaque<Index>(keys[begin + size / 2 - 1] < key);
    return begin + (size > 0 && keys[begin] < key);
  }
};

struct SparseMatrix {
  Buffer<Index> offsets;
  Buffer<int32_t> keys;
  Buffer<double> values;

  Index rows() const { return offsets.size - 1; }
  SparseView view() const { return {offsets.get(), keys.get(), values.get(), rows()}; }
};

// A stretch of one posting list, and what its values are multiplied by.
struct Segment {
  Index begin = 0, end = 0;
  double weight = 0;
};

// Values are scaled beforehand, so that no sum reaches 2**62.
PS_SHARED int64_t term(double x, double y) { return int64_t(x * y); }

PS_SHARED int64_t sum_in(uint32_t cell) { return cell; }
PS_SHARED int64_t sum_in(uint64_t cell) { return int64_t(cell) >> 1; }

}  // namespace ps
