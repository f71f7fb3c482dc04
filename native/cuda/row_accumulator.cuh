// One block's cells for a row of a product, in shared memory; see common/row_product.hpp. A row with few
// terms has a hash table. Any other takes the columns a tile at a time. Posting lists are cut into chunks
// that the warps share, so that one long list does not leave the others idle.
//
// A Row has postings(), first_column(), columns(), segments() and segment(number).
// An Action has a `gate`; offer(column, sum), which is false if it has no room; and flush(), which all
// threads call together and which makes room.
#pragma once

#include "backend.hpp"
#include "common/row_product.hpp"

namespace ps {

inline constexpr int kRowThreads = 512;

template <class Cell>
class RowAccumulator {
 public:
  // Two blocks of this size share a multiprocessor of an H100, so that one adds while the other waits.
  static int shared_bytes(const Context& context) {
    return min(limits_of(context).shared_bytes_per_block - (20 << 10), 96 << 10);
  }

  __device__ RowAccumulator(void* memory, int capacity)
      : cells_(static_cast<Cell*>(memory)), capacity_(capacity) {
    for (int at = threadIdx.x; at < capacity; at += kRowThreads) cells_[at] = 0;
  }

  template <class Row, class Action>
  __device__ void run(const Row& row, Action& action) {
    const SparseView& postings = row.postings();
    Index first = row.first_column(), columns = row.columns(), terms = 0;
    // A thread keeps its place in its first list from tile to tile, and searches for that in any others.
    Segment own;
    for (Index number = threadIdx.x; number < row.segments(); number += kRowThreads) {
      Segment segment = segment_from(row, number, first);
      if (number == threadIdx.x) own = segment;
      terms += segment.end - segment.begin;
    }
    int before, total;
    __syncthreads();
    Scan(shared().scan).ExclusiveSum(int(min<Index>(terms, capacity_)), before, total);
    if (total == 0) return;
    slots_ = 2 * total;
    bool hashes = slots_ * (sizeof(Cell) + 4) <= capacity_ * sizeof(Cell) && 2 * slots_ < columns - first;
    tags_ = hashes ? reinterpret_cast<int*>(cells_ + slots_) : nullptr;

    Index width = hashes ? columns : capacity_;
    for (Index low = first; low < columns; low += width) {
      Index high = min(low + width, columns);
      for (Index batch = 0; batch < row.segments(); batch += kRowThreads) {
        Segment segment = own;
        if (batch > 0)
          segment =
              batch + threadIdx.x < row.segments() ? segment_from(row, batch + threadIdx.x, low) : Segment{};
        if (high < columns)
          segment.end = postings.lower_bound(segment.begin, min(segment.end, segment.begin + width), high);
        if (batch == 0) own.begin = segment.end;
        add_segments(postings, segment, int(min<Index>(row.segments() - batch, kRowThreads)), int(low));
      }
      drain(int(low), hashes ? slots_ : int(high - low), action);
    }
    for (int at = threadIdx.x; hashes && at < slots_; at += kRowThreads) tags_[at] = 0;
  }

 private:
  static constexpr int kTermsPerLane = 4, kChunk = 32 * kTermsPerLane;
  using Scan = cub::BlockScan<int, kRowThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct Shared {
    typename Scan::TempStorage scan;
    Index begins[kRowThreads];
    double weights[kRowThreads];
    int sizes[kRowThreads], chunk_ends[kRowThreads];
  };
  __device__ static Shared& shared() {
    __shared__ Shared storage;
    return storage;
  }

  template <class Row>
  __device__ static Segment segment_from(const Row& row, Index number, Index column) {
    Segment segment = row.segment(number);
    if (column > 0) segment.begin = row.postings().lower_bound(segment.begin, segment.end, column);
    return segment;
  }

  // Each of the first `count` threads brings a segment.
  __device__ void add_segments(const SparseView& postings, Segment segment, int count, int low) {
    Shared& lists = shared();
    int size = int(segment.end - segment.begin), chunk_end, chunks;
    __syncthreads();
    Scan(lists.scan).InclusiveSum((size + kChunk - 1) / kChunk, chunk_end, chunks);
    lists.begins[threadIdx.x] = segment.begin;
    lists.weights[threadIdx.x] = segment.weight;
    lists.sizes[threadIdx.x] = size;
    lists.chunk_ends[threadIdx.x] = chunk_end;
    __syncthreads();
    int lane = threadIdx.x % 32;
    for (int chunk = threadIdx.x / 32, list = 0; chunk < chunks; chunk += kRowThreads / 32) {
      // The lanes look at 32 lists at once, for the one that has the chunk.
      for (int passed = 32; passed == 32; list += passed)
        passed =
            __popc(__ballot_sync(kFullMask, list + lane < count && lists.chunk_ends[list + lane] <= chunk));
      int skipped = (chunk - (list ? lists.chunk_ends[list - 1] : 0)) * kChunk + lane;
      add_chunk(postings, lists.begins[list] + skipped, lists.sizes[list] - skipped, lists.weights[list],
                low);
    }
  }

