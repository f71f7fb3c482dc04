// The pairs of a join whose right side repeats some keys.
//
// A left row knows its first match. Only the later copies on the right are sorted into groups, and a bitmap
// says which rows have any. So a few repeats among many distinct keys cost little.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/counted_bitmap.hpp"

namespace ps {
namespace {

// A row with more copies than this is written apart, by a warp or by a task of its own.
constexpr Index kManyCopies = Warp::kSize == 1 ? 1 << 12 : 32;

struct Matches {
  const Index* first;  // of each left row, or -1
  const CountedWord* repeated;
  const Index *starts, *copies;
  bool keeps_unmatched;

  struct Copies {
    Index begin, end;
  };
  PS_SHARED Copies later_copies(Index row) const {
    Index position = max<Index>(first[row], 0);
    CountedWord word = repeated[position / 64];
    if (!opaque<int>(word.has(position) & (first[row] >= 0))) return {0, 0};
    Index group = word.count_through(position);
    return {starts[group - 1], starts[group]};
  }
  PS_SHARED Index count(Index row) const {
    Copies later = later_copies(row);
    return ((first[row] >= 0) | keeps_unmatched) + later.end - later.begin;
  }
  PS_SHARED void write_copies(Index row, Index slot, int lane, int lanes, Index* left, Index* right) const {
    Copies later = later_copies(row);
    for (Index k = lane; k < later.end - later.begin; k += lanes) {
      left[slot + 1 + k] = row;
      right[slot + 1 + k] = copies[later.begin + k];
    }
  }
};

template <class Key>
std::tuple<Index, Array, Array> list_with(Context& context, const Array& first, const Array& own_array,
                                          bool keeps_unmatched, Index max_pairs) {
  const Index* own_first = own_array.as<Index>();
  Array copies = select<Index>(
      context, own_array.size, kDType<Index>, PS_LAMBDA(Index j) { return own_first[j] != j; },
      PS_LAMBDA(Index j) { return j; });
  const Index* unsorted = copies.as<Index>();
  Buffer<Key> groups =
      tabulate<Key>(context, copies.size, PS_LAMBDA(Index k) { return own_first[unsorted[k]]; });
  radix_sort(context, groups, copies, 0, bit_width(own_array.size));
  Array starts = run_starts(context, groups, {});
  Buffer<CountedWord> repeated = count_words(context, bitmap_of(context, groups, 0, own_array.size / 64 + 1));
  groups = {};

  Matches matches{first.as<Index>(), repeated.get(), starts.as<Index>(), copies.as<Index>(), keeps_unmatched};
  ExclusiveScan slots(context, first.size, PS_LAMBDA(Index row) { return matches.count(row); });
  if (slots.total > max_pairs) return {slots.total, {}, {}};
  Buffer<Index> left_buffer = context.make<Index>(slots.total),
                right_buffer = context.make<Index>(slots.total);
  // How many rows have many copies, and then each one's row and slot.
  Index many = grain_or(kManyCopies);
  Buffer<Index> long_buffer = context.make<Index>(2 * min(first.size, slots.total / many) + 1);
  Index *left = left_buffer.get(), *right = right_buffer.get(), *long_rows = long_buffer.get();
  clear(context, long_rows, sizeof(Index));
  slots.each(PS_LAMBDA(Index row, Index slot, Index count) {
    store_if(count, left + slot, row);
    store_if(count, right + slot, matches.first[row]);
    if (count <= 1) return;
    if (count <= many) return matches.write_copies(row, slot, 0, 1, left, right);
    Index k = atomic_add(long_rows, 1);
    long_rows[2 * k + 1] = row;
    long_rows[2 * k + 2] = slot;
  });
  for_each_warp(
      context, fetch(context, long_rows),
      PS_LAMBDA(Index k, Warp warp) {
        matches.write_copies(long_rows[2 * k + 1], long_rows[2 * k + 2], warp.lane, Warp::kSize, left, right);
      },
      kManyCopies);
  return {slots.total, left_buffer, right_buffer};
}

}  // namespace

std::tuple<Index, Array, Array> list_matches(Context& context, const Array& first, const Array& own_first,
                                             bool keeps_unmatched, Index max_pairs) {
  auto list = own_first.size <= kMax<int32_t> ? list_with<uint32_t> : list_with<uint64_t>;
  return list(context, first, own_first, keeps_unmatched, max_pairs);
}

}  // namespace ps
