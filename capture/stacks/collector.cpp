#include "capture/stacks/collector.h"

#include <cstdlib>

#include "capture/session/graph_nodes.h"
#include "capture/stacks/sampler.h"
#include "capture/system/host.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

using Watched = StackSampler::Watched;

// A call's record comes within a second or so, in which a program makes fewer calls than this, getters included.
constexpr size_t kRememberedCalls = size_t{1} << 21;
// For a thread without frames: a pause after which it may be working for another line, and how long a stack serves.
constexpr int64_t kPauseNs = system::kMillisecondNs;
constexpr int64_t kBorrowedForNs = 50 * system::kMillisecondNs;

// It has no destructor, since a thread may make calls while it ends.
struct ThreadState {
  uint32_t correlation = 0;
  bool asked_for_watch = false;
  Watched* watched = nullptr;
  std::vector<RawFrame>* frames = nullptr;

  int64_t last_call_ns = 0;
  int64_t borrowed_ns = 0;
  StackId borrowed = 0;
};
thread_local ThreadState this_thread;

void report_no_stacks(Session& session, const std::string& reason) {
  session.diagnose(Severity::note, "no-stacks", "there are no Python stacks: " + reason);
}

class Stacks {
 public:
  explicit Stacks(Session& session) : session_(session) {}
  void subscribe();

 private:
  void on_call(const CUpti_CallbackData& call);
  void on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& data);
  StackId current();
  StackId own_stack(uintptr_t state);
  StackId borrow(int64_t now_ns);
  std::atomic_ref<uint64_t> slot_of(uint32_t correlation) {
    return std::atomic_ref(calls_[correlation % kRememberedCalls]);
  }

  Session& session_;
  Interpreter interpreter_;
  StackTree tree_{session_.settings().stack_source};
  StackSampler sampler_{session_, interpreter_, tree_};
  GraphNodes<StackId> nodes_;
  system::ThreadEnd thread_end_{[](void* frames) {
    delete static_cast<std::vector<RawFrame>*>(frames);
    this_thread.frames = nullptr;
    this_thread.watched = nullptr;
  }};
  std::atomic<bool> layout_proven_ = false;
  std::atomic<Watched*> last_with_frames_ = nullptr;
  // Each has a correlation above its stack. calloc() leaves the pages untouched until they are used.
  uint64_t* calls_ = static_cast<uint64_t*>(std::calloc(kRememberedCalls, sizeof(uint64_t)));
};

// Nothing is read in place until a walk that cannot fault has found frames where the layout says.
StackId Stacks::own_stack(uintptr_t state) {
  if (this_thread.frames == nullptr) thread_end_.set(this_thread.frames = new std::vector<RawFrame>);
  std::vector<RawFrame>& frames = *this_thread.frames;
  const bool proven = layout_proven_;
  PythonFrames reader(interpreter_.build(), proven ? PythonFrames::Access::in_place : PythonFrames::Access::copying);
  if (!reader.walk({state, system::posix_thread()}, frames)) {
    if (proven) return 0;
    interpreter_.close();
    report_no_stacks(session_, "this Python's frames are not laid out as in its release");
    return 0;
  }
  const StackId stack = frames.empty() ? 0 : tree_.intern(frames, reader);
  if (!proven && stack != 0) layout_proven_ = true;
  return stack;
}

// A thread without frames, such as autograd's, works for the last one that made a call with them. That one is read when
// this one starts a burst of calls, and never more often than once per pause.
StackId Stacks::borrow(int64_t now_ns) {
  ThreadState& self = this_thread;
  const Watched* host = last_with_frames_;
  if (host == nullptr || host == self.watched) return 0;
  const bool paused = now_ns - std::exchange(self.last_call_ns, now_ns) > kPauseNs;
  if (!paused && host->last_call_ns < self.borrowed_ns && now_ns - self.borrowed_ns < kBorrowedForNs)
    return self.borrowed;
  if (now_ns - self.borrowed_ns < kPauseNs) return 0;
  self.borrowed_ns = now_ns;
  return self.borrowed = sampler_.sample(*host).value_or(0);
}

