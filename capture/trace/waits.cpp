#include "capture/trace/waits.h"

#include <cupti.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "capture/session/session.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

// Past the first, waits are dropped and counted: it is about what a program can make in two seconds. Past the second,
// event records are forgotten.
constexpr size_t kMaxQueuedWaits = size_t{1} << 19;
constexpr size_t kMaxEvents = size_t{1} << 18;

// By CUPTI's ids. None, with a context of 0, where a call names a whole context or an event alone.
struct StreamKey {
  uint32_t context = 0;
  uint32_t number = 0;
};

struct EventRecord {
  uint32_t correlation = 0;
  uint32_t window = 0;  // the event may have been recorded again, unseen, between windows
  StreamKey stream;
};

struct Wait {
  SyncKind kind = SyncKind::unknown;
  uint32_t correlation = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  StreamKey stream;
  EventRecord awaited;
};

// The outermost call that this thread is waiting in. A runtime call and the driver call inside it are one wait.
struct OpenWait {
  uint32_t correlation = 0;
  CUpti_CallbackId id = 0;
  int64_t start_ns = 0;
  EventRecord awaited;
};
thread_local OpenWait open_wait;

// What a call names. `per_thread` is for the _ptsz forms, in which the null stream is the thread's own.
struct Target {
  CUevent event = nullptr;
  std::optional<CUstream> stream;
  bool per_thread = false;
};

class Waits {
 public:
  explicit Waits(Session& session) : session_(session) {}

  void subscribe();

 private:
  template <class Parameters, class Handle>
  void on(CUpti_CallbackDomain domain, const std::vector<CUpti_CallbackId>& ids, const Handle& handle);
  // Also calls `handle` for the _ptsz form, whose parameters are alike.
  template <class Parameters, class Handle>
  void on_stream_call(CUpti_CallbackId plain, CUpti_CallbackId per_thread, const Handle& handle);

  void recorded(const CUpti_CallbackData& call, const Target& target);
  void forget(CUevent event);
  void waited(CUpti_CallbackId id, const CUpti_CallbackData& call, SyncKind kind, const Target& target);
  StreamKey key_of(const CUpti_CallbackData& call, const Target& target) const;
  uint32_t window() const { return session_.process().schedule().openings(); }
  void publish(Part& part);

  Session& session_;
  decltype(&cuptiGetStreamIdEx) get_stream_id_ = KERF_LOOK_UP(session_.cupti(), cuptiGetStreamIdEx);

  std::mutex mutex_;  // never held across a call to CUPTI
  std::unordered_map<CUevent, EventRecord> events_;
  std::vector<Wait> waits_;
  uint64_t dropped_ = 0;
};

template <class Parameters, class Handle>
void Waits::on(CUpti_CallbackDomain domain, const std::vector<CUpti_CallbackId>& ids, const Handle& handle) {
  const auto listener = [this, handle](CUpti_CallbackId id, const void* data) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (session_.is_tracing()) handle(id, call, static_cast<const Parameters*>(call.functionParams));
  };
  session_.listen(domain, ids, listener);
}

template <class Parameters, class Handle>
void Waits::on_stream_call(CUpti_CallbackId plain, CUpti_CallbackId per_thread, const Handle& handle) {
  on<Parameters>(CUPTI_CB_DOMAIN_DRIVER_API, {plain, per_thread}, [=](auto id, auto& call, const Parameters* given) {
    Target target{.stream = given->hStream, .per_thread = id == per_thread};
    if constexpr (requires { given->hEvent; }) target.event = given->hEvent;
    handle(id, call, target, *given);
  });
}

