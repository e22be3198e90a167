#include "capture/counters/collector.h"

#include <algorithm>
#include <cstdio>

#include <set>
#include "capture/counters/hardware/counter_lock.h"
#include "capture/counters/hardware/graph_steps.h"
#include "capture/counters/plan/timed_launches.h"
#include "capture/counters/replay/call_barrier.h"
#include "capture/counters/replay/evaluator.h"
#include "capture/counters/replay/strategy.h"
#include "capture/counters/replay/worker.h"
#include "capture/cupti/launch_calls.h"
#include "capture/session/session.h"
#include "capture/stacks/python/interpreter.h"
#include "support/text/escape.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf::capture {
namespace {

using system::kMillisecondNs;
using system::kSecondNs;

// A program that keeps a kernel running would otherwise pay the wait limit over and over.
constexpr int kPatientWaits = 3;
constexpr int64_t kImpatientLimitNs = 100 * kMillisecondNs;
constexpr int64_t kEndLimitNs = kSecondNs;
constexpr int64_t kFlushLimitNs = 5 * kSecondNs;  // a flush takes milliseconds, unless CUPTI has hung
constexpr int64_t kAnnotationLimitNs = 300 * kSecondNs;

thread_local int call_depth = 0;
thread_local bool keeps_turn = false;
thread_local TimedLaunches timed_launches;

struct Context {
  std::unique_ptr<Instruments> instruments;
  std::unique_ptr<Strategy> strategy;  // null once counting has ended here
  std::unique_ptr<Strategy> graph_strategy;

  Strategy& strategy_for(const Launch& launch) const { return launch.graph ? *graph_strategy : *strategy; }
};

// The barrier's turn guards all that changes, but for the joiner and the pinned memory.
class Collector {
 public:
  explicit Collector(Session& session)
      : session_(session),
        request_(session.settings().counters),
        selection_(request_),
        evaluator_(cupti(), request_, joiner_) {}

  void subscribe();

 private:
  const Cupti& cupti() const { return session_.cupti(); }
  bool replays() const { return request_.replay == replay_mode::kAuto || request_.replay == replay_mode::kKernel; }

  void on_call(CUpti_CallbackId id, const CUpti_CallbackData& call);
  bool enter(CUpti_CallbackId id, const CUpti_CallbackData& call);
  bool consider(const Launch& launch);
  bool consider_graph(const CUpti_CallbackData& call);
  bool hold(const Launch& launch, const Selection::Choice& choice);
  void follow_events();
  bool take_counters(const Launch& launch, Context& context);
  void release(bool launched);
  void release_unused_counters();
  bool in_range() const;
  Context& context_of(CUcontext handle);
  void open(CUcontext handle, Context& context);
  bool wait_for_idle(CUcontext handle, int64_t limit_ns);
  void on_worker(CUcontext handle, const std::function<void()>& job);
  void close_instruments(CUcontext handle, int64_t limit_ns);
  void end_counting(CUcontext handle, const std::string& failure);
  void finish();
  void serialize_tracing(bool serialized);
  void show_progress(const std::string& text);

  Session& session_;
  const CounterRequest& request_;
  Selection selection_;
  ProfileJoiner joiner_;
  Evaluator evaluator_;
  PinnedMemory pinned_;
  CallBarrier barrier_;
  Worker& worker_ = Worker::start("kerf-counters");
  Worker& waiter_ = Worker::start("kerf-waiter");

