#include "capture/cupti/activities.h"

#include <algorithm>
#include <utility>

#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// How the names begin, after "cuda" or "cu".
// clang-format off
constexpr std::string_view kCallsThatMatter[] = {
    "Launch", "GraphLaunch", "GraphInstantiate", "GraphUpload", "GraphExecUpdate",
    "Memcpy", "Memset", "MemPrefetch",
    "Malloc", "MemAlloc", "HostAlloc", "MemHostAlloc", "HostRegister", "MemHostRegister", "ArrayCreate", "Array3DCreate",
    "MemCreate", "MemMap", "MemSetAccess",
    "Free", "MemFree", "HostUnregister", "MemHostUnregister", "ArrayDestroy", "MemRelease", "MemUnmap",
    "EventRecord", "CtxRecordEvent", "GreenCtxRecordEvent", "ExecutionCtxRecordEvent",
    "StreamWait", "CtxWaitEvent", "GreenCtxWaitEvent", "ExecutionCtxWaitEvent",
    "EventSynchronize", "StreamSynchronize", "CtxSynchronize", "ExecutionCtxSynchronize", "DeviceSynchronize",
    "ThreadSynchronize", "DeviceReset"};
// clang-format on

std::string_view without_api_prefix(std::string_view name) {
  return name.substr(std::min<size_t>(name.starts_with("cuda") ? 4 : 2, name.size()));
}

// Empty for an id that names no call.
const char* full_call_name(const Cupti& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const char* name = nullptr;
  return KERF_CUPTI(cupti, cuptiGetCallbackName, domain, id, &name) == CUPTI_SUCCESS && name != nullptr ? name : "";
}

std::vector<Activities::Call> list_calls(const Cupti& cupti, CUpti_CallbackDomain domain, bool all_calls) {
  std::vector<Activities::Call> calls;
  for (const CUpti_CallbackId id :
       call_ids(cupti, domain, [=](auto name) { return all_calls || call_matters(name); })) {
    const std::string_view name = plain_call_name(full_call_name(cupti, domain, id));
    calls.resize(id + 1);
    calls[id] = {std::string(name), without_api_prefix(name).starts_with("LaunchKernel")};
  }
  return calls;
}

// What is missing without a kind of record, and how much that matters.
std::pair<const char*, Severity> loss_without(CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return {"kernels", Severity::loss};
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return {"copies", Severity::loss};
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return {"copies between GPUs", Severity::warning};
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return {"memsets", Severity::loss};
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return {"allocations", Severity::warning};
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      return {"lazy loading, full command buffers and its own overhead", Severity::warning};
    case CUPTI_ACTIVITY_KIND_JIT:
      return {"JIT compilation", Severity::warning};
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE:
      return {"whole graphs, so their nodes are recorded instead", Severity::warning};
    default:
      return {kind == CUPTI_ACTIVITY_KIND_RUNTIME ? "runtime calls" : "driver calls", Severity::warning};
  }
}

}  // namespace

std::string_view plain_call_name(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return name.substr(0, name.find('_'));
}

bool call_matters(std::string_view name) {
  const std::string_view rest = without_api_prefix(name);
  return std::ranges::any_of(kCallsThatMatter, [rest](std::string_view start) { return rest.starts_with(start); });
}

std::vector<CUpti_CallbackId> call_ids(const Cupti& cupti, CUpti_CallbackDomain domain,
                                       const std::function<bool(std::string_view)>& wanted) {
  constexpr uint32_t kMaxCallbackId = 2048;  // CUPTI 13.5's highest is under 1,000
  std::vector<CUpti_CallbackId> ids;
  for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
    const std::string_view name = plain_call_name(full_call_name(cupti, domain, id));
    if (name.starts_with("cu") && wanted(name)) ids.push_back(id);
  }
  KERF_CUPTI(cupti, cuptiGetLastError);  // forgets the ids that were refused
  return ids;
}

Activities::Activities(const Cupti& cupti, Choice choice)
    : cupti_(cupti),
      choice_(choice),
      runtime_(list_calls(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, choice.all_calls)),
      driver_(list_calls(cupti, CUPTI_CB_DOMAIN_DRIVER_API, choice.all_calls)) {}

// A CUPTI that joins a running CUDA accepts single calls, but gives no records of them.
bool Activities::takes_every_call() const { return choice_.all_calls || choice_.in_blocks || !selects_calls(cupti_); }

// In the order of enabling. Calls are on for as long as work is, so that each piece of work has its launch call.
std::vector<CUpti_ActivityKind> Activities::kinds() const {
  std::vector<CUpti_ActivityKind> kinds;
  if (takes_every_call()) kinds = {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER};
  if (choice_.whole_graphs) kinds.push_back(CUPTI_ACTIVITY_KIND_GRAPH_TRACE);
  // CONCURRENT_KERNEL, since plain KERNEL makes the GPU run one kernel at a time.
  kinds.insert(kinds.end(), {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                             CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMORY2});
  if (choice_.overheads) kinds.insert(kinds.end(), {CUPTI_ACTIVITY_KIND_OVERHEAD, CUPTI_ACTIVITY_KIND_JIT});
  return kinds;
}

