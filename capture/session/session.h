// Kerf's hold on CUPTI in one process, from cuInit to the end. Collectors plug in here, and it knows none of them.
#pragma once

#include <cupti_callbacks.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "capture/cupti/activities.h"
#include "capture/session/decoder.h"
#include "capture/session/process.h"
#include "capture/session/switch_guard.h"

namespace kerf::capture {

class Recorder;

// Whether this is the callback at the end of a driver call that succeeded.
inline bool has_succeeded(const CUpti_CallbackData& call) {
  return call.callbackSite == CUPTI_API_EXIT && *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

// Never destroyed, like the Process.
class Session {
 public:
  // `data` is a CUpti_CallbackData, a CUpti_ResourceData and so on, as the domain has it.
  using Listener = std::function<void(CUpti_CallbackId id, const void* data)>;
  using FlushHook = std::function<void(Part& part, bool last)>;
  enum class Sites { all, entry };  // the second for calls alone

  // Opens CUPTI and subscribes. This and start() throw Error with the cause and the remedy.
  explicit Session(Process& process);
  void start(void (*add_collectors)(Session&));
  void abandon();  // after start() has thrown

  Process& process() { return process_; }
  const Settings& settings() const { return process_.settings(); }
  const Cupti& cupti() const { return cupti_; }
  const Activities& activities() const { return activities_; }
  // False while paused, after the end, and once another profiler has taken CUPTI.
  bool is_tracing() const { return tracing_; }

  // These seven are for add_collectors() alone: callbacks read the lists without a lock. What a listener or hook
  // throws becomes a diagnostic.
  void listen(CUpti_CallbackDomain domain, const std::vector<CUpti_CallbackId>& ids, const Listener& listener,
              Sites sites = Sites::all);
  // Keeps for each node of a graph what `current()` gives on the thread that creates it.
  template <class Nodes, class Current>
  void follow_graph_nodes(Nodes& nodes, Current current) {
    listen(CUPTI_CB_DOMAIN_RESOURCE,
           {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
            CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING},
           [this, &nodes, current](CUpti_CallbackId id, const void* data) {
             const auto& graph =
                 *static_cast<const CUpti_GraphData*>(static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor);
             const uint64_t node = node_id(graph.node);
             if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return nodes.cloned(node, node_id(graph.originalNode));
             id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ? nodes.created(node, current()) : nodes.destroyed(node);
           });
  }
  void on_kernel(KernelHook hook) { kernel_hooks_.push_back(std::move(hook)); }
  void on_call(CallHook hook) { call_hooks_.push_back(std::move(hook)); }
  void hide_records(RecordFilter hides) { filters_.push_back(std::move(hides)); }
  // Runs on the recorder's thread after records were taken from CUPTI; `last` when no more will come.
  void on_flush(FlushHook hook) { flush_hooks_.push_back(std::move(hook)); }
  // Runs once before the last flush: on the exiting thread for exit(), with no time limit; else on the recorder's
  // thread, while the one that is ending the process waits for as long as wait_for_end() allows.
  void before_end(std::function<void()> hook) { end_hooks_.push_back(std::move(hook)); }

  // From any thread, at any time.
  bool hides(uint32_t correlation) const { return is_hidden(filters_, correlation); }
  // CUPTI can deadlock when it is flushed while it sets up or takes down an instrument. Whoever has this keeps the
  // recorder from flushing. It is given up on after a wait, so check it where that matters.
  using FlushLock = std::unique_lock<std::recursive_timed_mutex>;
  FlushLock lock_flushing(int64_t limit_ns) { return {flush_mutex_, std::chrono::nanoseconds(limit_ns)}; }
  void record(Process::Addition addition) { process_.record(std::move(addition)); }
  void diagnose(Severity severity, std::string code, std::string message, uint64_t count = 0);
  void name_stream(CUstream stream, const std::string& name);
  void on_context_created(CUcontext context);  // also for one from before the session
  bool redirect(const Settings& settings);     // see Recorder
  void wake();                                 // has the recorder take what is queued

  void set_tracing(bool on);  // for Process::update_schedule() alone

 private:
  friend class Recorder;

  uint64_t node_id(CUgraphNode node) const;  // as records give it
  void configure_cupti();
  void enable_activities();
  void pause();
  void resume();
  void enable_callbacks();
  void listen_for_the_trace();
  std::vector<Range> ranges_of_new_node();
  void start_unified_memory();
  void dispatch(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) noexcept;
  void run_end_hooks();
  void release_cupti();

  Process& process_;
  Cupti cupti_;
  Activities activities_;
  BufferPool buffers_;
  GraphRanges graph_ranges_;
  SwitchGuard switch_guard_;
  PauseLog pauses_;
  std::recursive_timed_mutex flush_mutex_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::vector<std::vector<std::pair<Listener, Sites>>> listeners_[CUPTI_CB_DOMAIN_SIZE];  // by id
  std::vector<KernelHook> kernel_hooks_;
  std::vector<CallHook> call_hooks_;
  std::vector<RecordFilter> filters_;
  std::vector<FlushHook> flush_hooks_;
  std::vector<std::function<void()>> end_hooks_;
  Recorder* recorder_ = nullptr;
  int64_t clock_offset_ns_ = 0;  // of the records' times from system::now_ns()
  std::atomic<int64_t> paused_ns_ = 0;
  std::atomic<bool> started_ = false;
  std::atomic<bool> tracing_ = false;
  std::atomic<bool> released_ = false;
  std::atomic<bool> end_hooks_ran_ = false;
  std::atomic<bool> unified_memory_ = false;
  std::atomic<bool> saw_graph_ = false;
};

}  // namespace kerf::capture
