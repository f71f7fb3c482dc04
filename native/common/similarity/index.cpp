// Preparing rows for a search: values become fixed point, and the right side is turned into posting lists.
//
// A high threshold allows a prefix filter (Bayardo, Ma and Srikant, 2007). Keys are put in classes, from rare
// to frequent. A row's prefix is its first few classes, and leaves a rest too small to make a match alone.
// Only prefixes are indexed and walked, which drops the long posting lists. They are a little longer than
// they need be, so that rows which share one rare key by chance are turned away before they are compared in
// full.
#include "backend.hpp"
#include "common/similarity/scoring.hpp"

namespace ps {
namespace {

constexpr int kClasses = 256;
// Where a match has less than this share of a row, prefixes spare less than comparing rows in full costs.
constexpr double kMinShare = 0.3;
// The prefixes of a match share this many keys, or the weight of about as many.
constexpr double kPrefixOverlap = 3;

Index row_cost(const SparseMatrix& matrix) { return matrix.keys.size / max<Index>(matrix.rows(), 1) + 8; }

template <class Id>
Buffer<int32_t> own_keys(Context& context, const Array& array, Index vocabulary) {
  const Id* keys = array.as<Id>();
  return tabulate<int32_t>(
      context, array.size, PS_LAMBDA(Index i) { return clamp<Index>(keys[i], 0, vocabulary - 1); });
}

// Each row is scaled by a power of two, which rounds nothing, so that its squares sum to less than 2**60.
void hold_values(Context& context, SearchSide& side, const double* given) {
  SparseMatrix& matrix = side.matrix;
  matrix.values = context.make<double>(matrix.keys.size);
  side.squares = context.make<double>(matrix.rows());
  side.units = context.make<double>(matrix.rows());
  double *values = matrix.values.get(), *squares = side.squares.get(), *units = side.units.get();
  const Index* offsets = matrix.offsets.get();
  for_each_warp(
      context, matrix.rows(),
      PS_LAMBDA(Index row, Warp warp) {
        Index begin = offsets[row], end = offsets[row + 1];
        double largest = 0x1p-900;
        for (Index i = begin + warp.lane; i < end; i += Warp::kSize) {
          double value = given[i];
          values[i] = fabs(value) < kInfinity ? value : 0;
          largest = max(largest, fabs(values[i]));
        }
        int exponent = ilogb(warp.reduce(largest, Max{})) + ilogb(end - begin + 1.0) / 2 + 2 - 30;
        double factor = ldexp(1.0, -exponent);
        int64_t sum = 0;
        for (Index i = begin + warp.lane; i < end; i += Warp::kSize) {
          values[i] *= factor;
          sum += term(values[i], values[i]);
        }
        sum = warp.reduce(sum, Sum{});
        if (warp.lane != 0) return;
        squares[row] = sum;
        units[row] = 1 / factor;
      },
      row_cost(matrix));
}

// A copy, since the caller's arrays may change.
SearchSide side_of(Context& context, const SparseRows& rows, Index vocabulary) {
  require(rows.offsets.size > 0 && rows.offsets.size <= kMax<int32_t>, "a side has fewer than 2**31 rows");
  SearchSide side;
  side.matrix.offsets = Buffer<Index>(concatenate(context, rows.offsets));
  Index size = fetch(context, side.matrix.offsets.as<Index>() + side.matrix.rows());
  require(size == rows.keys.size && (!rows.values.present || size == rows.values.size),
          "an input was changed during the call");
  side.matrix.keys = rows.keys.dtype.bytes == 4 ? own_keys<int32_t>(context, rows.keys, vocabulary)
                                                : own_keys<int64_t>(context, rows.keys, vocabulary);
  if (rows.values.present) hold_values(context, side, rows.values.as<double>());
  return side;
}

// Each key's class. All classes have about as many entries.
Buffer<uint8_t> classify_keys(Context& context, const SparseMatrix& matrix, Index vocabulary) {
  Index entries = matrix.keys.size;
  const int32_t* keys = matrix.keys.get();
  Histogram<uint32_t> histogram(context, vocabulary, entries);
  Counters<uint32_t> counters = histogram.counters();
  for_each(context, entries, PS_LAMBDA(Index i) { counters.add(keys[i], 1); });
  Buffer<uint32_t> frequencies = histogram.sums();
  Array by_frequency = sort_order(context, frequencies);
  const uint32_t* counts = frequencies.get();
  const Index* order = by_frequency.as<Index>();
  Buffer<uint8_t> result = context.make<uint8_t>(vocabulary);
  uint8_t* classes = result.get();
  ExclusiveScan rarer(context, vocabulary, PS_LAMBDA(Index k)->Index { return counts[order[k]]; });
  rarer.each(
      PS_LAMBDA(Index k, Index before, Index) { classes[order[k]] = before * kClasses / (entries + 1); });
  return result;
}

// Over the entries after class `cut`: their number, or the sum of their squares.
PS_SHARED int64_t weight_after(int cut, const uint8_t* classes, const double* values, Index begin, Index end,
                               Warp warp) {
  int64_t sum = 0;
  if (values) {
    for (Index i = begin + warp.lane; i < end; i += Warp::kSize)
      sum += term(values[i], values[i]) & -int64_t(classes[i] > cut);
  } else {
    int count = 0;
    for (Index i = begin + warp.lane; i < end; i += Warp::kSize) count += classes[i] > cut;
    sum = count;
  }
  return warp.reduce(sum, Sum{});
}

void cut_prefixes(Context& context, SearchSide& side, const uint8_t* class_of, const Search& search) {
  side.classes = context.make<uint8_t>(side.matrix.keys.size);
  side.cuts = context.make<uint8_t>(side.matrix.rows());
  side.rests = context.make<double>(side.matrix.rows());
  SparseView matrix = side.matrix.view();
  uint8_t *classes = side.classes.get(), *cuts = side.cuts.get();
  double *rests = side.rests.get(), overlap = search.prefix_overlap;
  double share = share_needed(search.measure, search.threshold), norm = search.threshold - overlap - kMargin;
  const double* squares = side.squares.get();
  for_each_warp(
      context, matrix.rows,
      PS_LAMBDA(Index row, Warp warp) {
        Index begin = matrix.offsets[row], end = matrix.offsets[row + 1];
        for (Index i = begin + warp.lane; i < end; i += Warp::kSize) classes[i] = class_of[matrix.keys[i]];
        double allowed =
            squares ? norm * norm * squares[row] : max(keys_needed(share, end - begin) - overlap, 0);
        int cut = 0;
        for (int step = kClasses / 2; step; step /= 2)
          cut += step * (weight_after(cut + step - 1, classes, matrix.values, begin, end, warp) > allowed);
        double rest = weight_after(cut, classes, matrix.values, begin, end, warp);
        if (warp.lane != 0) return;
        cuts[row] = cut;
        rests[row] = squares ? sqrt(rest / max(squares[row], 1)) : rest;
      },
      4 * row_cost(side.matrix));
}

// The entries in prefixes, row by row. Each has its key, and its row or with values (row, position in it).
std::tuple<Buffer<uint32_t>, Array> list_entries(Context& context, const SearchSide& owner) {
  SideView side = SideView::of(owner);
  SparseView matrix = side.matrix;
  Buffer<Index> lengths = context.make<Index>(matrix.rows);
  Index *kept = lengths.get(), total;
  for_each_warp(
      context, matrix.rows,
      PS_LAMBDA(Index row, Warp warp) {
        Index begin = matrix.offsets[row], end = matrix.offsets[row + 1];
        Index rest = side.cuts ? weight_after(side.cuts[row], side.classes, nullptr, begin, end, warp) : 0;
        if (warp.lane == 0) kept[row] = end - begin - rest;
      },
      row_cost(owner.matrix));
  Buffer<Index> offsets = offsets_of(context, matrix.rows, total, PS_LAMBDA(Index row) { return kept[row]; });
  Buffer<uint32_t> key_buffer = context.make<uint32_t>(total);
  Array places = context.allocate(owner.matrix.values.present ? kDType<uint64_t> : kDType<int32_t>, total);
  const Index* starts = offsets.get();
  uint32_t* keys = key_buffer.get();
  void* place = places.data;
  for_each_warp(
      context, matrix.rows,
      PS_LAMBDA(Index row, Warp warp) {
        Index begin = matrix.offsets[row], end = matrix.offsets[row + 1], next = starts[row];
        for (Index i = begin + warp.lane; next < starts[row + 1]; i += Warp::kSize) {
          bool keeps = i < end && side.in_prefix(row, i);
          uint32_t votes = warp.ballot(keeps);
          Index slot = next + popcount(votes & bits_below(warp.lane));
          next += popcount(votes);
          if (!keeps && Warp::kSize > 1) continue;  // one lane stores anyway, which spares it a branch
          keys[slot] = matrix.keys[i];
          if (matrix.values) {
            static_cast<uint64_t*>(place)[slot] = uint64_t(row) << 32 | (i - begin);
          } else {
            static_cast<int32_t*>(place)[slot] = row;
          }
        }
      },
      row_cost(owner.matrix));
  return {key_buffer, places};
}

SparseMatrix transpose(Context& context, const SearchSide& side, Index vocabulary) {
  Buffer<uint32_t> sorted;
  Array places;
  std::tie(sorted, places) = list_entries(context, side);
  radix_sort(context, sorted, places, 0, bit_width(vocabulary - 1));
  const uint32_t* keys = sorted.get();
  SparseMatrix postings{
      row_starts(context, sorted.size, vocabulary, PS_LAMBDA(Index i)->Index { return keys[i]; })};
  SparseView matrix = side.matrix.view();
  if (!side.matrix.values.present) return {postings.offsets, Buffer<int32_t>(places)};
  const uint64_t* place = places.as<uint64_t>();
  postings.keys = tabulate<int32_t>(context, places.size, PS_LAMBDA(Index i) { return place[i] >> 32; });
  postings.values = tabulate<double>(
      context, places.size,
      PS_LAMBDA(Index i) { return matrix.values[matrix.offsets[place[i] >> 32] + uint32_t(place[i])]; });
  return postings;
}

Buffer<float> scales_of(Context& context, const SearchSide& owner, Measure measure) {
  SideView side = SideView::of(owner);
  return tabulate<float>(
      context, side.matrix.rows, PS_LAMBDA(Index row) {
        if (measure == Measure::Dot) return float_below(side.units ? 1 / side.units[row] : 1);
        return float_below(measure == Measure::Cosine ? sqrt(side.square(row)) : side.square(row));
      });
}

// 0 where prefixes do not pay.
double choose_prefix_overlap(const Search& search) {
  const SparseMatrix& matrix = search.right.matrix;
  if (search.measure == Measure::Dot || !(search.threshold > 0 && search.threshold <= 1)) return 0;
  if (share_needed(search.measure, search.threshold) < kMinShare || matrix.keys.size == 0) return 0;
  if (!matrix.values.present) return kPrefixOverlap;
  return min(kPrefixOverlap * matrix.rows() / matrix.keys.size, search.threshold / 4);
}

}  // namespace

Search index_rows(Context& context, const SparseRows& a, const SparseRows& b, Index vocabulary,
                  Measure measure, double threshold, bool is_triangular) {
  bool is_self = !b.keys.present;
  require(vocabulary > 0 && vocabulary <= kMax<int32_t>, "there must be fewer than 2**31 distinct keys");
  require(is_self || a.values.present == b.values.present, "only one side has values");
  require(!a.values.present || measure >= Measure::Cosine, "this measure takes no values");
  Search search{measure, threshold, side_of(context, a, vocabulary)};
  search.right = is_self ? search.left : side_of(context, b, vocabulary);
  search.skips_self = is_self;
  search.is_triangular = is_triangular;
  search.prefix_overlap = choose_prefix_overlap(search);
  if (search.prefix_overlap) {
    Buffer<uint8_t> classes = classify_keys(context, search.right.matrix, vocabulary);
    cut_prefixes(context, search.left, classes.get(), search);
    // Containment asks for no share of the right row, so all of that is indexed.
    if (measure != Measure::Containment && is_self) search.right = search.left;
    if (measure != Measure::Containment && !is_self)
      cut_prefixes(context, search.right, classes.get(), search);
  }
  search.postings = transpose(context, search.right, vocabulary);
  search.scales = scales_of(context, search.right, measure);
  return search;
}

// An adjacency matrix is its own transpose.
Search index_links(Context& context, const Adjacency& lists, Measure measure, const Array& weight_by_degree) {
  require(!weight_by_degree.present || weight_by_degree.size > 0, "there are no weights");
  SearchSide side{{lists.offsets, lists.neighbors}};
  Search search{measure, -kInfinity, side, side, side.matrix, scales_of(context, side, measure)};
  if (weight_by_degree.present)
    search.weight_by_length = Buffer<double>(concatenate(context, weight_by_degree));
  search.skips_self = search.skips_own_keys = true;
  return search;
}

}  // namespace ps
