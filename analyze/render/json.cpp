#include "analyze/render/render.h"
#include "analyze/tables/tables.h"

namespace kerf {
namespace {

void write_report(JsonWriter& json, const AnalyzedReport& report) {
  const Analysis& analysis = report.analysis;
  const auto write = [&](const char* key, const ResultTable& table) {
    if (table.needs == ResultTable::timeline && !analysis.timeline) return json.key(key).null();
    write_rows(json.key(key), table.make({analysis, report.checks}));
  };
  const auto write_each = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) write(name, result_table(name));
  };
  json.field("path", report.path);
  write_values(json.key("files"), report.files);
  write_tags(json.key("tags"), tags_of(analysis));
  json.field("integrity", to_string(analysis.summary.integrity));
  write_each({"diagnostics"});
  write_row(json.key("totals"), totals_table(analysis.summary.totals));
  write_each({"findings"});
  DataTable advice;
  advice.set_row(analysis.advice ? &*analysis.advice : nullptr)
      .add("message", "", DataUnit::name, &CaptureAdvice::message)
      .add("command", "", DataUnit::name, &CaptureAdvice::command);
  write_row(json.key("advice"), advice);
  write_each({"checks", "processes", "devices", "kernels", "categories", "copies", "calls"});
  json.field("paused_calls", analysis.summary.paused_calls);
  json.field("paused_ns", analysis.summary.paused_ns);
  write_each({"time_split", "steady_time_split", "launch_latency", "gaps", "ranges"});
  write_row(json.key("outside_ranges"),
            !analysis.timeline ? DataTable() : outside_ranges_table(analysis.timeline->ranges));
  write_row(json.key("set_up"), set_up_table(analysis));
  write_each({"breakdown", "what_if", "operators", "lines", "functions", "modules"});
  write("steps", result_table("step_summary"));
  for (const ResultTable& table : kResultTables) {
    if (table.place == ResultTable::standard) write(table.name, table);
  }
}

}  // namespace

std::string render_json(const Batch& batch) {
  DataTable errors;
  errors.set_rows(batch.errors)
      .add("path", "", DataUnit::name, &UnusableInput::path)
      .add("message", "", DataUnit::name, &UnusableInput::message);
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    json.key("reports").array([&] {
      for (const AnalyzedReport& report : batch.reports) json.object([&] { write_report(json, report); });
    });
    write_rows(json.key("errors"), errors);
  });
  return out;
}

}  // namespace kerf
