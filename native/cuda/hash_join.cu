// A hash join in one table for all threads. A look-up is one read at a random address, so the speed is that
// at which memory serves such reads. A bucket is the 32 bytes that one of them brings.
//
// Positions are stored inverted, so that zeroed memory is an empty table, and an atomic maximum lowers them.
#include "common/hash.hpp"
#include "common/sets/position_table.hpp"

namespace ps {
namespace {

constexpr int kBucketBytes = 32;

// For narrow keys, whose slot is one word: offset + 1 in the high bits, and the position in the low ones.
struct PackedSlots {
  static constexpr int kSlots = 4;
  struct alignas(kBucketBytes) Bucket {
    uint64_t words[kSlots];
  };
  int position_bits;
  uint64_t last;

  PS_SHARED uint64_t mask() const { return (uint64_t{1} << position_bits) - 1; }
  PS_SHARED uint64_t word_of(uint64_t offset, Index position) const {
    return ((min(offset, last + 1) + 1) << position_bits | mask()) ^ position;
  }
  PS_SHARED static bool is_special(uint64_t) { return false; }
  PS_SHARED bool holds(uint64_t word, uint64_t offset) const { return word >> position_bits == offset + 1; }
  PS_SHARED static void set_position(Bucket&, int, Index) {}
  PS_SHARED void lower(Bucket& bucket, int k, uint64_t seen, uint64_t offset, Index position) const {
    atomic_max(bucket.words + k, seen, word_of(offset, position));
  }
  PS_SHARED Index find(const Bucket& bucket, uint64_t offset) const {
    uint64_t wanted = word_of(offset, 0), position = kMax<uint64_t>;
    PS_UNROLL
    for (int k = 0; k < kSlots; ++k) position = min(position, bucket.words[k] ^ wanted);
    return position > mask() ? -1 : Index(position);
  }
};

// For keys of any width, whose slot is two words: offset + 1, and the position.
struct WideSlots {
  static constexpr int kSlots = 2;
  struct alignas(kBucketBytes) Bucket {
    uint64_t words[kSlots], positions[kSlots];
  };

  PS_SHARED static uint64_t word_of(uint64_t offset, Index) { return offset + 1; }
  // The word of this offset is that of an empty slot, so it has a bucket to itself.
  PS_SHARED static bool is_special(uint64_t offset) { return offset == kMax<uint64_t>; }
  PS_SHARED static bool holds(uint64_t word, uint64_t offset) { return word == offset + 1; }
  PS_SHARED static void set_position(Bucket& bucket, int k, Index position) {
    bucket.positions[k] = ~position;
  }
  PS_SHARED static void lower(Bucket& bucket, int k, uint64_t, uint64_t, Index position) {
    atomic_max(bucket.positions + k, atomic_load(bucket.positions + k), uint64_t(~position));
  }
  PS_SHARED static Index find(const Bucket& bucket, uint64_t offset) {
    uint64_t inverted = 0;
    PS_UNROLL
    for (int k = 0; k < kSlots; ++k) inverted |= holds(bucket.words[k], offset) ? bucket.positions[k] : 0;
    return ~inverted;
  }
};

// Open addressing by buckets, each of which fills from its first slot. After the `count` buckets is the one
// for the special offset.
template <class Slots>
struct HashTable {
  using Bucket = typename Slots::Bucket;
  Slots slots;
  Bucket* buckets;
  uint64_t count, salt;

  PS_SHARED Bucket* home(uint64_t offset) const {
    return buckets + (Slots::is_special(offset) ? count : scale_to(mix_high(offset ^ salt), count));
  }
  PS_SHARED Bucket* after(Bucket* bucket) const {
    return bucket + 1 == buckets + count ? buckets : bucket + 1;
  }

  PS_SHARED bool insert(uint64_t offset, Index position) const {
    for (Bucket* bucket = home(offset);; bucket = after(bucket)) {
      for (int k = 0; k < Slots::kSlots; ++k) {
        uint64_t word = atomic_load(bucket->words + k);
        if (word == 0) word = compare_and_swap(bucket->words + k, word, slots.word_of(offset, position));
        if (slots.holds(word, offset)) return true;
        if (word != 0) continue;
        slots.set_position(*bucket, k, position);
        return false;
      }
    }
  }

  PS_SHARED void lower(uint64_t offset, Index position) const {
    for (Bucket* bucket = home(offset);; bucket = after(bucket)) {
      for (int k = 0; k < Slots::kSlots; ++k) {
        uint64_t word = atomic_load(bucket->words + k);
        if (slots.holds(word, offset)) return slots.lower(*bucket, k, word, offset, position);
        if (word == 0) return;
      }
    }
  }

  PS_SHARED Index find(uint64_t offset) const {
    for (Bucket* bucket = home(offset);; bucket = after(bucket)) {
      const Bucket loaded = *bucket;
      Index position = slots.find(loaded, offset);
      if (position >= 0 || loaded.words[Slots::kSlots - 1] == 0) return position;
    }
  }
};

template <class Word, class Slots>
Found find_with(Context& context, Slots slots, JoinSide keys, JoinSide among, Extent<uint64_t> ranks) {
  using Bucket = typename Slots::Bucket;
  // Half full, or down to a quarter where many look-ups repay that.
  Index half_full = ceil_div(2 * among.keys.size, Slots::kSlots) + 1;
  Index count = Slots::kSlots > 2 ? half_full : clamp(keys.keys.size / 4, half_full, 2 * half_full);
  Buffer<uint8_t> memory = zeros<uint8_t>(context, (count + 2) * kBucketBytes);
  auto* buckets = reinterpret_cast<Bucket*>(ceil_div(uintptr_t(memory.data), kBucketBytes) * kBucketBytes);
  HashTable<Slots> table{slots, buckets, uint64_t(count), hash_salt()};
  return find_in_table<Word>(context, table, keys, among, ranks);
}

}  // namespace

Found find_by_hash(Context& context, JoinSide keys, JoinSide among, Extent<uint64_t> ranks) {
  uint64_t last = ranks.high - ranks.low;
  int position_bits = bit_width(among.keys.size);
  return with_word(keys.keys, [&]<class Word>(Word) {
    return bit_width(last) + position_bits <= 62
               ? find_with<Word>(context, PackedSlots{position_bits, last}, keys, among, ranks)
               : find_with<Word>(context, WideSlots{}, keys, among, ranks);
  });
}

}  // namespace ps
