// Membership among keys in no order: by a scan where they are few, by a flag per value where their range is
// narrow, else by a hash table.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/hash.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

// Open addressing, at most half full. A slot holds a code, or `vacant`, which is known to be a member.
template <class Word>
struct HashSet {
  Word* slots;
  Word vacant;
  uint64_t mask, salt;

  PS_SHARED uint64_t home(Word code) const { return mix_high(uint64_t(code) ^ salt) >> 20 & mask; }
  PS_SHARED void insert(Word code) const {
    for (uint64_t at = home(code); code != vacant; at = (at + 1) & mask) {
      Word seen = atomic_load(slots + at);
      if (seen == vacant) seen = compare_and_swap(slots + at, vacant, code);
      if (seen == vacant || seen == code) return;
    }
  }
  PS_SHARED bool has(Word code) const {
    uint64_t at = home(code);
    while (slots[at] != code && slots[at] != vacant) at = (at + 1) & mask;
    return slots[at] == code;
  }
};

constexpr Index kLookAhead = 16;
// A thread makes this many comparisons in the time that it takes to set up a table.
constexpr Index kLongestScan = Warp::kSize == 1 ? 1024 : 64;

template <class Word>
Array scan(Context& context, Keys<Word> keys, Keys<Word> members) {
  Buffer<bool> result = context.make<bool>(keys.size);
  bool* is_member = result.get();
  for_each_warp(
      context, keys.size,
      PS_LAMBDA(Index i, Warp warp) {
        Word key = keys[i], found = 0;
        for (int k = warp.lane; k < members.size; k += Warp::kSize) found |= members[k] == key;
        bool any = warp.ballot(found);
        if (warp.lane == 0) is_member[i] = any && !keys.order.is_missing(key);
      },
      /*cost=*/1);
  return result;
}

template <class Word>
Array look_up_in_table(Context& context, Keys<Word> keys, Keys<Word> members, Word some_member) {
  Index size = std::bit_ceil(uint64_t(2 * members.size));
  Buffer<Word> slots = tabulate<Word>(context, size, PS_LAMBDA(Index) { return some_member; });
  HashSet<Word> table{slots.get(), some_member, uint64_t(size - 1), hash_salt()};
  for_each(
      context, members.size, PS_LAMBDA(Index i) {
        prefetch(table.slots + table.home(members[min(i + kLookAhead, members.size - 1)]));
        table.insert(members[i]);
      });
  return tabulate<bool>(
      context, keys.size, PS_LAMBDA(Index i) {
        prefetch(table.slots + table.home(keys[min(i + kLookAhead, keys.size - 1)]));
        return table.has(keys[i]) && !keys.order.is_missing(keys[i]);
      });
}

template <class Word>
Array look_up(Context& context, Keys<Word> keys, const Array& member_array) {
  using Unsigned = std::make_unsigned_t<Word>;
  auto members = Keys<Word>::of(member_array);
  if (members.size == 0) return zeros<bool>(context, keys.size);
  Index turns = keys.size * Warp::kSize / parallelism(context) + 1;
  if (ceil_div(members.size, Warp::kSize) <= grain_or(kLongestScan) / turns)
    return scan(context, keys, members);
  Extent<uint64_t> ranks = rank_extent(context, member_array);
  Unsigned last = ranks.high - ranks.low;
  if constexpr (sizeof(Word) >= 4) {
    if (last / 8 > uint64_t(2 * members.size + keys.size / 8))
      return look_up_in_table(context, keys, members, Word(Word(ranks.low) ^ kMin<Word>));
  }
  // One flag more, never set, for all keys outside the range.
  Buffer<bool> table = zeros<bool>(context, Index(last) + 2);
  bool* flags = table.get();
  for_each(
      context, members.size, PS_LAMBDA(Index i) {
        Unsigned at = members.order.rank(members.bits[i]) - ranks.low;
        if (at <= last && !members.order.is_missing(members[i])) atomic_store(flags + at, true);
      });
  return tabulate<bool>(
      context, keys.size, PS_LAMBDA(Index i) {
        return flags[min<uint64_t>(Unsigned(keys.order.rank(keys.bits[i]) - ranks.low), uint64_t{last} + 1)];
      });
}

}  // namespace

Array contains(Context& context, const Array& keys, const Array& members) {
  require(keys.dtype == members.dtype, "the keys differ in type");
  return with_word(keys, [&]<class Word>(Word) { return look_up(context, Keys<Word>::of(keys), members); });
}

}  // namespace ps
