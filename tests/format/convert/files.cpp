#include "tests/format/convert/files.h"

#include <zlib.h>

#include <algorithm>

#include "format/convert/open.h"
#include "format/convert/sqlite/database.h"
#include "support/text/formatted.h"
#include "tests/support/paths.h"

namespace kerf::test {
namespace {

std::string spelt(Dim3 size) { return formatted("{}x{}x{}", size.x, size.y, size.z); }

std::string spelt(const Report& report, DeviceId id) {
  return id.valid() ? formatted("gpu {} {}", report.devices[id].ordinal, report.devices[id].name) : "-";
}

template <class Site>
std::string spelt(const Report& report, const Site& site) {
  std::string line = formatted("pid {}", *report.recordings[report.recording_of(site)].pid);
  const auto add = [&line](const auto&... values) { ((line += formatted(" {}", values)), ...); };
  if constexpr (requires { site.name; }) add(report.strings[site.name]);
  if constexpr (requires { site.thread; }) {
    if (site.thread.valid()) add(report.threads[site.thread].number, report.strings[report.threads[site.thread].name]);
  }
  if constexpr (requires { site.stream; }) {
    if (site.stream.valid()) {
      const Stream& stream = report.streams[site.stream];
      add(spelt(report, stream.device), stream.context, stream.number, report.strings[stream.name]);
    }
  }
  if constexpr (requires { site.event_stream; }) {
    if (site.event_stream.valid()) {
      const Stream& stream = report.streams[site.event_stream];
      add("awaits", spelt(report, stream.device), stream.context, stream.number);
    }
    add(site.event_record_offset);
  }
  if constexpr (requires { site.timing; }) add(to_string(site.timing), site.graph);
  if constexpr (requires { site.kind; }) add(to_string(site.kind));
  if constexpr (requires { site.bytes.has_value(); }) add(*site.bytes);
  if constexpr (requires { site.memory; }) add(to_string(site.memory));
  if constexpr (requires { site.result; }) add(*site.result);
  if constexpr (requires { site.domain; }) add(report.strings[site.domain], site.unclosed);
  if constexpr (requires { site.direction; }) {
    add(to_string(site.direction), to_string(site.source), to_string(site.destination),
        spelt(report, site.source_device), spelt(report, site.destination_device));
  }
  if constexpr (requires { site.grid; }) {
    add(spelt(site.grid), spelt(site.block), spelt(site.cluster), *site.registers, *site.static_shared_bytes,
        *site.dynamic_shared_bytes, *site.local_bytes, *site.carveout_bytes, site.cooperative, site.graph_node,
        report.strings[site.graph_ranges]);
  }
  return line;
}

}  // namespace

Report open_bytes(std::string_view bytes) {
  const Scratch scratch;
  write_file(scratch / "input", bytes);
  return open_report(scratch / "input");
}

std::string refusal(std::string_view bytes, std::string_view name) try {
  const Scratch scratch;
  write_file(scratch / name, bytes);
  open_report(scratch / name);
  return {};
} catch (const Error& error) {
  return error.what();
}

std::string gzipped(std::string_view bytes) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "packed").c_str(), "wb");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  return read_file(scratch / "packed");
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  KERF_ASSERT(text.find(from) != std::string::npos);
  for (size_t i = 0; (i = text.find(from, i)) != std::string::npos; i += to.size()) text.replace(i, from.size(), to);
  return text;
}

int64_t kernel_time_ns(const Report& report) {
  int64_t total_ns = 0;
  for (const auto kernel : report.kernels) total_ns += kernel.duration_ns;
  return total_ns;
}

std::optional<uint64_t> diagnostic_count(const Report& report, std::string_view code) {
  std::optional<uint64_t> count;
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.code == code) count = count.value_or(0) + diagnostic.count;
  }
  return count;
}

std::optional<double> metric_value(const Report& report, size_t profile, std::string_view name) {
  for (const MetricValue& value : report.profiles.at(profile).values) {
    if (report.metrics[value.metric].name == name) return value.value;
  }
  return std::nullopt;
}

std::vector<std::string> contents(const Report& report) {
  std::vector<std::string> lines;
  const auto add = [&](const auto& table) {
    for (const auto event : table) {
      lines.push_back(formatted("{}+{} #{} {}", event.start_ns, event.duration_ns, event.correlation,
                                spelt(report, table.site(event))));
    }
  };
  add(report.kernels);
  add(report.copies);
  add(report.memsets);
  add(report.calls);
  add(report.ranges);
  add(report.syncs);
  add(report.overheads);
  add(report.unrecorded);
  for (const KernelProfile& profile : report.profiles) {
    for (const MetricValue& value : profile.values) {
      const Metric& metric = report.metrics[value.metric];
      lines.push_back(formatted("#{} {} {} {}", profile.correlation, metric.name, value.value, metric.unit));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

std::vector<std::string> query(const std::string& database, const std::string& sql) {
  // Opened for writing, because reading turns views off.
  convert::Database opened = convert::Database::create(database);
  convert::Statement statement(opened, sql);
  std::vector<std::string> rows;
  while (statement.step()) {
    std::string& row = rows.emplace_back();
    for (int i = 0; i < statement.columns(); ++i) (row += i == 0 ? "" : "|") += statement.text(i);
  }
  return rows;
}

}  // namespace kerf::test
