// Queries across many short rows, in a fixed number of passes. A tree of merges has less work to do, but each
// of its levels is a call from Python, and on a GPU a round trip. Every row is taken to be as long as the
// longest.
#include "backend.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// The tree of merges is quicker beyond this many keys, or if the rows are this many times longer than they
// are many.
constexpr Index kMaxKeys = Warp::kSize == 1 ? 1 << 13 : 1 << 25, kLengthPerRow = 1 << 15;

// Whether fails(row, begin, end) holds for any run of positions in any row.
template <class Word, class Fails>
bool any_run_fails(Context& context, CsrRows<Word> rows, Index count, Index longest, Fails fails) {
  Index length = grain_or(kSerialRun), runs = ceil_div(longest, length);
  return reduce(
      context, count * runs, 0, Max{}, PS_LAMBDA(Index k)->int {
        Index begin = k % runs * length;
        return fails(rows[k / runs], begin, min(begin + length, longest));
      });
}

// Each key of the first row is searched for in all rows.
template <class Word>
Array intersect_short(Context& context, DType dtype, CsrRows<Word> rows, Index count, Index longest) {
  Buffer<bool> flags = zeros<bool>(context, longest);
  bool* is_absent = flags.get();
  bool unsorted = any_run_fails(
      context, rows, count, longest, PS_LAMBDA(const Keys<Word>& row, Index begin, Index end) {
        Keys<Word> first = rows[0];
        bool falls = false;
        for (Index i = begin; i < end; ++i) falls |= row.falls_at(i);
        for (Index i = begin, at = 0; i < min(end, first.size); ++i) {
          Word key = first[i];
          auto is_less = [&](Index j) { return row[j] < key; };
          at = i == begin ? bisect<Index>(0, row.size, is_less) : gallop(at, row.size, is_less);
          Index partner = at + copies_before(first, i, key);
          if (partner >= row.size || row[partner] != key || (count > 1 && row.order.is_missing(key)))
            atomic_store(is_absent + i, true);
        }
        return falls;
      });
  if (unsorted) return {};
  return select<Word>(
      context, longest, dtype, PS_LAMBDA(Index i)->bool { return i < rows[0].size && !is_absent[i]; },
      PS_LAMBDA(Index i) { return item_or_zero(rows[0].bits, i, i < rows[0].size); });
}

template <class Word>
bool has_ties(Context& context, CsrRows<Word> rows, Index count, Index longest) {
  return any_run_fails(
      context, rows, count, longest, PS_LAMBDA(const Keys<Word>& row, Index begin, Index end) {
        end = min(end, row.size);
        Word ties = begin < end && row.order.is_missing(row[end - 1]);
        for (Index i = max<Index>(begin, 1); i < end; ++i) ties |= row[i - 1] >= row[i];
        return ties != 0;
      });
}

template <class Word>
Array gather_short(Context& context, DType dtype, CsrRows<Word> rows, Index count, Index longest) {
  return select<Word>(
      context, count * longest, dtype, PS_LAMBDA(Index k) { return k % longest < rows[k / longest].size; },
      PS_LAMBDA(Index k) {
        Keys<Word> row = rows[k / longest];
        return item_or_zero(row.bits, k % longest, k % longest < row.size);
      });
}

bool are_short(Index count, Index longest) {
  return longest > 0 && longest / kLengthPerRow <= count && count <= grain_or(kMaxKeys) / longest;
}

}  // namespace

Array intersect_short_rows(Context& context, const CsrArrays& csr, bool descending) {
  if (csr.rows() < 1 || !are_short(csr.rows(), csr.longest)) return {};
  return with_word(csr.keys, [&]<class Word>(Word) {
    return intersect_short(context, csr.keys.dtype, CsrRows<Word>::of(csr, descending), csr.rows(),
                           csr.longest);
  });
}

// If no row repeats a key, the union is the distinct keys of them all.
Array union_short_rows(Context& context, const CsrArrays& csr) {
  Index count = csr.rows(), longest = csr.longest;
  return with_word(csr.keys, [&]<class Word>(Word) -> Array {
    auto rows = CsrRows<Word>::of(csr, false);
    if (!are_short(count, longest) || has_ties(context, rows, count, longest)) return {};
    if (!csr.chosen.present) return unique(context, csr.keys, {});
    return unique(context, gather_short(context, csr.keys.dtype, rows, count, longest), {});
  });
}

}  // namespace ps
