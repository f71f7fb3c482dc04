#include "common/arrays/rows.hpp"

#include "backend.hpp"
#include "common/hash.hpp"
#include "common/keys.hpp"

namespace ps {
namespace {

// A column of any dtype. Its keys are moved to the high end of 64 bits, where one KeyOrder serves all widths.
struct ColumnView {
  char* items;
  Index stride;
  uint64_t low, last;
  uint8_t bytes, shift, bits;
  Kind kind;

  static ColumnView of(const Field& field, Index rows) {
    const auto& [items, width] = field.matrix;
    require(width > 0 && items.size == rows * width && field.column >= 0 && field.column < width,
            "the columns differ in size");
    require(items.dtype.kind != Kind::Complex && field.shift >= 0 && field.shift < 64 && field.bits >= 0,
            "unsupported field");
    int bytes = items.dtype.bytes;
    return {static_cast<char*>(items.data) + field.column * bytes,
            width * bytes,
            field.low,
            field.last,
            uint8_t(bytes),
            uint8_t(field.shift),
            uint8_t(field.bits),
            items.dtype.kind};
  }

  PS_SHARED KeyOrder<int64_t> order() const {
    KeyOrder<int64_t> order;
    if (kind == Kind::Float)
      order.infinity = int64_t{bytes == 8 ? 0x7ff0 : bytes == 4 ? 0x7f80 : 0x7c00} << 48;
    order.flip = kind == Kind::UInt ? kMin<int64_t> : 0;
    order.shift = kind == Kind::Time;
    return order;
  }
  template <class Word>
  PS_SHARED Word& at(Index row) const {
    return *reinterpret_cast<Word*>(items + row * stride);
  }
  PS_SHARED uint64_t rank(Index row) const {
    if (bytes == 8 && kind == Kind::Int) return at<uint64_t>(row) ^ kMin<int64_t>;
    uint64_t word = bytes == 8   ? at<uint64_t>(row)
                    : bytes == 4 ? at<uint32_t>(row)
                    : bytes == 2 ? at<uint16_t>(row)
                                 : at<uint8_t>(row);
    int unused = 64 - 8 * bytes;
    return order().rank(word << unused) >> unused;
  }
  PS_SHARED void store(Index row, uint64_t rank) const {
    int unused = 64 - 8 * bytes;
    uint64_t word = uint64_t(order().decode(rank << unused ^ kMin<int64_t>)) >> unused;
    if (bytes == 8) at<uint64_t>(row) = word;
    if (bytes == 4) at<uint32_t>(row) = word;
    if (bytes == 2) at<uint16_t>(row) = word;
    if (bytes == 1) at<uint8_t>(row) = word;
  }
  PS_SHARED uint64_t mask() const { return bits ? kMax<uint64_t> >> (64 - bits) : 0; }
};

template <int kCapacity>
struct Columns {
  ColumnView views[kCapacity];
  int count = 0, all_bits = 0;

