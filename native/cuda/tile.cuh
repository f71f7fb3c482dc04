// One tile of two lists, and bringing it into shared memory as codes.
#pragma once

#include <cuda_pipeline.h>

#include <cuda/ptx>

#include "backend.hpp"
#include "common/sets/sets.hpp"

namespace ps {

template <class Word>
struct alignas(16) Vector {
  static constexpr int kWords = 16 / sizeof(Word);
  Word words[kWords];
};

// A side is copied in aligned vectors, from the one with its first key to the one with the slot after its
// last.
struct Side {
  uint16_t size, skip, vectors;
  uint16_t overhangs;  // whether the vectors reach outside the array

  template <class Word>
  __device__ static Side of(const Keys<Word>& keys, Index begin, int size) {
    constexpr int kWords = Vector<Word>::kWords;
    int skip = reinterpret_cast<uintptr_t>(keys.bits + begin) % 16 / sizeof(Word),
        vectors = (skip + size) / kWords + 1;
    return {uint16_t(size), uint16_t(skip), uint16_t(vectors),
            uint16_t(begin < skip || begin - skip + vectors * kWords > keys.size)};
  }
};

struct alignas(16) Tile {
  Cut<Index> begin;
  Side left, right;

  __device__ Cut<int> size() const { return {left.size, right.size}; }
};

// All threads of a block call each method.
template <class Word>
class TileBuffer {
 public:
  __device__ TileBuffer(const Keys<Word>& a, const Keys<Word>& b, void* memory, uint64_t* arrival)
      : a_(a), b_(b), vectors_(static_cast<Vector<Word>*>(memory)), arrival_(arrival) {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0) ::cuda::ptx::mbarrier_init(arrival, 1), ::cuda::ptx::fence_proxy_async();
#endif
  }

  __device__ Word* left(const Tile& tile) const { return vectors_->words + tile.left.skip; }
  __device__ Word* right(const Tile& tile) const {
    return vectors_[tile.left.vectors].words + tile.right.skip;
  }

  // Starts the copy. The caller commits it.
  __device__ void fetch(const Tile& tile) const {
    bool in_bulk = is_bulk(tile);
#if __CUDA_ARCH__ >= 900
    namespace ptx = ::cuda::ptx;
    if (threadIdx.x == 0) {
      uint32_t bytes = in_bulk ? 16 * (tile.left.vectors + tile.right.vectors) : 0;
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, arrival_, bytes);
      if (in_bulk) {
        ptx::cp_async_bulk(ptx::space_shared, ptx::space_global, vectors_,
                           a_.bits + tile.begin.left - tile.left.skip, 16 * tile.left.vectors, arrival_);
        ptx::cp_async_bulk(ptx::space_shared, ptx::space_global, vectors_ + tile.left.vectors,
                           b_.bits + tile.begin.right - tile.right.skip, 16 * tile.right.vectors, arrival_);
      }
    }
#endif
    if (in_bulk) return;
    copy(vectors_, a_, tile.begin.left, tile.left);
    copy(vectors_ + tile.left.vectors, b_, tile.begin.right, tile.right);
  }

  // Has the next tile brought as far as the second-level cache, so that memory works while this one is
  // merged.
  __device__ void prefetch([[maybe_unused]] const Tile& tile) const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x >= 2 || !is_bulk(tile)) return;
    Side side = threadIdx.x ? tile.right : tile.left;
    const Word* first = (threadIdx.x ? b_.bits + tile.begin.right : a_.bits + tile.begin.left) - side.skip;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(16 * side.vectors));
#endif
  }

  // Waits for the `turn`-th copy, turns the keys into codes, and ends each side with the greatest code. False
  // if this thread met a key that its code does not stand for alone: -0.0, NaN or NaT.
  __device__ bool receive(const Tile& tile, [[maybe_unused]] int turn) const {
    __pipeline_wait_prior(0);
#if __CUDA_ARCH__ >= 900
    while (!::cuda::ptx::mbarrier_try_wait_parity(arrival_, turn & 1)) {
    }
#endif
    bool exact = true;
    if (a_.order.flip || !a_.order.is_integer()) {
      exact = encode(vectors_, tile.left) & encode(vectors_ + tile.left.vectors, tile.right);
    }
    if (owns_last_vector(tile.left)) left(tile)[tile.left.size] = kMax<Word>;
    if (owns_last_vector(tile.right)) right(tile)[tile.right.size] = kMax<Word>;
#if __CUDA_ARCH__ >= 900
    ::cuda::ptx::fence_proxy_async(
        ::cuda::ptx::space_shared);  // these stores come before the next bulk copy's
#endif
    __syncthreads();
    return exact;
  }

 private:
  // Hopper's copy engine takes a whole side from one instruction.
  __device__ static bool is_bulk(const Tile& tile) {
    return PS_GPU_ELSE(__CUDA_ARCH__ >= 900, false) && !(tile.left.overhangs | tile.right.overhangs);
  }
  // A thread copies and encodes the same vectors, so no barrier is needed between the two.
  __device__ static bool owns_last_vector(Side side) {
    return (side.vectors - 1u) % blockDim.x == threadIdx.x;
  }

  __device__ static void copy(Vector<Word>* to, const Keys<Word>& keys, Index begin, Side side) {
    constexpr int kWords = Vector<Word>::kWords;
#pragma unroll 1
    for (int v = threadIdx.x; v < side.vectors; v += blockDim.x) {
      Index first = begin - side.skip + v * kWords;
      if (!side.overhangs || (first >= 0 && first + kWords <= keys.size)) {
        __pipeline_memcpy_async(to + v, keys.bits + first, 16);
        continue;
      }
#pragma unroll 1
      for (int k = 0; k < kWords; ++k)
        to[v].words[k] = uint64_t(first + k) < uint64_t(keys.size) ? keys.bits[first + k] : 0;
    }
  }

  __device__ bool encode(Vector<Word>* at, Side side) const {
    const KeyOrder<Word> order = a_.order;
    bool exact = true;
    for (int v = threadIdx.x; v < side.vectors; v += blockDim.x) {
      Vector<Word> vector = at[v];
      if (order.is_integer()) {
        for (Word& word : vector.words) word ^= order.flip;
      } else {
        for (Word& word : vector.words) {
          exact &= word != kMin<Word>;
          word = order.encode(word);
          exact &= !order.is_missing(word);
        }
      }
      at[v] = vector;
    }
    return exact;
  }

  const Keys<Word>&a_, &b_;
  Vector<Word>* vectors_;
  uint64_t* arrival_;
};

}  // namespace ps
