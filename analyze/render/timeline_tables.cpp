// Where the time went: by device, step, range and gap; and the memory in use.
#include <numeric>

#include "analyze/render/labels.h"
#include "analyze/render/report_page.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

constexpr size_t kMostColumns = 400;  // in a chart
constexpr size_t kMostNamedSteps = 5;
constexpr size_t kMostGaps = 5;

std::string with_share(int64_t part_ns, int64_t whole_ns) {
  return formatted("{} ({})", duration_cell(part_ns), share_cell(part_ns, whole_ns).text);
}

struct LabelledSplit {
  std::string label;
  TimeSplit split;
};

// The steady steps get a row of their own where set-up and warm-up change the picture.
std::vector<LabelledSplit> listed_splits(const ReportPage& page) {
  const Analysis& analysis = page.analysis;
  std::vector<LabelledSplit> splits;
  for (const TimeSplit& split :
       std::span(analysis.timeline->time_split).first(page.shown(analysis.timeline->time_split.size()))) {
    splits.push_back({page.device(split.device), split});
    if (analysis.timeline->steady_steps_paused()) continue;
    const auto steady = std::ranges::find(analysis.timeline->steady_split, split.device, &TimeSplit::device);
    if (steady == analysis.timeline->steady_split.end() || steady->span_ns() / 19 >= split.span_ns() / 20) continue;
    splits.push_back({page.device(split.device) + ", steady steps", *steady});
  }
  return splits;
}

void add_split_chart(ReportPage& page, const std::vector<LabelledSplit>& splits, const char* idle) {
  std::vector<StackedBar> bars;
  for (const auto& [label, split] : splits) {
    bars.push_back({label,
                    {static_cast<double>(split.compute_ns), static_cast<double>(split.exposed_communication_ns),
                     static_cast<double>(split.exposed_copy_ns), static_cast<double>(split.idle_ns())}});
  }
  page.document.figure(stacked_bar_chart("From each GPU's first work to its last",
                                         {{"Compute", Colour::blue},
                                          {"Communication alone", Colour::purple},
                                          {"Copies alone", Colour::orange},
                                          {idle, Colour::grey}},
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
  const Table<RangeSummary>& rows = page.analysis.timeline->ranges.rows;
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return rows[RangeId(i)].total.gpu_ns(); });
  order.resize(page.shown(order.size()));
  std::ranges::sort(order);
  return order;
}

}  // namespace

