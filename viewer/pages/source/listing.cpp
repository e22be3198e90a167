#include "viewer/pages/source/listing.h"

#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "viewer/core/timeline/names.h"

namespace kerf::view {
namespace {

constexpr const char* kBlameHelp =
    "Its share of the stall samples. A wait counts against the instruction that is waited for, such as a load";

// Blank where nothing was spent, so that the hot rows stand out. The bar is full for the hottest.
Cell heat_cell(const SourceCosts& costs, const SourceCosts& hottest) {
  const bool sampled = hottest.blamed_samples > 0.0;
  const Figure value = sampled ? costs.blamed_fraction : costs.executed;
  const Figure most = sampled ? hottest.blamed_fraction : hottest.executed;
  if (!(value > 0.0) || !(most > 0.0)) return {"", value};
  Cell cell = sampled ? number_cell(value, format_percent) : count_cell(value);
  cell.bar = static_cast<float>(*value / *most);
  cell.hot = true;
  return cell;
}

Column heat_column(const SourceView& view) {
  return view.total.samples > 0.0 ? number_column("Time", 60, "fraction", kBlameHelp)
                                  : number_column("Executed", 90, "", "By warps");
}

Cell stall_cell(const SourceCosts& costs) {
  const bool notable = costs.blamed_fraction >= 0.005 && !costs.blamed_stalls.empty();
  return {notable ? costs.blamed_stalls.front().label : "", {}, Tone::dim};
}

// How many times the ideal number of wavefronts or sectors an instruction takes.
Cell excess_cell(const SourceCosts& costs) {
  constexpr double kLeastFactor = 1.5;
  const auto factor = [](Figure actual, Figure ideal) { return actual && ideal > 0.0 ? *actual / *ideal : 0; };
  const double conflicts = factor(costs.shared_wavefronts, costs.ideal_shared_wavefronts);
  const double sectors = factor(costs.global_sectors, costs.ideal_global_sectors);
  if (conflicts >= kLeastFactor) return {formatted("{:.3g}-way conflict", conflicts), conflicts, Tone::warning};
  return sectors >= kLeastFactor ? Cell{formatted("{:.3g}× sectors", sectors), sectors, Tone::warning} : Cell();
}

const SourceCosts& hottest_line(const SourceView& view) {
  return view.hottest_lines.empty() ? view.total : view.lines[view.hottest_lines.front()].costs;
}

const SourceCosts& hottest_instruction(const SourceView& view) {
  return view.hottest_instructions.empty() ? view.total : view.instructions[view.hottest_instructions.front()].costs;
}

}  // namespace

std::optional<size_t> Listing::row_of(uint32_t number) const {
  const auto found = std::ranges::lower_bound(rows, number, {}, &Row::number);
  return found != rows.end() && found->number == number ? std::optional<size_t>(found - rows.begin()) : std::nullopt;
}

Listing list_file(const SourceView& view, uint32_t file) {
  Listing listing = {file};
  if (file >= view.files.size()) return listing;
  const size_t count = view.files[file].lines->size();
  for (uint32_t number = 1; number <= count; ++number) listing.rows.push_back({number});
  for (uint32_t i = 0; i < view.lines.size(); ++i) {
    const SourceView::Line& line = view.lines[i];
    if (line.file != file || line.number == 0) continue;
    if (line.number > count) listing.rows.push_back({line.number});
    (line.number > count ? listing.rows.back() : listing.rows[line.number - 1]).line = i;
  }
  return listing;
}

const LineChange* find_line_change(const KernelChange* change, std::string_view file, uint32_t number) {
  if (change == nullptr) return nullptr;
  const auto found = std::ranges::find_if(change->lines, [&](const LineChange& line) {
    return line.new_line && line.new_line->line == number && file_name_of(line.file) == file_name_of(file);
  });
  return found == change->lines.end() ? nullptr : &*found;
}

TableModel source_table(const SourceView& view, const Listing& listing, const KernelChange* change) {
  TableModel table = {{number_column("Line", 34), heat_column(view), {"Source", 0, Column::Kind::code}},
                      listing.rows.size()};
  if (change != nullptr && !change->lines.empty())
    table.columns.push_back(
        number_column("Baseline", 60, "fraction", "Its share of the time, where that or its text changed"));
  table.cell = [&view, &listing, change](size_t index, size_t column) -> Cell {
    const Listing::Row& row = listing.rows[index];
    const SourceView::File& file = view.files[listing.file];
    if (column == 0) return {std::to_string(row.number), row.number, Tone::dim};
    if (column == 1) return row.line ? heat_cell(view.lines[*row.line].costs, hottest_line(view)) : Cell();
    if (column == 2)
      return {row.number <= file.lines->size() ? expand_tabs((*file.lines)[row.number - 1]) : "",
              {},
              row.line ? Tone::normal : Tone::dim};
    const LineChange* line = find_line_change(change, file.path, row.number);
    if (line == nullptr) return {};
    if (!line->base_line || !line->base_line->share) return {line->base_line ? "edited" : "new", {}, Tone::baseline};
    return {format_percent(*line->base_line->share), line->base_line->share, Tone::baseline};
  };
  return table;
}

TableModel sass_table(const SourceView& view) {
  float stall_width = text_width("Main stall");
  for (const uint32_t hot : view.hottest_instructions)
    stall_width = std::max(stall_width, text_width(stall_cell(view.instructions[hot].costs).text));
  TableModel table = {{number_column("Offset", 40), heat_column(view), {"Instruction", 0, Column::Kind::code}},
                      view.instructions.size(),
                      [&view](size_t row, size_t column) -> Cell {
                        const SourceView::Code& code = view.instructions[row];
                        if (column == 0) return {formatted("{:04x}", code.offset), code.offset, Tone::dim};
                        if (column == 1) return heat_cell(code.costs, hottest_instruction(view));
                        const bool enters = !code.function.empty() &&
                                            (row == 0 || view.instructions[row - 1].function != code.function);
                        return {expand_tabs(code.sass) + (enters ? "  // start of " + code.function : "")};
                      }};
  if (view.total.excess_shared_wavefronts > 0.0 || view.total.excess_global_sectors > 0.0) {
    add_column(table,
               {"Access", text_width("32-way conflict") + 2, Column::Kind::text, "",
                "Bank conflicts in shared memory, or global sectors, against the least that its threads need"},
               [&view](size_t row) { return excess_cell(view.instructions[row].costs); });
  }
  add_column(table, spare({"Main stall", stall_width + 2}),
             [&view](size_t row) { return stall_cell(view.instructions[row].costs); });
  return table;
}

uint32_t guiltiest_instruction(const SourceView& view, const SourceView::Line& line) {
  return std::ranges::max(line.instructions, {}, [&view](uint32_t i) {
    const SourceCosts& costs = view.instructions[i].costs;
    return std::pair(excess_cell(costs).number, costs.blamed_samples);
  });
}

TableModel hottest_table(const SourceView& view) {
  const bool lines = !view.hottest_lines.empty();
  return {{number_column(lines ? "Line" : "Offset", 38), heat_column(view), {"Hottest", 0, Column::Kind::code}},
          lines ? view.hottest_lines.size() : view.hottest_instructions.size(),
          [&view, lines](size_t row, size_t column) -> Cell {
            if (!lines) return sass_table(view).cell(view.hottest_instructions[row], column);
            const SourceView::Line& line = view.lines[view.hottest_lines[row]];
            if (column == 0) return {std::to_string(line.number), line.number, Tone::dim};
            if (column == 1) return heat_cell(line.costs, hottest_line(view));
            return {expand_tabs(view.text(line).empty() ? file_name_of(view.files[line.file].path)
                                                        : trimmed(view.text(line)))};
          }};
}

void draw_costs(const SourceCosts& costs) {
  Facts facts;
  const auto add = [&](const char* name, Figure value, Figure ideal = {}) {
    if (!(value > 0.0)) return;
    facts.push_back(
        {name, format_number(*value) + (ideal && ideal != value ? ", ideally " + format_number(*ideal) : "")});
  };
  add("Samples", costs.blamed_samples);
  add("Warp instructions", costs.executed);
  add("Thread instructions", costs.threads_executed);
  add("Global sectors", costs.global_sectors, costs.ideal_global_sectors);
  add("Local sectors", costs.local_sectors);
  add("Shared wavefronts", costs.shared_wavefronts, costs.ideal_shared_wavefronts);
  ImGui::BeginChild("stalls", {std::round(ImGui::GetContentRegionAvail().x * 0.48F), 0}, ImGuiChildFlags_AutoResizeY);
  if (costs.blamed_stalls.empty()) label("No stall was sampled here.", Tone::dim);
  const std::vector<Bar> bars = stall_bars(costs.blamed_stalls, nullptr, 4);
  float label_width = 0;
  for (const Bar& bar : bars) label_width = std::max(label_width, text_width(bar.label) + 10);
  bar_chart("stalls", bars, 0, 1, label_width);
  ImGui::EndChild();
  ImGui::SameLine(0, 20);
  draw_facts(facts, 145);
}

}  // namespace kerf::view
