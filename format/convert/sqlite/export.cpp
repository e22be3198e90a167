#include "format/convert/sqlite/export.h"

#include <algorithm>
#include <concepts>
#include <map>

#include "format/convert/sqlite/database.h"
#include "format/model/kernel_name.h"
#include "format/model/site_values.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"
#include "support/version.h"

namespace kerf::embedded {
std::string_view sqlite_schema();
}

namespace kerf::convert {
namespace {

class SqliteExport {
 public:
  SqliteExport(const Report& report, const KernelOrigins& origins, const std::filesystem::path& path)
      : report_(report),
        origins_(origins),
        database_(Database::create(path)),
        origin_ns_(origin_ns(report)),
        named_(report.strings.size()) {}

  void run() {
    database_.execute("BEGIN;\n" + std::string(embedded::sqlite_schema()));
    write_descriptions();
    for_each_event_table(report_, [this](const auto& table) { write(table); });
    write_counters();
    database_.execute(
        "CREATE INDEX call_of_work ON call_events (recording, correlation);"
        "CREATE INDEX work_of_call ON kernel_events (recording, correlation);"
        "CREATE INDEX calls_in_range ON call_events (recording, thread, start_ns);"
        "ANALYZE; COMMIT");
  }

 private:
  // Each of these binds one or more columns, and returns how many; with no statement it only counts them.
  static int bind(Statement* to, std::optional<int64_t> number) { return to ? (to->bind(number), 1) : 1; }
  static int bind(Statement* to, std::optional<double> number) { return to ? (to->bind_real(number), 1) : 1; }
  static int bind(Statement* to, std::string_view text) {
    if (to) text.empty() ? to->bind(std::nullopt) : to->bind_text(valid_utf8(text));
    return 1;
  }
  template <std::integral T>
  static int bind(Statement* to, T number) {
    return bind(to, std::optional(static_cast<int64_t>(number)));
  }
  template <class T>
  static int bind(Statement* to, Maybe<T> number) {
    return number ? bind(to, *number) : bind(to, std::optional<int64_t>());
  }
  template <class T>
  static int bind(Statement* to, Id<T> id) {
    return bind(to, Maybe<uint32_t>(id.index));
  }
  static int bind(Statement* to, Dim3 size) {
    for (const uint32_t each : {size.x, size.y, size.z}) bind(to, size.known() ? each : Maybe<uint32_t>());
    return 3;
  }
  static int bind(Statement* to, const EventTimes& times) {
    for (const std::optional<int64_t> each : {times.start_ns, times.duration_ns, times.correlation}) bind(to, each);
    return 3;
  }
  static int bind(Statement* to, const std::vector<SiteValue>& values) {
    for (const SiteValue& each : values) std::visit([to](auto value) { bind(to, value); }, each.value);
    return static_cast<int>(values.size());
  }
  int bind(Statement* to, StreamId id) const {
    bind(to, id.valid() ? report_.streams[id].device : DeviceId());
    bind(to, id.valid() ? report_.streams[id].number : Maybe<uint64_t>());
    return 2;
  }
  int bind(Statement* to, ThreadId id) const { return bind(to, report_.threads[id].number); }

  template <class... Values>
  void insert(std::string_view table, const Values&... values) {
    auto found = statements_.find(table);
    if (found == statements_.end()) {
      std::string marks = "?";
      for (int left = (bind(nullptr, values) + ...); left > 1; --left) marks += ",?";
      found = statements_.try_emplace(table, database_, formatted("INSERT INTO {} VALUES ({})", table, marks)).first;
    }
    Statement& statement = found->second;
    statement.reset();
    (bind(&statement, values), ...);
    statement.step();
  }

  uint32_t name(StringId id) {
    if (!named_[id.index]) insert("names", id.index, short_name(report_.strings[id]), report_.strings[id]);
    named_[id.index] = true;
    return id.index;
  }

  void write(RecordingId recording, const EventTimes& times, const KernelSite& site) {
    const KernelOrigins::Launch origin =
        origins_.launches.empty() ? KernelOrigins::Launch() : origins_.launches[kernels_written_++];
    const auto time = [&](int64_t ns) {
      return times.duration_ns && !origins_.launches.empty() ? std::optional(ns) : std::nullopt;
    };
    const std::optional<int64_t> call_start_ns =
        origin.call ? std::optional(report_.calls.start_ns(*origin.call) - origin_ns_) : std::nullopt;
    insert("kernel_events", recording, times, site.stream, name(site.name), site.grid, site.block, site.registers,
           site.static_shared_bytes, site.dynamic_shared_bytes, site.local_bytes,
           site.graph == 0 ? Maybe<uint32_t>() : site.graph, to_string(site.timing), time(origin.natural_ns),
           time(origin.added_ns), call_start_ns, origin.step,
           origin.step ? uint32_t{origin.warm_up} : Maybe<uint32_t>(), origin.range_path, origin.operator_name,
           origin.user_frame);
  }
  void write(RecordingId recording, const EventTimes& times, const CopySite& site) {
    insert("copies", recording, times, site.stream, site.bytes, to_string(site.direction), to_string(site.source),
           to_string(site.destination));
  }
  void write(RecordingId recording, const EventTimes& times, const MemsetSite& site) {
    insert("memsets", recording, times, site.stream, site.bytes, to_string(site.memory));
  }
  void write(RecordingId recording, const EventTimes& times, const CallSite& site) {
    insert("call_events", recording, times, site.thread, name(site.name), site.result, site.stack);
  }
  void write(RecordingId recording, const EventTimes& times, const RangeSite& site) {
    insert("range_events", recording, times.start_ns, times.duration_ns, site.thread, name(site.name),
           report_.strings[site.domain], to_string(site.kind), site.unclosed, report_.strings[site.shapes],
           report_.strings[site.types]);
  }
  void write(RecordingId recording, const EventTimes& times, const SyncSite& site) {
    const auto record = awaited_record(site, static_cast<uint32_t>(times.correlation.value_or(0)));
    insert("syncs", recording, times, site.stream, to_string(site.kind), site.event_stream,
           record ? *record : Maybe<uint64_t>());
  }
  void write(RecordingId recording, const EventTimes& times, const MemorySite& site) {
    insert("allocations", recording, times, site.device, site.address, site.bytes, to_string(site.memory),
           site.release);
  }
  void write(RecordingId recording, const EventTimes& times, const MigrationSite& site) {
    insert("migrations", recording, times, site.device, to_string(site.kind), site.amount);
  }

