#include "diff/run/conditions.h"

#include <algorithm>
#include <set>

#include "analyze/consistency/ranks.h"
#include "analyze/summary/failure.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// These say where a report went, which of a series it is, and what tracing was found to cost.
bool is_bookkeeping(std::string_view setting) {
  constexpr std::string_view kNames[] = {"output", "force", "repeat", "run", "versus", "side", "traceName", "trace_id"};
  return std::ranges::find(kNames, setting) != std::end(kNames) || setting.starts_with("cost-");
}

std::string joined(const std::set<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

void read_gpus(const Summary& summary, const std::set<DeviceId>& used, RunConditions& conditions) {
  std::map<std::string, size_t> counts;
  std::set<std::string> ids;
  for (const DeviceId id : used) {
    const Device& device = summary.devices[id];
    if (!device.uuid.empty()) ids.insert(device.uuid);
    if (!device.name.empty()) {
      ++counts[device.name];
    } else if (device.compute_major && device.compute_minor) {
      ++counts[formatted("compute capability {}.{}", *device.compute_major, *device.compute_minor)];
    }
  }
  std::set<std::string> names;
  for (const auto& [name, count] : counts) names.insert(count > 1 ? formatted("{} x {}", count, name) : name);
  conditions.gpus = joined(names);
  conditions.gpu_ids = joined(ids);
}

}  // namespace

RunConditions read_conditions(const Report& report, const Summary& summary) {
  RunConditions conditions;
  std::set<std::string> producers;
  conditions.ranks = working_ranks(report);
  for (const Recording& recording : summary.recordings) {
    if (!recording.producer.empty()) producers.insert(recording.producer);

    for (const auto& setting : recording.settings) {
      if (setting.first == "graphs" && setting.second == "whole") conditions.whole_graphs = true;
      if (!is_bookkeeping(setting.first)) conditions.settings.insert(setting);
    }
    conditions.versions.insert(recording.versions.begin(), recording.versions.end());
    conditions.has_calls = conditions.has_calls || recording.coverage.calls;
    conditions.has_copies = conditions.has_copies || recording.coverage.copies;
  }
  conditions.producer = joined(producers);
  if (conditions.ranks.size() == 1) conditions.rank = *conditions.ranks.begin();

  std::set<DeviceId> used;
  for (const KernelSummary& kernel : summary.kernels.rows) {
    for (const LaunchShape& shape : kernel.shapes) {
      if (shape.device.valid()) used.insert(shape.device);
    }
  }
  read_gpus(summary, used, conditions);

  for (const Series& one : report.series) {
    if (one.samples.empty() || !used.contains(one.device)) continue;
    const std::string& name = report.metrics[one.metric].name;
    const double highest = std::ranges::max(one.samples, {}, &Sample::value).value;
    const auto raise = [highest](std::optional<double>& clock) { clock = std::max(clock.value_or(0), highest); };
    if (name == series_metric::kSmClock) raise(conditions.sm_clock_hz);
    if (name == series_metric::kMemoryClock) raise(conditions.memory_clock_hz);
    if (name == series_metric::kThrottled && highest > 0) conditions.throttled = true;
  }
  return conditions;
}

std::vector<std::string> find_losses(const Summary& summary) {
  std::vector<std::string> losses;
  if (summary.integrity != Integrity::complete) {
    losses.push_back(formatted("it is {}", to_string(summary.integrity)));
  } else if (!summary.whole) {
    losses.emplace_back("events were lost");
  }
  if (const uint64_t count = summary.kernels.untimed + summary.kernels.unfinished; count > 0) {
    losses.push_back(format_count(count) + (count == 1 ? " launch has no duration" : " launches have no duration"));
  }
  if (const int32_t status = failure_status(summary.recordings)) {
    losses.push_back(formatted("the program ended with status {}", status));
  }
  return losses;
}

}  // namespace kerf
