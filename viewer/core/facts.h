// Lists of named values, for tooltips, the timeline's inspector and the info page.
#pragma once

#include <string>
#include <vector>

#include "viewer/core/contents.h"

namespace kerf::view {

struct Fact {
  std::string name;
  std::string value;
};
// What is not known is left out.
using Facts = std::vector<Fact>;

// The call that recorded the event which the wait at this position is for, if the report has it.
Position awaited_call(const Report& report, size_t wait);

Facts event_facts(const Contents& contents, EventRef event);

struct StackLine {
  HostLine place;
  bool is_users_line = false;
};
// The innermost frame first. GPU work has that of its launch.
std::vector<StackLine> event_stack(const Contents& contents, EventRef event);
Facts launch_facts(const KernelSite& site);
Facts device_facts(const Device& device);
Facts recording_facts(const Recording& recording);

// The command that captures this report's program again with `options`, such as "--set full".
std::string capture_command(const Report& report, std::string_view options);

}  // namespace kerf::view
