// Where the time went: by device, step, range and gap.
#include <numeric>

#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

constexpr size_t kMostColumns = 400;  // in a chart
constexpr size_t kMostNamedSteps = 5;
constexpr size_t kMostGaps = 5;

// The steady steps get a row of their own, after their device's, where set-up and warm-up change the picture.
std::vector<TimeSplit> listed_splits(const ReportPage& page) {
  const Analysis& analysis = page.analysis;
  std::vector<TimeSplit> splits;
  for (const TimeSplit& split :
       std::span(timeline_of(analysis).time_split).first(page.shown(timeline_of(analysis).time_split.size()))) {
    splits.push_back(split);
    if (timeline_of(analysis).steady_steps_paused()) continue;
    const auto steady = std::ranges::find(timeline_of(analysis).steady_split, split.device, &TimeSplit::device);
    if (steady == timeline_of(analysis).steady_split.end() || steady->span_ns() / 19 >= split.span_ns() / 20) continue;
    splits.push_back(*steady);
  }
  return splits;
}

void add_split_chart(ReportPage& page, const std::vector<TimeSplit>& splits, const TextTable& table) {
  std::vector<StackedBar> bars;
  for (const TimeSplit& split : splits) {
    bars.push_back({table.rows[bars.size()][0].text,
                    {static_cast<double>(split.compute_ns), static_cast<double>(split.exposed_communication_ns),
                     static_cast<double>(split.exposed_copy_ns), static_cast<double>(split.idle_ns())}});
  }
  page.document.figure(
      stacked_bar_chart("From each GPU's first work to its last",
                        {{"Compute", Colour::blue},
                         {"Communication alone", Colour::purple},
                         {"Copies alone", Colour::orange},
                         {page.analysis.scope.all_work() ? "Idle" : "Idle or filtered out", Colour::grey}},
                        bars, format_duration));
}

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

// The rows with the most GPU time, in the tree's order. A parent has at least its child's, and comes before it.
std::vector<size_t> heaviest_ranges(const ReportPage& page) {
  const Table<RangeSummary>& rows = timeline_of(page.analysis).ranges.rows;
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return rows[RangeId(i)].total.added_gpu_ns(); });
  order.resize(page.shown(order.size()));
  std::ranges::sort(order);
  return order;
}

}  // namespace

void add_time_split(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (timeline_of(analysis).time_split.empty() || page.analysis.scope.some_kernels_only()) return;
  page.section("GPU time");
  const std::vector<TimeSplit> splits = listed_splits(page);
  TableView view = time_split_table({analysis}).view;
  view.push_back(spare("launch_latency_ns"));
  TextTable table = text_table(splits_table(analysis, splits), view);
  for (size_t i = 1; i < splits.size(); ++i) {
    if (splits[i].device != splits[i - 1].device) continue;
    table.rows[i][0].text += ", steady steps";
    table.rows[i].pop_back();  // the latency is of the whole run
  }
  if (page.has_charts()) add_split_chart(page, splits, table);
  page.table(
      std::move(table),
      splits.size() + timeline_of(analysis).time_split.size() - page.shown(timeline_of(analysis).time_split.size()),
      "device", "devices");
  if (analysis.summary.paused_calls > 0) {
    page.document.paragraph(
        formatted("Kerf paused the program for at least {} to collect counters, which shows here as idle time "
                  "and lengthens steps and ranges. A plain trace gives the true figures.",
                  duration_cell(analysis.summary.paused_ns)),
        Tone::faint);
  }
}

void add_steps(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (timeline_of(analysis).steps.empty() || page.analysis.scope.some_kernels_only()) return;
  page.section("Steps");
  const bool several = timeline_of(analysis).steps.size() > 1;
  std::vector<std::string> notes;
  for (size_t i = 0; i < page.shown(timeline_of(analysis).steps.size()); ++i) {
    const Steps& process = timeline_of(analysis).steps[i];
    const std::string label = several ? process_label(analysis.summary.recordings[process.recording]) : process.name;
    for (const auto& [what, flag] :
         {std::pair("Set apart as warm-up", &Step::warm_up), std::pair("Slow", &Step::outlier),
          std::pair("Slowed by collecting counters", &Step::disturbed)}) {
      const std::string named = name_steps(process, flag);
      if (!named.empty()) notes.push_back(formatted("{}{}: {}.", what, several ? " in " + label : "", named));
    }
    if (i == 0 && page.has_charts())
      add_step_chart(page, process, several ? "Steps of " + label : "Steps after the warm-up");
  }
  const DataTable table = step_summary_table({analysis});
  page.table(text_table(table, table.view, page.layout.rows), table.size(), table.one, table.many);
  for (const std::string& note : notes) page.document.paragraph(note);
}

void add_ranges(ReportPage& page) {
  const RangeTable& ranges = timeline_of(page.analysis).ranges;
  if (ranges.rows.empty()) return;
  const DataTable declared = ranges_table({page.analysis});
  page.section(declared.title);
  TextTable table = text_table(declared, declared.view, heaviest_ranges(page));
  const bool has_outside = ranges.has_work && ranges.outside.kernel_launches + ranges.outside.copies > 0;
  if (has_outside) {
    const DataTable outside = outside_ranges_table(ranges);
    std::vector<Cell>& row = table.rows.emplace_back(text_table(outside, outside.view).rows[0]);
    row.insert(row.begin(), {{"(in no range)", Tone::faint}, "", ""});
  }
  page.table(std::move(table), declared.size() + (has_outside ? 1 : 0), declared.one, declared.many);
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
  page.table_section(modules_table({page.analysis}));
}

void add_gaps(ReportPage& page) {
  const DataTable gaps = gaps_table({page.analysis});
  if (gaps.size() > 0) page.section(gaps.title);
  page.document.table(text_table(gaps, gaps.view, page.layout.rows == SIZE_MAX ? SIZE_MAX : page.shown(kMostGaps)));
}

}  // namespace kerf