  std::map<CUcontext, Context> contexts_;
  std::vector<Context> retired_;
  std::map<uint32_t, CUcontext> counter_holders_;  // by device, which serves one context at a time
  std::map<uint32_t, CounterLock> locks_;          // likewise; held while instruments are open
  GraphCatalog graphs_;
  std::set<CUevent> timing_events_;
  bool runs_python_ = runs_python();
  std::optional<Launch> held_;
  Session::FlushLock held_flushes_;  // for as long as that launch, in which CUPTI may patch the kernel
  std::atomic<int> captures_ = 0;    // streams being captured into graphs, which a synchronization would break
  std::atomic<bool> idle_ = false;
  int timeouts_ = 0;
  std::string last_refusal_;
  bool spared_ = false;
  bool skipped_graph_ = false;
  bool serialized_ = false;
  bool finished_ = false;
  int64_t held_since_ns_ = 0;
  int64_t held_ns_ = 0;
};

void Collector::subscribe() {
  const auto ids = call_ids(cupti(), CUPTI_CB_DOMAIN_DRIVER_API, [this](std::string_view name) {
    return session_.settings().all_calls || call_matters(name) || CallBarrier::stops(name);
  });
  session_.listen(CUPTI_CB_DOMAIN_DRIVER_API, ids, [this](CUpti_CallbackId id, const void* data) {
    on_call(id, *static_cast<const CUpti_CallbackData*>(data));
  });
  session_.listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
                  [this](CUpti_CallbackId, const void* data) {
                    // It comes within a call that has kept its turn, and has closed the instruments.
                    CUcontext handle = static_cast<const CUpti_ResourceData*>(data)->context;
                    if (!keeps_turn || !contexts_.contains(handle)) return;
                    end_counting(handle, {});
                    contexts_.erase(handle);
                  });
  if (request_.source_level) {
    session_.listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_MODULE_LOADED},
                    [this](CUpti_CallbackId, const void* data) {
                      const void* described = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
                      const auto& module = *static_cast<const CUpti_ModuleResourceData*>(described);
                      evaluator_.keep({module.pCubin, module.cubinSize});
                    });
  }
  session_.listen(CUPTI_CB_DOMAIN_DRIVER_API, call_ids(cupti(), CUPTI_CB_DOMAIN_DRIVER_API, &GraphCatalog::follows),
                  [this](CUpti_CallbackId, const void* data) {
                    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
                    if (!has_succeeded(call) || keeps_turn || !replays()) return;
                    const std::lock_guard turn(barrier_.turn);
                    graphs_.on_return(call);
                  });
  if (!request_.timed_launches) follow_events();
  session_.hide_records([this](uint32_t correlation) { return joiner_.hides(correlation); });
  session_.on_kernel([this](const CUpti_ActivityKernel9& record, KernelSite& site, Part& part) {
    return joiner_.review(part.builder().report(), record.correlationId,
                          static_cast<int64_t>(record.end - record.start), site);
  });
  session_.on_flush([this](Part& part, bool last) { joiner_.publish(part.builder(), part.recording(), last); });
  session_.before_end([this] { finish(); });
  initialize_profiler_early(cupti());
  if (cupti().api_version() == kCupti13_0) {
    joiner_.note({Severity::warning, "cupti-fault",
                  "CUPTI 13.0 before Update 1 can deadlock when kernel tracing is switched, as counters need. If the "
                  "program hangs, name a later CUPTI with --cupti"});
  }
}

void Collector::follow_events() {
  const auto wanted = [](std::string_view name) { return name == "cuEventCreate" || name.ends_with("Synchronize"); };
  const auto listener = [this](CUpti_CallbackId, const void* data) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (std::string_view(call.functionName) != "cuEventCreate") return timed_launches.on_wait();
    if (!has_succeeded(call) || keeps_turn || Worker::is_this_thread()) return;
    const auto& given = *static_cast<const cuEventCreate_params*>(call.functionParams);
    const std::lock_guard turn(barrier_.turn);
    timing_events_.erase(*given.phEvent);
    if ((given.Flags & CU_EVENT_DISABLE_TIMING) == 0) timing_events_.insert(*given.phEvent);
  };
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    session_.listen(domain, call_ids(cupti(), domain, wanted), listener);
  }
}

void Collector::on_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (Worker::is_this_thread()) return joiner_.hide(call.correlationId);
  const std::string_view name = plain_call_name(call.functionName);
  if (!CallBarrier::stops(name)) return;
  if (call.callbackSite == CUPTI_API_ENTER) {
    if (call_depth++ > 0) return;
    barrier_.turn.lock();
    keeps_turn = true;  // until the call returns, should enter() throw
    keeps_turn = enter(id, call);
    if (!keeps_turn) barrier_.go_through();
    return;
  }
  if (call_depth == 0) return;  // it began before Kerf listened
  if (--call_depth > 0) return;
  const bool succeeded = has_succeeded(call);
  if (succeeded) pinned_.on_return(id, call);
  if (name.starts_with("cuStreamBeginCapture") && succeeded) ++captures_;
  if (name == "cuStreamEndCapture" && captures_ > 0) --captures_;
  if (!std::exchange(keeps_turn, false)) return barrier_.leave();
  const std::lock_guard turn(barrier_.turn, std::adopt_lock);
  if (held_) release(succeeded);
  release_unused_counters();
}