StackId Stacks::current() {
  const Interpreter::Reading reading(interpreter_);
  const uintptr_t state = reading.thread_state();
  const StackId stack = state == 0 ? 0 : own_stack(state);
  const int64_t now_ns = system::now_ns();
  ThreadState& self = this_thread;
  if (stack != 0 && !std::exchange(self.asked_for_watch, true)) self.watched = sampler_.watch();
  if (self.watched != nullptr) {
    self.watched->last_call_ns.store(now_ns, std::memory_order_relaxed);
    self.watched->state.store(state, std::memory_order_relaxed);
  }
  if (stack == 0) return borrow(now_ns);
  last_with_frames_.store(self.watched, std::memory_order_relaxed);
  return stack;
}

// A driver call inside a runtime call has that call's correlation.
void Stacks::on_call(const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_ENTER || !session_.is_tracing()) return;
  if (std::exchange(this_thread.correlation, call.correlationId) == call.correlationId) return;
  slot_of(call.correlationId).store(uint64_t{call.correlationId} << 32 | current(), std::memory_order_release);
}

void Stacks::on_graph_node(CUpti_CallbackId id, const CUpti_GraphData& data) {
  const uint64_t node = session_.node_id(data.node);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return nodes_.cloned(node, session_.node_id(data.originalNode));
  id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ? nodes_.created(node, current()) : nodes_.destroyed(node);
}

void Stacks::subscribe() {
  if (calls_ == nullptr) throw Error("there is no memory for them");
  // The driver's launch callback is on anyway, so the runtime's would only add to the cost of the most frequent call.
  const auto matters_in_runtime = [](std::string_view name) {
    return call_matters(name) && !name.starts_with("cudaLaunchKernel");
  };
  const auto listener = [this](CUpti_CallbackId, const void* data) {
    on_call(*static_cast<const CUpti_CallbackData*>(data));
  };
  const Cupti& cupti = session_.cupti();
  session_.listen(CUPTI_CB_DOMAIN_DRIVER_API, call_ids(cupti, CUPTI_CB_DOMAIN_DRIVER_API, &call_matters), listener);
  session_.listen(CUPTI_CB_DOMAIN_RUNTIME_API, call_ids(cupti, CUPTI_CB_DOMAIN_RUNTIME_API, matters_in_runtime),
                  listener);
  session_.listen(CUPTI_CB_DOMAIN_RESOURCE,
                  {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                   CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING},
                  [this](CUpti_CallbackId id, const void* data) {
                    const void* graph = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
                    on_graph_node(id, *static_cast<const CUpti_GraphData*>(graph));
                  });

  session_.on_call([this](uint32_t correlation, CallSite& site, Part& part) {
    const uint64_t slot = slot_of(correlation).load(std::memory_order_acquire);
    if (slot >> 32 == correlation) site.stack = tree_.frame_in(part, static_cast<StackId>(slot));
  });
  session_.on_kernel([this](const CUpti_ActivityKernel9&, KernelSite& site, Part& part) {
    if (site.graph_node != 0) site.graph_stack = tree_.frame_in(part, nodes_.of(site.graph_node));
    return true;
  });
  session_.on_flush([this](Part& part, bool) {
    sampler_.publish(part);
    if (const uint64_t refused = tree_.take_refused()) {
      part.diagnose(Severity::warning, "too-many-stacks",
                    "the program has over 262,144 distinct frames, and further stacks were left out", refused);
    }
  });
}

}  // namespace

void start_stacks(Session& session) try {
  if (session.settings().python_stacks) (new Stacks(session))->subscribe();  // never destroyed, like the session
} catch (const Error& error) {
  report_no_stacks(session, error.what());
}

}  // namespace kerf::capture
