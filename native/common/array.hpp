// Arrays that belong to the caller's library, and the context that allocates more of them.
#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>

#include "common/portable.hpp"

namespace ps {

// NumPy's letters.
enum class Kind : char { Bool = 'b', Int = 'i', UInt = 'u', Float = 'f', Complex = 'c', Time = 'M' };

struct DType {
  Kind kind = Kind::UInt;
  int bytes = 1;
  void* descriptor = nullptr;  // NumPy's own, which for times also has the unit; borrowed from an argument

  bool operator==(const DType& other) const { return kind == other.kind && bytes == other.bytes; }
};

template <class T>
inline constexpr DType kDType{std::is_same_v<T, bool>       ? Kind::Bool
                              : std::is_floating_point_v<T> ? Kind::Float
                              : std::is_signed_v<T>         ? Kind::Int
                                                            : Kind::UInt,
                              sizeof(T)};

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

struct UnsortedError : std::invalid_argument {
  UnsortedError() : std::invalid_argument("the keys are not sorted") {}
};

// Contiguous and one-dimensional. Python's None is an array that is not `present`.
struct Array {
  void* data = nullptr;
  Index size = 0;
  DType dtype;
  bool present = false;
  std::shared_ptr<void> owner;  // empty for an argument, which its caller keeps alive

  template <class T>
  T* as() const {
    require(!present || dtype.bytes == sizeof(T), "an array has the wrong item size");
    return static_cast<T*>(data);
  }

  // For kernels only: Python would get the whole array.
  Array slice(Index begin, Index end) const {
    return {static_cast<char*>(data) + begin * dtype.bytes, end - begin, dtype, present, owner};
  }
};

template <class T>
struct Buffer : Array {
  Buffer() = default;
  explicit Buffer(Array array) : Array(std::move(array)) {}
  T* get() const { return static_cast<T*>(data); }
};

// Sorts keys in place, and needs no lock. The last argument is unused for numbers and times.
using SortFunction = int (*)(void* keys, intptr_t size, void*);

class Context {
 public:
  int device = 0;
  void* stream = nullptr;
  int threads = 1;  // on the CPU; fixed for the call, though another thread may change the limit

  virtual Array allocate(DType dtype, Index size) = 0;
  // The first `size` items, holding on to little more memory than they need.
  virtual Array shrink(Array array, Index size) = 0;
  virtual SortFunction numpy_sort(DType dtype) = 0;
  // Between these two other Python threads run, and no array may be made or dropped.
  virtual void unlock() = 0;
  virtual void lock() = 0;
  // While unlocked: throws if the user has pressed Ctrl-C.
  virtual void check_signals() = 0;

  // Scratch of any type; structs are held as bytes.
  template <class T>
  Buffer<T> make(Index size) {
    if constexpr (std::is_arithmetic_v<T>) return Buffer<T>(allocate(kDType<T>, size));
    return Buffer<T>(allocate(kDType<uint8_t>, size * Index{sizeof(T)}));
  }

 protected:
  ~Context() = default;
};

class Unlocked {
 public:
  explicit Unlocked(Context& context) : context_(context) { context_.unlock(); }
  ~Unlocked() { context_.lock(); }
  Unlocked(const Unlocked&) = delete;

 private:
  Context& context_;
};

// Tests set this to make small inputs cross the borders between tiles and threads.
inline std::atomic<Index> forced_grain{0};

inline Index grain_or(Index usual) {
  Index forced = forced_grain.load(std::memory_order_relaxed);
  return forced ? min(forced, usual) : usual;
}

// Calls `body` with a signed integer as wide as the array's items.
template <class Body>
auto with_word(const Array& array, Body body) {
  switch (array.dtype.bytes) {
    case 1:
      return body(int8_t{});
    case 2:
      return body(int16_t{});
    case 4:
      return body(int32_t{});
    default:
      return body(int64_t{});
  }
}

struct SixteenBytes {
  int64_t low, high;
};

// As with_word, for items that are only moved, and may be complex.
template <class Body>
auto with_item(const Array& array, Body body) {
  return array.dtype.bytes == 16 ? body(SixteenBytes{}) : with_word(array, body);
}

}  // namespace ps
