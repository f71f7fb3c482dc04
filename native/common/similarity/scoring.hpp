// From a cell of the product to a score. Nearly all cells are turned away by a Gate, which costs one
// multiplication. The few that pass are scored exactly.
#pragma once

#include <cmath>

#include "common/similarity/similarity.hpp"

namespace ps {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNoScore = std::numeric_limits<double>::quiet_NaN();
// Bounds are loosened by this share, which is far more than they are rounded by.
inline constexpr double kMargin = 1e-5;

// No more than x >= 0, and such that a product of two is a normal float.
PS_SHARED float float_below(double x) { return x >= 1e-18 ? float(min(x, 1e18) * (1 - kMargin)) : 0; }

// The fewest keys that are `share` of a row.
PS_SHARED Index keys_needed(double share, Index length) { return Index(ceil(share * length * (1 - 1e-12))); }
// A match of sets has at least this share of either row, or for containment of the left one.
PS_SHARED double share_needed(Measure measure, double threshold) {
  return measure == Measure::Cosine ? threshold * threshold : threshold;
}

// For every measure, the sum that reaches a given score is linear in one number of the right row.
struct Gate {
  float base, slope;
  const float* scales;
  // Ties are common, and a rounded test cannot tell that they lose. So the gate remembers a cell that lost,
  // and turns away those with no greater sum and no smaller scale, if their column loses the tie.
  uint64_t loser = 0;
  float loser_scale = 0;
  int32_t last_winner = kMax<int32_t>;

  PS_SHARED static float rough(uint32_t cell) { return float(int32_t(cell)); }
  PS_SHARED static float rough(uint64_t cell) { return float(int32_t(cell >> 32) + 1); }

  template <bool kSloped = true, class Cell>
  PS_SHARED bool admits(Cell cell, Index column) const {
    float scale = kSloped ? scales[column] : kMax<float>;
    bool loses = (cell <= Cell(loser)) & (scale >= loser_scale) & (int32_t(column) > last_winner);
    return (cell != 0) & !loses & (rough(cell) >= (kSloped ? base + slope * scale : base));
  }
  PS_SHARED bool is_sloped() const { return slope != 0 || loser_scale != 0; }
};

struct Match {
  double score;
  Index column;

  PS_SHARED bool beats(const Match& other) const {
    return score > other.score || (score == other.score && column < other.column);
  }
};

struct SideView {
  SparseView matrix;
  const double *squares, *units;
  const uint8_t *classes, *cuts;
  const double* rests;

  static SideView of(const SearchSide& side) {
    return {side.matrix.view(), side.squares.get(), side.units.get(),
            side.classes.get(), side.cuts.get(),    side.rests.get()};
  }
  PS_SHARED bool in_prefix(Index row, Index entry) const { return !cuts || classes[entry] <= cuts[row]; }
  PS_SHARED double square(Index row) const { return squares ? squares[row] : matrix.length(row); }
  PS_SHARED double rest(Index row) const { return rests ? rests[row] : 0; }
};

struct SearchView {
  Measure measure;
  double threshold, prefix_overlap;
  SideView left, right;
  SparseView postings;
  const float* scales;
  const double* weight_by_length;
  Index weights;
  bool skips_self, skips_own_keys, is_triangular;

  static SearchView of(const Search& s) {
    return {s.measure,
            s.threshold,
            s.prefix_overlap,
            SideView::of(s.left),
            SideView::of(s.right),
            s.postings.view(),
            s.scales.get(),
            s.weight_by_length.get(),
            s.weight_by_length.size,
            s.skips_self,
            s.skips_own_keys,
            s.is_triangular};
  }
};

// One left row: its posting lists, as an accumulator asks for them, and the scores of its cells.
class RowSearch {
 public:
  PS_SHARED RowSearch(const SearchView& search, Index row)
      : search_(search),
        row_(row),
        begin_(search.left.matrix.offsets[row]),
        size_(search.left.matrix.length(row)) {
    unit_ = search.left.units ? search.left.units[row] : 1;
    if (search.weight_by_length) unit_ = ldexp(1.0, ilogb(size_ + 1.0) - 58);
  }

  PS_SHARED const SparseView& postings() const { return search_.postings; }
  PS_SHARED Index first_column() const { return search_.is_triangular ? row_ + 1 : 0; }
  PS_SHARED Index columns() const { return search_.right.matrix.rows; }
  PS_SHARED Index segments() const { return size_; }

  PS_SHARED Segment segment(Index number) const {
    const SparseView& left = search_.left.matrix;
    Index entry = begin_ + number;
    if (!search_.left.in_prefix(row_, entry)) return {};
    const Index* bounds = search_.postings.offsets + left.keys[entry];
    Segment found{bounds[0], bounds[1], left.values ? left.values[entry] : 1};
    if (search_.weight_by_length)
      found.weight = search_.weight_by_length[min(found.end - found.begin, search_.weights - 1)] / unit_;
    return found;
  }

  // Admits every cell that may score `bar` or more.
  PS_SHARED Gate gate(double bar) const {
    const float* scales = search_.scales;
    bool is_weighted = search_.postings.values || search_.weight_by_length;
    if (search_.prefix_overlap && !is_weighted) {
      Index needed = keys_needed(share_needed(search_.measure, search_.threshold), size_);
      return {float(min<double>(needed, search_.prefix_overlap)), 0, scales};
    }
    if (search_.prefix_overlap) bar = search_.prefix_overlap;
    if (!(bar > 0)) return {kMin<float>, 0, scales};
    double sum = is_weighted ? bar / 0x1p31 : bar;  // as Gate::rough has it
    switch (search_.measure) {
      case Measure::Jaccard:
        return {float_below(sum / (1 + bar) * size_), float_below(sum / (1 + bar)), scales};
      case Measure::Containment:
        return {float_below(sum * size_), 0, scales};
      case Measure::Cosine:
        return {0, float_below(sum * sqrt(search_.left.square(row_))), scales};
      default:
        return search_.right.units ? Gate{0, float_below(sum / unit_), scales}
                                   : Gate{float_below(sum / unit_), 0, scales};
    }
  }

