// Writes rows of CSV whose cells are gathered from columns of strings, with the quotes that RFC 4180 needs.
//
// A cell at a random position misses the cache twice: for its offset, and then for its bytes. So rows go in
// tiles, and a pass over a tile starts all the reads that the next pass needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace text {

constexpr size_t kTileRows = 128;

// A column in chunks, each in Arrow's layout.
class Strings {
 public:
  void add_chunk(std::span<const int32_t> offsets, const char* bytes) {
    chunks_.push_back({offsets.data(), bytes, size_, size_ + offsets.size() - 1});
    size_ = chunks_.back().end;
    while (first_chunk_.size() * kPageRows < size_) first_chunk_.push_back(chunks_.size() - 1);
  }

  // Up to a tile of cells. A position out of range, such as -1, gives an empty one.
  void gather(std::span<const int64_t> positions, std::string_view* cells) const {
    static constexpr int32_t kEmpty[2] = {};
    const int32_t* offsets[kTileRows];
    const char* bytes[kTileRows];
    for (size_t k = 0; k < positions.size(); ++k) {
      const size_t position = positions[k];
      const Chunk* chunk = position < size_ ? &chunk_of(position) : nullptr;
      offsets[k] = chunk ? chunk->offsets + (position - chunk->begin) : kEmpty;
      bytes[k] = chunk ? chunk->bytes : "";
      __builtin_prefetch(offsets[k]);
    }
    for (size_t k = 0; k < positions.size(); ++k) {
      cells[k] = {bytes[k] + offsets[k][0], bytes[k] + offsets[k][1]};
      __builtin_prefetch(cells[k].data());
    }
  }

 private:
  struct Chunk {
    const int32_t* offsets;
    const char* bytes;
    size_t begin, end;  // its rows
  };

  const Chunk& chunk_of(size_t position) const {
    const Chunk* chunk = &chunks_[first_chunk_[position / kPageRows]];
    while (chunk->end <= position) ++chunk;
    return *chunk;
  }

  static constexpr size_t kPageRows = 1024;
  std::vector<Chunk> chunks_;
  std::vector<uint32_t> first_chunk_;  // of each page of rows, which spares a binary search
  size_t size_ = 0;
};

// The bytes that end a cell or a row, and quotes.
inline size_t count_special(std::string_view bytes, char delimiter) {
  size_t total = 0;
  for (size_t start = 0; start < bytes.size(); start += 240) {
    uint8_t count = 0;  // as narrow as a byte, so that the loop takes 16 at a time
    for (const char c : bytes.substr(start, 240)) {
      count += (c == delimiter) | (c == '"') | (c == '\n') | (c == '\r');
    }
    total += count;
  }
  return total;
}

inline void append_cell(std::string& out, std::string_view cell, char delimiter, bool is_alone) {
  const bool is_empty_line = is_alone && cell.find_first_not_of(" \t") == cell.npos;
  if (!is_empty_line && count_special(cell, delimiter) == 0) {
    out += cell;
    return;
  }
  out += '"';
  for (size_t quote; (quote = cell.find('"')) != cell.npos; cell.remove_prefix(quote + 1)) {
    out += cell.substr(0, quote + 1);
    out += '"';
  }
  out += cell;
  out += '"';
}

struct Selection {
  const Strings* strings;
  std::span<const int64_t> positions;
};

inline std::string format_rows(const std::vector<Selection>& columns, size_t rows, char delimiter) {
  const size_t width = columns.size();
  std::vector<std::string_view> cells(width * kTileRows);
  std::string out;
  for (size_t first = 0; first < rows; first += kTileRows) {
    const size_t count = std::min(kTileRows, rows - first);
    for (size_t at = 0; at < width; ++at) {
      columns[at].strings->gather(columns[at].positions.subspan(first, count), &cells[at * kTileRows]);
    }
    const auto for_each_cell = [&](auto visit) {
      for (size_t row = 0; row < count; ++row) {
        for (size_t at = 0; at < width; ++at)
          visit(cells[at * kTileRows + row], at + 1 < width ? delimiter : '\n');
      }
    };
    const size_t start = out.size();
    size_t size = 0;
    for_each_cell([&](std::string_view cell, char) { size += cell.size() + 1; });
    out.resize(start + size);
    char* next = out.data() + start;
    for_each_cell([&](std::string_view cell, char end) {
      next = std::copy(cell.begin(), cell.end(), next);
      *next++ = end;
    });
    // Most tiles need no quotes: their only special bytes are the one after each cell.
    if (width > 1 && count_special(std::string_view(out).substr(start), delimiter) == count * width) continue;
    out.resize(start);
    for_each_cell([&](std::string_view cell, char end) {
      append_cell(out, cell, delimiter, width == 1);
      out += end;
    });
  }
  return out;
}

}  // namespace text
