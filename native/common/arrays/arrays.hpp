// Building blocks that array libraries lack, lack for some types, or run on one thread.
#pragma once

#include <tuple>

#include "common/array.hpp"

namespace ps {

// On a CPU it stores elsewhere if not `wanted`, since a branch would often be mispredicted.
PS_SHARED void store_if(bool wanted, Index* to, Index value) {
  [[maybe_unused]] Index spare;
  PS_GPU_ELSE(if (wanted)* to = value, *const_cast<Index*>(choose<Index>(wanted, to, &spare)) = value);
}

// Per back end. A stable sort by bits [low_bit, high_bit) of unsigned keys, whose higher bits are 0. The
// payload is absent or has 4- or 8-byte items. Both arrays are scratch, and may be replaced by others.
template <class Key>
void radix_sort(Context&, Buffer<Key>& keys, Array& payload, int low_bit, int high_bit);

// Per back end. The keys in order, with `more` if that is present.
Array sort_keys(Context&, const Array& keys, const Array& more);

enum class Sortedness : int { Unsorted, Sorted, Strict };
// Strict if also no key is repeated. Keys in no order are found out at once.
Sortedness sortedness(Context&, const Array& keys, bool descending);
// The position of the first key that is out of order with the one before it in its row, or the number of
// keys.
Index is_sorted_until(Context&, const Array& keys, const Array& offsets, bool descending);
// The least and greatest of the keys' ranks (see KeyOrder).
Extent<uint64_t> rank_extent(Context&, const Array& keys);
// The least and greatest of int32 or int64 ids, and of as many `more`, if present.
std::tuple<Index, Index> id_range(Context&, const Array& ids, const Array& more);

// A copy of `first`, followed by `second` if that is present.
Array concatenate(Context&, const Array& first, const Array& second = {});
// values[positions], for int32 or int64 positions, with the integer `fill` for one outside the array. With a
// `width`, the values are rows of that many.
Array take(Context&, const Array& values, const Array& positions, Index fill = 0, Index width = 1);
// `size` int64 items: values[k] at positions[k], and -1 elsewhere. Without `values`, k stands for values[k].
// A position outside the array is passed over, and of those that are repeated any one counts.
Array scatter(Context&, const Array& positions, Index size, const Array& values);
// The i for which positions[i] is 0 or more, or if not `found` is negative; and those positions[i], which are
// absent if that is all of them.
std::tuple<Array, Array> select_found(Context&, const Array& positions, bool found);
// 0 to size - 1, as int32 if `narrow` and they fit, else as int64.
Array positions_up_to(Context&, Index size, bool narrow);
// The values at which the bool `mask` is `wanted`.
Array keep_where(Context&, const Array& values, const Array& mask, bool wanted);
// For each of `total` items, the row of `offsets` that holds it.
Array segment_ids(Context&, const Array& offsets, Index total);
// The permutation that sorts the keys, stably.
Array sort_order(Context&, const Array& keys, bool descending = false);
// The positions of the int64 `ids` that are from 0 to below `groups`, by id and then by position; and before
// them, where each id's positions start.
std::tuple<Array, Array> group_by(Context&, const Array& ids, Index groups);
// Where each run of equal keys starts, and then the number of keys. Runs also start at `offsets`, if present.
Array run_starts(Context&, const Array& keys, const Array& offsets);
// The first of each run of equal keys. All missing keys count as one run.
Array distinct(Context&, const Array& keys);

enum class Reduction : int { Sum, Min, Max };
// One value per run, the same on every device. Takes 4- and 8-byte real values; floats are summed as float64.
Array reduce_runs(Context&, const Array& values, const Array& starts, Reduction);

}  // namespace ps
