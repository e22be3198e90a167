// The steady step: where its time goes, what a change would gain, and how steps vary.
#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

constexpr size_t kMostColumns = 400;  // in a chart
constexpr size_t kMostNamedSteps = 5;
constexpr size_t kMostKinds = 3;  // that get a table of their own

// Such as "step 1 (1.20 s), step 7 (80.0 ms)", the slowest first.
std::string name_steps(const Steps& process, bool Step::* flag) {
  std::vector<size_t> chosen;
  for (size_t i = 0; i < process.steps.size(); ++i) {
    if (process.steps[i].*flag && (flag == &Step::disturbed || !process.steps[i].disturbed)) chosen.push_back(i);
  }
  const auto length_ns = [&](size_t i) { return process.steps[i].window.duration_ns(); };
  std::ranges::stable_sort(chosen, std::greater(), length_ns);
  std::string text;
  for (size_t i = 0; i < std::min(chosen.size(), kMostNamedSteps); ++i) {
    text += formatted("{}step {} ({})", i > 0 ? ", " : "", chosen[i] + 1, duration_cell(length_ns(chosen[i])));
  }
  return chosen.size() > kMostNamedSteps
             ? formatted("{} and {} more", text, format_count(chosen.size() - kMostNamedSteps))
             : text;
}

// Warm-up is left out, since it would flatten the rest. In a long run, a column is the slowest of its neighbours.
void add_step_chart(ReportPage& page, const Steps& process, const std::string& title) {
  if (process.steady.count < 2) return;
  std::vector<PlotSeries> series = {{{"Steady", Colour::blue}, PlotSeries::columns},
                                    {{"Slow", Colour::bad}, PlotSeries::columns},
                                    {{"With counters", Colour::grey}, PlotSeries::columns}};
  const size_t stride = (process.steps.size() + kMostColumns - 1) / kMostColumns;
  for (size_t first = process.warm_up_count; first < process.steps.size(); first += stride) {
    const auto steps = std::span(process.steps).subspan(first, std::min(stride, process.steps.size() - first));
    const auto slowest =
        std::ranges::max_element(steps, {}, [](const Step& step) { return step.window.duration_ns(); });
    const auto number = static_cast<double>(first + 1) + static_cast<double>(slowest - steps.begin());
    series[slowest->disturbed ? 2
           : slowest->outlier ? 1
                              : 0]
        .points.push_back({number, static_cast<double>(slowest->window.duration_ns())});
  }
  page.document.figure(plot(title, {"Step"}, {"Time", format_duration}, series));
}

void add_range_breakdown(ReportPage& page, const Breakdown& breakdown, bool with_table) {
  const Steps& steps = page.analysis.timeline->steps[breakdown.kind];
  const WallParts& total = breakdown.total;
  const auto part = [&total](int64_t part_ns) {
    return formatted("{} ({})", duration_cell(part_ns), share_cell(part_ns, total.wall_ns()).text);
  };
  page.document.paragraph(formatted(
      "The mean {} takes {}. The GPU works for {}, idles for the host for {}, and waits to start launched work for {}.",
      steps.name == "step" ? steps.name : "'" + steps.name + "'", duration_cell(total.wall_ns()), part(total.gpu_ns),
      part(total.host_ns), part(total.latency_ns)));
  if (!with_table || breakdown.rows.size() < 2) return;
  const DataTable table = parts_table(breakdown);
  TextTable text = text_table(table, table.view, page.layout.rows);
  if (page.has_charts()) {
    std::vector<StackedBar> bars;
    for (const Breakdown::Row& row : std::span(breakdown.rows).first(text.rows.size())) {
      bars.push_back({text.rows[bars.size()][0].text,
                      {static_cast<double>(row.parts.gpu_ns), static_cast<double>(row.parts.host_ns),
                       static_cast<double>(row.parts.latency_ns)}});
    }
    page.document.figure(stacked_bar_chart(
        "Wall time per step",
        {{"GPU work", Colour::blue}, {"Idle for the host", Colour::orange}, {"Idle after launch", Colour::grey}}, bars,
        format_duration));
  }
  page.table(std::move(text), table.size(), table.one, table.many);
}

