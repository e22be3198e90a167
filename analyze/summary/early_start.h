// With programmatic dependent launch, a kernel starts before the one ahead of it on its stream has ended, and waits for
// that one. Its duration then holds the wait. Such a launch is charged only the time that it adds: its duration less
// its *early* part, during which an earlier kernel of its stream still ran.
#pragma once

#include <algorithm>
#include <vector>

#include "format/model/report.h"

namespace kerf {

// Stands before the name of a kernel that has such launches, and is explained below the table.
constexpr const char* kEarlyMark = "† ";
constexpr const char* kEarlyNote =
    "A † marks a kernel that starts before the one ahead of it on its stream ends, as with programmatic dependent "
    "launch. It is charged only the time that it adds.";

class EarlyStarts {
 public:
  // Takes the kernels in order of start, and returns the early part of each.
  int64_t early_ns(StreamId stream, Timing timing, TimeSpan span) {
    if (timing != Timing::measured) return 0;
    if (stream.index >= busy_until_ns_.size()) busy_until_ns_.resize(stream.index + 1, INT64_MIN);
    int64_t& until_ns = busy_until_ns_[stream.index];
    const int64_t early = until_ns > span.start_ns ? std::min(until_ns, span.end_ns) - span.start_ns : 0;
    until_ns = std::max(until_ns, span.end_ns);
    return early;
  }

 private:
  std::vector<int64_t> busy_until_ns_;  // by stream
};

}  // namespace kerf
