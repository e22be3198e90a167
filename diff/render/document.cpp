#include <algorithm>
#include <numeric>

#include "diff/render/cells.h"
#include "diff/render/kernels.h"
#include "diff/render/tables.h"
#include "diff/wording.h"
#include "support/document/charts.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kKernelsInChart = 10;
constexpr size_t kNameWidth = 100;

void add_side(TextTable& sides, const std::string& name, const std::vector<ComparedRun>& runs) {
  const std::string paths = runs.size() == 1
                                ? runs.front().path
                                : formatted("{} runs, {} to {}", runs.size(), runs.front().path, runs.back().path);
  sides.rows.push_back({name, paths});
  if (const Tags tags = tags_of(runs); !tags.empty()) sides.rows.push_back({name + " tags", tags_text(tags)});
}

void add_gate(Document& document, const Gate& gate) {
  const bool passed = gate.outcome == Gate::Outcome::passed;
  document.paragraph(
      formatted("The gate at {:g}% {}.", 100 * gate.limit,
                gate.outcome == Gate::Outcome::unusable ? "cannot judge these runs" : to_string(gate.outcome)),
      passed ? Tone::good : Tone::bad);
  const auto add_list = [&document](const std::vector<std::string>& sentences, Tone tone) {
    std::vector<ListItem> items;
    for (const std::string& sentence : sentences) items.push_back({{{sentence, tone}}});
    if (!items.empty()) document.list(std::move(items));
  };
  add_list(gate.failures, Tone::plain);
  if (!gate.notes.empty()) document.paragraph("Over the limit without failing:", Tone::faint);
  add_list(gate.notes, Tone::faint);
}

void add_verdict(Document& document, const Comparison& comparison, const std::optional<Gate>& gate) {
  document.heading(1, "Verdict: " + std::string(to_string(comparison.verdict)));
  document.paragraph(comparison.summary, is_change(comparison.verdict) ? tone_of(comparison.verdict) : Tone::plain);
  if (comparison.more_runs) {
    document.paragraph(formatted("About {} more {} per side would settle it.", *comparison.more_runs,
                                 *comparison.more_runs == 1 ? "run" : "runs"));
  }
  if (gate) add_gate(document, *gate);
  for (const ComparisonWarning& warning : comparison.warnings)
    document.paragraph("Warning: " + warning.message, Tone::warning);
  TextTable sides{{{"", Column::text}, {"", Column::name}}};
  add_side(sides, "Base", comparison.base_runs);
  add_side(sides, "New", comparison.new_runs);
  document.table(std::move(sides));
  document.paragraph(comparison.method + " " + comparison.scope, Tone::faint);
}

void add_bar(std::vector<Bar>& bars, const SpanPart& part, int64_t& at_ns) {
  if (part.delta_ns() == 0) return;
  bars.push_back({part.label, static_cast<double>(at_ns), static_cast<double>(at_ns + part.delta_ns()),
                  format_delta(part.delta_ns()), part.delta_ns() < 0 ? Colour::good : Colour::bad});
  at_ns += part.delta_ns();
}

// Only changes are drawn, from zero, so that they stay visible beside a long span.
std::string waterfall_chart(const Comparison& comparison, const std::string& total_label, const Change& total) {
  std::vector<Bar> bars;
  int64_t at_ns = 0;
  int64_t apart_ns = 0;
  for (const SpanPart& part : folded_waterfall(comparison, kKernelsInChart)) {
    if (part.kind == SpanPart::Kind::warm_up_idle || part.kind == SpanPart::Kind::outside_idle) {
      apart_ns += part.delta_ns();
    } else {
      add_bar(bars, part, at_ns);
    }
  }
  if (bars.empty()) return {};
  bars.push_back({"together", 0, static_cast<double>(total.delta_ns() - apart_ns), format_delta(at_ns), Colour::blue});
  return bar_chart(formatted("Change in {}{}", total_label,
                             apart_ns == 0 ? "" : ", excluding idle time at start-up and outside steps"),
                   bars);
}

