// Sorting wide keys by their leading bits alone.
//
// A GPU's radix sort takes a pass for each 8 bits. But n keys that are spread evenly nearly all differ within
// their first log n bits and a few more. So only those are sorted, and then each key finds its position in
// its short run of equal prefixes. If a sample, or that last step, finds long runs, all bits are sorted.
#include "common/arrays/sorted_ranks.hpp"
#include "common/hash.hpp"

namespace ps {
namespace {

// The CPU's radix sort starts from the highest digit, and so stops early by itself.
constexpr Index kMinKeys = Warp::kSize == 1 ? kMax<Index> : 1 << 19;
constexpr Index kMaxRun = 32, kMaxSample = 8192;

// From the pairs in a sample that differ, but have one prefix.
bool runs_look_short(Context& context, const uint64_t* keys, Index size, int shift) {
  Index count = min(size / 16, kMaxSample);
  Buffer<uint64_t> buffer =
      tabulate<uint64_t>(context, count, PS_LAMBDA(Index k) { return keys[scale_to(mix(k), size)]; });
  const uint64_t* sample = buffer.get();
  constexpr int kLanes = 32;
  Index pairs = reduce(
      context, count * kLanes, Index{0}, Sum{}, PS_LAMBDA(Index item) {
        Index k = item / kLanes, found = 0;
        for (Index j = item % kLanes; j < k; j += kLanes)
          found += ((sample[j] ^ sample[k]) - 1) >> shift == 0;
        return found;
      });
  return pairs * size <= count * count;
}

// Writes the keys, and their payload, in order. False if a long run is out of order.
template <class Payload>
bool order_runs(Context& context, Buffer<uint64_t>& buffer, Array& payload, int shift) {
  Index size = buffer.size;
  Buffer<uint64_t> result = context.make<uint64_t>(size);
  Array moved = payload.present ? context.allocate(payload.dtype, size) : Array{};
  const uint64_t* keys = buffer.get();
  const Payload* from = payload.as<Payload>();
  uint64_t* ordered = result.get();
  Payload* to = moved.as<Payload>();
  bool fails = reduce(
      context, size, 0, Max{}, PS_LAMBDA(Index i)->int {
        uint64_t key = keys[i];
        Index begin = i, end = i + 1, position = i;
        for (; begin > 0 && i - begin < kMaxRun && (keys[begin - 1] ^ key) >> shift == 0; --begin)
          position -= keys[begin - 1] > key;
        for (; end < size && end - begin <= kMaxRun && (keys[end] ^ key) >> shift == 0; ++end)
          position += keys[end] < key;
        bool is_long = end - begin > kMaxRun;
        if (is_long) position = i;
        ordered[position] = key;
        if (to) to[position] = from[i];
        return is_long && i > 0 && keys[i - 1] > key;
      });
  buffer = result;
  payload = moved;
  return !fails;
}

}  // namespace

void sort_spread_keys(Context& context, Buffer<uint64_t>& keys, Array& payload, int bits) {
  int shift = bits - int(ceil_div(bit_width(keys.size) + 3, 8) * 8);
  if (keys.size >= grain_or(kMinKeys) && shift > 8 &&
      runs_look_short(context, keys.get(), keys.size, shift)) {
    radix_sort(context, keys, payload, shift, bits);
    auto order = payload.dtype.bytes == 4 ? order_runs<uint32_t> : order_runs<uint64_t>;
    if (order(context, keys, payload, shift)) return;
  }
  radix_sort(context, keys, payload, 0, bits);
}

}  // namespace ps