// Whether the call keeps its turn.
bool Collector::enter(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (finished_) return false;
  const std::string_view name = call.functionName;
  if (name.starts_with("cuCtxDestroy") || name.starts_with("cuDevicePrimaryCtxRe")) {
    for (const auto& [handle, context] : contexts_) close_instruments(handle, request_.wait_limit_ns);
    return true;
  }
  const bool may_hold = call.context != nullptr && captures_ == 0 && session_.is_tracing();
  // Both forms of the call begin with the event. Open instruments slow even the launches that they do not count.
  if (name.starts_with("cuEventRecord") && timing_events_.contains(*static_cast<const CUevent*>(call.functionParams)) &&
      timed_launches.on_timestamp() && runs_python_ && may_hold && contexts_.contains(call.context)) {
    close_instruments(call.context, kImpatientLimitNs);
  }
  if (may_hold && is_graph_launch(id) && consider_graph(call)) return true;
  const std::optional<Launch> launch = read_launch(id, call);
  if (may_hold && launch && consider(*launch)) return true;
  release_unused_counters();
  return false;
}

bool Collector::in_range() const {
  if (request_.range.empty()) return true;
  const auto has_it = [this](const std::vector<Range>& open) {
    return std::ranges::find(open, request_.range, &Range::name) != open.end();
  };
  // A thread with no range of its own, such as PyTorch's autograd thread, works for one that has.
  const std::vector<Range> own = session_.process().ranges().open_on_this_thread();
  if (has_it(own)) return true;
  std::vector<Range> all = session_.process().ranges().open_on_any_thread();
  if (!own.empty()) std::erase_if(all, [](const Range& range) { return range.kind != RangeKind::start_end; });
  return has_it(all);
}

// Autotuners live in Python, or compile their kernels. A C++ benchmark that times its one launch wants its counters.
bool Collector::consider(const Launch& launch) {
  pinned_.on_launch();
  if (timed_launches.on_launch() && (runs_python_ || launch.key.code != 0)) {
    spared_ = true;
    return false;
  }
  return hold(launch, selection_.consider(launch.key, in_range()));
}

bool Collector::consider_graph(const CUpti_CallbackData& call) {
  pinned_.on_launch();
  Launch launch{.correlation = call.correlationId,
                .context = call.context,
                .graph = graphs_.find(static_cast<const cuGraphLaunch_params*>(call.functionParams)->hGraph)};
  if (!launch.graph || session_.settings().whole_graphs) {
    if (std::exchange(skipped_graph_, true)) return false;
    joiner_.note({Severity::warning, "graph-counters",
                  "kernels inside CUDA graphs have no counters. They need --set live, or kernel replay with --graphs "
                  "nodes and a driver for CUDA 12.4 or later"});
    return false;
  }
  if (timed_launches.on_launch() && runs_python_) {
    spared_ = true;
    return false;
  }
  const bool eligible = in_range();
  for (size_t i = 0; i < launch.graph->kernels.size(); ++i) {
    if (selection_.consider(launch.graph->kernels[i].launch.key, eligible).chosen) launch.chosen_kernels.push_back(i);
  }
  return !launch.chosen_kernels.empty() && hold(launch, {.chosen = true});
}

