// Finds tables in text that also holds a program's output, as a shell or a spreadsheet saved it.
//
// The delimiter and the quoting are not known in advance. Each line is split in every way that a tool or a spreadsheet
// writes, until one split gives cells that `is_header` accepts; that way then holds for the rows below it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/convert/import/source.h"

namespace kerf::convert {

constexpr size_t kMaxCsvLineBytes = size_t{16} << 20;
constexpr size_t kMaxCsvCells = 100'000;

class CsvRow {
 public:
  static constexpr size_t kNoColumn = SIZE_MAX;

  // Without quotes and the space around it; empty for a cell that the row lacks.
  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  // In a header. Case, and spaces or underscores between words, do not matter.
  size_t column(std::string_view title) const;
  bool has(std::string_view title) const { return column(title) != kNoColumn; }

  std::vector<std::string> cells;
  uint32_t line = 0;
  bool unfinished = false;  // the file ended in this row, with no line break
  bool cut = false;         // and did so inside quotes
};

class CsvReader {
 public:
  enum class Line { text, header, row };
  using IsHeader = bool (*)(const CsvRow&);

  CsvReader(Source& source, IsHeader is_header) : source_(source), is_header_(is_header) {}

  // Moves to the next line that is not blank. After a header, all but the profiler's own lines are rows.
  std::optional<Line> next();
  const CsvRow& row() const { return row_; }
  std::string_view text() const { return line_; }

 private:
  bool read_line(std::string& line);
  bool find_dialect();

  Source& source_;
  IsHeader is_header_;
  std::string block_;
  std::string_view rest_;
  bool after_return_ = false;
  bool ended_ = false;
  uint32_t lines_ = 0;
  std::string line_;
  CsvRow row_;
  char delimiter_ = 0;
  bool wrapped_ = false;  // each row is one quoted cell, as a spreadsheet saves what it opened with another delimiter
};

std::string_view trimmed(std::string_view text);

// Its letters and digits, in lower case.
std::string normalized_title(std::string_view title);

}  // namespace kerf::convert
