// What a report is: its totals, processes, devices and diagnostics.
#include <chrono>

#include "analyze/summary/failure.h"
#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"
#include "support/text/escape.h"

namespace kerf {
namespace {

void add_totals(const ColumnsOf<Totals>& totals) {
  totals.add("kernel_launches", "Launches", DataUnit::count, &Totals::kernel_launches);
  totals.add("kernel_time_ns", "Kernel time", DataUnit::ns, &Totals::kernel_time_ns);
  totals.add("gpu_span_ns", "GPU span", DataUnit::ns, &Totals::gpu_span_ns);
  totals.add("gpu_busy_ns", "GPU busy", DataUnit::ns, &Totals::gpu_busy_ns);
}

// Apart from the others, since a CSV's new columns go last.
void add_later_totals(const ColumnsOf<Totals>& totals) {
  totals.add("unrecorded_ns", "Not recorded", DataUnit::ns, &Totals::unrecorded_ns);
  totals.add("added_kernel_time_ns", "Added kernel time", DataUnit::ns, &Totals::added_kernel_time_ns);
}

Cell state_of(const Analysis& analysis) {
  if (const int32_t status = failure_status(analysis.summary.recordings))
    return {formatted("ended with {}", status), Tone::bad};
  const Summary& summary = analysis.summary;
  if (summary.integrity != Integrity::complete) return {std::string(to_string(summary.integrity)), Tone::bad};
  if (std::ranges::count(summary.diagnostics, Severity::loss, &Diagnostic::severity) > 0)
    return {"lost events", Tone::bad};
  const auto of_totals = [](const Doubt& doubt) { return (doubt.figures & Doubt::run_totals) != 0; };
  return std::ranges::any_of(summary.doubts, of_totals) ? Cell("in doubt", Tone::warning) : Cell("complete");
}

Figure busy_share(const Analysis& analysis) {
  if (analysis.scope.some_kernels_only()) return std::nullopt;
  return share_of(analysis.summary.totals.gpu_busy_ns.value_or(0), analysis.summary.totals.gpu_span_ns.value_or(0));
}

// When the first recording began, as in "2026-03-01T08:15:00Z".
std::optional<std::string> start_date(const Analysis& analysis) {
  using namespace std::chrono;
  for (const Recording& recording : analysis.summary.recordings) {
    if (!recording.clock.unix_offset_ns) continue;
    constexpr int64_t kSecondNs = 1'000'000'000;
    const int64_t start_ns = recording.start_ns.value_or(analysis.scope.origin_ns);
    const int64_t offset_ns = *recording.clock.unix_offset_ns;
    const sys_seconds time(seconds(start_ns / kSecondNs + offset_ns / kSecondNs +
                                   (start_ns % kSecondNs + offset_ns % kSecondNs) / kSecondNs));
    const year_month_day date(floor<days>(time));
    const hh_mm_ss clock(time - floor<days>(time));
    return formatted("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count());
  }
  return std::nullopt;
}

// What all of the program's processes say, or else nothing.
template <class T>
T agreed(const Analysis& analysis, T Recording::* member) {
  std::optional<T> value;
  for (const Recording& recording : analysis.summary.recordings) {
    if (recording.role != Recording::Role::program) continue;
    if (value && *value != recording.*member) return {};
    value = recording.*member;
  }
  return value.value_or(T());
}

std::optional<int64_t> slowest_step_ns(const Analysis& analysis) {
  std::optional<int64_t> step_ns;
  for (const Steps& steps : timeline_of(analysis).steps)
    step_ns = std::max(step_ns.value_or(0), steps.steady.median_ns);
  return step_ns;
}

std::string first_warning(const Analysis& analysis) {
  if (count_warnings(analysis) == 0) return "";
  const Finding& finding = analysis.findings[0];
  const std::string& where = finding.kernel.empty() ? finding.range_path : finding.kernel;
  return where.empty() ? finding.rule : finding.rule + " in " + where;
}

}  // namespace

Tags tags_of(const Analysis& analysis) {
  Tags tags;
  for (const Recording& recording : analysis.summary.recordings)
    tags.insert(tags.end(), recording.tags.begin(), recording.tags.end());
  return tags;
}

DataTable totals_table(const Totals& totals) {
  DataTable table;
  const auto row = table.set_row(&totals);
  add_totals(row);
  add_later_totals(row);
  return table;
}

DataTable reports_table(const TableSource& source) {
  DataTable table("Reports", "report", "reports");
  const auto report = table.set_row(&source.analysis);
  const auto summary = report.part(&Analysis::summary);
  const auto judged = report.known_if(source.analysis.timeline.has_value());
  report.add("integrity", "State", DataUnit::text, [](const Analysis& a) { return a.summary.integrity; })
      .shown_as(state_of);
  add_totals(summary.part(&Summary::totals));
  judged.add("warnings", "Warnings", DataUnit::count, count_warnings);
  report.add("tags", "Tags", DataUnit::name, [](const Analysis& a) { return tags_text(tags_of(a)); }).unless_empty();
  add_later_totals(summary.part(&Summary::totals));
  report.add("step_ns", "Step", DataUnit::ns, slowest_step_ns);
  report.add("date", "Date", DataUnit::text, start_date);
  report.add("host", "Host", DataUnit::name, [](const Analysis& a) { return agreed(a, &Recording::host); })
      .unless_empty();
  report.add("rank", "Rank", DataUnit::integer, [](const Analysis& a) { return agreed(a, &Recording::rank); });
  const auto shown = report.only(DataColumn::people);
  shown.add("charged_ns", "Kernel time", DataUnit::ns, [](const Analysis& a) {
    return a.summary.totals.kernel_time_ns ? std::optional(a.summary.kernels.added_ns()) : std::nullopt;
  });
  shown.add("busy", "Busy", DataUnit::share, busy_share);
  shown.add("first_warning", "First", DataUnit::name, first_warning).shown_as([](const Analysis& a) {
    return count_warnings(a) > 0 ? Cell(first_warning(a), Tone::warning) : Cell();
  });
  table.view = {"integrity", "kernel_launches", "charged_ns", spare("gpu_span_ns"), spare("busy")};
  if (source.analysis.timeline.has_value())
    table.view.insert(table.view.end(), {spare("step_ns"), "warnings", spare("first_warning")});
  if (!tags_of(source.analysis).empty()) table.view.emplace_back("tags");
  return table;
}

DataTable processes_table(const TableSource& source) {
  DataTable table("Processes", "process", "processes");
  const auto process = table.set_rows(source.analysis.summary.recordings);
  process.add("role", "Role", DataUnit::text, &Recording::role);
  process.add("producer", "Recorded by", DataUnit::text, &Recording::producer).unless_empty();
  process.add("producer_version", "Version", DataUnit::text, &Recording::producer_version).unless_empty();
  process.add("host", "Host", DataUnit::name, &Recording::host).unless_empty();
  process.add("pid", "Process", DataUnit::integer, &Recording::pid);
  process.add("rank", "Rank", DataUnit::integer, &Recording::rank);
  process.part(&Recording::command)
      .add("command", "Command", DataUnit::name, [](const auto& words) { return shell_command(words); })
      .as_json(write_values<std::string>);
  process.add("exit_status", "Exit status", DataUnit::integer, &Recording::exit_status);
  process.part(&Recording::settings).add_json("settings", write_pairs);
  process.part(&Recording::versions).add_json("versions", write_pairs);
  process.part(&Recording::tags).add("tags", "Tags", DataUnit::name, tags_text).unless_empty().as_json(write_tags);
  return table;
}

DataTable devices_table(const TableSource& source) {
  DataTable table("Devices", "device", "devices");
  const auto device = table.set_rows(source.analysis.summary.devices);
  add_process(device.part(&Device::recording), source.analysis);
  device.add("ordinal", "Ordinal", DataUnit::integer, &Device::ordinal);
  device.add("name", "Name", DataUnit::name, &Device::name).unless_empty();
  device.add("uuid", "UUID", DataUnit::name, &Device::uuid).unless_empty();
  device.add("compute_major", "Major", DataUnit::integer, &Device::compute_major);
  device.add("compute_minor", "Minor", DataUnit::integer, &Device::compute_minor);
  device.add("sm_count", "SMs", DataUnit::count, &Device::sm_count);
  device.add("memory_bytes", "Memory", DataUnit::bytes, &Device::memory_bytes);
  return table;
}

DataTable diagnostics_table(const TableSource& source) {
  DataTable table("Diagnostics", "diagnostic", "diagnostics");
  const auto diagnostic = table.set_rows(source.analysis.summary.diagnostics);
  diagnostic.add("severity", "Severity", DataUnit::text, &Diagnostic::severity);
  diagnostic.add("code", "Code", DataUnit::text, &Diagnostic::code);
  diagnostic.add("message", "Message", DataUnit::name, &Diagnostic::message);
  diagnostic.where([](const Diagnostic& d) { return d.count > 0; })
      .add("count", "Count", DataUnit::count, &Diagnostic::count);
  add_process(diagnostic.part(&Diagnostic::recording), source.analysis);
  return table;
}

}  // namespace kerf
