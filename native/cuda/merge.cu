// A set operation on two long lists, at close to the speed of memory.
//
// Balanced path cuts the lists into tiles, and a resident grid takes them in turn. A block merges its tile
// into registers and at once starts to fetch the next. Where the tile's result goes depends on the counts of
// all tiles before it, so the block keeps the result in shared memory for one turn. By then those counts are
// long known, and it never waits for them. The order check is part of the merge.
#include "cuda/thread_merge.cuh"
#include "cuda/tile.cuh"

namespace ps {
namespace {

constexpr int kMaxTileThreads = 512;
constexpr int kAtOnce = 4;
constexpr int kOtherSharedBytes = 1536;

template <class Word>
struct Tiles {
  Keys<Word> a, b;
  Rule rule;
  int length;
  Index count, capacity;
  Tile* plans;
  volatile uint32_t* published;  // each tile's count plus 1, once it is known
  // In host memory: whether any keys are unsorted, and each block's count.
  Index *unsorted, *block_counts;
};

// A warp finds 32 cuts, and so plans 31 tiles.
template <class Word>
__global__ void cut_kernel(const __grid_constant__ Tiles<Word> tiles) {
  Index number = grid_thread() / 32 * 31 + threadIdx.x % 32,
        diagonal = min(number * tiles.length, tiles.a.size + tiles.b.size);
  Piece<Word> piece{tiles.a, tiles.b};
  piece.begin = balanced_path(tiles.a, tiles.b, Cut<Index>{tiles.a.size, tiles.b.size}, diagonal, tiles.rule,
                              tiles.a.order);
  piece.end = {__shfl_down_sync(kFullMask, piece.begin.left, 1),
               __shfl_down_sync(kFullMask, piece.begin.right, 1)};
  if (threadIdx.x % 32 == 31 || number >= tiles.count) return;
  if (!piece.borders_in_order()) {
    *tiles.unsorted = 1;
    piece.end = piece.begin;
  }
  tiles.plans[number] = {piece.begin, Side::of(tiles.a, piece.begin.left, piece.left().size),
                         Side::of(tiles.b, piece.begin.right, piece.right().size)};
  tiles.published[number] = 0;
}

// A kept key waits as its code, or as its two positions in the tile.
template <class Word>
using Waiting = typename StepCodes<Word>::Register;
constexpr uint32_t kAbsent = 0xffff;

template <class Word>
__host__ __device__ int input_bytes(int threads) {
  // Each side has up to two vectors of margin, and an unsorted share may read its own length past the end.
  return ceil_div((threads + 1) * kSteps<Word> * sizeof(Word) + 80, 16) * 16;
}

__device__ int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kFullMask, value);
#else
  return Warp{}.reduce(value, Sum{});
#endif
}

// kMode is Count, Keys, or Positions for everything else.
template <class Word, OutputMode kMode>
class TileLoop {
 public:
  // What all threads agree on is kept here, since the merge needs their registers.
  struct Shared {
    Tile tiles[4];  // of the previous turn, this one and the next two
    Index offset, total;
    uint64_t arrival;
    Cut<int> warp_starts[32];
    int kept[32], first[32], last[32], earlier[32];
  };

  __device__ TileLoop(const Tiles<Word>& tiles, const Output<Word>& output, Shared& shared, uint8_t* memory)
      : tiles_(tiles),
        output_(output),
        shared_(shared),
        input_(tiles.a, tiles.b, memory, &shared.arrival),
        waiting_(reinterpret_cast<Waiting<Word>*>(memory + input_bytes<Word>(blockDim.x))) {}

  __device__ __forceinline__ void run() {
    if (threadIdx.x == 0) shared_.offset = shared_.total = 0;
    fetch_plan(0);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(0);
    for (; number(turn_) < tiles_.count; ++turn_) merge_tile();
    __syncthreads();
    if constexpr (kMode != OutputMode::Count) write_previous();
    if (threadIdx.x == 0) tiles_.block_counts[blockIdx.x] = shared_.total;
  }

