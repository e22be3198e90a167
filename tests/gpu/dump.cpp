// Prints a report's facts as JSON, for the hardware suite. Usage: kerf-dump [--totals] REPORT
#include <cstdio>
#include <map>
#include <sstream>

#include "format/model/kernel_name.h"
#include "format/reader.h"
#include "support/text/json_writer.h"

namespace kerf {
namespace {

void write_dim3(JsonWriter& json, const char* key, Dim3 size) {
  json.key(key).array([&] {
    for (const uint32_t extent : {size.x, size.y, size.z}) json.value(extent);
  });
}

template <class Site>
void write_site(JsonWriter& json, const Report& report, const Site& site) {
  json.field("recording", report.recording_of(site).index);
  if constexpr (requires { site.name; }) json.field("name", short_name(report.strings[site.name]));
  if constexpr (requires { site.timing; }) {
    json.field("timing", to_string(site.timing));
    json.field("stream", report.streams[site.stream].number);
    json.field("stream_name", report.strings[report.streams[site.stream].name]);
    json.field("graph", site.graph);
  }
  if constexpr (requires { site.thread; }) {
    if (site.thread.valid()) {
      json.field("thread", report.threads[site.thread].number);
      json.field("thread_name", report.strings[report.threads[site.thread].name]);
    }
  }
  if constexpr (requires { site.kind; }) json.field("kind", to_string(site.kind));
  if constexpr (requires { site.memory; }) json.field("memory", to_string(site.memory));
  if constexpr (requires { site.bytes; }) json.field("bytes", *Maybe<uint64_t>(site.bytes));
  if constexpr (requires { site.event_stream; }) {
    const auto number = [&](StreamId id) {
      return id.valid() ? std::optional(report.streams[id].number) : std::nullopt;
    };
    json.field("stream", number(site.stream));
    json.field("event_stream", number(site.event_stream));
    json.field("event_record_offset", site.event_record_offset);
  }
  if constexpr (requires { site.amount; }) json.field("amount", site.amount);
  if constexpr (requires { site.release; }) json.field("release", site.release != 0);
  if constexpr (requires { site.unclosed; }) {
    json.field("unclosed", site.unclosed != 0);
    json.field("domain", report.strings[site.domain]);
  }
  if constexpr (requires { site.direction; }) {
    json.field("direction", to_string(site.direction));
    json.field("source", to_string(site.source));
    json.field("destination", to_string(site.destination));
  }
  if constexpr (requires { site.grid; }) {
    write_dim3(json, "grid", site.grid);
    write_dim3(json, "block", site.block);
    write_dim3(json, "cluster", site.cluster);
    json.field("registers", site.registers.optional());
    json.field("static_shared_bytes", site.static_shared_bytes.optional());
    json.field("dynamic_shared_bytes", site.dynamic_shared_bytes.optional());
    json.field("local_bytes", site.local_bytes.optional());
    json.field("cooperative", site.cooperative != 0);
    json.field("graph_ranges", report.strings[site.graph_ranges]);
    json.field("collective", report.strings[site.collective]);
    json.field("group", report.strings[site.group]);
    json.field("group_size", site.group_size.optional());
    json.field("collective_bytes", site.collective_bytes.optional());
    json.field("code", site.code);
  }
}

void write_events(JsonWriter& json, const Report& report) {
  for_each_event_table(report, [&]<class Site>(const EventTable<Site>& table) {
    json.key(Site::kTableName).array([&] {
      for (const auto event : table) {
        json.object([&] {
          json.field("start_ns", event.start_ns);
          json.field("duration_ns", event.duration_ns);
          json.field("correlation", event.correlation);
          write_site(json, report, table.site(event));
        });
      }
    });
  });
}

void write_surroundings(JsonWriter& json, const Report& report) {
  json.field("integrity", to_string(report.integrity()));
  json.key("diagnostics").array([&] {
    for (const Diagnostic& diagnostic : report.diagnostics) json.value(diagnostic.code);
  });
  json.key("recordings").array([&] {
    for (const Recording& recording : report.recordings) {
      json.object([&] {
        json.field("pid", recording.pid.optional());
        json.field("rank", recording.rank.optional());
        json.field("start_ns", recording.start_ns);
        json.field("end_ns", recording.end_ns);
        for (const auto& [name, value] : recording.versions) json.field(name, value);
      });
    }
  });
  json.key("devices").array([&] {
    for (const Device& device : report.devices) {
      json.object([&] {
        json.field("name", device.name);
        json.field("uuid", device.uuid);
        json.field("chip", device.chip);
        json.field("sm_count", device.sm_count.optional());
        json.field("memory_bytes_per_s", device.memory_bytes_per_s.optional());
      });
    }
  });
}

void write_instruction(JsonWriter& json, const Report& report, const Instruction& instruction) {
  const SourceLine& source = instruction.source;
  std::istringstream file(source.file.valid() ? report.source_files[source.file].text : "");
  std::string text;
  for (uint32_t line = 0; line < source.line; ++line) std::getline(file, text);
  json.field("offset", instruction.offset);
  json.field("sass", report.strings[instruction.sass]);
  json.field("text", text);
  json.key("counts").object([&] {
    for (const auto& [metric, count] : instruction.counts) json.field(report.metrics[metric].name, count);
  });
}

void write_counters(JsonWriter& json, const Report& report) {
  json.key("profiles").array([&] {
    for (const KernelProfile& profile : report.profiles) {
      json.object([&] {
        write_site(json, report, report.kernels.sites[profile.site]);
        json.field("correlation", profile.correlation);
        json.key("values").object([&] {
          for (const MetricValue& value : profile.values) json.field(report.metrics[value.metric].name, value.value);
        });
        json.key("missing").array([&] {
          for (const MissingValue& missing : profile.missing) json.value(report.strings[missing.reason]);
        });
        json.key("instructions").array([&] {
          for (const Instruction& instruction : profile.instructions) {
            json.object([&] { write_instruction(json, report, instruction); });
          }
        });
        json.field("source_note", report.strings[profile.source_note]);
      });
    }
  });
  json.key("series").array([&] {
    for (const Series& series : report.series) {
      json.object([&] {
        json.field("name", report.metrics[series.metric].name);
        json.key("samples").array([&] {
          for (const Sample& sample : series.samples) {
            json.array([&] {
              json.value(sample.time_ns);
              json.value(sample.value);
            });
          }
        });
      });
    }
  });
}

// For a report too large to list.
void write_totals(JsonWriter& json, const char* path) {
  std::map<Timing, uint64_t> launches;
  int64_t longest_ns = 0;
  ReportBuilder builder([&](const Report& batch) {
    for (const auto event : batch.kernels) {
      ++launches[batch.kernels.site(event).timing];
      longest_ns = std::max(longest_ns, event.duration_ns);
    }
  });
  read_into(path, builder);
  write_surroundings(json, builder.finish());
  json.field("longest_ns", longest_ns);
  json.key("launches").object([&] {
    for (const auto& [timing, count] : launches) json.field(to_string(timing), count);
  });
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) try {
  if (argc < 2) throw kerf::Error("usage: kerf-dump [--totals] REPORT");
  std::string text;
  kerf::JsonWriter json(text);
  json.object([&] {
    if (argv[1] == std::string_view("--totals")) return kerf::write_totals(json, argv[argc - 1]);
    const kerf::Report report = kerf::read_report(argv[1]);
    kerf::write_surroundings(json, report);
    kerf::write_events(json, report);
    kerf::write_counters(json, report);
  });
  std::puts(text.c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "kerf-dump: %s\n", error.what());
  return 2;
}