  Columns(const Field* fields, int size, Index rows) : count(size) {
    for (int k = 0; k < count; ++k) {
      views[k] = ColumnView::of(fields[k], rows);
      all_bits += fields[k].bits;
    }
  }
  // Keys of all 64 bits have the highest flipped, so that they order as signed integers.
  PS_SHARED uint64_t sign() const { return all_bits == 64 ? kMin<int64_t> : 0; }
};

// Most keys have few columns. Those are held in registers, by a loop that the compiler unrolls.
constexpr int kFewColumns = 4;

template <class Body>
auto with_columns(const std::vector<Field>& fields, Index rows, Body body) {
  require(fields.size() <= kMaxFields, "too many fields for one key");
  auto checked = [&](auto columns) {
    require(columns.all_bits <= 64, "the fields do not fit one key");
    return body(columns);
  };
  return fields.size() <= kFewColumns ? checked(Columns<kFewColumns>(fields.data(), fields.size(), rows))
                                      : checked(Columns<kMaxFields>(fields.data(), fields.size(), rows));
}

struct Extents {
  Extent<uint64_t> each[kFewColumns];
};
struct ExtentsUnion {
  PS_SHARED Extents operator()(Extents x, const Extents& y) const {
    PS_UNROLL
    for (int k = 0; k < kFewColumns; ++k) x.each[k] = ExtentUnion{}(x.each[k], y.each[k]);
    return x;
  }
};

Extents extents_of(Context& context, Columns<kFewColumns> columns, Index rows) {
  return reduce(
      context, rows, Extents{}, ExtentsUnion{},
      PS_LAMBDA(Index i) {
        Extents extents;
        PS_UNROLL
        for (int k = 0; k < kFewColumns; ++k) {
          if (k < columns.count) extents.each[k].low = extents.each[k].high = columns.views[k].rank(i);
        }
        return extents;
      },
      columns.count);
}

template <int kCapacity>
std::tuple<Array, Index> pack(Context& context, const Columns<kCapacity>& columns, Index rows, bool narrow) {
  bool is_narrow = narrow && columns.all_bits < 32;
  Array result = context.allocate(is_narrow ? kDType<int32_t> : kDType<int64_t>, rows);
  void* keys = result.data;
  int outside = reduce(
      context, rows, kMaxFields, Min{},
      PS_LAMBDA(Index i) {
        uint64_t key = 0;
        int outside = kMaxFields;
        for (int k = 0; k < kCapacity && k < columns.count; ++k) {
          const ColumnView& column = columns.views[k];
          uint64_t offset = column.rank(i) - column.low;
          if (offset > column.last) outside = min(outside, k);
          key = key << (column.bits & 63) | (offset >> column.shift & column.mask());
        }
        if (is_narrow) static_cast<int32_t*>(keys)[i] = key;
        if (!is_narrow) static_cast<uint64_t*>(keys)[i] = key ^ columns.sign();
        return outside;
      },
      columns.count);
  return {result, outside < kMaxFields ? outside : -1};
}

template <int kCapacity>
void unpack(Context& context, const Array& array, const Columns<kCapacity>& columns) {
  const void* keys = array.data;
  bool is_narrow = array.dtype.bytes == 4;
  require(is_narrow || array.dtype.bytes == 8, "packed keys are int32 or int64");
  for_each(
      context, array.size,
      PS_LAMBDA(Index i) {
        uint64_t key = is_narrow ? static_cast<const uint32_t*>(keys)[i]
                                 : static_cast<const uint64_t*>(keys)[i] ^ columns.sign();
        for (int k = 0, shift = columns.all_bits; k < kCapacity && k < columns.count; ++k) {
          const ColumnView& column = columns.views[k];
          shift -= column.bits;
          column.store(i, (key >> (shift & 63) & column.mask()) + column.low);
        }
      },
      columns.count);
}

template <class Word>
Array hash_matrix(Context& context, const Matrix& matrix, const uint64_t* earlier, Index side) {
  auto keys = Keys<Word>::of(matrix.items);
  Index width = matrix.width;
  uint64_t salt = hash_salt();
  return tabulate<int64_t>(
      context, matrix.rows(), PS_LAMBDA(Index i) {
        uint64_t hash = earlier ? earlier[i] : salt;
        for (Index k = i * width; k < (i + 1) * width; ++k) {
          Word code = keys[k];
          hash = mix(hash + (keys.order.is_missing(code) ? (2 * i + side) ^ salt : code));
        }
        return hash;
      });
}

template <class Word>
bool any_row_differs(Context& context, const Matrix& left, const Matrix& right, const Index* positions) {
  constexpr Index kLookAhead = 16;
  auto a = Keys<Word>::of(left.items), b = Keys<Word>::of(right.items);
  Index width = left.width, rows = left.rows();
  uint64_t b_rows = right.rows();
  bool is_same = left.items.data == right.items.data;
  if (b_rows == 0) return false;
  return reduce(
      context, rows, 0, Max{},
      PS_LAMBDA(Index i)->int {
        if (Warp::kSize == 1)
          prefetch(b.bits + max<Index>(positions[min(i + kLookAhead, rows - 1)], 0) * width);
        uint64_t position = positions[i];
        bool counts = (position < b_rows) & !(is_same & (position == uint64_t(i))), differs = false;
        if (Warp::kSize > 1 && !counts) return 0;
        Index j = position & -uint64_t(counts);
        for (Index k = 0; k < width; ++k) {
          Word code = a[i * width + k];
          differs |= (code != b[j * width + k]) | a.order.is_missing(code);
        }
        return counts & differs;
      },
      /*cost=*/2 + width);
}

}  // namespace

std::vector<std::tuple<uint64_t, uint64_t>> column_extents(Context& context,
                                                           const std::vector<Field>& fields) {
  std::vector<std::tuple<uint64_t, uint64_t>> found;
  for (size_t first = 0; first < fields.size(); first += kFewColumns) {
    int count = min<size_t>(kFewColumns, fields.size() - first);
    Index rows = fields[first].matrix.rows();
    Extents extents = extents_of(context, {fields.data() + first, count, rows}, rows);
    for (int k = 0; k < count; ++k) found.emplace_back(extents.each[k].low, extents.each[k].high);
  }
  return found;
}

std::tuple<Array, Index> pack_rows(Context& context, const std::vector<Field>& fields, bool narrow) {
  require(!fields.empty(), "a key needs a field");
  Index rows = fields[0].matrix.rows();
  return with_columns(fields, rows,
                      [&](const auto& columns) { return pack(context, columns, rows, narrow); });
}

void unpack_rows(Context& context, const Array& keys, const std::vector<Field>& fields) {
  with_columns(fields, keys.size, [&](const auto& columns) { unpack(context, keys, columns); });
}

Array hash_rows(Context& context, const Matrix& matrix, const Array& earlier, Index side) {
  require(!earlier.present || earlier.size == matrix.rows(), "the columns differ in size");
  return with_word(matrix.items, [&]<class Word>(Word) {
    return hash_matrix<Word>(context, matrix, earlier.as<uint64_t>(), side);
  });
}

bool rows_differ(Context& context, const Matrix& a, const Matrix& b, const Array& positions) {
  require(a.items.dtype == b.items.dtype && a.width == b.width && positions.size == a.rows(),
          "the rows differ in type or size");
  return with_word(
      a.items, [&]<class Word>(Word) { return any_row_differs<Word>(context, a, b, positions.as<Index>()); });
}

}  // namespace ps
