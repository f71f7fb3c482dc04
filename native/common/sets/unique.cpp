// The distinct keys of an array in any order: from a bitmap where they are dense integers, else by a sort.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// Fewer keys than this sort in less time than it takes to ask whether they need to.
constexpr Index kMinCheckedKeys = Warp::kSize == 1 ? 2000 : 1 << 20;
// Keys in no order show it within this many.
constexpr Index kGlance = 64;

bool are_sorted(Context& context, const Array& keys) {
  auto holds = [&](const Array& part) { return is_sorted_until(context, part, {}, false) == part.size; };
  return keys.size >= grain_or(kMinCheckedKeys) && holds(keys.slice(0, min(kGlance, keys.size))) &&
         holds(keys);
}

}  // namespace

Array unique(Context& context, const Array& keys, const Array& more) {
  require(!more.present || keys.dtype == more.dtype, "the keys differ in type");
  Array all = more.present ? concatenate(context, keys, more) : keys;
  if (are_sorted(context, all)) return distinct(context, all);
  Bitmap bitmap = dense_bitmap(context, all);
  if (std::get<Array>(bitmap).present) return bitmap_keys(context, bitmap, all.dtype);
  all = sort_keys(context, all, /*is_scratch=*/more.present);
  return distinct(context, all);
}

}  // namespace ps
