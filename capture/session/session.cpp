#include "capture/session/session.h"

#include <cupti_driver_cbid.h>

#include "capture/session/recorder.h"
#include "capture/system/host.h"
#include "capture/system/linux/endings.h"
#include "capture/system/linux/imports.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// CUPTI's buffer callbacks and the hooks carry no pointer.
Session* the_session = nullptr;
Recorder* the_recorder = nullptr;
BufferPool* the_buffers = nullptr;

// Two copies of CUPTI in one process do not share what they record, so the program's own comes first.
std::string cupti_path(const Settings& settings) {
  const std::string loaded = system::loaded_library("libcupti");
  return settings.cupti_forced || loaded.empty() ? settings.cupti : loaded;
}

void lend_buffer(uint8_t** memory, size_t* bytes, size_t* max_records) noexcept {
  *max_records = 0;
  try {
    *memory = the_buffers->lend();
    *bytes = BufferPool::kBufferBytes;
  } catch (const std::exception&) {
    *memory = nullptr;  // CUPTI counts what it then drops
    *bytes = 0;
  }
}

void take_buffer(CUcontext, uint32_t, uint8_t* memory, size_t, size_t valid_bytes) noexcept {
  try {
    the_buffers->give_back(memory, valid_bytes);
  } catch (const std::exception&) {
    ++the_session->process().control().unwritten;
  }
  the_recorder->wake();
}

// CUPTI serves one profiler in a process. When the program starts its own, Kerf takes its records and steps aside.
template <const char* name, class... Arguments>
CUptiResult hand_over_then_call(Arguments... arguments) {
  if (Process::get() != nullptr) the_recorder->hand_over_cupti();
  // The program may have brought another CUPTI than Kerf's.
  void* meant = system::symbol_seen_from(__builtin_return_address(0), name);
  if (meant == nullptr) meant = system::Library(system::loaded_library("libcupti")).symbol(name);
  const auto function = reinterpret_cast<CUptiResult (*)(Arguments...)>(meant);
  return call_if_present(function, CUPTI_ERROR_API_NOT_IMPLEMENTED, arguments...);
}

constexpr char kSubscribe[] = "cuptiSubscribe";
constexpr char kSubscribe2[] = "cuptiSubscribe_v2";
constexpr char kRegister[] = "cuptiActivityRegisterCallbacks";

void watch_other_profilers() {
  system::redirect_imports(
      {{kSubscribe, reinterpret_cast<void*>(&hand_over_then_call<kSubscribe, void*, void*, void*>)},
       {kSubscribe2, reinterpret_cast<void*>(&hand_over_then_call<kSubscribe2, void*, void*, void*, void*>)},
       {kRegister, reinterpret_cast<void*>(&hand_over_then_call<kRegister, void*, void*>)}});
}

}  // namespace

Session::Session(Process& process)
    : process_(process),
      cupti_(cupti_path(process.settings())),
      activities_(cupti_, {settings().all_calls, settings().whole_graphs, settings().counters.folder.empty(),
                           settings().in_blocks}),
      buffers_(cupti_) {
  const CUpti_CallbackFunc callback = [](void* session, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                         const void* data) {
    static_cast<Session*>(session)->dispatch(domain, id, data);
  };
  const CUptiResult result = KERF_CUPTI(cupti_, cuptiSubscribe, &subscriber_, callback, this);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || result == CUPTI_ERROR_MAX_LIMIT_REACHED) {
    throw Error("another profiler in the program holds CUPTI, which serves one at a time. Turn it off to use Kerf");
  }
  if (result != CUPTI_SUCCESS && driver_version() == 0)
    throw Error("there is no NVIDIA driver. Capture needs a machine with a GPU; kerf-capture --doctor says more");
  if (result != CUPTI_SUCCESS) {
    throw Error(formatted("CUPTI {} refused to start, with {}, on a driver for CUDA {}. Run kerf-capture --doctor",
                          cupti_.release(), cupti_.name_of(result), cuda_release(driver_version())));
  }
}

// All this must precede the first record.
void Session::configure_cupti() {
  // CUPTI's own clock is the wall clock, which can jump.
  const auto clock = +[] { return static_cast<uint64_t>(system::now_ns()); };
  if (const CUptiResult result = KERF_CUPTI(cupti_, cuptiActivityRegisterTimestampCallback, clock)) {
    clock_offset_ns_ = system::unix_now_ns() - system::now_ns();
    diagnose(Severity::warning, "records-refused",
             "CUPTI refused Kerf's clock (" + cupti_.name_of(result) + "), so times jump if the time of day is set");
  }
  if (const CUptiResult result = KERF_CUPTI(cupti_, cuptiSetThreadIdType, CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM)) {
    diagnose(Severity::warning, "records-refused",
             "CUPTI refused to give the system's thread ids (" + cupti_.name_of(result) +
                 "), so calls may be placed in the wrong NVTX ranges");
  }
  // Without the first, CUPTI clears each buffer on the thread that is launching. Without the second, which is the
  // default only from 13.0, threads that launch wait for each other.
  for (const auto attribute :
       {CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER}) {
    uint8_t on = 1;
    size_t size = sizeof on;
    KERF_CUPTI(cupti_, cuptiActivitySetAttribute, attribute, &size, &on);
  }
}

