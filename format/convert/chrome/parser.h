// Turns pieces of a Chrome trace into plain structs. It is the one user of simdjson, which is slow to compile.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/model/sites.h"

namespace kerf::convert {

// The members of an event's "args" that are read. From `recording` on, they are written by Kerf alone.
enum class Arg : uint8_t {
  device,
  context,
  stream,
  correlation,
  registers,
  shared_bytes,
  bytes,
  graph,
  graph_node,
  in_device,
  in_context,
  from_device,
  to_device,
  name,
  sync_kind,
  event_stream,
  event_record,
  shapes,
  types,
  values,
  sequence,
  collective,
  group,
  group_size,
  element_type,
  elements_in,
  elements_out,
  recording,
  collective_bytes,
  event_device,
  event_context,
  thread,
  thread_name,
  static_shared_bytes,
  dynamic_shared_bytes,
  local_bytes,
  carveout_bytes,
  cooperative,
  graph_ranges,
  timing,
  result,
  domain,
  kind,
  unclosed
};

// Values stay text until they are needed, without the quotes of a string; what the event lacks is empty.
struct TraceEvent {
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view pid;
  std::string_view tid;
  std::string_view start_us;
  std::string_view duration_us;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  bool unfinished = false;  // PyTorch says that it was still open when the trace ended
  uint32_t first_arg = 0;
  uint32_t arg_count = 0;

  // Arrows repeat what correlations say, so no more of them is read.
  bool is_arrow() const { return phase == "s" || phase == "f" || phase == "t"; }
};

struct TraceArg {
  Arg key;
  std::string_view value;
};

struct TraceEvents {
  std::vector<TraceEvent> events;
  std::vector<TraceArg> args;

  std::span<const TraceArg> args_of(const TraceEvent& event) const {
    return std::span(args).subspan(event.first_arg, event.arg_count);
  }
};

// Without the spaces between its tokens.
std::string compact_json(std::string_view json);

// Small JSON, such as the device properties.
struct JsonValue {
  std::string key;
  std::string text;  // of a string or number
  std::vector<JsonValue> items;

  // An empty value when there is no such member.
  const JsonValue& operator[](std::string_view member) const;
};

class TraceParser {
 public:
  // This many bytes after any text given to the parser must be readable.
  static constexpr size_t kPaddingBytes = 64;

  TraceParser();
  ~TraceParser();

  // An array of events; null unless it is that from end to end. Valid until the next call, and while the text is.
  // Operators' args are most of a PyTorch trace, and are passed over unless `operator_args` is set.
  const TraceEvents* parse_events(std::string_view array, bool operator_args);

  // An empty value for text that is not JSON. What is nested deeper than any metadata is left out.
  JsonValue parse_value(std::string_view json);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kerf::convert
