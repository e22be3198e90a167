#include "analyze/model/build.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/join/call_kind.h"
#include "analyze/model/delays.h"

namespace kerf {
namespace {

constexpr int64_t kSkewNs = 20'000;     // by which the GPU's clock and the host's may disagree
constexpr int64_t kLateNs = 3'000;      // work that starts later than this after its turn waited for more
constexpr int64_t kSignalNs = 15'000;   // the longest that an event takes from one stream to another
constexpr int64_t kSilenceNs = 50'000;  // a thread that pauses for less was not handed over to
constexpr int64_t kLeastHiddenWaitNs = 100'000;
constexpr int64_t kLongestWakeUpNs = 300'000;  // from the end of the GPU's work to a sleeping thread's next call
constexpr int64_t kLongestIssueNs = 100'000;   // an asynchronous copy that takes longer to return has blocked
constexpr size_t kRecent = 16;                 // how many threads and streams are searched for a cause

// Keeps the last few that were used, the latest first.
template <class T>
void touch(std::vector<T>& recent, T used) {
  if (!recent.empty() && recent.front() == used) return;
  std::erase(recent, used);
  recent.insert(recent.begin(), used);
  if (recent.size() > kRecent) recent.pop_back();
}

class StretchBuilder {
 public:
  StretchBuilder(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                 const std::vector<CallKind>& kinds, RecordingId process, Graph& graph)
      : report_(report), attribution_(attribution), ranges_(ranges), kinds_(kinds), process_(process), graph_(graph) {}

  void build(const StretchPlan& plan) {
    plan_ = &plan;
    const auto first_call = static_cast<uint32_t>(report_.calls.first_at_or_after(plan.host.start_ns));
    const auto end_call = static_cast<uint32_t>(report_.calls.first_at_or_after(plan.host.end_ns));
    origin_ = add({.kind = TaskKind::marker, .start_ns = plan.host.start_ns, .end_ns = plan.host.start_ns});
    gather(first_call, end_call);
    const uint32_t first_join = add_join(origin_);
    for (uint32_t call = first_call; call < end_call; ++call) {
      if (report_.recording_of(report_.calls.site(call)) != process_) continue;
      add_markers(report_.calls.start_ns(call));
      add_unlaunched_work(call);
      add_call(call);
    }
    add_unlaunched_work(UINT32_MAX);
    add_markers(INT64_MAX);
    graph_.stretches.push_back({first_join, add_join(origin_), plan.weight});
  }

 private:
  struct Lane {
    std::vector<uint32_t> tasks;
    std::vector<uint32_t> awaited;  // by its next work
    size_t synced = 0;              // how many of its tasks a wait for all streams has seen end
    size_t joined = 0;
  };
  struct Queued {
    uint32_t call = 0;  // its own, or else the first after it
    bool launched = false;
    WorkRef ref;
  };

  Task& task(uint32_t index) { return graph_.tasks[index]; }
  void depend(EdgeKind kind, uint32_t from, double issued_at = 1) { pending_.push_back({kind, from, 0, issued_at}); }

  // With the edges since the last one. Each gets the delay that was seen, for settle_delays() to judge.
  uint32_t add(Task added) {
    added.first_edge = static_cast<uint32_t>(graph_.edges.size());
    for (Edge& edge : pending_) {
      if (edge.kind != EdgeKind::host) edge.delay_ns = added.start_ns - recorded_time(task(edge.from), edge);
      graph_.edges.push_back(edge);
    }
    pending_.clear();
    graph_.tasks.push_back(added);
    return static_cast<uint32_t>(graph_.tasks.size() - 1);
  }

