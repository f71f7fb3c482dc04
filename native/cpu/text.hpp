// Strings and bytes, read where Arrow has them. They compare byte by byte, which for UTF-8 is by code point.
#pragma once

#include <tuple>
#include <vector>

#include "common/array.hpp"

namespace ps {

// One Arrow array. `index` has int32 or int64 offsets into the one buffer; or 16 bytes an item, for Arrow's
// views; or is absent, if each item takes `width` bytes.
struct TextArray {
  Index size;
  Array index;
  Index width;
  std::vector<Array> buffers;
};

// Several arrays, as if they were joined end to end.
using Text = std::vector<TextArray>;

// An int64 hash of each item, and of its `earlier` hash, if present.
Array hash_text(Context&, const Text&, const Array& earlier);
// Whether any item i of `a` differs from item positions[i] of `b`. Without `b`, the positions are in `a`
// itself. Position -1 is passed over.
bool text_differs(Context&, const Text& a, const Text& b, const Array& positions);
// The `positions` of distinct items, in the order of those items.
Array sort_text(Context&, const Text&, const Array& positions);
// The first position of each of `keys` in `sorted`, or -1.
Array locate_text(Context&, const Text& keys, const Text& sorted);
// The int64 offsets and the bytes of the items at `positions`. Position -1 gives an empty item.
std::tuple<Array, Array> take_text(Context&, const Text&, const Array& positions);

}  // namespace ps
