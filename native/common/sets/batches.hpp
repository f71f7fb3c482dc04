// The kernels on the rows of one batch: checking, sorting and taking them, and queries across them.
#pragma once

#include "common/sets/sets.hpp"

namespace ps {

// From best to worst. A missing key counts as a repeat.
enum class RowOrder : int { Sets, Repeats, Unsorted };

// The worst order among the chosen rows. Each is read once, however often it is chosen.
RowOrder row_order(Context&, const CsrArrays&, bool descending);
// The chosen rows, as (keys, offsets).
std::tuple<Array, Array> take_rows(Context&, const CsrArrays&);
// The keys, with each row in ascending order.
Array sort_rows(Context&, const CsrArrays&);

// Row numbers for each query. Without `offsets` there is one query; without `rows`, no such condition.
struct Terms {
  Array rows, offsets;

  Index queries() const { return offsets.present ? offsets.size - 1 : 1; }
};

// A key is a hit if it is in every row of `all`, in `at_least` rows of `any`, and in no row of `none`.
// Where rows repeat keys, the answer is defined only for `all` alone, or `any` alone with `at_least` 1: it
// has the fewest or the most copies.
struct Queries {
  CsrArrays batch;
  Terms all, any, none;
  Index at_least, count;
  bool descending;
  bool are_sets;  // known to be, which allows more methods
  Index room;     // the keys are returned if there are no more than this
};

// (offsets, keys, are_sets). A row that the batch lacks is empty.
std::tuple<Array, Array, bool> query_rows(Context&, const CsrArrays& batch, const Terms& all,
                                          const Terms& any, const Terms& none, Index at_least, Index room,
                                          bool descending, bool assume_sorted);
// Per back end: (offsets, keys).
std::tuple<Array, Array> answer_queries(Context&, const Queries&);

template <class Word>
struct TermRows {
  CsrRows<Word> rows;  // by term
  const Index* offsets;
  Index size;
  bool present;

  static TermRows of(const Queries& queries, const Terms& terms) {
    auto rows = CsrRows<Word>::of(queries.batch, queries.descending);
    rows.chosen = terms.rows.as<Index>();
    return {rows, terms.offsets.as<Index>(), terms.rows.size, terms.rows.present};
  }
  // The query's terms end where the next one's begin.
  PS_SHARED Index begin(Index query) const {
    return offsets ? clamp(offsets[query], 0, size) : query ? size : 0;
  }
};

// Where `many` has the partner of key i of `few`, or -1. The n-th copy of a key pairs with its n-th copy.
// `first` is the lower bound of the key in `many`.
template <class Word>
PS_SHARED Index partner_from(Index first, const Keys<Word>& few, Index i, const Keys<Word>& many) {
  Word key = few[i];
  if (first >= many.size) return -1;
  if (i > 0 && few[i - 1] == key) first += copies_before(few, i, key);
  return (first < many.size) & (many[min(first, many.size - 1)] == key) & !few.order.is_missing(key) ? first
                                                                                                     : -1;
}

template <class Word>
PS_SHARED Index partner_of(const Keys<Word>& few, Index i, const Keys<Word>& many) {
  Word key = few[i];
  return partner_from(bisect<Index>(0, many.size, [&](Index k) { return many[k] < key; }), few, i, many);
}

}  // namespace ps
