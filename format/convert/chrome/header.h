// What a Chrome trace says beside its events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/convert/chrome/parser.h"
#include "format/model/report.h"

namespace kerf::convert {

struct TraceHeader {
  // One for a PyTorch trace; any number for Kerf's export. The ids in the next two lists are positions in this one.
  std::vector<Recording> recordings = {Recording{.producer = "torch.profiler"}};
  std::vector<Device> devices;
  std::vector<Diagnostic> diagnostics;
  std::optional<int64_t> base_ns;  // to be added to every time
  bool from_kerf = false;

  // Takes in a top-level member, whichever it is.
  void read(const JsonValue& member);
  // The GPU that events call `number`, as far as it is described.
  Device device(uint32_t number) const;
};

// The value of "baseTimeNanoseconds" in the end of a trace, where PyTorch wrote it in 2024.
std::optional<int64_t> find_base_ns(std::string_view tail);

// The top-level members of an export but for the events, as JSON with no braces around it. Times in the events are
// counted from `origin_ns`.
std::string write_header(const Report& report, int64_t origin_ns);

}  // namespace kerf::convert
