// One query on one thread. The hits so far are narrowed by each further row: by its bitmap if it has one, by
// a search if it is far longer, and else by the vector merge. A union of dense rows is made in a bitmap, and
// any other by a tree of merges.
#pragma once

#include "cpu/piece_merge.hpp"
#include "cpu/query_bitmaps.hpp"

namespace ps {

// Grows as needed, and then forgets its contents.
template <class T>
class Scratch {
 public:
  T* get(Index size) {
    if (size > size_) items_.reset(new T[size_ = max(size, 2 * size_)]);
    return items_.get();
  }

 private:
  std::unique_ptr<T[]> items_;
  Index size_ = 0;
};

template <class Word>
class QuerySolver {
 public:
  struct List {
    Keys<Word> keys;
    BitRow bits;  // of the whole row, of which `keys` may be a part
  };
  std::vector<List> all, any, none;

  // The hits last until the next call. Without `wants_keys`, only their size means anything. `is_whole` is
  // false if the lists are cut to a range of keys.
  Keys<Word> solve(const Queries& queries, bool wants_keys, bool is_whole) {
    auto is_shorter = [](const List& x, const List& y) { return x.keys.size < y.keys.size; };
    order_ = KeyOrder<Word>(queries.batch.keys.dtype, queries.descending);
    // Among floats the first list with a zero gives it its sign, so the order of the lists matters.
    bool keeps_order = order_.infinity;
    std::sort(all.begin() + (keeps_order && !all.empty()), all.end(), is_shorter);
    std::erase_if(any, [](const List& list) { return list.keys.size == 0; });
    if (!keeps_order) std::sort(any.begin(), any.end(), is_shorter);
    if (queries.any.rows.present && Index(any.size()) < queries.at_least) return {};
    if (all.empty() && any.empty()) return {};

    if (queries.are_sets && order_.is_integer() && queries.at_least == 1) {
      if (BitRow bits = all.empty() ? unite_bits(is_whole) : intersect_bits(is_whole); bits.words)
        return finish_bits(bits, wants_keys);
    }
    Keys<Word> hits = all.empty() ? unite(queries.at_least) : all[0].keys;
    for (size_t k = 1; k < all.size(); ++k) hits = narrow(hits, all[k], true);
    if (!all.empty() && !any.empty()) hits = keep_frequent(hits, queries.at_least);
    for (const List& list : none) hits = narrow(hits, list, false);
    return hits;
  }

 private:
  static constexpr Index kSlack = max(Collected<Word>::kSlack + 1, kListingSlack);
  // From this ratio of sizes on, a search per hit is quicker than the vector merge.
  static constexpr Index kSearchRatio = 24;
  // A pass over this many words of a bitmap takes as long as merging one key.
  static constexpr uint64_t kWordsPerKey = 1;

  // Room for keys that does not hold `hits`.
  Word* room_beside(Index size) { return scratch_[turn_ ^= 1].get(size + kSlack); }
  Keys<Word> keys_at(const Word* keys, Index size) const { return {keys, size, order_}; }

  [[gnu::noinline]] Keys<Word> merge(Rule rule, const Keys<Word>& a, const Keys<Word>& b, Word* to) const {
    Index bytes = (rule.max_kept(a.size, b.size) + kSlack) * sizeof(Word);
    PieceMerge<Word> merged({a, b, {0, 0}, {a.size, b.size}}, rule, false, to, bytes);
    return keys_at(to, min(merged.count(), rule.max_kept(a.size, b.size)));
  }

  // Calls visit(i, whether the list has hit i). Searches advance in step, so that their cache misses overlap.
  template <class Visit>
  static void look_up(const Keys<Word> hits, const List list, Visit visit) {
    if (list.bits.words) {
      for (Index i = 0; i < hits.size; ++i) visit(i, list.bits.has(BitRow::rank_of(hits, i)));
      return;
    }
    const Keys<Word> many = list.keys;
    for (Index first = 0, from = 0; first < hits.size; first += kOverlappedSearches) {
      Index count = min<Index>(kOverlappedSearches, hits.size - first), low[kOverlappedSearches];
      Word key[kOverlappedSearches];
      for (Index k = 0; k < count; ++k) key[k] = hits[first + k];
      std::fill_n(low, count, from);
      for (Index length = many.size - from; length > 1; length -= length / 2) {
        for (Index k = 0; k < count; ++k)
          low[k] += length / 2 & -opaque<Index>(many[low[k] + length / 2 - 1] < key[k]);
      }
      for (Index k = 0; k < count; ++k) visit(first + k, partner_from(low[k], hits, first + k, many) >= 0);
      from = low[count - 1];
    }
  }

