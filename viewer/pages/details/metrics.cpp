// Every value that was collected: raw, or as its section lays it out.
#include <algorithm>

#include "support/text/units.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

constexpr std::string_view kRawTitle = "All raw metrics";

Cell reading_cell(const MetricReading* reading) {
  if (reading == nullptr || !reading->value) return count_cell(std::nullopt);
  return {format_reading(*reading), reading->value};
}

// `row_at` gives a row's name and reading.
template <class RowAt>
TableModel readings_table(size_t count, RowAt row_at, const KernelCounters* base) {
  TableModel table = {{{"Metric"}, number_column("Value", 150)}, count};
  if (base != nullptr) add_baseline_columns(table.columns, 150);
  table.columns.push_back({"Description"});
  table.cell = [row_at, base, last = table.columns.size() - 1](size_t row, size_t column) -> Cell {
    const auto [name, reading] = row_at(row);
    if (column < 2) return column == 0 ? Cell{*name} : reading_cell(reading);
    if (column == last) {
      return reading->value || reading->absent_reason.empty()
                 ? Cell{reading->description, {}, Tone::dim}
                 : Cell{"Absent: " + reading->absent_reason, {}, Tone::warning};
    }
    const MetricReading* before = base->find(reading->name);
    return column == 2 ? reading_cell(before)
                       : change_cell(before != nullptr ? before->value : Figure(), reading->value);
  };
  return table;
}

void draw_section(const SectionValues& section, const KernelCounters* base) {
  if (!section.rows.empty()) {
    const auto row_at = [&](size_t row) { return std::pair(&section.rows[row].label, &section.rows[row].reading); };
    draw_table(readings_table(section.rows.size(), row_at, base), {.name = section.id.c_str()});
  }
  for (const SectionValues::Grid& grid : section.tables) {
    TableModel table = {{{""}}, grid.rows.size(), [&](size_t row, size_t column) -> Cell {
                          const SectionValues::GridRow& cells = grid.rows[row];
                          if (column == 0) return {cells.label};
                          const bool blank = column > cells.cells.size() || cells.cells[column - 1].name.empty();
                          return blank ? Cell() : reading_cell(&cells.cells[column - 1]);
                        }};
    constexpr size_t kMaxColumns = 64;
    for (size_t i = 0; i < std::min(grid.columns.size(), kMaxColumns); ++i)
      table.columns.push_back(number_column(grid.columns[i], 0));
    ImGui::Spacing();
    label(grid.title);
    ImGui::PushID(&grid);
    draw_table(table, {.name = section.id.c_str()});
    ImGui::PopID();
  }
}

}  // namespace

void MetricsCard::draw(const PageContext& context, const ShownKernel& shown) {
  const Card card("metrics", "Metrics", {0, std::max(ImGui::GetWindowHeight() - 4, 300.0F)});
  const KernelCounters& counters = *shown.counters;
  const auto chosen = std::ranges::find(counters.sections, section_, &SectionValues::id);
  const bool raw = chosen == counters.sections.end();
  if (begin_title_choice("##section", raw ? kRawTitle : std::string_view(chosen->title), 260)) {
    if (menu_item(kRawTitle, {}, raw)) section_.clear();
    for (const SectionValues& section : counters.sections) {
      if (menu_item(section.title, {}, section.id == section_)) section_ = section.id;
    }
    ImGui::EndCombo();
  }
  if (!raw) {
    ImGui::SameLine();
    label(chosen->description, Tone::dim, ImGui::GetContentRegionAvail().x - 130);
    return draw_section(*chosen, shown.base_counters);
  }
  if (std::exchange(shown_, &counters) != &counters) table_.version.reset();
  const auto row_at = [&](size_t row) { return std::pair(&counters.metrics[row].name, &counters.metrics[row]); };
  draw_table(readings_table(counters.metrics.size(), row_at, shown.base_counters), table_,
             {.name = "metrics", .height = -FLT_MIN, .searchable = true, .version = context.version()});
}

}  // namespace kerf::view
