// The report against its baseline: the verdict, where the difference comes from, and why.
#include <algorithm>
#include <cmath>

#include "diff/render/tables.h"
#include "diff/wording.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/pages/compare/waterfall.h"

namespace kerf::view {
namespace {

Cell verdict_cell(Verdict verdict) { return {std::string(to_string(verdict)), {}, tone_of(verdict)}; }

void draw_verdict(const Comparison& comparison) {
  const Card card("verdict", "");
  figure("Verdict", {capitalized(std::string(to_string(comparison.verdict))),
                     {},
                     comparison.verdict == Verdict::same ? Tone::normal : tone_of(comparison.verdict)});
  const auto next = [](const char* name, const Change* change) {
    if (change == nullptr) return;
    ImGui::SameLine(0, 36);
    figure(formatted("{}, was {}", name, format_duration(change->base_ns)), duration_cell(change->new_ns),
           remark_of(change_cell(change)));
  };
  // Only what the verdict rests on: with steps, the span is mostly set-up.
  if (comparison.by_steps) {
    next("Step", &comparison.steps->step_time);
    next("GPU time per step", &comparison.steps->step_gpu_time);
  } else {
    next("Span", comparison.span ? &*comparison.span : nullptr);
    next("GPU time", &comparison.gpu_time);
    next("Idle", comparison.idle ? &*comparison.idle : nullptr);
  }
  paragraph(comparison.summary);
  const FontScope font(kSmallSize);
  paragraph(comparison.scope + " " + comparison.method, Tone::dim);
  constexpr size_t kMaxWarnings = 4;
  for (size_t i = 0; i < std::min(comparison.warnings.size(), kMaxWarnings); ++i) {
    label("⚠ " + comparison.warnings[i].message, Tone::warning);
  }
  if (comparison.warnings.size() > kMaxWarnings) label("kerf-diff lists more warnings.", Tone::warning);
}

// `change_at` gives a row's change.
template <class ChangeAt>
TableModel changes_table(const DataTable& declared, ShownColumn name, ChangeAt change_at) {
  TableModel table = model_of(declared, {name,
                                         spare(ShownColumn("base_added_ns", "Baseline")),
                                         spare(ShownColumn("new_added_ns", "Now")),
                                         {"added_delta_ns", "Difference"}});
  add_column(table, number_column("Change", 62, "fraction"), [change_at](size_t row) {
    const Change& change = change_at(row);
    return change_cell(change.verdict == Verdict::added || change.verdict == Verdict::removed ? nullptr : &change);
  });
  add_column(table, {"Verdict", 84}, [change_at](size_t row) { return verdict_cell(change_at(row).verdict); });
  return table;
}

TableModel fixed_and_new_findings(const Comparison& comparison) {
  return {{{"State", 60}, {"Rule", 150}, spare({"Where", 130}), {"Finding"}},
          comparison.introduced_findings.size() + comparison.fixed_findings.size(),
          [&comparison](size_t row, size_t column) -> Cell {
            const size_t introduced = comparison.introduced_findings.size();
            const FindingChange& finding =
                row < introduced ? comparison.introduced_findings[row] : comparison.fixed_findings[row - introduced];
            if (column == 0) return row < introduced ? Cell{"new", {}, Tone::bad} : Cell{"fixed", {}, Tone::good};
            if (column == 3) return {finding.message, {}, Tone::dim};
            return {column == 1 ? finding.rule : finding.kernel.empty() ? finding.range : finding.kernel};
          }};
}

void draw_why(PageContext& context, const KernelChange& change) {
  const Comparison& comparison = context.compared->comparison();
  badge(to_string(change.time.verdict), tone_of(change.time.verdict));
  ImGui::SameLine();
  label(change.name(), Tone::normal, ImGui::GetContentRegionAvail().x - 130);
  if (change.new_name) {
    align_right(text_width("Kernel details") + 1);
    if (link("Kernel details")) context.selection = {.page = "details", .kernel = change.name()};
  }
  ImGui::BeginChild("reasons");
  if (change.base_name && change.new_name && change.base_name != change.new_name)
    label("Paired with " + *change.base_name, Tone::dim);
  if (change.per_launch) {
    paragraph(formatted("{} → {} launches, {} → {} each", format_number(change.base_launches),
                        format_number(change.new_launches), format_duration(change.per_launch->base_ns),
                        format_duration(change.per_launch->new_ns)),
              Tone::dim);
  }
  for (const FindingChange& finding : comparison.fixed_findings) {
    if (finding.kernel == change.name() || finding.kernel == change.base_name)
      label("✓ Fixed: " + finding.rule, Tone::good);
  }
  for (const FindingChange& finding : comparison.introduced_findings) {
    if (finding.kernel == change.name()) label("⚠ New: " + finding.rule, Tone::bad);
  }
  draw_reasons(change);
  for (const LineChange& line : change.lines) {
    if (!line.edited) continue;
    const FontScope font(kTextSize, true);
    if (line.base_line)
      label(formatted("-{:>4} {}", line.base_line->line, expand_tabs(trimmed(line.base_line->text))), Tone::baseline);
    if (line.new_line) label(formatted("+{:>4} {}", line.new_line->line, expand_tabs(trimmed(line.new_line->text))));
  }
  ImGui::EndChild();
}

class ComparePage : public Page {
 public:
  void draw(PageContext& context) override {
    if (context.compared == nullptr) {
      context.choose_baseline = empty_state(
          "No baseline",
          "Choose the report from before your change. This page then shows what got faster or slower, and why; "
          "the other pages show the differences too.",
          {}, "Choose a baseline");
      return;
    }
    const Comparison& comparison = context.compared->comparison();

    draw_verdict(comparison);
    if (context.selection.kernel.empty() && !comparison.kernels.empty())
      context.selection.kernel = comparison.kernels[0].name();
    const KernelChange* named = context.compared->kernel(context.selection.kernel);
    const size_t selected = named != nullptr ? static_cast<size_t>(named - comparison.kernels.data()) : 0;
    std::optional<size_t> clicked;
    waterfall_.draw(context, {std::round(ImGui::GetContentRegionAvail().x * 0.42F), -FLT_MIN});
    ImGui::SameLine(0, kGap);
    ImGui::BeginGroup();
    {
      const Card card(
          "tables", "",
          {0, comparison.kernels.empty() ? -FLT_MIN : std::round(ImGui::GetContentRegionAvail().y * 0.64F)});
      const TableEvent event = draw_tables(context, selected);
      if (tab_ == kKernels && (event.selected || event.opened)) clicked = event.opened ? event.opened : event.selected;
      if (tab_ == kKernels && event.opened && comparison.kernels[*event.opened].new_name)
        context.selection.page = "details";
    }
    if (!comparison.kernels.empty()) {
      const Card card("why", "", {0, -FLT_MIN});
      draw_why(context, comparison.kernels[selected]);
    }
    ImGui::EndGroup();
    if (clicked) context.selection.kernel = comparison.kernels[*clicked].name();
  }

