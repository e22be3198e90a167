#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "format/model/report.h"

namespace kerf {

enum class CallKind : uint8_t {
  other,
  launch,  // of a kernel, graph or memset
  copy,
  sync,      // the host waits for the GPU; a poll, or making a stream or context wait, is `other`
  allocate,  // these two go to the driver each time; the stream-ordered calls, which use a pool, are `other`
  release,
};

// Takes runtime and driver names.
CallKind call_kind(std::string_view name);
// For each CallSite, by its position.
std::vector<CallKind> call_kinds(const Report& report);

}  // namespace kerf
