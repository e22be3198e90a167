#include <algorithm>
#include <map>

#include "analyze/kernel/figures.h"
#include "analyze/render/kernel/kernel_charts.h"
#include "analyze/render/kernel/kernel_render.h"
#include "analyze/render/kernel/source_tables.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr size_t kBriefLines = 3;
constexpr size_t kHottestRows = 10;
constexpr size_t kAnnotatedFiles = 3;
constexpr size_t kListedShapes = 8;
constexpr int kLevel = 4;

std::string shown(Figure value, std::string (*format)(double)) { return value ? format(*value) : kAbsentText; }

void add_verdict(Document& document, const KernelDetails& details) {
  const KernelCounters& counters = *details.counters;
  const ShapeDetails& shape = details.shapes[details.leading_shape];
  if (counters.bound != Bound::unknown) {
    document.paragraph(formatted("Bound by {}: {}.", to_string(counters.bound), counters.bound_reason), Tone::strong);
  } else if (counters.sampled || !counters.cache_note.empty()) {
    document.paragraph(formatted("Its bound is withheld: {}.", counters.bound_reason), Tone::strong);
  }
  std::string text;
  if (!counters.roofline.points.empty()) {
    const Roofline::Point& point = counters.roofline.points[0];
    text = formatted("It does {} of {} arithmetic", format_flops(point.flop_per_s), describe(point.arithmetic));
    if (point.flop_per_byte) text += formatted(" at {} operations per byte", format_number(*point.flop_per_byte));
    text += point.fraction_of_roof ? formatted(", {} of its roof. ", format_percent(*point.fraction_of_roof)) : ". ";
  }
  if (const Portion* stall = dominant_stall(counters.stalls)) text += explain_stall(*stall) + " ";
  if (counters.achieved_occupancy) {
    text += formatted("Achieved occupancy is {}", format_percent(*counters.achieved_occupancy));
    text += shape.occupancy ? formatted(", of a theoretical {}. ", format_percent(shape.occupancy->fraction)) : ". ";
  }
  if (details.shapes.size() > 1 && shape.site.grid.known()) {
    text += formatted(
        "These figures are for its launches with {} of {} threads, which hold {} of its time. ",
        format_counted(shape.site.grid.count(), "block", "blocks"), shape.site.block.count(),
        shown(ratio(static_cast<double>(shape.total_ns), static_cast<double>(details.total_ns)), format_percent));
  }
  if (!text.empty()) document.paragraph(text.substr(0, text.size() - 1));
}

TextTable occupancy_table(const KernelDetails& details) {
  TextTable table{{{"Blocks"},
                   {"Threads"},
                   {"Blocks per SM"},
                   {"By warps"},
                   {"By slots"},
                   {"By registers"},
                   {"By shared memory"},
                   {"Theoretical"},
                   {"Achieved"},
                   {"Bound by", Column::text}}};
  const auto limit = [](std::optional<uint32_t> blocks) { return blocks ? format_count(*blocks) : "no limit"; };
  for (const ShapeDetails& shape : details.shapes) {
    if (!shape.occupancy || table.rows.size() == kListedShapes) continue;
    const Occupancy& occupancy = *shape.occupancy;
    const Bound bound = shape.counters ? shape.counters->bound : Bound::unknown;
    table.rows.push_back({shape.site.grid.known() ? format_count(shape.site.grid.count()) : kAbsentText,
                          format_count(shape.site.block.count()), format_count(occupancy.blocks_per_sm),
                          limit(occupancy.blocks_by_warps), limit(occupancy.blocks_by_slots),
                          limit(occupancy.blocks_by_registers), limit(occupancy.blocks_by_shared_memory),
                          format_percent(occupancy.fraction),
                          shown(shape.counters ? shape.counters->achieved_occupancy : std::nullopt, format_percent),
                          bound == Bound::unknown ? kAbsentText : std::string(to_string(bound))});
  }
  return table;
}

// Only the kinds of access that the kernel made.
TextTable access_table(const MemoryTraffic& memory) {
  TextTable table{{{"Access", Column::text},
                   {"Requests"},
                   {"Sectors per request"},
                   {"Wavefronts per request"},
                   {"Traffic"},
                   {"Hit rate"}}};
  for (const FirstLevelRow& row : memory.first_level) {
    if (!(row.requests > 0.0)) continue;
    table.rows.push_back({row.label, shown(row.requests, format_number), shown(row.sectors_per_request, format_number),
                          shown(row.wavefronts_per_request, format_number), shown(row.bytes, format_bytes),
                          shown(row.hit_rate, format_percent)});
  }
  for (const auto& [label, bytes] :
       {std::pair("TMA load", memory.tma_read_bytes), {"TMA store", memory.tma_write_bytes}}) {
    if (bytes > 0.0)
      table.rows.push_back({label, kAbsentText, kAbsentText, kAbsentText, format_bytes(*bytes), kAbsentText});
  }
  return table;
}

