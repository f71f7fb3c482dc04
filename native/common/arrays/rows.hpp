// Rows of keys as single words: packed where their ranges allow it, and else hashed.
#pragma once

#include <tuple>
#include <vector>

#include "common/array.hpp"

namespace ps {

inline constexpr int kMaxFields = 64;

// `width` columns of one dtype, row by row.
struct Matrix {
  Array items;
  Index width = 1;

  Index rows() const { return items.size / width; }
};

// Some bits of one column: (rank - low) >> shift, cut to `bits`. Ranks are those of KeyOrder.
//
// The int32 rows (7, -1) and (5, 2) have fields of 2 bits from the ranks of 5 and of -1, and pack to 0b1000
// and 0b0011.
struct Field {
  Matrix matrix;
  Index column;
  uint64_t low, last;  // rank - low is at most `last`
  int shift, bits;
};

// The least and greatest rank in each field's column. Only the matrix and the column of a field are read.
std::vector<std::tuple<uint64_t, uint64_t>> column_extents(Context&, const std::vector<Field>&);
// Each row's fields as one key that orders as they do: int32 if `narrow` and they fit, else int64. Also
// returns the first field that has a key outside its range, or -1.
std::tuple<Array, Index> pack_rows(Context&, const std::vector<Field>&, bool narrow);
// Undoes pack_rows, into the fields' own matrices. Each field must be a whole column.
void unpack_rows(Context&, const Array& keys, const std::vector<Field>&);

// An int64 hash of each row, and of its `earlier` hash, if present. A row with NaN or NaT gets a hash of its
// position and its `side`, since it equals no other.
Array hash_rows(Context&, const Matrix&, const Array& earlier, Index side);
// Whether any row i of `a` differs from row positions[i] of `b`. Position -1 is passed over, and so is a
// row's own position if `a` is `b`.
bool rows_differ(Context&, const Matrix& a, const Matrix& b, const Array& positions);

}  // namespace ps
