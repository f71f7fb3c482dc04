// What a block does with the cells of a row. Matches gather in shared memory, and are then merged into the
// row's best, or appended to the list of all.
#include "common/similarity/scoring.hpp"
#include "cuda/row_accumulator.cuh"

namespace ps {
namespace {

// Few enough that each can be ranked by a look at all the others, and that the gate rises early.
constexpr int kWaiting = 128;

__shared__ Match waiting[kWaiting];
__shared__ int offered;

struct Gather {
  const RowSearch& row;
  Match worst;
  Gate gate;

  __device__ explicit Gather(const RowSearch& row)
      : row(row), worst(row.lowest()), gate(row.gate(worst.score)) {
    if (threadIdx.x == 0) offered = 0;
  }

  __device__ bool offer(Index column, int64_t sum) const {
    Match match;
    if (!row.finds(column, sum, worst, match)) return true;
    int slot = atomicAdd(&offered, 1);
    if (slot < kWaiting) waiting[slot] = match;
    return slot < kWaiting;
  }

  // How many matches wait. They stay until the next barrier.
  __device__ int collect() const {
    int count = min(offered, kWaiting);
    __syncthreads();
    if (count && threadIdx.x == 0) offered = 0;
    return count;
  }
};

// The best so far are in the row of the result, in order.
struct KeepBest : Gather {
  Index k, size = 0;
  Index* columns;
  double* scores;

  __device__ KeepBest(const RowSearch& row, Index k, Index* columns, double* scores)
      : Gather(row), k(k), columns(columns), scores(scores) {}

  __device__ Match at(Index slot) const { return {scores[slot], columns[slot]}; }
  __device__ void put(Index slot, Match match) const {
    if (slot >= k) return;
    scores[slot] = match.score;
    columns[slot] = match.column;
  }
  __device__ static int waiting_ahead(Match match, int count) {
    int ahead = 0;
    for (int i = 0; i < count; ++i) ahead += waiting[i].beats(match);
    return ahead;
  }

  __device__ void flush() {
    int count = collect();
    if (count == 0) return;
    // The last threads place the newcomers, while the first move those that are there.
    int own = kRowThreads - 1 - threadIdx.x;
    Match newcomer{};
    Index place = k;
    if (own < count) {
      newcomer = waiting[own];
      place = waiting_ahead(newcomer, count);
      if (place < k) place += bisect<Index>(0, size, [&](Index slot) { return at(slot).beats(newcomer); });
    }
    // From the back, so that none is overwritten before it has moved.
    for (Index first = (ceil_div(size, kRowThreads) - 1) * kRowThreads; first >= 0; first -= kRowThreads) {
      Index slot = first + threadIdx.x;
      Match held = slot < size ? at(slot) : Match{};
      int shift = slot < size ? waiting_ahead(held, count) : 0;
      __syncthreads();
      if (shift) put(slot + shift, held);
    }
    put(place, newcomer);
    __syncthreads();
    size = min(size + count, k);
    if (size < k) return;
    worst = at(k - 1);
    gate = row.gate(worst.score);
  }
};

struct KeepAll : Gather {
  Index number;
  const MatchList& list;

  __device__ KeepAll(const RowSearch& row, Index number, const MatchList& list)
      : Gather(row), number(number), list(list) {}

  __device__ void flush() const {
    int count = collect();
    if (count == 0) return;
    if (threadIdx.x < count) list.store(atomic_add(list.total, 1), number, waiting[threadIdx.x]);
    __syncthreads();
  }
};

struct FindBest {
  SearchView search;
  BestTable table;

  template <class Accumulator>
  __device__ void operator()(Index number, Accumulator& accumulator) const {
    __shared__ Index chosen;  // read once, so that all threads agree even if the caller changes it
    if (threadIdx.x == 0) chosen = table.row(number, search);
    __syncthreads();
    RowSearch row(search, chosen);
    KeepBest best(row, table.k, table.indices + number * table.k, table.scores + number * table.k);
    accumulator.run(row, best);
    for (Index slot = best.size + threadIdx.x; slot < table.k; slot += kRowThreads)
      best.put(slot, {kNoScore, -1});
  }
};

struct FindAll {
  SearchView search;
  MatchList list;

  template <class Accumulator>
  __device__ void operator()(Index number, Accumulator& accumulator) const {
    RowSearch row(search, list.first_row + number);
    KeepAll all(row, list.first_row + number, list);
    accumulator.run(row, all);
  }
};

template <class Body>
void for_each_row(Context& context, const Search& search, Index count, const Body& body) {
  if (search.is_weighted()) return for_each_product_row<uint64_t>(context, count, body);
  for_each_product_row<uint32_t>(context, count, body);
}

}  // namespace

void fill_table(Context& context, const Search& search, const BestTable& table) {
  for_each_row(context, search, table.count, FindBest{SearchView::of(search), table});
}

void fill_list(Context& context, const Search& search, const MatchList& list) {
  for_each_row(context, search, list.count, FindAll{SearchView::of(search), list});
}

}  // namespace ps
