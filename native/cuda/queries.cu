// Queries across rows, all at once. A query's candidates are the shortest of its `all` rows, or else the
// union of its `any` rows. A thread per candidate then searches for it in the other rows.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/batches.hpp"

namespace ps {
namespace {

// Where queries have more `all` rows than this, several threads share a candidate.
constexpr Index kSearchesPerThread = 16;

struct Groups {
  const Index* offsets;
  Index size;

  PS_SHARED Index begin(Index group) const { return offsets ? offsets[group] : group ? size : 0; }
};

// Unites the rows of each group two by two, until each group is one row.
CsrArrays unite_groups(Context& context, CsrArrays batch, Array offsets, Index count, bool descending) {
  for (Index pairs = -1; pairs != count;) {
    Groups groups{offsets.as<Index>(), batch.rows()};
    Buffer<Index> halved = offsets_of(
        context, count, pairs,
        PS_LAMBDA(Index k) { return max<Index>(ceil_div(groups.begin(k + 1) - groups.begin(k), 2), 1); });
    const Index *firsts = halved.get(), *chosen = batch.chosen.as<Index>();
    CsrArrays sides[2] = {batch, batch};
    for (int side = 0; side < 2; ++side) {
      sides[side].chosen = tabulate<Index>(
          context, pairs, PS_LAMBDA(Index pair)->Index {
            Index k = bisect<Index>(0, count, [&](Index group) { return firsts[group + 1] <= pair; });
            Index at = groups.begin(k) + 2 * (pair - firsts[k]) + side;
            return at >= groups.begin(k + 1) ? -1 : chosen ? chosen[at] : at;
          });
    }
    MergeResult merged = combine_rows(context, {Rule{7}, OutputMode::Keys, descending}, sides[0], sides[1]);
    batch = {merged.keys, merged.rows, min(2 * batch.longest, merged.keys.size)};
    offsets = halved;
  }
  return batch;
}

// The union of each query's `any` rows, or nothing for a query that has `all` rows.
CsrArrays unite_any(Context& context, const Queries& queries) {
  CsrArrays batch = queries.batch;
  batch.chosen = queries.any.rows;
  Index count = queries.count;
  if (queries.all.rows.present) {
    Groups all{queries.all.offsets.as<Index>(), queries.all.rows.size};
    Groups any{queries.any.offsets.as<Index>(), queries.any.rows.size};
    const Index* rows = queries.any.rows.as<Index>();
    batch.chosen = tabulate<Index>(
        context, any.size, PS_LAMBDA(Index term)->Index {
          Index k = bisect<Index>(0, count - 1, [&](Index query) { return any.begin(query + 1) <= term; });
          return all.begin(k) < all.begin(k + 1) ? -1 : rows[term];
        });
  }
  if (count != 1 || !queries.are_sets || queries.descending)
    return unite_groups(context, batch, queries.any.offsets, count, queries.descending);
  Array keys = unique(context, std::get<0>(take_rows(context, batch)), {});
  Index size = keys.size;
  return {keys, tabulate<Index>(context, 2, PS_LAMBDA(Index k) { return k * size; }), size};
}

template <class Word>
struct Candidates {
  TermRows<Word> all, any, none;
  CsrRows<Word> unions;
  const Index *shortest, *starts;
  Index queries, at_least;

  PS_SHARED Keys<Word> of(Index query) const {
    return shortest[query] < 0 ? unions[query] : all.rows[shortest[query]];
  }
  PS_SHARED Index query_at(Index place) const {
    return bisect<Index>(0, queries - 1, [&](Index query) { return starts[query + 1] <= place; });
  }

