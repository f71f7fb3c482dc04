#include "cpu/text.hpp"

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash/xxhash.h>

#include <string_view>

#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/hash.hpp"

namespace ps {
namespace {

using Item = std::string_view;

// Arrow's view of one item. Up to 12 bytes are held in the view itself, from `prefix` on.
struct View {
  uint32_t size;
  char prefix[4];
  uint32_t buffer, offset;
};

// An item at a random position misses the cache twice: for its offset, and then for its bytes.
constexpr Index kLookAhead = 8, kItemCost = 8;

class Reader {
 public:
  explicit Reader(const Text& text) : arrays_(text) {
    for (const TextArray& array : text) {
      const Array& index = array.index;
      Index needed = index.dtype.bytes == 1 ? array.size * Index{sizeof(View)} : array.size + 1;
      require(!array.buffers.empty() && (!index.present || array.size == 0 || index.size >= needed),
              "malformed strings");
      starts_.push_back(starts_.back() + array.size);
    }
  }

  Index size() const { return starts_.back(); }

  // Empty for a position, or for offsets, out of range.
  Item operator[](Index position) const {
    if (uint64_t(position) >= uint64_t(size())) return {};
    auto [array, i] = find(position);
    if (!array->index.present) return slice(array->buffers[0], i * array->width, array->width);
    if (array->index.dtype.bytes == 1) {
      const View& view = static_cast<const View*>(array->index.data)[i];
      if (view.size <= 12) return {reinterpret_cast<const char*>(&view) + 4, view.size};
      return view.buffer < array->buffers.size() ? slice(array->buffers[view.buffer], view.offset, view.size)
                                                 : Item{};
    }
    auto between = [&](auto* offsets) {
      return slice(array->buffers[0], offsets[i], uint64_t(offsets[i + 1]) - offsets[i]);
    };
    return array->index.dtype.bytes == 4 ? between(static_cast<const int32_t*>(array->index.data))
                                         : between(static_cast<const int64_t*>(array->index.data));
  }

  // Starts the reads for the items that positions[k] will soon ask for.
  void look_ahead(const Index* positions, Index k, Index count) const {
    if (k + 2 * kLookAhead >= count || size() == 0) return;
    auto [array, i] = find(clamp(positions[k + 2 * kLookAhead], 0, size() - 1));
    int bytes = array->index.dtype.bytes == 1 ? sizeof(View) : array->index.dtype.bytes;
    if (array->index.present) prefetch(static_cast<const char*>(array->index.data) + i * bytes);
    Item soon = (*this)[max<Index>(positions[k + kLookAhead], 0)];
    prefetch(soon.data());
    prefetch(soon.data() + soon.size());
  }

 private:
  static Item slice(const Array& buffer, uint64_t begin, uint64_t size) {
    bool fits = begin <= uint64_t(buffer.size) && size <= buffer.size - begin;
    return fits ? Item{static_cast<const char*>(buffer.data) + begin, size} : Item{};
  }

  std::pair<const TextArray*, Index> find(Index position) const {
    Index k = 0;
    for (Index length = arrays_.size(); length > 1; length -= length / 2)
      k += length / 2 & -Index(starts_[k + length / 2] <= position);
    return {&arrays_[k], position - starts_[k]};
  }

  const Text& arrays_;
  std::vector<Index> starts_{0};
};

// The loops here gain nothing from vectors, so they are compiled once rather than per instruction set.
template <class Body>
void for_each_chunk(Context& context, Index size, const Body& body) {
  Chunks chunks(size, kItemCost);
  run_tasks(context, chunks.count, threads_for(context, chunks.count),
            [&](Index chunk, int) { body(chunk * chunks.length, chunks.end(chunk)); });
}

// Seven bytes from `depth` on, and then how many the item has left, up to 8. These order as the items do, and
// items of equal words that are not equal themselves both go on.
uint64_t word_at(Item item, size_t depth) {
  size_t left = item.size() - min(depth, item.size());
  uint64_t word = 0;
  for (size_t k = 0; k < min<size_t>(left, 7); ++k)
    word |= uint64_t(uint8_t(item[depth + k])) << (56 - 8 * k);
  return word | min<size_t>(left, 8);
}

// Sorts positions whose items agree up to `depth`, by seven more bytes at a time.
void sort_ties(const Reader& text, Index* positions, Index size, size_t depth) {
  struct Span {
    Index begin, end;
    size_t depth;
  };
  std::vector<std::pair<uint64_t, Index>> words;
  for (std::vector<Span> spans{{0, size, depth}}; !spans.empty();) {
    Span span = spans.back();
    spans.pop_back();
    words.clear();
    for (Index k = span.begin; k < span.end; ++k) {
      text.look_ahead(positions, k, span.end);
      words.emplace_back(word_at(text[positions[k]], span.depth), positions[k]);
    }
    std::sort(words.begin(), words.end(), [](auto x, auto y) { return x.first < y.first; });
    for (Index k = 0, first = 0; k < Index(words.size()); ++k) {
      positions[span.begin + k] = words[k].second;
      if (k + 1 < Index(words.size()) && words[k + 1].first == words[k].first) continue;
      if (k > first && (words[k].first & 8))
        spans.push_back({span.begin + first, span.begin + k + 1, span.depth + 7});
      first = k + 1;
    }
  }
}

// The same by a radix sort on all threads. Its short ties are then shared among them, and its long ones
// returned.
using Ties = std::vector<std::pair<Index, Index>>;
Ties sort_by_word(Context& context, const Reader& text, Index* positions, Index size, size_t depth) {
  Index long_tie = grain_or(1 << 12);
  Buffer<uint64_t> words = context.make<uint64_t>(size);
  Array order = context.make<Index>(size);
  for_each_chunk(context, size, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      text.look_ahead(positions, k, end);
      words.get()[k] = word_at(text[positions[k]], depth);
      static_cast<Index*>(order.data)[k] = positions[k];
    }
  });
  radix_sort(context, words, order, 0, 64);
  std::copy_n(order.as<Index>(), size, positions);

