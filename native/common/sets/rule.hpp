// A set operation is a rule: which keys to keep when two sorted lists are walked together.
// The i-th copy of a key on the left pairs with its i-th copy on the right; the rest stand alone.
#pragma once

#include "common/keys.hpp"

namespace ps {

// The bits are those of pysetops._kernels.Rule.
struct Rule {
  int bits = 0;

  PS_SHARED constexpr bool keeps_left() const { return bits & 1; }
  PS_SHARED constexpr bool keeps_right() const { return bits & 2; }
  PS_SHARED constexpr bool keeps_pairs() const { return bits & 4; }
  PS_SHARED constexpr bool forms_pairs() const { return !(bits & 8); }
  PS_SHARED constexpr bool keeps_only_pairs() const { return bits == 4; }

  // Bit by bit, so that it serves one step or a mask of steps.
  PS_SHARED uint32_t keeps(uint32_t left, uint32_t right) const {
    return (keeps_left() ? left & ~right : 0) | (keeps_right() ? right & ~left : 0) |
           (keeps_pairs() ? left & right : 0);
  }

  template <class Word>
  PS_SHARED bool can_pair(const KeyOrder<Word>& order, Word code) const {
    return forms_pairs() && !order.is_missing(code);
  }

  PS_SHARED Index count_kept(Index left, Index right, Index pairs) const {
    if (!forms_pairs()) pairs = 0;
    return keeps_left() * (left - pairs) + keeps_right() * (right - pairs) + keeps_pairs() * pairs;
  }

  PS_SHARED Index max_kept(Index left, Index right) const {
    Index alone = (keeps_left() ? left : 0) + (keeps_right() ? right : 0);
    return keeps_left() || keeps_right() ? alone : min(left, right);
  }
};

inline constexpr Rule kMerge{1 | 2 | 8};

// From Products on: the keys, and arithmetic on a float value per key, in which an absent one is 0.
enum class OutputMode : int { Count, Keys, Positions, Products, Sums, Differences };

// Writes each kept key, with what the mode asks for. A side that lacks the key has position -1.
template <class Word>
struct Output {
  Word* keys = nullptr;
  Index *left = nullptr, *right = nullptr;
  void* values = nullptr;
  const void *left_values = nullptr, *right_values = nullptr;
  bool double_values = false;
  OutputMode mode = OutputMode::Keys;

  struct Item {
    Word key;
    Index left, right;
    union {
      float narrow;
      double wide;
    } value;
  };

  PS_SHARED Item gather(const Word* a, Index i, const Word* b, Index j) const {
    Item item{*choose(i >= 0, a + i, b + j), i, j, {}};
    if (values && double_values) item.value.wide = compute<double>(i, j);
    if (values && !double_values) item.value.narrow = compute<float>(i, j);
    return item;
  }

  PS_SHARED void store(Index slot, const Item& item) const {
    keys[slot] = item.key;
    if (left) {
      left[slot] = item.left;
      right[slot] = item.right;
    }
    if (values && double_values) static_cast<double*>(values)[slot] = item.value.wide;
    if (values && !double_values) static_cast<float*>(values)[slot] = item.value.narrow;
  }

  PS_SHARED void put(Index slot, const Word* a, Index i, const Word* b, Index j) const {
    store(slot, gather(a, i, b, j));
  }

  template <class Value>
  PS_SHARED Value compute(Index i, Index j) const {
    const Value *x = static_cast<const Value*>(left_values), *y = static_cast<const Value*>(right_values);
    if (mode == OutputMode::Products) return x[i] * y[j];
    Value left = item_or_zero(x, i, i >= 0), right = item_or_zero(y, j, j >= 0);
    return mode == OutputMode::Sums ? left + right : left - right;
  }
};

}  // namespace ps
