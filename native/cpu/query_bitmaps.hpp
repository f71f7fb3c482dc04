// Bitmaps for queries over sets of integers. A dense row that several queries use gets one for the length of
// the call. Then a key is looked up in one step, and one word operation settles 64 keys.
#pragma once

#include <span>

#include "backend.hpp"
#include "common/sets/batches.hpp"
#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ps {

// Bit i is the key whose rank is 64 * first + i.
struct BitRow {
  uint64_t* words = nullptr;
  uint64_t first = 0, size = 0;

  // The words that cover sorted keys, of which there is at least one.
  template <class Word>
  static BitRow covering(const Keys<Word>& keys) {
    uint64_t low = rank_of(keys, 0) / 64, high = rank_of(keys, keys.size - 1) / 64;
    return {nullptr, low, max(high, low) - low + 1};
  }
  template <class Word>
  static uint64_t rank_of(const Keys<Word>& keys, Index i) {
    return std::make_unsigned_t<Word>(keys.bits[i] ^ keys.order.flip ^ kMin<Word>);
  }

  bool has(uint64_t rank) const {
    uint64_t word = rank / 64 - first;
    return (word < size) & (words[min(word, size - 1)] >> rank % 64);
  }

  // Four distant places at a time, since a change to a word waits for the one before it.
  template <class Word, class Change>
  void change_each(const Keys<Word> keys, Change change) const {
    auto one = [&, self = *this](Index i) {
      uint64_t rank = rank_of(keys, i), word = rank / 64 - self.first;
      if (word < self.size) self.words[word] = change(self.words[word], uint64_t{1} << rank % 64);
    };
    Index quarter = keys.size / 4;
    for (Index i = 0; i < quarter; ++i) {
      for (int part = 0; part < 4; ++part) one(part * quarter + i);
    }
    for (Index i = 4 * quarter; i < keys.size; ++i) one(i);
  }

  // Only the words that both have.
  template <class Change>
  void change_by(const BitRow other, Change change) const {
    uint64_t begin = max(first, other.first), end = min(first + size, other.first + other.size);
    if (begin >= end) return;
    uint64_t *to = words + (begin - first), *from = other.words + (begin - other.first);
    for (uint64_t k = 0; k < end - begin; ++k) to[k] = change(to[k], from[k]);
  }

  Index count() const {
    Index total = 0;
    for (uint64_t k = 0; k < size; ++k) total += popcount(words[k]);
    return total;
  }
};

// Listing the keys of a bitmap writes this far past the last.
inline constexpr Index kListingSlack = 64;

#ifdef __x86_64__
[[gnu::target(PS_AVX512)]] inline void list_by_compression(BitRow bits, int32_t flip, int32_t* keys) {
  const __m512i numbers = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  for (uint64_t k = 0; k < bits.size; ++k) {
    for (uint64_t part = 0, word = bits.words[k]; part < 4; ++part, word >>= 16) {
      __m512i all =
          _mm512_xor_si512(numbers, _mm512_set1_epi32(int32_t((bits.first + k) * 64 + 16 * part) ^ flip));
      _mm512_storeu_si512(keys, _mm512_mask_compress_epi32(all, __mmask16(word), all));
      keys += popcount(word & 0xffff);
    }
  }
}
#endif

template <class Word>
void list_keys(const BitRow bits, KeyOrder<Word> order, Word* keys) {
  const Word flip = order.flip ^ kMin<Word>;
#ifdef __x86_64__
  if constexpr (sizeof(Word) == 4) {
    if (current_isa == Isa::Avx512) return list_by_compression(bits, flip, keys);
  }
#endif
  // Four keys at a time, wanted or not, so that the number of turns is easier to predict.
  for (uint64_t k = 0; k < bits.size; ++k) {
    Word* next = keys + popcount(bits.words[k]);
    for (uint64_t word = bits.words[k]; word; keys += 4) {
      for (int i = 0; i < 4; ++i, word &= word - 1)
        keys[i] = Word((bits.first + k) * 64 + lowest_bit(word)) ^ flip;
    }
    keys = next;
  }
}

class HotRows {
 public:
  HotRows() = default;

  template <class Word>
  HotRows(Context& context, const Queries& queries, CsrRows<Word> rows) {
    // A table by row would take longer to make than so few terms take to answer.
    Index terms = queries.all.rows.size + queries.any.rows.size + queries.none.rows.size;
    if (queries.count < kMinUses || terms * kRowsPerTerm < rows.count) return;
    std::vector<uint8_t> uses(rows.count);
    std::vector<Index> hot;
    Index words = 0;
    slot_of_.assign(rows.count, 0);
    for (const Terms* condition : {&queries.all, &queries.any, &queries.none}) {
      for (Index row : std::span(condition->rows.as<Index>(), condition->rows.size)) {
        if (rows[row].size == 0 || uses[row] == kMinUses || ++uses[row] < kMinUses) continue;
        BitRow bits = BitRow::covering(rows[row]);
        if (bits.size > uint64_t(kWordsPerKey * rows[row].size) || words + Index(bits.size) > rows.keys.size)
          continue;
        slot_of_[row] = bitmaps_.size();
        bitmaps_.push_back(bits);
        hot.push_back(row);
        words += bits.size;
      }
    }
    memory_ = zeros<uint64_t>(context, words);
    uint64_t* next = memory_.get();
    for (BitRow& bits : std::span(bitmaps_).subspan(1)) bits.words = std::exchange(next, next + bits.size);
    for_each(
        context, hot.size(),
        [&](Index k) { bitmaps_[k + 1].change_each(rows[hot[k]], std::bit_or<uint64_t>{}); },
        words / max<Index>(hot.size(), 1) + 1);
  }

  // Without words if the row has no bitmap.
  const BitRow& operator[](Index row) const {
    return bitmaps_[size_t(row) < slot_of_.size() ? slot_of_[row] : 0];
  }

 private:
  static constexpr Index kMinUses = 3, kWordsPerKey = 4, kRowsPerTerm = 256;

  std::vector<BitRow> bitmaps_{1};
  std::vector<Index> slot_of_;
  Buffer<uint64_t> memory_;
};

}  // namespace ps
