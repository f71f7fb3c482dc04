// A set operation on each pair of rows in two batches. Long pairs are cut into pieces, so that work is even
// whatever the rows' lengths. Pieces are counted first, so that the result is allocated at its exact size.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

template <class Word>
MergeResult combine_batch(Context& context, Request request, DType key_type, CsrRows<Word> a, CsrRows<Word> b,
                          Index pairs, Index longest) {
  Index keys = a.keys.size + b.keys.size;
  if (a.chosen || b.chosen) {
    keys = reduce(context, pairs, Index{0}, Sum{}, PS_LAMBDA(Index k) { return a[k].size + b[k].size; });
  }
  Index length = grain_or(piece_length(keys / max<Index>(pairs, 1)));
  Batch<Word> batch{a, b, request.rule, length, pairs};

  Array first_piece, pair_of;
  if (longest > length) {
    first_piece = offsets_of(
        context, pairs, batch.pieces,
        PS_LAMBDA(Index k) { return max<Index>(ceil_div(a[k].size + b[k].size, length), 1); });
    pair_of = segment_ids(context, first_piece, batch.pieces);
    batch.first_piece = first_piece.as<Index>();
    batch.pair_of = pair_of.as<Index>();
  }

  Buffer<Index> counted = context.make<Index>(batch.pieces);
  const Index* counts = counted.get();
  MergeResult result{.unsorted = count_pieces(context, batch, counted.get()) && request.check_order,
                     .rows = counted};
  bool counting = request.mode == OutputMode::Count;
  if (result.unsorted || (counting && !first_piece.present)) return result;

  result.rows = offsets_of(context, batch.pieces, result.count, PS_LAMBDA(Index k) { return counts[k]; });
  const Index *offsets = result.rows.as<Index>(), *first = batch.first_piece;
  if (!counting) {
    write_pieces(context, batch, offsets,
                 result.allocate<Word>(context, result.count, request.mode, key_type));
  }
  if (first) {
    result.rows = tabulate<Index>(
        context, pairs + !counting, PS_LAMBDA(Index k) {
          return counting ? offsets[first[k + 1]] - offsets[first[k]] : offsets[first[k]];
        });
  }
  return result;
}

}  // namespace

MergeResult combine_rows(Context& context, Request request, const CsrArrays& a, const CsrArrays& b) {
  require(a.keys.dtype == b.keys.dtype && request.mode < OutputMode::Products, "unsupported batch operation");
  require(a.rows() >= 0 && a.rows() == b.rows(), "the row counts differ");
  return with_word(a.keys, [&]<class Word>(Word) {
    return combine_batch(context, request, a.keys.dtype, CsrRows<Word>::of(a, request.descending),
                         CsrRows<Word>::of(b, request.descending), a.rows(), a.longest + b.longest);
  });
}

}  // namespace ps
