// The core of a join in any order. Dense keys index a table directly, and each back end hashes the others.
#include "common/arrays/arrays.hpp"
#include "common/sets/position_table.hpp"

namespace ps {
namespace {

// A CPU reads a larger table more slowly than it partitions the keys.
constexpr uint64_t kMaxSlots = Warp::kSize == 1 ? 1 << 21 : kMax<uint64_t>;

// A slot for each offset up to `last`, and one that stays empty for all beyond. Positions are stored
// inverted, so that zeroed memory is an empty table, and an atomic maximum lowers them.
struct DirectTable {
  uint32_t* slots;
  uint64_t last;

  PS_SHARED bool insert(uint64_t offset, Index position) const {
    return atomic_load(slots + offset) || compare_and_swap(slots + offset, 0u, ~uint32_t(position));
  }
  PS_SHARED void lower(uint64_t offset, Index position) const {
    atomic_max(slots + offset, atomic_load(slots + offset), ~uint32_t(position));
  }
  PS_SHARED Index find(uint64_t offset) const {
    uint32_t slot = slots[min(offset, last + 1)];
    return Index{~slot} | -Index(slot == 0);
  }
};

}  // namespace

Found find_first(Context& context, const Array& keys, const Array& among, const Array& valid,
                 const Array& among_valid) {
  require(keys.dtype == among.dtype, "the keys differ in type");
  require(
      (!valid.present || valid.size == keys.size) && (!among_valid.present || among_valid.size == among.size),
      "a mask differs in size");
  JoinSide key_side{keys, valid.as<bool>()}, among_side{among, among_valid.as<bool>()};
  Extent<uint64_t> ranks = among.size ? rank_extent(context, among) : Extent<uint64_t>{0, 0};
  uint64_t last = ranks.high - ranks.low;
  if (last > min<uint64_t>(4 * among.size + keys.size / 2 + 256, kMaxSlots) || among.size >= kMax<uint32_t>)
    return find_by_hash(context, key_side, among_side, ranks);
  Buffer<uint32_t> slots = zeros<uint32_t>(context, last + 2);
  return with_word(keys, [&]<class Word>(Word) {
    return find_in_table<Word>(context, DirectTable{slots.get(), last}, key_side, among_side, ranks);
  });
}

}  // namespace ps
