// A bitmap whose words know how many bits are set before them, so that one read gives a key's rank.
#pragma once

#include "common/sets/sets.hpp"

namespace ps {

struct alignas(16) CountedWord {
  uint64_t word;
  Index before;

  PS_SHARED bool has(uint64_t bit) const { return word >> bit % 64 & 1; }
  // Of the set bits up to this one, in the whole bitmap.
  PS_SHARED Index count_through(uint64_t bit) const { return before + popcount(word << (63 - bit % 64)); }
};

Buffer<CountedWord> count_words(Context&, const Bitmap&);

}  // namespace ps