void Session::start(void (*add_collectors)(Session&)) {
  configure_cupti();
  the_session = this;
  the_buffers = &buffers_;
  the_recorder = recorder_ = new Recorder(*this);
  cupti_.check(KERF_CUPTI(cupti_, cuptiActivityRegisterCallbacks, &lend_buffer, &take_buffer), "registering buffers");

  listen_for_the_trace();
  add_collectors(*this);
  enable_callbacks();
  enable_activities();  // also when it starts paused, so that a refusal is known now
  tracing_ = true;
  started_ = true;
  process_.schedule().set_cuda_started();
  process_.update_schedule();

  system::watch_endings(
      [](system::Ending ending) {
        if (ending == system::Ending::exit) the_session->run_end_hooks();
        the_recorder->wait_for_end(ending == system::Ending::exit);
      },
      [] { the_recorder->resume(); });
  watch_other_profilers();
  recorder_->start();
}

void Session::abandon() {
  release_cupti();
  if (recorder_ != nullptr) recorder_->abandon();
}

void Session::listen(CUpti_CallbackDomain domain, const std::vector<CUpti_CallbackId>& ids, const Listener& listener,
                     Sites sites) {
  for (const CUpti_CallbackId id : ids) {
    if (id >= listeners_[domain].size()) listeners_[domain].resize(id + 1);
    listeners_[domain][id].emplace_back(listener, sites);
  }
}

// A callback that CUPTI refuses is for a call that it or the driver is too old for.
void Session::enable_callbacks() {
  for (uint32_t domain = 0; domain < std::size(listeners_); ++domain) {
    for (CUpti_CallbackId id = 0; id < listeners_[domain].size(); ++id) {
      if (listeners_[domain][id].empty()) continue;
      KERF_CUPTI(cupti_, cuptiEnableCallback, 1U, subscriber_, static_cast<CUpti_CallbackDomain>(domain), id);
    }
  }
}

void Session::enable_activities() {
  for (const Diagnostic& refusal : activities_.enable()) diagnose(refusal.severity, refusal.code, refusal.message);
}

void Session::dispatch(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept {
  if (Process::get() == nullptr || domain >= std::size(listeners_) || id >= listeners_[domain].size()) return;
  for (const auto& [listener, sites] : listeners_[domain][id]) {
    if (sites == Sites::entry && static_cast<const CUpti_CallbackData*>(data)->callbackSite != CUPTI_API_ENTER)
      continue;
    try {
      listener(id, data);
    } catch (const std::exception& error) {
      diagnose(Severity::warning, "collector-failed", error.what(), 1);
    }
  }
}

void Session::listen_for_the_trace() {
  listen(CUPTI_CB_DOMAIN_DRIVER_API, call_ids(cupti_, CUPTI_CB_DOMAIN_DRIVER_API, &SwitchGuard::guards),
         [this](CUpti_CallbackId, const void* data) {
           const bool enters = static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER;
           enters ? switch_guard_.enter() : switch_guard_.leave();
         });
  listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_CONTEXT_CREATED}, [this](CUpti_CallbackId, const void* data) {
    on_context_created(static_cast<const CUpti_ResourceData*>(data)->context);
  });
  follow_graph_nodes(graph_ranges_, [this] { return ranges_of_new_node(); });
  listen(CUPTI_CB_DOMAIN_STATE, {CUPTI_CBID_STATE_FATAL_ERROR}, [this](CUpti_CallbackId, const void* data) {
    const auto& notice = static_cast<const CUpti_StateData*>(data)->notification;
    released_ = true;  // CUPTI has shut itself down, and any call would start it again
    tracing_ = false;
    diagnose(Severity::loss, "cupti-failed",
             formatted("CUPTI stopped with {} ({}), so nothing after that was recorded. Run kerf-capture --doctor",
                       cupti_.name_of(notice.result), notice.message != nullptr ? notice.message : "no reason given"));
  });
  if (settings().unified_memory) {
    listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED},
           [this](CUpti_CallbackId, const void*) { start_unified_memory(); });
  }
  if (settings().profiler_api) {
    listen(CUPTI_CB_DOMAIN_DRIVER_API,
           {CUPTI_DRIVER_TRACE_CBID_cuProfilerStart, CUPTI_DRIVER_TRACE_CBID_cuProfilerStop},
           [this](CUpti_CallbackId id, const void* data) {
             if (static_cast<const CUpti_CallbackData*>(data)->callbackSite != CUPTI_API_EXIT) return;
             process_.schedule().set_profiler_started(id == CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
             process_.update_schedule();
           });
  }
}