  // What was launched before the stretch only holds its stream until it ends.
  void gather(uint32_t first_call, uint32_t end_call) {
    const TimeSpan host = plan_->host;
    std::unordered_map<uint32_t, int64_t> backlog_ns;
    const TimeSpan reach = {host.start_ns - std::max(attribution_.longest_work_ns, kSkewNs), plan_->gpu_until_ns + 1};
    for_each_work(report_, reach, [&](const Work& work) {
      if (report_.streams[work.stream].recording != process_ || !has_duration(work.timing)) return;
      const Position call = attribution_.call_of(work.ref);
      if (call ? *call < first_call : work.start_ns < host.start_ns || attribution_.unmatched.is_backlog(work.ref)) {
        if (work.end_ns > host.start_ns) backlog_ns[work.stream.index] = work.end_ns;
      } else if (call ? *call < end_call : work.start_ns < host.end_ns) {
        queued_.push_back({call ? *call : static_cast<uint32_t>(report_.calls.first_at_or_after(work.start_ns)),
                           call.has_value(), work.ref});
      }
    });
    std::ranges::stable_sort(queued_, {}, [](const Queued& one) { return std::pair(one.call, one.launched); });
    std::vector<std::pair<uint32_t, int64_t>> backlog(backlog_ns.begin(), backlog_ns.end());
    std::ranges::sort(backlog);
    for (const auto& [stream, end_ns] : backlog) {
      enqueue(StreamId(stream), add({.kind = TaskKind::marker, .start_ns = end_ns, .end_ns = end_ns}));
    }
    const size_t end = report_.syncs.first_at_or_after(host.end_ns);
    for (size_t i = report_.syncs.first_at_or_after(host.start_ns); i < end; ++i) {
      if (report_.syncs.site(i).recording == process_) syncs_[report_.syncs.correlation(i)] = &report_.syncs.site(i);
    }
  }

  void enqueue(StreamId stream, uint32_t work) {
    Lane& lane = lanes_[stream.index];
    if (lane.synced == lane.tasks.size()) unsynced_.push_back(stream);
    if (lane.joined == lane.tasks.size()) unjoined_.push_back(stream);
    lane.tasks.push_back(work);
    touch(recent_streams_, stream);
    if (!last_to_end_ || task(work).end_ns > task(*last_to_end_).end_ns) last_to_end_ = work;
  }

  // How many of a lane's tasks had ended by then.
  size_t count_ended(const Lane& lane, int64_t time_ns) {
    return static_cast<size_t>(
        std::ranges::upper_bound(lane.tasks, time_ns, {}, [this](uint32_t work) { return task(work).end_ns; }) -
        lane.tasks.begin());
  }

  uint32_t add_join(uint32_t host) {
    depend(EdgeKind::host, host);
    if (last_join_) depend(EdgeKind::host, *last_join_);
    for (const StreamId stream : std::exchange(unjoined_, {})) {
      Lane& lane = lanes_[stream.index];
      lane.joined = lane.tasks.size();
      depend(EdgeKind::host, lane.tasks.back());
    }
    int64_t time_ns = INT64_MIN;
    for (const Edge& edge : pending_) time_ns = std::max(time_ns, task(edge.from).end_ns);
    last_join_ = add({.kind = TaskKind::join, .start_ns = time_ns, .end_ns = time_ns});
    return *last_join_;
  }

  // Adds the edges from what the thread did before, and returns when the last of that ended.
  int64_t follow_thread(ThreadId thread, int64_t start_ns) {
    const uint32_t own = last_of_thread_.try_emplace(thread.index, origin_).first->second;
    depend(EdgeKind::host, own);
    int64_t since_ns = task(own).end_ns;
    if (start_ns - since_ns < kSilenceNs) return since_ns;
    Position other;
    int64_t other_ns = since_ns + (start_ns - since_ns) / 2;
    for (const ThreadId candidate : recent_threads_) {
      const uint32_t last = last_of_thread_[candidate.index];
      if (task(last).end_ns <= other_ns || task(last).end_ns > start_ns) continue;
      other = last;
      other_ns = task(last).end_ns;
    }
    if (other) {
      depend(EdgeKind::host, *other);
      since_ns = other_ns;
    }
    if (!last_to_end_) return since_ns;
    const int64_t drained_ns = task(*last_to_end_).end_ns;
    const int64_t waited_ns = drained_ns - since_ns;
    // A host function behind the work is how XLA wakes a waiting thread, which then runs the program for a while.
    const int64_t longest_ns =
        last_host_function_ > *last_to_end_ ? waited_ns / 2 : std::min(kLongestWakeUpNs, waited_ns / 4);
    if (waited_ns < kLeastHiddenWaitNs || drained_ns > start_ns || start_ns - drained_ns > longest_ns) return since_ns;
    depend(EdgeKind::wait, *last_to_end_);
    depend(EdgeKind::host,
           add({.kind = TaskKind::wait, .start_ns = drained_ns, .end_ns = drained_ns, .thread = thread}));
    return drained_ns;
  }

