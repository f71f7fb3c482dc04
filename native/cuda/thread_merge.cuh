// One thread's share of a tile that is in shared memory. This is bound by integer instructions, not by
// memory.
#pragma once

#include "backend.hpp"
#include "common/sets/merge_path.hpp"

namespace ps {

// Keys per thread. Odd, so that the threads' shares start in different banks; at most 31, so that a mask
// holds them.
template <class Word>
inline constexpr int kSteps = sizeof(Word) == 8 ? 15 : 31;

// What a thread found: for each step from `start`, whether it takes a key from the left, the right or both.
struct Steps {
  Cut<int> start{0, 0};
  uint32_t left = 0, right = 0;
};

template <class Word>
__device__ __forceinline__ uint32_t shared_address(const Word* at) {
  return __cvta_generic_to_shared(at);
}
template <class Word>
__device__ __forceinline__ Word& shared_at(uint32_t address) {
  return *static_cast<Word*>(__cvta_shared_to_generic(address));
}

// merge_path on addresses, which halves its instructions.
template <class Word>
__device__ __forceinline__ int tile_merge_path(const Word* a, const Word* b, Cut<int> size, int diagonal) {
  constexpr int kBytes = sizeof(Word);
  uint32_t first = shared_address(a), opposite = first + shared_address(b) + (diagonal - 1) * kBytes;
  uint32_t low = first + max(0, diagonal - size.right) * kBytes,
           high = first + min(diagonal, size.left) * kBytes;
  while (low < high) {
    uint32_t middle = (low + high) / 2 / kBytes * kBytes;
    if (shared_at<Word>(middle) <= shared_at<Word>(opposite - middle)) {
      low = middle + kBytes;
    } else {
      high = middle;
    }
  }
  return (low - first) / kBytes;
}

// The code of each of a thread's steps, in registers.
template <class Word>
struct StepCodes {
  static constexpr int kCount = kSteps<Word>, kBytes = sizeof(Word);
  using Register = std::conditional_t<kBytes == 8, int64_t, int32_t>;

  Register codes[kCount];

  __device__ __forceinline__ void load(const Word* a, const Word* b, const Steps& steps) {
    uint32_t left = shared_address(a + steps.start.left), right = shared_address(b + steps.start.right);
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      codes[k] = shared_at<Word>(steps.left >> k & 1 ? left : right);
      left += (steps.left >> k & 1) * kBytes;
      right += (steps.right >> k & 1) * kBytes;
    }
  }

  // Stores the kept codes from `slot` on.
  __device__ __forceinline__ void store(Register* slot, uint32_t kept) const {
    uint32_t at = shared_address(slot);
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (kept >> k & 1) shared_at<Register>(at) = codes[k];
      asm("{.reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2;}"
          : "+r"(at)
          : "r"(kept & 1u << k), "n"(sizeof(Register)));
    }
  }
};

// The quick merge, for keys that rise strictly on both sides. It takes one key a step, with no branch, and
// the compare that proves the keys sorted is its only extra work. `first` and `last` count the left keys
// before and after the share: if each thread ends where the next begins, and all hold, the whole tile is
// proven.
template <class Word>
struct QuickMerge : StepCodes<Word> {
  using StepCodes<Word>::kCount, StepCodes<Word>::kBytes, StepCodes<Word>::codes;
  using Register = typename StepCodes<Word>::Register;

  Steps steps;
  int first, last;
  bool holds;

  __device__ __forceinline__ QuickMerge(const Word* a, const Word* b, Cut<int> size, Rule rule) {
    // A share that would run past the end starts early instead, and forgets the steps that are not its own.
    int wanted = threadIdx.x * kCount, diagonal = min(wanted, size.left + size.right - kCount);
    int i = tile_merge_path(a, b, size, diagonal), j = diagonal - i;
    Register fresh = a[i], other = b[j];
    uint32_t pair_begun = i > 0 && a[i - 1] == other, swaps = 0, ties = 0;
    holds = !pair_begun || fresh > other;

    // The loop does not track which list is the left one. `at` points into the list last read from, and
    // `both` - `at` into the other, so changing lists is one subtraction.
    uint32_t at = shared_address(a + i), both = at + shared_address(b + j);
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      compare(fresh, other, at, both, swaps, ties, k);
      codes[k] = min(fresh, other);
      other = max(fresh, other);
      fresh = shared_at<Word>(at + (k + 1) * kBytes);
      holds &= fresh > codes[k];
    }