// The difference of the two sides' breakdowns. One row alone would only repeat the step's time.
void add_breakdown(Document& document, const Comparison& comparison, const RenderOptions& options) {
  if (!comparison.by_steps || comparison.steps->breakdown.size() < 2) return;
  const DataTable table = breakdown_changes_table(comparison);
  const size_t shown = shown_count(table.size(), options);
  std::vector<Bar> bars;
  int64_t at_ns = 0;
  for (const SpanPart& part : step_waterfall(comparison, kKernelsInChart)) add_bar(bars, part, at_ns);
  bars.push_back({"together", 0, static_cast<double>(at_ns), format_delta(at_ns), Colour::blue});
  document.heading(2, table.title);
  document.figure(bar_chart("Change in the mean step", bars));
  document.table(text_table(table, table.view, shown));
  note_hidden(document, table.size() - shown, "Ranges");
}

void add_accounts(Document& document, const Comparison& comparison) {
  TextTable table = change_table(comparison, "Part");
  const auto add_part = [&](const SpanPart& part) {
    Cell label(part.label);
    label.indent = 1;
    const Change plain{part.base_ns, part.new_ns};
    std::vector<Cell> row =
        change_row(comparison, label, part.kind == SpanPart::Kind::kernel ? comparison.kernel_time : plain);
    for (size_t column = 5; column < row.size() && part.kind != SpanPart::Kind::kernel; ++column) row[column] = "";
    table.rows.push_back(std::move(row));
  };
  const std::vector<SpanPart> parts = folded_waterfall(comparison, 0);
  const auto first_of = [&](SpanPart::Kind kind) {
    return std::ranges::find_if(parts, [kind](const SpanPart& part) { return part.kind >= kind; });
  };
  const auto overlap = first_of(SpanPart::Kind::overlap);
  const auto idle = first_of(SpanPart::Kind::idle);
  table.rows.push_back(change_row(comparison, "GPU time", comparison.gpu_time));
  std::for_each(parts.begin(), overlap, add_part);
  if (overlap != idle && (overlap->base_ns != 0 || overlap->new_ns != 0)) {
    add_part(*overlap);
    table.rows.back()[0] = "Overlap";
  }
  const bool by_step = comparison.basis == Basis::step;
  if (comparison.span) {
    table.rows.push_back(change_row(comparison, "Idle", *comparison.idle));
    if (!by_step && idle != parts.end() && parts.back().kind != SpanPart::Kind::idle)
      std::for_each(idle, parts.end(), add_part);
    table.rows.push_back(change_row(comparison, {by_step ? "Step" : "Span", Tone::strong}, *comparison.span));
  }
  document.heading(2, "Where the change is");
  document.figure(waterfall_chart(comparison,
                                  !comparison.span ? "GPU time"
                                  : by_step        ? "step time"
                                                   : "span",
                                  comparison.span.value_or(comparison.gpu_time)));
  document.table(std::move(table));
}

void add_steps(Document& document, const Comparison& comparison) {
  const StepsChange& steps = *comparison.steps;
  document.heading(2, "Steps");
  std::string text = formatted("'{}' runs {} times.", steps.name, format_launches(steps.base_count, steps.new_count));
  if (steps.inferred) text += " No range marks it, so it is inferred from the launches; --steps overrides that.";
  if (steps.base_warm_up_count + steps.new_warm_up_count > 0) {
    const auto warm_up = [](double count, int64_t ns) {
      return count == 0 ? "none"
                        : formatted("{} {} of {}", format_number(count), count == 1 ? "step" : "steps", format_ns(ns));
    };
    text += formatted(" Warm-up is set apart and not judged: {} in the base, {} in the new.",
                      warm_up(steps.base_warm_up_count, steps.base_warm_up_ns),
                      warm_up(steps.new_warm_up_count, steps.new_warm_up_ns));
  }
  text += formatted(
      " Step time is the mean, with any time between steps; the median, which kerf-analyze gives, is {} → {}.",
      format_ns(steps.base_median_ns), format_ns(steps.new_median_ns));
  if (steps.profiled_warm_up)
    text += " Counters were collected before the judged steps, which adds to the elapsed time.";
  document.paragraph(text);
  TextTable table = change_table(comparison, "");
  if (comparison.basis == Basis::run) {
    table.rows.push_back(change_row(comparison, "Step time", steps.step_time));
    table.rows.push_back(change_row(comparison, "GPU time per step", steps.step_gpu_time));
  }
  for (const OtherStepChange& other : steps.others) {
    table.rows.push_back(change_row(comparison, formatted("Time per '{}'", other.name), other.step_time));
    table.rows.push_back(change_row(comparison, formatted("GPU time per '{}'", other.name), other.gpu_time));
  }
  if (steps.outside_gpu_time.base_ns + steps.outside_gpu_time.new_ns > 0) {
    table.rows.push_back(change_row(comparison,
                                    steps.follows_tuning ? "Tuning and set-up (not judged)" : "GPU time outside steps",
                                    steps.outside_gpu_time));
  }
  document.table(std::move(table));

  const auto series = [](const char* label, Colour colour, const std::vector<int64_t>& lengths_ns) {
    PlotSeries line{{label, colour}};
    for (const int64_t ns : lengths_ns)
      line.points.push_back({static_cast<double>(line.points.size() + 1), static_cast<double>(ns)});
    return line;
  };
  document.figure(plot(
      "Time of each step", {"Step"}, {"Time", format_duration, steps.base_warm_up_count + steps.new_warm_up_count > 0},
      {series("Base", Colour::grey, steps.base_steps_ns), series("New", Colour::blue, steps.new_steps_ns)}));
}

