// A set operation on each pair of rows in two batches. Long pairs are cut into pieces, so that work is even
// whatever the rows' lengths. Pieces are counted first, so that the result is allocated at its exact size.
// Where most of the keys are in long rows that meet short ones, the short are searched for in the long.
#include <optional>

#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/batches.hpp"

namespace ps {
namespace {

// From this ratio of all keys to those that are searched for, searches read less than merges.
constexpr Index kSearchRatio = 48;

// In each pair, the keys of one side are searched for in the other.
template <class Word>
struct SearchedPairs {
  CsrRows<Word> a, b;
  bool keeps_left;  // which must then be the side that is searched for

  PS_SHARED bool left_is_few(Index pair) const { return keeps_left || a[pair].size <= b[pair].size; }
  PS_SHARED Keys<Word> few(Index pair) const { return left_is_few(pair) ? a[pair] : b[pair]; }
  PS_SHARED Keys<Word> many(Index pair) const { return left_is_few(pair) ? b[pair] : a[pair]; }
};

template <class Word>
MergeResult search_batch(Context& context, Request request, DType key_type, SearchedPairs<Word> sides,
                         Index pairs) {
  Index size, kept;
  Buffer<Index> first_key =
      offsets_of(context, pairs, size, PS_LAMBDA(Index k) { return sides.few(k).size; });
  Array pair_array = segment_ids(context, first_key, size);
  const Index *firsts = first_key.get(), *pair_of = pair_array.as<Index>();
  Buffer<Index> found = context.make<Index>(size);
  Index* partners = found.get();
  for_each(
      context, size,
      PS_LAMBDA(Index i) {
        Index k = pair_of[i];
        partners[i] = partner_of(sides.few(k), i - firsts[k], sides.many(k));
      },
      kSearchRatio);
  Buffer<Index> kept_before =
      offsets_of(context, size, kept, PS_LAMBDA(Index i) { return (partners[i] >= 0) != sides.keeps_left; });
  const Index* slots = kept_before.get();
  Rule rule = request.rule;
  if (request.mode == OutputMode::Count) {
    Array counts = tabulate<Index>(
        context, pairs, PS_LAMBDA(Index k) {
          return rule.count_kept(sides.a[k].size, sides.b[k].size, slots[firsts[k + 1]] - slots[firsts[k]]);
        });
    return {.rows = counts};
  }
  MergeResult result{.count = kept, .rows = take(context, kept_before, first_key)};
  Output<Word> output = result.allocate<Word>(context, kept, request.mode, key_type);
  for_each(
      context, size, PS_LAMBDA(Index i) {
        if (slots[i] == slots[i + 1]) return;
        Index k = pair_of[i], own = i - firsts[k];
        bool is_left = sides.left_is_few(k);
        output.put(slots[i], sides.a[k].bits, is_left ? own : partners[i], sides.b[k].bits,
                   is_left ? partners[i] : own);
      });
  return result;
}

// Nothing if the rule or the rows' lengths do not suit searches.
template <class Word>
std::optional<MergeResult> try_searches(Context& context, Request request, CsrArrays a, CsrArrays b) {
  bool counting = request.mode == OutputMode::Count;
  if (max(a.longest, b.longest) < grain_or(kSearchRatio) || (!counting && request.rule.keeps_right()))
    return {};
  if (!a.chosen.present && !b.chosen.present) return {};  // each row is then read once at most
  for (CsrArrays* side : {&a, &b}) {
    if (side->chosen.present) side->chosen = concatenate(context, side->chosen);  // the caller's may change
  }
  SearchedPairs<Word> sides{CsrRows<Word>::of(a, request.descending),
                            CsrRows<Word>::of(b, request.descending), !counting && request.rule.keeps_left()};
  Index ratio = grain_or(kSearchRatio);
  Index spared = reduce(
      context, a.rows(), Index{0}, Sum{},
      PS_LAMBDA(Index k) { return sides.many(k).size - ratio * sides.few(k).size; });
  if (spared <= 0) return {};
  for (const CsrArrays* side : {&a, &b}) {
    if (request.check_order && row_order(context, *side, request.descending) == RowOrder::Unsorted)
      return MergeResult{.unsorted = true};
  }
  return search_batch(context, request, a.keys.dtype, sides, a.rows());
}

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
    if (std::optional<MergeResult> found = try_searches<Word>(context, request, a, b)) return *found;
    return combine_batch(context, request, a.keys.dtype, CsrRows<Word>::of(a, request.descending),
                         CsrRows<Word>::of(b, request.descending), a.rows(), a.longest + b.longest);
  });
}

}  // namespace ps
