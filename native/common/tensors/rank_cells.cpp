// The walk down two tries of several levels. It compares each cell level by level, and turns the outcome into
// one key, so that the set kernels can take over.
#include "backend.hpp"
#include "common/tensors/tensors.hpp"

namespace ps {
namespace {

// `kLevels` is 0 if it is known only at run time.
template <int kLevels>
struct Tries {
  static constexpr int kRoom = kLevels ? kLevels : kMaxAxes;
  const int64_t *a[kRoom], *b[kRoom];
  int levels;
  Index a_size, b_size;

  // Negative if a's cell i comes first, 0 if it is b's cell j. Keys are not negative, so none overflows.
  PS_SHARED int64_t compare(Index i, Index j) const {
    int64_t order = 0;
    if constexpr (kLevels > 0) {
      // Every level and no branch: where two cells part cannot be predicted.
      for (int level = 0; level < kLevels; ++level)
        order += (a[level][i] - b[level][j]) & -int64_t(order == 0);
    } else {
      for (int level = 0; level < levels && order == 0; ++level) order = a[level][i] - b[level][j];
    }
    return order;
  }

  PS_SHARED void rank(Index begin, Index end, Warp warp, Index* ranks) const {
    Index low = bisect<Index>(0, b_size, [&](Index j) { return compare(begin, j) > 0; });
    if constexpr (kLevels > 0) {
      // A merge, for as long as the two advance at a like pace.
      for (Index stop = min(b_size, low + 8 * (end - begin)); begin < end && low < stop;) {
        int64_t order = compare(begin, low);
        ranks[begin] = 2 * low + (order == 0);
        begin += uint64_t(order - 1) >> 63;
        low += uint64_t(~order) >> 63;
      }
    }
    for (Index i = begin + warp.lane; i < end; i += Warp::kSize) {
      low = gallop(low, b_size, [&](Index j) { return compare(i, j) > 0; });
      ranks[i] = 2 * low + (low < b_size && compare(i, low) == 0);
    }
  }
};

template <int kLevels>
Array rank_with(Context& context, const std::vector<Array>& a, const std::vector<Array>& b) {
  Tries<kLevels> tries{.levels = int(a.size()), .a_size = a[0].size, .b_size = b[0].size};
  for (int level = 0; level < tries.levels; ++level) {
    require(a[level].size == tries.a_size && b[level].size == tries.b_size, "the levels differ in size");
    tries.a[level] = a[level].as<int64_t>();
    tries.b[level] = b[level].as<int64_t>();
  }
  Buffer<Index> result = context.make<Index>(tries.a_size);
  Index *ranks = result.get(), length = grain_or(Warp::kSize > 1 ? 1024 : 8192);
  for_each_warp(
      context, ceil_div(tries.a_size, length),
      PS_LAMBDA(Index k, Warp warp) {
        tries.rank(k * length, min((k + 1) * length, tries.a_size), warp, ranks);
      },
      4 * length);
  return result;
}

template <int kLevels>
Array rank_up_to(Context& context, const std::vector<Array>& a, const std::vector<Array>& b) {
  if constexpr (kLevels >= 2)
    return a.size() == kLevels ? rank_with<kLevels>(context, a, b) : rank_up_to<kLevels - 1>(context, a, b);
  return rank_with<0>(context, a, b);
}

}  // namespace

Array rank_cells(Context& context, const std::vector<Array>& a, const std::vector<Array>& b) {
  require(!a.empty() && a.size() <= kMaxAxes && a.size() == b.size(), "the tries differ in levels");
  // Only a CPU thread gains from the merge.
  return rank_up_to<Warp::kSize == 1 ? 6 : 0>(context, a, b);
}

std::tuple<Array, Array> shared_cells(Context& context, const Array& rank_array) {
  const Index* ranks = rank_array.as<Index>();
  Array left = select<Index>(
      context, rank_array.size, kDType<Index>, PS_LAMBDA(Index i)->bool { return ranks[i] & 1; },
      PS_LAMBDA(Index i) { return i; });
  const Index* cells = left.as<Index>();
  return {left, tabulate<Index>(context, left.size, PS_LAMBDA(Index k) { return ranks[cells[k]] >> 1; })};
}

}  // namespace ps