  // A kind with no write() above, and so no table in schema.sql, gets a column for each member that it declares.
  template <class Site>
  void write(const EventTable<Site>& table) {
    constexpr bool kInSchema =
        requires(SqliteExport& self, Site site) { self.write(RecordingId(), EventTimes(), site); };
    if constexpr (!kInSchema) {
      std::string columns = "recording INTEGER, start_ns INTEGER, duration_ns INTEGER, correlation INTEGER";
      for (const auto& [key, value] : site_values(report_, Site())) {
        columns += formatted(", {} {}", key, std::holds_alternative<std::string_view>(value) ? "TEXT" : "INTEGER");
      }
      database_.execute(formatted("CREATE TABLE {} ({})", Site::kTableName, columns));
    }
    for (const auto event : table) {
      const Site& site = table.site(event);
      const EventTimes times = event_times(report_, site, event, origin_ns_);
      if constexpr (kInSchema) {
        write(report_.recording_of(site), times, site);
      } else {
        insert(Site::kTableName, report_.recording_of(site), times, site_values(report_, site));
      }
    }
  }

  void write_descriptions() {
    insert("about", "schema_version", "1");
    insert("about", "kerf_version", version());
    insert("about", "integrity", to_string(report_.integrity()));
    const std::optional<int64_t> offset_ns =
        report_.recordings.empty() ? std::nullopt : report_.recordings.begin()->clock.unix_offset_ns;
    insert("about", "origin_unix_ns", offset_ns ? std::to_string(origin_ns_ + *offset_ns) : "");
    for (const Diagnostic& diagnostic : report_.diagnostics) {
      insert("diagnostics", diagnostic.recording, to_string(diagnostic.severity), diagnostic.code, diagnostic.message,
             diagnostic.count == 0 ? Maybe<uint64_t>() : diagnostic.count);
    }
    for (const Recording& recording : report_.recordings) {
      insert("recordings", report_.recordings.id_of(recording), recording.producer, recording.host, recording.pid,
             recording.rank, recording.world_size, shell_command(recording.command));
      for (const auto& [key, value] : recording.tags) insert("tags", report_.recordings.id_of(recording), key, value);
    }
    for (size_t i = 0; i < origins_.labels.size(); ++i) insert("labels", i, origins_.labels[i]);
    for (const Frame& frame : report_.frames) {
      insert("frames", report_.frames.id_of(frame), frame.caller, to_string(frame.kind),
             report_.strings[frame.function], report_.strings[frame.file],
             frame.line == 0 ? Maybe<uint32_t>() : frame.line, report_.strings[frame.text]);
    }
    for (const Device& device : report_.devices) {
      insert("devices", report_.devices.id_of(device), device.ordinal, device.name, device.uuid, device.compute_major,
             device.compute_minor, device.sm_count, device.memory_bytes);
    }
  }

  void write_counters() {
    for (size_t number = 0; number < report_.profiles.size(); ++number) {
      const KernelProfile& profile = report_.profiles[number];
      const KernelSite& site = report_.kernels.sites[profile.site];
      const auto add = [&](MetricId metric, std::optional<double> value) {
        insert("counter_values", number, report_.recording_of(site),
               profile.correlation == 0 ? Maybe<uint32_t>() : profile.correlation, name(site.name),
               report_.metrics[metric].name, value, report_.metrics[metric].unit);
      };
      for (const MetricValue& value : profile.values) add(value.metric, value.value);
      for (const MissingValue& missing : profile.missing) {
        if (missing.metric.valid()) add(missing.metric, std::nullopt);
      }
    }
    for (const Series& series : report_.series) {
      const Metric& metric = report_.metrics[series.metric];
      for (const Sample& sample : series.samples) {
        insert("samples", series.recording, series.device, sample.time_ns - origin_ns_, metric.name,
               std::optional(sample.value), metric.unit);
      }
    }
  }

  const Report& report_;
  const KernelOrigins& origins_;
  size_t kernels_written_ = 0;
  Database database_;
  std::map<std::string_view, Statement> statements_;
  int64_t origin_ns_;
  std::vector<bool> named_;
};

std::vector<std::string> write_database(const Report& report, const KernelOrigins& origins, OutputFile& file) {
  if (file.temporary_path().empty()) throw Error("a database cannot be written to a pipe or a device; name a file");
  try {
    SqliteExport(report, origins, file.temporary_path()).run();
  } catch (const SqliteError& error) {
    file.fail(error.what());
  }
  const bool any =
      std::ranges::any_of(report.profiles, [](const KernelProfile& profile) { return !profile.instructions.empty(); });
  return any ? std::vector<std::string>{"source lines and instructions"} : std::vector<std::string>();
}

}  // namespace

const Exporter kSqliteExporter = {"sqlite", write_database, true};

}  // namespace kerf::convert
