#include "common/arrays/pairings.hpp"

#include "backend.hpp"

namespace ps {
namespace {

struct Runs {
  const Index *starts, *runs, *origins;
  bool keeps_unmatched;

  static Runs of(const RunArrays& arrays, bool keeps_unmatched) {
    const auto& [starts, runs, origins] = arrays;
    return {starts.as<Index>(), runs.as<Index>(), origins.as<Index>(), keeps_unmatched};
  }
  PS_SHARED Index size(Index block) const {
    Index run = runs ? runs[block] : block;
    if (!starts) return keeps_unmatched | (run >= 0);
    return max<Index>(run < 0 ? 0 : starts[run + 1] - starts[run], keeps_unmatched);
  }
  PS_SHARED Index first(Index block) const {
    Index run = runs ? runs[block] : block;
    bool is_empty = run < 0 || (starts && keeps_unmatched && starts[run + 1] == starts[run]);
    return is_empty ? -1 : (starts ? starts[run] : run) - (origins ? origins[block] : 0);
  }
};

struct CrossProducts {
  Runs left, right;
  Index count, pairs = 0;
  const Index* offsets = nullptr;

  explicit CrossProducts(const Pairings& given)
      : left(Runs::of(given.left, given.keeps_unmatched)),
        right(Runs::of(given.right, given.keeps_unmatched)),
        count(given.blocks) {}

  PS_SHARED Index size(Index block) const { return left.size(block) * right.size(block); }

  // Calls body(slot, i, j) for a warp's share of the pairs from `begin` to `end`.
  template <class Body>
  PS_SHARED void walk(Index begin, Index end, Warp warp, const Body& body) const {
    auto ends_by = [&](Index slot) { return [=, this](Index k) { return offsets[k + 1] <= slot; }; };
    Index block = bisect<Index>(0, count, ends_by(begin));
    for (Index slot = begin + warp.lane; slot < end;) {
      block = gallop(block, count, ends_by(slot));
      Index stop = min(end, offsets[block + 1]), width = right.size(block), across = slot - offsets[block];
      Index i = left.first(block), j = right.first(block++);
      for (; slot < stop; slot += Warp::kSize, across += Warp::kSize) {
        if (across >= width) {
          i += across / width;
          across %= width;
        }
        body(slot, i, j + across);
      }
    }
  }
};

Array scan_blocks(Context& context, CrossProducts& blocks) {
  CrossProducts given = blocks;
  Buffer<Index> offsets =
      offsets_of(context, blocks.count, blocks.pairs, PS_LAMBDA(Index k) { return given.size(k); });
  blocks.offsets = offsets.get();
  return offsets;
}

template <class Body>
void for_each_pair(Context& context, CrossProducts blocks, Body body) {
  Index length = grain_or(Warp::kSize > 1 ? 256 : 4096);
  for_each_warp(
      context, ceil_div(blocks.pairs, length),
      PS_LAMBDA(Index k, Warp warp) {
        blocks.walk(k * length, min((k + 1) * length, blocks.pairs), warp, body);
      },
      2 * length);
}

template <class Key, class Value>
struct Multiply {
  const Key *a, *b;
  const Value *a_values, *b_values;
  Key* keys = nullptr;
  Value* products = nullptr;

  std::tuple<Array, Array> allocate(Context& context, Index size) {
    Buffer<Key> key_buffer = context.make<Key>(size);
    Buffer<Value> product_buffer = context.make<Value>(size);
    keys = key_buffer.get();
    products = product_buffer.get();
    return {key_buffer, product_buffer};
  }
  PS_SHARED void operator()(Index slot, Index i, Index j) const {
    keys[slot] = a[i] | b[j];
    products[slot] = a_values[i] * b_values[j];
  }
};

template <class Key, class Value>
std::tuple<Array, Array> multiply_pairs(Context& context, CrossProducts blocks,
                                        Multiply<Key, Value> multiply) {
  if (blocks.left.starts || blocks.right.starts) {
    Array offsets = scan_blocks(context, blocks);
    auto result = multiply.allocate(context, blocks.pairs);
    for_each_pair(context, blocks, multiply);
    return result;
  }
  // No block has more than one pair, so the work is even as it is.
  ExclusiveScan slots(context, blocks.count, PS_LAMBDA(Index k) { return blocks.size(k); });
  auto result = multiply.allocate(context, slots.total);
  slots.each(PS_LAMBDA(Index k, Index slot, Index pairs) {
    if (pairs) multiply(slot, blocks.left.first(k), blocks.right.first(k));
  });
  return result;
}

}  // namespace

double count_pairings(Context& context, const Pairings& pairings) {
  CrossProducts blocks(pairings);
  return reduce(
      context, blocks.count, 0.0, Sum{},
      PS_LAMBDA(Index k) { return double(blocks.left.size(k)) * blocks.right.size(k); });
}

std::tuple<Array, Array, Array> pairing_positions(Context& context, const Pairings& pairings) {
  CrossProducts blocks(pairings);
  Array offsets = scan_blocks(context, blocks);
  Buffer<Index> left_buffer = context.make<Index>(blocks.pairs),
                right_buffer = context.make<Index>(blocks.pairs);
  Index *left = left_buffer.get(), *right = right_buffer.get();
  for_each_pair(
      context, blocks, PS_LAMBDA(Index slot, Index i, Index j) { left[slot] = i, right[slot] = j; });
  return {offsets, left_buffer, right_buffer};
}

std::tuple<Array, Array> pairing_products(Context& context, const Pairings& pairings, const Array& a,
                                          const Array& b, const Array& a_values, const Array& b_values) {
  require(!pairings.keeps_unmatched, "a product needs both sides");
  auto with = [&]<class Key, class Value>(Key, Value) {
    return multiply_pairs<Key, Value>(context, CrossProducts(pairings),
                                      {a.as<Key>(), b.as<Key>(), a_values.as<Value>(), b_values.as<Value>()});
  };
  auto with_key = [&](auto key) {
    return a_values.dtype.bytes == 4 ? with(key, float{}) : with(key, double{});
  };
  return a.dtype.bytes == 4 ? with_key(int32_t{}) : with_key(int64_t{});
}

}  // namespace ps
