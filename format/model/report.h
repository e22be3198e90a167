// A report in memory: facts as they were recorded. Joining and judging them is the analysis library's work.
#pragma once

#include <array>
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

  // New members go last, so that programs that initialize a Report by position keep their meaning.
  EventTable<OverheadSite> overheads;
  EventTable<UnrecordedSite> unrecorded;
  Table<Frame> frames;
  EventTable<StackSite> stacks;

  Integrity integrity() const;
  // False when it is truncated or damaged, or a diagnostic says that events were lost.
  bool whole() const;
  size_t event_count() const;
  // From the first event's start to the last one's end. Takes a pass over the events.
  std::optional<TimeSpan> bounds() const;
  // The tags of all recordings, each key with each of its values once, in the order in which they first appear.
  std::vector<std::pair<std::string, std::string>> tags() const;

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

// The one list of the kinds of event.
template <class AnyReport>
constexpr auto event_tables(AnyReport& report) {
  return std::tie(report.kernels, report.copies, report.memsets, report.calls, report.ranges, report.syncs,
                  report.memory, report.migrations, report.overheads, report.unrecorded, report.stacks);
}

// Calls `visit` with each event table of `report`, in the order above.
template <class AnyReport, class Visit>
void for_each_event_table(AnyReport& report, const Visit& visit) {
  std::apply([&visit](auto&... tables) { (visit(tables), ...); }, event_tables(report));
}

// The table of `report` that holds events of this kind.
template <class Site, class AnyReport>
auto& table_of(AnyReport& report) {
  using Wanted = std::conditional_t<std::is_const_v<AnyReport>, const EventTable<Site>, EventTable<Site>>;
  return std::get<Wanted&>(event_tables(report));
}

using EventTableList = decltype(event_tables(std::declval<Report&>()));
constexpr size_t kEventTableCount = std::tuple_size_v<EventTableList>;

// The position of a kind of event in event_tables().
template <class Site, size_t Index = 0>
constexpr size_t event_table_index() {
  if constexpr (std::is_same_v<std::tuple_element_t<Index, EventTableList>, EventTable<Site>&>) {
    return Index;
  } else {
    return event_table_index<Site, Index + 1>();
  }
}

// One T for each kind of event.
template <class T>
struct PerEventTable {
  std::array<T, kEventTableCount> values{};

  template <class Site>
  T& operator[](const EventTable<Site>& /*table*/) {
    return values[event_table_index<Site>()];
  }
};

}  // namespace kerf

// Only an installation has this header: see cmake/install/.
#if __has_include("format/model/release_0_1.h")
#include "format/model/release_0_1.h"
#endif
