// The set kernels. Those marked "per back end" are in cpu/ and cuda/; the rest are written once.
#pragma once

#include <tuple>

#include "common/sets/merge_path.hpp"

namespace ps {

struct Request {
  Rule rule;
  OutputMode mode;
  bool descending = false, check_order = false;
};

struct MergeResult {
  Index count = 0;
  bool unsorted = false;  // if set, the rest means nothing
  Array keys, left, right, values;
  Array rows;  // of a batch: each row's count for OutputMode::Count, else the rows' offsets

  template <class Word>
  Output<Word> allocate(Context& context, Index size, OutputMode mode, DType key_type,
                        const Array& left_values = {}, const Array& right_values = {}) {
    keys = context.allocate(key_type, size);
    if (mode == OutputMode::Positions) {
      left = context.make<Index>(size);
      right = context.make<Index>(size);
    }
    if (mode >= OutputMode::Products) values = context.allocate(left_values.dtype, size);
    return {keys.as<Word>(),
            left.as<Index>(),
            right.as<Index>(),
            values.data,
            left_values.data,
            right_values.data,
            left_values.dtype.bytes == 8,
            mode};
  }

  void shrink(Context& context) {
    for (Array* array : {&keys, &left, &right, &values}) {
      if (array->present) *array = context.shrink(std::move(*array), count);
    }
  }
};

struct Operands {
  const Array &a, &b, &a_values, &b_values;
};

// One side of a batch, in compressed sparse rows. Pair k uses row `chosen[k]`, or row k; a row outside the
// offsets is empty.
struct CsrArrays {
  Array keys, offsets;
  Index longest;  // no row is longer
  Array chosen;

  Index rows() const { return chosen.present ? chosen.size : offsets.size - 1; }
};

template <class Word>
struct CsrRows {
  Keys<Word> keys;
  const Index *offsets, *chosen;
  Index count;

  static CsrRows of(const CsrArrays& csr, bool descending) {
    return {Keys<Word>::of(csr.keys, descending), csr.offsets.as<Index>(), csr.chosen.as<Index>(),
            csr.offsets.size - 1};
  }
  PS_SHARED Keys<Word> operator[](Index pair) const {
    Index row = chosen ? chosen[pair] : pair;
    if (row < 0 || row >= count) return keys.slice(0, 0);
    Index begin = clamp(offsets[row], 0, keys.size);
    return keys.slice(begin, clamp(offsets[row + 1], begin, keys.size));
  }
};

// Pairs of rows, cut into pieces of at most `length` + 1 keys.
template <class Word>
struct Batch {
  CsrRows<Word> a, b;
  Rule rule;
  Index length, pieces;
  const Index *first_piece = nullptr, *pair_of = nullptr;  // null if each pair is one piece

  PS_SHARED Piece<Word> operator[](Index piece) const {
    Index pair = pair_of ? pair_of[piece] : piece;
    return Piece<Word>::of(a[pair], b[pair], pair_of ? piece - first_piece[pair] : 0, length, rule);
  }
};

// Per back end.
MergeResult merge_lists(Context&, Request, Operands);
Index piece_length(Index mean_pair_length);
template <class Word>
bool count_pieces(Context&, const Batch<Word>&, Index* counts);  // true if it met unsorted keys
template <class Word>
void write_pieces(Context&, const Batch<Word>&, const Index* offsets, Output<Word>);

#define PS_INSTANTIATE_PIECES_OF(Word)                              \
  template bool count_pieces(Context&, const Batch<Word>&, Index*); \
  template void write_pieces(Context&, const Batch<Word>&, const Index*, Output<Word>);
#define PS_INSTANTIATE_PIECES       \
  PS_INSTANTIATE_PIECES_OF(int8_t)  \
  PS_INSTANTIATE_PIECES_OF(int16_t) \
  PS_INSTANTIATE_PIECES_OF(int32_t) \
  PS_INSTANTIATE_PIECES_OF(int64_t)

MergeResult combine(Context&, Request, const Array& a, const Array& b, const Array& a_values,
                    const Array& b_values);
MergeResult combine_rows(Context&, Request, const CsrArrays& a, const CsrArrays& b);
// The `starts` and `runs` of pairings.hpp for the copies in `b` of each key of `a`.
std::tuple<Array, Array> equal_ranges(Context&, const Array& a, const Array& b, bool descending,
                                      bool assume_sorted);
// The first position of each of `keys`, which need no order, in `sorted`; or -1.
Array locate(Context&, const Array& keys, const Array& sorted);
// Whether each of `keys` is among `members`. Neither needs any order.
Array contains(Context&, const Array& keys, const Array& members);
// The distinct keys, of `more` too if that is present, ascending. All missing keys count as one.
Array unique(Context&, const Array& keys, const Array& more);
// The distinct keys, ascending; with `with_inverse`, each key's position among them; and with `with_runs`,
// the first position of each distinct key, and the running sums of their copies, from 0.
using Ranked = std::tuple<Array, Array, Array, Array>;
Ranked rank_keys(Context&, const Array& keys, bool with_inverse, bool with_runs);
// The first position in `among` of each of `keys`, or -1; and that of each key of `among` itself, which may
// be absent if it has no repeats. Neither needs any order. A key whose bool mask is false equals no other.
using Found = std::tuple<Array, Array>;
Found find_first(Context&, const Array& keys, const Array& among, const Array& valid,
                 const Array& among_valid);
// From what find_first gives: the number of pairs, and unless that is above `max_pairs`, their two positions.
// With `keeps_unmatched`, a row without a match is paired with -1.
std::tuple<Index, Array, Array> list_matches(Context&, const Array& first, const Array& own_first,
                                             bool keeps_unmatched, Index max_pairs);

// Integer keys as (words, first word). Bit i is the key whose rank is 64 * first word + i.
using Bitmap = std::tuple<Array, Index>;
Bitmap bitmap_of(Context&, const Array& keys, Index first_word, Index words);
// For keys in any order; its words are absent unless the keys are many, and dense.
Bitmap dense_bitmap(Context&, const Array& keys);
// Whether a bitmap of this many keys would have at most one word for each.
bool are_dense(DType, Index size, Extent<uint64_t> ranks);
// The bitmap of `keys`, and of `more` if that is present, whose ranks have the given extent.
Bitmap bitmap_over(Context&, const Array& keys, const Array& more, Extent<uint64_t> ranks);
// For each key, how many of the bitmap are less.
Array bitmap_ranks(Context&, const Bitmap&, const Array& keys);
Index bitmap_size(Context&, const Bitmap&);
Array bitmap_keys(Context&, const Bitmap&, DType);
Array bitmap_filter(Context&, const Array& keys, const Bitmap&, bool present);
Bitmap bitmap_combine(Context&, int rule, const Bitmap& a, const Bitmap& b, Index first_word, Index words);

}  // namespace ps