  uint32_t add_on_thread(const Task& added) {
    touch(recent_threads_, added.thread);
    return last_of_thread_[added.thread.index] = add(added);
  }

  // The starts and ends of steps, up to that time.
  void add_markers(int64_t until_ns) {
    for (; next_marker_ < 2 * plan_->steps.size(); ++next_marker_) {
      const auto& [kind, step] = plan_->steps[next_marker_ / 2];
      const bool starts = next_marker_ % 2 == 0;
      const int64_t time_ns = starts ? step->host.start_ns : step->host.end_ns;
      if (time_ns > until_ns) return;
      const int64_t lead_ns = time_ns - follow_thread(step->thread, time_ns);
      const uint32_t marker = add_on_thread({.kind = TaskKind::marker,
                                             .starts_step = starts,
                                             .start_ns = time_ns,
                                             .end_ns = time_ns,
                                             .lead_ns = lead_ns,
                                             .thread = step->thread});
      if (starts) {
        graph_.steps.push_back({kind, marker, 0, *last_join_});
      } else {
        graph_.steps.back().join = add_join(marker);
      }
    }
  }

  // Its edge from the launch, if it has one, is pending.
  uint32_t add_work(WorkRef ref) {
    const Work work = work_at(report_, ref);
    Lane& lane = lanes_[work.stream.index];
    if (!lane.tasks.empty()) depend(EdgeKind::queue, lane.tasks.back());
    for (const uint32_t awaited : std::exchange(lane.awaited, {})) depend(EdgeKind::queue, awaited);
    if (pending_.empty()) depend(EdgeKind::queue, origin_);
    const int64_t start_ns = std::min(work.start_ns + attribution_.early_ns(ref), work.end_ns);
    int64_t ready_ns = INT64_MIN;
    for (const Edge& edge : pending_) ready_ns = std::max(ready_ns, recorded_time(task(edge.from), edge));
    if (start_ns - ready_ns > kLateNs)
      depend_on_other_stream(work.stream, std::max(ready_ns, start_ns - kSignalNs), start_ns);
    const uint32_t added = add({.kind = TaskKind::work,
                                .start_ns = start_ns,
                                .end_ns = work.end_ns,
                                .call = attribution_.call_of(ref),
                                .work = ref,
                                .stream = work.stream,
                                .range = ranges_.row_of(report_, attribution_, ref)});
    enqueue(work.stream, added);
    return added;
  }

  void depend_on_other_stream(StreamId own, int64_t after_ns, int64_t start_ns) {
    Position cause;
    for (const StreamId stream : recent_streams_) {
      const Lane& lane = lanes_[stream.index];
      const size_t ended = stream == own ? 0 : count_ended(lane, start_ns);
      if (ended == 0 || task(lane.tasks[ended - 1]).end_ns <= after_ns) continue;
      cause = lane.tasks[ended - 1];
      after_ns = task(*cause).end_ns;
    }
    if (cause) depend(EdgeKind::queue, *cause);
  }

  // With any whose call was passed over, being inside another.
  void add_unlaunched_work(uint32_t call) {
    for (; next_work_ < queued_.size(); ++next_work_) {
      const Queued& next = queued_[next_work_];
      if (next.call > call || (next.call == call && next.launched)) return;
      add_work(next.ref);
    }
  }

