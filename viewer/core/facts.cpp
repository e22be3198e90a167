#include "viewer/core/facts.h"

#include <algorithm>
#include <cctype>

#include "analyze/rules/advice.h"
#include "format/model/site_values.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"

namespace kerf::view {
namespace {

template <class T, class Format>
void add_known(Facts& facts, const char* name, Maybe<T> value, const Format& format) {
  if (value) facts.push_back({name, format(*value)});
}

void add_text(Facts& facts, const char* name, std::string_view text) {
  if (!text.empty() && text != "unknown") facts.push_back({name, std::string(text)});
}

std::string plain_number(uint64_t number) { return std::to_string(number); }
std::string megahertz(uint32_t khz) { return format_count(khz / 1000) + " MHz"; }

std::string_view timing_remark(Timing timing) {
  if (timing == Timing::disturbed) return "disturbed by the collection of counters";
  if (timing == Timing::untimed) return "launched, but never timed";
  return timing == Timing::unfinished ? "still queued or running at the end" : "";
}

void add_work_facts(Facts& facts, const Contents& contents, const Work& work) {
  const Report& report = *contents.report;
  add_text(facts, "Timing", timing_remark(work.timing));
  add_text(facts, "On", stream_name(report, work.stream));
  if (work.ref.kind == WorkKind::kernel) {
    for (Fact& fact : launch_facts(report.kernels.site(work.ref.index))) facts.push_back(std::move(fact));
  } else if (work.ref.kind == WorkKind::copy) {
    const CopySite& site = report.copies.site(work.ref.index);
    add_known(facts, "Size", site.bytes, format_bytes);
    add_text(facts, "From", to_string(site.source));
    add_text(facts, "To", to_string(site.destination));
  } else {
    add_known(facts, "Size", report.memsets.site(work.ref.index).bytes, format_bytes);
  }
  if (!contents.insights) return;
  const Attribution& attribution = contents.insights->attribution;
  const RangeTable& ranges = contents.insights->analysis.timeline->ranges;
  if (const int64_t early_ns = attribution.early_ns(work.ref); early_ns > 0) {
    facts.insert(facts.begin() + 1,
                 {"Adds", format_duration(static_cast<double>(work.duration_ns() - early_ns)) + "; it started early"});
  }
  if (attribution.unmatched.is_backlog(work.ref)) add_text(facts, "Launched", "before the trace began");
  if (const Position call = attribution.call_of(work.ref)) {
    add_text(facts, "Launched by", report.strings[report.calls.site(*call).name]);
  }
  if (const Position range = attribution.range_of(work.ref);
      range && report.ranges.site(*range).kind == RangeKind::operation) {
    add_text(facts, "Operator", report.strings[report.ranges.site(*range).name]);
  }
  add_text(facts, "In range", ranges.path(ranges.row_of(report, attribution, work.ref)));
}

void add_range_facts(Facts& facts, const Contents& contents, size_t position) {
  const Report& report = *contents.report;
  const RangeSite& site = report.ranges.site(position);
  add_text(facts, "On", thread_name(report, site.thread));
  add_text(facts, "Domain", report.strings[site.domain]);
  if (site.unclosed != 0) add_text(facts, "Timing", "never closed");
  add_text(facts, "Shapes", report.strings[site.shapes]);
  add_text(facts, "Types", report.strings[site.types]);
  if (!contents.insights) return;
  const RangeTable& ranges = contents.insights->analysis.timeline->ranges;
  add_text(facts, site.kind == RangeKind::operation ? "In range" : "Path", ranges.path(ranges.row_of_range[position]));
}

void add_wait_facts(Facts& facts, const Contents& contents, size_t position) {
  const Report& report = *contents.report;
  const SyncSite& site = report.syncs.site(position);
  if (site.stream.valid()) add_text(facts, "Stream", stream_name(report, site.stream));
  if (site.event_stream.valid()) add_text(facts, "Event recorded on", stream_name(report, site.event_stream));
  if (const Position call = awaited_call(report, position)) {
    add_text(facts, "Event recorded at", format_time(report.calls.start_ns(*call) - contents.timeline.bounds.start_ns));
  }
}

void add_site_facts(Facts& facts, const Report& /*report*/, const MigrationSite& site) {
  const bool faults = site.kind == MigrationKind::gpu_fault || site.kind == MigrationKind::cpu_fault;
  facts.push_back(faults ? Fact{"Faults", format_count(site.amount)}
                         : Fact{"Size", format_bytes(static_cast<double>(site.amount))});
}

// Any other kind shows what it declares, but for its `kind`, which is its title.
template <class Site>
void add_site_facts(Facts& facts, const Report& report, const Site& site) {
  for (auto [key, value] : site_values(report, site)) {
    if (key == "kind" || key == "stack") continue;
    std::ranges::replace(key, '_', ' ');
    key[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(key[0])));
    const auto* text = std::get_if<std::string_view>(&value);
    text ? add_text(facts, key.c_str(), *text) : add_known(facts, key.c_str(), std::get<0>(value), plain_number);
  }
}

}  // namespace