 private:
  __device__ static int lane() { return threadIdx.x % 32; }
  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ static bool names_a_warp() { return lane() < blockDim.x / 32; }
  __device__ static Index number(int turn) { return Index{turn} * gridDim.x + blockIdx.x; }
  __device__ Tile& tile(int turn) const { return shared_.tiles[turn & 3]; }

  __device__ void fetch_plan(int turn) {
    if (threadIdx.x >= sizeof(Tile) / 16 || number(turn) >= tiles_.count) return;
    __pipeline_memcpy_async(reinterpret_cast<uint4*>(&tile(turn)) + threadIdx.x,
                            reinterpret_cast<uint4*>(tiles_.plans + number(turn)) + threadIdx.x, 16);
  }

  __device__ void fetch(int turn) {
    if (number(turn) >= tiles_.count) return;
    input_.fetch(tile(turn));
    fetch_plan(turn + 1);
    __pipeline_commit();
  }

  __device__ __forceinline__ void merge_tile() {
    const Rule rule = tiles_.rule;
    const Tile plan = tile(turn_);
    const Cut<int> size = plan.size();
    const Word *a = input_.left(plan), *b = input_.right(plan);
    bool exact = input_.receive(plan, turn_);
    if (number(turn_ + 1) < tiles_.count) input_.prefetch(tile(turn_ + 1));

    if (size.left + size.right >= kSteps<Word> && !expects_repeats_) {
      QuickMerge<Word> quick(a, b, size, rule);
      uint32_t kept = rule.keeps(quick.steps.left, quick.steps.right);
      int through = share_counts(kept);
      if (all_agree(quick, exact)) {
        Waiting<Word>* slot = pass_on<kMode == OutputMode::Keys>(through - __popc(kept));
        if constexpr (kMode == OutputMode::Keys) quick.store(slot, kept);
        if constexpr (kMode == OutputMode::Positions) hold_positions(slot, kept, quick.steps);
        return;
      }
    }
    Steps steps;
    if (__syncthreads_and(share_ascends(a, size.left) && share_ascends(b, size.right))) {
      steps = full_merge(a, b, size, rule, tiles_.a.order, shared_.warp_starts);
    } else {
      *tiles_.unsorted = 1;
    }
    // After a tile with repeats, the quick merge is tried only every few turns.
    expects_repeats_ = turn_ % 8 != 7;
    uint32_t kept = rule.keeps(steps.left, steps.right);
    int through = share_counts(kept);
    if (kMode == OutputMode::Keys && __syncthreads_and(exact)) {
      StepCodes<Word> held;
      held.load(a, b, steps);
      __syncthreads();
      return held.store(pass_on<true>(through - __popc(kept)), kept);
    }
    __syncthreads();
    Waiting<Word>* slot = pass_on<false>(through - __popc(kept));
    if constexpr (kMode != OutputMode::Count) hold_positions(slot, kept, steps);
  }

  // Once a tile is counted: fetches the next and writes the previous. Returns where this thread's keys are to
  // wait.
  template <bool kAsCodes>
  __device__ __forceinline__ Waiting<Word>* pass_on(int before_in_warp) {
    fetch(turn_ + 1);
    int of_warp = names_a_warp() ? shared_.kept[lane()] : 0, count = warp_sum(of_warp);
    if (threadIdx.x == 0) {
      tiles_.published[number(turn_)] = count + 1;
      shared_.total += count;
    }
    if constexpr (kMode == OutputMode::Count) return nullptr;
    Waiting<Word>* slot = waiting_ + warp_sum(lane() < warp() ? of_warp : 0) + before_in_warp;
    if (turn_ > 0) write_previous();
    __syncthreads();
    waiting_count_ = count;
    waiting_as_codes_ = kAsCodes;
    return slot;
  }

  // Returns the count of this thread and those before it in its warp.
  __device__ int share_counts(uint32_t kept) {
    int through = warp_inclusive_sum(__popc(kept));
    if (lane() == 31) shared_.kept[warp()] = through;
    return through;
  }

