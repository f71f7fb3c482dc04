// Tables from a key to its first position, which many threads fill at once. A key is given as its offset: its
// rank less the least rank in the table. Each table has:
//
//   insert(offset, position)   true if the key was there already, with whichever position came first in time
//   lower(offset, position)    keeps the lesser of that and the key's position
//   find(offset)               the position, or -1
//   address(offset)            what to prefetch
//
// Positions are stored inverted, so that zeroed memory is an empty table, and an atomic maximum lowers them.
#pragma once

#include "backend.hpp"
#include "common/hash.hpp"

namespace ps {

// A slot for each offset up to `last`, and one that stays empty for all beyond.
struct DirectTable {
  uint32_t* slots;
  uint64_t last;

  PS_SHARED uint32_t* address(uint64_t offset) const { return slots + min(offset, last + 1); }
  PS_SHARED bool insert(uint64_t offset, Index position) const {
    return atomic_load(slots + offset) || compare_and_swap(slots + offset, 0u, ~uint32_t(position));
  }
  PS_SHARED void lower(uint64_t offset, Index position) const {
    atomic_max(slots + offset, atomic_load(slots + offset), ~uint32_t(position));
  }
  PS_SHARED Index find(uint64_t offset) const {
    uint32_t slot = *address(offset);
    return Index{~slot} | -Index(slot == 0);
  }
};

// A bucket is what memory delivers at once: a cache line, or a GPU's sector. It is searched without a branch.
inline constexpr int kBucketBytes = Warp::kSize == 1 ? 64 : 32;

// For narrow keys, whose slot is one word: offset + 1 in the high bits, and the position in the low ones.
struct PackedSlots {
  static constexpr int kSlots = kBucketBytes / 8;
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
    return position | -uint64_t(position > mask());
  }
};

// For keys of any width, whose slot is two words: offset + 1, and the position.
struct WideSlots {
  static constexpr int kSlots = kBucketBytes / 16;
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
    for (int k = 0; k < kSlots; ++k)
      inverted |= bucket.positions[k] & -uint64_t(bucket.words[k] == offset + 1);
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

  PS_SHARED Bucket* address(uint64_t offset) const {
    return buckets + (Slots::is_special(offset) ? count : scale_to(mix_high(offset ^ salt), count));
  }
  PS_SHARED Bucket* after(Bucket* bucket) const {
    return bucket + 1 == buckets + count ? buckets : bucket + 1;
  }

  PS_SHARED bool insert(uint64_t offset, Index position) const {
    for (Bucket* bucket = address(offset);; bucket = after(bucket)) {
      // Counting the slots that are taken costs no mispredicted branch, as trying each in turn would.
      int taken = 0;
      bool is_there = false;
      PS_UNROLL
      for (int k = 0; k < Slots::kSlots; ++k) {
        uint64_t word = atomic_load(bucket->words + k);
        taken += (word != 0) & (taken == k);
        is_there |= slots.holds(word, offset);
      }
      if (is_there) return true;
      for (int k = taken; k < Slots::kSlots; ++k) {
        uint64_t word = compare_and_swap(bucket->words + k, uint64_t{0}, slots.word_of(offset, position));
        if (word == 0) slots.set_position(*bucket, k, position);
        if (word == 0 || slots.holds(word, offset)) return word != 0;
      }
    }
  }

  PS_SHARED void lower(uint64_t offset, Index position) const {
    for (Bucket* bucket = address(offset);; bucket = after(bucket)) {
      for (int k = 0; k < Slots::kSlots; ++k) {
        uint64_t word = atomic_load(bucket->words + k);
        if (slots.holds(word, offset)) return slots.lower(*bucket, k, word, offset, position);
        if (word == 0) return;
      }
    }
  }

  PS_SHARED Index find(uint64_t offset) const {
    for (Bucket* bucket = address(offset);; bucket = after(bucket)) {
      PS_GPU_ELSE(const Bucket, const Bucket&) loaded = *bucket;
      Index position = slots.find(loaded, offset);
      if (opaque<int>((position >= 0) | (loaded.words[Slots::kSlots - 1] == 0))) return position;
    }
  }
};

}  // namespace ps
