// Counters that the threads of a loop add to. An atomic addition takes ten times as long as a plain one, so
// each thread has a copy of its own, unless the copies would be large beside the work.
#pragma once

#include "common/loops.hpp"

namespace ps {

template <class T>
struct Counters {
  T* items;
  Index stride;  // from one thread's copy to the next, or 0 if they share one

  void add(Index i, std::type_identity_t<T> count) const {
    T* own = items + pool_thread() * stride;
    stride ? void(own[i] += count) : void(atomic_add(items + i, count));
  }
  void prefetch_for(Index first, Index last) const {
    const T* own = items + pool_thread() * stride;
    for (Index i = first; i < last + 16; i += 16) prefetch(own + i);
  }
};

template <class T>
class Histogram {
 public:
  // Until `sums`, loops get no more threads than `additions` keep busy.
  Histogram(Context& context, Index size, Index additions)
      : context_(context), size_(size), all_threads_(context.threads) {
    context.threads = threads_for(context, additions / grain_or(kAdditionsPerThread));
    is_shared_ =
        context.threads > 1 && context.threads * size * Index{sizeof(T)} > kBytesPerAddition * additions;
    counts_ = zeros<T>(context, is_shared_ ? size : context.threads * size);
  }

  Counters<T> counters() const { return {counts_.get(), is_shared_ ? 0 : size_}; }

  Buffer<T> sums() {
    context_.threads = all_threads_;
    Buffer<T> copies = std::exchange(counts_, {});
    if (copies.size == size_) return copies;
    Buffer<T> result = context_.make<T>(size_);
    Chunks(size_).each(context_, [from = copies.get(), to = result.get(), size = size_, all = copies.size](
                                     Index, Index begin, Index end) {
      std::copy(from + begin, from + end, to + begin);
      for (Index start = size; start < all; start += size) {
        for (Index i = begin; i < end; ++i) to[i] += from[start + i];
      }
    });
    return result;
  }

 private:
  static constexpr Index kAdditionsPerThread = 1 << 13, kBytesPerAddition = 16;

  Context& context_;
  Index size_;
  int all_threads_;
  bool is_shared_;
  Buffer<T> counts_;
};

}  // namespace ps
