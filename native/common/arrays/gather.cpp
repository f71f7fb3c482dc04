// Moving items by position.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"

namespace ps {
namespace {

template <class Item, class Position>
Array take_items(Context& context, const Array& array, const Position* positions, Index count) {
  Array result = context.allocate(array.dtype, count);
  const Item* values = array.as<Item>();
  Item* taken = result.as<Item>();
  uint64_t size = array.size;
  for_each(
      context, result.size,
      PS_LAMBDA(Index i) {
        uint64_t at = Index{positions[i]};
        taken[i] = item_or_zero(values, at, at < size);
      },
      /*cost=*/2);
  return result;
}

template <class Item>
Array keep_items(Context& context, const Array& array, const bool* mask, bool wanted) {
  const Item* values = array.as<Item>();
  return select<Item>(
      context, array.size, array.dtype, PS_LAMBDA(Index i) { return mask[i] == wanted; },
      PS_LAMBDA(Index i) { return values[i]; });
}

template <class Item>
void copy_items(Context& context, const Item* from, Index size, Item* to) {
  for_each(context, size, PS_LAMBDA(Index i) { to[i] = from[i]; });
}

}  // namespace

Array concatenate(Context& context, const Array& first, const Array& second) {
  Array result = context.allocate(first.dtype, first.size + second.size);
  with_word(first, [&]<class Word>(Word) {
    copy_items(context, first.as<Word>(), first.size, result.as<Word>());
    copy_items(context, second.as<Word>(), second.size, result.as<Word>() + first.size);
  });
  return result;
}

Array keep_where(Context& context, const Array& values, const Array& mask, bool wanted) {
  require(values.size == mask.size, "the mask differs in size");
  return with_word(
      values, [&]<class Word>(Word) { return keep_items<Word>(context, values, mask.as<bool>(), wanted); });
}

Array take(Context& context, const Array& values, const Array& positions) {
  return with_item(values, [&]<class Item>(Item) {
    return positions.dtype.bytes == 4
               ? take_items<Item>(context, values, positions.as<int32_t>(), positions.size)
               : take_items<Item>(context, values, positions.as<Index>(), positions.size);
  });
}

Array segment_ids(Context& context, const Array& offset_array, Index total) {
  Buffer<Index> result = context.make<Index>(total);
  const Index* offsets = offset_array.as<Index>();
  Index *ids = result.get(), last_row = offset_array.size - 2;
  for_each_run(
      context, total, PS_LAMBDA(Index begin, Index end) {
        Index row = bisect<Index>(0, last_row, [&](Index r) { return offsets[r + 1] <= begin; });
        for (Index i = begin; i < end; ++i) {
          ids[i] = row = gallop(row, last_row, [&](Index r) { return offsets[r + 1] <= i; });
        }
      });
  return result;
}

}  // namespace ps