 private:
  enum Tab : size_t { kKernels, kRanges, kReplacements, kFindings, kLines, kTabCount };

  TableEvent draw_tables(const PageContext& context, size_t selected) {
    const Comparison& all = context.compared->comparison();
    const NamedTable tables[kTabCount] = {
        {"Kernels", "kernel-changes",
         changes_table(kernel_changes_table(all), "name", [&](size_t i) { return all.kernels[i].time; })},
        {"Ranges", "range-changes",
         changes_table(range_changes_table(all), {"path", "Range, by its GPU time"},
                       [&](size_t i) { return all.ranges[i].gpu_time; })},
        {"Fusions", "fusions",
         changes_table(replacements_table(all), "description", [&](size_t i) { return all.replacements[i].time; })},
        {"Findings", "finding-changes", fixed_and_new_findings(all)},
        {"Lines", "line-changes",
         changes_table(code_changes_table(all, all.host_lines), {"name", "Line, by its wall time"},
                       [&](size_t i) { return all.host_lines[i].wall_time; })}};
    table_tabs(tables, tab_);
    const bool kernels = tab_ == kKernels && !all.kernels.empty();
    return draw_table(tables[tab_].table, states_[tab_],
                      {.name = tables[tab_].name,
                       .height = -FLT_MIN,
                       .searchable = true,
                       .selectable = kernels,
                       .keyboard = true,
                       .selected = kernels ? std::optional(selected) : std::nullopt,
                       .version = context.version()});
  }

  Waterfall waterfall_;
  size_t tab_ = kKernels;
  TableState states_[kTabCount];
};

}  // namespace

std::unique_ptr<Page> make_compare_page() { return std::make_unique<ComparePage>(); }

}  // namespace kerf::view