  // What stands in for the worst of the best until there are enough of them. Any match beats it.
  PS_SHARED Match lowest() const { return {search_.threshold, kMax<Index>}; }

  // After `finds` has scored a cell no higher than `worst`.
  PS_SHARED void note_loser(Gate& gate, Index column, uint64_t cell, const Match& worst) const {
    // Beyond this length, two lengths may share a scale.
    constexpr Index kLongestRanked = 1 << 20;
    if (search_.prefix_overlap || search_.postings.values ||
        search_.right.matrix.length(column) > kLongestRanked)
      return;
    bool has_scale = search_.measure == Measure::Jaccard || search_.measure == Measure::Cosine;
    gate.loser = cell;
    gate.loser_scale = has_scale ? search_.scales[column] : 0;
    gate.last_winner = int32_t(min<Index>(worst.column, kMax<int32_t>));
  }

  // Whether the cell is a match that beats `worst`. If so, `match` is set to it.
  PS_SHARED bool finds(Index column, int64_t sum, const Match& worst, Match& match) const {
    if (search_.prefix_overlap) {
      if (bound(column, sum) < worst.score) return false;
      sum = whole_sum<int64_t>(column);
    }
    // Each term has lost its fraction, which matters if the shared values are far below the rows' largest.
    constexpr int64_t kLeastPrecise = int64_t{1} << 36;
    bool is_coarse = search_.postings.values && -kLeastPrecise < sum && sum < kLeastPrecise;
    match = {score(column, is_coarse ? whole_sum<double>(column) : double(sum)), column};
    return match.beats(worst) && !is_skipped(column);
  }

 private:
  PS_SHARED double score(Index column, double sum) const {
    const SideView& right = search_.right;
    switch (search_.measure) {
      case Measure::Jaccard:
        return sum / (size_ + right.matrix.length(column) - sum);
      case Measure::Containment:
        return sum / size_;
      case Measure::Cosine:
        return sum == 0 ? 0 : clamp(sum / sqrt(search_.left.square(row_) * right.square(column)), -1, 1);
      default:
        return sum * unit_ * (right.units ? right.units[column] : 1);
    }
  }

  // The keys that the prefixes missed all come after the prefix that ends first.
  PS_SHARED double bound(Index column, int64_t sum) const {
    double rest = max(search_.left.rest(row_), search_.right.rest(column));
    if (search_.postings.values) return score(column, sum) + rest + kMargin;
    return score(column, min<double>(sum + rest, min(size_, search_.right.matrix.length(column))));
  }

  // In fixed point; or in floats, in the keys' order and fused, so that every device rounds alike.
  template <class Total>
  PS_SHARED Total whole_sum(Index column) const {
    const SparseView &a = search_.left.matrix, &b = search_.right.matrix;
    Index i = begin_, j = b.offsets[column], a_end = begin_ + size_, b_end = b.offsets[column + 1];
    // A row that is contained in a far longer one is searched for in it.
    bool searches = b_end - j > 16 * size_;
    Total sum = 0;
    while (i < a_end && j < b_end) {
      if (searches && (j = b.lower_bound(j, b_end, a.keys[i])) == b_end) break;
      int32_t x = a.keys[i], y = b.keys[j];
      if constexpr (std::is_integral_v<Total>) {
        sum = uint64_t(sum) + ((a.values ? term(a.values[i], b.values[j]) : 1) & -opaque<int64_t>(x == y));
      } else if (x == y) {
        sum = fma(a.values[i], b.values[j], sum);
      }
      i += opaque<Index>(x <= y);
      j += opaque<Index>(y <= x);
    }
    return sum;
  }

  PS_SHARED bool is_skipped(Index column) const {
    if (search_.skips_self && column == row_) return true;
    if (!search_.skips_own_keys) return false;
    Index at = search_.left.matrix.lower_bound(begin_, begin_ + size_, column);
    return at < begin_ + size_ && search_.left.matrix.keys[at] == column;
  }

  const SearchView& search_;
  Index row_, begin_, size_;
  double unit_;
};

// For each of `count` rows, room for k matches.
struct BestTable {
  const Index* rows;
  Index count, k;
  Index* indices;
  double* scores;

  // The rows are the caller's, and may have changed since they were checked.
  PS_SHARED Index row(Index number, const SearchView& search) const {
    return clamp(rows[number], 0, search.left.matrix.rows - 1);
  }
};

// The matches of `count` rows from `first_row` on, in any order. All are counted, and `room` of them stored.
struct MatchList {
  Index first_row, count, room;
  int column_bits;
  Index* total;
  uint64_t* pairs;
  double* scores;

  PS_SHARED void store(Index slot, Index row, const Match& match) const {
    if (slot >= room) return;
    pairs[slot] = uint64_t(row - first_row) << column_bits | match.column;
    scores[slot] = match.score;
  }
};

// Per back end.
void fill_table(Context&, const Search&, const BestTable&);
void fill_list(Context&, const Search&, const MatchList&);

}  // namespace ps
