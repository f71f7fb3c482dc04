// Coordinates to trie keys and back: each axis takes the bits that its length needs.
#include "backend.hpp"
#include "common/tensors/tensors.hpp"

namespace ps {
namespace {

struct Axes {
  const uint64_t* coordinates[kMaxAxes];
  uint64_t length[kMaxAxes];
  int bits[kMaxAxes], count, all_bits;
};

template <class Key>
std::tuple<Array, Index> pack(Context& context, const Axes& axes, Index size) {
  Buffer<Key> result = context.make<Key>(size);
  Key* keys = result.get();
  int outside = reduce(
      context, size, kMaxAxes, Min{}, PS_LAMBDA(Index i) {
        uint64_t key = 0;
        int outside = kMaxAxes;
        for (int axis = 0; axis < axes.count; ++axis) {
          uint64_t coordinate = axes.coordinates[axis][i];
          if (coordinate >= axes.length[axis]) outside = min(outside, axis);
          key = key << axes.bits[axis] | coordinate;
        }
        keys[i] = key;
        return outside;
      });
  return {result, outside < kMaxAxes ? outside : -1};
}

int bits_for(Index length) { return bit_width(max<Index>(length, 1) - 1); }

template <class Key>
void unpack(Context& context, const Key* keys, Index size, int shift, int bits, Index* axis) {
  Index mask = (uint64_t{1} << bits) - 1;
  for_each(context, size, PS_LAMBDA(Index i) { axis[i] = Index{keys[i]} >> shift & mask; });
}

Axes axes_of(const std::vector<Index>& lengths) {
  require(!lengths.empty() && lengths.size() <= kMaxAxes, "1 to 64 axes fit a key");
  Axes axes{.count = int(lengths.size())};
  for (int axis = 0; axis < axes.count; ++axis) {
    axes.length[axis] = lengths[axis];
    axes.all_bits += axes.bits[axis] = bits_for(lengths[axis]);
  }
  require(axes.all_bits < 64, "the axes do not fit one key");
  return axes;
}

template <class Key>
Array keys_at(Context& context, const Axes& axes, const Index* cells, Index size) {
  return tabulate<Key>(
      context, size, PS_LAMBDA(Index i) {
        uint64_t rest = cells[i], key = 0;
        int shift = 0;
        for (int axis = axes.count - 1; axis > 0; shift += axes.bits[axis--]) {
          key |= rest % axes.length[axis] << shift;
          rest /= axes.length[axis];
        }
        return Key(key | rest << shift);
      });
}

template <class Key, class Item>
void fill_at(Context& context, const Axes& axes, const Key* keys, Index size, const Item* values,
             Item* dense) {
  for_each(
      context, size,
      PS_LAMBDA(Index i) {
        uint64_t key = keys[i], cell = 0;
        for (int axis = 0, shift = axes.all_bits; axis < axes.count; ++axis) {
          shift -= axes.bits[axis];
          cell = cell * axes.length[axis] + (key >> shift & ((uint64_t{1} << axes.bits[axis]) - 1));
        }
        dense[cell] = values[i];
      },
      /*cost=*/4);
}

}  // namespace

Array keys_of_cells(Context& context, const Array& cells, const std::vector<Index>& lengths) {
  Axes axes = axes_of(lengths);
  auto pack_as = axes.all_bits < 32 ? keys_at<int32_t> : keys_at<int64_t>;
  return pack_as(context, axes, cells.as<Index>(), cells.size);
}

void fill_cells(Context& context, const Array& keys, const std::vector<Index>& lengths, const Array& values,
                const Array& dense) {
  require(keys.size == values.size, "each key needs a value");
  with_item(values, [&]<class Item>(Item) {
    auto from = [&](auto* packed) {
      fill_at(context, axes_of(lengths), packed, keys.size, values.as<Item>(), dense.as<Item>());
    };
    keys.dtype.bytes == 4 ? from(keys.as<int32_t>()) : from(keys.as<int64_t>());
  });
}

void unpack_axes(Context& context, const Array& keys, const std::vector<Index>& lengths,
                 const Array& coordinates) {
  require(coordinates.size == keys.size * Index(lengths.size()), "the coordinates differ in size");
  int shift = 0;
  for (int axis = lengths.size(); axis--; shift += bits_for(lengths[axis])) {
    auto from = [&](auto* packed) {
      unpack(context, packed, keys.size, shift, bits_for(lengths[axis]),
             coordinates.as<Index>() + axis * keys.size);
    };
    keys.dtype.bytes == 4 ? from(keys.as<int32_t>()) : from(keys.as<int64_t>());
  }
}

std::tuple<Array, Index> pack_axes(Context& context, const std::vector<Array>& arrays,
                                   const std::vector<Index>& lengths, bool narrow) {
  require(arrays.size() == lengths.size(), "each axis needs a length");
  Axes axes = axes_of(lengths);
  for (int axis = 0; axis < axes.count; ++axis) {
    require(arrays[axis].size == arrays[0].size, "the axes differ in size");
    axes.coordinates[axis] = arrays[axis].as<uint64_t>();
  }
  return narrow && axes.all_bits < 32 ? pack<int32_t>(context, axes, arrays[0].size)
                                      : pack<int64_t>(context, axes, arrays[0].size);
}

}  // namespace ps
