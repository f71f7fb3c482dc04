// A stable radix sort. One pass by the highest digit, shared by all threads, leaves buckets that fit the
// cache. Each is then finished by one thread, from the lowest digit up.
#include <array>

#include "backend.hpp"
#include "common/arrays/arrays.hpp"

namespace ps {
namespace {

constexpr int kDigitBits = 11;
constexpr Index kInsertionLimit = 24, kCachedItems = 1 << 16, kBucketItems = 1 << 13;
constexpr int kMaxLowPasses = 4;

struct NoPayload {};

template <class Key, class Payload>
struct Items {
  static constexpr bool kHasPayload = !std::is_same_v<Payload, NoPayload>;
  Key* keys;
  Payload* payload;

  Items operator+(Index i) const { return {keys + i, kHasPayload ? payload + i : payload}; }
  void put(Index slot, const Items& from, Index i) const {
    keys[slot] = from.keys[i];
    if constexpr (kHasPayload) payload[slot] = from.payload[i];
  }
  void copy(const Items& from, Index size) const {
    std::copy_n(from.keys, size, keys);
    if constexpr (kHasPayload) std::copy_n(from.payload, size, payload);
  }
};

struct Digit {
  int shift, bits;
  Index values() const { return Index{1} << bits; }
  template <class Key>
  Index of(Key key) const {
    return key >> shift & (values() - 1);
  }
};

using Counts = std::array<Index, 1 << kDigitBits>;

template <class Span>
void count_digits(Span items, Index size, Digit digit, Counts& counts) {
  std::fill_n(counts.begin(), digit.values(), 0);
  for (Index i = 0; i < size; ++i) ++counts[digit.of(items.keys[i])];
}

// Turns the buckets' starts into their ends.
template <class Span>
void scatter(Span from, Span to, Index size, Digit digit, Index* __restrict starts) {
  for (Index i = 0; i < size; ++i) to.put(starts[digit.of(from.keys[i])]++, from, i);
}

template <class Span>
void distribute(Span from, Span to, Index size, Digit digit, Counts& ends) {
  count_digits(from, size, digit, ends);
  std::exclusive_scan(ends.begin(), ends.begin() + digit.values(), ends.begin(), Index{0});
  scatter(from, to, size, digit, ends.data());
}

template <class Span>
void insertion_sort(Span from, Span to, Index size, int low_bit) {
  for (Index i = 0, slot; i < size; ++i) {
    for (slot = i; slot > 0 && to.keys[slot - 1] >> low_bit > from.keys[i] >> low_bit; --slot)
      to.put(slot, to, slot - 1);
    to.put(slot, from, i);
  }
}

// Sorts `items` on one thread. The result is in `spare` if `into_spare`, else in `items`.
template <class Span>
void sort_serially(Span items, Span spare, Index size, int low_bit, int high_bit, bool into_spare) {
  int bits = high_bit - low_bit, digit_bits = min(bit_width(size), kDigitBits);
  auto swap_roles = [&] { std::swap(items, spare), into_spare = !into_spare; };
  Counts ends;
  if (size <= kInsertionLimit) {
    insertion_sort(items, spare, size, low_bit);
    swap_roles();
  } else if (int passes = ceil_div(bits, digit_bits);
             passes <= 1 || (passes <= kMaxLowPasses && size <= kCachedItems)) {
    for (; passes > 0; --passes, swap_roles()) {
      Digit digit{low_bit, int(ceil_div(high_bit - low_bit, passes))};
      distribute(items, spare, size, digit, ends);
      low_bit += digit.bits;
    }
  } else {
    Digit digit{high_bit - digit_bits, digit_bits};
    distribute(items, spare, size, digit, ends);
    for (Index bucket = 0, begin = 0; bucket < digit.values(); begin = ends[bucket++]) {
      if (ends[bucket] == begin) continue;
      sort_serially(spare + begin, items + begin, ends[bucket] - begin, low_bit, digit.shift, !into_spare);
    }
    return;
  }
  if (into_spare) spare.copy(items, size);
}

template <class Span>
void sort_in_parallel(Context& context, Span items, Span spare, Index size, int low_bit, int high_bit,
                      bool into_spare) {
  Index bucket_items = grain_or(kBucketItems);
  if (size <= 4 * bucket_items || low_bit == high_bit)
    return sort_serially(items, spare, size, low_bit, high_bit, into_spare);

  int bits = min(min(bit_width(size / bucket_items), kDigitBits), high_bit - low_bit);
  Digit digit{high_bit - bits, bits};
  int threads = threads_for(context, size / bucket_items);
  Index length = min<Index>(ceil_div(size, 4 * threads), 1 << 22), parts = ceil_div(size, length);
  auto part_size = [&](Index part) { return min(length, size - part * length); };

  std::vector<Counts> starts(parts);
  run_tasks(context, parts, threads, [&](Index part, int) {
    count_digits(items + part * length, part_size(part), digit, starts[part]);
  });
  std::vector<Index> bounds(digit.values() + 1);
  for (Index bucket = 0, total = 0; bucket < digit.values(); bounds[++bucket] = total) {
    for (Counts& part : starts) total += std::exchange(part[bucket], total);
  }
  run_tasks(context, parts, threads, [&](Index part, int) {
    scatter(items + part * length, spare, part_size(part), digit, starts[part].data());
  });

  auto is_large = [&](Index bucket) {
    return bounds[bucket + 1] - bounds[bucket] > max(length, 8 * bucket_items);
  };
  run_tasks(context, digit.values(), threads, [&](Index bucket, int) {
    Index begin = bounds[bucket];
    if (is_large(bucket)) return;
    sort_serially(spare + begin, items + begin, bounds[bucket + 1] - begin, low_bit, digit.shift,
                  !into_spare);
  });
  for (Index bucket = 0; bucket < digit.values(); ++bucket) {
    Index begin = bounds[bucket];
    if (!is_large(bucket)) continue;
    sort_in_parallel(context, spare + begin, items + begin, bounds[bucket + 1] - begin, low_bit, digit.shift,
                     !into_spare);
  }
}

template <class Payload, class Key>
void sort_with(Context& context, Buffer<Key>& keys, Array& payload, int low_bit, int high_bit) {
  Buffer<Key> spare_keys = context.make<Key>(keys.size);
  Array spare_payload = payload.present ? context.allocate(payload.dtype, keys.size) : Array{};
  using Span = Items<Key, Payload>;
  sort_in_parallel(context, Span{keys.get(), payload.as<Payload>()},
                   Span{spare_keys.get(), spare_payload.as<Payload>()}, keys.size, low_bit, high_bit, false);
}

}  // namespace

template <class Key>
void radix_sort(Context& context, Buffer<Key>& keys, Array& payload, int low_bit, int high_bit) {
  if (keys.size < 2 || low_bit == high_bit) return;
  if (std::is_sorted(keys.get(), keys.get() + keys.size)) return;
  if (!payload.present) return sort_with<NoPayload>(context, keys, payload, low_bit, high_bit);
  if (payload.dtype.bytes == 4) return sort_with<uint32_t>(context, keys, payload, low_bit, high_bit);
  sort_with<uint64_t>(context, keys, payload, low_bit, high_bit);
}

template void radix_sort(Context&, Buffer<uint32_t>&, Array&, int, int);
template void radix_sort(Context&, Buffer<uint64_t>&, Array&, int, int);

}  // namespace ps
