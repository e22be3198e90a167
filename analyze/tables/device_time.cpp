// Where each device's time went, and the memory in use on it.
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"
#include "support/document/charts.h"

namespace kerf {
namespace {

constexpr size_t kMostMemorySamples = 512;

// Such as "12.0 ms (40.0%)".
template <class Get>
auto with_share_of_span(Get get) {
  return [get](const TimeSplit& split) {
    const int64_t part_ns = std::invoke(get, split);
    return formatted("{} ({})", duration_cell(part_ns), share_cell(part_ns, split.span_ns()).text);
  };
}

DataTable memory_samples_table(const Analysis& analysis, const MemoryUse& use) {
  DataTable table;
  const auto sample = table.set_rows(thinned(use.samples, kMostMemorySamples));
  sample.add("time_ns", "At", DataUnit::time_ns,
             [&](const MemorySample& s) { return s.time_ns - analysis.scope.origin_ns; });
  sample.add("bytes", "In use", DataUnit::bytes, &MemorySample::bytes);
  return table;
}

// A line for each of the first `rows` devices, as far as there are colours.
std::string memory_chart(const Analysis& analysis, size_t rows) {
  constexpr size_t kMostPoints = 1600;  // about two per pixel
  const std::vector<std::string> labels = device_labels(analysis.summary);
  std::vector<PlotSeries> series;
  for (const MemoryUse& use : timeline_of(analysis).memory) {
    if (series.size() == rows || series.size() > static_cast<size_t>(Colour::yellow)) break;
    const std::string label = use.device.valid() ? labels[use.device.index] : "host";
    series.push_back({{label, static_cast<Colour>(series.size())}, PlotSeries::stairs});
    for (const MemorySample& sample : thinned(use.samples, kMostPoints)) {
      const auto time_ns = static_cast<double>(sample.time_ns - analysis.scope.origin_ns);
      if (series.back().points.empty()) series.back().points.push_back({time_ns, 0});
      series.back().points.push_back({time_ns, static_cast<double>(sample.bytes) / 0x1p20});
    }
  }
  return plot("Allocated from the driver", {"Time", format_duration}, {"MiB in use"}, series);
}

}  // namespace

DataTable splits_table(const Analysis& analysis, const std::vector<TimeSplit>& splits) {
  DataTable table("GPU time", "device", "devices");
  const auto split = table.set_rows(splits);
  add_device(split.part(&TimeSplit::device), analysis);
  split.add("rank", "Rank", DataUnit::integer, [&](const TimeSplit& s) {
    const RecordingId process = analysis.summary.devices[s.device].recording;
    return process.valid() ? analysis.summary.recordings[process].rank : Maybe<uint32_t>();
  });
  split.add("start_ns", "Start", DataUnit::time_ns,
            [&](const TimeSplit& s) { return s.span.start_ns - analysis.scope.origin_ns; });
  split.add("span_ns", "Span", DataUnit::ns, &TimeSplit::span_ns);
  split.add("busy_ns", "Busy", DataUnit::ns, &TimeSplit::busy_ns);
  const auto idle_ns = [&](const TimeSplit& s) {
    return analysis.scope.all_work() ? std::optional(s.idle_ns()) : std::nullopt;
  };
  split.add("idle_ns", analysis.scope.all_work() ? "Idle" : "Idle or filtered out", DataUnit::ns, idle_ns)
      .shown_as(with_share_of_span(&TimeSplit::idle_ns));
  split.add("compute_ns", "Compute", DataUnit::ns, &TimeSplit::compute_ns)
      .shown_as(with_share_of_span(&TimeSplit::compute_ns));
  split.add("communication_ns", "Communication", DataUnit::ns, &TimeSplit::communication_ns);
  split
      .add("exposed_communication_ns", "Communication (not overlapped)", DataUnit::ns,
           &TimeSplit::exposed_communication_ns)
      .shown_as(with_share_of_span(&TimeSplit::exposed_communication_ns));
  split.add("communication_overlap", "Overlapped", DataUnit::fraction, &TimeSplit::communication_overlap);
  const auto with_copies = split.known_if(!analysis.scope.some_kernels_only());
  with_copies.add("copy_ns", "Copies", DataUnit::ns, &TimeSplit::copy_ns);
  with_copies.add("exposed_copy_ns", "Copies (not overlapped)", DataUnit::ns, &TimeSplit::exposed_copy_ns)
      .shown_as(with_share_of_span(&TimeSplit::exposed_copy_ns));
  split.add("unrecorded_ns", "Not recorded", DataUnit::ns, &TimeSplit::unrecorded_ns);
  const auto latency_of = [&](const TimeSplit& s) {
    const auto found = std::ranges::find(timeline_of(analysis).launch_latency, s.device, &LaunchLatency::device);
    return found != timeline_of(analysis).launch_latency.end() ? &*found : nullptr;
  };
  split.only(DataColumn::people)
      .part(latency_of)
      .part(&LaunchLatency::when_idle)
      .add("launch_latency_ns", "Launch latency", DataUnit::ns, &DurationStats::median_ns);
  table.view = {"device", "span_ns", "compute_ns", "exposed_copy_ns", "idle_ns"};
  if (std::ranges::any_of(splits, [](const TimeSplit& s) { return s.communication_ns > 0; })) {
    table.view.insert(table.view.begin() + 3, {"exposed_communication_ns", ShownColumn("communication_overlap")});
  }
  if (std::ranges::any_of(splits, [](const TimeSplit& s) { return s.unrecorded_ns > 0; }))
    table.view.emplace_back("unrecorded_ns");
  return table;
}

DataTable time_split_table(const TableSource& source) {
  return splits_table(source.analysis, timeline_of(source.analysis).time_split);
}

DataTable steady_time_split_table(const TableSource& source) {
  DataTable table = splits_table(source.analysis, timeline_of(source.analysis).steady_split);
  table.title += " in the steady steps";
  return table;
}

DataTable launch_latency_table(const TableSource& source) {
  DataTable table("Launch latency", "device", "devices");
  const auto latency = table.set_rows(timeline_of(source.analysis).launch_latency);
  add_device(latency.part(&LaunchLatency::device), source.analysis);
  for (const auto& stats : {latency.group("all", "All", &LaunchLatency::all),
                            latency.group("when_idle", "When idle", &LaunchLatency::when_idle)}) {
    stats.add("count", "Count", DataUnit::count, &DurationStats::count);
    add_statistics(stats);
  }
  table.view = {"device",          "all_count",           "all_median_ns",   "all_p95_ns",
                "when_idle_count", "when_idle_median_ns", "when_idle_p95_ns"};
  return table;
}

DataTable gaps_table(const TableSource& source) {
  DataTable table("Longest idle gaps", "gap", "gaps");
  const auto gap = table.set_rows(timeline_of(source.analysis).gaps);
  add_device(gap.part(&IdleGap::device), source.analysis);
  add_span(gap.part(&IdleGap::span), source.analysis);
  gap.add("range_path", "Range", DataUnit::name, &IdleGap::range).unless_empty().shown_as([](const IdleGap& g) -> Cell {
    if (g.range.empty()) return g.warm_up ? "(set-up)" : kAbsentText;
    return g.warm_up ? g.range + " (warm-up)" : g.range;
  });
  const auto active = gap.where([](const IdleGap& g) { return !g.host_activity.empty(); });
  active.add("host_activity", "Host activity", DataUnit::name, &IdleGap::host_activity);
  active.add("host_activity_ns", "For", DataUnit::ns, &IdleGap::host_activity_ns);
  gap.add("next_work", "Next on the GPU", DataUnit::name, &IdleGap::next_name);
  gap.add("queued", "Queued", DataUnit::text, &IdleGap::queued);
  gap.add("warm_up", "Warm-up", DataUnit::text, &IdleGap::warm_up);
  gap.add("overhead", "Overhead", DataUnit::text, &IdleGap::overhead);
  gap.only(DataColumn::people).add("host", "The host was", DataUnit::name, describe_host);
  add_host_line(gap.group("host_source", "Host", &IdleGap::host_source));
  gap.only(DataColumn::people).part(&IdleGap::host_source).add("line", "Line", DataUnit::name, [](const HostLine& l) {
    return describe(l);
  });
  table.view = {"duration_ns", "start_ns", "range_path", "host", spare("next_work")};
  const std::vector<IdleGap>& gaps = timeline_of(source.analysis).gaps;
  if (std::ranges::any_of(gaps, [](const IdleGap& g) { return g.host_source.has_value(); }))
    table.view.insert(table.view.end() - 1, "line");
  if (std::ranges::any_of(gaps, [&](const IdleGap& g) { return g.device != gaps.front().device; }))
    table.view.insert(table.view.begin(), "device");
  return table;
}

DataTable memory_table(const TableSource& source) {
  const Analysis& analysis = source.analysis;
  DataTable table("Memory", "device", "devices");
  const auto use = table.set_rows(timeline_of(analysis).memory);
  add_device(use.part(&MemoryUse::device), analysis, "host");
  use.add("allocations", "Allocations", DataUnit::count, &MemoryUse::allocations);
  use.add("releases", "Releases", DataUnit::count, &MemoryUse::releases);
  use.add("peak_bytes", "Peak", DataUnit::bytes, &MemoryUse::peak_bytes);
  use.add("peak_time_ns", "At", DataUnit::time_ns,
          [&](const MemoryUse& u) { return u.peak_time_ns - analysis.scope.origin_ns; });
  use.add("final_bytes", "At the end", DataUnit::bytes, &MemoryUse::final_bytes);
  use.add_json("samples",
               [&](JsonWriter& json, const MemoryUse& u) { write_rows(json, memory_samples_table(analysis, u)); });
  table.chart = [&analysis](size_t rows) { return memory_chart(analysis, rows); };
  table.view = {{"device", "Where"}, "peak_bytes", "peak_time_ns", "final_bytes", "allocations", "releases"};
  return table;
}

}  // namespace kerf
