// The core of a join in any order: a table of one side's keys, in which each key of the other side is looked
// up.
//
// Dense keys index the table directly, and others are hashed. A look-up is one read at a random address, so
// the speed is that at which memory serves such reads. A CPU thread prefetches them, to have many under way.
#include "common/arrays/arrays.hpp"
#include "common/sets/position_tables.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

constexpr Index kLookAhead = 24;
// A table of up to this size stays in a CPU's second-level cache, so it can afford to be emptier.
constexpr Index kCachedBytes = 1 << 19;

template <class Word>
struct Side {
  Keys<Word> keys;
  const bool* valid;
  uint64_t low;

  PS_SHARED uint64_t offset(Index i) const { return uint64_t{keys.order.rank(keys.bits[i])} - low; }
  PS_SHARED bool has_key(Index i) const { return (!valid || valid[i]) && !keys.order.is_missing(keys[i]); }

  template <class Table>
  PS_SHARED void look_ahead(const Table& table, Index i) const {
    if (Warp::kSize == 1) prefetch(table.address(offset(min(i + kLookAhead, keys.size - 1))));
  }
};

// With `or_own`, a key that is not found gives its own position.
template <class Word, class Table>
Array look_up(Context& context, Table table, Side<Word> side, bool or_own) {
  Buffer<Index> result = context.make<Index>(side.keys.size);
  Index* positions = result.get();
  for_each(
      context, side.keys.size,
      PS_LAMBDA(Index i) {
        side.look_ahead(table, i);
        Index position = table.find(side.offset(i)) | -Index(!side.has_key(i));
        positions[i] = or_own && position < 0 ? i : position;
      },
      /*cost=*/4);
  return result;
}

template <class Word, class Table>
Found find_with(Context& context, Table table, Side<Word> keys, Side<Word> among, uint64_t last) {
  // An offset is beyond `last` only if another thread has changed the keys.
  bool repeats = reduce(
      context, among.keys.size, 0, Max{},
      PS_LAMBDA(Index j)->int {
        among.look_ahead(table, j);
        uint64_t offset = among.offset(j);
        return among.has_key(j) && offset <= last && table.insert(offset, j);
      },
      /*cost=*/4);
  if (!repeats) return {look_up(context, table, keys, false), {}};
  for_each(
      context, among.keys.size,
      PS_LAMBDA(Index j) {
        among.look_ahead(table, j);
        uint64_t offset = among.offset(j);
        if (among.has_key(j) && offset <= last) table.lower(offset, j);
      },
      /*cost=*/4);
  return {look_up(context, table, keys, false), look_up(context, table, among, true)};
}

template <class Word, class Slots>
Found find_by_hash(Context& context, Slots slots, Side<Word> keys, Side<Word> among, uint64_t last) {
  using Bucket = typename Slots::Bucket;
  Index half_full = ceil_div(2 * among.keys.size, Slots::kSlots) + 1;
  Index count = clamp(grain_or(kCachedBytes) / kBucketBytes, half_full, 2 * half_full);
  Buffer<uint8_t> memory = zeros<uint8_t>(context, (count + 2) * kBucketBytes);
  auto* buckets = reinterpret_cast<Bucket*>(ceil_div(uintptr_t(memory.data), kBucketBytes) * kBucketBytes);
  return find_with(context, HashTable<Slots>{slots, buckets, uint64_t(count), hash_salt()}, keys, among,
                   last);
}

template <class Word>
Array widened(Context& context, Keys<Word> keys) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  return tabulate<double>(
      context, keys.size,
      PS_LAMBDA(Index i) { return keys.order.is_missing(keys[i]) ? kNan : double(keys[i]); });
}

template <class Word>
Found find_words(Context& context, const Array& key_array, const Array& among_array, const bool* valid,
                 const bool* among_valid) {
  Extent<uint64_t> ranks = among_array.size ? rank_extent(context, among_array) : Extent<uint64_t>{0, 0};
  Side<Word> keys{Keys<Word>::of(key_array), valid, ranks.low};
  Side<Word> among{Keys<Word>::of(among_array), among_valid, ranks.low};
  uint64_t last = ranks.high - ranks.low;
  bool is_dense = last <= uint64_t(4 * among_array.size + key_array.size / 2 + 256) || sizeof(Word) < 4;
  if (is_dense && among_array.size < kMax<uint32_t>) {
    Buffer<uint32_t> slots = zeros<uint32_t>(context, last + 2);
    return find_with(context, DirectTable{slots.get(), last}, keys, among, last);
  }
  // The hash tables are compiled only for the widths that need them, so billions of narrow keys are widened.
  int position_bits = bit_width(among_array.size);
  if constexpr (sizeof(Word) >= 4) {
    if (bit_width(last) + position_bits <= 62)
      return find_by_hash(context, PackedSlots{position_bits, last}, keys, among, last);
  }
  if constexpr (sizeof(Word) == 8) {
    return find_by_hash(context, WideSlots{}, keys, among, last);
  } else {
    return find_words<int64_t>(context, widened(context, keys.keys), widened(context, among.keys), valid,
                               among_valid);
  }
}

}  // namespace

Found find_first(Context& context, const Array& keys, const Array& among, const Array& valid,
                 const Array& among_valid) {
  require(keys.dtype == among.dtype, "the keys differ in type");
  require(
      (!valid.present || valid.size == keys.size) && (!among_valid.present || among_valid.size == among.size),
      "a mask differs in size");
  return with_word(keys, [&]<class Word>(Word) {
    return find_words<Word>(context, keys, among, valid.as<bool>(), among_valid.as<bool>());
  });
}

}  // namespace ps
