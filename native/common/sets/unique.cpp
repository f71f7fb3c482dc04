// The distinct keys of arrays in any order: from a bitmap where they are dense integers, else by a sort.
#include "common/arrays/sorted_ranks.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// Fewer keys than this sort in less time than it takes to ask whether they need to, or are dense.
constexpr Index kMinCheckedKeys = Warp::kSize == 1 ? 256 : kCountedKeys + 1;

template <class Word>
PS_SHARED Word key_at(KeyOrder<Word> order, uint64_t rank) {
  return order.decode(Word(rank) ^ kMin<Word>);
}

template <class Key, class Word>
Array distinct_by_radix(Context& context, const Array& keys, const Array& more, Extent<uint64_t> ranks) {
  auto first = Keys<Word>::of(keys);
  Buffer<Key> offsets = rank_offsets<Key>(context, first, {more.as<Word>(), more.size, first.order}, ranks);
  Array none;
  sort_spread_keys(context, offsets, none, bit_width(ranks.high - ranks.low));
  const Key* sorted = offsets.get();
  return select<Word>(
      context, offsets.size, keys.dtype,
      PS_LAMBDA(Index i)->bool { return i == 0 || sorted[i] != sorted[i - 1]; },
      PS_LAMBDA(Index i) { return key_at(first.order, sorted[i] + ranks.low); });
}

// Where the results of rank_keys are written. Those that were not asked for are null.
struct RankOutputs {
  Index *inverse, *first, *starts;
};

template <class Key, class Word>
Ranked rank_by_sort(Context& context, const Array& array, Extent<uint64_t> ranks, bool with_inverse,
                    bool with_runs) {
  auto keys = Keys<Word>::of(array);
  Index size = keys.size;
  Buffer<Key> offsets = rank_offsets<Key>(context, keys, {}, ranks);
  Array order = positions_up_to(context, size, /*narrow=*/true);
  sort_spread_keys(context, offsets, order, bit_width(ranks.high - ranks.low));
  const Key* sorted = offsets.get();
  ExclusiveScan runs(
      context, size, PS_LAMBDA(Index i)->Index { return i == 0 || sorted[i] != sorted[i - 1]; });

  Index count = runs.total;
  Array distinct_keys = context.allocate(array.dtype, count), inverse, first, starts;
  if (with_inverse) inverse = context.make<Index>(size);
  if (with_runs) {
    first = context.make<Index>(count);
    starts = zeros<Index>(context, count + 1);
  }
  RankOutputs to{inverse.as<Index>(), first.as<Index>(), starts.as<Index>()};
  Word* items = distinct_keys.as<Word>();
  const void* positions = order.data;
  bool is_narrow = order.dtype.bytes == 4;
  runs.each(PS_LAMBDA(Index i, Index run, Index is_first) {
    Index position =
        is_narrow ? static_cast<const int32_t*>(positions)[i] : static_cast<const Index*>(positions)[i];
    if (to.inverse) to.inverse[position] = run + is_first - 1;
    if (is_first) items[run] = key_at(keys.order, sorted[i] + ranks.low);
    if (!to.starts) return;
    if (is_first) to.first[run] = position;
    if (is_first) to.starts[run] = i;
    if (i == size - 1) to.starts[count] = size;
  });
  return {distinct_keys, inverse, first, starts};
}

}  // namespace

Array unique(Context& context, const Array& keys, const Array& more) {
  require(!more.present || keys.dtype == more.dtype, "the keys differ in type");
  if (keys.size + more.size < grain_or(kMinCheckedKeys))
    return distinct(context, sort_keys(context, keys, more));
  if (!more.present && Warp::kSize == 1 && sortedness(context, keys, false) != Sortedness::Unsorted)
    return distinct(context, keys);
  Extent<uint64_t> ranks = ExtentUnion{}(rank_extent(context, keys), rank_extent(context, more));
  if (are_dense(keys.dtype, keys.size + more.size, ranks))
    return bitmap_keys(context, bitmap_over(context, keys, more, ranks), keys.dtype);
  if constexpr (Warp::kSize == 1) {
    return distinct(context, sort_keys(context, keys, more));
  } else {
    return with_offset_type(keys, ranks, [&]<class Key, class Word>(Key, Word) {
      return distinct_by_radix<Key, Word>(context, keys, more, ranks);
    });
  }
}

Ranked rank_keys(Context& context, const Array& keys, bool with_inverse, bool with_runs) {
  Extent<uint64_t> ranks = keys.size ? rank_extent(context, keys) : Extent<uint64_t>{0, 0};
  if (with_inverse && !with_runs && keys.size && are_dense(keys.dtype, keys.size, ranks)) {
    Bitmap bitmap = bitmap_over(context, keys, {}, ranks);
    return {bitmap_keys(context, bitmap, keys.dtype), bitmap_ranks(context, bitmap, keys), {}, {}};
  }
  return with_offset_type(keys, ranks, [&]<class Key, class Word>(Key, Word) {
    return rank_by_sort<Key, Word>(context, keys, ranks, with_inverse, with_runs);
  });
}

}  // namespace ps