  // Has a barrier, and gives every thread the same answer.
  __device__ bool all_agree(const QuickMerge<Word>& quick, bool usable) {
    int next_first = __shfl_down_sync(kFullMask, quick.first, 1);
    bool holds = __all_sync(kFullMask, usable && quick.holds && (lane() == 31 || quick.last == next_first));
    if (lane() == 0) shared_.first[warp()] = quick.first;
    if (lane() == 31) shared_.last[warp()] = quick.last;
    holds = __syncthreads_and(holds);
    return __all_sync(kFullMask, holds && (lane() == 0 || !names_a_warp() ||
                                           shared_.last[lane() - 1] == shared_.first[lane()]));
  }

  __device__ static void hold_positions(Waiting<Word>* slot, uint32_t kept, const Steps& steps) {
    for (; kept; kept &= kept - 1) {
      uint32_t step = kept & -kept;
      uint32_t i = steps.left & step ? steps.start.left + __popc(steps.left & (step - 1)) : kAbsent;
      uint32_t j = steps.right & step ? steps.start.right + __popc(steps.right & (step - 1)) : kAbsent;
      *slot++ = i << 16 | j;
    }
  }

  // The previous tile's offset is that of the one before it, plus the counts of the tiles from that one on.
  __device__ __forceinline__ void write_previous() {
    const volatile uint32_t* counts = tiles_.published + number(turn_ - 1);
    int earlier = 0;
    for (int back = threadIdx.x + 1; back <= (turn_ > 1 ? gridDim.x : blockIdx.x); back += blockDim.x) {
      uint32_t count = 0;
      while (!count) count = counts[-back];
      earlier += count - 1;
    }
    earlier = warp_sum(earlier);
    if (lane() == 0) shared_.earlier[warp()] = earlier;
    Index offset = shared_.offset;
    __syncthreads();
    offset += warp_sum(names_a_warp() ? shared_.earlier[lane()] : 0);
    if (threadIdx.x == 0) shared_.offset = offset;

    // Only unsorted keys can fill the output. Starting early puts each warp's stores on whole cache lines.
    int count = clamp<Index>(tiles_.capacity - offset, 0, waiting_count_), k = threadIdx.x - (offset & 31);
    if (k < 0) k += blockDim.x;
    Word* keys = output_.keys + offset;
    if constexpr (kMode == OutputMode::Positions) {
      for (; k < count; k += kAtOnce * blockDim.x) write_positions(offset, k, count);
    } else if (waiting_as_codes_ && tiles_.a.order.is_integer()) {
#pragma unroll 2
      for (; k < count; k += blockDim.x) keys[k] = waiting_[k] ^ tiles_.a.order.flip;
    } else if (waiting_as_codes_) {
#pragma unroll 1
      for (; k < count; k += blockDim.x) keys[k] = tiles_.a.order.decode(waiting_[k]);
    } else {
#pragma unroll 2
      for (; k < count; k += blockDim.x) {
        Cut<Index> at = held_positions(k);
        keys[k] = __ldg(at.left >= 0 ? tiles_.a.bits + at.left : tiles_.b.bits + at.right);
      }
    }
  }

  __device__ Cut<Index> held_positions(int k) const {
    uint32_t held = waiting_[k], i = held >> 16, j = held & 0xffff;
    const Cut<Index>& begin = tile(turn_ - 1).begin;
    return {i == kAbsent ? -1 : begin.left + i, j == kAbsent ? -1 : begin.right + j};
  }

  // All loads come before all stores, so that their delays overlap.
  __device__ __forceinline__ void write_positions(Index offset, int first, int count) {
    typename Output<Word>::Item items[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      Cut<Index> at = held_positions(min<int>(first + k * blockDim.x, count - 1));
      items[k] = output_.gather(tiles_.a.bits, at.left, tiles_.b.bits, at.right);
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if (first + k * blockDim.x < count) output_.store(offset + first + k * blockDim.x, items[k]);
    }
  }

  const Tiles<Word>& tiles_;
  const Output<Word>& output_;
  Shared& shared_;
  TileBuffer<Word> input_;
  Waiting<Word>* waiting_;
  int turn_ = 0, waiting_count_ = 0;
  bool waiting_as_codes_ = false, expects_repeats_ = false;
};

