#include "analyze/join/unmatched.h"

#include <algorithm>
#include <utility>

#include "analyze/join/attribution.h"
#include "analyze/join/call_kind.h"

namespace kerf {
namespace {

// How far the GPU's clock may be off, plus the time from a launch to its start.
constexpr int64_t kEdgeSlackNs = 200'000;
// Between two windows, calls and work are switched off and on one after the other.
constexpr int64_t kSwitchSlackNs = 10'000'000;
// When more launches than one in this many are at an edge, too much is missing to put it down to that.
constexpr size_t kLaunchesPerCutLaunch = 3;
// Copy calls count as lost from this many on, if that is also more than one in kLaunchesPerCutLaunch.
constexpr size_t kLeastLostCopies = 3;
// Queued work starts within this of the work ahead of it.
constexpr int64_t kLongestBacklogPauseNs = 1'000'000;

bool in_order(WorkRef a, WorkRef b) { return std::tie(a.kind, a.index) < std::tie(b.kind, b.index); }

// A stretch in which one process recorded without a break.
struct Window {
  TimeSpan span;
  bool after_break = false;
  bool before_break = false;
  std::optional<TimeSpan> launched;   // from the first launch call that has work to the last
  int64_t last_sync_ns = INT64_MIN;   // the start of the last wait for the whole device
  int64_t work_until_ns = INT64_MIN;  // the end of the last work
  std::optional<int64_t> backlog_until_ns;
  std::optional<int64_t> first_launched_end_ns;
};

class Windows {
 public:
  explicit Windows(const Report& report) : by_recording_(report.recordings.size(), std::vector<Window>(1)) {
    std::vector<std::optional<TimeSpan>> extents(report.recordings.size());
    for_each_event_table(report, [&](const auto& table) {
      for (const auto event : table) {
        extend(extents[report.recording_of(table.site(event)).index], {event.start_ns, event.end_ns()});
      }
    });
    // Not the stated start and end, which stay as they were when a trace is cut down to a part.
    for (size_t i = 0; i < extents.size(); ++i) by_recording_[i][0].span = extents[i].value_or(TimeSpan());
    for (const Event<UnrecordedSite> pause : report.unrecorded) {
      std::vector<Window>& windows = by_recording_[report.unrecorded.site(pause).recording.index];
      windows.back().before_break = true;
      windows.push_back({{pause.end_ns(), std::exchange(windows.back().span.end_ns, pause.start_ns)}, true});
    }
  }

  // A time in a break counts for the window before it.
  Window& at(RecordingId recording, int64_t time_ns) {
    std::vector<Window>& windows = by_recording_[recording.index];
    return std::partition_point(windows.begin() + 1, windows.end(),
                                [time_ns](const Window& window) { return window.span.start_ns <= time_ns; })[-1];
  }

 private:
  std::vector<std::vector<Window>> by_recording_;
};

class Matcher {
 public:
  Matcher(const Report& report, const Attribution& attribution)
      : report_(report), attribution_(attribution), matchable_(matchable_recordings(report)) {
    for (const CallSite& site : report.calls.sites) {
      roles_.push_back(site.result.value_or(0) == 0 ? call_role(report.strings[site.name]) : CallRole::other);
    }
  }

  Unmatched run() {
    if (everything_matches()) return {};
    windows_.emplace(report_);
    processes_.resize(report_.recordings.size());
    read_calls();
    read_work();
    for (Process& process : processes_) sort_launches(process);
    std::ranges::sort(found_.lost_launches);
    std::ranges::sort(found_.cut_launches);
    std::ranges::sort(found_.backlog, in_order);
    return std::move(found_);
  }

 private:
  struct Process {
    std::vector<uint32_t> without_work;  // launches outside the captures that it shows
    size_t with_work = 0;
    uint32_t last_with_work = 0;
    size_t copies_with_work = 0;
    size_t open_captures = 0;
    bool shows_captures = false;
    int64_t last_graph_made_ns = INT64_MIN;
    uint32_t least_correlation = UINT32_MAX;
    uint32_t most_correlation = 0;
  };

  bool lacks_work(uint32_t call) const {
    return !attribution_.launches[call] && is_launch(roles_[report_.calls.site_index(call)]) &&
           report_.calls.correlation(call) != 0;
  }

  bool everything_matches() const {
    if (std::ranges::count(matchable_, true) == 0) return true;
    for (uint32_t call = 0; call < report_.calls.size(); ++call) {
      if (lacks_work(call)) return false;
    }
    return std::ranges::all_of(attribution_.call_of_work, [](const LargeVector<Position>& calls) {
      return std::ranges::all_of(calls, [](Position call) { return call.has_value(); });
    });
  }

