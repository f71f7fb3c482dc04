// Sorting keys into runs of equal ones, finding the runs, and reducing a value over each.
#include "common/arrays/sorted_ranks.hpp"

namespace ps {
namespace {

template <class Word>
Array order_by_counting(Context& context, Keys<Word> keys) {
  // Zeroed, since keys that another thread changes meanwhile could leave a slot out.
  Buffer<Index> result = Warp::kSize == 1 ? zeros<Index>(context, keys.size) : context.make<Index>(keys.size);
  Index* order = result.get();
  for_each_warp(
      context, keys.size,
      PS_LAMBDA(Index i, Warp warp) {
        Word key = keys[i];
        int position = 0;
        for (int j = warp.lane; j < keys.size; j += Warp::kSize)
          position += j != i && (j < i ? keys[j] <= key : keys[j] < key);
        position = warp.reduce(position, Sum{});
        if (warp.lane == 0) order[position] = i;
      },
      kCountedKeys);
  return result;
}

template <class Key>
std::tuple<Array, Array> group_ids(Context& context, const Index* ids, Index size, Index groups) {
  Array order = select<Index>(
      context, size, kDType<Index>, PS_LAMBDA(Index i) { return uint64_t(ids[i]) < uint64_t(groups); },
      PS_LAMBDA(Index i) { return i; });
  const Index* kept = order.as<Index>();
  Buffer<Key> keys = tabulate<Key>(context, order.size, PS_LAMBDA(Index k) { return ids[kept[k]]; });
  radix_sort(context, keys, order, 0, bit_width(groups));
  const Key* sorted = keys.get();
  return {row_starts(context, keys.size, groups, PS_LAMBDA(Index k) { return Index(sorted[k]); }), order};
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

Array sort_order(Context& context, const Array& keys, bool descending) {
  if (keys.size <= grain_or(kCountedKeys)) {
    return with_word(
        keys, [&]<class Word>(Word) { return order_by_counting(context, Keys<Word>::of(keys, descending)); });
  }
  Extent<uint64_t> ranks = rank_extent(context, keys);
  return with_offset_type(keys, ranks, [&]<class Key, class Word>(Key, Word) {
    Buffer<Key> offsets = rank_offsets<Key>(context, Keys<Word>::of(keys), {}, ranks, descending);
    Array order = positions_up_to(context, keys.size, /*narrow=*/false);
    sort_spread_keys(context, offsets, order, bit_width(ranks.high - ranks.low));
    return order;
  });
}

std::tuple<Array, Array> group_by(Context& context, const Array& ids, Index groups) {
  return groups <= kMax<int32_t> ? group_ids<uint32_t>(context, ids.as<Index>(), ids.size, groups)
                                 : group_ids<uint64_t>(context, ids.as<Index>(), ids.size, groups);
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
