// Work on each row of a batch. Long rows are cut into stretches, so that work is even whatever their lengths.
#include "common/sets/batches.hpp"

#include "backend.hpp"
#include "common/arrays/arrays.hpp"

namespace ps {
namespace {

constexpr Index kStretch = 4096;
// Fewer chosen rows than this are read as they come, which takes less time than looking for repeats among
// them.
constexpr Index kFewRows = 16;
// Longer rows are sorted all together. A CPU thread does not hear Ctrl-C within a row, and a warp's work
// grows with the square of the length.
constexpr Index kLongestSortedAlone = Warp::kSize == 1 ? 1 << 22 : 1024;

// Calls body(number, row, begin, end, warp) on stretches that cover the rows.
template <class Word, class Body>
void for_each_stretch(Context& context, CsrRows<Word> rows, Index count, Index longest, Body body) {
  Index length = grain_or(kStretch), stretches = count;
  Buffer<Index> first_stretch;
  if (longest > length) {
    first_stretch =
        offsets_of(context, count, stretches, PS_LAMBDA(Index k) { return ceil_div(rows[k].size, length); });
  }
  const Index* firsts = first_stretch.get();
  for_each_warp(
      context, stretches,
      PS_LAMBDA(Index stretch, Warp warp) {
        Index k =
            firsts ? bisect<Index>(0, count, [&](Index r) { return firsts[r + 1] <= stretch; }) : stretch;
        Index begin = firsts ? (stretch - firsts[k]) * length : 0;
        Keys<Word> row = rows[k];
        body(k, row, begin, min(begin + length, row.size), warp);
      },
      min(longest, length) / 16 + 16);
}

template <class Word>
RowOrder order_of(Context& context, CsrRows<Word> rows, Index count, Index longest) {
  Buffer<uint32_t> seen = zeros<uint32_t>(context, 1);
  uint32_t* worst = seen.get();
  for_each_stretch(
      context, rows, count, longest,
      PS_LAMBDA(Index, const Keys<Word>& row, Index begin, Index end, Warp warp) {
        if (begin >= end) return;
        Word ties = row.order.is_missing(row[begin]) | row.order.is_missing(row[end - 1]), falls = 0;
        Index first = max<Index>(begin, 1) + warp.lane;
        for (Index i = first; i < end; i += Warp::kSize) ties |= row[i - 1] >= row[i];
        if (!ties) return;
        for (Index i = first; i < end; i += Warp::kSize) falls |= row[i - 1] > row[i];
        atomic_max<uint32_t>(worst, atomic_load(worst),
                             uint32_t(falls ? RowOrder::Unsorted : RowOrder::Repeats));
      });
  return RowOrder(fetch(context, worst));
}

template <class Word>
std::tuple<Array, Array> copy_rows(Context& context, const CsrArrays& csr) {
  auto rows = CsrRows<Word>::of(csr, false);
  Index total;
  Buffer<Index> offsets = offsets_of(context, csr.rows(), total, PS_LAMBDA(Index k) { return rows[k].size; });
  Array result = context.allocate(csr.keys.dtype, total);
  const Index* starts = offsets.get();
  Word* keys = result.as<Word>();
  for_each_stretch(
      context, rows, csr.rows(), csr.longest,
      PS_LAMBDA(Index k, const Keys<Word>& row, Index begin, Index end, Warp warp) {
        Word* to = keys + starts[k];
        for (Index i = begin + warp.lane; i < end; i += Warp::kSize) to[i] = row.bits[i];
      });
  return {result, offsets};
}

// A lane places several keys at once, so that each key of the row is read and encoded once for all of them.
template <class Word>
PS_SHARED void place_by_counting(const Keys<Word>& row, Word* to, Warp warp) {
  constexpr int kOwn = 4;
  int size = int(row.size);
  for (int first = kOwn * warp.lane; first < size; first += kOwn * Warp::kSize) {
    Word keys[kOwn];
    int places[kOwn] = {};
    PS_UNROLL
    for (int k = 0; k < kOwn; ++k) keys[k] = row[min(first + k, size - 1)];
    for (int j = 0; j < size; ++j) {
      Word other = row[j];
      PS_UNROLL
      for (int k = 0; k < kOwn; ++k) places[k] += j < first + k ? other <= keys[k] : other < keys[k];
    }
    PS_UNROLL
    for (int k = 0; k < kOwn; ++k) {
      if (first + k < size) to[min(places[k], size - 1)] = row.bits[first + k];
    }
  }
}

// A CPU has NumPy's vectorised sort. A warp finds each key's place by counting the keys before it.
template <class Word>
Array sort_each_row(Context& context, const CsrArrays& csr) {
  auto rows = CsrRows<Word>::of(csr, false);
  Array result = context.allocate(csr.keys.dtype, csr.keys.size);
  Word* sorted = result.as<Word>();
  [[maybe_unused]] SortFunction sort = Warp::kSize == 1 ? context.numpy_sort(csr.keys.dtype) : nullptr;
  for_each_warp(
      context, csr.rows(),
      PS_LAMBDA(Index k, Warp warp) {
        Keys<Word> row = rows[k];
        Word* to = sorted + (row.bits - rows.keys.bits);
        if (sort) {
          for (Index i = 0; i < row.size; ++i) to[i] = row.bits[i];
          PS_GPU_ELSE(void(), sort(to, row.size, nullptr));
        } else {
          place_by_counting(row, to, warp);
        }
      },
      4 * csr.keys.size / max<Index>(csr.rows(), 1) + 16);
  return result;
}

// Rows that cannot change during the call, as an array of the caller's can.
CsrArrays with_own_choice(Context& context, CsrArrays csr) {
  if (csr.chosen.present) csr.chosen = concatenate(context, csr.chosen);
  return csr;
}

}  // namespace

RowOrder row_order(Context& context, const CsrArrays& csr, bool descending) {
  CsrArrays read = with_own_choice(context, csr);
  if (read.chosen.size > kFewRows) read.chosen = unique(context, read.chosen, {});
  return with_word(csr.keys, [&]<class Word>(Word) {
    return order_of(context, CsrRows<Word>::of(read, descending), read.rows(), csr.longest);
  });
}

std::tuple<Array, Array> take_rows(Context& context, const CsrArrays& csr) {
  return with_word(csr.keys,
                   [&]<class Word>(Word) { return copy_rows<Word>(context, with_own_choice(context, csr)); });
}

Array sort_rows(Context& context, const CsrArrays& csr) {
  require(!csr.chosen.present, "only a whole batch can be sorted");
  if (csr.longest <= grain_or(kLongestSortedAlone))
    return with_word(csr.keys, [&]<class Word>(Word) { return sort_each_row<Word>(context, csr); });
  Array by_key = sort_order(context, csr.keys);
  Array rows = take(context, segment_ids(context, csr.offsets, csr.keys.size), by_key);
  return take(context, csr.keys, take(context, by_key, sort_order(context, rows)));
}

std::tuple<Array, Array, bool> query_rows(Context& context, const CsrArrays& batch, const Terms& all,
                                          const Terms& any, const Terms& none, Index at_least, Index room,
                                          bool descending, bool assume_sorted) {
  Queries queries{batch, all, any, none, at_least, (all.rows.present ? all : any).queries(), descending};
  require(at_least > 0 && (all.rows.present || any.rows.present), "a query needs `all` or `any`");
  CsrArrays used = batch;
  for (Terms* terms : {&queries.all, &queries.any, &queries.none}) {
    if (!terms->rows.present) continue;
    require(terms->queries() == queries.count, "the conditions differ in their number of queries");
    terms->rows = concatenate(context, terms->rows);  // the caller's may change
    used.chosen = used.chosen.present ? concatenate(context, used.chosen, terms->rows) : terms->rows;
  }
  // Only a union gains enough from knowing that its rows are sets to read them for that alone.
  RowOrder order =
      assume_sorted && !any.rows.present ? RowOrder::Repeats : row_order(context, used, descending);
  if (order == RowOrder::Unsorted && !assume_sorted) throw UnsortedError();
  queries.are_sets = order == RowOrder::Sets;
  queries.room = room;
  auto [offsets, keys] = answer_queries(context, queries);
  return {offsets, keys, queries.are_sets};
}

}  // namespace ps
