// What inputs are checked with: the order of keys, and the range of keys and ids.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/keys.hpp"

namespace ps {
namespace {

template <class Word>
Index first_fall(Context& context, Keys<Word> keys, const Index* offsets, Index rows) {
  if (keys.size < 2) return keys.size;
  // The common answer is "none", which a loop without branches finds at the speed of memory.
  if (!offsets && !reduce(
                      context, keys.size - 1, Word{0}, Max{},
                      PS_LAMBDA(Index i)->Word { return keys[i] > keys[i + 1]; })) {
    return keys.size;
  }
  return reduce(
      context, keys.size, keys.size, Min{}, PS_LAMBDA(Index i)->Index {
        if (!keys.falls_at(i)) return keys.size;
        return offsets && offsets[bisect<Index>(0, rows, [&](Index row) { return offsets[row] < i; })] == i
                   ? keys.size
                   : i;
      });
}

template <class Word>
Sortedness sortedness_of(Context& context, Keys<Word> keys) {
  Word worst = reduce(
      context, max<Index>(keys.size - 1, 0), Word{0}, Max{},
      PS_LAMBDA(Index i)->Word { return (keys[i] > keys[i + 1]) + (keys[i] >= keys[i + 1]); });
  return Sortedness(int(Sortedness::Strict) - worst);
}

template <class Id>
Extent<Id> extent_of(Context& context, const Id* src, const Id* dst, Index size) {
  return reduce(
      context, size, Extent<Id>{}, ExtentUnion{},
      PS_LAMBDA(Index i) { return Extent<Id>{min(src[i], dst[i]), max(src[i], dst[i])}; });
}

template <class Word>
Extent<uint64_t> ranks_of(Context& context, Keys<Word> keys) {
  using Unsigned = std::make_unsigned_t<Word>;
  auto ranks = reduce(
      context, keys.size, Extent<Unsigned>{}, ExtentUnion{}, PS_LAMBDA(Index i) {
        Unsigned rank = keys.order.rank(keys.bits[i]);
        return Extent<Unsigned>{rank, rank};
      });
  return {ranks.low, ranks.high};
}

}  // namespace

Sortedness sortedness(Context& context, const Array& keys, bool descending) {
  // A GPU reads millions of keys in the time that a glance at the first few takes.
  constexpr Index kGlance = 64, kMinGlanced = Warp::kSize == 1 ? 1 << 10 : 1 << 23;
  return with_word(keys, [&]<class Word>(Word) {
    auto all = Keys<Word>::of(keys, descending);
    bool falls =
        all.size > kMinGlanced && sortedness_of(context, all.slice(0, kGlance)) == Sortedness::Unsorted;
    return falls ? Sortedness::Unsorted : sortedness_of(context, all);
  });
}

Extent<uint64_t> rank_extent(Context& context, const Array& keys) {
  if (keys.size == 0) return {};
  return with_word(keys, [&]<class Word>(Word) { return ranks_of(context, Keys<Word>::of(keys)); });
}

Index is_sorted_until(Context& context, const Array& keys, const Array& offsets, bool descending) {
  return with_word(keys, [&]<class Word>(Word) {
    return first_fall(context, Keys<Word>::of(keys, descending), offsets.as<Index>(), offsets.size - 1);
  });
}

std::tuple<Index, Index> id_range(Context& context, const Array& src, const Array& more) {
  const Array& dst = more.present ? more : src;
  require(src.size == dst.size, "the id arrays differ in size");
  auto range = [&]<class Id>(Id) {
    Extent<Id> extent = extent_of(context, src.as<Id>(), dst.as<Id>(), src.size);
    return std::tuple<Index, Index>(extent.low, extent.high);
  };
  return src.dtype.bytes == 4 ? range(int32_t{}) : range(int64_t{});
}

}  // namespace ps
