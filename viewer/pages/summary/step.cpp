#include "viewer/pages/summary/step.h"

#include <algorithm>

#include "analyze/pattern/pattern.h"
#include "analyze/what_if/scenario.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::view {
namespace {

constexpr size_t kMostKinds = 4;
constexpr size_t kMostRanges = 5;  // with a colour of their own

ImU32 colour_of(size_t row) { return row < kMostRanges ? palette().series[row] : palette().series[6]; }
ImU32 idle_colour(ImU32 colour) { return with_alpha(colour, 0.3F); }

std::string name_of(const Breakdown& breakdown, size_t row) {
  if (row >= kMostRanges) return "Other ranges";
  const std::string& range = breakdown.rows[row].range;
  return !range.empty() ? range : breakdown.rows.size() == 1 ? "GPU work" : "In no range";
}

void draw_breakdown(const Steps& steps, const Breakdown& breakdown) {
  std::vector<WallParts> parts(std::min(breakdown.rows.size(), kMostRanges + 1));
  for (size_t i = 0; i < breakdown.rows.size(); ++i) parts[std::min(i, kMostRanges)].add(breakdown.rows[i].parts);
  const auto step_ns = static_cast<double>(std::max<int64_t>(breakdown.total.wall_ns(), 1));
  std::vector<Segment> segments;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string help = formatted("{}: {} of GPU work, {} idle for the host, {} idle after launch",
                                       name_of(breakdown, i), format_duration(parts[i].gpu_ns),
                                       format_duration(parts[i].host_ns), format_duration(parts[i].latency_ns));
    segments.push_back({static_cast<double>(parts[i].gpu_ns) / step_ns, colour_of(i), help});
    segments.push_back(
        {static_cast<double>(parts[i].wall_ns() - parts[i].gpu_ns) / step_ns, idle_colour(colour_of(i)), help});
  }
  label(formatted("Mean {}{}", steps.name, steps.source == StepSource::inferred ? " (inferred)" : ""), Tone::dim,
        kSplitNameWidth - 10);
  ImGui::SameLine(kSplitNameWidth + ImGui::GetStyle().WindowPadding.x);
  stacked_bar(segments, {ImGui::GetContentRegionAvail().x - 160, kSmallSize});
  const std::string busy = formatted(
      "{} busy of {}", format_percent(static_cast<double>(breakdown.total.gpu_ns) / step_ns), format_duration(step_ns));
  align_right(text_width(busy) + 1);
  label(busy);
}

void draw_legend(const Breakdown& breakdown) {
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + kSplitNameWidth);
  const std::string pale = "Pale: the GPU idled";
  for (size_t i = 0; i < std::min(breakdown.rows.size(), kMostRanges + 1); ++i) {
    const std::string name = name_of(breakdown, i);
    if (text_width(name) + text_width(pale) + 60 > ImGui::GetContentRegionAvail().x) break;
    legend_item(colour_of(i), name);
    ImGui::SameLine(0, 18);
  }
  label(pale, Tone::dim);
}

std::vector<std::string> usual_scenarios(const PageContext& context) {
  const Analysis& analysis = context.analysis();
  std::vector<std::string> texts = {"graph", "no-sync"};
  const std::vector<TimeSplit>& splits = analysis.timeline->time_split;
  if (std::ranges::any_of(splits, [](const TimeSplit& split) { return split.communication_ns > 0; }))
    texts.emplace_back("overlap-communication");
  texts.emplace_back("kernel:.=0.5");
  const Table<KernelSummary>& kernels = analysis.steady().summary.kernels.rows;
  if (const std::string& name = context.selection.kernel; !name.empty() || !kernels.empty())
    texts.push_back(formatted("kernel:{}=0.5", exact_pattern(name.empty() ? kernels.begin()->name : name)));
  return texts;
}

}  // namespace

bool draw_breakdowns(const PageContext& context) {
  const Analysis& analysis = context.analysis();
  const std::vector<Breakdown>& breakdowns = analysis.timeline->breakdowns;
  if (!analysis.timeline->has_natural_breakdown()) return false;
  const FontScope font(kSmallSize);
  ImGui::Spacing();
  for (const Breakdown& breakdown : std::span(breakdowns).first(std::min(breakdowns.size(), kMostKinds)))
    draw_breakdown(analysis.timeline->steps[breakdown.kind], breakdown);
  if (breakdowns.size() == 1) draw_legend(breakdowns.front());
  return true;
}

void WhatIfPanel::draw(const PageContext& context) {
  ImGui::NewLine();
  search_box("##scenario", "Add a scenario, such as line:train.py:40=0.5", typed_, 360);
  std::vector<std::string> texts = usual_scenarios(context);
  std::string problem;
  if (!typed_.empty()) {
    try {
      texts.insert(texts.begin(), parse_scenario(typed_).text);
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  const std::vector<Prediction>* predictions =
      await(predictions_, std::pair(context.contents->version, texts), [contents = context.contents, texts] {
        std::vector<Scenario> scenarios;
        scenarios.reserve(texts.size());
        for (const std::string& text : texts)
          scenarios.emplace_back(parse_scenario(text)).patterns = contents->scope.patterns;
        const Analysis& analysis = contents->insights->analysis;
        return predict(*contents->report, contents->insights->attribution, analysis.model.get(),
                       analysis.timeline->steps, scenarios);
      });
  if (predictions == nullptr) {
    shown_.clear();
    return ImGui::NewLine();
  }
  if (std::exchange(shown_, texts) != texts) ++results_;
  ImGui::SameLine();
  draw_table(model_of(predictions_table(*predictions)), state_,
             {.name = "what-if", .height = -20, .version = results_});
  const FontScope font(kSmallSize);
  label(problem.empty() ? "Each row replays the recorded steps with one change. =0.5 halves a time." : problem,
        problem.empty() ? Tone::dim : Tone::warning);
}

}  // namespace kerf::view
