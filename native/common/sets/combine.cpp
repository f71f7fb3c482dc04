// A set operation on two lists: chooses between merging them and searching for one in the other.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// From this ratio of sizes on, a search per key of the short list reads less than a merge.
constexpr Index kSearchRatio = 128;

// Within this many keys, most lists rise about evenly.
constexpr Index kEvenStretch = 4096;

// The first of `many` that is not less than `key`. All searches share the first halvings, which the cache
// therefore holds. Two interpolations then spare most of the misses that further halvings would have.
template <class Word>
PS_SHARED Index lower_bound(const Keys<Word>& many, Word key, Index even_stretch) {
  Index low = 0, high = many.size - 1;
  while (high - low > even_stretch) {
    Index middle = (low + high) / 2;
    (many[middle] < key ? low : high) = middle;
  }
  Index at = low;
  Word seen = many[at];
  double slope = (high - low) / max(double(many[high]) - double(seen), 1.0);
  for (int guess = 0; guess < 2; ++guess) {
    at = Index(clamp(at + (double(key) - double(seen)) * slope, low, high));
    seen = many[at];
  }
  if (seen < key) return gallop(at + 1, high + 1, [&](Index k) { return many[k] < key; });
  return at - gallop<Index>(0, at - low, [&](Index back) { return many[at - 1 - back] >= key; });
}

// For each key of `few`, its position in `many`, or -1. With `by_copy`, the i-th copy finds the i-th. The
// searches of one item advance in step, so that their cache misses overlap.
template <class Word>
void find_partners(Context& context, Keys<Word> few, Keys<Word> many, bool by_copy, Index* partners) {
  // A GPU overlaps the searches of its threads, and a few keys have none to overlap.
  bool singly = many.size > 0 && (kOverlappedSearches == 1 || few.size < kOverlappedSearches / 2);
  Index even_stretch = grain_or(kEvenStretch);
  for_each(
      context, ceil_div(few.size, kOverlappedSearches),
      PS_LAMBDA(Index item) {
        Index first = item * kOverlappedSearches, low[kOverlappedSearches] = {};
        Word key[kOverlappedSearches];
        for (int k = 0; k < kOverlappedSearches; ++k) key[k] = few[min(first + k, few.size - 1)];
        for (int k = 0; singly && k < kOverlappedSearches && first + k < few.size; ++k)
          low[k] = lower_bound(many, key[k], even_stretch);
        for (Index length = many.size; !singly && length > 1;) {
          Index half = length / 2;
          length -= half;
          for (int k = 0; k < kOverlappedSearches; ++k) {
            low[k] += half & -Index(many[low[k] + half - 1] < key[k]);
            prefetch(many.bits + low[k] + length / 2);
          }
        }
        for (int k = 0; k < kOverlappedSearches && first + k < few.size; ++k) {
          Index at = low[k] + (by_copy ? copies_before(few, first + k, key[k]) : 0);
          partners[first + k] =
              at < many.size && many[at] == key[k] && !few.order.is_missing(key[k]) ? at : -1;
        }
      },
      /*cost=*/64 * kOverlappedSearches);
}

template <class Word>
MergeResult search_lists(Context& context, Request request, Operands operands) {
  auto a = Keys<Word>::of(operands.a, request.descending), b = Keys<Word>::of(operands.b, request.descending);
  bool left_is_few = a.size <= b.size;
  Keys<Word> few = left_is_few ? a : b;
  Buffer<Index> found = context.make<Index>(few.size);
  const Index* partners = found.get();
  find_partners(context, few, left_is_few ? b : a, true, found.get());

  Rule rule = request.rule;
  ExclusiveScan kept(
      context, few.size, PS_LAMBDA(Index k)->Index {
        bool paired = partners[k] >= 0;
        return rule.keeps(left_is_few || paired, !left_is_few || paired);
      });
  MergeResult result{.count = kept.total};
  if (request.mode == OutputMode::Count) return result;
  auto output = result.allocate<Word>(context, kept.total, request.mode, operands.a.dtype, operands.a_values,
                                      operands.b_values);
  kept.each(PS_LAMBDA(Index k, Index slot, Index keep) {
    if (keep) output.put(slot, a.bits, left_is_few ? k : partners[k], b.bits, left_is_few ? partners[k] : k);
  });
  return result;
}

}  // namespace

Array locate(Context& context, const Array& keys, const Array& sorted) {
  require(keys.dtype == sorted.dtype, "the keys differ in type");
  Buffer<Index> found = context.make<Index>(keys.size);
  with_word(keys, [&]<class Word>(Word) {
    find_partners(context, Keys<Word>::of(keys), Keys<Word>::of(sorted), false, found.get());
  });
  return found;
}

MergeResult combine(Context& context, Request request, const Array& a, const Array& b, const Array& a_values,
                    const Array& b_values) {
  Rule rule = request.rule;
  require(a.dtype == b.dtype, "the keys differ in type");
  require(request.mode != OutputMode::Products || rule.keeps_only_pairs(), "a product needs both sides");
  require(request.mode < OutputMode::Products ||
              (a_values.size == a.size && b_values.size == b.size && a_values.dtype == b_values.dtype &&
               (a_values.dtype == kDType<float> || a_values.dtype == kDType<double>)),
          "arithmetic needs one float32 or float64 value per key");
  Operands operands{a, b, a_values, b_values};

  bool drops_long_list = a.size <= b.size ? !rule.keeps_right() : !rule.keeps_left();
  Index ratio = max(a.size, b.size) / max<Index>(min(a.size, b.size), 1);
  if (!drops_long_list || !rule.forms_pairs() || ratio < kSearchRatio)
    return merge_lists(context, request, operands);

  for (const Array* keys : {&a, &b}) {
    if (request.check_order && is_sorted_until(context, *keys, {}, request.descending) < keys->size)
      return {.unsorted = true};
  }
  return with_word(a, [&]<class Word>(Word) { return search_lists<Word>(context, request, operands); });
}

}  // namespace ps