bool Collector::hold(const Launch& launch, const Selection::Choice& choice) {
  if (!choice.chosen && !contexts_.contains(launch.context)) return false;
  held_since_ns_ = system::now_ns();
  Context& context = context_of(launch.context);
  if (!context.strategy || !context.strategy_for(launch).wants(launch, choice) || !take_counters(launch, context))
    return false;

  const int64_t limit_ns = std::min(request_.wait_limit_ns, timeouts_ < kPatientWaits ? INT64_MAX : kImpatientLimitNs);
  const bool was_waiting = !waiter_.wait(0);
  if (was_waiting || !barrier_.wait_until_alone(limit_ns) || captures_ > 0 ||
      !wait_for_idle(launch.context, limit_ns)) {
    timeouts_ += was_waiting ? 0 : 1;
    context.strategy_for(launch).passed_over(
        launch,
        "the GPU did not fall idle before it: other work, which may be waiting for it, was "
        "still running. If that work is only slow, raise --wait-limit");
    return false;
  }
  CUcontext holder = std::exchange(counter_holders_[context.instruments->device()], launch.context);
  if (holder != launch.context && contexts_.contains(holder)) close_instruments(holder, limit_ns);
  bool proceeds = false;
  Session::FlushLock flushes = session_.lock_flushing(kFlushLimitNs);
  on_worker(launch.context, [&] { proceeds = context.strategy_for(launch).before(launch); });
  if (!proceeds) return false;
  held_ = launch;
  held_flushes_ = std::move(flushes);
  return true;
}

bool Collector::take_counters(const Launch& launch, Context& context) {
  const std::string refusal = locks_.at(context.instruments->device()).acquire(request_.wait_limit_ns);
  if (refusal.empty()) return true;
  context.strategy_for(launch).passed_over(launch, refusal + ". Raise --wait-limit, or profile one process at a time");
  if (std::exchange(last_refusal_, refusal) != refusal) {
    joiner_.note({Severity::note, "counters-shared",
                  refusal + " for longer than --wait-limit, so launches of this process got no counters in that time"});
  }
  return false;
}

void Collector::release_unused_counters() {
  for (auto& [device, lock] : locks_) {
    const auto holder = contexts_.find(counter_holders_[device]);
    if (holder == contexts_.end() || !holder->second.instruments || !holder->second.instruments->is_open())
      lock.release();
  }
}

void Collector::release(bool launched) {
  const Launch launch = *std::exchange(held_, std::nullopt);
  held_flushes_ = {};
  const int64_t launched_ns = system::now_ns();
  const bool finished = wait_for_idle(launch.context, request_.wait_limit_ns) && launched;
  const Outcome outcome{launched, finished, system::now_ns() - launched_ns};
  on_worker(launch.context, [&] { contexts_.at(launch.context).strategy_for(launch).after(launch, outcome); });
  held_ns_ += system::now_ns() - held_since_ns_;
}

Context& Collector::context_of(CUcontext handle) {
  const auto [entry, added] = contexts_.try_emplace(handle);
  if (added) on_worker(handle, [&] { open(handle, entry->second); });
  return entry->second;
}

void Collector::open(CUcontext handle, Context& context) {
  context.instruments = std::make_unique<Instruments>(cupti(), request_, handle,
                                                      [this](bool serialized) { serialize_tracing(serialized); });
  locks_.try_emplace(context.instruments->device(), context.instruments->device());
  const auto deliver = [this, plan = context.instruments->shared_plan()](ProfiledKernel kernel, Collection collection,
                                                                         const std::string& incomplete) {
    evaluator_.add(plan, std::move(kernel), collection, incomplete);
  };
  const StrategyContext given{cupti(),
                              request_,
                              *context.instruments,
                              joiner_,
                              pinned_,
                              deliver,
                              [this](const std::string& text) { show_progress(text); },
                              [this](uint32_t kind) { return selection_.launches_of(kind); }};
  context.graph_strategy = make_graph_replay(given);
  context.strategy = request_.replay == replay_mode::kNone          ? make_no_replay(given)
                     : request_.replay == replay_mode::kApplication ? make_application_replay(given)
                                                                    : make_kernel_replay(given);
}

// The synchronization is left to a thread of its own, which stays in it when the limit passes.
bool Collector::wait_for_idle(CUcontext handle, int64_t limit_ns) {
  if (!waiter_.wait(0)) return false;
  waiter_.post([this, handle] {
    idle_ = KERF_DRIVER(cuCtxSetCurrent, handle) == CUDA_SUCCESS && KERF_DRIVER(cuCtxSynchronize) == CUDA_SUCCESS;
  });
  return waiter_.wait(limit_ns) && idle_;
}

