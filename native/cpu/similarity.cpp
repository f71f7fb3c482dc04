// What a CPU thread does with the cells of a row: keep the best in a heap, or list all that match.
#include "common/similarity/scoring.hpp"
#include "cpu/row_accumulator.hpp"

namespace ps {
namespace {

// The heap is the row of the result itself, with the worst match on top.
class KeepBest {
 public:
  Gate gate;

  KeepBest(const RowSearch& row, Index k, Index* columns, double* scores)
      : gate(row.gate(row.lowest().score)),
        row_(row),
        worst_(row.lowest()),
        k_(k),
        columns_(columns),
        scores_(scores) {}

  template <class Cell>
  [[gnu::noinline]] void take(Index column, Cell cell) {
    Match match{kInfinity};
    if (!row_.finds(column, sum_in(cell), worst_, match)) {
      if (match.score <= worst_.score) row_.note_loser(gate, column, cell, worst_);
      return;
    }
    if (size_ < k_) {
      put(size_++, match);
      if (size_ < k_) return;
      make_heap();
    } else {
      sift_down(0, match);
    }
    bool has_risen = scores_[0] > worst_.score;
    worst_ = at(0);
    if (has_risen) gate = row_.gate(worst_.score);
    if (match.score == worst_.score) row_.note_loser(gate, column, cell, worst_);
  }

  [[gnu::noinline]] void finish() {
    std::fill(columns_ + size_, columns_ + k_, -1);
    std::fill(scores_ + size_, scores_ + k_, kNoScore);
    if (size_ < k_) make_heap();
    while (size_ > 1) {
      Match last = at(--size_);
      put(size_, at(0));
      sift_down(0, last);
    }
  }

 private:
  Match at(Index slot) const { return {scores_[slot], columns_[slot]}; }
  void put(Index slot, Match match) {
    scores_[slot] = match.score;
    columns_[slot] = match.column;
  }
  void make_heap() {
    for (Index slot = size_ / 2 - 1; slot >= 0; --slot) sift_down(slot, at(slot));
  }
  void sift_down(Index slot, Match match) {
    for (Index child; (child = 2 * slot + 1) < size_; slot = child) {
      child += child + 1 < size_ && at(child).beats(at(child + 1));
      if (!match.beats(at(child))) break;
      put(slot, at(child));
    }
    put(slot, match);
  }

  const RowSearch& row_;
  Match worst_;
  Index k_, size_ = 0;
  Index* columns_;
  double* scores_;
};

// Matches wait in a buffer, so that threads seldom meet at the list's counter.
class KeepAll {
 public:
  Gate gate;

  KeepAll(const RowSearch& row, Index number, const MatchList& list)
      : gate(row.gate(row.lowest().score)), row_(row), number_(number), list_(list) {}

  template <class Cell>
  [[gnu::noinline]] void take(Index column, Cell cell) {
    size_ += row_.finds(column, sum_in(cell), row_.lowest(), waiting_[size_]);
    if (size_ == kBuffer) flush();
  }

  void flush() {
    if (size_ == 0) return;
    Index first = atomic_add(list_.total, size_);
    for (Index i = 0; i < size_; ++i) list_.store(first + i, number_, waiting_[i]);
    size_ = 0;
  }

 private:
  static constexpr Index kBuffer = 256;
  const RowSearch& row_;
  Index number_, size_ = 0;
  const MatchList& list_;
  Match waiting_[kBuffer];
};

template <class Body>
void for_each_row(Context& context, const Search& search, Index count, const Body& body) {
  if (search.is_weighted()) return for_each_product_row<uint64_t>(context, count, body);
  for_each_product_row<uint32_t>(context, count, body);
}

}  // namespace

void fill_table(Context& context, const Search& search, const BestTable& table) {
  SearchView view = SearchView::of(search);
  for_each_row(context, search, table.count, [&](Index number, auto& accumulator) {
    RowSearch row(view, table.row(number, view));
    KeepBest best(row, table.k, table.indices + number * table.k, table.scores + number * table.k);
    accumulator.run(row, best);
    best.finish();
  });
}

void fill_list(Context& context, const Search& search, const MatchList& list) {
  SearchView view = SearchView::of(search);
  for_each_row(context, search, list.count, [&](Index number, auto& accumulator) {
    RowSearch row(view, list.first_row + number);
    KeepAll all(row, list.first_row + number, list);
    accumulator.run(row, all);
    all.flush();
  });
}

}  // namespace ps
