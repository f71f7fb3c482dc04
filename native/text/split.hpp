// Splits a block into the columns of a table, or into rows of any length. One pass finds the cells, checks
// each row's width and parses the numbers. Lines are counted from 0 at the start of the block.
#pragma once

#include <algorithm>
#include <bitset>
#include <string>
#include <vector>

#include "column.hpp"
#include "scanner.hpp"

namespace text {

struct Split {
  std::vector<Column> columns;
  std::vector<int32_t> lines;   // where each row starts
  std::vector<int32_t> widths;  // each row's number of cells, for ragged rows
  int32_t line_count = 0;
  size_t consumed = 0;       // the rest starts with a row that is unfinished or of the wrong width
  int64_t wrong_width = 0;   // that row's number of cells
  int32_t marked_line = -1;  // the first row that was kept although it starts like a comment

  explicit Split(std::string_view kinds) {
    for (const char kind : kinds) columns.push_back({static_cast<Kind>(kind)});
  }

  void advance_to(const Scanner& scanner) {
    line_count = scanner.line();
    consumed = scanner.consumed();
  }

  std::string kinds() const {
    std::string found;
    for (const Column& column : columns) found += static_cast<char>(column.kind);
    return found;
  }
};

struct Dialect {
  char delimiter;
  std::string marks;  // the characters that start a comment
  std::bitset<256> is_a_mark;

  Dialect(char delimiter, std::string marks) : delimiter(delimiter), marks(marks) {
    for (const uint8_t mark : marks) is_a_mark[mark] = true;
  }

  bool is_mark(uint8_t first) const { return is_a_mark[first]; }
};

struct Table {
  std::string kinds;  // one for each of the first columns
  int64_t min_width;
  int64_t max_width;
  bool marks_may_be_data;  // whether a line that starts like a comment is a row if it fits the table
  bool starts_with_names;  // whether the first column holds text, so that "#tag" could be one of its cells
};

// #N/A, #REF! and their kin stand where a spreadsheet has lost a value.
inline bool is_spreadsheet_error(std::string_view cell) {
  const size_t stop = cell.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  const bool is_exclaimed = stop > 1 && stop == cell.size() - 1 && (cell[stop] == '!' || cell[stop] == '?');
  return cell == "#N/A" || (cell.starts_with('#') && is_exclaimed);
}

inline bool could_be_data(const std::vector<Cell>& row, const Split& split, const Dialect& dialect,
                          const Table& table) {
  const std::string_view first = row[0].trimmed();
  if (is_spreadsheet_error(first)) return true;
  const size_t word = first.find_first_not_of(dialect.marks);
  const bool is_prose = word == first.npos || first[word] == ' ' || first[word] == '\t';
  if (!table.starts_with_names || !is_prose) return table.starts_with_names;
  if (dialect.delimiter == ' ' || table.min_width < 2) return false;
  for (size_t at = 1; at < split.columns.size(); ++at) {
    if (!split.columns[at].could_hold(row[at])) return false;
  }
  return true;
}

inline bool append_plain_row(Scanner& scanner, int64_t width, std::vector<Column>& columns) {
  const size_t used = columns.size();
  return scanner.read_plain_row(width, used, [&](size_t position, const char* at) {
    Column* column =
        position < used && columns[position].kind != Kind::kUnused ? &columns[position] : nullptr;
    if (column != nullptr && !column->holds_text()) return column->append_number(at, scanner.end());
    const char* stop = scanner.end_of_unquoted(at);
    if (column != nullptr) column->append({at, stop});
    return stop;
  });
}

inline Split split_table(std::string_view block, const Dialect& dialect, Table table) {
  Split split(table.kinds);
  std::vector<Cell> row(std::max<size_t>(table.kinds.size(), 1));
  int64_t plain_width = 0;  // that of the last row that fitted, if it reached every column
  for (Scanner scanner(block, dialect.delimiter); !scanner.done(); split.advance_to(scanner)) {
    const bool is_marked = dialect.is_mark(scanner.peek());
    if (plain_width > 0 && !is_marked) {
      if (append_plain_row(scanner, plain_width, split.columns)) {
        split.lines.push_back(split.line_count);
        continue;
      }
      for (Column& column : split.columns) column.truncate(split.lines.size());
    }
    int64_t filled = 0;  // the width without the empty cells at the end
    const int64_t width = scanner.read_row(!is_marked, [&](size_t at, const Cell& cell) {
      if (at < row.size()) row[at] = cell;
      if (!cell.trimmed().empty()) filled = at + 1;
    });
    if (width < 0) break;
    if (filled == 0) continue;
    for (size_t at = width; at < row.size(); ++at) row[at] = {};
    const bool fits = width >= table.min_width && filled <= table.max_width;
    if (is_marked) {
      if (!(fits && table.marks_may_be_data && could_be_data(row, split, dialect, table))) continue;
      if (split.marked_line < 0) split.marked_line = split.line_count;
    }
    if (!fits) {
      split.wrong_width = filled;
      break;
    }
    for (size_t at = 0; at < split.columns.size(); ++at) {
      Column& column = split.columns[at];
      if (column.kind == Kind::kUnused || column.append(row[at])) continue;
      table.kinds = split.kinds();
      return split_table(block, dialect, table);
    }
    plain_width = width <= table.max_width && std::ssize(row) <= width ? width : 0;
    split.lines.push_back(split.line_count);
  }
  return split;
}

// All cells go into one column. An empty line is a row too, unless max_rows asks for a sample.
inline Split split_ragged(std::string_view block, const Dialect& dialect, char kind, int64_t max_rows) {
  Split split({&kind, 1});
  Scanner scanner(block, dialect.delimiter);
  for (size_t cells = 0; !scanner.done() && std::ssize(split.lines) != max_rows; split.advance_to(scanner)) {
    const bool is_marked = dialect.is_mark(scanner.peek());
    bool is_filled = false;
    bool same_kind = true;
    const int64_t width = scanner.read_row(!is_marked, [&](size_t, const Cell& cell) {
      if (is_marked || !same_kind) return;
      is_filled |= !cell.trimmed().empty();
      same_kind = split.columns[0].append(cell);
    });
    if (!same_kind) return split_ragged(block, dialect, split.kinds()[0], max_rows);
    if (width < 0) break;
    if (is_marked) continue;
    if (!is_filled && max_rows >= 0) {
      split.columns[0].truncate(cells);
      continue;
    }
    cells += width;
    split.lines.push_back(split.line_count);
    split.widths.push_back(width);
  }
  return split;
}

}  // namespace text