Position awaited_call(const Report& report, size_t wait) {
  constexpr size_t kMostCallsSearched = 1'000'000;  // about 2 ms, since a tooltip asks in every frame
  const SyncSite& site = report.syncs.site(wait);
  const std::optional<uint32_t> correlation = awaited_record(site, report.syncs.correlation(wait));
  const size_t end = correlation ? report.calls.first_at_or_after(report.syncs.start_ns(wait) + 1) : 0;
  for (size_t i = end; i-- > end - std::min(end, kMostCallsSearched);) {
    if (report.calls.correlation(i) == correlation && report.recording_of(report.calls.site(i)) == site.recording) {
      return static_cast<uint32_t>(i);
    }
  }
  return {};
}

std::vector<StackLine> event_stack(const Contents& contents, EventRef event) {
  const Report& report = *contents.report;
  FrameId frame;
  if (const std::optional<WorkRef> work = work_of(event); work && contents.insights) {
    frame = stack_of(report, contents.insights->attribution, *work);
  } else if (event.kind() == EventKind::call) {
    frame = report.calls.site(event.position()).stack;
  } else if (event.kind() == kind_of(report.stacks)) {
    frame = report.stacks.site(event.position()).stack;
  }
  const FrameId users = frame.valid() && contents.insights ? contents.insights->user_frames[frame.index] : FrameId();
  std::vector<StackLine> lines;
  for (; frame.valid(); frame = report.frames[frame].caller)
    lines.push_back({host_line(report, frame), frame == users});
  return lines;
}

Facts event_facts(const Contents& contents, EventRef event) {
  const Report& report = *contents.report;
  const TimeSpan span = contents.timeline.tables.span(event);
  const std::optional<WorkRef> work = work_of(event);
  const bool instant =
      work ? !has_duration(work_at(report, *work).timing)
           : event.kind() == EventKind::range && report.ranges.site(event.position()).kind == RangeKind::mark;
  Facts facts;
  if (!instant) facts.push_back({"Duration", format_duration(static_cast<double>(span.duration_ns()))});
  facts.push_back({instant ? "At" : "Start", format_time(span.start_ns - contents.timeline.bounds.start_ns)});
  if (work) {
    add_work_facts(facts, contents, work_at(report, *work));
  } else if (event.kind() == EventKind::call) {
    const CallSite& site = report.calls.site(event.position());
    add_text(facts, "On", thread_name(report, site.thread));
    if (site.result.value_or(0) != 0) add_known(facts, "Error code", site.result, plain_number);
    if (contents.insights) {
      const RangeTable& ranges = contents.insights->analysis.timeline->ranges;
      add_text(
          facts, "In range",
          ranges.path(ranges.row_of_call(contents.insights->attribution, static_cast<uint32_t>(event.position()))));
    }
  } else if (event.kind() == EventKind::range) {
    add_range_facts(facts, contents, event.position());
  } else if (event.kind() == EventKind::projected) {
    add_range_facts(facts, contents, contents.timeline.projected->correlation(event.position()));
  } else if (event.kind() == EventKind::sync) {
    add_wait_facts(facts, contents, event.position());
  } else {
    with_table(report, event.kind(),
               [&](const auto& table) { add_site_facts(facts, report, table.site(event.position())); });
  }
  return facts;
}

