// Moving items by position.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"

namespace ps {
namespace {

template <class Item, class Position>
Array take_items(Context& context, const Array& array, const Position* positions, Index count, Item fill) {
  Array result = context.allocate(array.dtype, count);
  const Item* values = array.as<Item>();
  Item* taken = result.as<Item>();
  uint64_t size = array.size;
  for_each(
      context, result.size,
      PS_LAMBDA(Index i) {
        uint64_t at = Index{positions[i]};
        const Item outside = fill;
        taken[i] = PS_GPU_ELSE(at < size ? values[at] : outside, *choose(at < size, values + at, &outside));
      },
      /*cost=*/2);
  return result;
}

template <class Word>
Array take_rows(Context& context, const Array& array, const Index* positions, Index count, Index width) {
  Array result = context.allocate(array.dtype, count * width);
  const Word* values = array.as<Word>();
  Word* taken = result.as<Word>();
  uint64_t rows = array.size / width;
  // Neighbouring threads of a GPU copy neighbouring items; a CPU thread copies a whole row, and spares a
  // division.
  Index each = Warp::kSize == 1 ? width : 1;
  for_each(
      context, count * width / each,
      PS_LAMBDA(Index k) {
        Index i = Warp::kSize == 1 ? k : k / width, first = Warp::kSize == 1 ? 0 : k - i * width;
        uint64_t row = positions[i];
        for (Index j = first; j < first + each; ++j)
          taken[i * width + j] = row < rows ? values[row * width + j] : 0;
      },
      /*cost=*/2 * each);
  return result;
}

template <class Position>
Array count_up(Context& context, Index size) {
  return tabulate<Position>(context, size, PS_LAMBDA(Index i) { return i; });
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

Array take(Context& context, const Array& values, const Array& positions, Index fill, Index width) {
  require(width > 0, "a row needs a column");
  if (width > 1) {
    return with_word(values, [&]<class Word>(Word) {
      return take_rows<Word>(context, values, positions.as<Index>(), positions.size, width);
    });
  }
  return with_item(values, [&]<class Item>(Item outside) {
    if constexpr (std::is_integral_v<Item>) outside = fill;
    return positions.dtype.bytes == 4
               ? take_items(context, values, positions.as<int32_t>(), positions.size, outside)
               : take_items(context, values, positions.as<Index>(), positions.size, outside);
  });
}

Array scatter(Context& context, const Array& position_array, Index size, const Array& value_array) {
  require(!value_array.present || value_array.size == position_array.size, "each position needs a value");
  Buffer<Index> result = tabulate<Index>(context, size, PS_LAMBDA(Index) { return -1; });
  const Index *positions = position_array.as<Index>(), *values = value_array.as<Index>();
  Index* items = result.get();
  for_each(
      context, position_array.size,
      PS_LAMBDA(Index k) {
        uint64_t at = positions[k];
        if (at < uint64_t(size)) atomic_store(items + at, values ? values[k] : k);
      },
      /*cost=*/2);
  return result;
}

std::tuple<Array, Array> select_found(Context& context, const Array& array, bool found) {
  const Index* positions = array.as<Index>();
  ExclusiveScan slots(
      context, array.size, PS_LAMBDA(Index i)->Index { return (positions[i] >= 0) == found; });
  if (slots.total == array.size) return {positions_up_to(context, array.size, /*narrow=*/false), {}};
  Buffer<Index> own_buffer = context.make<Index>(slots.total),
                other_buffer = context.make<Index>(slots.total);
  Index *own = own_buffer.get(), *other = other_buffer.get();
  slots.each(PS_LAMBDA(Index i, Index slot, Index kept) {
    store_if(kept, own + slot, i);
    store_if(kept, other + slot, positions[i]);
  });
  return {own_buffer, other_buffer};
}

Array positions_up_to(Context& context, Index size, bool narrow) {
  return narrow && size <= kMax<int32_t> ? count_up<int32_t>(context, size) : count_up<Index>(context, size);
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
