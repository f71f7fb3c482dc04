// Looking keys up in a table of their first positions, which many threads fill at once. A key is given as its
// offset: its rank less the least rank in the table. A table has:
//
//   insert(offset, position)   true if the key was there already, with whichever position came first in time
//   lower(offset, position)    keeps the smaller of that and the key's position
//   find(offset)               the position, or -1
#pragma once

#include "backend.hpp"
#include "common/sets/sets.hpp"

namespace ps {

// One side of a join. A key whose `valid` is false equals no other, like NaN.
struct JoinSide {
  const Array& keys;
  const bool* valid;
};

// Per back end: find_first, for keys that are too far apart to index a table. `ranks` are those of `among`.
Found find_by_hash(Context&, JoinSide keys, JoinSide among, Extent<uint64_t> ranks);

template <class Word>
struct Offsets {
  Keys<Word> keys;
  const bool* valid;
  uint64_t low;

  Offsets(JoinSide side, uint64_t low) : keys(Keys<Word>::of(side.keys)), valid(side.valid), low(low) {}
  PS_SHARED uint64_t operator[](Index i) const { return uint64_t{keys.order.rank(keys.bits[i])} - low; }
  PS_SHARED bool has_key(Index i) const { return (!valid || valid[i]) && !keys.order.is_missing(keys[i]); }
};

// With `or_own`, a key that is not found gives its own position.
template <class Word, class Table>
Array look_up(Context& context, Table table, Offsets<Word> side, bool or_own) {
  return tabulate<Index>(
      context, side.keys.size, PS_LAMBDA(Index i) {
        Index position = table.find(side[i]) | -Index(!side.has_key(i));
        return or_own && position < 0 ? i : position;
      });
}

template <class Word, class Table>
Found find_in_table(Context& context, Table table, JoinSide key_side, JoinSide among_side,
                    Extent<uint64_t> ranks) {
  Offsets<Word> keys(key_side, ranks.low), among(among_side, ranks.low);
  // An offset is beyond this only if another thread has changed the keys.
  uint64_t last = ranks.high - ranks.low;
  bool repeats = reduce(
      context, among.keys.size, 0, Max{},
      PS_LAMBDA(Index j)->int {
        uint64_t offset = among[j];
        return among.has_key(j) && offset <= last && table.insert(offset, j);
      },
      /*cost=*/2);
  if (!repeats) return {look_up(context, table, keys, false), {}};
  for_each(
      context, among.keys.size, PS_LAMBDA(Index j) {
        uint64_t offset = among[j];
        if (among.has_key(j) && offset <= last) table.lower(offset, j);
      });
  return {look_up(context, table, keys, false), look_up(context, table, among, true)};
}

}  // namespace ps
