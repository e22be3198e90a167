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

// What a call says about the GPU work that a recording must have.
enum class CallRole : uint8_t {
  other,
  kernel_launch,
  graph_launch,
  copy,
  begin_capture,
  end_capture,
  make_graph,  // from what was captured
  device_sync,
};
constexpr bool is_launch(CallRole role) {
  return role == CallRole::kernel_launch || role == CallRole::graph_launch || role == CallRole::copy;
}

// These two take runtime and driver names, HIP's too.
CallRole call_role(std::string_view name);
CallKind call_kind(std::string_view name);
bool allocates_from_pool(std::string_view name);
// For each CallSite, by its position.
std::vector<CallKind> call_kinds(const Report& report);

}  // namespace kerf