  // The hits that the list has, or those that it lacks.
  Keys<Word> narrow(const Keys<Word> hits, const List& list, bool wanted) {
    if (hits.size == 0) return hits;
    Word* kept = room_beside(hits.size);
    if (!list.bits.words && list.keys.size < kSearchRatio * hits.size)
      return merge(Rule{wanted ? 4 : 1}, hits, list.keys, kept);
    Index size = 0;
    look_up(hits, list, [&](Index i, bool is_there) {
      kept[size] = hits.bits[i];
      size += is_there == wanted;
    });
    return keys_at(kept, size);
  }

  Keys<Word> keep_frequent(const Keys<Word> hits, Index at_least) {
    counts_.assign(hits.size, 0);
    for (const List& list : any) look_up(hits, list, [&](Index i, bool is_there) { counts_[i] += is_there; });
    Word* kept = room_beside(hits.size);
    Index size = 0;
    for (Index i = 0; i < hits.size; size += counts_[i++] >= at_least) kept[size] = hits.bits[i];
    return keys_at(kept, size);
  }

  Keys<Word> unite(Index at_least) {
    counts_.assign(1, 0);
    for (const List& list : any) counts_.push_back(counts_.back() + list.keys.size + kSlack);
    Word *spare = room_beside(counts_.back()), *to = room_beside(counts_.back());
    Keys<Word> merged = unite_range(at_least > 1 ? kMerge : Rule{7}, 0, any.size(), to, spare);
    if (at_least == 1) return merged;
    // The last copy of each key that has enough of them.
    Word* kept = room_beside(merged.size);
    Index size = 0;
    for (Index i = at_least - 1; i < merged.size; ++i) {
      kept[size] = merged.bits[i];
      size += (merged[i] == merged[i + 1 - at_least]) & (i + 1 == merged.size || merged[i] != merged[i + 1]);
    }
    return keys_at(kept, size);
  }

  // Splits where half of the keys are on either side, so that long lists take part in few merges.
  [[gnu::noinline]] Keys<Word> unite_range(Rule rule, Index begin, Index end, Word* to, Word* spare) const {
    if (end - begin == 1) return any[begin].keys;
    Index middle = bisect<Index>(begin + 1, end - 1, [&](Index k) {
      return counts_[k] + counts_[k + 1] < counts_[begin] + counts_[end];
    });
    Keys<Word> left = unite_range(rule, begin, middle, spare, to);
    return merge(rule, left, unite_range(rule, middle, end, spare, to), to + counts_[begin]);
  }

  // Each of these two gives a bitmap without words if the lists are too sparse for one.
  BitRow unite_bits(bool is_whole) {
    uint64_t begin = kMax<uint64_t>, end = 0, keys = 0;
    for (const List& list : any) {
      BitRow own = BitRow::covering(list.keys);
      begin = min(begin, own.first);
      end = max(end, own.first + own.size);
      keys += list.keys.size;
    }
    if (any.size() < 2 || end - begin > kWordsPerKey * keys) return {};
    BitRow bits{words_.get(end - begin), begin, end - begin};
    std::fill_n(bits.words, bits.size, 0);
    for (const List& list : any) apply(bits, list, is_whole, std::bit_or<uint64_t>{});
    return bits;
  }

  BitRow intersect_bits(bool is_whole) {
    uint64_t begin = 0, end = kMax<uint64_t>;
    for (const List& list : all) {
      if (!list.bits.words) return {};
      begin = max(begin, list.bits.first);
      end = min(end, list.bits.first + list.bits.size);
    }
    if (!is_whole || !any.empty() || begin >= end || end - begin > kWordsPerKey * all[0].keys.size) return {};
    BitRow bits{words_.get(end - begin), begin, end - begin};
    std::copy_n(all[0].bits.words + (begin - all[0].bits.first), bits.size, bits.words);
    for (size_t k = 1; k < all.size(); ++k) bits.change_by(all[k].bits, std::bit_and<uint64_t>{});
    return bits;
  }

  template <class Change>
  static void apply(BitRow bits, const List& list, bool is_whole, Change change) {
    if (is_whole && list.bits.words) return bits.change_by(list.bits, change);
    bits.change_each(list.keys, change);
  }

  Keys<Word> finish_bits(BitRow bits, bool wants_keys) {
    for (const List& list : none) apply(bits, list, true, [](uint64_t x, uint64_t y) { return x & ~y; });
    Index size = bits.count();
    Word* keys = wants_keys ? room_beside(size) : nullptr;
    if (wants_keys) list_keys(bits, order_, keys);
    return keys_at(keys, size);
  }

  KeyOrder<Word> order_;
  Scratch<Word> scratch_[2];
  int turn_ = 0;
  Scratch<uint64_t> words_;
  std::vector<Index> counts_;
};

}  // namespace ps