void add_section(Document& document, const SectionValues& section) {
  document.begin_fold(section.title);
  if (!section.description.empty()) document.paragraph(section.description, Tone::faint);
  TextTable rows{{{"", Column::text}, {""}, {"", Column::text}}};
  for (const SectionValues::Row& row : section.rows) {
    Cell value = format_reading(row.reading);
    if (row.reading.unit == "%" && row.reading.value) value.bar = std::clamp(*row.reading.value / 100, 0.0, 1.0);
    rows.rows.push_back({row.label, value, {row.reading.absent_reason, Tone::faint}});
  }
  document.table(std::move(rows));
  for (const SectionValues::Grid& grid : section.tables) {
    TextTable table{{{grid.title, Column::text}}};
    for (const std::string& column : grid.columns) table.columns.push_back({column});
    for (const SectionValues::GridRow& row : grid.rows) {
      std::vector<Cell>& cells = table.rows.emplace_back(1, Cell(row.label));
      for (const MetricReading& cell : row.cells)
        cells.emplace_back(cell.name.empty() ? "" : format_reading(cell, false));
    }
    document.table(std::move(table));
  }
  document.end_fold();
}

void add_raw_metrics(Document& document, const KernelCounters& counters) {
  if (counters.metrics.empty()) return;
  TextTable table{{{"Metric", Column::text}, {"Per launch"}, {"Collected by", Column::text}}};
  for (const MetricReading& metric : counters.metrics) {
    table.rows.push_back(
        {metric.name,
         format_reading(metric),
         {metric.value ? std::string(to_string(metric.collection)) : metric.absent_reason, Tone::faint}});
  }
  document.begin_fold("Raw metrics");
  document.table(std::move(table));
  document.end_fold();
}

// One line for each reason, since the brief form shows no metric by name.
void add_missing(Document& document, const KernelCounters& counters) {
  std::map<std::string_view, uint64_t> reasons;
  for (const MetricReading& metric : counters.metrics) {
    if (!metric.value) ++reasons[metric.absent_reason];
  }
  for (const auto& [reason, count] : reasons) {
    document.paragraph(formatted("{} no value: {}", format_counted(count, "metric has", "metrics have"), reason),
                       Tone::faint);
  }
}

void add_source(Document& document, const SourceView& source) {
  if (!source.hottest_lines.empty()) document.heading(kLevel, "Hottest source lines");
  document.table(hottest_lines_table(source, kHottestRows));
  std::vector<uint32_t> files;
  for (const uint32_t line : source.hottest_lines) {
    const uint32_t file = source.lines[line].file;
    if (files.size() == kAnnotatedFiles || std::ranges::count(files, file) > 0 || source.files[file].lines->empty())
      continue;
    document.begin_fold("Annotated source: " + source.files[file].path, files.empty());
    document.table(annotated_source_table(source, file));
    document.end_fold();
    files.push_back(file);
  }
  if (source.hottest_instructions.empty()) return;
  document.begin_fold("Hottest instructions");
  document.table(hottest_instructions_table(source, kHottestRows));
  document.end_fold();
}

}  // namespace

void add_kernel_details(Document& document, const KernelDetails& details, bool everything) {
  const KernelCounters* counters = details.counters.get();
  if (counters != nullptr && !counters->absent_reason.empty()) {
    document.paragraph("No counters: " + counters->absent_reason, Tone::faint);
    counters = nullptr;
  }
  if (counters != nullptr) {
    add_verdict(document, details);
    add_missing(document, *counters);
  }
  if (!details.source_note.empty()) document.paragraph(details.source_note, Tone::faint);
  if (!everything) {
    if (details.source) document.table(hottest_lines_table(*details.source, kBriefLines));
    return;
  }
  document.table(occupancy_table(details));
  if (counters != nullptr) {
    document.table(access_table(counters->memory));
    document.figure(speed_of_light_chart(*counters));
    document.figure(stall_chart(counters->stalls));
    document.figure(roofline_chart(counters->roofline));
  }
  if (details.source) add_source(document, *details.source);
  if (counters == nullptr) return;
  for (const SectionValues& section : counters->sections) add_section(document, section);
  add_raw_metrics(document, *counters);
}

}  // namespace kerf
