// Merges two sorted lists a vector at a time. Included once per instruction set, after its Lanes<Word>.
//
// A step loads a window of each list, and takes from both the keys that the other window's last key settles:
// nearly two windows' worth, with no branch on the data. Each key finds its partner by a binary search within
// the other register. The rule then picks the kept lanes, and if both sides have some, a bitonic network
// merges them. Only the count of keys taken links one step to the next, so all the rest overlaps.

template <class Word>
struct Window {
  using L = Lanes<Word>;
  using Vector = typename L::Vector;
  static constexpr int kLanes = L::kCount;

  Vector keys, last;

  // For each of `needles`, the first lane that is not less, or else the last lane.
  [[gnu::always_inline]] Vector lower_bounds(Vector needles) const {
    Vector lanes = L::all(0);
#pragma GCC unroll 4
    for (int step = kLanes / 2; step > 0; step /= 2) {
      Vector probe = L::permute(keys, L::add(lanes, L::all(step - 1)));
      lanes = L::add_where_less(lanes, L::all(step), probe, needles);
    }
    return lanes;
  }
};

template <class Word>
struct Match {
  uint32_t taken, paired;  // lanes of this window
  typename Lanes<Word>::Vector partners;
};

// With repeats, the i-th copy of a key looks i lanes past the other window's first copy. A copy of the other
// window's last key that finds no partner is left for the next step.
template <bool kRepeats, class Word, class L = Lanes<Word>>
[[gnu::always_inline]] inline Match<Word> match(const Window<Word>& own, const Window<Word>& other) {
  auto partners = other.lower_bounds(own.keys);
  if constexpr (kRepeats) partners = L::add(partners, L::subtract(L::numbers(), own.lower_bounds(own.keys)));
  uint32_t paired = L::equal(L::permute(other.keys, partners), own.keys);
  if constexpr (!kRepeats) return {L::less_equal(own.keys, other.last), paired, partners};
  paired &= L::less(partners, L::all(L::kCount));
  return {L::less(own.keys, other.last) | paired, paired, partners};
}

template <int kDistance, class L>
[[gnu::always_inline]] inline typename L::Vector sort_bitonic(typename L::Vector keys) {
  if constexpr (kDistance == 0) {
    return keys;
  } else {
    auto across = L::permute(keys, L::flip(L::numbers(), L::all(kDistance)));
    return sort_bitonic<kDistance / 2, L>(
        L::template blend<kDistance>(L::min(keys, across), L::max(keys, across)));
  }
}

enum class Emit { Count, LeftKeys, MergedKeys, Positions };

template <Emit kEmit, class Word>
struct Stepper {
  using L = Lanes<Word>;
  using Vector = typename L::Vector;
  static constexpr int kLanes = L::kCount;

  Vector flip;
  // All ones where the rule keeps such keys.
  uint32_t left_alone, right_alone, left_paired, right_paired;
  Collected<Word> out;
  Index i, j;

  template <bool kRepeats>
  [[gnu::always_inline]] void step(const Window<Word>& x, const Window<Word>& y) {
    Match<Word> left = match<kRepeats>(x, y), right = match<kRepeats>(y, x);
    uint32_t kept = (left.taken & ~left.paired & left_alone) | (left.paired & left_paired);
    if constexpr (kEmit == Emit::LeftKeys) {
      L::store(out.keys + out.count, L::flip(L::compress(x.keys, kept), flip));
    } else if constexpr (kEmit == Emit::Positions) {
      L::store(out.left + out.count, L::compress(L::add(L::numbers(), L::all(i)), kept));
      L::store(out.right + out.count, L::compress(L::add(left.partners, L::all(j)), kept));
    } else if constexpr (kEmit == Emit::MergedKeys) {
      uint32_t kept_right = (right.taken & ~right.paired & right_alone) | (right.paired & right_paired);
      store_merged(L::compress_before_max(x.keys, kept), L::compress_before_max(y.keys, kept_right));
      out.count += popcount(kept_right);
    }
    // A count follows from the number of pairs.
    out.count += popcount(kEmit == Emit::Count ? left.paired : kept);
    i += popcount(left.taken);
    j += popcount(right.taken);
  }

  [[gnu::always_inline]] void store_merged(Vector x, Vector y) {
    y = L::permute(y, L::flip(L::numbers(), L::all(kLanes - 1)));
    L::store(out.keys + out.count, L::flip(sort_bitonic<kLanes / 2, L>(L::min(x, y)), flip));
    L::store(out.keys + out.count + kLanes, L::flip(sort_bitonic<kLanes / 2, L>(L::max(x, y)), flip));
  }
};

// A kilobyte ahead, which the hardware's own prefetching does not reach across pages.
inline constexpr int kPrefetchBytes = 1024;

template <Emit kEmit, class Word, class L = Lanes<Word>>
bool merge_as(Windows<Word>& windows, Rule rule, Collected<Word>& out) {
  constexpr int kLanes = L::kCount;
  constexpr uint32_t kEveryLane = (1u << kLanes) - 1;
  const Word *a = windows.a, *b = windows.b;
  const Cut<Index> stop{windows.end.left - kLanes, windows.end.right - kLanes};
  const auto flip = L::all(windows.flip);
  // A rule that forms no pairs keeps both copies, which as integers cannot be told apart.
  Stepper<kEmit, Word> at{flip,
                          -uint32_t(rule.keeps_left()),
                          -uint32_t(rule.keeps_right()),
                          -uint32_t(rule.keeps_pairs() || !rule.forms_pairs()),
                          -uint32_t(!rule.forms_pairs()),
                          out,
                          windows.at.left,
                          windows.at.right};
  while (at.i < stop.left && at.j < stop.right && (kEmit == Emit::Count || at.out.count < at.out.room)) {
    const Word *x_at = a + at.i, *y_at = b + at.j;
    prefetch(x_at + kPrefetchBytes / sizeof(Word));
    prefetch(y_at + kPrefetchBytes / sizeof(Word));
    Window<Word> x{L::flip(L::load(x_at), flip), L::flip(L::all(x_at[kLanes - 1]), flip)};
    Window<Word> y{L::flip(L::load(y_at), flip), L::flip(L::all(y_at[kLanes - 1]), flip)};
    auto x_next = L::flip(L::load(x_at + 1), flip), y_next = L::flip(L::load(y_at + 1), flip);
    if (L::both_less(x.keys, x_next, y.keys, y_next) == kEveryLane) [[likely]] {
      at.template step<false>(x, y);
    } else {
      if (L::less(x_next, x.keys) | L::less(y_next, y.keys)) return false;
      at.template step<true>(x, y);
    }
  }
  if constexpr (kEmit == Emit::Count) {
    at.out.count = out.count +
                   rule.count_kept(at.i - windows.at.left, at.j - windows.at.right, at.out.count - out.count);
  }
  windows.at = {at.i, at.j};
  out = at.out;
  return true;
}

template <class Word>
bool merge_any(Windows<Word>& windows, Rule rule, Collected<Word>& out) {
  if (out.left) return merge_as<Emit::Positions>(windows, rule, out);
  if (!out.keys) return merge_as<Emit::Count>(windows, rule, out);
  return rule.keeps_right() ? merge_as<Emit::MergedKeys>(windows, rule, out)
                            : merge_as<Emit::LeftKeys>(windows, rule, out);
}
