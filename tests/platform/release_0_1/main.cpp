// A program as it could be written against release 0.1's installed headers, all of which it uses. It is never edited.
// Usage: program TRACE.kerf OUTPUT.kerf. It exits 0, or names the line of the first thing that no longer holds.
#include <array>
#include <iostream>

#include "format/error.h"
#include "format/input_file.h"
#include "format/model/builder.h"
#include "format/model/diagnostic.h"
#include "format/model/event_rows.h"
#include "format/model/event_table.h"
#include "format/model/hash_index.h"
#include "format/model/id.h"
#include "format/model/kernel_name.h"
#include "format/model/profile.h"
#include "format/model/recording.h"
#include "format/model/report.h"
#include "format/model/sites.h"
#include "format/model/string_table.h"
#include "format/model/translation.h"
#include "format/output_file.h"
#include "format/reader.h"
#include "format/version.h"
#include "format/writer.h"

using namespace kerf;

namespace {

// An overload for each kind of event that 0.1 had, and for no other.
struct KindLetters {
  std::string& letters;

  void operator()(const EventTable<KernelSite>& table) const { letters.append(table.size(), 'k'); }
  void operator()(const EventTable<CopySite>& table) const { letters.append(table.size(), 'c'); }
  void operator()(const EventTable<MemsetSite>& table) const { letters.append(table.size(), 's'); }
  void operator()(const EventTable<CallSite>& table) const { letters.append(table.size(), 'a'); }
  void operator()(const EventTable<RangeSite>& table) const { letters.append(table.size(), 'r'); }
  void operator()(const EventTable<SyncSite>& table) const { letters.append(table.size(), 'w'); }
  void operator()(const EventTable<MemorySite>& table) const { letters.append(table.size(), 'm'); }
  void operator()(const EventTable<MigrationSite>& table) const { letters.append(table.size(), 'u'); }
};

// Initializes by position, which new members must not disturb.
Report build() {
  ReportBuilder builder;
  const RecordingId recording = builder.recording({7, Recording::Role::program, "mine", "1", "box", 42});
  builder.edit(recording).coverage = {true, true, true, true, false, true, true, true, true};
  builder.edit(recording).clock = Clock{"boot", 5, 1};
  builder.edit(recording).ended = true;
  const DeviceId device = builder.device({recording, 0, "GPU-1", "Test GPU"});
  const StreamId stream = builder.stream({recording, device, 1, 7, builder.string("main")});
  const ThreadId thread = builder.thread({recording, 43});
  const Id<KernelSite> kernel =
      builder.site(KernelSite{builder.string("void ns::f<int>(int)"), stream, {4, 2, 1}, {32, 1, 1}, {}, 20});
  builder.add(kernel, 100, 50, 1);
  builder.add(builder.site(CopySite{64, stream, Direction::host_to_device, MemoryKind::pinned}), 10, 5);
  builder.add(builder.site(MemsetSite{64, stream, MemoryKind::device, Timing::measured}), 20, 5);
  builder.add(builder.site(CallSite{builder.string("cudaLaunchKernel"), thread, 0}), 90, 5, 1);
  builder.add(builder.site(RangeSite{builder.string("step"), {}, thread, RangeKind::push_pop}), 0, 200);
  builder.add(builder.site(SyncSite{recording, stream, SyncKind::stream}), 120, 30);
  builder.add(builder.site(MemorySite{4096, 64, recording, device, MemoryKind::device}), 5, 0);
  builder.add(builder.site(MigrationSite{4096, recording, device, MigrationKind::gpu_fault}), 110, 5);
  const MetricId metric = builder.metric({std::string(series_metric::kSmClock), "cycle/s"});
  const SourceLine line{builder.source_file({"a.cu", "x;\n"}), 1};
  builder.add(KernelProfile{
      kernel, 1, {{metric, Collection::imported, 2.5}}, {}, {metric}, {{16, {}, {}, line, {{metric, 3}}}}});
  builder.add(Series{recording, device, metric, {{100, 1e9}}});
  builder.add(Diagnostic{Severity::warning, "mine", "a doubt", 2, recording});
  return builder.finish();
}

void check_model(const Report& report) {
  std::string letters;
  for_each_table(report, KindLetters{letters});
  KERF_ASSERT(letters == "kcsarwmu" && report.event_count() == 8);
  const auto [kernels, copies, memsets, calls, ranges, syncs, memory, migrations] = tables_of(report);
  KERF_ASSERT(&table_of<KernelSite>(report) == &kernels && syncs.site(0).kind == SyncKind::stream);
  const Event<KernelSite> launch = *kernels.begin();
  const KernelSite& site = kernels.site(launch);
  KERF_ASSERT(launch.end_ns() == 150 && site.grid.count() == 8 && site.registers.value_or(0) == 20 &&
              !site.local_bytes);
  KERF_ASSERT(without_namespaces(short_name(report.strings[site.name])) == "f<int>" && demangle("main") == "main");
  KERF_ASSERT(*report.recordings[report.recording_of(site)].pid == 42 &&
              report.recordings.begin()->coverage.migrations);
  KERF_ASSERT(report.whole() && report.bounds() == (TimeSpan{0, 200}) && has_duration(site.timing));
  KERF_ASSERT(describe(report.diagnostics.at(0)) == "a doubt (count: 2)");
  KERF_ASSERT(report.profiles.at(0).values.at(0).value == 2.5 && report.series.at(0).samples.at(0).time_ns == 100);
  const std::array names = {
      to_string(site.timing),          to_string(copies.site(0).direction), to_string(memsets.site(0).memory),
      to_string(ranges.site(0).kind),  to_string(syncs.site(0).kind),       to_string(migrations.site(0).kind),
      to_string(Collection::imported), to_string(Severity::loss),           to_string(report.integrity())};
  std::string text;
  for (const std::string_view name : names) text.append(name).append(" ");
  KERF_ASSERT(text == "measured host_to_device device push_pop stream gpu_fault imported loss complete ");
  KERF_ASSERT(calls.correlation(0) == 1 && memory.first_at_or_after(6) == 1);
}

void check_parts(const Report& report) {
  EventRows rows = report.kernels;
  rows.reserve(2);
  rows.append(1, kMaxDurationNs, 0, 0);
  rows.sort();
  KERF_ASSERT(rows.size() == 2 && rows.duration_ns(0) == kMaxDurationNs && rows.site_index(1) == 0);
  rows.clear_events();
  KERF_ASSERT(rows.empty() && StringTable()[StringId()].empty());

  HashIndex index;
  const auto any = [](uint32_t /*row*/) { return true; };
  KERF_ASSERT(index.find_or_add(9, 0, any) == 0 && index.find_or_add(9, 1, any) == 0);

  ReportBuilder moved;
  Translation translation(report, moved);
  translation.map_recording(RecordingId(0), moved.recording(*report.recordings.begin()), 1000);
  KERF_ASSERT(translation(Id<KernelSite>(0)).valid());
  translation.copy_everything();
  KERF_ASSERT(moved.finish().kernels[0].start_ns == shifted(100, 1000));
}

void check_files(const Report& report, const char* trace, const char* output) {
  check_model(parse_report(serialize_report(report)));
  write_report(report, output, OutputFile::Existing::refuse);
  check_model(read_report(output, [](double /*share*/) { return true; }));

  refuse_to_replace(output, trace);
  OutputFile copy(output, OutputFile::Existing::replace);
  ReportWriter writer([&copy](std::string_view chunk) { copy.write(chunk); });
  ReportBuilder streaming([&writer](const Report& part) { writer.write(part); }, 100);
  InputFile input(trace);
  read_into(input, streaming);
  const Report rest = streaming.finish();
  writer.write_diagnostics(rest);
  writer.end(rest);
  copy.commit();
  const size_t launches = read_report(trace).kernels.size();
  KERF_ASSERT(launches > 0 && read_report(output).kernels.size() == launches && would_replace(output, output));

  bool cancelled = false;
  try {
    read_report(trace, [](double /*share*/) { return false; });
  } catch (const Cancelled&) {
    cancelled = true;
  }
  KERF_ASSERT(cancelled);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw Error("usage: program TRACE.kerf OUTPUT.kerf");
  const Report report = build();
  check_model(report);
  check_parts(report);
  check_files(report, argv[1], argv[2]);
  std::cout << version() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
