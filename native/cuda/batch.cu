// Set operations on a batch of pairs. A group of 1 to 32 lanes takes each piece: it copies the piece into
// shared memory as codes, splits it by balanced path, and each lane merges its share.
#include "backend.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

constexpr int kBatchThreads = 128;
// A lane has room for at least twice the keys that it gets from a pair of mean length. The slot more holds
// the key that balanced path may add, and spreads the groups over the banks.
constexpr int kKeysPerLane = 32, kSlotsPerLane = kKeysPerLane + 1;

int lanes_for(Index length) {
  return length <= kKeysPerLane ? 1 : length <= 4 * kKeysPerLane ? 4 : length <= 16 * kKeysPerLane ? 16 : 32;
}

template <int kLanes, class Word>
__device__ void stage(Word* codes, const Keys<Word>& keys, int size, int lane) {
  constexpr int kAtOnce = 8;
  for (int first = lane; first < size; first += kAtOnce * kLanes) {
    Word bits[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k)
      bits[k] = first + k * kLanes < size ? (keys.bits + first)[k * kLanes] : 0;
    if (keys.order.is_integer()) {
      for (Word& word : bits) word ^= keys.order.flip;
    } else {
      for (Word& word : bits) word = keys.order.encode(word);
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if (first + k * kLanes < size) codes[first + k * kLanes] = bits[k];
    }
  }
}

template <int kLanes, class Word>
__device__ bool ascends(const Word* codes, int size, int lane) {
  bool holds = true;
#pragma unroll 4
  for (int i = lane + 1; i < size; i += kLanes) holds &= codes[i - 1] <= codes[i];
  return holds;
}

// With kWrite, `slots` are the pieces' offsets in the output; without, they receive the pieces' counts.
template <class Word, bool kWrite, int kLanes>
__global__ __launch_bounds__(kBatchThreads) void batch_kernel(const __grid_constant__ Batch<Word> batch,
                                                              Index* slots,
                                                              const __grid_constant__ Output<Word> output,
                                                              int* unsorted) {
  __shared__ Word shared[kBatchThreads * kSlotsPerLane + 1];
  const int lane = threadIdx.x % kLanes;
  const Index number = uint64_t(grid_thread()) / kLanes;
  const Rule rule = batch.rule;
  const KeyOrder<Word> order = batch.a.keys.order;

  Piece<Word> piece{};
  if (number < batch.pieces) piece = batch[number];
  Cut<int> size{0, 0};
  // Each lane reads the offsets and searches for itself, so a row that changes meanwhile may not fit.
  bool sound = (!batch.pair_of || piece.borders_in_order()) &&
               piece.left().size + piece.right().size <= kLanes * kSlotsPerLane;
  if (sound) size = {int(piece.left().size), int(piece.right().size)};
  const int total = size.left + size.right;
  Word *a = shared + (threadIdx.x - lane) * kSlotsPerLane, *b = a + size.left;
  stage<kLanes>(a, piece.left(), size.left, lane), stage<kLanes>(b, piece.right(), size.right, lane);
  __syncwarp();
  if (!kWrite && !(sound & ascends<kLanes>(a, size.left, lane) & ascends<kLanes>(b, size.right, lane)))
    *unsorted = 1;

  int diagonal = min(lane * ((total + kLanes - 1) / kLanes | 1), total);
  Cut<int> begin = balanced_path(a, b, size, diagonal, rule, order);
  Cut<int> end{__shfl_down_sync(kFullMask, begin.left, 1), __shfl_down_sync(kFullMask, begin.right, 1)};
  if (lane == kLanes - 1) end = size;
  if (end.left < begin.left || end.right < begin.right) end = begin;

  int count = rule.count_kept(end.left - begin.left, end.right - begin.right,
                              count_pairs(a, b, begin, end, order)),
      through = count;
  for (int distance = 1; distance < kLanes; distance *= 2) {
    int lower = __shfl_up_sync(kFullMask, through, distance);
    if (lane >= distance) through += lower;
  }
  if (number >= batch.pieces) return;
  if constexpr (kWrite) {
    Index slot = slots[number] + through - count, limit = slots[number + 1];
    merge_walk(a, b, begin, end, rule, order, [&](bool left, bool right, int i, int j) {
      if (!rule.keeps(left, right) || slot >= limit) return;
      output.put(slot++, piece.a.bits, left ? piece.begin.left + i : -1, piece.b.bits,
                 right ? piece.begin.right + j : -1);
    });
  } else if (lane == kLanes - 1) {
    slots[number] = through;
  }
}

template <bool kWrite, class Word>
void run_batch(Context& context, const Batch<Word>& batch, Index* slots, Output<Word> output, int* unsorted) {
  int lanes = lanes_for(batch.length);
  if (batch.pieces == 0) return;
  auto kernel = lanes == 1    ? batch_kernel<Word, kWrite, 1>
                : lanes == 4  ? batch_kernel<Word, kWrite, 4>
                : lanes == 16 ? batch_kernel<Word, kWrite, 16>
                              : batch_kernel<Word, kWrite, 32>;
  launch(context, kernel, ceil_div(batch.pieces * lanes, kBatchThreads), kBatchThreads, 0, batch, slots,
         output, unsorted);
}

}  // namespace

Index piece_length(Index mean_pair_length) { return lanes_for(2 * mean_pair_length) * kKeysPerLane; }

template <class Word>
bool count_pieces(Context& context, const Batch<Word>& batch, Index* counts) {
  int* unsorted = report<int>();
  *unsorted = 0;
  run_batch<false>(context, batch, counts, {}, unsorted);
  finish(context);
  return *unsorted;
}

template <class Word>
void write_pieces(Context& context, const Batch<Word>& batch, const Index* offsets, Output<Word> output) {
  run_batch<true>(context, batch, const_cast<Index*>(offsets), output, nullptr);
}

PS_INSTANTIATE_PIECES

}  // namespace ps
