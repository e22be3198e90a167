#include "format/convert/csv/reader.h"

#include <algorithm>
#include <utility>

#include "format/convert/import/decimal.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDelimiters = ",;\t|";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
// A quote that is open at the end of a line goes on only in what is plainly a row, and only so far.
constexpr size_t kMinCellsOfRow = 4;
constexpr int kMaxLinesOfRow = 64;

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool no_break = text.starts_with(kNoBreakSpace);
    const char c = no_break ? ' ' : text.front();
    text.remove_prefix(no_break ? kNoBreakSpace.size() : 1);
    if (c != ' ' || !plain.ends_with(' ')) plain += c;
  }
  return plain;
}

// Returns whether the last cell's quotes were closed.
bool split(std::string_view line, char delimiter, std::vector<std::string>& cells) {
  size_t count = 0;
  bool closed = true;
  for (bool more = true; more && count < kMaxCsvCells; ++count) {
    if (count == cells.size()) cells.emplace_back();
    std::string& cell = cells[count];
    cell.clear();
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.starts_with("=\"")) line.remove_prefix(1);  // keeps a spreadsheet from converting it
    for (bool first = true; line.starts_with('"'); first = false) {
      if (!first) cell += '"';
      const size_t quote = line.find('"', 1);
      closed = quote != kNowhere;
      cell += line.substr(1, quote - 1);
      line.remove_prefix(closed ? quote + 1 : line.size());
    }
    const size_t end = line.find(delimiter);
    cell += line.substr(0, end);
    more = end != kNowhere;
    line.remove_prefix(more ? end + 1 : line.size());
    if (cell.find(kNoBreakSpace) != kNowhere) cell = with_plain_spaces(cell);
    if (const std::string_view bare = trimmed(cell); bare.size() != cell.size()) cell = std::string(bare);
  }
  cells.resize(count);
  return closed;
}

// The one cell of a row like `"ID,""Kernel Name"""`. A spreadsheet will have split it at each of its own delimiters.
std::string unwrapped(std::string_view line, char inner_delimiter) {
  const char outer = inner_delimiter == ',' ? ';' : ',';
  std::vector<std::string> cells;
  split(line, outer, cells);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  std::string joined;
  for (const std::string& cell : cells) joined += joined.empty() ? cell : outer + cell;
  return joined;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  // No-break spaces, byte-order marks from files that were joined, and the mark that ended a file in DOS.
  constexpr std::string_view kBlanks[] = {" ", "\t", "\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b", "\x1a"};
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : kBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string normalized_title(std::string_view title) {
  std::string out;
  for (const char c : title) {
    if (c >= 'A' && c <= 'Z') out += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) out += c;
  }
  return out;
}

size_t CsvRow::column(std::string_view title) const {
  const std::string wanted = normalized_title(title);
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].size() <= title.size() + 4 && normalized_title(cells[i]) == wanted) return i;
  }
  return kNoColumn;
}

// Appends to `line`.
bool CsvReader::read_line(std::string& line) {
  const size_t before = line.size();
  while (!ended_) {
    if (rest_.empty()) {
      block_.resize(size_t{1} << 16);
      rest_ = {block_.data(), source_.read(block_)};
      ended_ = rest_.empty();
    }
    if (std::exchange(after_return_, false) && rest_.starts_with('\n')) rest_.remove_prefix(1);
    const size_t end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
    line += rest_.substr(0, end);
    if (line.size() > kMaxCsvLineBytes) {
      throw Error(formatted("line {} is longer than {} MiB, the limit for CSV", lines_ + 1, kMaxCsvLineBytes >> 20));
    }
    const bool found = end < rest_.size();
    after_return_ = found && rest_[end] == '\r';
    rest_.remove_prefix(end + found);
    if (found) break;
  }
  ++lines_;
  return !ended_ || line.size() > before;
}

bool CsvReader::find_dialect() {
  for (const bool wrapped : {false, true}) {
    for (const char delimiter : kDelimiters) {
      if (line_.find(delimiter) == kNowhere) continue;
      split(wrapped ? unwrapped(trimmed(line_), delimiter) : line_, delimiter, row_.cells);
      if (!is_header_(row_)) continue;
      delimiter_ = delimiter;
      wrapped_ = wrapped;
      return true;
    }
  }
  return false;
}

std::optional<CsvReader::Line> CsvReader::next() {
  while (line_.clear(), read_line(line_)) {
    if (line_.starts_with("\xef\xbb\xbf")) line_.erase(0, 3);
    if (line_.find_first_not_of(" \t,;|\"\x1a") == kNowhere) continue;
    row_.line = lines_;
    row_.cut = false;
    // Each header that is read has a column with a name, and a row that mentions one is rare.
    const auto mentions = [this](std::string_view word) { return line_.find(word) != kNowhere; };
    if ((mentions("ame") || mentions("AME")) && (delimiter_ == 0 || !mentions("::")) && find_dialect())
      return Line::header;
    if (delimiter_ == 0 || line_.starts_with("==") || line_.starts_with("\"==")) return Line::text;

    const auto split_row = [this] {
      return wrapped_ ? split(unwrapped(line_, delimiter_), delimiter_, row_.cells)
                      : split(line_, delimiter_, row_.cells);
    };
    bool closed = split_row();
    const bool plainly_row = row_.cells.size() >= kMinCellsOfRow || (row_.cells.size() > 1 && parse_integer(row_[0]));
    for (int lines = 1; !closed && !wrapped_ && plainly_row && lines < kMaxLinesOfRow; ++lines) {
      line_ += '\n';
      if (!read_line(line_)) break;
      closed = split_row();
    }
    // Where every cell is quoted, an empty one would be too.
    if (ended_ && !wrapped_ && line_.starts_with('"') && line_.ends_with(delimiter_)) row_.cells.pop_back();
    row_.unfinished = ended_;
    row_.cut = ended_ && !closed;
    return Line::row;
  }
  return std::nullopt;
}

}  // namespace kerf::convert