  // The last work on the event's stream that was launched before the event was recorded.
  Position awaited_work(const SyncSite& sync, uint32_t correlation) {
    const std::optional<uint32_t> record = awaited_record(sync, correlation);
    const auto recorded = record ? task_of_correlation_.find(*record) : task_of_correlation_.end();
    if (recorded == task_of_correlation_.end() || !sync.event_stream.valid()) return {};
    const std::vector<uint32_t>& tasks = lanes_[sync.event_stream.index].tasks;
    const auto after = std::ranges::upper_bound(tasks, recorded->second);
    return after == tasks.begin() ? Position() : Position(after[-1]);
  }

  // Returns whether the lane has work left. Work that ends just after the wait does is off by the clocks' skew.
  bool await_lane(Lane& lane, int64_t end_ns) {
    const bool all = !lane.tasks.empty() && task(lane.tasks.back()).end_ns <= end_ns + kSkewNs;
    const size_t ended = all ? lane.tasks.size() : count_ended(lane, end_ns);
    if (ended > 0) depend(EdgeKind::wait, lane.tasks[ended - 1]);
    return !all;
  }

  void await(const SyncSite* sync, uint32_t correlation, int64_t end_ns) {
    if (sync != nullptr && sync->kind == SyncKind::stream && sync->stream.valid()) {
      await_lane(lanes_[sync->stream.index], end_ns);
    } else if (sync != nullptr && sync->kind == SyncKind::event && awaited_record(*sync, correlation)) {
      if (const Position work = awaited_work(*sync, correlation)) depend(EdgeKind::wait, *work);
    } else {
      std::erase_if(unsynced_, [&](StreamId stream) {
        Lane& lane = lanes_[stream.index];
        if (await_lane(lane, end_ns)) return false;
        lane.synced = lane.tasks.size();
        return true;
      });
    }
  }

  // `added` has the times of the call, and its edges are pending.
  void add_wait(Task added) {
    added.kind = TaskKind::wait;
    for (const Edge& edge : pending_) {
      if (edge.kind == EdgeKind::wait)
        added.start_ns = std::clamp(task(edge.from).end_ns, added.start_ns, added.end_ns);
    }
    add_on_thread(added);
  }

  bool blocks(uint32_t call, const Work& work) const {
    if (work.ref.kind != WorkKind::copy || kinds_[report_.calls.site_index(call)] != CallKind::copy) return false;
    const CopySite& copy = report_.copies.site(work.ref.index);
    if (work.start_ns >= report_.calls.end_ns(call) || copy.direction == Direction::device_to_device) return false;
    return copy.source == MemoryKind::pageable || copy.destination == MemoryKind::pageable ||
           report_.calls.duration_ns(call) > kLongestIssueNs ||
           report_.strings[report_.calls.site(call).name].find("Async") == std::string_view::npos;
  }

  void add_launch(Task added, std::span<const Queued> launched) {
    const int64_t end_ns = added.end_ns;
    const Work first = work_at(report_, launched[0].ref);
    added.launches = static_cast<uint32_t>(launched.size());
    added.blocks = blocks(*added.call, first);
    if (added.blocks) {
      const std::vector<uint32_t>& ahead = lanes_[first.stream.index].tasks;
      const bool queued = !ahead.empty() && task(ahead.back()).end_ns > added.start_ns;
      added.end_ns = std::clamp(first.start_ns, added.start_ns, queued ? added.start_ns + kSignalNs : end_ns);
    }
    const double issued_at = first.start_ns >= added.end_ns
                                 ? 1
                                 : static_cast<double>(std::max<int64_t>(0, first.start_ns - added.start_ns)) /
                                       static_cast<double>(std::max<int64_t>(1, added.own_ns()));
    const uint32_t launch = add_on_thread(added);
    uint32_t last = 0;
    for (const Queued& one : launched) {
      depend(EdgeKind::launch, launch, issued_at);
      last = add_work(one.ref);
    }
    if (!added.blocks) return;
    depend(EdgeKind::host, launch);
    depend(EdgeKind::wait, last);
    add_wait(
        {.start_ns = added.end_ns, .end_ns = end_ns, .call = added.call, .thread = added.thread, .range = added.range});
  }

