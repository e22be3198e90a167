#include "format/convert/chrome/export.h"

#include <algorithm>
#include <type_traits>
#include <unordered_map>

#include "format/convert/chrome/header.h"
#include "format/convert/chrome/tracks.h"
#include "format/convert/import/vocabulary.h"
#include "format/model/site_values.h"
#include "support/text/formatted.h"

namespace kerf::convert {
namespace {

// All that an event's site gives to its line: the category, the name, and the args but for their closing brace.
class SiteText {
 public:
  explicit SiteText(const Report& report) : report_(report) {}

  std::string operator()(const KernelSite& site) {
    begin("kernel", report_.strings[site.name], site);
    dimensions("grid", site.grid);
    dimensions("block", site.block);
    dimensions("cluster", site.cluster);
    number("registers per thread", site.registers);
    if (site.static_shared_bytes && site.dynamic_shared_bytes) {
      number<uint64_t>("shared memory", uint64_t{*site.static_shared_bytes} + *site.dynamic_shared_bytes);
    }
    number("static shared memory", site.static_shared_bytes);
    number("dynamic shared memory", site.dynamic_shared_bytes);
    number("local memory", site.local_bytes);
    number("shared memory carveout", site.carveout_bytes);
    unless_zero("cooperative", site.cooperative);
    unless_zero("graph node id", site.graph_node);
    text("graph ranges", report_.strings[site.graph_ranges]);
    text("Collective name", report_.strings[site.collective]);
    text("Process Group Name", report_.strings[site.group]);
    text("dtype", report_.strings[site.element_type]);
    number("Group size", site.group_size);
    number("collective bytes", site.collective_bytes);
    return out_;
  }
  std::string operator()(const CopySite& site) {
    begin("gpu_memcpy", copy_name(site), site);
    number("bytes", site.bytes);
    number<uint32_t>("fromDevice", site.source_device.index);
    number<uint32_t>("toDevice", site.destination_device.index);
    return out_;
  }
  std::string operator()(const MemsetSite& site) {
    begin("gpu_memset", memset_name(site), site);
    number("bytes", site.bytes);
    return out_;
  }
  std::string operator()(const CallSite& site) {
    const std::string_view name = report_.strings[site.name];
    begin(name.starts_with("cu") && !name.starts_with("cuda") ? "cuda_driver" : "cuda_runtime", name, site);
    number("result", site.result);
    return out_;
  }
  std::string operator()(const RangeSite& site) {
    begin(site.kind == RangeKind::operation ? "cpu_op" : "user_annotation", report_.strings[site.name], site);
    text("domain", report_.strings[site.domain]);
    if (site.kind == RangeKind::start_end || site.kind == RangeKind::mark) text("kind", to_string(site.kind));
    unless_zero("unclosed", site.unclosed);
    text("Input Dims", report_.strings[site.shapes]);
    text("Input type", report_.strings[site.types]);
    text("Concrete Inputs", report_.strings[site.values]);
    return out_;
  }
  std::string operator()(const SyncSite& site) {
    begin("cuda_sync", sync_name(site.kind), site);
    if (site.event_stream.valid()) {
      const Stream& stream = report_.streams[site.event_stream];
      number<uint32_t>("wait_on_device", stream.device.index);
      number<uint32_t>("wait_on_context", stream.context);
      number<uint64_t>("wait_on_stream", stream.number);
    }
    return out_;
  }
  std::string operator()(const MigrationSite& site) {
    begin("unified_memory", to_string(site.kind), site);
    const bool fault = site.kind == MigrationKind::cpu_fault || site.kind == MigrationKind::gpu_fault;
    number<uint64_t>(fault ? "faults" : "bytes", site.amount);
    return out_;
  }
  // Any other kind goes by its declaration.
  template <class Site>
  std::string operator()(const Site& site) {
    begin(Site::kEventName, site_label(report_, site), report_.recording_of(site));
    for (const auto& [key, value] : site_values(report_, site)) {
      const auto* words = std::get_if<std::string_view>(&value);
      words ? text(key, *words) : number(key, std::get<Maybe<uint64_t>>(value));
    }
    return out_;
  }

 private:
  void begin(std::string_view category, std::string_view name, RecordingId recording) {
    out_ = formatted(R"("cat":"{}","name":{},"args":{{"recording":{})", category, json_string(name), recording.index);
  }
  template <class Site>
  void begin(std::string_view category, std::string_view name, const Site& site) {
    begin(category, name, report_.recording_of(site));
    if constexpr (requires { site.thread; }) number<uint64_t>("thread", report_.threads[site.thread].number);
    if constexpr (requires { site.stream; }) {
      if (site.stream.valid()) {
        const Stream& stream = report_.streams[site.stream];
        number<uint32_t>("device", stream.device.index);
        number<uint32_t>("context", stream.context);
        number<uint64_t>("stream", stream.number);
        text("name", report_.strings[stream.name]);
      }
    }
    if constexpr (requires { site.timing; }) {
      if (site.timing != Timing::measured) text("timing", to_string(site.timing));
      unless_zero("graph id", site.graph);
    }
  }
  template <class T>
  void number(std::string_view key, Maybe<T> value) {
    if (value) out_ += formatted(R"(,"{}":{})", key, *value);
  }
  void unless_zero(std::string_view key, uint64_t value) {
    if (value != 0) number<uint64_t>(key, value);
  }
  void text(std::string_view key, std::string_view value) {
    if (!value.empty()) out_ += formatted(R"(,"{}":{})", key, json_string(value));
  }
  void dimensions(std::string_view key, Dim3 size) {
    if (size.known()) out_ += formatted(R"(,"{}":[{},{},{}])", key, size.x, size.y, size.z);
  }

