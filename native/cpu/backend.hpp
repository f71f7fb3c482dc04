// The parallel primitives on the CPU. common/loops.hpp says what each does.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu/isa.hpp"
#include "cpu/pool.hpp"

namespace ps {

inline constexpr int kOverlappedSearches = 16;
inline constexpr Index kSerialRun = 1024;

struct CallScope {
  explicit CallScope(Context& context) { context.threads = thread_limit; }
};

using Warp = OneLane;

inline Index parallelism(const Context& context) { return context.threads; }

// Items split into tasks of some tens of microseconds, which repay handing them to another thread.
struct Chunks {
  static constexpr Index kOperations = 1 << 15;
  Index size, length, count;

  explicit Chunks(Index size, Index cost = 1)
      : size(size), length(grain_or(max<Index>(kOperations / cost, 1))), count(ceil_div(size, length)) {}

  Index end(Index chunk) const { return min((chunk + 1) * length, size); }

  // body(chunk, begin, end) is copied, so that the compiler knows that no store changes what it captured.
  template <class Body>
  void each(Context& context, const Body& body) const {
    run_tasks(context, count, threads_for(context, count), [&](Index chunk, int) {
      Index begin = chunk * length, end = this->end(chunk);
      with_current_isa([body, chunk, begin, end] { body(chunk, begin, end); });
    });
  }
};

template <class Body>
void for_each(Context& context, Index size, Body body, Index cost = 1) {
  Chunks(size, cost).each(context, [body](Index, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(i);
  });
}

template <class Body>
void for_each_warp(Context& context, Index size, Body body, Index cost) {
  for_each(context, size, [body](Index i) { body(i, Warp{}); }, cost);
}

template <class T, class Op, class Value>
std::vector<T> reduce_chunks(Context& context, Chunks chunks, T identity, Op op, Value value) {
  std::vector<T> partials(chunks.count);
  chunks.each(context, [=, partials = partials.data()](Index chunk, Index begin, Index end) {
    T partial = identity;
    for (Index i = begin; i < end; ++i) partial = op(partial, T(value(i)));
    partials[chunk] = partial;
  });
  return partials;
}

template <class T, class Op, class Value>
T reduce(Context& context, Index size, T identity, Op op, Value value, Index cost = 1) {
  std::vector<T> partials = reduce_chunks(context, Chunks(size, cost), identity, op, value);
  return std::accumulate(partials.begin(), partials.end(), identity, op);
}

// count(i) is called twice, and must give the same answer both times.
template <class Count>
class ExclusiveScan {
 public:
  Index total = 0;

  ExclusiveScan(Context& context, Index size, Count count)
      : context_(context),
        chunks_(size),
        count_(count),
        starts_(reduce_chunks(context, chunks_, Index{0}, Sum{}, count)) {
    for (Index& start : starts_) total += std::exchange(start, total);
  }

  template <class Body>
  void each(Body body) const {
    chunks_.each(context_,
                 [body, count = count_, starts = starts_.data()](Index chunk, Index begin, Index end) {
                   for (Index i = begin, offset = starts[chunk]; i < end; ++i) {
                     Index items = count(i);
                     body(i, offset, items);
                     offset += items;
                   }
                 });
  }

 private:
  Context& context_;
  Chunks chunks_;
  Count count_;
  std::vector<Index> starts_;
};

template <class T, class Keep, class Value>
Array select(Context& context, Index size, DType dtype, Keep keep, Value value) {
  Chunks chunks(size);
  Array all = context.allocate(dtype, size);
  std::vector<Index> counts(chunks.count);
  T* items = all.as<T>();
  chunks.each(context, [=, counts = counts.data()](Index chunk, Index begin, Index end) {
    Index slot = begin;
    for (Index i = begin; i < end; ++i) {
      items[slot] = value(i);  // always stored, since a branch on `keep` would often be mispredicted
      slot += keep(i);
    }
    counts[chunk] = slot - begin;
  });
  Index total = 0;
  for (Index chunk = 0; chunk < chunks.count; total += counts[chunk++]) {
    if (total < chunk * chunks.length)
      std::memmove(items + total, items + chunk * chunks.length, counts[chunk] * sizeof(T));
  }
  return context.shrink(std::move(all), total);
}

inline void finish(Context&) {}

inline void copy_to_host(Context&, void* to, const void* from, size_t bytes) {
  if (bytes) std::memcpy(to, from, bytes);
}
inline void copy_from_host(Context& context, void* to, const void* from, size_t bytes) {
  copy_to_host(context, to, from, bytes);
}
inline void clear(Context& context, void* data, size_t bytes) {
  Chunks(ceil_div(bytes, 16)).each(context, [=](Index, size_t begin, size_t end) {
    std::memset(static_cast<char*>(data) + 16 * begin, 0, min(16 * end, bytes) - 16 * begin);
  });
}

}  // namespace ps

#include "common/loops.hpp"
#include "cpu/histogram.hpp"
