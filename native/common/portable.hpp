// What one thread needs, spelled once for the CPU and the GPU.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#ifdef __CUDACC__
#define PS_SHARED __host__ __device__ __forceinline__
#define PS_LAMBDA [=] __host__ __device__
#else
#define PS_SHARED [[gnu::always_inline]] inline
#define PS_LAMBDA [=]
#endif

#ifdef __CUDA_ARCH__
#define PS_UNROLL _Pragma("unroll")
#define PS_GPU_ELSE(on_gpu, on_cpu) on_gpu
#else
#define PS_UNROLL
#define PS_GPU_ELSE(on_gpu, on_cpu) on_cpu
#endif

namespace ps {

using Index = int64_t;

template <class T>
inline constexpr T kMax = std::numeric_limits<T>::max();
template <class T>
inline constexpr T kMin = std::numeric_limits<T>::lowest();

template <class T>
PS_SHARED constexpr T min(T x, std::type_identity_t<T> y) {
  return y < x ? y : x;
}
template <class T>
PS_SHARED constexpr T max(T x, std::type_identity_t<T> y) {
  return x < y ? y : x;
}
template <class T>
PS_SHARED constexpr T clamp(T x, std::type_identity_t<T> low, std::type_identity_t<T> high) {
  return min(max(x, low), high);
}
PS_SHARED constexpr Index ceil_div(Index x, Index y) { return (x + y - 1) / y; }

PS_SHARED int popcount(uint32_t x) { return PS_GPU_ELSE(__popc(x), std::popcount(x)); }
PS_SHARED int popcount(uint64_t x) { return PS_GPU_ELSE(__popcll(x), std::popcount(x)); }
PS_SHARED int lowest_bit(uint32_t x) { return PS_GPU_ELSE(__ffs(x) - 1, std::countr_zero(x)); }
PS_SHARED int lowest_bit(uint64_t x) { return PS_GPU_ELSE(__ffsll(x) - 1, std::countr_zero(x)); }
PS_SHARED uint32_t bits_below(int bit) { return (1u << bit) - 1; }
inline int bit_width(uint64_t x) { return std::bit_width(x); }

// Without the empty statement, GCC finds that a function which only prefetches does nothing, and drops its
// calls.
PS_SHARED void prefetch([[maybe_unused]] const void* address) {
  PS_GPU_ELSE(, __builtin_prefetch(address); asm volatile(""));
}

// Hides where a value came from, so that the compiler does not turn arithmetic on a comparison into a branch.
template <class T>
PS_SHARED T opaque(T value) {
  PS_GPU_ELSE(, asm("" : "+r"(value)));
  return value;
}

// A choice between two addresses that costs no branch.
template <class T>
PS_SHARED const T* choose(bool first, const T* x, const T* y) {
  return PS_GPU_ELSE(first ? x : y,
                     (const T*)(uintptr_t(y) ^ ((uintptr_t(x) ^ uintptr_t(y)) & -opaque<uintptr_t>(first))));
}

template <class T>
PS_SHARED T item_or_zero(const T* items, Index at, bool exists) {
  const T zero{};
  return PS_GPU_ELSE(exists ? items[at] : zero, *choose(exists, items + at, &zero));
}

// All atomics are relaxed: the end of a parallel loop is what orders one step after another.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

template <class T>
PS_SHARED T atomic_load(const T* at) {
  return PS_GPU_ELSE(*at, __atomic_load_n(at, __ATOMIC_RELAXED));
}
template <class T>
PS_SHARED void atomic_store(T* at, std::type_identity_t<T> value) {
  PS_GPU_ELSE(*at = value, __atomic_store_n(at, value, __ATOMIC_RELAXED));
}
template <class T>
PS_SHARED T atomic_add(T* at, std::type_identity_t<T> value) {
  return PS_GPU_ELSE(atomicAdd(reinterpret_cast<AtomicWord<T>*>(at), value),
                     __atomic_fetch_add(at, value, __ATOMIC_RELAXED));
}
template <class T>
PS_SHARED void atomic_or(T* at, std::type_identity_t<T> bits) {
  PS_GPU_ELSE(atomicOr(reinterpret_cast<AtomicWord<T>*>(at), bits),
              __atomic_fetch_or(at, bits, __ATOMIC_RELAXED));
}
// Returns what was there, which equals `expected` if the swap happened.
template <class T>
PS_SHARED T compare_and_swap(T* at, T expected, T value) {
  return PS_GPU_ELSE(atomicCAS(reinterpret_cast<AtomicWord<T>*>(at), expected, value),
                     __sync_val_compare_and_swap(at, expected, value));
}
// `seen` is an earlier read of *at. Most values are below it, and then need no atomic operation.
template <class Unsigned>
PS_SHARED void atomic_max(Unsigned* at, Unsigned seen, Unsigned value) {
#ifdef __CUDA_ARCH__
  if (seen < value) atomicMax(reinterpret_cast<AtomicWord<Unsigned>*>(at), value);
#else
  while (seen < value &&
         !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

struct Sum {
  template <class T>
  PS_SHARED T operator()(T x, T y) const {
    return x + y;
  }
};
struct Min {
  template <class T>
  PS_SHARED T operator()(T x, T y) const {
    return min(x, y);
  }
};
struct Max {
  template <class T>
  PS_SHARED T operator()(T x, T y) const {
    return max(x, y);
  }
};

// What stands for a warp on the CPU.
struct OneLane {
  static constexpr int kSize = 1, lane = 0;
  template <class T, class Op>
  PS_SHARED T reduce(T value, Op) const {
    return value;
  }
  PS_SHARED uint32_t ballot(bool vote) const { return vote; }
};

template <class T>
struct Extent {
  T low = kMax<T>, high = kMin<T>;
};
struct ExtentUnion {
  template <class T>
  PS_SHARED Extent<T> operator()(Extent<T> x, Extent<T> y) const {
    return {min(x.low, y.low), max(x.high, y.high)};
  }
};

// The first i in [low, high) where `before(i)` is false, or `high`.
template <class I, class Before>
PS_SHARED I bisect(I low, I high, Before before) {
  while (low < high) {
    I middle = low + ((high - low) >> 1);
    if (before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// As bisect, in time that grows with the distance from `low`.
template <class I, class Before>
PS_SHARED I gallop(I low, I high, Before before) {
  I step = 1;
  for (; step <= high - low && before(low + step - 1); step *= 2) low += step;
  return bisect<I>(low, min<I>(high, low + step - 1), before);
}

}  // namespace ps
