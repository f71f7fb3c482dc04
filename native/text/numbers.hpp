// Numbers in the spellings that mean one thing. Each parser returns where the number ends, or null.
#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

namespace text {

// Takes up to eight digits at a time, as the bytes of one word, so that no branch depends on a number's
// length.
[[gnu::always_inline]] inline const char* parse_digits(const char* at, const char* end, uint64_t& value) {
  static constexpr uint64_t kPowers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  constexpr uint64_t kEachByte = 0x0101010101010101;
  value = 0;
  while (std::endian::native == std::endian::little && end - at >= 8) {
    uint64_t word;
    std::memcpy(&word, at, 8);
    word ^= '0' * kEachByte;
    const uint64_t above_nine = ((word + (128 - 10) * kEachByte) | word) & (128 * kEachByte);
    const int count = std::countr_zero(above_nine) / 8;
    if (count == 0) return at;
    // Pad with leading zeros, and then join neighbours: 0 0 0 1 2 3 4 5, then 00 01 23 45, then 0001 2345.
    word <<= 64 - 8 * count;
    word = (10 * word + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (100 * word + (word >> 16)) & 0x0000FFFF0000FFFF;
    value = kPowers[count] * value + static_cast<uint32_t>(10000 * word + (word >> 32));
    at += count;
    if (count < 8) return at;
  }
  for (; at < end && *at >= '0' && *at <= '9'; ++at) value = 10 * value + (*at - '0');
  return at;
}

// Not 007, +7 or -0, which may be names, and nothing beyond 64 bits.
[[gnu::always_inline]] inline const char* parse_integer(const char* at, const char* end, int64_t& value) {
  const bool negative = at < end && *at == '-';
  if (negative) ++at;
  uint64_t size;
  const char* stop = parse_digits(at, end, size);
  if (stop == at || stop - at > 19 || size > INT64_MAX) return nullptr;
  if (*at == '0' && (negative || stop - at > 1)) return nullptr;
  value = negative ? 0 - size : size;
  return stop;
}

inline const char* parse_real(const char* at, const char* end, double& value) {
  const auto [stop, error] = std::from_chars(at, end, value);
  return error == std::errc() && stop[-1] != ')' ? stop : nullptr;  // the library also takes nan(1)
}

}  // namespace text
