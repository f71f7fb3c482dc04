// Merging one piece on one thread: by vectors where its keys order as integers, else a key at a time.
#pragma once

#include <optional>

#include "backend.hpp"
#include "cpu/window_merge.hpp"

namespace ps {

template <class Word>
class PieceMerge {
 public:
  using Position = typename Collected<Word>::Position;

  static Index scratch_bytes(Index length, Rule rule, bool positions) {
    Index items = (rule.keeps_only_pairs() ? length / 2 : length) + 1 + Collected<Word>::kSlack;
    return ceil_div(items, 64) * 64 * (positions ? 2 * sizeof(Position) : sizeof(Word));
  }

  // Counts only.
  PieceMerge(const Piece<Word>& piece, Rule rule) : piece_(piece), rule_(rule) { run(); }

  PieceMerge(const Piece<Word>& piece, Rule rule, bool positions, void* scratch, Index bytes)
      : piece_(piece), rule_(rule) {
    if (positions) {
      out_.left = static_cast<Position*>(scratch);
      out_.right = out_.left + bytes / 2 / sizeof(Position);
    } else {
      out_.keys = static_cast<Word*>(scratch);
    }
    out_.room = bytes / (positions ? 2 * sizeof(Position) : sizeof(Word)) - Collected<Word>::kSlack;
    run();
  }

  bool sorted() const { return sorted_; }
  Index count() const { return sorted_ ? out_.count : 0; }

  // Writes to slots from `begin` on, and none from `end` on.
  void write(Output<Word> output, Index begin, Index end) const {
    Index size = min(count(), end - begin);
    if (size <= 0) return;
    if (out_.keys) return void(std::memcpy(output.keys + begin, out_.keys, size * sizeof(Word)));
    const Word *a = piece_.a.bits, *b = piece_.b.bits;
    const Position *left = out_.left, *right = out_.right;
    Cut<Index> from = piece_.begin;
    for (Index k = 0; k < size; ++k) {
      output.put(begin + k, a, shifted(left[k], from.left), b, shifted(right[k], from.right));
    }
  }

 private:
  static constexpr Index kFewKeys = 16;
  // From this ratio of sizes on, searching and copying beats the vector merge.
  static constexpr Index kGallopRatio = 64;

  static Index shifted(Index position, Index start) { return (start + position) | position >> 63; }

  void run() {
    Keys<Word> a = piece_.left(), b = piece_.right();
    sorted_ = piece_.borders_in_order() && merge({a, b, {0, 0}, {a.size, b.size}});
  }

  bool merge(Piece<Word> part) {
    Keys<Word> a = part.left(), b = part.right();
#ifdef __x86_64__
    if constexpr (sizeof(Word) >= 4) {
      Isa isa = current_isa.load(std::memory_order_relaxed);
      bool suits_vectors = out_.left ? rule_.keeps_only_pairs() : !suits_galloping(a, b, kGallopRatio);
      if (isa != Isa::Scalar && min(a.size, b.size) > kFewKeys && suits_vectors) {
        std::optional<Word> flip = integer_flip(a, b);
        if (!flip) return merge_halves(part, a, b);
        Windows<Word> windows{part.a.bits, part.b.bits, *flip, part.begin, part.end};
        if (!(isa == Isa::Avx512 ? avx512::merge_windows(windows, rule_, out_)
                                 : avx2::merge_windows(windows, rule_, out_))) {
          return false;
        }
        part.begin = windows.at;
      }
    }
#endif
    return merge_singly(part);
  }

  // The bits to flip so that the keys order as integers, if there are such. That holds for floats of one sign
  // and for times without NaT. The first and last keys tell, since sorted keys lie between them.
  static std::optional<Word> integer_flip(const Keys<Word>& a, const Keys<Word>& b) {
    const KeyOrder<Word>& order = a.order;
    if (order.is_integer()) return order.flip;
    int negative = 0;
    for (Word bits : {a.bits[0], a.bits[a.size - 1], b.bits[0], b.bits[b.size - 1]}) {
      if (order.is_missing(order.encode(bits)) || (order.infinity && !(bits & kMax<Word>))) return {};
      negative += order.infinity && bits < 0;
    }
    if (negative % 4) return {};
    return negative ? ~order.flip : order.flip;
  }

  // Halves a piece that has zeros, NaN or NaT, so that the halves without any can be merged by vectors.
  bool merge_halves(const Piece<Word>& part, const Keys<Word>& a, const Keys<Word>& b) {
    Cut<Index> cut = balanced_path(a, b, Cut<Index>{a.size, b.size}, (a.size + b.size) / 2, rule_, a.order);
    if (a.falls_at(cut.left) || b.falls_at(cut.right)) return false;
    cut = {part.begin.left + cut.left, part.begin.right + cut.right};
    return merge({part.a, part.b, part.begin, cut}) && merge({part.a, part.b, cut, part.end});
  }

