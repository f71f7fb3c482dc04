// Sorting keys into runs of equal ones, finding the runs, and reducing a value over each.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/keys.hpp"

namespace ps {
namespace {

template <class Key, class Word>
Array sort_within(Context& context, const Array& array, Extent<uint64_t> ranks, bool wants_order) {
  auto keys = Keys<Word>::of(array);
  // Clamped, since the caller's keys may have changed since their ranks were found.
  Buffer<Key> sorted = tabulate<Key>(
      context, keys.size, PS_LAMBDA(Index i) {
        return clamp<uint64_t>(keys.order.rank(keys.bits[i]), ranks.low, ranks.high) - ranks.low;
      });
  Array order =
      wants_order ? Array(tabulate<Index>(context, keys.size, PS_LAMBDA(Index i) { return i; })) : Array{};
  radix_sort(context, sorted, order, 0, bit_width(ranks.high - ranks.low));
  if (wants_order) return order;
  Array result = context.allocate(array.dtype, keys.size);
  Word* items = result.as<Word>();
  const Key* above_low = sorted.get();
  for_each(
      context, keys.size,
      PS_LAMBDA(Index i) { items[i] = keys.order.decode(Word(above_low[i] + ranks.low) ^ kMin<Word>); });
  return result;
}

// Up to this many keys, a GPU counts the smaller ones for each in less time than a radix sort takes to start.
constexpr Index kFewKeys = Warp::kSize == 1 ? 16 : 4096;

template <class Word>
Array sort_by_counting(Context& context, const Array& array, bool wants_order) {
  auto keys = Keys<Word>::of(array);
  Array result = context.allocate(wants_order ? kDType<Index> : array.dtype, keys.size);
  void* items = result.data;
  for_each_warp(
      context, keys.size,
      PS_LAMBDA(Index i, Warp warp) {
        Word key = keys[i];
        int position = 0;
        for (int j = warp.lane; j < keys.size; j += Warp::kSize)
          position += j != i && (j < i ? keys[j] <= key : keys[j] < key);
        position = warp.reduce(position, Sum{});
        if (warp.lane == 0 && wants_order) static_cast<Index*>(items)[position] = i;
        if (warp.lane == 0 && !wants_order) static_cast<Word*>(items)[position] = keys.bits[i];
      },
      kFewKeys);
  return result;
}

// Only the bits in which the keys differ are sorted, and in 32-bit words if they fit.
template <class Word>
Array sort_by_rank(Context& context, const Array& array, bool wants_order) {
  if (array.size <= grain_or(kFewKeys)) return sort_by_counting<Word>(context, array, wants_order);
  Extent<uint64_t> ranks = rank_extent(context, array);
  if constexpr (sizeof(Word) == 8) {
    if ((ranks.high - ranks.low) >> 32)
      return sort_within<uint64_t, Word>(context, array, ranks, wants_order);
  }
  return sort_within<uint32_t, Word>(context, array, ranks, wants_order);
}

template <class Word>
Array starts_of(Context& context, Keys<Word> keys, const Array& offset_array) {
  Buffer<bool> marks;
  if (offset_array.present) marks = zeros<bool>(context, keys.size);
  bool* starts_row = marks.get();
  const Index* offsets = offset_array.as<Index>();
  for_each(
      context, offset_array.size, PS_LAMBDA(Index row) {
        if (uint64_t(offsets[row]) < uint64_t(keys.size)) atomic_store(starts_row + offsets[row], true);
      });
  return select<Index>(
      context, keys.size + 1, kDType<Index>,
      PS_LAMBDA(Index i)->bool {
        if (i == 0 || i == keys.size) return true;
        return (keys[i] != keys[i - 1]) | keys.order.is_missing(keys[i]) | (starts_row && starts_row[i]);
      },
      PS_LAMBDA(Index i) { return i; });
}

template <class Word>
Array first_of_runs(Context& context, const Array& array) {
  auto keys = Keys<Word>::of(array);
  return select<Word>(
      context, keys.size, array.dtype, PS_LAMBDA(Index i)->bool { return i == 0 || keys[i] != keys[i - 1]; },
      PS_LAMBDA(Index i) { return keys.bits[i]; });
}

// A longer run is shared by a warp, so that one key given a billion times does not wait for one GPU thread.
constexpr Index kLongRun = 256;

// Item i goes to partial result i % 32, and the 32 are then combined in a tree. A CPU thread keeps all of
// them and a GPU lane one, so both devices round alike.
template <class Total, class Value, class Op>
PS_SHARED Total reduce_long_run(const Value* values, Index size, Warp warp, Op op) {
  constexpr int kOwn = 32 / Warp::kSize;
  Total partials[kOwn];
  for (int k = 0; k < kOwn; ++k) partials[k] = values[warp.lane + k];
  for (Index i = 32 + warp.lane; i < size; i += 32) {
    for (int k = 0; k < kOwn && i + k < size; ++k) partials[k] = op(partials[k], Total(values[i + k]));
  }
  for (int distance = kOwn / 2; distance; distance /= 2) {
    for (int k = 0; k < distance; ++k) partials[k] = op(partials[k], partials[k + distance]);
  }
  return warp.reduce(partials[0], op);
}

template <class Value, class Total, class Op>
Array reduce_each(Context& context, const Array& array, const Array& start_array, Op op) {
  Index runs = start_array.size - 1;
  Array result = context.allocate(array.dtype, runs);
  const Value* values = array.as<Value>();
  const Index* starts = start_array.as<Index>();
  Value* reduced = result.as<Value>();
  Index longest = reduce(
      context, runs, Index{0}, Max{}, PS_LAMBDA(Index run) {
        Index begin = starts[run], end = starts[run + 1];
        Total total = values[begin];
        for (Index i = begin + 1; i < end && end - begin < kLongRun; ++i) total = op(total, Total(values[i]));
        reduced[run] = total;
        return end - begin;
      });
  if (longest < kLongRun) return result;

  Array long_runs = select<Index>(
      context, runs, kDType<Index>,
      PS_LAMBDA(Index run) { return starts[run + 1] - starts[run] >= kLongRun; },
      PS_LAMBDA(Index run) { return run; });
  const Index* chosen = long_runs.as<Index>();
  for_each_warp(
      context, long_runs.size,
      PS_LAMBDA(Index k, Warp warp) {
        Index begin = starts[chosen[k]], end = starts[chosen[k] + 1];
        Total total = reduce_long_run<Total>(values + begin, end - begin, warp, op);
        if (warp.lane == 0) reduced[chosen[k]] = total;
      },
      kLongRun);
  return result;
}

// Integers are summed as unsigned, where overflow wraps as it does in NumPy.
template <class Value, class Total = Value>
Array reduce_as(Context& context, const Array& values, const Array& starts, Reduction reduction) {
  if (reduction == Reduction::Sum) return reduce_each<Value, Total>(context, values, starts, Sum{});
  if (reduction == Reduction::Min) return reduce_each<Value, Value>(context, values, starts, Min{});
  return reduce_each<Value, Value>(context, values, starts, Max{});
}

}  // namespace

Array sort_order(Context& context, const Array& keys) {
  return with_word(keys, [&]<class Word>(Word) { return sort_by_rank<Word>(context, keys, true); });
}

Array radix_sort_keys(Context& context, const Array& keys) {
  // A float's rank tells neither the sign of a zero nor the bits of a NaN.
  if (keys.dtype.kind == Kind::Float) return take(context, keys, sort_order(context, keys));
  return with_word(keys, [&]<class Word>(Word) { return sort_by_rank<Word>(context, keys, false); });
}

Array run_starts(Context& context, const Array& keys, const Array& offsets) {
  return with_word(keys, [&]<class Word>(Word) { return starts_of(context, Keys<Word>::of(keys), offsets); });
}

Array distinct(Context& context, const Array& keys) {
  return with_word(keys, [&]<class Word>(Word) { return first_of_runs<Word>(context, keys); });
}

Array reduce_runs(Context& context, const Array& values, const Array& starts, Reduction reduction) {
  DType dtype = values.dtype;
  if (dtype == kDType<float>) return reduce_as<float, double>(context, values, starts, reduction);
  if (dtype == kDType<double>) return reduce_as<double>(context, values, starts, reduction);
  if (dtype == kDType<int32_t>) return reduce_as<int32_t, uint32_t>(context, values, starts, reduction);
  if (dtype == kDType<int64_t>) return reduce_as<int64_t, uint64_t>(context, values, starts, reduction);
  require(dtype == kDType<uint64_t>, "unsupported value type");
  return reduce_as<uint64_t>(context, values, starts, reduction);
}

}  // namespace ps