  // Of every `step`-th `all` row from `first` on; and if that is 0, of the other conditions too.
  PS_SHARED bool fails(Index place, Index first, Index step) const {
    Index query = query_at(place), i = place - starts[query];
    Keys<Word> own = of(query);
    for (Index term = all.begin(query) + first; term < all.begin(query + 1); term += step) {
      if (term != shortest[query] && partner_of(own, i, all.rows[term]) < 0) return true;
    }
    if (first > 0) return false;
    Index needed = any.present && (shortest[query] >= 0 || at_least > 1) ? at_least : 0;
    for (Index term = any.begin(query); needed && term < any.begin(query + 1); ++term)
      needed -= partner_of(own, i, any.rows[term]) >= 0;
    for (Index term = none.begin(query); !needed && term < none.begin(query + 1); ++term)
      needed = partner_of(own, i, none.rows[term]) >= 0;
    return needed;
  }
};

// Each query's term with the shortest row, or -1. Among floats it is the first, whose zeros give their sign.
template <class Word>
Buffer<Index> shortest_terms(Context& context, TermRows<Word> all, Index count) {
  Buffer<Index> result = context.make<Index>(count);
  Index* shortest = result.get();
  for_each_warp(
      context, count,
      PS_LAMBDA(Index query, Warp warp) {
        Index begin = all.begin(query), end = all.begin(query + 1), least = kMax<Index>, found = -1;
        if (all.rows.keys.order.infinity) end = min(end, begin + 1);
        for (Index term = begin + warp.lane; term < end; term += Warp::kSize) {
          if (all.rows[term].size >= least) continue;
          least = all.rows[term].size;
          found = term;
        }
        found = warp.reduce(least == warp.reduce(least, Min{}) ? found : -1, Max{});
        if (warp.lane == 0) shortest[query] = found;
      },
      /*cost=*/8);
  return result;
}

template <class Word>
std::tuple<Array, Array> filter_candidates(Context& context, const Queries& queries,
                                           const CsrArrays& unions) {
  Index count = queries.count, size, total;
  auto all = TermRows<Word>::of(queries, queries.all);
  Buffer<Index> shortest = shortest_terms(context, all, count);
  Candidates<Word> candidates{all,
                              TermRows<Word>::of(queries, queries.any),
                              TermRows<Word>::of(queries, queries.none),
                              CsrRows<Word>::of(unions, queries.descending),
                              shortest.get(),
                              nullptr,
                              count,
                              queries.at_least};
  Buffer<Index> starts =
      offsets_of(context, count, size, PS_LAMBDA(Index k) { return candidates.of(k).size; });
  candidates.starts = starts.get();

  Buffer<bool> flags = zeros<bool>(context, size);
  bool* has_failed = flags.get();
  Index sharers = max<Index>(all.size / max<Index>(count, 1) / grain_or(kSearchesPerThread), 1);
  for_each(
      context, size * sharers, PS_LAMBDA(Index k) {
        Index place = k % size;
        if (!has_failed[place] && candidates.fails(place, k / size, sharers)) has_failed[place] = true;
      });
  Buffer<Index> hits_before =
      offsets_of(context, size, total, PS_LAMBDA(Index place) { return !has_failed[place]; });
  Array offsets = take(context, hits_before, starts);
  if (total > queries.room) return {offsets, {}};

  Array result = context.allocate(queries.batch.keys.dtype, total);
  Word* keys = result.as<Word>();
  const Index* slots = hits_before.get();
  for_each(
      context, size, PS_LAMBDA(Index place) {
        if (has_failed[place]) return;
        Index query = candidates.query_at(place);
        keys[slots[place]] = candidates.of(query).bits[place - candidates.starts[query]];
      });
  return {offsets, result};
}

}  // namespace

std::tuple<Array, Array> answer_queries(Context& context, const Queries& queries) {
  CsrArrays unions = queries.any.rows.present ? unite_any(context, queries) : CsrArrays{queries.batch.keys};
  if (!queries.all.rows.present && !queries.none.rows.present && queries.at_least == 1)
    return {unions.offsets, unions.keys.size <= queries.room ? unions.keys : Array{}};
  return with_word(queries.batch.keys,
                   [&]<class Word>(Word) { return filter_candidates<Word>(context, queries, unions); });
}

}  // namespace ps
