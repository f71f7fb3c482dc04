// For a join: where each key of one list has its copies in another.
#include "backend.hpp"
#include "common/arrays/arrays.hpp"
#include "common/sets/sets.hpp"

namespace ps {
namespace {

template <class Word>
std::tuple<Array, Array> ranges_of(Context& context, Keys<Word> a, Keys<Word> b) {
  Buffer<Index> bound_buffer = context.make<Index>(2 * a.size), run_buffer = context.make<Index>(a.size);
  Index *bounds = bound_buffer.get(), *runs = run_buffer.get();
  for_each_run(
      context, a.size, PS_LAMBDA(Index begin, Index end) {
        for (Index i = begin, low = 0, high = 0; i < end; ++i) {
          Word key = a[i];
          if (i == begin || key != a[i - 1]) {
            auto is_less = [&](Index j) { return b[j] < key; };
            low = i == begin ? bisect<Index>(0, b.size, is_less) : gallop(high, b.size, is_less);
            high = gallop(low, b.size, [&](Index j) { return b[j] == key; });
          }
          bounds[2 * i] = low;
          bounds[2 * i + 1] = high;
          runs[i] = low < high && !a.order.is_missing(key) ? 2 * i : -1;
        }
      });

  return {bound_buffer, run_buffer};
}

}  // namespace

std::tuple<Array, Array> equal_ranges(Context& context, const Array& a, const Array& b, bool descending,
                                      bool assume_sorted) {
  require(a.dtype == b.dtype, "the keys differ in type");
  for (const Array* keys : {&a, &b}) {
    if (!assume_sorted && is_sorted_until(context, *keys, {}, descending) < keys->size) throw UnsortedError();
  }
  return with_word(a, [&]<class Word>(Word) {
    return ranges_of(context, Keys<Word>::of(a, descending), Keys<Word>::of(b, descending));
  });
}

}  // namespace ps
