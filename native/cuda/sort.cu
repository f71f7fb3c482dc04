// CUB's radix sort, with scratch from the caller's library.
#include <cub/device/device_radix_sort.cuh>

#include "common/arrays/arrays.hpp"
#include "cuda/runtime.hpp"

namespace ps {
namespace {

template <class Payload, class Key>
void sort_with(Context& context, Buffer<Key>& keys, Array& payload, int low_bit, int high_bit) {
  constexpr bool kHasPayload = !std::is_same_v<Payload, cub::NullType>;
  Buffer<Key> spare_keys = context.make<Key>(keys.size);
  Array spare_payload = kHasPayload ? context.allocate(payload.dtype, keys.size) : Array{};
  cub::DoubleBuffer<Key> key_pair(keys.get(), spare_keys.get());
  cub::DoubleBuffer<Payload> payload_pair(payload.as<Payload>(), spare_payload.as<Payload>());
  size_t bytes = 0;
  auto sort = [&](void* scratch) {
    if constexpr (kHasPayload) {
      check(cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, payload_pair, keys.size, low_bit,
                                            high_bit, stream_of(context)));
    } else {
      check(cub::DeviceRadixSort::SortKeys(scratch, bytes, key_pair, keys.size, low_bit, high_bit,
                                           stream_of(context)));
    }
  };
  sort(nullptr);
  sort(context.make<uint8_t>(bytes).data);
  if (key_pair.selector) keys = spare_keys;
  if (kHasPayload && payload_pair.selector) payload = spare_payload;
}

}  // namespace

template <class Key>
void radix_sort(Context& context, Buffer<Key>& keys, Array& payload, int low_bit, int high_bit) {
  if (keys.size < 2 || low_bit == high_bit) return;
  if (!payload.present) return sort_with<cub::NullType>(context, keys, payload, low_bit, high_bit);
  if (payload.dtype.bytes == 4) return sort_with<uint32_t>(context, keys, payload, low_bit, high_bit);
  sort_with<uint64_t>(context, keys, payload, low_bit, high_bit);
}

Array sort_keys(Context& context, const Array& keys, const Array& more) {
  Array all = more.present ? concatenate(context, keys, more) : keys;
  return take(context, all, sort_order(context, all));
}

template void radix_sort(Context&, Buffer<uint32_t>&, Array&, int, int);
template void radix_sort(Context&, Buffer<uint64_t>&, Array&, int, int);

}  // namespace ps