void add_host_lines(Document& document, const Comparison& comparison, const RenderOptions& options) {
  if (comparison.host_lines.empty()) return;
  const DataTable table = code_changes_table(comparison, comparison.host_lines);
  const size_t shown = shown_count(table.size(), options);
  document.heading(2, table.title);
  document.table(text_table(table, table.view, shown));
  note_hidden(document, table.size() - shown, "Lines");
}

// The ranges that changed most, in the tree's order. Each is named by its path unless its parent is shown.
void add_ranges(Document& document, const Comparison& comparison, const RenderOptions& options) {
  const std::vector<RangeChange>& ranges = comparison.ranges;
  if (ranges.empty()) return;
  std::vector<size_t> shown(ranges.size());
  std::iota(shown.begin(), shown.end(), size_t{0});
  std::ranges::stable_sort(shown, {}, [&](size_t i) { return -std::abs(ranges[i].gpu_time.delta_ns()); });
  shown.resize(shown_count(shown.size(), options));
  std::ranges::sort(shown);

  const DataTable declared = range_changes_table(comparison);
  TextTable table = text_table(declared, declared.view, shown);
  std::vector<const RangeChange*> open;
  for (size_t row = 0; row < shown.size(); ++row) {
    const RangeChange& range = ranges[shown[row]];
    while (!open.empty() && !range.path.starts_with(open.back()->path + "/")) open.pop_back();
    Cell& name = table.rows[row][0] = range.path.substr(open.empty() ? 0 : open.back()->path.size() + 1);
    name.indent = open.size();
    open.push_back(&range);
  }
  document.heading(2, declared.title);
  document.table(std::move(table));
  note_hidden(document, ranges.size() - shown.size(), "Ranges");
}

void add_findings(Document& document, const char* title, const std::vector<FindingChange>& findings, bool fixed,
                  const RenderOptions& options) {
  if (findings.empty()) return;
  std::vector<ListItem> items;
  for (size_t i = 0; i < shown_count(findings.size(), options); ++i) {
    const FindingChange& finding = findings[i];
    ListItem item{{{finding.rule, fixed ? Tone::good : Tone::bad}}};
    if (const std::string& place = finding.kernel.empty() ? finding.range : finding.kernel; !place.empty()) {
      item.title.emplace_back(fit_name(place, kNameWidth));
    }
    if (!fixed) item.paragraphs.emplace_back(finding.message);
    items.push_back(std::move(item));
  }
  document.heading(2, title);
  const size_t hidden = findings.size() - items.size();
  document.list(std::move(items));
  note_hidden(document, hidden, "Findings");
}

}  // namespace

Document comparison_document(const Comparison& comparison, const std::optional<Gate>& gate,
                             const RenderOptions& options) {
  Document document;
  add_verdict(document, comparison, gate);
  add_breakdown(document, comparison, options);
  add_host_lines(document, comparison, options);
  add_accounts(document, comparison);
  if (comparison.steps) add_steps(document, comparison);
  add_ranges(document, comparison, options);
  add_kernels(document, comparison, options);
  add_replacements(document, comparison, options);
  add_findings(document, "Findings introduced", comparison.introduced_findings, false, options);
  add_findings(document, "Findings fixed", comparison.fixed_findings, true, options);
  add_source_lines(document, comparison, options);
  if (options.all_metrics) add_metrics(document, comparison);
  return document;
}

}  // namespace kerf