  void add_call(uint32_t call) {
    const Event<CallSite> event = report_.calls[call];
    const ThreadId thread = report_.calls.site(event).thread;
    int64_t& in_call_until_ns = in_call_until_ns_.try_emplace(thread.index, INT64_MIN).first->second;
    const size_t first_work = next_work_;
    while (next_work_ < queued_.size() && queued_[next_work_].call == call) ++next_work_;
    if (event.end_ns() <= in_call_until_ns && next_work_ == first_work) return;  // the driver's inside the runtime's
    in_call_until_ns = std::max(in_call_until_ns, event.end_ns());

    Task added = {.start_ns = event.start_ns,
                  .end_ns = event.end_ns(),
                  .lead_ns = event.start_ns - follow_thread(thread, event.start_ns),
                  .call = call,
                  .thread = thread,
                  .range = ranges_.row_of_call(attribution_, call)};
    if (next_work_ > first_work)
      return add_launch(added, std::span(queued_).subspan(first_work, next_work_ - first_work));

    const auto found = event.correlation == 0 ? syncs_.end() : syncs_.find(event.correlation);
    const SyncSite* sync = found == syncs_.end() ? nullptr : found->second;
    const CallKind kind = kinds_[event.site.index];
    // cudaFree waits for the GPU.
    const bool drains = kind == CallKind::release && last_to_end_ && task(*last_to_end_).end_ns <= event.end_ns();
    if (kind == CallKind::sync || drains) {
      await(sync, event.correlation, event.end_ns());
      added.frees = drains;
      return add_wait(added);
    }
    const uint32_t own = task_of_correlation_[event.correlation] = add_on_thread(added);
    if (kind == CallKind::launch &&
        report_.strings[report_.calls.site(event).name].find("HostFunc") != std::string_view::npos)
      last_host_function_ = own;
    if (sync == nullptr || sync->kind != SyncKind::stream_waits_for_event || !sync->stream.valid()) return;
    if (const Position work = awaited_work(*sync, event.correlation))
      lanes_[sync->stream.index].awaited.push_back(*work);
  }

  const Report& report_;
  const Attribution& attribution_;
  const RangeTable& ranges_;
  const std::vector<CallKind>& kinds_;
  RecordingId process_;
  Graph& graph_;

  const StretchPlan* plan_ = nullptr;
  uint32_t origin_ = 0;
  std::vector<Edge> pending_;
  std::vector<Queued> queued_;
  size_t next_work_ = 0;
  size_t next_marker_ = 0;
  std::unordered_map<uint32_t, const SyncSite*> syncs_;         // by correlation, like the next
  std::unordered_map<uint32_t, uint32_t> task_of_correlation_;  // of calls that may record an event
  std::unordered_map<uint32_t, uint32_t> last_of_thread_;
  std::unordered_map<uint32_t, int64_t> in_call_until_ns_;
  std::unordered_map<uint32_t, Lane> lanes_;  // by stream
  std::vector<ThreadId> recent_threads_;
  std::vector<StreamId> recent_streams_;
  std::vector<StreamId> unsynced_;
  std::vector<StreamId> unjoined_;
  Position last_to_end_;
  Position last_join_;
  uint32_t last_host_function_ = 0;
};

}  // namespace

Graph build_graph(const Report& report, const Attribution& attribution, const RangeTable& ranges, RecordingId process,
                  const std::vector<StretchPlan>& plans) {
  Graph graph;
  const std::vector<CallKind> kinds = call_kinds(report);
  for (const StretchPlan& plan : plans) StretchBuilder(report, attribution, ranges, kinds, process, graph).build(plan);
  settle_delays(graph);
  return graph;
}

}  // namespace kerf
