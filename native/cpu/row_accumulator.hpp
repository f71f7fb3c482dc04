// One thread's cells for a row of a product; see common/row_product.hpp. The columns are taken a tile at a
// time. Where most cells get a term, tiles fit the cache and are scanned by vectors. Where few do, the
// posting lists are walked a second time to find them.
//
// A Row has postings(), first_column(), columns(), segments() and segment(number).
// An Action has a `gate`, and take(column, cell), which gets each cell that the gate admits.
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
      for (List& list : lists_) add(postings, list, low, high);
      scans ? scan(low, high, action) : revisit(postings, low, action);
    }
  }

 private:
  static constexpr Index kCachedCells = (32 << 10) / sizeof(Cell), kMaxCells = 1 << 20;
  // Scanning this many cells takes as long as a second visit to one term.
  static constexpr Index kCellsPerTerm = 32 / sizeof(Cell);
  // Tiles are widened until a list has this many terms in each, which repay the wrong guess at its end.
  static constexpr Index kTermsPerSegment = 128;
  // So many postings share one test for the end of the tile, and are read before any cell is written.
  static constexpr int kGroup = 8;
  // The hardware fetches the rest of a longer list by itself.
  static constexpr Index kPrefetched = 128;
  // The gate looks at this many cells at once.
  static constexpr Index kBlock = 128;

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
    for (Index k = 0; first && k < count; ++k)
      prefetch(postings.keys + (lists_[k].begin + lists_[k].end) / 2);
    for (List& list : lists_) {
      if (first) list.stop = postings.lower_bound(list.begin, list.end, first);
      for (Index i = list.stop; i < min(list.end + 15, list.stop + kPrefetched); i += 16)
        prefetch(postings.keys + i);
      for (Index i = list.stop; postings.values && i < min(list.end + 7, list.stop + kPrefetched / 2); i += 8)
        prefetch(postings.values + i);
      terms += list.end - list.stop;
    }
    return terms;
  }

  void add(const SparseView& postings, List& list, Index low, Index high) {
    auto each = [&, cells = cells_.get() - low, keys = postings.keys, end = list.end](auto addend) {
      constexpr Cell kMark = sizeof(Cell) == 8;
      Index i = list.begin = list.stop;
      for (; i + kGroup <= end && keys[i + kGroup - 1] < high; i += kGroup) {
        Index columns[kGroup];
        Cell addends[kGroup];
        for (int k = 0; k < kGroup; ++k) addends[k] = addend(i + k);
        for (int k = 0; k < kGroup; ++k) columns[k] = opaque<Index>(keys[i + k]);
        for (int k = 0; k < kGroup; ++k) cells[columns[k]] = (cells[columns[k]] | kMark) + addends[k];
      }
      for (; i < end && keys[i] < high; ++i) cells[keys[i]] = (cells[keys[i]] | kMark) + addend(i);
      list.stop = i;
    };
    if constexpr (sizeof(Cell) == 4) {
      each([](Index) { return 1; });
    } else if (postings.values) {
      each([weight = list.weight, values = postings.values](Index i) {
        return 2 * Cell(term(weight, values[i]));
      });
    } else {
      each([same = 2 * Cell(term(list.weight, 1))](Index) { return same; });
    }
  }

  template <class Column, class Action>
  static void offer(const Cell* cells, Index size, Column column, Action& action) {
    alignas(64) uint8_t admitted[kBlock];
    uint8_t any = 0;
    const auto gate = action.gate;
    if (gate.is_sloped()) {
      for (Index i = 0; i < size; ++i) any |= admitted[i] = gate.template admits<true>(cells[i], column(i));
    } else {
      for (Index i = 0; i < size; ++i) any |= admitted[i] = gate.template admits<false>(cells[i], column(i));
    }
    if (!any) return;
    std::fill(admitted + size, admitted + kBlock, 0);
    for (Index first = 0; first < size; first += 64) {
      // A multiplication gathers eight flags into a byte.
      uint64_t flags = 0, eight;
      for (int k = 0; k < 64; k += 8) {
        std::memcpy(&eight, admitted + first + k, 8);
        flags |= eight * 0x0102040810204080 >> 56 << k;
      }
      for (; flags; flags &= flags - 1) {
        Index i = first + lowest_bit(flags);
        if (action.gate.admits(cells[i], column(i))) action.take(column(i), cells[i]);
      }
    }
  }

  template <class Action>
  void scan(Index low, Index high, Action& action) {
    for (Index first = low; first < high; first += kBlock) {
      offer(
          cells_.get() + (first - low), min(kBlock, high - first), [=](Index i) { return first + i; },
          action);
    }
    std::fill_n(cells_.get(), high - low, 0);
  }

  // A column that several lists have is taken from the first, and is 0 for the others.
  template <class Action>
  void revisit(const SparseView& postings, Index low, Action& action) {
    Cell *cells = cells_.get() - low, found[kBlock];
    int32_t columns[kBlock];
    Index size = 0;
    auto offer_found = [&] {
      offer(found, std::exchange(size, 0), [&](Index i) { return columns[i]; }, action);
    };
    for (const List list : lists_) {
      Index i = list.begin;
      for (; i + kGroup <= list.stop; i += kGroup, size += kGroup) {
        if (size > kBlock - kGroup) offer_found();
        Index group[kGroup];
        for (int k = 0; k < kGroup; ++k) group[k] = opaque<Index>(postings.keys[i + k]);
        std::copy_n(postings.keys + i, kGroup, columns + size);
        for (int k = 0; k < kGroup; ++k) found[size + k] = std::exchange(cells[group[k]], 0);
      }
      if (size > kBlock - kGroup) offer_found();
      for (; i < list.stop; ++i, ++size)
        found[size] = std::exchange(cells[columns[size] = postings.keys[i]], 0);
    }
    offer_found();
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
