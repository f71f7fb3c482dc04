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
  // Calls visit(k, rank) for `count` rows from `first` on. The commonest dtypes get loops of their own.
  template <class Visit>
  PS_SHARED void each_rank(Index first, int count, Visit visit) const {
    if (bytes == 8 && kind == Kind::Int) {
      for (int k = 0; k < count; ++k) visit(k, at<uint64_t>(first + k) ^ kMin<int64_t>);
    } else if (bytes == 4 && kind == Kind::Int) {
      for (int k = 0; k < count; ++k) visit(k, uint64_t{at<uint32_t>(first + k) ^ 0x80000000u});
    } else {
      for (int k = 0; k < count; ++k) visit(k, rank(first + k));
    }
  }
  PS_SHARED uint64_t rank(Index row) const {
    uint64_t word = bytes == 8   ? at<uint64_t>(row)
                    : bytes == 4 ? at<uint32_t>(row)
                    : bytes == 2 ? at<uint16_t>(row)
                                 : at<uint8_t>(row);
    int unused = 64 - 8 * bytes;
    return order().rank(word << unused) >> unused;
  }
  template <class RankOf>
  PS_SHARED void store_ranks(Index first, int count, RankOf rank_of) const {
    if (bytes == 8 && kind == Kind::Int) {
      for (int k = 0; k < count; ++k) at<uint64_t>(first + k) = rank_of(k) ^ kMin<int64_t>;
    } else {
      for (int k = 0; k < count; ++k) store(first + k, rank_of(k));
    }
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

// A CPU thread takes this many rows a column at a time, so that what it knows of a column stays in registers.
constexpr int kRowsAtOnce = Warp::kSize == 1 ? 256 : 1;

PS_SHARED int rows_from(Index first, Index rows) {
  return kRowsAtOnce == 1 ? 1 : min<Index>(rows - first, kRowsAtOnce);
}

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
      context, ceil_div(rows, kRowsAtOnce), Extents{}, ExtentsUnion{},
      PS_LAMBDA(Index step) {
        Extents extents;
        Index first = step * kRowsAtOnce;
        PS_UNROLL
        for (int c = 0; c < kFewColumns; ++c) {
          if (c >= columns.count) continue;
          Extent<uint64_t> extent;
          columns.views[c].each_rank(first, rows_from(first, rows), [&](int, uint64_t rank) {
            extent = ExtentUnion{}(extent, Extent<uint64_t>{rank, rank});
          });
          extents.each[c] = extent;
        }
        return extents;
      },
      kRowsAtOnce * columns.count);
}

template <int kCapacity>
std::tuple<Array, Index> pack(Context& context, const Columns<kCapacity>& columns, Index rows, bool narrow) {
  bool is_narrow = narrow && columns.all_bits < 32;
  Array result = context.allocate(is_narrow ? kDType<int32_t> : kDType<int64_t>, rows);
  void* items = result.data;
  int outside = reduce(
      context, ceil_div(rows, kRowsAtOnce), kMaxFields, Min{},
      PS_LAMBDA(Index step) {
        Index first = step * kRowsAtOnce;
        int count = rows_from(first, rows), outside = kMaxFields;
        uint64_t keys[kRowsAtOnce];
        for (int k = 0; k < count; ++k) keys[k] = 0;
        for (int c = 0; c < kCapacity && c < columns.count; ++c) {
          const ColumnView column = columns.views[c];
          uint64_t farthest = 0, mask = column.mask();
          column.each_rank(first, count, [&](int k, uint64_t rank) {
            farthest = max(farthest, rank - column.low);
            keys[k] = keys[k] << (column.bits & 63) | ((rank - column.low) >> column.shift & mask);
          });
          if (farthest > column.last) outside = min(outside, c);
        }
        for (int k = 0; is_narrow && k < count; ++k) static_cast<int32_t*>(items)[first + k] = keys[k];
        for (int k = 0; !is_narrow && k < count; ++k)
          static_cast<uint64_t*>(items)[first + k] = keys[k] ^ columns.sign();
        return outside;
      },
      kRowsAtOnce * columns.count);
  return {result, outside < kMaxFields ? outside : -1};
}

template <int kCapacity>
void unpack(Context& context, const Array& array, const Columns<kCapacity>& columns) {
  const void* items = array.data;
  Index rows = array.size;
  bool is_narrow = array.dtype.bytes == 4;
  require(is_narrow || array.dtype.bytes == 8, "packed keys are int32 or int64");
  for_each(
      context, ceil_div(rows, kRowsAtOnce),
      PS_LAMBDA(Index step) {
        Index first = step * kRowsAtOnce;
        int count = rows_from(first, rows);
        uint64_t keys[kRowsAtOnce];
        for (int k = 0; is_narrow && k < count; ++k) keys[k] = static_cast<const uint32_t*>(items)[first + k];
        for (int k = 0; !is_narrow && k < count; ++k)
          keys[k] = static_cast<const uint64_t*>(items)[first + k] ^ columns.sign();
        for (int c = 0, shift = columns.all_bits; c < kCapacity && c < columns.count; ++c) {
          const ColumnView column = columns.views[c];
          shift -= column.bits;
          uint64_t mask = column.mask();
          column.store_ranks(first, count,
                             [&](int k) { return (keys[k] >> (shift & 63) & mask) + column.low; });
        }
      },
      kRowsAtOnce * columns.count);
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
