// The tensor kernels. A trie is one column of keys per level, with the cells in row-major order.
#pragma once

#include <tuple>
#include <vector>

#include "common/array.hpp"

namespace ps {

inline constexpr int kMaxAxes = 64;

// For a shape of one level: the keys of cells that are numbered in row-major order.
Array keys_of_cells(Context&, const Array& cells, const std::vector<Index>& lengths);
// Writes each value at its key's cell of `dense`, which has all cells in that order.
void fill_cells(Context&, const Array& keys, const std::vector<Index>& lengths, const Array& values,
                const Array& dense);

// One-level keys for the cells of `a`, given that cell j of `b` has the key 2 j + 1.
Array rank_cells(Context&, const std::vector<Array>& a, const std::vector<Array>& b);
// From those ranks, the positions in `a` and in `b` of the cells that both have.
std::tuple<Array, Array> shared_cells(Context&, const Array& ranks);

}  // namespace ps