template <class Word, OutputMode kMode>
__global__ __launch_bounds__(kMaxTileThreads,
                             2) void tile_kernel(const __grid_constant__ Tiles<Word> tiles,
                                                 const __grid_constant__ Output<Word> output) {
  extern __shared__ __align__(16) uint8_t memory[];
  __shared__ typename TileLoop<Word, kMode>::Shared shared;
  TileLoop<Word, kMode>(tiles, output, shared, memory).run();
}

template <class Word>
int shared_bytes(int threads, Request request) {
  int keys = threads * kSteps<Word>;
  int waiting = request.mode == OutputMode::Count ? 0 : request.rule.keeps_only_pairs() ? keys / 2 : keys;
  return input_bytes<Word>(threads) + waiting * sizeof(Waiting<Word>);
}

// Large tiles, as long as two fit a multiprocessor and there are enough to go round.
template <class Word>
int tile_threads(const Context& context, Request request, Index keys) {
  DeviceLimits limits = limits_of(context);
  int threads = kMaxTileThreads;
  while (threads > 128 &&
         (2 * (shared_bytes<Word>(threads, request) + kOtherSharedBytes) > limits.shared_bytes_per_block ||
          keys < Index{3} * limits.multiprocessors * threads * kSteps<Word>)) {
    threads -= 64;
  }
  return threads;
}

template <class Word>
MergeResult merge_tiles(Context& context, Request request, Operands operands) {
  Tiles<Word> tiles{Keys<Word>::of(operands.a, request.descending),
                    Keys<Word>::of(operands.b, request.descending), request.rule};
  Index keys = tiles.a.size + tiles.b.size;
  int threads = tile_threads<Word>(context, request, keys), bytes = shared_bytes<Word>(threads, request);
  tiles.length = grain_or(threads * kSteps<Word> - 1);
  tiles.count = max<Index>(ceil_div(keys, tiles.length), 1);
  tiles.capacity = request.rule.max_kept(tiles.a.size, tiles.b.size);
  Buffer<uint8_t> scratch = context.make<uint8_t>(tiles.count * (sizeof(Tile) + sizeof(uint32_t)));
  tiles.plans = static_cast<Tile*>(scratch.data);
  tiles.published = reinterpret_cast<uint32_t*>(tiles.plans + tiles.count);
  tiles.unsorted = report<Index>();
  tiles.block_counts = tiles.unsorted + 1;
  *tiles.unsorted = 0;
  launch(context, cut_kernel<Word>, ceil_div(tiles.count, 62), 64, 0, tiles);

  // Allocated while the cuts are being found.
  MergeResult result;
  Output<Word> output;
  if (request.mode != OutputMode::Count) {
    output = result.allocate<Word>(context, tiles.capacity, request.mode, operands.a.dtype, operands.a_values,
                                   operands.b_values);
  }
  auto kernel = (const void*)(request.mode == OutputMode::Count  ? tile_kernel<Word, OutputMode::Count>
                              : request.mode == OutputMode::Keys ? tile_kernel<Word, OutputMode::Keys>
                                                                 : tile_kernel<Word, OutputMode::Positions>);
  int blocks = min(tiles.count, grain_or(resident_blocks(context, kernel, threads, bytes)));
  void* arguments[] = {&tiles, &output};
  // Blocks read each other's counts, so all must be resident at once.
  check(cudaLaunchCooperativeKernel(kernel, blocks, threads, arguments, bytes, stream_of(context)));
  finish(context);
  result.unsorted = *tiles.unsorted && request.check_order;
  result.count =
      min(std::accumulate(tiles.block_counts, tiles.block_counts + blocks, Index{0}), tiles.capacity);
  result.shrink(context);
  return result;
}

}  // namespace

MergeResult merge_lists(Context& context, Request request, Operands operands) {
  return with_word(operands.a,
                   [&]<class Word>(Word) { return merge_tiles<Word>(context, request, operands); });
}

}  // namespace ps
