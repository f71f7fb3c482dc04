// Sets of dense integers as bitmaps, where one word operation settles 64 keys.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/counted_bitmap.hpp"

namespace ps {
namespace {

// One CPU thread marks fewer keys than this by itself, which spares the atomics.
constexpr Index kFewKeys = 1 << 18;
// Fewer keys than this are sorted in less time than it takes to make their bitmap.
constexpr Index kMinKeys = Warp::kSize == 1 ? 256 : 4096;

struct Bits {
  const uint64_t* words;
  uint64_t first_word, size;

  static Bits of(const Bitmap& bitmap) {
    const auto& [words, first_word] = bitmap;
    return {words.as<uint64_t>(), uint64_t(first_word), uint64_t(words.size)};
  }
  PS_SHARED const uint64_t* from(uint64_t word) const {
    return word - first_word < size ? words + (word - first_word) : nullptr;
  }
  PS_SHARED bool has(uint64_t rank) const {
    return rank / 64 - first_word < size && words[rank / 64 - first_word] >> rank % 64 & 1;
  }
  Index next_border(uint64_t word) const {
    return word < first_word ? first_word : from(word) ? first_word + size : kMax<Index>;
  }
};

template <class Word>
void mark_keys(Context& context, Keys<Word> keys, uint64_t first_word, uint64_t* words, Index size) {
  if (Warp::kSize == 1 && keys.size < grain_or(kFewKeys)) {
    for (Index i = 0; i < keys.size; ++i) {
      uint64_t rank = keys.order.rank(keys.bits[i]), word = rank / 64 - first_word;
      if (word < uint64_t(size)) words[word] |= uint64_t{1} << rank % 64;
    }
    return;
  }
  // Neighbouring keys that share a word share one atomic.
  for_each_run(
      context, keys.size, PS_LAMBDA(Index begin, Index end) {
        uint64_t at = 0, bits = 0;
        for (Index i = begin; i <= end; ++i) {
          uint64_t rank = i < end ? keys.order.rank(keys.bits[i]) : 0, word = rank / 64 - first_word;
          if (word != at || i == end) {
            if (at < uint64_t(size) && bits & ~atomic_load(words + at)) atomic_or(words + at, bits);
            at = word;
            bits = 0;
          }
          bits |= uint64_t{1} << rank % 64;
        }
      });
}

Bitmap mark_all(Context& context, const Array& keys, const Array& more, Index first_word, Index size) {
  Buffer<uint64_t> bitmap = zeros<uint64_t>(context, size);
  for (const Array* part : {&keys, &more}) {
    if (!part->present) continue;
    with_word(*part, [&]<class Word>(Word) {
      mark_keys(context, Keys<Word>::of(*part), first_word, bitmap.get(), size);
    });
  }
  return {bitmap, first_word};
}

template <class Word>
Array rank_among(Context& context, Keys<Word> keys, Bits bits, const CountedWord* counted) {
  return tabulate<Index>(
      context, keys.size, PS_LAMBDA(Index i) {
        uint64_t rank = keys.order.rank(keys.bits[i]);
        CountedWord at = counted[min(rank / 64 - bits.first_word, bits.size - 1)];
        // The bounds matter only for a key that another thread has changed.
        return max<Index>(at.count_through(rank) - 1, 0);
      });
}

template <class Word>
Array list_keys(Context& context, Bits bits, DType dtype) {
  KeyOrder<Word> order(dtype, false);
  ExclusiveScan slots(context, bits.size, PS_LAMBDA(Index k)->Index { return popcount(bits.words[k]); });
  Array result = context.allocate(dtype, slots.total);
  Word* keys = result.as<Word>();
  slots.each(PS_LAMBDA(Index k, Index slot, Index) {
    for (uint64_t word = bits.words[k]; word; word &= word - 1) {
      keys[slot++] = order.decode(Word((bits.first_word + k) * 64 + lowest_bit(word)) ^ kMin<Word>);
    }
  });
  return result;
}

template <class Word>
Array filter_keys(Context& context, const Array& array, Bits bits, bool present) {
  auto keys = Keys<Word>::of(array);
  return select<Word>(
      context, keys.size, array.dtype,
      PS_LAMBDA(Index i) { return bits.has(keys.order.rank(keys.bits[i])) == present; },
      PS_LAMBDA(Index i) { return keys.bits[i]; });
}

}  // namespace

Bitmap bitmap_of(Context& context, const Array& keys, Index first_word, Index words) {
  return mark_all(context, keys, {}, first_word, words);
}

bool are_dense(DType dtype, Index size, Extent<uint64_t> ranks) {
  bool is_integer = dtype.kind == Kind::Int || dtype.kind == Kind::UInt;
  return is_integer && ranks.high / 64 - ranks.low / 64 < uint64_t(size);
}

Bitmap bitmap_over(Context& context, const Array& keys, const Array& more, Extent<uint64_t> ranks) {
  return mark_all(context, keys, more, ranks.low / 64, ranks.high / 64 - ranks.low / 64 + 1);
}

Bitmap dense_bitmap(Context& context, const Array& keys) {
  if (keys.size < grain_or(kMinKeys) || !are_dense(keys.dtype, keys.size, {0, 0})) return {};
  Extent<uint64_t> ranks = rank_extent(context, keys);
  return are_dense(keys.dtype, keys.size, ranks) ? bitmap_over(context, keys, {}, ranks) : Bitmap{};
}

Buffer<CountedWord> count_words(Context& context, const Bitmap& bitmap) {
  Bits bits = Bits::of(bitmap);
  Buffer<CountedWord> result = context.make<CountedWord>(bits.size);
  CountedWord* counted = result.get();
  ExclusiveScan sums(context, bits.size, PS_LAMBDA(Index k)->Index { return popcount(bits.words[k]); });
  sums.each(PS_LAMBDA(Index k, Index before, Index) { counted[k] = {bits.words[k], before}; });
  return result;
}

Array bitmap_ranks(Context& context, const Bitmap& bitmap, const Array& keys) {
  Bits bits = Bits::of(bitmap);
  Buffer<CountedWord> counted = count_words(context, bitmap);
  return with_word(
      keys, [&]<class Word>(Word) { return rank_among(context, Keys<Word>::of(keys), bits, counted.get()); });
}

Index bitmap_size(Context& context, const Bitmap& bitmap) {
  Bits bits = Bits::of(bitmap);
  return reduce(
      context, bits.size, Index{0}, Sum{}, PS_LAMBDA(Index k)->Index { return popcount(bits.words[k]); });
}

Array bitmap_keys(Context& context, const Bitmap& bitmap, DType dtype) {
  return with_word(Array{.dtype = dtype},
                   [&]<class Word>(Word) { return list_keys<Word>(context, Bits::of(bitmap), dtype); });
}

Array bitmap_filter(Context& context, const Array& keys, const Bitmap& bitmap, bool present) {
  return with_word(
      keys, [&]<class Word>(Word) { return filter_keys<Word>(context, keys, Bits::of(bitmap), present); });
}

Bitmap bitmap_combine(Context& context, int rule_bits, const Bitmap& left, const Bitmap& right,
                      Index first_word, Index size) {
  Rule rule{rule_bits};
  Bits a = Bits::of(left), b = Bits::of(right);
  uint64_t left_alone = -uint64_t(rule.keeps_left()), right_alone = -uint64_t(rule.keeps_right()),
           both = -uint64_t(rule.keeps_pairs());
  Buffer<uint64_t> result = context.make<uint64_t>(size);
  uint64_t* words = result.get();
  // Stretch by stretch, so that within one neither side needs a test of its bounds.
  for (Index begin = first_word, end; begin < first_word + size; begin = end) {
    end = min(min(a.next_border(begin), b.next_border(begin)), first_word + size);
    const uint64_t *x = a.from(begin), *y = b.from(begin);
    uint64_t* to = words + (begin - first_word);
    for_each(
        context, end - begin, PS_LAMBDA(Index k) {
          uint64_t p = x ? x[k] : 0, q = y ? y[k] : 0;
          to[k] = (p & ~q & left_alone) | (q & ~p & right_alone) | (p & q & both);
        });
  }
  return {result, first_word};
}

}  // namespace ps
