// Where the time went, what to fix first, and the tables behind both.
#include <algorithm>
#include <cmath>
#include <map>

#include "analyze/tables/labels.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/summary/step.h"

namespace kerf::view {
namespace {

constexpr size_t kMaxFindings = 100;
constexpr size_t kMaxDevices = 8;

void draw_figures(const PageContext& context) {
  const Analysis& analysis = context.analysis();
  const Totals none;
  const Totals& base = context.compared != nullptr ? context.compared->base_analysis().summary.totals : none;
  const Totals& totals = analysis.summary.totals;
  const auto next = [](std::string_view name, const Cell& value, const Cell& change, std::string_view help) {
    if (ImGui::GetContentRegionAvail().x < 100) return;
    figure(name, value, remark_of(change));
    tooltip(help);
    ImGui::SameLine(0, 36);
  };
  const Analysis* base_analysis = context.compared != nullptr ? &context.compared->base_analysis() : nullptr;
  const bool paused = analysis.summary.paused_by_counters() ||
                      (base_analysis != nullptr && base_analysis->summary.paused_by_counters());
  const auto total = [&](std::string_view name, std::optional<int64_t> Totals::* which, bool comparable,
                         std::string_view help) {
    next(name, duration_cell(as_number(totals.*which)),
         comparable ? change_cell(as_number(base.*which), as_number(totals.*which)) : Cell(), help);
  };
  total("GPU span", &Totals::gpu_span_ns, !paused, "From the first work on any GPU to the end of the last");
  total("GPU busy", &Totals::gpu_busy_ns, !paused,
        "The part of the span in which some GPU ran a kernel, copy or memset");
  if (totals.unrecorded_ns > 0) {
    total("Not recorded", &Totals::unrecorded_ns, false, "The time between capture windows, which the span leaves out");
  }
  total("Kernel time", &Totals::added_kernel_time_ns, true, "The sum of what all launches add");
  next("Launches", count_cell(as_number(totals.kernel_launches)),
       change_cell(as_number(base.kernel_launches), as_number(totals.kernel_launches)), "Distinct kernels");
  if (!analysis.timeline->steps.empty()) {
    const Steps& steps = *main_steps(analysis.timeline->steps);
    const auto all_disturbed = [](const Steps& process) {
      return std::ranges::all_of(std::span(process.steps).subspan(process.warm_up_count), &Step::disturbed);
    };
    const Steps* base_steps = base_analysis != nullptr ? main_steps(base_analysis->timeline->steps) : nullptr;
    std::optional<double> before;
    if (base_steps != nullptr && base_steps->name == steps.name && !all_disturbed(*base_steps)) {
      before = base_steps->steady.median_ns;
    }
    const bool disturbed = all_disturbed(steps);
    next("Median step", duration_cell(steps.steady.median_ns),
         disturbed ? Cell{"slowed by counters", {}, Tone::warning} : change_cell(before, steps.steady.median_ns),
         formatted("Of {} {} '{}', after {} of warm-up", steps.steady.count,
                   steps.source == StepSource::inferred ? "inferred steps," : "ranges named", steps.name,
                   steps.warm_up_count));
    if (steps.unprofiled_ns)
      next("Without Kerf", duration_cell(*steps.unprofiled_ns), {}, "The median step, estimated");
  }
  const auto peak = std::max_element(
      analysis.timeline->memory.begin(), analysis.timeline->memory.end(), [](const auto& a, const auto& b) {
        return std::pair(a.device.valid(), a.peak_bytes) < std::pair(b.device.valid(), b.peak_bytes);
      });
  if (peak != analysis.timeline->memory.end() && peak->device.valid()) {
    next("Peak memory", number_cell(peak->peak_bytes, format_bytes), {}, "The most that was allocated on one GPU");
  }
  ImGui::NewLine();
}

struct Part {
  const char* name;
  int64_t ns;
  ImU32 colour;
};

std::array<Part, 4> parts_of(const TimeSplit& split, bool all_work) {
  const Palette& colours = palette();
  return {{{"Compute", split.compute_ns, colours.series[0]},
           {"Communication (not overlapped)", split.exposed_communication_ns, colours.series[2]},
           {"Copies (not overlapped)", split.exposed_copy_ns, colours.series[1]},
           {all_work ? "Idle" : "Idle or filtered out", split.idle_ns(), with_alpha(colours.dim, 0.25F)}}};
}

void draw_split(const std::string& name, const TimeSplit& split, bool all_work) {
  const auto share_of = [&](int64_t ns) {
    return static_cast<double>(ns) / static_cast<double>(std::max<int64_t>(split.span_ns(), 1));
  };
  std::vector<Segment> segments;
  for (const Part& part : parts_of(split, all_work)) {
    segments.push_back(
        {share_of(part.ns), part.colour,
         formatted("{}: {} ({})", part.name, format_duration(part.ns), format_percent(share_of(part.ns)))});
  }
  label(name, Tone::dim, kSplitNameWidth - 10);
  ImGui::SameLine(kSplitNameWidth + ImGui::GetStyle().WindowPadding.x);
  stacked_bar(segments, {ImGui::GetContentRegionAvail().x - 160, kSmallSize});
  const std::string busy =
      formatted("{} busy of {}", format_percent(share_of(split.busy_ns)), format_duration(split.span_ns()));
  align_right(text_width(busy) + 1);
  label(busy);
}

void draw_time_split(const PageContext& context, bool has_breakdown) {
  const Analysis& analysis = context.analysis();
  const FontScope font(kSmallSize);
  const std::string set_apart = analysis.set_up ? "Set apart: " + describe(*analysis.set_up) + ". " : "";
  // For one GPU, the breakdown has said it all.
  if (analysis.timeline->time_split.size() <= (has_breakdown ? 1U : 0U)) {
    if (!set_apart.empty()) label(set_apart, Tone::dim);
    return;
  }
  ImGui::Spacing();
  const auto shown =
      std::span(analysis.timeline->time_split).first(std::min(analysis.timeline->time_split.size(), kMaxDevices));
  const std::vector<TimeSplit>& steady = analysis.timeline->steady_split;
  for (const TimeSplit& split : shown) {
    const auto steps = std::ranges::find(steady, split.device, &TimeSplit::device);
    const bool in_steps = steps != steady.end() && !analysis.timeline->steady_steps_paused();
    draw_split(device_name(context.report(), split.device), in_steps ? *steps : split, analysis.scope.all_work());
  }
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + kSplitNameWidth);
  for (size_t i = 0; i < 4; ++i) {
    if (std::ranges::none_of(shown, [&](const TimeSplit& split) { return parts_of(split, true)[i].ns > 0; })) continue;
    const Part part = parts_of(shown.front(), analysis.scope.all_work())[i];
    legend_item(part.colour, part.name);
    ImGui::SameLine(0, 18);
  }
  const size_t hidden = analysis.timeline->time_split.size() - shown.size();
  std::string remark = set_apart + (hidden > 0 ? formatted("The timeline has {} more GPUs. ", hidden) : "");
  const bool paused = analysis.steady().summary.paused_ns > 0;
  if (paused) {
    remark += formatted("⚠ Kerf paused the program for at least {} to collect counters, which shows as idle.",
                        format_duration(analysis.summary.paused_ns));
  }
  label(remark, paused ? Tone::warning : Tone::dim);
}

void draw_findings(PageContext& context) {
  const Analysis& analysis = context.analysis();
  ImGui::Dummy({1, 2});
  if (analysis.findings.empty()) paragraph("No rule found anything to fix.", Tone::dim);
  for (size_t i = 0; i < std::min(analysis.findings.size(), kMaxFindings); ++i) {
    if (draw_finding(analysis, analysis.findings[i], true, i > 0 && analysis.findings.size() > 3))
      context.selection.follow(analysis.findings[i]);
  }
  if (analysis.findings.size() > kMaxFindings) {
    paragraph(formatted("kerf-analyze lists the other {}.", analysis.findings.size() - kMaxFindings), Tone::dim);
  }
  if (!analysis.advice) return;
  ImGui::Separator();
  paragraph(analysis.advice->message, Tone::dim);
  if (!analysis.advice->command.empty()) draw_command(analysis.advice->command);
}

// The tabs that SummaryPage::Tab names, then the other tables, and last the what-if panel.
std::vector<NamedTable> summary_tables(const Analysis& whole, const Compared* compared) {
  const Analysis& analysis = whole.steady();
  const auto optional = [](const char* key) { return spare(ShownColumn(key)); };
  TableView view = {"label", optional("launches"), "total_ns", "share", optional("median_ns")};
  const auto has_counters = [](const KernelDetails& kernel) { return kernel.counters != nullptr; };
  view.push_back(optional(std::ranges::any_of(analysis.details, has_counters) ? "bound" : "p95_ns"));
  if (has_library_kernels(analysis)) view.back() = optional("category");
  TableModel kernels = model_of(kernels_table({analysis}), charged_view(analysis.summary.kernels, view));
  TableModel ranges =
      model_of(ranges_table({analysis}),
               {{"path", "Range"}, "instances", optional("host_ns"), "gpu_time_ns", optional("kernel_launches")});
  if (compared != nullptr) {
    add_column(kernels, change_column(*compared), [&analysis, compared](size_t row) {
      const KernelChange* change = compared->kernel(analysis.summary.kernels.rows[KernelId(row)].name);
      return change_cell(change == nullptr ? nullptr : &change->time);
    });
    add_column(ranges, change_column(*compared), [&analysis, compared](size_t row) {
      const RangeChange* change = compared->range(analysis.timeline->ranges.path(RangeId(row)));
      return change_cell(change == nullptr ? nullptr : &change->gpu_time);
    });
  }
  std::vector<NamedTable> tabs;
  tabs.push_back({"Kernels", "kernels", std::move(kernels)});
  tabs.push_back({"Ranges", "ranges", std::move(ranges)});
  tabs.push_back({"Operators", "operators",
                  model_of(operators_table({analysis}), {"name", "instances", "gpu_time_ns", "kernel_launches"})});
  tabs.push_back({"API calls", "calls",
                  model_of(calls_table({analysis}), {"name", "count", "total_ns", optional("median_ns"),
                                                     optional("p95_ns"), optional("max_ns")})});
  tabs.push_back({"Copies", "copies",
                  model_of(copies_table({analysis}), {"description", "count", "total_ns", "bytes", "bytes_per_s"})});
  tabs.push_back({"Step", "breakdown", model_of(breakdown_table({whole}))});
  tabs.push_back({"Lines", "lines", model_of(lines_table({whole}))});
  tabs.push_back({"Modules", "modules", model_of(modules_table({whole}))});
  for (const ResultTable& entry : kResultTables) {
    // The ranks have a page of their own.
    if (entry.place != ResultTable::standard || entry.make == ranks_table || entry.make == collectives_table) continue;
    const DataTable table = entry.make({whole});
    tabs.push_back({table.title, entry.name, model_of(table)});
  }
  tabs.push_back({"What if", "what-if", {.rows = whole.model ? 1U : 0U}});
  return tabs;
}

class SummaryPage : public Page {
 public:
  void draw(PageContext& context) override {
    {
      const Card card("time", "");
      draw_figures(context);
      draw_time_split(context, draw_breakdowns(context));
    }
    const float room = ImGui::GetContentRegionAvail().x;
    {
      const Card card("findings", "What to fix first", {std::round(room * findings_share_), -FLT_MIN});
      ImGui::BeginChild("list");
      draw_findings(context);
      ImGui::EndChild();
    }
    findings_share_ = std::clamp(findings_share_ + splitter("split", true) / room, 0.15F, 0.6F);
    const Card card("tables", "", {0, -FLT_MIN});
    draw_tables(context);
  }

