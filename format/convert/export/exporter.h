#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "format/convert/export/kernel_origins.h"
#include "format/model/report.h"
#include "support/output_file.h"

namespace kerf::convert {

struct Exporter {
  std::string_view format;  // also the extension, less its dot
  // Leaves the file to be committed. Returns a name for each part of the report that the format has no place for.
  std::vector<std::string> (*write)(const Report& report, const KernelOrigins& origins, OutputFile& file);
  bool takes_origins = false;
};

// Exports count time from the first event, so that it stays exact in a double.
inline int64_t origin_ns(const Report& report) { return report.bounds().value_or(TimeSpan()).start_ns; }

// An event's own numbers as a table gives them: absent where the report holds a placeholder.
struct EventTimes {
  std::optional<int64_t> start_ns;
  std::optional<int64_t> duration_ns;
  std::optional<int64_t> correlation;
};

template <class Site>
EventTimes event_times(const Report& report, const Site& site, const Event<Site>& event, int64_t origin_ns) {
  bool timed = true;
  if constexpr (requires { site.timing; }) timed = has_duration(site.timing);
  EventTimes times;
  if (timed && report.recordings[report.recording_of(site)].coverage.timeline)
    times.start_ns = event.start_ns - origin_ns;
  if (timed) times.duration_ns = event.duration_ns;
  if (event.correlation != 0) times.correlation = event.correlation;
  return times;
}

// Calls `visit(table, event)` for every event of a finished report: by start, and then the longer first.
template <class Visit>
void for_each_in_time_order(const Report& report, const Visit& visit) {
  std::vector<const EventRows*> tables;
  for_each_event_table(report, [&tables](const EventRows& rows) { tables.push_back(&rows); });
  std::vector<size_t> next(tables.size());
  const auto key = [&](size_t i) { return std::pair(tables[i]->start_ns(next[i]), -tables[i]->duration_ns(next[i])); };
  for (size_t left = report.event_count(); left > 0; --left) {
    // Ties go to the later table, so that a range comes before its call, and a call before its kernel.
    size_t first = tables.size();
    for (size_t i = 0; i < tables.size(); ++i) {
      if (next[i] < tables[i]->size() && (first == tables.size() || key(i) <= key(first))) first = i;
    }
    for_each_event_table(report, [&](const auto& table) {
      if (&table == tables[first]) visit(table, table[next[first]]);
    });
    ++next[first];
  }
}

// Hands `text` to `file`, and empties it, once there is enough for a write to be worth its cost.
inline void write_if_full(std::string& text, OutputFile& file) {
  if (text.size() < size_t{1} << 18) return;
  file.write(text);
  text.clear();
}

}  // namespace kerf::convert
