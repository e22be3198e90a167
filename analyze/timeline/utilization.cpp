#include "analyze/timeline/utilization.h"

#include <algorithm>

namespace kerf {
namespace {

// A sample holds since the one before. Sets the times of `row`, and returns the mean.
std::optional<double> measure(const std::vector<Sample>& samples, const std::vector<TimeSpan>& spans,
                              Utilization& row) {
  row.sampled_ns = row.missed_ns = 0;
  double sum = 0;
  for (const TimeSpan span : spans) {
    auto next = std::ranges::upper_bound(samples, span.start_ns, {}, &Sample::time_ns);
    for (int64_t at_ns = span.start_ns; at_ns < span.end_ns; ++next) {
      const TimeSpan part = {at_ns,
                             next == samples.end() ? span.end_ns : std::clamp(next->time_ns, at_ns, span.end_ns)};
      at_ns = part.end_ns;
      if (next != samples.begin() && next != samples.end() && next->value >= 0) {
        row.sampled_ns += part.duration_ns();
        sum += std::min(next->value, 100.0) / 100 * static_cast<double>(part.duration_ns());
        continue;
      }
      row.missed_ns += part.duration_ns();
      if (part.duration_ns() > row.longest_miss.value_or(TimeSpan()).duration_ns()) row.longest_miss = part;
      if (next == samples.end()) break;
    }
  }
  return row.sampled_ns > 0 ? std::optional(sum / static_cast<double>(row.sampled_ns)) : std::nullopt;
}

}  // namespace

std::vector<Utilization> measure_utilization(const Report& report, const std::vector<TimeSplit>& splits,
                                             const Steps* steps) {
  std::vector<Utilization> rows;
  for (const TimeSplit& split : splits) {
    Utilization row{split.device};
    for (const Series& series : report.series) {
      const std::string& name = report.metrics[series.metric].name;
      std::optional<double>* mean = name == series_metric::kSmUtilization       ? &row.sm
                                    : name == series_metric::kTensorUtilization ? &row.tensor
                                    : name == series_metric::kDramUtilization   ? &row.dram
                                                                                : nullptr;
      if (mean == nullptr || series.device != split.device) continue;
      *mean = measure(series.samples, steps != nullptr ? steps->steady_spans : std::vector{split.span}, row);
    }
    if (row.sampled_ns + row.missed_ns > 0) rows.push_back(row);
  }
  return rows;
}

}  // namespace kerf
