#include "diff/explain/lines.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/text/utf8.h"

namespace kerf {
namespace {

// Declarations have no instructions. They count as the kernel's between two lines that have, if those are this close.
constexpr size_t kWidestGapRows = 12;
// An unedited line is shown when it holds this share of the change in the time of a launch.
constexpr double kSmallestShareOfChange = 0.1;

// Builds live in different folders, and a kernel's only file may have been renamed.
std::optional<uint32_t> partner_file(const SourceView& base, uint32_t file, const SourceView& next) {
  std::optional<uint32_t> same_name;
  for (uint32_t i = 0; i < next.files.size(); ++i) {
    if (next.files[i].path == base.files[file].path) return i;
    if (file_name_of(next.files[i].path) == file_name_of(base.files[file].path)) same_name = i;
  }
  return base.files.size() == 1 && next.files.size() == 1 ? 0 : same_name;
}

using Costs = std::array<const SourceCosts*, 2>;  // by side; null for a line without instructions

// The kernel's rows of a matched file.
std::map<size_t, Costs> rows_of_kernel(const LineComparer::FileMatch& match, const SourceView* const (&views)[2],
                                       const uint32_t (&files)[2]) {
  std::map<size_t, Costs> rows;
  for (const int side : {0, 1}) {
    for (const SourceView::Line& line : views[side]->lines) {
      if (line.file != files[side] || line.number == 0 || line.number > match.row_of_line[side].size()) continue;
      rows[match.row_of_line[side][line.number - 1]][side] = &line.costs;
    }
  }
  std::vector<size_t> between;
  for (auto row = rows.begin(); row != rows.end() && std::next(row) != rows.end(); ++row) {
    const size_t end = std::next(row)->first;
    for (size_t i = row->first + 1; i < end && end - row->first <= kWidestGapRows; ++i) between.push_back(i);
  }
  for (const size_t row : between) rows[row] = {};
  return rows;
}

std::optional<LineChange::Side> side_of(const SourceView& view, uint32_t file, uint32_t line,
                                        const SourceCosts* costs) {
  if (line == 0) return std::nullopt;
  LineChange::Side side{line, (*view.files[file].lines)[line - 1]};
  if (costs == nullptr) return side;
  if (const Figure samples = costs->blamed_samples) side.samples = static_cast<uint64_t>(std::llround(*samples));
  side.share = costs->blamed_fraction;
  return side;
}

bool holds_the_change(const KernelChange& kernel, const LineChange& line) {
  if (!kernel.per_launch || !is_change(kernel.per_launch->verdict)) return false;
  const auto time_ns = [](const std::optional<LineChange::Side>& side, int64_t launch_ns) {
    return side ? side->share.value_or(0) * static_cast<double>(launch_ns) : 0;
  };
  const double moved_ns =
      time_ns(line.new_line, kernel.per_launch->new_ns) - time_ns(line.base_line, kernel.per_launch->base_ns);
  return std::abs(moved_ns) >= kSmallestShareOfChange * std::abs(static_cast<double>(kernel.per_launch->delta_ns()));
}

}  // namespace

const LineComparer::FileMatch& LineComparer::match(const SourceView::File& base, const SourceView::File& next) {
  const auto [entry, added] = matches_.try_emplace({base.lines.get(), next.lines.get()});
  FileMatch& match = entry->second;
  if (!added) return match;
  match.rows = match_lines(*base.lines, *next.lines);
  for (size_t i = 0; i < match.rows.size(); ++i) {
    if (match.rows[i].base != 0) match.row_of_line[0].push_back(i);
    if (match.rows[i].next != 0) match.row_of_line[1].push_back(i);
  }
  return match;
}

std::vector<LineChange> LineComparer::compare(const KernelChange& kernel, const SourceView& base,
                                              const SourceView& next) {
  std::vector<LineChange> changes;
  const bool sampled = base.total.samples > 0.0 && next.total.samples > 0.0;
  for (uint32_t file = 0; file < base.files.size(); ++file) {
    const std::optional<uint32_t> partner = partner_file(base, file, next);
    if (!partner || base.files[file].lines->empty() || next.files[*partner].lines->empty()) continue;
    const FileMatch& matched = match(base.files[file], next.files[*partner]);
    for (const auto& [index, costs] : rows_of_kernel(matched, {&base, &next}, {file, *partner})) {
      const LineMatch& row = matched.rows[index];
      LineChange line{next.files[*partner].path, side_of(base, file, row.base, costs[0]),
                      side_of(next, *partner, row.next, costs[1]), row.edited};
      if (row.edited || (sampled && holds_the_change(kernel, line))) changes.push_back(std::move(line));
    }
  }
  return changes;
}

}  // namespace kerf
