// Streams a Chrome trace through the parser in bounded memory.
//
// simdjson wants whole documents, so the array of events is cut into blocks at what looks like the gap between two
// events. A block that parses proves the cut right. Where one does not, its events are told apart by counting brackets
// and parsed one at a time, after repairs (repair.h); one that still fails is
// counted and passed over.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "format/convert/chrome/parser.h"
#include "format/convert/import/source.h"

namespace kerf::convert {

// The most that one event, or one member beside "traceEvents", may take.
constexpr size_t kMaxJsonValueBytes = size_t{32} << 20;
constexpr size_t kMaxJsonDepth = 1024;

// The member of a trace that Kerf's own export adds.
constexpr std::string_view kKerfMember = "kerf";

struct TraceVisitor {
  std::function<void(const JsonValue&)> member;  // each but "traceEvents", with its key
  std::function<void(const TraceEvents&)> events;
  std::function<bool(std::string_view category)> broken;  // for an event that is not JSON; true if it is no loss
};

struct TraceOutcome {
  bool has_events = false;  // there was an array of them, if an empty one
  bool closed = false;      // the text went on to its last bracket
  uint64_t garbled = 0;     // stretches that were not JSON
  bool more_follows = false;
};

// Takes an object with "traceEvents", or a bare array of events.
TraceOutcome read_trace(Source& source, const TraceVisitor& visitor);

}  // namespace kerf::convert
