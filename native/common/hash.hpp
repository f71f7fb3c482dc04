// Hashing words, for tables and for rows of keys.
#pragma once

#include <random>

#include "common/portable.hpp"

namespace ps {

// No result depends on the salt. It differs in each process, so no input can be chosen to collide.
inline uint64_t hash_salt() {
  static const uint64_t salt = uint64_t{std::random_device{}()} << 32 | std::random_device{}();
  return salt;
}

// For a table: the high bits depend on all bits of `x`.
PS_SHARED uint64_t mix_high(uint64_t x) {
  x *= 0x9e3779b97f4a7c15;
  return (x ^ x >> 32) * 0xd6e8feb86659fd93;
}

// The finaliser of MurmurHash3, after which every bit depends on all bits of `x`.
PS_SHARED uint64_t mix(uint64_t x) {
  x = (x ^ x >> 33) * 0xff51afd7ed558ccd;
  x = (x ^ x >> 33) * 0xc4ceb9fe1a85ec53;
  return x ^ x >> 33;
}

// A number below `bound`, from the high bits of a hash.
PS_SHARED uint64_t scale_to(uint64_t hash, uint64_t bound) {
  return PS_GPU_ELSE(__umul64hi(hash, bound), uint64_t((unsigned __int128)hash * bound >> 64));
}

}  // namespace ps
