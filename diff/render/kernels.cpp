#include "diff/render/kernels.h"

#include <algorithm>

#include "analyze/kernel/counters.h"
#include "analyze/summary/early_start.h"
#include "diff/render/cells.h"
#include "diff/render/tables.h"
#include "diff/wording.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kNameWidth = 100;
constexpr size_t kMostMembers = 8;
constexpr size_t kMostLines = 12;

bool renamed(const KernelChange& kernel) {
  return kernel.pairing != Pairing::none && kernel.base_name != kernel.new_name;
}

// Those with a verdict come before those that only wavered, so that noise in large kernels hides no real change.
std::vector<const KernelChange*> shown_kernels(const Comparison& comparison, const RenderOptions& options) {
  std::vector<const KernelChange*> kernels;
  for (const KernelChange& kernel : comparison.kernels) kernels.push_back(&kernel);
  std::ranges::stable_partition(kernels, [](const KernelChange* kernel) {
    return kernel->time.verdict != Verdict::same && kernel->time.verdict != Verdict::inconclusive;
  });
  kernels.resize(shown_count(kernels.size(), options));
  return kernels;
}

std::string pairing_note(const KernelChange& kernel) {
  switch (kernel.pairing) {
    case Pairing::user:
      return "paired as you asked";
    case Pairing::suffix:
      return "only a generated suffix differs";
    case Pairing::template_arguments:
      return "its template arguments changed";
    default:
      return "inferred from its place among the launches";
  }
}

void add_reasons(Document& document, const std::vector<const KernelChange*>& kernels) {
  std::vector<ListItem> items;
  bool unexplained = false;
  for (const KernelChange* kernel : kernels) {
    if (kernel->pairing == Pairing::none) continue;
    const bool changed =
        kernel->per_launch && is_change(kernel->per_launch->verdict) && is_change(kernel->time.verdict);
    unexplained = unexplained || (changed && kernel->metrics.empty());
    ListItem item{{{fit_name(kernel->name(), kNameWidth), Tone::strong},
                   {format_change(kernel->time), tone_of(kernel->time.verdict)}}};
    if (renamed(*kernel)) {
      item.paragraphs.emplace_back(
          formatted("was {}: {}", fit_name(*kernel->base_name, kNameWidth), pairing_note(*kernel)), Tone::faint);
    }
    // The table has said it all when only the count changed.
    if (!changed && !renamed(*kernel) && kernel->reasons.size() == 1 && kernel->reasons[0].code == "launch-count")
      continue;
    for (const ChangeReason& reason : kernel->reasons) {
      item.paragraphs.push_back(reason.incidental ? Cell("also changed: " + reason.text, Tone::faint) : reason.text);
    }
    if (kernel->from_launch_count_ns != 0 && changed) {
      item.paragraphs.emplace_back(formatted("time per launch {} → {} ({})", format_ns(kernel->per_launch->base_ns),
                                             format_ns(kernel->per_launch->new_ns),
                                             format_delta(kernel->from_launch_time_ns)));
    }
    if (!item.paragraphs.empty()) items.push_back(std::move(item));
  }
  if (items.empty() && !unexplained) return;
  document.heading(2, "Why");
  if (!items.empty()) document.list(std::move(items));
  if (unexplained) {
    document.paragraph(
        "A trace shows only how kernels were launched. To see what changed inside them, capture both sides with "
        "kerf-capture --set full.",
        Tone::faint);
  }
}

Cell samples_cell(const std::optional<LineChange::Side>& side) {
  if (!side) return "";
  if (!side->samples) return kAbsentText;
  Cell cell(format_count(*side->samples) + (side->share ? " (" + format_percent(*side->share) + ")" : ""));
  cell.bar = side->share;
  return cell;
}

}  // namespace

void add_kernels(Document& document, const Comparison& comparison, const RenderOptions& options) {
  if (comparison.kernels.empty()) return;
  const std::vector<const KernelChange*> kernels = shown_kernels(comparison, options);
  std::vector<size_t> rows;
  for (const KernelChange* kernel : kernels) rows.push_back(static_cast<size_t>(kernel - comparison.kernels.data()));
  const DataTable table = kernel_changes_table(comparison);
  document.heading(2, table.title);
  document.table(text_table(table, table.view, rows));
  if (comparison.kernel_time.early.any()) document.paragraph(kEarlyNote, Tone::faint);
  note_hidden(document, comparison.kernels.size() - kernels.size(), "Kernels");
  add_reasons(document, kernels);
}

