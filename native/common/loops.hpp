// Loops built from a back end's primitives. A Warp has 32 lanes on the GPU, and one on the CPU.
// Included by backend.hpp, after it has defined:
//
//   for_each(context, n, body(i), cost)              independent items; `cost` is in simple operations
//   for_each_warp(context, n, body(i, Warp), cost)   a warp per item
//   reduce(context, n, identity, op, value(i))       waits for the answer
//   ExclusiveScan(context, n, count(i))              .total, then .each(body(i, offset, count))
//   select<T>(context, n, dtype, keep(i), value(i))  the kept values, in order
//   Histogram<T>(context, n, additions)              loops call .counters().add(i, count); then .sums()
//   copy_to_host, copy_from_host, clear, finish, parallelism
#pragma once

#include "common/array.hpp"

namespace ps {

template <class T, class Value>
Buffer<T> tabulate(Context& context, Index size, Value value) {
  Buffer<T> result = context.make<T>(size);
  T* items = result.get();
  for_each(context, size, PS_LAMBDA(Index i) { items[i] = value(i); });
  return result;
}

template <class T>
Buffer<T> zeros(Context& context, Index size) {
  Buffer<T> result = context.make<T>(size);
  clear(context, result.data, size * sizeof(T));
  return result;
}

template <class T>
T fetch(Context& context, const T* item) {
  T value;
  copy_to_host(context, &value, item, sizeof(T));
  return value;
}

// Calls body(begin, end) on short runs of items, for loops that carry something from one item to the next.
template <class Body>
void for_each_run(Context& context, Index size, Body body) {
  Index run = grain_or(kSerialRun);
  for_each(
      context, ceil_div(size, run), PS_LAMBDA(Index k) { body(k * run, min((k + 1) * run, size)); }, run);
}

// The size + 1 running sums of count(i), from 0 to `total`.
template <class Count>
Buffer<Index> offsets_of(Context& context, Index size, Index& total, Count count) {
  ExclusiveScan sums(context, size + 1, PS_LAMBDA(Index i)->Index { return i < size ? count(i) : 0; });
  Buffer<Index> result = context.make<Index>(size + 1);
  Index* offsets = result.get();
  sums.each(PS_LAMBDA(Index i, Index offset, Index) { offsets[i] = offset; });
  total = sums.total;
  return result;
}

// Up to this mean length, a CPU passes over rows sooner than it recovers from the wrong guesses of a search.
inline constexpr Index kShortRow = 32;

// For `size` items whose row(i) ascends, where each of `rows` rows starts, and then `size`.
template <class Row>
Buffer<Index> row_starts(Context& context, Index size, Index rows, Row row) {
  Buffer<Index> result = context.make<Index>(rows + 1);
  Index* starts = result.get();
  for_each_run(
      context, rows + 1, PS_LAMBDA(Index begin, Index end) {
        Index at = starts[begin] = bisect<Index>(0, size, [&](Index i) { return row(i) < begin; });
        Index stop = min(at + kShortRow * (end - begin), size);
        if (Warp::kSize == 1 && (stop == size || row(stop) >= end - 1)) {
          // Each item ends its row, until the next does. A row without items ends where the one before it
          // did.
          for (Index r = begin + 1; r < end; ++r) starts[r] = at;
          for (; at < stop && row(at) < end - 1; ++at) starts[row(at) + 1] = at + 1;
          for (Index r = begin + 1; r < end; ++r) starts[r] = max(starts[r], starts[r - 1]);
          return;
        }
        for (Index r = begin + 1; r < end; ++r)
          at = starts[r] = gallop(at, size, [&](Index i) { return row(i) < r; });
      });
  return result;
}

}  // namespace ps
