#include "analyze/render/fields.h"
#include "analyze/render/kernel/kernel_render.h"
#include "analyze/render/render.h"
#include "support/text/json_writer.h"

namespace kerf {
namespace {

constexpr size_t kMostMemorySamples = 512;

class ReportJson {
 public:
  ReportJson(JsonWriter& json, const AnalyzedReport& report)
      : json_(json), report_(report), analysis_(report.analysis) {}

  void write() {
    json_.field("path", report_.path);
    texts("files", report_.files);
    json_.field("integrity", to_string(analysis_.summary.integrity));
    objects("diagnostics", analysis_.summary.diagnostics, [&](const Diagnostic& diagnostic) { add(diagnostic); });
    json_.key("totals").object([&] { write_fields(json_, analysis_.summary.totals); });
    full_objects("findings", analysis_.findings, [&](const Finding& finding) { add(finding); });
    optional_object("advice", analysis_.advice, [&](const CaptureAdvice& advice) {
      json_.field("message", advice.message);
      json_.field("command", advice.command);
    });
    objects("checks", report_.checks, [&](const CheckResult& check) { write_fields(json_, check); });
    objects("processes", analysis_.summary.recordings, [&](const Recording& recording) { add(recording); });
    objects("devices", analysis_.summary.devices, [&](const Device& device) { add(device); });
    objects("kernels", analysis_.summary.kernels.rows, [&](const KernelSummary& kernel) { add(kernel); });
    objects("copies", analysis_.summary.copies, [&](const CopySummary& copies) { write_fields(json_, copies); });
    objects("calls", analysis_.summary.calls, [&](const CallSummary& call) { write_fields(json_, call); });
    json_.field("paused_calls", analysis_.summary.paused_calls);
    json_.field("paused_ns", analysis_.summary.paused_ns);
    add_timeline();
  }

 private:
  void add_timeline() {
    const TimelineAnalysis none;
    const TimelineAnalysis& timeline = analysis_.timeline ? *analysis_.timeline : none;
    const RangeTable& ranges = timeline.ranges;
    full_objects("time_split", timeline.time_split, [&](const TimeSplit& s) { write_fields(json_, s, analysis_); });
    full_objects("steady_time_split", timeline.steady_split,
                 [&](const TimeSplit& s) { write_fields(json_, s, analysis_); });
    full_objects("launch_latency", timeline.launch_latency, [&](const LaunchLatency& latency) {
      json_.field("device", index_of(latency.device));
      optional_object("all", latency.all, [&](const DurationStats& stats) { add(stats); });
      optional_object("when_idle", latency.when_idle, [&](const DurationStats& stats) { add(stats); });
    });
    full_objects("gaps", timeline.gaps, [&](const IdleGap& gap) { add(gap); });
    full_objects("ranges", ranges.rows, [&](const RangeSummary& range) { write_fields(json_, range, ranges); });
    optional_object("outside_ranges", !analysis_.timeline ? nullptr : &ranges.outside,
                    [&](const WorkTotals& work) { write_fields(json_, work, ranges.has_work); });
    full_objects("operators", ranges.operators, [&](const OperatorSummary& op) { write_fields(json_, op); });
    full_objects("steps", timeline.steps, [&](const Steps& steps) { add(steps); });
    full_objects("memory", timeline.memory, [&](const MemoryUse& use) { add(use); });
  }

  template <class Rows, class Body>
  void objects(const char* key, const Rows& rows, const Body& body) {
    json_.key(key).array([&] {
      for (const auto& row : rows) json_.object([&] { body(row); });
    });
  }

  // Null for a summary, which does not compute them.
  template <class Rows, class Body>
  void full_objects(const char* key, const Rows& rows, const Body& body) {
    !analysis_.timeline ? json_.key(key).null() : objects(key, rows, body);
  }

  template <class Maybe, class Body>
  void optional_object(const char* key, const Maybe& maybe, const Body& body) {
    json_.key(key);
    maybe ? json_.object([&] { body(*maybe); }) : json_.null();
  }

  void texts(const char* key, const std::vector<std::string>& words) {
    json_.key(key).array([&] {
      for (const std::string& word : words) json_.value(word);
    });
  }

  void pairs(const char* key, const std::vector<std::pair<std::string, std::string>>& entries) {
    json_.key(key).object([&] {
      for (const auto& [name, value] : entries) json_.field(name, value);
    });
  }

  void dimensions(const char* key, Dim3 size) {
    if (!size.known()) return json_.key(key).null();
    json_.key(key).array([&] {
      for (const uint32_t extent : {size.x, size.y, size.z}) json_.value(extent);
    });
  }

  void add(const DurationStats& stats) {
    json_.field("count", stats.count);
    write_fields(json_, std::optional(stats));
  }