// A job that fails ends all counting on the context.
void Collector::on_worker(CUcontext handle, const std::function<void()>& job) {
  const Session::FlushLock flushes = session_.lock_flushing(kFlushLimitNs);
  worker_.run([&] {
    try {
      check_driver(KERF_DRIVER(cuCtxSetCurrent, handle), "using the program's context");
      job();
    } catch (const std::exception& error) {
      joiner_.note({Severity::warning, "counters-unavailable",
                    std::string("counters are missing, and the trace is not affected: ") + error.what()});
      if (const auto& instruments = contexts_.at(handle).instruments) instruments->abort();
      end_counting(handle, error.what());
    }
  });
}

// Collects what the instruments hold and frees the GPU's counters. On a busy context that would wait, so it is left.
void Collector::close_instruments(CUcontext handle, int64_t limit_ns) {
  const Context& context = contexts_.at(handle);
  if (!context.strategy || !context.instruments->is_open() || captures_ > 0 || !wait_for_idle(handle, limit_ns)) return;
  on_worker(handle, [&context] {
    context.instruments->collect();
    context.instruments->close();
  });
}

void Collector::end_counting(CUcontext handle, const std::string& failure) {
  Context& context = contexts_.at(handle);
  if (!context.strategy) return;
  const bool stuck = context.instruments->is_open();
  context.strategy->finish(stuck && failure.empty() ? "the GPU was still busy, or had failed, at the end" : failure);
  // What they hold may only be freed on a context that is alive and idle.
  retired_.push_back({stuck ? std::move(context.instruments) : nullptr, std::move(context.strategy),
                      std::move(context.graph_strategy)});
}

void Collector::finish() {
  // A thread that dies within a measurement keeps its turn for good.
  const std::unique_lock turn(barrier_.turn, std::chrono::nanoseconds(keeps_turn ? 0 : 10 * kSecondNs));
  if (turn) {
    finished_ = true;
    for (const auto& [handle, context] : contexts_) {
      close_instruments(handle, kEndLimitNs);
      end_counting(handle, {});
    }
    release_unused_counters();
    if (spared_) {
      joiner_.note({Severity::note, "timed-launches",
                    "launches that the program timed with events were not profiled, so that an autotuner picks what it "
                    "would without Kerf. If a kernel lacks counters for that, add --timed-launches"});
    }
    if (held_ns_ > 0) {
      joiner_.note({Severity::note, "held-up",
                    "collecting counters held the program up for " + format_duration(static_cast<double>(held_ns_)) +
                        ", so its gaps and call times are not its own. Take those from a plain trace"});
    } else if (contexts_.empty() && selection_.saw_launches()) {
      joiner_.note({Severity::warning, "nothing-profiled",
                    "no launch matched --kernel, --nvtx-range and --launch-skip, so there are no counters"});
    }
  }
  if (!evaluator_.wait(0)) show_progress(request_.source_level ? "disassembling" : "finishing");
  if (!evaluator_.wait(kAnnotationLimitNs)) {
    joiner_.note({Severity::warning, "counters-lost",
                  "some kernels' counters were left out, because disassembling took over five minutes. Choose fewer "
                  "with --kernel"});
  }
  show_progress({});
}

void Collector::serialize_tracing(bool serialized) {
  if (std::exchange(serialized_, serialized) == serialized) return;
  const auto [from, to] = serialized ? std::pair(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_KERNEL)
                                     : std::pair(CUPTI_ACTIVITY_KIND_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  KERF_CUPTI(cupti(), cuptiActivityDisable, from);
  if (session_.is_tracing() || session_.activities().traces_kernels_between_windows())
    cupti().check(KERF_CUPTI(cupti(), cuptiActivityEnable, to), "switching kernel tracing");
}

// One line that the next replaces, with the cursor left at its start for the program's own output to overwrite.
void Collector::show_progress(const std::string& text) {
  constexpr size_t kWidth = 78;
  if (!request_.progress) return;
  const std::string line = text.empty() ? "" : elide("kerf-capture: " + printable(text), kWidth);
  std::fputs(("\r\x1b[K" + line + "\r").c_str(), stderr);
}

}  // namespace

void start_counters(Session& session) {
  if (!session.settings().counters.folder.empty()) (new Collector(session))->subscribe();
}

}  // namespace kerf::capture
