// A report laid out as tracks of lanes, grouped by GPU and by process.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "viewer/core/timeline/curve.h"
#include "viewer/core/timeline/lane.h"

namespace kerf {
struct Analysis;
struct Attribution;
}  // namespace kerf

namespace kerf::view {

struct Track {
  // In the order in which they are shown.
  enum class Kind { utilization, clock, memory, projected, stream, untimed, on_device, ranges, calls, on_process };

  Kind kind = Kind::stream;
  uint32_t group = 0;
  uint32_t owner = 0;  // the position of its stream, thread, device or recording
  std::string name;
  std::shared_ptr<const std::vector<Lane>> lanes;  // one of these two is set
  std::shared_ptr<const Curve> curve;

  bool on_thread() const { return kind == Kind::ranges || kind == Kind::calls; }
};

struct LanePlace {
  size_t track = 0;
  size_t lane = 0;
};

// Points into a report, which must outlive it. Copies share their lanes.
struct Timeline {
  TimeSpan bounds;  // from where times are counted
  TimeSpan focus;   // what to show first: the steps where they are a small part of the run, else all events
  EventTables tables;
  std::vector<std::string> groups;  // each device, then each recording
  std::vector<Track> tracks;        // by group; empty when the report has no real start times
  // A projected range has its range's site, and that range's position in place of a correlation.
  std::shared_ptr<const EventRows> projected;
  std::array<std::vector<uint8_t>, kEventKinds> hues;  // by kind, then site

  std::shared_ptr<const std::vector<std::string>> kernel_labels;  // by site

  // Picks a colour: one for each category of a library's kernels; else the same for one name, and another for the name
  // that was met next.
  uint8_t hue(EventRef event) const { return hues[static_cast<size_t>(event.kind())][tables.site_index(event)]; }
};

// Takes one pass over the events. Throws Error for more of one kind than an EventRef can name.
Timeline build_timeline(const Report& report, int64_t origin_ns, const std::string& kernel_patterns = {});

// Adds the tracks that need the analysis: NVTX ranges as the GPUs saw them, and memory in use.
Timeline with_analysis(Timeline timeline, const Report& report, const Attribution& attribution,
                       const Analysis& analysis);

std::optional<LanePlace> locate(const Timeline& timeline, const Report& report, EventRef event);

// For each of `count` equal stretches of the whole report, the share that its busiest stream fills. Without any GPU
// work, that of its busiest thread's calls or ranges.
std::vector<float> overview(const Timeline& timeline, size_t count);

}  // namespace kerf::view
