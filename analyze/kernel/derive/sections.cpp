#include <algorithm>

#include "analyze/kernel/derive/derive.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// Null when it was not asked for. An imported report may not name its chip, so every spelling is tried.
const MetricReading* asked_for(const Readings& readings, const MetricChoice& choice, std::string_view chip) {
  if (choice.metric.empty()) return nullptr;
  const MetricReading* found = readings.find(choice.name_on(chip));
  if (found == nullptr) found = readings.find(choice.metric);
  for (const MetricChoice::Alternative& alternative : choice.alternatives) {
    if (found == nullptr) found = readings.find(alternative.metric);
  }
  return found;
}

MetricReading absent(const MetricChoice& choice, std::string_view chip) {
  MetricReading reading{choice.metric};
  if (choice.metric.empty()) return reading;
  reading.absent_reason = choice.name_on(chip).empty() ? formatted("{} has no such counter", chip) : "not collected";
  return reading;
}

SectionValues::Grid grid_values(const Readings& readings, const Section::Grid& table, std::string_view chip) {
  SectionValues::Grid grid{table.title, table.columns};
  for (const Section::TableRow& row : table.rows) {
    const auto asked = [&](const MetricChoice& cell) { return asked_for(readings, cell, chip) != nullptr; };
    if (std::ranges::none_of(row.cells, asked)) continue;
    SectionValues::GridRow& added = grid.rows.emplace_back(SectionValues::GridRow{row.label});
    for (const MetricChoice& cell : row.cells) {
      const MetricReading* found = asked_for(readings, cell, chip);
      added.cells.push_back(found != nullptr ? *found : absent(cell, chip));
    }
  }
  return grid;
}

}  // namespace

std::vector<SectionValues> derive_sections(const Readings& readings, std::span<const Section* const> sections,
                                           std::string_view chip) {
  std::vector<SectionValues> shown;
  for (const Section* section : sections) {
    SectionValues values;
    bool asked = false;
    for (const Section::Row& row : section->rows) {
      if (const MetricReading* found = asked_for(readings, row.metric, chip)) {
        values.rows.push_back({row.label, *found});
        asked = true;
      } else if (row.metric.name_on(chip).empty()) {
        values.rows.push_back({row.label, absent(row.metric, chip)});
      }
    }
    for (const Section::Grid& table : section->tables) {
      SectionValues::Grid grid = grid_values(readings, table, chip);
      if (!grid.rows.empty()) values.tables.push_back(std::move(grid));
    }
    if (!asked && values.tables.empty()) continue;
    values.id = section->id;
    values.title = section->title;
    values.description = section->description;
    shown.push_back(std::move(values));
  }
  return shown;
}

}  // namespace kerf
