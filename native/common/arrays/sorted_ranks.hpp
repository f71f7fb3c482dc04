// Sorting keys by their ranks. Only the bits in which they differ are sorted, and in 32-bit words if they
// fit.
#pragma once

#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/keys.hpp"

namespace ps {

// Up to this many keys, a GPU counts the smaller ones for each in less time than a radix sort takes to start.
inline constexpr Index kCountedKeys = Warp::kSize == 1 ? 16 : 4096;

// Each key's distance from the first in the order, for `keys` and then `more`. It is clamped, since the
// caller's keys may have changed since their `ranks` were found.
template <class Key, class Word>
Buffer<Key> rank_offsets(Context& context, Keys<Word> keys, Keys<Word> more, Extent<uint64_t> ranks,
                         bool descending = false) {
  Buffer<Key> result = context.make<Key>(keys.size + more.size);
  Key* offsets = result.get();
  for (Keys<Word> part : {keys, more}) {
    for_each(
        context, part.size, PS_LAMBDA(Index i) {
          uint64_t rank = clamp<uint64_t>(part.order.rank(part.bits[i]), ranks.low, ranks.high);
          offsets[i] = descending ? ranks.high - rank : rank - ranks.low;
        });
    offsets += part.size;
  }
  return result;
}

// As radix_sort from bit 0, and quicker for wide keys that are spread evenly, such as random ids.
void sort_spread_keys(Context&, Buffer<uint64_t>& keys, Array& payload, int bits);
inline void sort_spread_keys(Context& context, Buffer<uint32_t>& keys, Array& payload, int bits) {
  radix_sort(context, keys, payload, 0, bits);
}

// Calls body(Key, Word) with the narrowest unsigned Key that holds the offsets.
template <class Body>
auto with_offset_type(const Array& keys, Extent<uint64_t> ranks, Body body) {
  return with_word(keys, [&]<class Word>(Word word) {
    if constexpr (sizeof(Word) == 8) {
      if ((ranks.high - ranks.low) >> 32) return body(uint64_t{}, word);
    }
    return body(uint32_t{}, word);
  });
}

}  // namespace ps
