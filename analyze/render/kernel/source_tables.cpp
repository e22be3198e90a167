#include "analyze/render/kernel/source_tables.h"

#include <algorithm>

#include "analyze/kernel/figures.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr uint32_t kLongestGap = 6;  // of lines without instructions, that is shown in full
constexpr size_t kLongestText = 200;

struct Count {
  const char* title;
  Figure SourceCosts::* count;
};
constexpr Count kCounts[] = {{"Executed", &SourceCosts::executed},
                             {"Excess sectors", &SourceCosts::excess_global_sectors},
                             {"Excess wavefronts", &SourceCosts::excess_shared_wavefronts},
                             {"Local sectors", &SourceCosts::local_sectors}};

class CostTable {
 public:
  CostTable(const SourceView& source, Column place, const char* code_title) : total_(source.total) {
    table_.columns = {std::move(place)};
    if (total_.samples) table_.columns.insert(table_.columns.end(), {{"Samples"}, {"Main stall", Column::text}});
    for (const Count& count : kCounts) {
      if (total_.*count.count > 0.0) table_.columns.push_back({count.title});
    }
    if (total_.threads_executed) table_.columns.push_back({"Threads"});
    table_.columns.push_back({code_title, Column::code});
  }

  // `costs` is null for a line without instructions.
  void add(std::string place, const SourceCosts* costs, std::string_view code) {
    std::vector<Cell>& row = table_.rows.emplace_back();
    row.emplace_back(std::move(place), Tone::faint);
    if (costs != nullptr) add_costs(row, *costs);
    row.resize(table_.columns.size() - 1);
    std::string text;
    for (const char c : code) text.append(c == '\t' ? 4 : 1, c == '\t' ? ' ' : c);
    row.emplace_back(elide(text, kLongestText));
  }

  TextTable take() { return std::move(table_); }

 private:
  static std::string nonzero(Figure value) { return value > 0.0 ? format_number(*value) : ""; }

  void add_costs(std::vector<Cell>& row, const SourceCosts& costs) const {
    if (total_.samples) {
      const Portion* stall = dominant_stall(costs.blamed_stalls);
      row.emplace_back(format_percent(costs.blamed_fraction.value_or(0))).bar = costs.blamed_fraction;
      row.emplace_back(stall != nullptr ? stall->label : "");
    }
    for (const Count& count : kCounts) {
      if (total_.*count.count > 0.0) row.emplace_back(nonzero(costs.*count.count));
    }
    if (total_.threads_executed) row.emplace_back(nonzero(ratio(costs.threads_executed, costs.executed)));
  }

  const SourceCosts& total_;
  TextTable table_;
};

std::string place_of(const SourceView& source, const SourceView::Line& line) {
  return formatted("{}:{}", file_name_of(source.files[line.file].path), line.number);
}

}  // namespace

TextTable hottest_lines_table(const SourceView& source, size_t most_rows) {
  CostTable table(source, {"Line", Column::text}, "Source");
  for (size_t i = 0; i < std::min(most_rows, source.hottest_lines.size()); ++i) {
    const SourceView::Line& line = source.lines[source.hottest_lines[i]];
    const std::string_view text = source.text(line);
    table.add(place_of(source, line), &line.costs, text.substr(std::min(text.find_first_not_of(" \t"), text.size())));
  }
  return table.take();
}

TextTable hottest_instructions_table(const SourceView& source, size_t most_rows) {
  CostTable table(source, {"Offset", Column::text}, "SASS");
  for (size_t i = 0; i < std::min(most_rows, source.hottest_instructions.size()); ++i) {
    const SourceView::Code& code = source.instructions[source.hottest_instructions[i]];
    const std::string line = code.line ? " " + place_of(source, source.lines[*code.line]) : "";
    table.add(formatted("{:04x}{}", code.offset, line), &code.costs, code.sass);
  }
  return table.take();
}

TextTable annotated_source_table(const SourceView& source, uint32_t file) {
  CostTable table(source, {"Line"}, "Source");
  const std::vector<std::string>& texts = *source.files[file].lines;
  uint32_t last = 0;
  for (const SourceView::Line& line : source.lines) {
    if (line.file != file || source.text(line).empty()) continue;
    if (last > 0 && line.number - last > kLongestGap + 1) {
      table.add("...", nullptr, "");
    } else if (last > 0) {
      while (++last < line.number) table.add(std::to_string(last), nullptr, texts[last - 1]);
    }
    table.add(std::to_string(line.number), &line.costs, source.text(line));
    last = line.number;
  }
  return table.take();
}

}  // namespace kerf