void add_lines(ReportPage& page) {
  const std::optional<StackProfile>& profile = page.analysis.stacks;
  if (!profile || profile->lines.empty()) return;
  page.table_section(lines_table({page.analysis}));
  std::string notes = "A line's wall time is when the GPU ran its work or idled for it.";
  if (!profile->exact_lines) notes += " torch.profiler gives only the line on which a function starts.";
  if (page.analysis.timeline->time_split.size() > 1)
    notes += formatted(" This is {}.", process_label(page.analysis.summary.recordings[profile->process]));
  page.document.paragraph(notes + " --code REGEX chooses which files count as yours.", Tone::faint);
  if (!page.layout.outline) page.table_section(modules_table({page.analysis}));
}

}  // namespace

void add_breakdown(ReportPage& page) {
  const TimelineAnalysis& timeline = timeline_of(page.analysis);
  if (timeline.has_natural_breakdown()) {
    page.section("Where a step's time goes", ReportPage::major);
    for (size_t i = 0; i < timeline.breakdowns.size(); ++i)
      add_range_breakdown(page, timeline.breakdowns[i], i < kMostKinds);
    const Steps& steps = timeline.steps[timeline.breakdowns.front().kind];
    if (timeline.steps.front().recording != timeline.steps.back().recording)
      page.document.paragraph(
          formatted("This is {}.", process_label(page.analysis.summary.recordings[steps.recording])), Tone::faint);
    page.document.paragraph(
        steps.unprofiled_ns
            ? formatted("Without Kerf, the median step would take about {}. Savings are of the mean step without Kerf.",
                        duration_cell(steps.unprofiled_ns))
            : "The report does not say what profiling cost, so the host's part may be smaller without "
              "it. Savings leave "
              "out only the profiler's time in its buffers and in graph launches.",
        Tone::faint);
  }
  add_lines(page);
}

void add_what_if(ReportPage& page) {
  const DataTable table = what_if_table({page.analysis});
  if (table.size() == 0) return;
  page.section(table.title, ReportPage::major);
  page.document.table(text_table(table, table.view));
  if (!page.analysis.what_if.front().step.empty())
    page.document.paragraph("The steps are medians, and the saving is of the mean.", Tone::faint);
}

void add_steps(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (timeline_of(analysis).steps.empty() || page.analysis.scope.some_kernels_only()) return;
  page.section("Steps");
  const std::vector<Steps>& kinds = timeline_of(analysis).steps;
  const bool several = kinds.size() > 1;
  std::vector<std::string> notes;
  for (size_t i = 0; i < page.shown(timeline_of(analysis).steps.size()); ++i) {
    const Steps& process = timeline_of(analysis).steps[i];
    const std::string label = kinds.front().recording != kinds.back().recording
                                  ? process_label(analysis.summary.recordings[process.recording])
                                  : "'" + process.name + "'";
    for (const auto& [what, flag] :
         {std::pair("Set apart as warm-up", &Step::warm_up), std::pair("Slow", &Step::outlier),
          std::pair("Slowed by collecting counters", &Step::disturbed)}) {
      const std::string named = name_steps(process, flag);
      if (!named.empty() && !page.layout.outline)
        notes.push_back(formatted("{}{}: {}.", what, several ? " in " + label : "", named));
    }
    if (i == 0 && page.has_charts())
      add_step_chart(page, process, several ? "Steps of " + label : "Steps after the warm-up");
  }
  if (kinds.front().source == StepSource::inferred)
    notes.emplace_back("No range marks the steps, so they are inferred from the launches. --steps overrides that.");
  const DataTable table = step_summary_table({analysis});
  page.table(text_table(table, table.view, page.layout.rows), table.size(), table.one, table.many);
  for (const std::string& note : notes) page.document.paragraph(note);
}

}  // namespace kerf
