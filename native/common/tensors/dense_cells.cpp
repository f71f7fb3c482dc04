// Between the cells of a dense array and trie keys, in which each axis takes the bits that its length needs.
#include "backend.hpp"
#include "common/tensors/tensors.hpp"

namespace ps {
namespace {

struct Axes {
  uint64_t length[kMaxAxes];
  int bits[kMaxAxes], count, all_bits;
};

int bits_for(Index length) { return bit_width(max<Index>(length, 1) - 1); }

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

}  // namespace ps
