// The cells of one column of a block, as numbers or as text in Arrow's layout.
//
// A number is taken only in a spelling that means one thing. On any other, such as 007 or 1,5, the column
// turns to text, and pysetops/io/_cells.py decides what it means or words the error.
#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>
#include <vector>

#include "scanner.hpp"

namespace text {

enum class Kind : char {
  kUnused = '-',
  kInteger = 'i',
  kNumber = 'n',  // integers until a cell is written as a real number
  kReal = 'f',
  kText = 't',
  kVerbatim = 'v',  // text with the blanks at its ends
};

inline bool parse_integer(std::string_view cell, int64_t& value) {
  const bool negative = cell.starts_with('-');
  cell.remove_prefix(negative);
  if (cell.empty() || cell.size() > 19 || (cell[0] == '0' && (negative || cell.size() > 1))) return false;
  uint64_t size = 0;
  for (const char character : cell) {
    const unsigned digit = character - '0';
    if (digit > 9) return false;
    size = 10 * size + digit;
  }
  value = negative ? 0 - size : size;
  return size <= INT64_MAX;
}

inline bool parse_real(std::string_view cell, double& value) {
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && stop == cell.data() + cell.size() && !cell.ends_with(')');  // nan(1)
}

struct Column {
  Kind kind;
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;

  bool holds_text() const { return kind == Kind::kText || kind == Kind::kVerbatim; }

  bool could_hold(const Cell& cell) const {
    double value;
    return kind == Kind::kUnused || holds_text() || parse_real(cell.trimmed(), value);
  }

  // False if the cell needs a wider kind, which the column then has: the block must be read again.
  bool append(const Cell& cell) {
    if (holds_text()) {
      append_text(kind == Kind::kText ? cell.trimmed() : cell.verbatim(), cell.quoted);
      return true;
    }
    const std::string_view number = cell.trimmed();
    if (kind == Kind::kReal ? parse_real(number, reals.emplace_back())
                            : parse_integer(number, integers.emplace_back())) {
      return true;
    }
    const bool is_real = kind == Kind::kNumber && number.find_first_of(".eE") != number.npos;
    kind = is_real ? Kind::kReal : Kind::kText;
    return false;
  }

  void append_text(std::string_view cell, bool quoted) {
    for (size_t quote; quoted && (quote = cell.find('"')) != cell.npos; cell.remove_prefix(quote + 2)) {
      bytes.insert(bytes.end(), cell.begin(), cell.begin() + quote + 1);
    }
    bytes.insert(bytes.end(), cell.begin(), cell.end());
    offsets.push_back(bytes.size());
  }
};

}  // namespace text