// Switching a process between whole graphs and their nodes can crash it. In CUPTI 13.0 before Update 1, disabling
// kernels can deadlock, and switching anything else while they are on can crash.
bool Activities::is_permanent(CUpti_ActivityKind kind) const {
  return kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE || cupti_.api_version() == kCupti13_0;
}

// CUPTI 12 can deadlock too, when the program is at work meanwhile.
bool Activities::stays_enabled(CUpti_ActivityKind kind) const {
  return is_permanent(kind) || (cupti_.api_version() < kCupti13_0 && !choice_.in_blocks);
}

bool Activities::records_between_windows() const {
  return std::ranges::any_of(kinds(), [this](CUpti_ActivityKind kind) { return stays_enabled(kind); });
}

std::vector<Diagnostic> Activities::enable() {
  std::vector<Diagnostic> refusals;
  const auto refused = [&](Severity severity, const std::string& what) {
    refusals.push_back({severity, "records-refused",
                        formatted("CUPTI {} refused to record {}. Run kerf-capture --doctor, or name another CUPTI "
                                  "with --cupti",
                                  cupti_.release(), what)});
  };
  const bool again = std::exchange(was_enabled_, true);
  std::string names;
  if (!again) {
    for (const std::string& name : switch_single_calls(true)) names += (names.empty() ? "" : ", ") + name;
  }
  if (!names.empty()) refused(Severity::warning, "calls of " + names);

  bool any_enabled = false;
  CUptiResult result = CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : kinds()) {
    result = again && stays_enabled(kind) ? CUPTI_SUCCESS : KERF_CUPTI(cupti_, cuptiActivityEnable, kind);
    any_enabled |= result == CUPTI_SUCCESS;
    if (result == CUPTI_SUCCESS) continue;
    refused_kinds_ |= uint64_t{1} << kind;
    const auto [what, severity] = loss_without(kind);
    refused(severity, formatted("{} ({})", what, cupti_.name_of(result)));
  }
  if (!any_enabled) cupti_.check(result, "enabling activity records");
  KERF_CUPTI(cupti_, cuptiGetLastError);
  return refusals;
}

void Activities::disable_kinds(bool (Activities::*except)(CUpti_ActivityKind) const) const {
  const std::vector<CUpti_ActivityKind> enabled = kinds();
  for (auto kind = enabled.rbegin(); kind != enabled.rend(); ++kind) {
    if (!(this->*except)(*kind)) KERF_CUPTI(cupti_, cuptiActivityDisable, *kind);
  }
}

void Activities::pause() const { disable_kinds(&Activities::stays_enabled); }

void Activities::disable() const {
  disable_kinds(&Activities::is_permanent);
  switch_single_calls(false);
}

std::vector<std::string> Activities::switch_single_calls(bool on) const {
  std::vector<std::string> refused;
  if (takes_every_call()) return refused;
  for (const bool of_driver : {false, true}) {
    const std::vector<Call>& calls = of_driver ? driver_ : runtime_;
    const auto switch_one = reinterpret_cast<CUptiResult (*)(CUpti_CallbackId, uint8_t)>(
        cupti_.symbol(of_driver ? "cuptiActivityEnableDriverApi" : "cuptiActivityEnableRuntimeApi"));
    for (uint32_t id = 0; id < calls.size(); ++id) {
      if (calls[id].name.empty() || switch_one(id, on ? 1 : 0) == CUPTI_SUCCESS) continue;
      // A CUPTI that is newer than the driver refuses the calls that the driver lacks, which no program can make.
      if (of_driver && driver().symbol(full_call_name(cupti_, CUPTI_CB_DOMAIN_DRIVER_API, id)) == nullptr) continue;
      if (std::ranges::count(refused, calls[id].name) == 0) refused.push_back(calls[id].name);
    }
  }
  return refused;
}

Coverage Activities::coverage() const {
  const auto has = [this](CUpti_ActivityKind kind) { return (refused_kinds_ >> kind & 1) == 0; };
  const bool calls = has(CUPTI_ACTIVITY_KIND_RUNTIME) && has(CUPTI_ACTIVITY_KIND_DRIVER);
  return {.kernels = has(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL),
          .copies = has(CUPTI_ACTIVITY_KIND_MEMCPY) && has(CUPTI_ACTIVITY_KIND_MEMSET),
          .calls = calls,
          .all_calls = calls && choice_.all_calls,
          .memory = has(CUPTI_ACTIVITY_KIND_MEMORY2),
          .overheads = choice_.overheads && has(CUPTI_ACTIVITY_KIND_OVERHEAD)};
}

const Activities::Call& Activities::call(const CUpti_ActivityAPI& record) const {
  const std::vector<Call>& calls = record.kind == CUPTI_ACTIVITY_KIND_RUNTIME ? runtime_ : driver_;
  return record.cbid < calls.size() ? calls[record.cbid] : unrecorded_;
}

}  // namespace kerf::capture