// The device is described now, since by the time that the program exits the driver may no longer answer.
void Session::on_context_created(CUcontext context) {
  uint32_t id = 0;
  uint32_t ordinal = 0;
  if (KERF_CUPTI(cupti_, cuptiGetContextId, context, &id) != CUPTI_SUCCESS ||
      KERF_CUPTI(cupti_, cuptiGetDeviceId, context, &ordinal) != CUPTI_SUCCESS) {
    return;
  }
  const Device device = describe_device(&cupti_, ordinal);
  process_.control().add_device(device.uuid);
  record([id, device](Part& part) {
    part.places().context_devices[id] = device.ordinal;
    part.places().devices[device.ordinal] = device;
    part.device(device.ordinal);
  });
}

uint64_t Session::node_id(CUgraphNode node) const {
  uint64_t id = 0;
  KERF_CUPTI(cupti_, cuptiGetGraphNodeId, node, &id);
  return id;
}

std::vector<Range> Session::ranges_of_new_node() {
  saw_graph_ = true;
  std::vector<Range> open = process_.ranges().open_on_this_thread();
  if (open.empty()) {  // a helper such as PyTorch's autograd thread works for the main thread
    open = process_.ranges().open_on_any_thread();
    std::erase_if(open, [main = system::process_id()](const Range& range) { return range.thread != main; });
  }
  return open;
}

// CUPTI takes this only between the end of cuInit and the first context.
void Session::start_unified_memory() {
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT}) {
    counters.push_back({CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  CUptiResult result = KERF_CUPTI(cupti_, cuptiActivityConfigureUnifiedMemoryCounter, counters.data(),
                                  static_cast<uint32_t>(counters.size()));
  if (result == CUPTI_SUCCESS) {
    result = KERF_CUPTI(cupti_, cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  }
  unified_memory_ = result == CUPTI_SUCCESS;
  if (!unified_memory_) {
    diagnose(Severity::warning, "no-unified-memory",
             "this GPU or system cannot report unified-memory migrations and faults (" + cupti_.name_of(result) + ")");
  }
}

// A switch that has to wait is made at the recorder's next step.
void Session::set_tracing(bool on) {
  if (!started_ || released_ || on == tracing_ || !switch_guard_.begin_switch()) return;
  on ? resume() : pause();
  switch_guard_.end_switch();
}

void Session::pause() {
  tracing_ = false;
  paused_ns_ = system::now_ns();
  activities_.pause();
  pauses_.begin(system::now_ns());
}

void Session::resume() {
  const uint32_t windows = process_.schedule().openings();
  const int64_t began_ns = system::now_ns();
  pauses_.end(began_ns);
  try {
    enable_activities();
  } catch (const std::exception& error) {
    diagnose(Severity::loss, "cupti-failed", formatted("recording could not resume: {}", error.what()));
  }
  tracing_ = true;
  const int64_t now_ns = system::now_ns();
  process_.schedule().extend_window(now_ns - began_ns);
  if (settings().in_blocks) return;
  // Before the first window only its edge is marked, so that the timeline starts there.
  record([start_ns = windows > 1 ? paused_ns_.load() : began_ns, now_ns](Part& part) {
    part.add_unrecorded(start_ns, now_ns);
  });
}

void Session::diagnose(Severity severity, std::string code, std::string message, uint64_t count) {
  record([severity, code = std::move(code), message = std::move(message), count](Part& part) {
    part.diagnose(severity, code, message, count);
  });
}

void Session::name_stream(CUstream stream, const std::string& name) {
  uint32_t id = 0;
  if (released_ || KERF_CUPTI(cupti_, cuptiGetStreamIdEx, nullptr, stream, uint8_t{0}, &id) != CUPTI_SUCCESS) return;
  record([id, name](Part& part) { part.name_stream(id, name); });
}

bool Session::redirect(const Settings& settings) { return recorder_->redirect(settings); }

void Session::wake() {
  if (started_) recorder_->wake();
}

void Session::run_end_hooks() {
  if (released_ || end_hooks_ran_.exchange(true)) return;
  for (const auto& hook : end_hooks_) {
    try {
      hook();
    } catch (const std::exception& error) {
      diagnose(Severity::warning, "collector-failed", error.what(), 1);
    }
  }
}

// Not cuptiFinalize, which races with the program's threads.
void Session::release_cupti() {
  if (released_.exchange(true)) return;
  tracing_ = false;
  activities_.disable();
  if (unified_memory_) KERF_CUPTI(cupti_, cuptiActivityDisable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  KERF_CUPTI(cupti_, cuptiUnsubscribe, subscriber_);
}

}  // namespace kerf::capture