  __device__ void add_chunk(const SparseView& postings, Index first, int size, double weight, int low) {
    int columns[kTermsPerLane];
    double values[kTermsPerLane];
#pragma unroll
    for (int k = 0; k < kTermsPerLane; ++k) {
      columns[k] = 32 * k < size ? __ldg(postings.keys + first + 32 * k) : -1;
      values[k] =
          sizeof(Cell) == 8 && postings.values && 32 * k < size ? __ldg(postings.values + first + 32 * k) : 1;
    }
#pragma unroll
    for (int k = 0; k < kTermsPerLane; ++k) {
      if (columns[k] >= 0)
        add(cells_ + (tags_ ? slot_of(columns[k]) : columns[k] - low), term(weight, values[k]));
    }
  }

  __device__ static void add(uint32_t* cell, int64_t) { atomicAdd(cell, 1); }
  // Shared memory adds 32 bits at a time. Terms above 0 cannot sum to 0, so only others mark the cell.
  __device__ static void add(uint64_t* cell, int64_t addend) {
    uint32_t *halves = reinterpret_cast<uint32_t*>(cell), low = uint32_t(2 * addend);
    bool carries = low && atomicAdd(halves, low) + low < low;
    atomicAdd(halves + 1, uint32_t(2 * addend >> 32) + carries);
    if (addend <= 0) atomicOr(halves, 1);
  }

  // A slot's tag is its column plus 1. The table is at most half full.
  __device__ int slot_of(int column) const {
    for (int slot = __umulhi(column * 0x9e3779b1u, slots_);; slot = slot + 1 < slots_ ? slot + 1 : 0) {
      int seen = atomicCAS(tags_ + slot, 0, column + 1);
      if (seen == 0 || seen == column + 1) return slot;
    }
  }

  // Empties the cells. Those that found no room in the action meet its gate again, which may have risen.
  template <class Action>
  __device__ void drain(int low, int size, Action& action) {
    auto column = [&](int at) { return tags_ ? max(tags_[at] - 1, 0) : low + at; };
    __syncthreads();
    for (bool remain = true; remain; action.flush()) {
      uint64_t admitted = 0;
#pragma unroll 4
      for (int at = threadIdx.x, bit = 0; at < size; at += kRowThreads, ++bit) {
        bool admits = action.gate.admits(cells_[at], column(at));
        admitted |= uint64_t(admits) << bit;
        if (!admits) cells_[at] = 0;
      }
      for (; admitted; admitted &= admitted - 1) {
        int at = threadIdx.x + lowest_bit(admitted) * kRowThreads;
        if (!action.offer(column(at), sum_in(cells_[at]))) break;
        cells_[at] = 0;
      }
      remain = __syncthreads_or(admitted != 0);
    }
  }

  Cell* cells_;  // all 0 between tiles
  int* tags_ = nullptr;
  int capacity_, slots_ = 0;
};

// Blocks take rows as they become free, since rows differ widely in their work.
template <class Cell, class Body>
__global__ __launch_bounds__(kRowThreads, 2) void product_rows_kernel(Index count, Index* next, int capacity,
                                                                      const __grid_constant__ Body body) {
  extern __shared__ uint64_t tile_memory[];
  __shared__ Index taken;
  RowAccumulator<Cell> accumulator(tile_memory, capacity);
  for (Index number = blockIdx.x; number < count; number = taken) {
    __syncthreads();
    if (threadIdx.x == 0) taken = gridDim.x + atomic_add(next, 1);
    body(number, accumulator);
    __syncthreads();
  }
}

// Calls body(number, accumulator) for each of `count` rows, with all threads of a block.
template <class Cell, class Body>
void for_each_product_row(Context& context, Index count, const Body& body) {
  auto kernel = product_rows_kernel<Cell, Body>;
  int bytes = RowAccumulator<Cell>::shared_bytes(context);
  Index blocks = min<Index>(count, resident_blocks(context, (const void*)kernel, kRowThreads, bytes));
  Buffer<Index> next = zeros<Index>(context, 1);
  launch(context, kernel, blocks, kRowThreads, bytes, count, next.get(), int(grain_or(bytes / sizeof(Cell))),
         body);
}

}  // namespace ps