  const Report& report_;
  std::string out_;
};

class TraceExport {
 public:
  TraceExport(const Report& report, OutputFile& file) : report_(report), file_(file), tracks_(report, out_) {
    origin_ns_ = origin_ns(report);
    for (const Series& series : report.series) {
      if (!series.samples.empty()) origin_ns_ = std::min(origin_ns_, series.samples.front().time_ns);
    }
  }

  void run() {
    // Every line after this first event starts with a comma.
    out_ = "{" + write_header(report_, origin_ns_) + ",\n  \"traceEvents\": [\n" +
           R"({"ph":"M","name":"process_sort_index","pid":1,"tid":0,"args":{"sort_index":0}})";
    for_each_in_time_order(report_, [this](const auto& table, const auto& event) {
      if constexpr (!std::is_same_v<decltype(table.site(event)), const MemorySite&>) write(table, event);
      write_if_full(out_, file_);
    });
    for (const Series& series : report_.series) write(series);
    file_.write(out_ + "\n]}\n");
  }

 private:
  struct Launch {
    int64_t start_ns = 0;
    Lane lane;
  };

  static std::string microseconds(int64_t ns) { return formatted("{}.{:03}", ns / 1000, ns % 1000); }

  std::string line_start(std::string_view phase, Lane lane, int64_t time_ns) const {
    return formatted(",\n{{\"ph\":{},\"pid\":{},\"tid\":{},\"ts\":{},", phase, lane.pid, lane.tid,
                     microseconds(time_ns - origin_ns_));
  }

  template <class Site>
  Lane lane_of(const Site& site, TimeSpan span) {
    if constexpr (std::is_same_v<Site, RangeSite>) {
      return tracks_.on_thread(site.thread, span, site.kind != RangeKind::start_end);
    } else if constexpr (std::is_same_v<Site, CallSite>) {
      return tracks_.on_thread(site.thread, span, true);
    } else if constexpr (requires { site.timing; }) {
      return tracks_.on_stream(site.stream, span);
    } else {
      const std::string_view title = std::is_same_v<Site, SyncSite>        ? "waits"
                                     : std::is_same_v<Site, MigrationSite> ? "unified memory"
                                                                           : Site::kTableName;
      return tracks_.on_recording(report_.recording_of(site), title, span);
    }
  }

  template <class Site>
  void write(const EventTable<Site>& table, const Event<Site>& event) {
    const Site& site = table.site(event);
    std::vector<std::string>& texts = site_texts_[table];
    texts.resize(table.sites.size());
    std::string& text = texts[event.site.index];
    if (text.empty()) text = SiteText(report_)(site);

    const Lane lane = lane_of(site, {event.start_ns, event.end_ns()});
    bool instant = false;
    if constexpr (std::is_same_v<Site, RangeSite>) instant = site.kind == RangeKind::mark && event.duration_ns == 0;
    out_ += line_start(instant ? R"("i","s":"t")" : R"("X")", lane, event.start_ns);
    if (!instant) out_ += "\"dur\":" + microseconds(event.duration_ns) + ",";
    out_ += text;
    if constexpr (std::is_same_v<Site, SyncSite>) {
      if (const auto record = awaited_record(site, event.correlation)) {
        out_ += formatted(",\"wait_on_cuda_event_record_corr_id\":{}", *record);
      }
    }
    if (event.correlation == 0) return void(out_ += "}}");
    out_ += formatted(",\"correlation\":{}}}}}", event.correlation);

    const uint64_t key = uint64_t{report_.recording_of(site).index} << 32 | event.correlation;
    if constexpr (std::is_same_v<Site, CallSite>) {
      launches_[key] = {event.start_ns, lane};
    } else if constexpr (requires { site.timing; }) {
      const auto launch = launches_.find(key);
      if (launch == launches_.end()) return;
      const std::string arrow = formatted(R"("id":{},"cat":"ac2g","name":"ac2g"}})", ++arrows_);
      out_ += line_start(R"("s")", launch->second.lane, launch->second.start_ns) + arrow;
      out_ += line_start(R"("f","bp":"e")", lane, event.start_ns) + arrow;
    }
  }

  void write(const Series& series) {
    const Metric& metric = report_.metrics[series.metric];
    const Lane lane{tracks_.process(series.recording, series.device), 0};
    const std::string text = formatted(R"("cat":"sample","name":{},"args":{{{}:)", json_string(metric.name),
                                       json_string(metric.unit.empty() ? "value" : metric.unit));
    for (const Sample& sample : series.samples) {
      out_ += line_start(R"("C")", lane, sample.time_ns) + text + formatted("{}}}}}", sample.value);
      write_if_full(out_, file_);
    }
  }

  const Report& report_;
  OutputFile& file_;
  std::string out_;
  Tracks tracks_;
  int64_t origin_ns_ = 0;
  PerEventTable<std::vector<std::string>> site_texts_;
  std::unordered_map<uint64_t, Launch> launches_;
  uint64_t arrows_ = 0;
};

std::vector<std::string> write_trace(const Report& report, const KernelOrigins& /*origins*/, OutputFile& file) {
  TraceExport(report, file).run();
  std::vector<std::string> left_out;
  if (!report.profiles.empty()) left_out.emplace_back("kernels' counters");
  if (!report.memory.empty()) left_out.emplace_back("allocations");
  return left_out;
}

}  // namespace

const Exporter kChromeExporter = {"json", write_trace};

}  // namespace kerf::convert
