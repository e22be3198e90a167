#include "analyze/join/call_kind.h"

namespace kerf {

CallRole call_role(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("GraphLaunch")) return CallRole::graph_launch;
  if ((has("Launch") && has("Kernel")) || name == "cudaLaunch" || name == "hipLaunchByPtr")
    return CallRole::kernel_launch;
  if (has("Memcpy") && !has("Graph")) return CallRole::copy;
  if (has("BeginCapture")) return CallRole::begin_capture;
  if (has("EndCapture")) return CallRole::end_capture;
  if (has("GraphInstantiate") || has("GraphExecUpdate")) return CallRole::make_graph;
  return has("DeviceSynchronize") || has("CtxSynchronize") ? CallRole::device_sync : CallRole::other;
}

CallKind call_kind(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("Synchronize")) return CallKind::sync;
  if (has("Graph")) return has("Launch") ? CallKind::launch : CallKind::other;
  if (has("Launch") || has("Memset")) return CallKind::launch;
  if (has("Memcpy")) return CallKind::copy;
  if (has("Async")) return CallKind::other;
  if (name == "cuMemCreate" || name == "cuMemMap" || name == "cuMemSetAccess") return CallKind::allocate;
  if (name == "cuMemUnmap" || name == "cuMemRelease") return CallKind::release;
  if (has("Malloc") || has("MemAlloc") || has("HostAlloc") || has("HostRegister")) return CallKind::allocate;
  if (has("cudaFree") || has("hipFree") || has("HostFree") || has("MemFree") || has("HostUnregister"))
    return CallKind::release;
  return CallKind::other;
}

bool allocates_from_pool(std::string_view name) {
  const auto has = [name](std::string_view part) { return name.find(part) != std::string_view::npos; };
  return has("Async") && (has("Malloc") || has("MemAlloc"));
}

std::vector<CallKind> call_kinds(const Report& report) {
  std::vector<CallKind> kinds;
  for (const CallSite& site : report.calls.sites) kinds.push_back(call_kind(report.strings[site.name]));
  return kinds;
}

}  // namespace kerf