  void add(const Diagnostic& diagnostic) {
    json_.field("severity", to_string(diagnostic.severity));
    json_.field("code", diagnostic.code);
    json_.field("message", diagnostic.message);
    json_.field("count", diagnostic.count > 0 ? std::optional(diagnostic.count) : std::nullopt);
    json_.field("process", index_of(diagnostic.recording));
  }

  void add(const Finding& finding) {
    write_fields(json_, finding, analysis_.scope.origin_ns);
    optional_object("source", finding.source, [&](const SourceLocation& source) {
      json_.field("file", source.file);
      json_.field("line", source.line);
      json_.field("text", unless_empty(source.text));
    });
    json_.key("evidence").object([&] {
      for (const Evidence& evidence : finding.evidence) json_.field(evidence.name, evidence.value);
    });
  }

  void add(const Recording& recording) {
    json_.field("role", recording.role == Recording::Role::launcher ? "launcher" : "program");
    json_.field("producer", unless_empty(recording.producer));
    json_.field("producer_version", unless_empty(recording.producer_version));
    json_.field("host", unless_empty(recording.host));
    json_.field("pid", recording.pid.optional());
    json_.field("rank", recording.rank.optional());
    texts("command", recording.command);
    json_.field("exit_status", recording.exit_status);
    pairs("settings", recording.settings);
    pairs("versions", recording.versions);
  }

  void add(const Device& device) {
    json_.field("process", index_of(device.recording));
    json_.field("ordinal", device.ordinal);
    json_.field("name", unless_empty(device.name));
    json_.field("uuid", unless_empty(device.uuid));
    json_.field("compute_major", device.compute_major.optional());
    json_.field("compute_minor", device.compute_minor.optional());
    json_.field("sm_count", device.sm_count.optional());
    json_.field("memory_bytes", device.memory_bytes.optional());
  }

  void add(const KernelSummary& kernel) {
    const KernelDetails& details = analysis_.details[analysis_.summary.kernels.rows.id_of(kernel).index];
    write_fields(json_, kernel);
    texts("full_names", kernel.full_names);
    size_t position = 0;
    objects("shapes", kernel.shapes, [&](const LaunchShape& shape) {
      json_.field("device", index_of(shape.device));
      dimensions("grid", shape.grid);
      dimensions("block", shape.block);
      dimensions("cluster", shape.cluster);
      write_times(json_, shape);
      write_resources(json_, shape, details_of(shape, position++, details));
    });
    json_.key("metrics").object([&] {
      if (!details.counters) return;
      for (const MetricReading& metric : details.counters->metrics) json_.field(metric.name, metric.value);
    });
    write_kernel_details(json_, details);
  }

  void add(const IdleGap& gap) {
    json_.field("device", index_of(gap.device));
    json_.field("start_ns", gap.span.start_ns - analysis_.scope.origin_ns);
    json_.field("duration_ns", gap.span.duration_ns());
    json_.field("range_path", unless_empty(gap.range));
    json_.field("host_activity", unless_empty(gap.host_activity));
    json_.field("host_activity_ns", gap.host_activity.empty() ? std::nullopt : std::optional(gap.host_activity_ns));
    json_.field("next_work", gap.next_name);
    json_.field("queued", gap.queued);
    json_.field("warm_up", gap.warm_up);
  }

  void add(const Steps& steps) {
    json_.field("process", index_of(steps.recording));
    json_.field("name", steps.name);
    json_.field("warm_up_count", steps.warm_up_count);
    json_.key("steady").object([&] { add(steps.steady); });
    objects("instances", steps.steps, [&](const Step& step) { write_fields(json_, step, analysis_.scope.origin_ns); });
  }

  void add(const MemoryUse& use) {
    json_.field("device", index_of(use.device));
    json_.field("allocations", use.allocations);
    json_.field("releases", use.releases);
    json_.field("peak_bytes", use.peak_bytes);
    json_.field("peak_time_ns", use.peak_time_ns - analysis_.scope.origin_ns);
    json_.field("final_bytes", use.final_bytes);
    objects("samples", thinned(use.samples, kMostMemorySamples), [&](const MemorySample& sample) {
      json_.field("time_ns", sample.time_ns - analysis_.scope.origin_ns);
      json_.field("bytes", sample.bytes);
    });
  }

  JsonWriter& json_;
  const AnalyzedReport& report_;
  const Analysis& analysis_;
};

}  // namespace

std::string render_json(const Batch& batch) {
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    json.key("reports").array([&] {
      for (const AnalyzedReport& report : batch.reports) json.object([&] { ReportJson(json, report).write(); });
    });
    json.key("errors").array([&] {
      for (const UnusableInput& error : batch.errors) {
        json.object([&] {
          json.field("path", error.path);
          json.field("message", error.message);
        });
      }
    });
  });
  return out;
}

}  // namespace kerf
