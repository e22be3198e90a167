// Where the time went: by device, range and gap.
#include <numeric>

#include "analyze/render/report_page.h"
#include "analyze/tables/labels.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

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
                         {"Communication (not overlapped)", Colour::purple},
                         {"Copies (not overlapped)", Colour::orange},
                         {page.analysis.scope.all_work() ? "Idle" : "Idle or filtered out", Colour::grey}},
                        bars, format_duration));
}

// The rows with the most GPU time, in the tree's order. A parent has at least its child's, and comes before it.
std::vector<size_t> heaviest_ranges(const ReportPage& page) {
  const Table<RangeSummary>& rows = timeline_of(page.steady).ranges.rows;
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
    table.rows[i][0].text += ", steady";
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

void add_ranges(ReportPage& page) {
  const RangeTable& ranges = timeline_of(page.steady).ranges;
  if (ranges.rows.empty()) return;
  const DataTable declared = ranges_table({page.steady});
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

void add_gaps(ReportPage& page) {
  const DataTable gaps = gaps_table({page.steady});
  if (gaps.size() > 0) page.section(gaps.title);
  page.document.table(text_table(gaps, gaps.view, page.layout.rows == SIZE_MAX ? SIZE_MAX : page.shown(kMostGaps)));
}

}  // namespace kerf