    // The parity of the swaps so far gives each step's side. Of two equal keys, the left is said to come
    // first.
    for (int distance = 1; distance < 32; distance *= 2) swaps ^= swaps << distance;
    uint32_t from_left = (~swaps | ties) & ~(ties << 1) & bits_below(kCount);
    int foreign = min(wanted - diagonal, kCount);
    first = i + __popc(from_left & bits_below(foreign));
    last = i + __popc(from_left);

    // A pair's step is that of its left key, so the step of its right key takes nothing.
    if (!rule.forms_pairs()) ties = pair_begun = 0;
    uint32_t own = bits_below(kCount) & ~bits_below(foreign), pair_ends = ties << 1 | pair_begun;
    steps = {{first, diagonal + foreign - first + int(pair_ends >> foreign & 1)},
             from_left & own,
             (ties | ~(from_left | pair_ends)) & own};
  }

 private:
// In PTX, since from C++ the compiler makes each of these conditional updates two instructions.
#define PS_COMPARE(type, constraint)                                                                      \
  asm("{.reg .pred swap, tie; .reg .u32 across; setp.gt." type " swap, %3, %4; setp.eq." type             \
      " tie, %3, %4;"                                                                                     \
      "sub.u32 across, %5, %0; @swap sub.u32 %0, across, %6; @swap add.u32 %1, %1, %7; @tie add.u32 %2, " \
      "%2, %7;}"                                                                                          \
      : "+r"(at), "+r"(swaps), "+r"(ties)                                                                 \
      : constraint(fresh), constraint(other), "r"(both), "r"(k * kBytes), "r"(1u << k))

  __device__ __forceinline__ static void compare(Register fresh, Register other, uint32_t& at, uint32_t both,
                                                 uint32_t& swaps, uint32_t& ties, int k) {
    if constexpr (kBytes == 8) {
      PS_COMPARE("s64", "l");
    } else {
      PS_COMPARE("s32", "r");
    }
  }
#undef PS_COMPARE
};

// The full merge, for repeats and special keys. The tile must be sorted. Has a barrier.
template <class Word>
__device__ Steps full_merge(const Word* a, const Word* b, Cut<int> size, Rule rule, KeyOrder<Word> order,
                            Cut<int>* warp_starts) {
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  Steps steps{
      balanced_path(a, b, size, min<int>(threadIdx.x * kSteps<Word>, size.left + size.right), rule, order)};
  if (lane == 0) warp_starts[warp] = steps.start;
  Cut<int> end{__shfl_down_sync(kFullMask, steps.start.left, 1),
               __shfl_down_sync(kFullMask, steps.start.right, 1)};
  __syncthreads();
  if (lane == 31) end = threadIdx.x + 1 < blockDim.x ? warp_starts[warp + 1] : size;
  // A share within one run needs no walk: its copies pair up from the start.
  Cut<int> at = steps.start, share{end.left - at.left, end.right - at.right};
  Word key = share.left ? a[at.left] : b[at.right];
  if ((!share.left || a[end.left - 1] == key) &&
      (!share.right || (b[at.right] == key && b[end.right - 1] == key)) && rule.can_pair(order, key)) {
    return {at, bits_below(share.left), bits_below(share.right)};
  }
  uint32_t step = 1;
  merge_walk(a, b, steps.start, end, rule, order, [&](bool left, bool right, int, int) {
    steps.left |= left ? step : 0;
    steps.right |= right ? step : 0;
    step <<= 1;
  });
  return steps;
}

template <class Word>
__device__ bool share_ascends(const Word* codes, int size) {
  bool ascends = true;
#pragma unroll 4
  for (int i = threadIdx.x + 1; i < size; i += blockDim.x) ascends &= codes[i - 1] <= codes[i];
  return ascends;
}

}  // namespace ps