  // A runtime call and the driver call inside it are one launch, of which either may have the work.
  void read_calls() {
    struct Outer {
      int64_t until_ns = INT64_MIN;
      Position without_work;
    };
    std::vector<Outer> outer_by_thread(report_.threads.size());
    for (uint32_t call = 0; call < report_.calls.size(); ++call) {
      const Event<CallSite> event = report_.calls[call];
      const RecordingId recording = report_.recording_of(report_.calls.site(event));
      if (!matchable_[recording.index]) continue;
      Process& process = processes_[recording.index];
      Window& window = windows_->at(recording, event.start_ns);
      if (event.correlation != 0) process.least_correlation = std::min(process.least_correlation, event.correlation);
      process.most_correlation = std::max(process.most_correlation, event.correlation);
      const CallRole role = roles_[event.site.index];
      follow_captures(role, event.start_ns, process);
      if (role == CallRole::device_sync) window.last_sync_ns = event.start_ns;
      if (!is_launch(role)) continue;

      Outer& outer = outer_by_thread[report_.calls.site(event).thread.index];
      const bool nested = event.start_ns < outer.until_ns && event.end_ns() <= outer.until_ns;
      if (!nested) outer = {event.end_ns()};
      if (attribution_.launches[call]) {
        ++process.with_work;
        if (role == CallRole::graph_launch) drop_recapture(process);
        process.last_with_work = call;
        process.copies_with_work += role == CallRole::copy;
        extend(window.launched, {event.start_ns, event.start_ns});
        if (outer.without_work) drop(process.without_work, *std::exchange(outer.without_work, {}));
      } else if (!nested && process.open_captures == 0 && lacks_work(call)) {
        process.without_work.push_back(call);
        outer.without_work = call;
      }
    }
  }

  static void drop(std::vector<uint32_t>& calls, uint32_t call) {
    const auto found = std::ranges::lower_bound(calls, call);
    if (found != calls.end() && *found == call) calls.erase(found);
  }

  // XLA captures a graph's parts anew just before it launches it, and sets them with calls that are not recorded.
  void drop_recapture(Process& process) const {
    if (process.shows_captures || process.last_graph_made_ns == INT64_MIN) return;
    std::vector<uint32_t>& calls = process.without_work;
    while (!calls.empty() && calls.back() > process.last_with_work &&
           roles_[report_.calls.site_index(calls.back())] != CallRole::graph_launch)
      calls.pop_back();
  }

  // A capture may draw in other threads, as PyTorch's backward pass does, so it holds for the whole process.
  static void follow_captures(CallRole role, int64_t time_ns, Process& process) {
    if (role == CallRole::make_graph) process.last_graph_made_ns = time_ns;
    if (role == CallRole::begin_capture) ++process.open_captures;
    if (role == CallRole::end_capture && process.open_captures > 0) {
      --process.open_captures;
    } else if (role == CallRole::end_capture && !process.shows_captures) {
      process.without_work.clear();  // it began before the recording did
    }
    process.shows_captures |= role == CallRole::begin_capture || role == CallRole::end_capture;
  }

  void read_work() {
    // By stream: the work that may be backlog, which it is once launched work follows it in the same window.
    struct Ahead {
      const Window* window = nullptr;
      bool launched = false;
      std::vector<WorkRef> work;
    };
    std::vector<Ahead> streams(report_.streams.size());
    const auto give_up = [this](Ahead& ahead) {
      for (const WorkRef work : std::exchange(ahead.work, {})) found_.work_without_launch.push_back(work);
    };
    for_each_work(report_, kAllTime, [&](const Work& work) {
      const RecordingId recording = report_.streams[work.stream].recording;
      if (!matchable_[recording.index]) return;
      Window& window = windows_->at(recording, work.start_ns);
      window.work_until_ns = std::max(window.work_until_ns, work.end_ns);
      Ahead& ahead = streams[work.stream.index];
      if (ahead.window != &window) {
        give_up(ahead);
        ahead = {&window};
      }
      if (attribution_.call_of(work.ref)) {
        if (!window.first_launched_end_ns) window.first_launched_end_ns = work.end_ns;
        if (!ahead.work.empty()) add_backlog(recording, std::exchange(ahead.work, {}));
        ahead.launched = true;
      } else if (!ahead.launched && may_be_backlog(work, processes_[recording.index], window)) {
        window.backlog_until_ns = std::max(window.backlog_until_ns.value_or(INT64_MIN), work.end_ns);
        ahead.work.push_back(work.ref);
      } else if (!window.before_break || work.start_ns < window.span.end_ns - kSwitchSlackNs) {
        give_up(ahead);
        found_.work_without_launch.push_back(work.ref);
      }
    });
    for (Ahead& ahead : streams) give_up(ahead);
  }

