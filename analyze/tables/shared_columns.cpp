#include "analyze/tables/shared_columns.h"

#include "analyze/tables/labels.h"

namespace kerf {

void add_statistics(const ColumnsOf<DurationStats>& stats) {
  const auto rounded_mean = [](const DurationStats& s) {
    return (s.total_ns + static_cast<int64_t>(s.count / 2)) / static_cast<int64_t>(s.count);
  };
  stats.add("mean_ns", "Mean", DataUnit::ns, rounded_mean).shown_as([](const DurationStats& s) {
    return duration_cell(s.mean_ns());
  });
  stats.add("median_ns", "Median", DataUnit::ns, &DurationStats::median_ns);
  stats.add("p95_ns", "p95", DataUnit::ns, &DurationStats::p95_ns).help("95% took no longer");
  stats.add("min_ns", "Shortest", DataUnit::ns, &DurationStats::min_ns);
  stats.add("max_ns", "Longest", DataUnit::ns, &DurationStats::max_ns);
}

void add_work(const ColumnsOf<WorkTotals>& work, int64_t all_ns) {
  work.add("kernel_launches", "Kernels", DataUnit::count, &WorkTotals::kernel_launches);
  work.add("kernel_time_ns", "Kernel time", DataUnit::ns, &WorkTotals::kernel_ns);
  work.add("copies", "Copies", DataUnit::count, &WorkTotals::copies);
  work.add("copy_time_ns", "Copy time", DataUnit::ns, &WorkTotals::copy_ns);
  const auto shown = work.only(DataColumn::people);
  shown.add("gpu_time_ns", "GPU time", DataUnit::ns, &WorkTotals::added_gpu_ns).help("Of the work that it launched");
  shown.add("share", "Share", DataUnit::share,
            [all_ns](const WorkTotals& w) { return share_of(w.added_gpu_ns(), all_ns); });
}

void add_added_time(const ColumnsOf<WorkTotals>& work) {
  work.add("added_kernel_time_ns", "Added kernel time", DataUnit::ns, &WorkTotals::added_kernel_ns);
}

void add_host_line(const ColumnsOf<HostLine>& line) {
  line.add("file", "File", DataUnit::name, &HostLine::file);
  line.where([](const HostLine& l) { return l.line > 0; }).add("line", "Line", DataUnit::integer, &HostLine::line);
  line.add("function", "Function", DataUnit::name, &HostLine::function);
  line.add("text", "Source", DataUnit::name, &HostLine::text).unless_empty();
}

void add_device(const ColumnsOf<DeviceId>& device, const Analysis& analysis, const char* none) {
  const auto label = [&analysis, none, labels = std::vector<std::string>()](DeviceId id) mutable -> Cell {
    if (labels.empty()) labels = device_labels(analysis.summary);
    return id.valid() ? labels[id.index] : none;
  };
  device.add("device", "Device", DataUnit::text, std::identity()).shown_as(label);
}

void add_process(const ColumnsOf<RecordingId>& process, const Analysis& analysis) {
  process.add("process", "Process", DataUnit::name, std::identity()).shown_as([&analysis](RecordingId id) -> Cell {
    return id.valid() ? process_label(analysis.summary.recordings[id]) : kAbsentText;
  });
}

void add_span(const ColumnsOf<TimeSpan>& span, const Analysis& analysis) {
  span.add("start_ns", "At", DataUnit::time_ns,
           [&analysis](TimeSpan s) { return s.start_ns - analysis.scope.origin_ns; });
  span.add("duration_ns", "Length", DataUnit::ns, &TimeSpan::duration_ns);
}

}  // namespace kerf
