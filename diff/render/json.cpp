#include "diff/render/render.h"
#include "diff/render/tables.h"

namespace kerf {
namespace {

void write_change(JsonWriter& json, std::string_view key, const std::optional<Change>& change) {
  DataTable table;
  const auto row = table.set_row(change ? &*change : nullptr);
  add_change(row);
  add_later_columns(row);
  write_row(json.key(key), table);
}

void write_steps(JsonWriter& json, const StepsChange& steps) {
  json.field("name", steps.name);
  json.field("base_count", steps.base_count);
  json.field("new_count", steps.new_count);
  json.field("base_warm_up_count", steps.base_warm_up_count);
  json.field("new_warm_up_count", steps.new_warm_up_count);
  json.field("base_warm_up_ns", steps.base_warm_up_ns);
  json.field("new_warm_up_ns", steps.new_warm_up_ns);
  write_change(json, "step_time", steps.step_time);
  write_change(json, "step_gpu_time", steps.step_gpu_time);
  write_change(json, "outside_gpu_time", steps.outside_gpu_time);
  json.field("base_median_ns", steps.base_median_ns);
  json.field("new_median_ns", steps.new_median_ns);
  json.field("source", steps.inferred ? "inferred" : "range");
  write_values(json.key("base_steps_ns"), steps.base_steps_ns);
  write_values(json.key("new_steps_ns"), steps.new_steps_ns);
}

void write_gate(JsonWriter& json, const Gate& gate) {
  json.field("limit", gate.limit);
  json.field("outcome", to_string(gate.outcome));
  write_values(json.key("failures"), gate.failures);
  write_values(json.key("notes"), gate.notes);
}

}  // namespace

std::string comparison_json(const Comparison& comparison, const std::optional<Gate>& gate,
                            const RenderOptions& options) {
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    json.field("verdict", to_string(comparison.verdict));
    json.field("summary", comparison.summary);
    json.field("method", comparison.has_intervals ? "interval" : "threshold");
    json.field("margin", comparison.margin);
    json.field("more_runs", comparison.more_runs);
    json.field("basis", to_string(comparison.basis));
    json.key("gate");
    gate ? json.object([&] { write_gate(json, *gate); }) : json.null();
    write_rows(json.key("warnings"), warnings_table(comparison));
    write_rows(json.key("base_runs"), runs_table(comparison.base_runs));
    write_rows(json.key("new_runs"), runs_table(comparison.new_runs));
    write_change(json, "gpu_time", comparison.gpu_time);
    write_change(json, "kernel_time", comparison.kernel_time);
    write_change(json, "span", comparison.span);
    write_change(json, "idle", comparison.idle);
    write_rows(json.key("parts"), parts_table(comparison));
    json.key("steps");
    comparison.steps ? json.object([&] { write_steps(json, *comparison.steps); }) : json.null();
    write_rows(json.key("breakdown"), breakdown_changes_table(comparison));
    write_rows(json.key("other_steps"), other_steps_table(comparison));
    write_rows(json.key("ranges"), range_changes_table(comparison));
    write_rows(json.key("host_lines"), code_changes_table(comparison, comparison.host_lines));
    write_rows(json.key("functions"), code_changes_table(comparison, comparison.functions));
    write_rows(json.key("kernels"), kernel_changes_table(comparison, options.all_metrics));
    write_rows(json.key("replacements"), replacements_table(comparison));
    write_change(json, "unpaired", comparison.unpaired);
    write_rows(json.key("fixed_findings"), finding_changes_table(comparison.fixed_findings));
    write_rows(json.key("introduced_findings"), finding_changes_table(comparison.introduced_findings));
  });
  return out + "\n";
}

}  // namespace kerf
