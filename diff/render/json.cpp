#include "diff/render/render.h"
#include "support/text/json_writer.h"

namespace kerf {
namespace {

template <class Items, class Write>
void objects(JsonWriter& json, std::string_view key, const Items& items, const Write& write) {
  json.key(key).array([&] {
    for (const auto& item : items) json.object([&] { write(item); });
  });
}

template <class Items>
void values(JsonWriter& json, std::string_view key, const Items& items) {
  json.key(key).array([&] {
    for (const auto& item : items) json.value(item);
  });
}

template <class T, class Write>
void object_or_null(JsonWriter& json, std::string_view key, const std::optional<T>& value, const Write& write) {
  json.key(key);
  value ? json.object([&] { write(*value); }) : json.null();
}

void text_or_null(JsonWriter& json, std::string_view key, const std::string& text) {
  json.key(key);
  text.empty() ? json.null() : json.value(text);
}

void change_fields(JsonWriter& json, const Change& change) {
  json.field("verdict", to_string(change.verdict));
  json.field("base_ns", change.base_ns);
  json.field("new_ns", change.new_ns);
  json.field("delta_ns", change.delta_ns());
  json.field("change", change.fraction());
  object_or_null(json, "interval", change.interval, [&](const ChangeInterval& interval) {
    json.field("low", interval.low);
    json.field("high", interval.high);
  });
  json.field("more_runs", change.more_runs);
}

void change_object(JsonWriter& json, std::string_view key, const std::optional<Change>& change) {
  object_or_null(json, key, change, [&](const Change& value) { change_fields(json, value); });
}

template <class Item>
void launch_fields(JsonWriter& json, const Item& item) {
  json.field("base_launches", item.base_launches);
  json.field("new_launches", item.new_launches);
}

void line_fields(JsonWriter& json, const LineChange& line) {
  const auto side_fields = [&](const LineChange::Side& side) {
    json.field("line", side.line);
    json.field("text", side.text);
    json.field("samples", side.samples);
    json.field("share", side.share);
  };
  json.field("file", line.file);
  json.field("edited", line.edited);
  object_or_null(json, "base", line.base_line, side_fields);
  object_or_null(json, "new", line.new_line, side_fields);
}

void kernel_fields(JsonWriter& json, const KernelChange& kernel, bool all_metrics) {
  json.field("base_name", kernel.base_name);
  json.field("new_name", kernel.new_name);
  text_or_null(json, "pairing", kernel.pairing == Pairing::none ? "" : std::string(to_string(kernel.pairing)));
  change_fields(json, kernel.time);
  json.field("share", kernel.share);
  launch_fields(json, kernel);
  change_object(json, "per_launch", kernel.per_launch);
  json.field("from_launch_count_ns", kernel.from_launch_count_ns);
  json.field("from_launch_time_ns", kernel.from_launch_time_ns);
  objects(json, "reasons", kernel.reasons, [&](const ChangeReason& reason) {
    json.field("code", reason.code);
    json.field("text", reason.text);
    json.field("incidental", reason.incidental);
  });
  values(json, "replacements", kernel.replacements);
  objects(json, "lines", kernel.lines, [&](const LineChange& line) { line_fields(json, line); });
  if (!all_metrics) return;
  objects(json, "metrics", kernel.metrics, [&](const MetricChange& metric) {
    json.field("name", metric.name);
    json.field("unit", metric.unit);
    json.field("base", metric.base_value);
    json.field("new", metric.new_value);
  });
}

void replacement_fields(JsonWriter& json, const Comparison& comparison, const Replacement& replacement) {
  text_or_null(json, "range", replacement.range);
  change_fields(json, replacement.time);
  json.field("share", replacement.share);
  launch_fields(json, replacement);
  objects(json, "members", replacement.members, [&](const Replacement::Member& member) {
    json.field("kernel", member.kernel);
    json.field("name", comparison.kernels[member.kernel].name());
    json.field("base_ns", member.base_ns);
    json.field("new_ns", member.new_ns);
    launch_fields(json, member);
  });
}

void steps_fields(JsonWriter& json, const StepsChange& steps) {
  json.field("name", steps.name);
  json.field("base_count", steps.base_count);
  json.field("new_count", steps.new_count);
  json.field("base_warm_up_count", steps.base_warm_up_count);
  json.field("new_warm_up_count", steps.new_warm_up_count);
  json.field("base_warm_up_ns", steps.base_warm_up_ns);
  json.field("new_warm_up_ns", steps.new_warm_up_ns);
  change_object(json, "step_time", steps.step_time);
  change_object(json, "step_gpu_time", steps.step_gpu_time);
  change_object(json, "outside_gpu_time", steps.outside_gpu_time);
  values(json, "base_steps_ns", steps.base_steps_ns);
  values(json, "new_steps_ns", steps.new_steps_ns);
}

void heading_fields(JsonWriter& json, const Comparison& comparison, const std::optional<Gate>& gate) {
  json.field("verdict", to_string(comparison.verdict));
  json.field("summary", comparison.summary);
  json.field("method", comparison.has_intervals ? "interval" : "threshold");
  json.field("margin", comparison.margin);
  json.field("more_runs", comparison.more_runs);
  json.field("basis", to_string(comparison.basis));
  object_or_null(json, "gate", gate, [&](const Gate& result) {
    json.field("limit", result.limit);
    json.field("outcome", to_string(result.outcome));
    values(json, "failures", result.failures);
    values(json, "notes", result.notes);
  });
  objects(json, "warnings", comparison.warnings, [&](const ComparisonWarning& warning) {
    json.field("code", warning.code);
    json.field("message", warning.message);
  });
  const auto run_fields = [&](const ComparedRun& run) {
    json.field("path", run.path);
    json.field("integrity", to_string(run.integrity));
    json.field("whole", run.whole);
    json.field("gpu_time_ns", run.gpu_time_ns);
    json.field("span_ns", run.span_ns);
  };
  objects(json, "base_runs", comparison.base_runs, run_fields);
  objects(json, "new_runs", comparison.new_runs, run_fields);
}

void part_fields(JsonWriter& json, const SpanPart& part) {
  json.field("kind", to_string(part.kind));
  json.field("label", part.label);
  json.field("base_ns", part.base_ns);
  json.field("new_ns", part.new_ns);
  json.field("delta_ns", part.delta_ns());
}

}  // namespace

std::string comparison_json(const Comparison& comparison, const std::optional<Gate>& gate,
                            const RenderOptions& options) {
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    heading_fields(json, comparison, gate);
    change_object(json, "gpu_time", comparison.gpu_time);
    change_object(json, "kernel_time", comparison.kernel_time);
    change_object(json, "span", comparison.span);
    change_object(json, "idle", comparison.idle);
    objects(json, "parts", folded_waterfall(comparison, 0), [&](const SpanPart& part) { part_fields(json, part); });
    object_or_null(json, "steps", comparison.steps, [&](const StepsChange& steps) { steps_fields(json, steps); });
    objects(json, "ranges", comparison.ranges, [&](const RangeChange& range) {
      json.field("path", range.path);
      json.field("name", range.name);
      json.field("depth", range.depth);
      change_fields(json, range.gpu_time);
      json.field("base_kernel_ns", range.base_kernel_ns);
      json.field("new_kernel_ns", range.new_kernel_ns);
      launch_fields(json, range);
    });
    objects(json, "kernels", comparison.kernels,
            [&](const KernelChange& kernel) { kernel_fields(json, kernel, options.all_metrics); });
    objects(json, "replacements", comparison.replacements,
            [&](const Replacement& replacement) { replacement_fields(json, comparison, replacement); });
    change_object(json, "unpaired", comparison.unpaired);
    const auto finding_fields = [&](const FindingChange& finding) {
      json.field("rule", finding.rule);
      text_or_null(json, "kernel", finding.kernel);
      text_or_null(json, "range", finding.range);
      json.field("message", finding.message);
      json.field("estimated_saving_ns", finding.estimated_saving_ns);
    };
    objects(json, "fixed_findings", comparison.fixed_findings, finding_fields);
    objects(json, "introduced_findings", comparison.introduced_findings, finding_fields);
  });
  return out + "\n";
}

}  // namespace kerf