  Ties short_ties, long_ties;
  for (Index begin = 0, end; begin < size; begin = end) {
    uint64_t word = words.get()[begin];
    end = gallop(begin + 1, size, [&](Index k) { return words.get()[k] == word; });
    if (end - begin > 1 && (word & 8))
      (end - begin > long_tie ? long_ties : short_ties).emplace_back(begin, end);
  }
  Chunks chunks(short_ties.size(), 16 * size / (short_ties.size() + 1) + 1);
  run_tasks(context, chunks.count, threads_for(context, chunks.count), [&](Index chunk, int) {
    for (Index k = chunk * chunks.length; k < chunks.end(chunk); ++k)
      sort_ties(text, positions + short_ties[k].first, short_ties[k].second - short_ties[k].first, depth + 7);
  });
  return long_ties;
}

}  // namespace

Array hash_text(Context& context, const Text& arrays, const Array& earlier_array) {
  Reader text(arrays);
  require(!earlier_array.present || earlier_array.size == text.size(), "the columns differ in size");
  const uint64_t* earlier = earlier_array.as<uint64_t>();
  Buffer<int64_t> hashes = context.make<int64_t>(text.size());
  for_each_chunk(context, text.size(), [&, salt = hash_salt()](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Item item = text[i];
      uint64_t hash = XXH3_64bits_withSeed(item.data(), item.size(), salt);
      hashes.get()[i] = earlier ? mix(earlier[i]) + hash : hash;
    }
  });
  return hashes;
}

bool text_differs(Context& context, const Text& a_arrays, const Text& b_arrays, const Array& position_array) {
  bool is_own = b_arrays.empty();
  Reader a(a_arrays), b(is_own ? a_arrays : b_arrays);
  require(position_array.size == a.size(), "each string needs a position");
  const Index* positions = position_array.as<Index>();
  std::atomic<bool> differs = false;
  for_each_chunk(context, a.size(), [&](Index begin, Index end) {
    // The items that have a position are listed first, since a branch on each would often be mispredicted.
    constexpr Index kAtOnce = 1024;
    Index own[kAtOnce], other[kAtOnce];
    for (; begin < end; begin += kAtOnce) {
      Index count = 0;
      for (Index i = begin; i < min(begin + kAtOnce, end); ++i) {
        own[count] = i;
        other[count] = positions[i];
        count += (positions[i] >= 0) & !(is_own & (positions[i] == i));
      }
      for (Index k = 0; k < count; ++k) {
        b.look_ahead(other, k, count);
        if (a[own[k]] != b[other[k]]) differs = true;
      }
    }
  });
  return differs;
}

Array sort_text(Context& context, const Text& arrays, const Array& given) {
  Reader text(arrays);
  Array result = concatenate(context, given);
  Index* positions = result.as<Index>();
  for (std::vector<std::tuple<Index, Index, size_t>> spans{{0, result.size, 0}}; !spans.empty();) {
    auto [begin, end, depth] = spans.back();
    spans.pop_back();
    for (auto [first, last] : sort_by_word(context, text, positions + begin, end - begin, depth))
      spans.emplace_back(begin + first, begin + last, depth + 7);
  }
  return result;
}

Array locate_text(Context& context, const Text& key_arrays, const Text& sorted_arrays) {
  Reader keys(key_arrays), sorted(sorted_arrays);
  Buffer<Index> positions = context.make<Index>(keys.size());
  for_each_chunk(context, keys.size(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Item key = keys[i];
      Index at = bisect<Index>(0, sorted.size(), [&](Index k) { return sorted[k] < key; });
      positions.get()[i] = at < sorted.size() && sorted[at] == key ? at : -1;
    }
  });
  return positions;
}

std::tuple<Array, Array> take_text(Context& context, const Text& arrays, const Array& position_array) {
  Reader text(arrays);
  const Index* positions = position_array.as<Index>();
  Index count = position_array.size;
  Buffer<Index> offset_buffer = context.make<Index>(count + 1);
  Index* offsets = offset_buffer.get();
  offsets[0] = 0;
  for_each_chunk(context, count, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) offsets[k + 1] = text[positions[k]].size();
  });
  std::partial_sum(offsets, offsets + count + 1, offsets);
  Buffer<uint8_t> bytes = context.make<uint8_t>(offsets[count]);
  for_each_chunk(context, count, [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      text.look_ahead(positions, k, end);
      text[positions[k]].copy(reinterpret_cast<char*>(bytes.get()) + offsets[k], offsets[k + 1] - offsets[k]);
    }
  });
  return {offset_buffer, bytes};
}

}  // namespace ps