void Waits::subscribe() {
  constexpr auto kDriver = CUPTI_CB_DOMAIN_DRIVER_API;
  const auto named = [this](std::string_view wanted, CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API) {
    return call_ids(session_.cupti(), domain, [wanted](std::string_view name) { return name == wanted; });
  };
  const auto waits_as = [this](SyncKind kind) {
    return [this, kind](auto id, auto& call, const Target& target, auto&) { waited(id, call, kind, target); };
  };
  on_stream_call<cuStreamSynchronize_params>(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize,
                                             CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz,
                                             waits_as(SyncKind::stream));
  on_stream_call<cuStreamWaitEvent_params>(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent,
                                           CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz,
                                           waits_as(SyncKind::stream_waits_for_event));
  on<cuEventSynchronize_params>(kDriver, named("cuEventSynchronize"), [this](auto id, auto& call, auto* given) {
    waited(id, call, SyncKind::event, {given->hEvent});
  });
  // The runtime of CUDA 13 does this through a driver call that CUPTI 12 does not know.
  const auto waits_for_context = [this](auto id, auto& call, const void*) { waited(id, call, SyncKind::context, {}); };
  on<void>(kDriver, named("cuCtxSynchronize"), waits_for_context);
  on<void>(CUPTI_CB_DOMAIN_RUNTIME_API, named("cudaDeviceSynchronize", CUPTI_CB_DOMAIN_RUNTIME_API), waits_for_context);

  on_stream_call<cuEventRecord_params>(
      CUPTI_DRIVER_TRACE_CBID_cuEventRecord, CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz,
      [this](auto, auto& call, const Target& target, auto&) { recorded(call, target); });
  on_stream_call<cuEventRecordWithFlags_params>(
      CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags, CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags_ptsz,
      [this](auto, auto& call, const Target& target, auto& given) {
        // An external record becomes a graph's node, which records the event at each replay with no call.
        (given.flags & CU_EVENT_RECORD_EXTERNAL) != 0 ? forget(target.event) : recorded(call, target);
      });
  on<cuEventDestroy_v2_params>(kDriver, named("cuEventDestroy"), [this](auto, auto& call, auto* given) {
    if (call.callbackSite == CUPTI_API_ENTER) forget(given->hEvent);
  });

  // The green-context forms differ only in the type of their first parameter.
  for (const std::string context : {"cuCtx", "cuGreenCtx"}) {
    on<cuCtxRecordEvent_params>(kDriver, named(context + "RecordEvent"),
                                [this](auto, auto& call, auto* given) { recorded(call, {given->hEvent}); });
    on<cuCtxWaitEvent_params>(kDriver, named(context + "WaitEvent"), [this](auto id, auto& call, auto* given) {
      waited(id, call, SyncKind::stream_waits_for_event, {given->hEvent});
    });
  }
  session_.on_flush([this](Part& part, bool) { publish(part); });
}

// Only for a call that succeeded, which proves its handle good.
StreamKey Waits::key_of(const CUpti_CallbackData& call, const Target& target) const {
  if (!target.stream || get_stream_id_ == nullptr) return {};
  const uint8_t per_thread = target.per_thread ? 1 : 0;
  StreamKey key{call.contextUid};
  if (get_stream_id_(call.context, *target.stream, per_thread, &key.number) == CUPTI_SUCCESS) return key;
  CUcontext owner = nullptr;  // it is another GPU's stream, or a green context's
  const bool found = KERF_DRIVER(cuStreamGetCtx, *target.stream, &owner) == CUDA_SUCCESS &&
                     KERF_CUPTI(session_.cupti(), cuptiGetContextId, owner, &key.context) == CUPTI_SUCCESS &&
                     get_stream_id_(nullptr, *target.stream, per_thread, &key.number) == CUPTI_SUCCESS;
  return found ? key : StreamKey();
}

void Waits::recorded(const CUpti_CallbackData& call, const Target& target) {
  if (!has_succeeded(call)) return;
  const EventRecord record{call.correlationId, window(), key_of(call, target)};
  const std::lock_guard lock(mutex_);
  if (events_.size() >= kMaxEvents) events_.clear();
  events_[target.event] = record;
}

void Waits::forget(CUevent event) {
  const std::lock_guard lock(mutex_);
  events_.erase(event);
}

void Waits::waited(CUpti_CallbackId id, const CUpti_CallbackData& call, SyncKind kind, const Target& target) {
  OpenWait& open = open_wait;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (open.id != 0 && open.correlation == call.correlationId) return;
    open = {call.correlationId, id, system::now_ns()};
    if (target.event == nullptr) return;
    // A wait is for the record that the event has when the wait begins.
    const std::lock_guard lock(mutex_);
    const auto known = events_.find(target.event);
    if (known != events_.end() && known->second.window == window()) open.awaited = known->second;
    return;
  }
  if (open.id != id || open.correlation != call.correlationId) return;
  open.id = 0;
  const int64_t end_ns = system::now_ns();
  const Wait wait{
      kind,        open.correlation, open.start_ns, end_ns, has_succeeded(call) ? key_of(call, target) : StreamKey(),
      open.awaited};
  const std::lock_guard lock(mutex_);
  if (waits_.size() < kMaxQueuedWaits) return waits_.push_back(wait);
  ++dropped_;
}

void Waits::publish(Part& part) {
  std::unique_lock lock(mutex_);
  const std::vector<Wait> waits = std::exchange(waits_, {});
  const uint64_t dropped = std::exchange(dropped_, 0);
  lock.unlock();
  for (const Wait& wait : waits) {
    if (session_.hides(wait.correlation)) continue;
    const SyncSite site{part.recording(), part.stream(wait.stream.context, wait.stream.number), wait.kind,
                        part.stream(wait.awaited.stream.context, wait.awaited.stream.number),
                        wait.awaited.correlation != 0 ? wait.correlation - wait.awaited.correlation : 0};
    part.builder().add(part.builder().site(site), wait.start_ns, wait.end_ns - wait.start_ns, wait.correlation);
  }
  if (dropped > 0) {
    part.diagnose(Severity::loss, "dropped-records",
                  "waits came faster than they could be written, and were dropped. Write to a faster disk", dropped);
  }
}

}  // namespace

void start_waits(Session& session) { (new Waits(session))->subscribe(); }  // never destroyed, like the session

}  // namespace kerf::capture
