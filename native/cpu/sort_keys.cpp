// Sorting keys that have no payload. NumPy's vectorised sort takes half as long as a radix sort, but uses one
// thread. So each thread of the pool sorts a share with it, and the shares are merged.
#include <deque>

#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// A share of this size saves more than its merge costs.
constexpr Index kMinShare = 1 << 14;
// NumPy's sort does not hear Ctrl-C, and takes a tenth of a second for this many keys.
constexpr Index kMaxShare = 10'000'000;

}  // namespace

Array sort_keys(Context& context, const Array& keys, const Array& more) {
  Array all = concatenate(context, keys, more);
  Index count = max<Index>(threads_for(context, all.size / grain_or(kMinShare)), all.size / kMaxShare);
  SortFunction sort = context.numpy_sort(all.dtype);
  auto share = [&](Index k) { return all.slice(all.size * k / count, all.size * (k + 1) / count); };
  auto sort_share = [&](Index k, int) {
    Index begin = all.size * k / count, end = all.size * (k + 1) / count;
    sort(static_cast<char*>(all.data) + begin * all.dtype.bytes, end - begin, nullptr);
  };
  if (count == 1 && all.size > kMinShare) {
    Unlocked unlocked(context);
    sort_share(0, 0);
  } else {
    run_tasks(context, count, threads_for(context, count), sort_share);
  }
  if (count == 1) return all;

  std::deque<Array> sorted;
  for (Index k = 0; k < count; ++k) sorted.push_back(share(k));
  all = {};
  while (sorted.size() > 1) {
    sorted.push_back(combine(context, {kMerge, OutputMode::Keys}, sorted[0], sorted[1], {}, {}).keys);
    sorted.erase(sorted.begin(), sorted.begin() + 2);
  }
  return sorted[0];
}

}  // namespace ps
