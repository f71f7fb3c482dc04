// One thread's cells for a row of a product; see common/row_product.hpp. The columns are taken a tile at a
// time. Where most cells get a term, tiles fit the cache and are scanned by vectors. Where few do, the
// posting lists are walked a second time to find them.
//
// A Row has postings(), first_column(), columns(), segments() and segment(number).
// An Action has a `gate`, and take(column, sum), which gets each cell that the gate admits.
#pragma once

#include <cstdlib>

#include "backend.hpp"
#include "common/row_product.hpp"

namespace ps {

template <class Cell>
class RowAccumulator {
 public:
  template <class Row, class Action>
  void run(const Row& row, Action& action) {
    const SparseView postings = row.postings();
    Index first = row.first_column(), columns = row.columns(), terms = list_segments(row);
    if (terms == 0) return;
    if (!cells_) cells_.reset(static_cast<Cell*>(std::calloc(min(columns, kMaxCells), sizeof(Cell))));
    if (!cells_) throw std::bad_alloc();
    bool scans = terms * kCellsPerTerm >= columns - first;
    Index tiles = max<Index>(terms / (kTermsPerSegment * Index(lists_.size())), 1);
    Index width =
        grain_or(scans ? clamp(ceil_div(columns - first, tiles), kCachedCells, kMaxCells) : kMaxCells);
    for (Index low = first; low < columns; low += width) {
      Index high = min(low + width, columns);
      for (List& list : lists_) {
        list.begin = list.stop;
        list.stop = high == columns
                        ? list.end
                        : postings.lower_bound(list.begin, min(list.end, list.begin + width), high);
      }
      for (const List& list : lists_) add(postings, list, low);
      if (scans) {
        scan(low, high, action);
      } else if (action.gate.is_sloped()) {
        revisit<true>(postings, low, action);
      } else {
        revisit<false>(postings, low, action);
      }
    }
  }

 private:
  static constexpr Index kCachedCells = (32 << 10) / sizeof(Cell), kMaxCells = 1 << 20;
  // Scanning this many cells takes as long as a second visit to one term.
  static constexpr Index kCellsPerTerm = 32 / sizeof(Cell);
  // Tiles are widened until a list has this many terms in each, which repay the search for its end.
  static constexpr Index kTermsPerSegment = 128;

  // The part from `begin` to `stop` is in the current tile.
  struct List {
    Index begin, stop, end;
    double weight;
  };

  template <class Row>
  Index list_segments(const Row& row) {
    const SparseView postings = row.postings();
    Index count = 0, terms = 0, first = row.first_column();
    lists_.resize(row.segments());
    for (Index number = 0; number < row.segments(); ++number) {
      Segment segment = row.segment(number);
      lists_[count] = {segment.begin, segment.begin, segment.end, segment.weight};
      count += segment.begin < segment.end;
    }
    lists_.resize(count);
    for (const List& list : lists_)
      prefetch(postings.keys + (first ? (list.begin + list.end) / 2 : list.begin));
    for (List& list : lists_) {
      if (first) list.stop = postings.lower_bound(list.begin, list.end, first);
      if (postings.values) prefetch(postings.values + list.stop);
      terms += list.end - list.stop;
    }
    return terms;
  }

  void add(const SparseView& postings, const List list, Index low) {
    Cell* __restrict cells = cells_.get();
    auto each = [&](auto update) {
#pragma GCC unroll 4
      for (Index i = list.begin; i < list.stop; ++i) update(cells[postings.keys[i] - low], i);
    };
    if constexpr (sizeof(Cell) == 4) {
      each([](Cell& cell, Index) { ++cell; });
    } else if (postings.values) {
      each([&](Cell& cell, Index i) { cell = (cell | 1) + 2 * Cell(term(list.weight, postings.values[i])); });
    } else {
      each([same = 2 * Cell(term(list.weight, 1))](Cell& cell, Index) { cell = (cell | 1) + same; });
    }
  }

  template <class Action>
  void scan(Index low, Index high, Action& action) {
    constexpr Index kBlock = 256;
    for (Index first = low; first < high; first += kBlock) {
      Index size = min(kBlock, high - first);
      Cell* cells = cells_.get() + (first - low);
      alignas(64) uint8_t admitted[kBlock];
      uint8_t any = 0;
      const auto gate = action.gate;
      for (Index i = 0; i < size; ++i) any |= admitted[i] = gate.admits(cells[i], first + i);
      if (any) std::fill(admitted + size, admitted + kBlock, 0);
      for (Index i = 0; any && i < size; i += 8) {
        uint64_t flags;
        std::memcpy(&flags, admitted + i, 8);
        for (; flags; flags &= flags - 1) {
          Index at = i + lowest_bit(flags) / 8;
          if (action.gate.admits(cells[at], first + at)) action.take(first + at, sum_in(cells[at]));
        }
      }
      std::fill_n(cells, size, 0);
    }
  }

  template <bool kSloped, class Action>
  void revisit(const SparseView& postings, Index low, Action& action) {
    Cell* cells = cells_.get();
    auto gate = action.gate;
    for (const List list : lists_) {
      for (Index i = list.begin; i < list.stop; ++i) {
        Index column = postings.keys[i];
        Cell cell = std::exchange(cells[column - low], 0);
        if (!opaque(gate.template admits<kSloped>(cell, column))) [[likely]]
          continue;
        action.take(column, sum_in(cell));
        gate = action.gate;
        if (!kSloped && gate.is_sloped()) return revisit<true>(postings, low, action);
      }
    }
  }

  struct Free {
    void operator()(Cell* cells) const { std::free(cells); }
  };
  std::unique_ptr<Cell, Free> cells_;  // all 0 between tiles
  std::vector<List> lists_;
};

// Calls body(number, accumulator) for each of `count` rows.
template <class Cell, class Body>
void for_each_product_row(Context& context, Index count, const Body& body) {
  constexpr Index kRowsPerTask = 16;
  struct alignas(128) Own {
    RowAccumulator<Cell> accumulator;
  };
  Index length = grain_or(clamp<Index>(count / (8 * context.threads), 1, kRowsPerTask));
  Index tasks = ceil_div(count, length);
  std::vector<Own> threads(threads_for(context, tasks));
  run_tasks(context, tasks, threads.size(), [&](Index task, int thread) {
    with_current_isa([&] {
      for (Index number = task * length; number < min((task + 1) * length, count); ++number)
        body(number, threads[thread].accumulator);
    });
  });
}

}  // namespace ps
