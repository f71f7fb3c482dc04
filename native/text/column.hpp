// The cells of one column of a block, as numbers or as text in Arrow's layout.
//
// A number is taken only in a spelling that means one thing. On any other, such as 007 or 1,5, the column
// turns to text, and pysetops/io/_cells.py decides what it means or words the error.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "numbers.hpp"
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

struct Column {
  Kind kind;
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;

  bool holds_text() const { return kind == Kind::kText || kind == Kind::kVerbatim; }

  bool could_hold(const Cell& cell) const {
    if (kind == Kind::kUnused || holds_text()) return true;
    const std::string_view number = cell.trimmed();
    const char* end = number.data() + number.size();
    double value;
    return !number.empty() && parse_real(number.data(), end, value) == end;
  }

  // Appends the number that starts at `at`, and returns where it ends, or null if there is none.
  [[gnu::always_inline]] const char* append_number(const char* at, const char* end) {
    if (kind == Kind::kReal) return parse_real(at, end, reals.emplace_back());
    return parse_integer(at, end, integers.emplace_back());
  }

  void truncate(size_t rows) {
    integers.resize(std::min(integers.size(), rows));
    reals.resize(std::min(reals.size(), rows));
    offsets.resize(std::min(offsets.size(), rows + 1));
    bytes.resize(offsets.back());
  }

  // False if the cell needs a wider kind, which the column then has: the block must be read again.
  bool append(const Cell& cell) {
    if (holds_text()) {
      append_text(kind == Kind::kText ? cell.trimmed() : cell.verbatim(), cell.quoted);
      return true;
    }
    const std::string_view number = cell.trimmed();
    const char* end = number.data() + number.size();
    if (!number.empty() && append_number(number.data(), end) == end) return true;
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