void add_replacements(Document& document, const Comparison& comparison, const RenderOptions& options) {
  if (comparison.replacements.empty()) return;
  TextTable table = change_table(comparison, "Range and kernels", {{"Launches"}});
  const size_t count = shown_count(comparison.replacements.size(), options);
  for (size_t i = 0; i < count; ++i) {
    const Replacement& replacement = comparison.replacements[i];
    table.rows.push_back(
        change_row(comparison, {replacement.range.empty() ? "(no range)" : replacement.range, Tone::strong},
                   replacement.time, {format_launches(replacement.base_launches, replacement.new_launches)}));
    const size_t members = replacement.members.size();
    const size_t hidden = options.top == 0 || members <= kMostMembers + 1 ? 0 : members - kMostMembers;
    const auto gains = static_cast<size_t>(std::ranges::count_if(
        replacement.members, [](const Replacement::Member& member) { return member.new_ns < member.base_ns; }));
    // The smallest changes lie between the gains and the losses.
    const size_t first_hidden =
        hidden == 0 ? members : std::min(gains, kMostMembers - std::min(members - gains, kMostMembers / 2));
    Replacement::Member others;
    const auto add_row = [&](const std::string& name, const Replacement::Member& member) {
      Cell cell(name);
      cell.indent = 1;
      const Verdict verdict = member.base_launches == 0  ? Verdict::added
                              : member.new_launches == 0 ? Verdict::removed
                                                         : Verdict::same;
      std::vector<Cell> row = change_row(comparison, cell, {member.base_ns, member.new_ns, verdict},
                                         {format_launches(member.base_launches, member.new_launches)});
      for (size_t column = 4; column + 1 < row.size(); ++column) row[column] = "";
      table.rows.push_back(std::move(row));
    };
    for (size_t m = 0; m < members; ++m) {
      const Replacement::Member& member = replacement.members[m];
      if (m < first_hidden || m >= first_hidden + hidden) {
        add_row(comparison.kernels[member.kernel].kind.label, member);
        continue;
      }
      others = {0, others.base_launches + member.base_launches, others.new_launches + member.new_launches,
                others.base_ns + member.base_ns, others.new_ns + member.new_ns};
      if (m + 1 == first_hidden + hidden) add_row(format_count(hidden) + " other kernels", others);
    }
  }
  document.heading(2, "Replaced kernels");
  document.paragraph("Inferred from launch order and NVTX ranges; each group counts only the launches in its range.",
                     Tone::faint);
  document.table(std::move(table));
  note_hidden(document, comparison.replacements.size() - count, "Groups");
}

void add_source_lines(Document& document, const Comparison& comparison, const RenderOptions& options) {
  TextTable table{
      {{"Line", Column::text}, {"Base samples"}, {"New samples"}, {"", Column::text}, {"Source", Column::code}}};
  size_t hidden = 0;
  for (const KernelChange* kernel : shown_kernels(comparison, options)) {
    if (kernel->lines.empty()) continue;
    table.rows.push_back({{fit_name(kernel->name(), kNameWidth / 3), Tone::strong}, "", "", "", ""});
    const size_t count = options.top == 0 ? kernel->lines.size() : std::min(kernel->lines.size(), kMostLines);
    hidden += kernel->lines.size() - count;
    for (size_t i = 0; i < count; ++i) {
      const LineChange& line = kernel->lines[i];
      const auto add_row = [&](const LineChange::Side& side, Cell base, Cell next, Cell mark) {
        Cell place(formatted("{}:{}", file_name_of(line.file), side.line));
        place.indent = 1;
        const std::string text = side.text.substr(std::min(side.text.find_first_not_of(" \t"), side.text.size()));
        table.rows.push_back({place, std::move(base), std::move(next), mark, {text, mark.tone}});
      };
      if (!line.edited) add_row(*line.new_line, samples_cell(line.base_line), samples_cell(line.new_line), "");
      if (line.edited && line.base_line) add_row(*line.base_line, samples_cell(line.base_line), "", {"-", Tone::bad});
      if (line.edited && line.new_line) add_row(*line.new_line, "", samples_cell(line.new_line), {"+", Tone::good});
    }
  }
  if (table.rows.empty()) return;
  document.heading(2, "Source lines");
  document.paragraph("Lines that were edited (- and +) or where the time moved, with the stall samples blamed on them.",
                     Tone::faint);
  document.table(std::move(table));
  note_hidden(document, hidden, "Lines");
}

void add_metrics(Document& document, const Comparison& comparison) {
  document.heading(2, "Metrics");
  bool any = false;
  for (const KernelChange& kernel : comparison.kernels) {
    if (kernel.metrics.empty()) continue;
    any = true;
    TextTable table{{{"Metric, per launch", Column::name}, {"Base"}, {"New"}, {"%"}}};
    for (const MetricChange& metric : kernel.metrics) {
      const auto reading = [&](Figure value) {
        return format_reading({.name = metric.name, .unit = metric.unit, .value = value}, false);
      };
      const std::optional<double> fraction = metric.fraction();
      table.rows.push_back({metric.name, reading(metric.base_value), reading(metric.new_value),
                            fraction ? format_signed_percent(*fraction) : kAbsentText});
    }
    document.begin_fold(fit_name(kernel.kind.label, kNameWidth));
    document.table(std::move(table));
    document.end_fold();
  }
  if (!any) document.paragraph("No paired kernel has counters. Capture both sides with kerf-capture --set full.");
}

}  // namespace kerf
