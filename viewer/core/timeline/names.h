// What the viewer calls the things in a report.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyze/join/work.h"
#include "viewer/core/timeline/lane.h"

namespace kerf::view {

inline EventRef event_of(WorkRef work) { return {static_cast<EventKind>(work.kind), work.index}; }
// None for an event that is no kernel, copy or memset.
std::optional<WorkRef> work_of(EventRef event);

// The text on the boxes of this site's events. It lives as long as the report.
std::string_view site_name(const Report& report, EventKind kind, uint32_t site);
size_t site_count(const Report& report, EventKind kind);
// Empty for a kind that the timeline does not draw as boxes.
std::string_view kind_name(const Report& report, EventKind kind);

std::string device_name(const Report& report, DeviceId device);
std::string process_name(const Recording& recording);
std::string stream_name(const Report& report, StreamId stream);
std::string thread_name(const Report& report, ThreadId thread);
std::string format_dim(Dim3 dim);  // "128 × 4"

}  // namespace kerf::view