  bool may_be_backlog(const Work& work, const Process& process, const Window& window) const {
    const uint32_t correlation = rows_of(report_, work.ref.kind).correlation(work.ref.index);
    if (!window.after_break && correlation >= process.least_correlation && correlation <= process.most_correlation)
      return false;
    const std::optional<int64_t> ahead_ns =
        window.backlog_until_ns ? window.backlog_until_ns : window.first_launched_end_ns;
    return !ahead_ns || work.start_ns <= *ahead_ns + (window.after_break ? kSwitchSlackNs : kLongestBacklogPauseNs);
  }

  [[gnu::noinline]] void add_backlog(RecordingId recording, const std::vector<WorkRef>& backlog) {
    std::optional<TimeSpan> span;
    for (const WorkRef work : backlog) {
      found_.backlog.push_back(work);
      extend(span, work_at(report_, work).span());
    }
    found_.backlog_spans.resize(report_.recordings.size());
    found_.backlog_spans[recording.index].add(*span);
  }

  // At the end, its work may have been queued behind one more piece that was running, unless the host waited for it.
  bool is_at_edge(uint32_t call) {
    const int64_t time_ns = report_.calls.start_ns(call);
    const Window& window = windows_->at(report_.recording_of(report_.calls.site(call)), time_ns);
    if ((!window.launched || time_ns < window.launched->start_ns) &&
        time_ns <= window.span.start_ns + (window.after_break ? kSwitchSlackNs : kEdgeSlackNs)) {
      return true;
    }
    if (window.before_break && time_ns >= window.span.end_ns - kSwitchSlackNs) return true;
    return window.launched && time_ns > window.launched->end_ns && time_ns > window.last_sync_ns &&
           window.span.end_ns - std::max(time_ns, window.work_until_ns) <= attribution_.longest_work_ns + kEdgeSlackNs;
  }

  void sort_launches(Process& process) {
    std::vector<uint32_t>& calls = process.without_work;
    // Where captures are not recorded, as in Kerf's own reports, the making of a graph shows that one came before.
    if (!process.shows_captures) {
      std::erase_if(calls, [&](uint32_t call) { return report_.calls.start_ns(call) < process.last_graph_made_ns; });
    }
    const auto is_copy = [this](uint32_t call) { return roles_[report_.calls.site_index(call)] == CallRole::copy; };
    const auto copies = static_cast<size_t>(std::ranges::count_if(calls, is_copy));
    if (copies < kLeastLostCopies || copies * kLaunchesPerCutLaunch <= copies + process.copies_with_work ||
        !report_.recordings[RecordingId(static_cast<size_t>(&process - processes_.data()))].coverage.copies) {
      std::erase_if(calls, is_copy);
    }
    const bool cut = calls.size() * kLaunchesPerCutLaunch <= calls.size() + process.with_work &&
                     std::ranges::all_of(calls, [this](uint32_t call) { return is_at_edge(call); });
    for (const uint32_t call : calls) (cut ? found_.cut_launches : found_.lost_launches).push_back(call);
  }

  const Report& report_;
  const Attribution& attribution_;
  const std::vector<bool> matchable_;  // by recording, like processes_
  std::vector<CallRole> roles_;        // by site
  std::optional<Windows> windows_;
  std::vector<Process> processes_;
  Unmatched found_;
};

}  // namespace

bool Unmatched::find_in_backlog(WorkRef work) const { return std::ranges::binary_search(backlog, work, in_order); }

Unmatched find_unmatched(const Report& report, const Attribution& attribution) {
  return Matcher(report, attribution).run();
}

std::vector<bool> matchable_recordings(const Report& report) {
  std::vector<bool> matchable;
  for (const Recording& recording : report.recordings) {
    const Coverage& has = recording.coverage;
    matchable.push_back(recording.ended && has.timeline && has.calls && has.kernels);
  }
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.code == kMixedProcessesCode && diagnostic.recording.valid())
      matchable[diagnostic.recording.index] = false;
  }
  return matchable;
}

}  // namespace kerf
