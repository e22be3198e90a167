// A report in memory: facts as they were recorded. Joining and judging them is the analysis library's work.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "format/model/diagnostic.h"
#include "format/model/event_table.h"
#include "format/model/profile.h"
#include "format/model/recording.h"
#include "format/model/sites.h"

namespace kerf {

struct TimeSpan {
  int64_t start_ns = 0;
  int64_t end_ns = 0;

  int64_t duration_ns() const { return end_ns - start_ns; }
  bool operator==(const TimeSpan&) const = default;
};

// All times are on one clock, that of the first recording. Its zero means nothing: show times from bounds().start_ns.
struct Report {
  StringTable strings;
  Table<Recording> recordings;
  Table<Device> devices;
  Table<Stream> streams;
  Table<Thread> threads;

  EventTable<KernelSite> kernels;
  EventTable<CopySite> copies;
  EventTable<MemsetSite> memsets;
  EventTable<CallSite> calls;
  EventTable<RangeSite> ranges;
  EventTable<SyncSite> syncs;
  EventTable<MemorySite> memory;
  EventTable<MigrationSite> migrations;

  Table<Metric> metrics;
  Table<SourceFile> source_files;
  std::vector<KernelProfile> profiles;
  std::vector<Series> series;
  std::vector<Diagnostic> diagnostics;

  Integrity integrity() const;
  // False when it is truncated or damaged, or a diagnostic says that events were lost.
  bool whole() const;
  size_t event_count() const;
  // From the first event's start to the last one's end. Takes a pass over the events.
  std::optional<TimeSpan> bounds() const;

  template <class Site>
  RecordingId recording_of(const Site& site) const {
    if constexpr (requires { site.recording; }) {
      return site.recording;
    } else if constexpr (requires { site.thread; }) {
      return threads[site.thread].recording;
    } else {
      return streams[site.stream].recording;
    }
  }
};

template <class AnyReport>
auto tables_of(AnyReport& report) {
  return std::tie(report.kernels, report.copies, report.memsets, report.calls, report.ranges, report.syncs,
                  report.memory, report.migrations);
}

// Calls `visit` with each event table of `report`, in the order above.
template <class AnyReport, class Visit>
void for_each_table(AnyReport& report, const Visit& visit) {
  std::apply([&visit](auto&... tables) { (visit(tables), ...); }, tables_of(report));
}

// The table of `report` that holds events of this kind.
template <class Site, class AnyReport>
auto& table_of(AnyReport& report) {
  using Wanted = std::conditional_t<std::is_const_v<AnyReport>, const EventTable<Site>, EventTable<Site>>;
  return std::get<Wanted&>(tables_of(report));
}

}  // namespace kerf
