// The two results of a search: each row's best matches, and all matches in order.
#include "backend.hpp"
#include "common/similarity/scoring.hpp"

namespace ps {

void best_matches(Context& context, const Search& search, const Array& rows, Index k, const Array& indices,
                  const Array& scores) {
  require(k > 0 && indices.size == rows.size * k && scores.size == indices.size,
          "the table has the wrong size");
  if (rows.size == 0) return;
  require(search.left.matrix.rows() > 0, "there are no rows");
  fill_table(context, search, {rows.as<Index>(), rows.size, k, indices.as<Index>(), scores.as<double>()});
  finish(context);
}

std::tuple<Index, Array, Array, Array> all_matches(Context& context, const Search& search, Index begin,
                                                   Index end, Index room) {
  require(0 <= begin && begin < end && end <= search.left.matrix.rows(), "the rows are out of range");
  Index columns = search.right.matrix.rows();
  room = clamp(room, 0, (end - begin) * columns);
  int bits = bit_width(columns);
  Buffer<Index> counter = zeros<Index>(context, 1);
  Buffer<uint64_t> sorted = context.make<uint64_t>(room);
  Array scores = context.make<double>(room);
  fill_list(context, search,
            {begin, end - begin, room, bits, counter.get(), sorted.get(), scores.as<double>()});
  Index total = fetch(context, counter.get());
  if (total > room) return {total, {}, {}, {}};

  sorted = Buffer<uint64_t>(context.shrink(std::move(sorted), total));
  scores = context.shrink(std::move(scores), total);
  radix_sort(context, sorted, scores, 0, bits + bit_width(end - begin - 1));
  const uint64_t* pairs = sorted.get();
  Array left = tabulate<Index>(context, total, PS_LAMBDA(Index i) { return begin + (pairs[i] >> bits); });
  Array right = tabulate<Index>(context, total, PS_LAMBDA(Index i) { return pairs[i] & bits_below(bits); });
  return {total, left, right, scores};
}

}  // namespace ps