 private:
  enum Tab : size_t { kKernels, kRanges, kOperators, kCalls };  // those whose rows lead somewhere

  void draw_tables(PageContext& context) {
    const Analysis& analysis = context.analysis().steady();
    const std::vector<NamedTable> tabs = summary_tables(context.analysis(), context.compared);
    table_tabs(tabs, tab_);
    if (tab_ + 1 == tabs.size()) return what_if_.draw(context);
    std::optional<size_t>& selected = selected_[tab_];
    if (tab_ == kKernels) {
      KernelId kernel = selected_kernel(context);
      if (kernel.valid())
        kernel = analysis.summary.kernels.row_of(context.analysis().summary.kernels.rows[kernel].sites.front());
      selected = kernel.valid() ? std::optional<size_t>(kernel.index) : std::nullopt;
    }
    const TableEvent event = draw_table(tabs[tab_].table, states_[tab_],
                                        {.name = tabs[tab_].name,
                                         .height = -20,
                                         .searchable = true,
                                         .selectable = tab_ <= kCalls,
                                         .keyboard = true,
                                         .selected = selected,
                                         .version = context.version()});
    if (event.selected) selected = event.selected;
    if (event.selected && tab_ == kKernels)
      context.selection.kernel = analysis.summary.kernels.rows[KernelId(*selected)].name;
    if (event.opened && tab_ <= kCalls && *event.opened < tabs[tab_].table.rows)
      open(context, tabs[tab_].table, *event.opened);
    const FontScope font(kSmallSize);
    const char* hint = tab_ == kKernels && analysis.summary.kernels.early_launches > 0
                           ? "† Starts before the kernel ahead of it ends, and is charged only what it adds."
                       : tab_ == kKernels ? "Double-click a kernel for its details."
                                          : "Double-click a row to find it on the timeline.";
    label(tab_ <= kCalls ? hint : "", Tone::dim);
  }

  void open(PageContext& context, const TableModel& table, size_t row) const {
    const std::string name = tab_ == kRanges    ? context.analysis().steady().timeline->ranges.rows[RangeId(row)].name
                             : tab_ == kKernels ? context.analysis().steady().summary.kernels.rows[KernelId(row)].name
                                                : table.cell(row, 0).text;
    (tab_ == kKernels ? context.selection.kernel : context.selection.show_search) = name;
    context.selection.page = tab_ == kKernels ? "details" : "timeline";
  }

  size_t tab_ = kKernels;
  std::map<size_t, TableState> states_;  // by tab
  std::map<size_t, std::optional<size_t>> selected_;
  WhatIfPanel what_if_;
  float findings_share_ = 0.35F;
};

}  // namespace

std::unique_ptr<Page> make_summary_page() { return std::make_unique<SummaryPage>(); }

}  // namespace kerf::view
