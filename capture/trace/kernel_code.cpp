#include "capture/trace/kernel_code.h"

#include <mutex>
#include <unordered_map>

#include "capture/cupti/launch_calls.h"
#include "capture/session/call_values.h"
#include "capture/session/graph_nodes.h"
#include "capture/session/session.h"

namespace kerf::capture {
namespace {

struct Known {
  std::mutex mutex;
  std::unordered_map<CUmodule, uint32_t> modules;
  std::unordered_map<CUfunction, std::pair<CUmodule, uint32_t>> functions;
  CallValues calls;
};
std::atomic<Known*> the_known = nullptr;  // made at the first module, and never destroyed

Known& known() {
  static Known* const made = the_known = new Known;
  return *made;
}

thread_local bool is_loading = false;
// Of the module that this thread is loading, or of the kernel that it is launching or adding to a graph.
thread_local uint32_t current_code = 0;

// The first parameter of each call that loads a module is where its handle goes.
void on_load(const CUpti_CallbackData& call) {
  is_loading = call.callbackSite == CUPTI_API_ENTER;
  const uint32_t code = std::exchange(current_code, 0);
  if (!has_succeeded(call) || code == 0) return;
  const std::lock_guard lock(known().mutex);
  known().modules[**static_cast<CUmodule* const*>(call.functionParams)] = code;
}

void on_machine_code(const CUpti_ModuleResourceData& module) {
  if (!is_loading || module.pCubin == nullptr) return;
  current_code = static_cast<uint32_t>(std::hash<std::string_view>()({module.pCubin, module.cubinSize})) | 1;
}

void on_get_function(const CUpti_CallbackData& call) {
  if (!has_succeeded(call) || the_known == nullptr) return;
  const auto& given = *static_cast<const cuModuleGetFunction_params*>(call.functionParams);
  const std::lock_guard lock(known().mutex);
  if (const auto module = known().modules.find(given.hmod); module != known().modules.end())
    known().functions[*given.hfunc] = *module;
}

void on_unload(const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_ENTER || the_known == nullptr) return;
  CUmodule module = static_cast<const cuModuleUnload_params*>(call.functionParams)->hmod;
  const std::lock_guard lock(known().mutex);
  if (known().modules.erase(module) == 0) return;
  std::erase_if(known().functions, [module](const auto& function) { return function.second.first == module; });
}

void on_use(const CUpti_CallbackData& call, CUfunction function) {
  current_code = call.callbackSite == CUPTI_API_ENTER ? code_of(function) : 0;
  if (current_code != 0) known().calls.set(call.correlationId, current_code);
}

// All versions of the call begin with these parameters, and all versions of the node's with its function.
void on_add_node(const CUpti_CallbackData& call) {
  const auto* node = static_cast<const cuGraphAddKernelNode_v2_params*>(call.functionParams)->nodeParams;
  on_use(call, node != nullptr ? node->func : nullptr);
}

}  // namespace

uint32_t code_of(CUfunction function) {
  if (the_known == nullptr) return 0;
  const std::lock_guard lock(known().mutex);
  const auto found = known().functions.find(function);
  return found != known().functions.end() ? found->second.second : 0;
}

void start_kernel_code(Session& session) {
  const auto on = [&session](std::string_view start, void (*handle)(const CUpti_CallbackData&)) {
    const auto wanted = [start](std::string_view name) {
      return start == "cuModuleLoad" ? name.starts_with(start) : name == start;
    };
    session.listen(
        CUPTI_CB_DOMAIN_DRIVER_API, call_ids(session.cupti(), CUPTI_CB_DOMAIN_DRIVER_API, wanted),
        [handle](CUpti_CallbackId, const void* data) { handle(*static_cast<const CUpti_CallbackData*>(data)); });
  };
  on("cuModuleLoad", &on_load);
  on("cuModuleGetFunction", &on_get_function);
  on("cuModuleUnload", &on_unload);
  on("cuGraphAddKernelNode", &on_add_node);
  session.listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_MODULE_LOADED}, [](CUpti_CallbackId, const void* data) {
    const void* module = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
    on_machine_code(*static_cast<const CUpti_ModuleResourceData*>(module));
  });
  session.listen(CUPTI_CB_DOMAIN_DRIVER_API, kernel_launch_calls(), [](CUpti_CallbackId id, const void* data) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (the_known != nullptr) on_use(call, launched_by(id, call.functionParams));
  });
  auto* nodes = new GraphNodes<uint32_t>;  // never destroyed, like the session
  session.follow_graph_nodes(*nodes, [] { return current_code; });
  session.on_kernel([nodes](const CUpti_ActivityKernel9& record, KernelSite& site, Part&) {
    if (the_known == nullptr) return true;
    site.code = site.graph_node != 0 ? nodes->of(site.graph_node) : known().calls.of(record.correlationId);
    return true;
  });
}

}  // namespace kerf::capture
