// Cuts a block of text into rows of cells, without copying it.
//
// A line ends in LF, CR LF or CR. Two delimiters are special: ' ' is any run of spaces and tabs, and '\n'
// makes the whole line one cell. Quotes count only around a whole cell, as in RFC 4180; any other quote is
// an ordinary character, so that an inch mark cannot swallow the rows after it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace text {

struct Cell {
  const char* begin = nullptr;
  const char* end = nullptr;
  bool quoted = false;  // if so, the range is inside the quotes, and "" stands for "

  std::string_view verbatim() const { return {begin, static_cast<size_t>(end - begin)}; }

  std::string_view trimmed() const {
    const char* first = begin;
    const char* last = end;
    while (first < last && (*first == ' ' || *first == '\t')) ++first;
    while (first < last && (last[-1] == ' ' || last[-1] == '\t')) --last;
    return {first, static_cast<size_t>(last - first)};
  }
};

class Scanner {
 public:
  Scanner(std::string_view block, char delimiter)
      : begin_(block.data()), at_(begin_), end_(begin_ + block.size()), delimiter_(delimiter) {}

  bool done() const { return at_ == end_; }
  size_t consumed() const { return at_ - begin_; }
  int32_t line() const { return line_; }

  // The next line's first character that is not blank, or '\n' if it has none.
  char peek() const {
    const char* first = skip_blanks(at_);
    return first < end_ ? *first : '\n';
  }

  // Calls visit(position, cell) for each cell of the next row, and returns how many there are. If the block
  // ends inside a quoted cell, it consumes nothing and returns -1.
  template <class Visit>
  int64_t read_row(bool may_span_lines, Visit visit) {
    may_span_lines = may_span_lines && delimiter_ != ' ' && delimiter_ != '\n';
    const char* at = at_;
    int32_t inner_lines = 0;
    int64_t count = 0;
    while (true) {
      const char* first = skip_blanks(at);
      if (delimiter_ == ' ' && ends_line(at = first)) break;
      Cell cell;
      if (first < end_ && *first == '"') {
        const char* close = closing_quote(first + 1, may_span_lines);
        if (close == nullptr && may_span_lines) return -1;
        if (close != nullptr && ends_cell(close + 1)) {
          cell = {first + 1, close, true};
          inner_lines += count_line_ends(first, close);
          at = skip_blanks(close + 1);
        }
      }
      if (!cell.quoted) {
        cell = {at, end_of_unquoted(first)};
        at = cell.end;
      }
      visit(count++, cell);
      if (ends_line(at)) break;
      at += delimiter_ != ' ';
    }
    line_ += inner_lines;
    end_row(at);
    return count;
  }

  // The quick way through a row of `width` cells that has no quotes, padding or empty first cell. For each of
  // the first `used` cells, take(position, start) returns where it ends, or null. Any other row is left
  // alone.
  template <class Take>
  bool read_plain_row(int64_t width, int64_t used, Take take) {
    const char* at = at_;
    const char* const end = end_;
    const char delimiter = delimiter_;
    if (*at == delimiter || ends_line(at)) return false;
    for (int64_t position = 0; at < end && *at != '"' && *at != ' ' && *at != '\t'; ++at) {
      if (position == used && delimiter != ' ') {
        at = skip_cells(at, width - used);
        position = width;
      } else {
        at = take(position++, at);
      }
      if (at == nullptr || at == end) return false;
      if (position == width) {
        if (*at != '\n' && *at != '\r') return false;
        end_row(at);
        return true;
      }
      if (*at != delimiter && !(delimiter == ' ' && *at == '\t')) return false;
      if (*at == '\n' || (delimiter == ' ' && ends_line(at + 1))) return false;
    }
    return false;
  }

  const char* end() const { return end_; }

  const char* end_of_unquoted(const char* at) const {
    return find(at, delimiter_, delimiter_ == ' ' ? '\t' : delimiter_);
  }

 private:
  void end_row(const char* at) {
    at_ = at + (at < end_);
    if (at_ < end_ && at[0] == '\r' && at[1] == '\n') ++at_;
    ++line_;
  }

  bool ends_line(const char* at) const { return at == end_ || *at == '\n' || *at == '\r'; }

  bool ends_cell(const char* at) const {
    const char* next = skip_blanks(at);
    return ends_line(next) || (delimiter_ == ' ' ? next > at : *next == delimiter_);
  }

  const char* skip_blanks(const char* at) const {
    while (at < end_ && (*at == ' ' || (*at == '\t' && delimiter_ != '\t'))) ++at;
    return at;
  }

  // The first of two characters, or else the end of the line.
  const char* find(const char* at, char one, char other) const {
#ifdef __SSE2__
    for (; end_ - at >= 16; at += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
      const auto equal = [&](char wanted) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)); };
      const unsigned found = _mm_movemask_epi8(equal(one) | equal(other) | equal('\n') | equal('\r'));
      if (found != 0) return at + __builtin_ctz(found);
    }
#endif
    while (!ends_line(at) && *at != one && *at != other) ++at;
    return at;
  }

  // The end of the line or its next quote, if `count` cells lie before it; or else null.
  const char* skip_cells(const char* at, int64_t count) const {
    const char* stop = find(at, '"', '"');
#ifdef __SSE2__
    for (; at < stop && end_ - at >= 16; at += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
      unsigned found = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter_)));
      found &= (1u << std::min<int64_t>(stop - at, 16)) - 1;
      for (; found != 0; found &= found - 1) --count;
    }
#endif
    for (; at < stop; ++at) count -= *at == delimiter_;
    return count == 1 ? stop : nullptr;
  }

  const char* closing_quote(const char* at, bool may_span_lines) const {
    while ((at = find(at, '"', '"')) < end_) {
      if (*at != '"' && !may_span_lines) break;
      if (*at == '"' && (at + 1 == end_ || at[1] != '"')) return at;
      at += *at == '"' ? 2 : 1;
    }
    return nullptr;
  }

  static int32_t count_line_ends(const char* at, const char* quote) {
    int32_t count = 0;
    for (; at < quote; ++at) count += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return count;
  }

  const char* begin_;
  const char* at_;
  const char* end_;
  char delimiter_;
  int32_t line_ = 0;
};

}  // namespace text