Facts launch_facts(const KernelSite& site) {
  Facts facts;
  if (site.grid.known()) facts.push_back({"Grid", format_dim(site.grid)});
  if (site.block.known()) facts.push_back({"Block", format_dim(site.block)});
  if (site.cluster.known()) facts.push_back({"Cluster", format_dim(site.cluster)});
  add_known(facts, "Registers", site.registers, plain_number);
  if (site.static_shared_bytes.value_or(0) > 0)
    add_known(facts, "Static shared", site.static_shared_bytes, format_bytes);
  if (site.dynamic_shared_bytes.value_or(0) > 0) {
    add_known(facts, "Dynamic shared", site.dynamic_shared_bytes, format_bytes);
  }
  if (site.local_bytes.value_or(0) > 0) add_known(facts, "Local memory per thread", site.local_bytes, format_bytes);
  if (site.graph != 0) facts.push_back({"Graph", plain_number(site.graph)});
  return facts;
}

Facts device_facts(const Device& device) {
  Facts facts;
  add_text(facts, "Name", device.name);
  add_text(facts, "Chip", device.chip);
  if (device.compute_major && device.compute_minor) {
    facts.push_back({"Compute capability", formatted("{}.{}", *device.compute_major, *device.compute_minor)});
  }
  add_known(facts, "SMs", device.sm_count, format_count);
  add_known(facts, "SM clock", device.sm_clock_khz, megahertz);
  add_known(facts, "Memory", device.memory_bytes, format_bytes);
  add_known(facts, "Memory clock", device.memory_clock_khz, megahertz);
  add_known(facts, "Peak bandwidth", device.memory_bytes_per_s, format_bandwidth);
  add_known(facts, "L2 cache", device.l2_bytes, format_bytes);
  add_known(facts, "Threads per SM", device.max_threads_per_sm, format_count);
  add_known(facts, "Blocks per SM", device.max_blocks_per_sm, format_count);
  add_known(facts, "Registers per SM", device.registers_per_sm, format_count);
  add_known(facts, "Shared memory per SM", device.shared_bytes_per_sm, format_bytes);
  add_text(facts, "UUID", device.uuid);
  return facts;
}

Facts recording_facts(const Recording& recording) {
  Facts facts;
  add_text(facts, "Command", shell_command(recording.command));
  if (recording.exit_status) facts.push_back({"Exit status", std::to_string(*recording.exit_status)});
  if (recording.start_ns && recording.end_ns) {
    facts.push_back({"Ran for", format_duration(static_cast<double>(*recording.end_ns) -
                                                static_cast<double>(*recording.start_ns))});
  }
  add_text(facts, "Host", recording.host);
  add_known(facts, "Process", recording.pid, plain_number);
  add_known(facts, "Rank", recording.rank, plain_number);
  add_known(facts, "Ranks", recording.world_size, plain_number);
  add_text(facts, "Written by",
           recording.producer + (recording.producer_version.empty() ? "" : " ") + recording.producer_version);
  const Coverage& coverage = recording.coverage;
  std::string recorded;
  for (const auto& [covered, name] : {std::pair(coverage.kernels, "kernels"),
                                      {coverage.copies, "copies"},
                                      {coverage.calls, coverage.all_calls ? "all API calls" : "main API calls"},
                                      {coverage.ranges, "ranges"},
                                      {coverage.syncs, "synchronization"},
                                      {coverage.memory, "allocations"},
                                      {coverage.migrations, "unified memory"},
                                      {coverage.overheads, "overheads"}}) {
    if (covered) recorded.append(recorded.empty() ? "" : ", ").append(name);
  }
  add_text(facts, "Recorded", recorded);
  for (const auto& [name, value] : recording.tags) facts.push_back({"Tag: " + name, value});
  for (const auto& [name, value] : recording.settings) facts.push_back({"Setting: " + name, value});
  for (const auto& [name, value] : recording.versions) facts.push_back({"Version: " + name, value});
  return facts;
}

std::string capture_command(const Report& report, std::string_view options) {
  return formatted("kerf-capture {} -- {}", options, program_of(report));
}

}  // namespace kerf::view