  static bool ascends(Keys<Word> keys, Index begin, Index end) {
    auto check = [=] {
      Word falls = 0;
      for (Index i = begin + 1; i < end; ++i) falls |= keys[i - 1] > keys[i];
      return !falls;
    };
    return end - begin > kFewKeys / 2 ? with_current_isa(check) : check();
  }

  bool merge_singly(const Piece<Word>& part) {
    if (!ascends(part.a, part.begin.left, part.end.left) ||
        !ascends(part.b, part.begin.right, part.end.right))
      return false;
    if (out_.count + rule_.max_kept(part.end.left - part.begin.left, part.end.right - part.begin.right) >
        out_.room)
      return false;
    if (!out_.left && suits_galloping(part.left(), part.right(), 8)) {
      gallop_merge(part);
    } else if (part.a.order.is_integer()) {
      // Spelled out, so that the compiler drops the float and time cases from this copy of the loop.
      KeyOrder<Word> order;
      order.flip = part.a.order.flip;
      walk({{part.a.bits, part.a.size, order}, {part.b.bits, part.b.size, order}, part.begin, part.end});
    } else {
      walk(part);
    }
    return true;
  }

  // One side is `ratio` times as long as the other, or the longer is made of long runs.
  static bool suits_galloping(const Keys<Word>& a, const Keys<Word>& b, Index ratio) {
    const Keys<Word>& longer = a.size < b.size ? b : a;
    if (longer.size > ratio * min(a.size, b.size) + kFewKeys) return true;
    auto is_run = [&](Index from) { return longer[from] == longer[from + kGallopRatio]; };
    Index quarter = longer.size / 4;
    return quarter > kGallopRatio && is_run(quarter) + is_run(2 * quarter) + is_run(3 * quarter) >= 2;
  }

  // Takes whole stretches of one side, found by search.
  void gallop_merge(const Piece<Word>& part) {
    const Keys<Word>&a = part.a, &b = part.b;
    Index i = part.begin.left, j = part.begin.right;
    while (i < part.end.left && j < part.end.right) {
      Word x = a[i], y = b[j];
      if (x == y && rule_.can_pair(a.order, x)) {
        Index most = min(part.end.left - i, part.end.right - j);
        Index pairs = gallop<Index>(1, most, [&](Index k) { return a[i + k] == x && b[j + k] == x; });
        if (rule_.keeps_pairs()) append(a.slice(i, i + pairs));
        i += pairs;
        j += pairs;
      } else if (x <= y) {
        Index begin =
            std::exchange(i, gallop(i + 1, part.end.left, [&](Index k) { return a[k] < y || a[k] == x; }));
        if (rule_.keeps_left()) append(a.slice(begin, i));
      } else {
        Index begin = std::exchange(j, gallop(j + 1, part.end.right, [&](Index k) { return b[k] < x; }));
        if (rule_.keeps_right()) append(b.slice(begin, j));
      }
    }
    if (rule_.keeps_left()) append(a.slice(i, part.end.left));
    if (rule_.keeps_right()) append(b.slice(j, part.end.right));
  }

  // Every step stores, and only a kept one moves on: a branch would be mispredicted half the time.
  [[gnu::always_inline]] void walk(const Piece<Word> part) {
    const Rule rule = rule_;
    const uint32_t kept_steps = rule.keeps(0b1010, 0b1100);
    Collected<Word> out = out_;
    auto walk_with = [&](auto record) __attribute__((always_inline)) {
      merge_walk(part.a, part.b, part.begin, part.end, rule, part.a.order,
                 [&](Index left, Index right, Index i, Index j) {
                   record(left, right, i, j);
                   out.count += kept_steps >> (left + 2 * right) & 1;
                 });
    };
    if (out.left) {
      walk_with([&](Index left, Index right, Index i, Index j) {
        out.left[out.count] = i | (left - 1);
        out.right[out.count] = j | (right - 1);
      });
    } else if (out.keys) {
      walk_with([&](Index left, Index, Index i, Index j) {
        out.keys[out.count] = *choose(left, part.a.bits + i, part.b.bits + j);
      });
    } else {
      walk_with([](Index, Index, Index, Index) {});
    }
    out_.count = out.count;
  }

  void append(const Keys<Word>& keys) {
    if (out_.keys) std::copy_n(keys.bits, keys.size, out_.keys + out_.count);
    out_.count += keys.size;
  }

  Piece<Word> piece_;
  Rule rule_;
  Collected<Word> out_;
  bool sorted_ = false;
};

}  // namespace ps
