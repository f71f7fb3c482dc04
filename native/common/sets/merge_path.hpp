// Cutting two sorted lists into pieces that can be merged apart, and merging one piece.
//
// Merge path (Odeh et al., 2012) finds the cut after a given number of keys. Balanced path (Baxter,
// moderngpu) moves it within a run of equal keys so that no pair is parted. On unsorted keys both stay in
// bounds.
#pragma once

#include "common/sets/rule.hpp"

namespace ps {

template <class I>
struct Cut {
  I left, right;
};

// How many of the first `diagonal` merged keys come from `a`, which wins ties.
template <class I, class List>
PS_SHARED I merge_path(const List& a, const List& b, Cut<I> end, I diagonal) {
  I low = max<I>(0, diagonal - end.right), high = min(diagonal, end.left);
  auto before = [&](I i) { return a[i] <= b[diagonal - 1 - i]; };
  if constexpr (sizeof(I) == 8) {
    // Lists from one distribution cross close to the proportional guess. Two probes there spare a dozen cache
    // misses.
    constexpr I kReach = 1 << 13;
    if (high - low > 8 * kReach) {
      I guess =
          clamp(I(double(diagonal) * end.left / (end.left + end.right)), low + kReach, high - kReach - 1);
      bool from_below = before(guess - kReach), from_above = before(guess + kReach);
      if (from_below) low = guess + (from_above ? kReach : -kReach) + 1;
      if (!from_below || !from_above) high = guess + (from_below ? kReach : -kReach);
    }
  }
  return bisect(low, high, before);
}

// For how many k from 0, up to `limit`, same(k) holds.
template <class I, class Same>
PS_SHARED I run_length(I limit, Same same) {
  constexpr I kLongRun = 8;
  // In a tile, a long run often reaches the end, and halving the rest takes fewer steps than galloping.
  if (sizeof(I) == 4 && limit > kLongRun && same(kLongRun))
    return same(limit - 1) ? limit : bisect<I>(kLongRun, limit - 1, same);
  return gallop<I>(0, limit, same);
}

template <class I, class List, class Word>
PS_SHARED I copies_before(const List& list, I position, Word key) {
  return run_length<I>(position, [&](I back) { return list[position - 1 - back] == key; });
}

template <class I, class List, class Word>
PS_SHARED I copies_from(const List& list, I position, I end, Word key) {
  return run_length<I>(end - position, [&](I ahead) { return list[position + ahead] == key; });
}

// A cut after `diagonal` keys, or after one more where that keeps a pair together.
template <class I, class List, class Word>
PS_SHARED Cut<I> balanced_path(const List& a, const List& b, Cut<I> end, I diagonal, Rule rule,
                               const KeyOrder<Word>& order) {
  I i = merge_path(a, b, end, diagonal), j = diagonal - i;
  if (i == 0 || j == end.right) return {i, j};
  Word key = b[j];
  if (a[i - 1] != key || !rule.can_pair(order, key)) return {i, j};
  if ((i == 1 || a[i - 2] != key) && (j == 0 || b[j - 1] != key)) return {i, j + 1};

  Cut<I> run{I(i - 1 - copies_before<I>(a, i - 1, key)), I(j - copies_before(b, j, key))};
  I left_copies = i + copies_from<I>(a, i, end.left, key) - run.left;
  I right_copies = j + copies_from<I>(b, j, end.right, key) - run.right;
  I taken = diagonal - run.left - run.right, pairs = min(left_copies, right_copies);
  if (taken <= 2 * pairs) return {run.left + (taken + 1) / 2, run.right + (taken + 1) / 2};
  if (left_copies > pairs) return {run.left + taken - pairs, run.right + pairs};
  return {run.left + pairs, run.right + taken - pairs};
}

// Calls step(takes_left, takes_right, i, j) for each pair and each lone key, in order.
template <class I, class List, class Word, class Step>
PS_SHARED void merge_walk(const List& a, const List& b, Cut<I> begin, Cut<I> end, Rule rule,
                          const KeyOrder<Word>& order, Step step) {
  I i = begin.left, j = begin.right;
  while (i < end.left && j < end.right) {
    Word x = a[i], y = b[j];
    I left = opaque<I>(x <= y), right = opaque<I>((y < x) | ((x == y) & rule.can_pair(order, x)));
    step(left, right, i, j);
    i += left;
    j += right;
  }
  for (; i < end.left; ++i) step(true, false, i, j);
  for (; j < end.right; ++j) step(false, true, i, j);
}

template <class I, class List, class Word>
PS_SHARED I count_pairs(const List& a, const List& b, Cut<I> at, Cut<I> end, const KeyOrder<Word>& order) {
  I pairs = 0;
  while (at.left < end.left && at.right < end.right) {
    Word x = a[at.left], y = b[at.right];
    pairs += (x == y) & !order.is_missing(x);
    at.left += x <= y;
    at.right += y <= x;
  }
  return pairs;
}

// The part of two lists that one tile, thread or warp merges.
template <class Word>
struct Piece {
  Keys<Word> a, b;
  Cut<Index> begin, end;

  // The `number`-th piece of about `length` keys.
  PS_SHARED static Piece of(Keys<Word> a, Keys<Word> b, Index number, Index length, Rule rule) {
    Cut<Index> all{a.size, b.size};
    Index diagonal = number * length;
    Piece piece{a, b, {0, 0}, all};
    if (number > 0) piece.begin = balanced_path(a, b, all, min(diagonal, a.size + b.size), rule, a.order);
    if (diagonal + length < a.size + b.size)
      piece.end = balanced_path(a, b, all, diagonal + length, rule, a.order);
    return piece;
  }

  PS_SHARED Keys<Word> left() const { return a.slice(begin.left, end.left); }
  PS_SHARED Keys<Word> right() const { return b.slice(begin.right, end.right); }

  // If this holds for every piece, and each is sorted within, then both lists are sorted.
  PS_SHARED bool borders_in_order() const {
    return begin.left <= end.left && begin.right <= end.right && !a.falls_at(begin.left) &&
           !b.falls_at(begin.right);
  }
};

}  // namespace ps