void add_time_split(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (!analysis.timeline || analysis.timeline->time_split.empty() || page.analysis.scope.some_kernels_only()) return;
  page.section("GPU time");
  const char* idle = analysis.scope.all_work() ? "Idle" : "Idle or filtered out";
  const bool communicates =
      std::ranges::any_of(analysis.timeline->time_split, [](const TimeSplit& s) { return s.communication_ns > 0; });
  TextTable table = {{{"Device", Column::text}, {"Span"}, {"Compute"}}};
  if (communicates) table.columns.insert(table.columns.end(), {{"Communication alone"}, {"Overlapped"}});
  table.columns.insert(table.columns.end(), {{"Copies alone"}, {idle}, {"Launch latency", Column::number, true}});
  const std::vector<LabelledSplit> splits = listed_splits(page);
  for (const auto& [label, split] : splits) {
    const int64_t span_ns = split.span_ns();
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {label, duration_cell(span_ns), with_share(split.compute_ns, span_ns)};
    if (communicates) {
      const std::optional<double> overlap = split.communication_overlap();
      row.insert(row.end(), {with_share(split.exposed_communication_ns, span_ns),
                             overlap ? format_percent(*overlap) : kAbsentText});
    }
    const auto latency = std::ranges::find(analysis.timeline->launch_latency, split.device, &LaunchLatency::device);
    const bool has_latency = latency != analysis.timeline->launch_latency.end() && latency->when_idle;
    row.insert(row.end(), {with_share(split.exposed_copy_ns, span_ns), with_share(split.idle_ns(), span_ns)});
    if (label == page.device(split.device))
      row.emplace_back(has_latency ? duration_cell(latency->when_idle->median_ns) : kAbsentText);
  }
  if (page.has_charts()) add_split_chart(page, splits, idle);
  page.table(std::move(table),
             splits.size() + analysis.timeline->time_split.size() - page.shown(analysis.timeline->time_split.size()),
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
  if (!analysis.timeline || analysis.timeline->steps.empty() || page.analysis.scope.some_kernels_only()) return;
  page.section("Steps");
  const bool several = analysis.timeline->steps.size() > 1;
  TextTable table = {{{several ? "Process" : "Range", Column::name},
                      {"Steady steps"},
                      {"Median"},
                      {"p95", Column::number, true},
                      {"Fastest", Column::number, true},
                      {"Slowest"},
                      {"Kernels a step"},
                      {"Kernel time a step"}}};
  std::vector<std::string> notes;
  for (size_t i = 0; i < page.shown(analysis.timeline->steps.size()); ++i) {
    const Steps& process = analysis.timeline->steps[i];
    const std::string label = several ? process_label(analysis.summary.recordings[process.recording]) : process.name;
    const DurationStats& steady = process.steady;
    const auto count = static_cast<double>(process.steps.size() - process.warm_up_count);
    WorkTotals work;
    for (const Step& step : std::span(process.steps).subspan(process.warm_up_count)) work.add(step.work);
    table.rows.push_back({label, format_count(steady.count), duration_cell(steady.median_ns),
                          duration_cell(steady.p95_ns), duration_cell(steady.min_ns), duration_cell(steady.max_ns),
                          format_number(static_cast<double>(work.kernel_launches) / count),
                          duration_cell(static_cast<double>(work.kernel_ns) / count)});
    for (const auto& [what, flag] :
         {std::pair("Set apart as warm-up", &Step::warm_up), std::pair("Slow", &Step::outlier),
          std::pair("Slowed by collecting counters", &Step::disturbed)}) {
      const std::string named = name_steps(process, flag);
      if (!named.empty()) notes.push_back(formatted("{}{}: {}.", what, several ? " in " + label : "", named));
    }
    if (i == 0 && page.has_charts())
      add_step_chart(page, process, several ? "Steps of " + label : "Steps after the warm-up");
  }
  page.table(std::move(table), analysis.timeline->steps.size(), "process", "processes");
  for (const std::string& note : notes) page.document.paragraph(note);
}

void add_ranges(ReportPage& page) {
  if (!page.analysis.timeline) return;
  const RangeTable& ranges = page.analysis.timeline->ranges;
  if (ranges.rows.empty()) return;
  page.section("NVTX ranges");
  const int64_t all_ns = ranges.all_work().gpu_ns();
  TextTable table = {
      {{"Range", Column::name}, {"Count"}, {"Host time"}, {"GPU time"}, {"Share"}, {"Kernels"}, {"Copies"}}};
  const auto add = [&](Cell name, std::string count, std::string host, const WorkTotals& work) {
    table.rows.push_back({std::move(name), std::move(count), std::move(host)});
    if (!ranges.has_work) return table.rows.back().resize(table.columns.size(), kAbsentText);
    table.rows.back().insert(table.rows.back().end(), {duration_cell(work.gpu_ns()), share_cell(work.gpu_ns(), all_ns),
                                                       format_count(work.kernel_launches), format_count(work.copies)});
  };
  for (const size_t i : heaviest_ranges(page)) {
    const RangeSummary& range = ranges.rows[RangeId(i)];
    Cell name = range.unclosed > 0 ? range.name + " (not all whole)" : range.name;
    name.indent = range.depth;
    const bool seen = range.instances > 0;
    add(name, seen ? format_count(range.instances) : kAbsentText, seen ? duration_cell(range.host_ns) : kAbsentText,
        range.total);
  }
  const bool has_outside = ranges.has_work && ranges.outside.kernel_launches + ranges.outside.copies > 0;
  if (has_outside) add({"(in no range)", Tone::faint}, "", "", ranges.outside);
  page.table(std::move(table), ranges.rows.size() + (has_outside ? 1 : 0), "range", "ranges");
}

void add_gaps(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (!analysis.timeline || analysis.timeline->gaps.empty()) return;
  page.section("Longest idle gaps");
  const bool several = analysis.timeline->time_split.size() > 1;
  TextTable table = {{{"Length"},
                      {"At"},
                      {"Range", Column::name},
                      {"The host was", Column::name},
                      {"Next on the GPU", Column::name, true}}};
  if (several) table.columns.insert(table.columns.begin(), {"Device", Column::text});
  const size_t count = page.layout.rows == SIZE_MAX ? analysis.timeline->gaps.size()
                                                    : page.shown(std::min(analysis.timeline->gaps.size(), kMostGaps));
  for (const IdleGap& gap : std::span(analysis.timeline->gaps).first(count)) {
    const std::string range = gap.warm_up ? gap.range + (gap.range.empty() ? "(set-up)" : " (warm-up)") : gap.range;
    std::vector<Cell>& row = table.rows.emplace_back();
    row = {duration_cell(gap.span.duration_ns()), page.time(gap.span.start_ns), range.empty() ? kAbsentText : range,
           describe_host(gap), gap.next_name};
    if (several) row.insert(row.begin(), page.device(gap.device));
  }
  page.document.table(std::move(table));
}

void add_memory(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (!analysis.timeline || analysis.timeline->memory.empty()) return;
  page.section("Memory");
  TextTable table = {{{"Where", Column::text}, {"Peak"}, {"At"}, {"At the end"}, {"Allocations"}, {"Releases"}}};
  std::vector<PlotSeries> series;
  for (const MemoryUse& use :
       std::span(analysis.timeline->memory).first(page.shown(analysis.timeline->memory.size()))) {
    const std::string label = use.device.valid() ? page.device(use.device) : "host";
    table.rows.push_back({label, format_bytes(static_cast<double>(use.peak_bytes)), page.time(use.peak_time_ns),
                          format_bytes(static_cast<double>(use.final_bytes)), format_count(use.allocations),
                          format_count(use.releases)});
    if (!page.has_charts() || series.size() > static_cast<size_t>(Colour::yellow)) continue;
    series.push_back({{label, static_cast<Colour>(series.size())}, PlotSeries::stairs});
    for (const MemorySample& sample : thinned(use.samples, 4 * kMostColumns)) {
      const auto time_ns = static_cast<double>(sample.time_ns - analysis.scope.origin_ns);
      if (series.back().points.empty()) series.back().points.push_back({time_ns, 0});
      series.back().points.push_back({time_ns, static_cast<double>(sample.bytes) / 0x1p20});
    }
  }
  if (page.has_charts()) {
    page.document.figure(plot("Allocated from the driver", {"Time", format_duration}, {"MiB in use"}, series));
  }
  page.table(std::move(table), analysis.timeline->memory.size(), "device", "devices");
}

}  // namespace kerf
