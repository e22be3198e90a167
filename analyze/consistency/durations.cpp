#include "analyze/consistency/durations.h"

#include <algorithm>
#include <set>

#include "analyze/join/call_kind.h"

namespace kerf {
namespace {

constexpr int64_t kUsualSkewNs = 1'000'000;
constexpr int64_t kMostSkewNs = 1'000'000'000;
// Work that is shorter than this is not held against waits or the recording's length.
constexpr int64_t kLongWorkNs = 10'000'000;
// A kernel may let the next one start early, and that need not wait for it.
constexpr uint32_t kLeastOvertakers = 2;
constexpr int64_t kLeastOvertakingNs = 100'000;
// Without a stated length, a recording is taken to last at most a second, or this many times as long as its calls.
constexpr int64_t kUnstatedLengthNs = 1'000'000'000;
constexpr int64_t kUnstatedLengthFactor = 100;
constexpr double kMostBytesPerNs = 100'000;  // over ten times the fastest memory of 2026
constexpr int64_t kCoarsestTickNs = 1000;
constexpr int64_t kOlderGpusTickNs = 1024;
// No GPU starts and ends this many blocks within one tick.
constexpr uint64_t kBlocksPerTick = 1024;

class Checker {
 public:
  Checker(const Report& report, const Attribution& attribution)
      : report_(report),
        attribution_(attribution),
        matchable_(matchable_recordings(report)),
        streams_(report.streams.size()),
        processes_(report.recordings.size()) {
    for (const CallSite& site : report.calls.sites) roles_.push_back(call_role(report.strings[site.name]));
    for (const Stream& stream : report.streams)
      streams_[report.streams.id_of(stream).index].recording = stream.recording;
  }

  ImpossibleTimes run() {
    for_each_work(report_, kAllTime, [this](const Work& work) {
      if (work.timing == Timing::measured) check(work);
    });
    for (const WorkRef work : before_launch_) {
      const int64_t lead_ns = report_.calls.start_ns(*attribution_.call_of(work)) - work_at(report_, work).start_ns;
      if (lead_ns > 2 * process_of(work).skew_ns + kUsualSkewNs) found_.push_back(work);
    }
    check_against_calls();
    for (const WorkRef kernel : instant_) {
      const Process& process = process_of(kernel);
      if (process.fine_clock || process.mostly_instant() ||
          report_.kernels.site(kernel.index).grid.count() >= kBlocksPerTick)
        found_.push_back(kernel);
    }
    const auto key = [this](WorkRef work) {
      return std::tuple(work_at(report_, work).start_ns, work.kind, work.index);
    };
    std::ranges::sort(found_, {}, key);
    found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
    int64_t skew_ns = 0;
    for (const Process& process : processes_) skew_ns = std::max(skew_ns, process.skew_ns);
    return {std::move(found_), skew_ns > kUsualSkewNs ? skew_ns : 0};
  }

 private:
  struct StreamState {
    RecordingId recording;
    WorkRef longest;  // the work that ends last so far
    int64_t until_ns = INT64_MIN;
    int64_t start_ns = 0;
    uint32_t overtakers = 0;
  };
  struct Process {
    uint64_t kernels = 0;
    uint64_t instant_kernels = 0;
    int64_t skew_ns = 0;  // the most by which work ends before its launch starts, or starts after a wait for it
    bool fine_clock = false;
    std::optional<WorkRef> last;  // to start
    bool mostly_instant() const { return instant_kernels > kernels / 2 && instant_kernels > 1; }
  };

  Process& process_of(WorkRef work) {
    return processes_[streams_[work_at(report_, work).stream.index].recording.index];
  }

  void check(const Work& work) {
    StreamState& stream = streams_[work.stream.index];
    Process& process = processes_[stream.recording.index];
    process.kernels += work.is_kernel();
    process.last = work.ref;
    if (work.is_kernel() && work.duration_ns() == 0) {
      ++process.instant_kernels;
      instant_.push_back(work.ref);
    }
    process.fine_clock =
        process.fine_clock || (work.duration_ns() % kCoarsestTickNs != 0 && work.duration_ns() % kOlderGpusTickNs != 0);
    if (work.ref.kind == WorkKind::copy) check_copy(work.ref);
    if (work.duration_ns() > kLongWorkNs) long_work_.push_back(work.ref);
    if (!is_done_by_host(work.ref)) check_order(work, stream);
    const Position call = attribution_.call_of(work.ref);
    if (call && report_.calls.start_ns(*call) - work.start_ns > kUsualSkewNs) check_lead(work.ref, *call);
  }

  void check_order(const Work& work, StreamState& stream) {
    if (work.end_ns >= stream.until_ns) {
      if (work.end_ns == stream.until_ns && work.start_ns == stream.start_ns) check_repeat(work.ref, stream.longest);
      stream = {stream.recording, work.ref, work.end_ns, work.start_ns};
    } else if (stream.overtakers > 0 || stream.until_ns - work.end_ns > kLeastOvertakingNs) {
      overtake(work.ref, stream);
    }
  }

  // Such a copy is timed from its call on, so it holds the wait for the work ahead of it.
  bool is_done_by_host(WorkRef work) const {
    return work.kind == WorkKind::copy && report_.copies.site(work.index).direction == Direction::host_to_host;
  }

  [[gnu::noinline]] void check_copy(WorkRef copy) {
    const auto bytes = static_cast<double>(report_.copies.site(copy.index).bytes.value_or(0));
    if (bytes > kMostBytesPerNs * static_cast<double>(report_.copies.duration_ns(copy.index) + kCoarsestTickNs)) {
      found_.push_back(copy);
    }
  }

  [[gnu::noinline]] void check_repeat(WorkRef ref, WorkRef before) {
    const Work work = work_at(report_, ref);
    if (work.duration_ns() > 0 && ref.kind == before.kind && work.site == work_at(report_, before).site &&
        is_launched_alone(ref) && attribution_.call_of(ref) == attribution_.call_of(before)) {
      found_.push_back(ref);
    }
  }

  // A graph's branches run side by side, whichever stream they are said to be on.
  bool is_launched_alone(WorkRef work) const {
    const Position call = attribution_.call_of(work);
    return call && roles_[report_.calls.site_index(*call)] != CallRole::graph_launch;
  }

  [[gnu::noinline]] void overtake(WorkRef work, StreamState& stream) {
    if (matchable_[stream.recording.index] && is_launched_alone(stream.longest) && is_launched_alone(work) &&
        ++stream.overtakers == kLeastOvertakers) {
      found_.push_back(stream.longest);
    }
  }

  // Work that even ends before its launch shows how far the clocks are apart, and its duration may well be true.
  [[gnu::noinline]] void check_lead(WorkRef ref, uint32_t call) {
    const Work work = work_at(report_, ref);
    if (!matchable_[streams_[work.stream.index].recording.index]) return;
    const int64_t launch_ns = report_.calls.start_ns(call);
    if (launch_ns - work.start_ns > kMostSkewNs) {
      found_.push_back(ref);
    } else if (work.end_ns < launch_ns) {
      process_of(ref).skew_ns = std::max(process_of(ref).skew_ns, launch_ns - work.end_ns);
    } else {
      before_launch_.push_back(ref);
    }
  }

  void check_against_calls() {
    std::vector<std::vector<TimeSpan>> syncs(processes_.size());
    std::vector<std::optional<TimeSpan>> calls(processes_.size());
    for (const Event<CallSite> call : report_.calls) {
      const bool is_sync = roles_[call.site.index] == CallRole::device_sync;
      if (!is_sync && long_work_.empty()) continue;
      const size_t recording = report_.recording_of(report_.calls.site(call)).index;
      extend(calls[recording], {call.start_ns, call.end_ns()});
      if (is_sync) syncs[recording].push_back({call.start_ns, call.end_ns()});
    }
    // With several contexts, it is not known which one a wait was for.
    std::vector<std::set<std::pair<DeviceId, uint32_t>>> contexts(processes_.size());
    for (const Stream& stream : report_.streams)
      contexts[stream.recording.index].emplace(stream.device, stream.context);

    // The end of the first wait that came after the work's launch.
    const auto awaited_until = [&](WorkRef ref) -> std::optional<int64_t> {
      const size_t id = streams_[work_at(report_, ref).stream.index].recording.index;
      const Position call = attribution_.call_of(ref);
      if (!call || !matchable_[id] || contexts[id].size() != 1) return std::nullopt;
      const auto sync = std::ranges::lower_bound(syncs[id], report_.calls.end_ns(*call), {}, &TimeSpan::start_ns);
      return sync == syncs[id].end() ? std::nullopt : std::optional(sync->end_ns);
    };
    for (Process& process : processes_) {
      const std::optional<int64_t> until_ns = process.last ? awaited_until(*process.last) : std::nullopt;
      if (until_ns) process.skew_ns = std::max(process.skew_ns, work_at(report_, *process.last).start_ns - *until_ns);
    }
    for (const WorkRef ref : long_work_) {
      const Work work = work_at(report_, ref);
      const RecordingId id = streams_[work.stream.index].recording;
      const std::optional<int64_t> until_ns = awaited_until(ref);
      const bool outlasts_wait =
          until_ns && work.start_ns < *until_ns &&
          work.end_ns - *until_ns - processes_[id.index].skew_ns > std::max(kLongWorkNs, work.duration_ns() / 2);
      if (outlasts_wait || outlasts_recording(work, report_.recordings[id], calls[id.index])) found_.push_back(ref);
    }
  }

  static bool outlasts_recording(const Work& work, const Recording& recording, std::optional<TimeSpan> calls) {
    if (recording.start_ns && recording.end_ns) return work.duration_ns() / 2 > *recording.end_ns - *recording.start_ns;
    return calls && work.duration_ns() > kUnstatedLengthNs &&
           work.duration_ns() / kUnstatedLengthFactor > calls->duration_ns();
  }

  const Report& report_;
  const Attribution& attribution_;
  const std::vector<bool> matchable_;
  std::vector<CallRole> roles_;  // by site
  std::vector<StreamState> streams_;
  std::vector<Process> processes_;
  std::vector<WorkRef> before_launch_;
  std::vector<WorkRef> long_work_;
  std::vector<WorkRef> instant_;
  std::vector<WorkRef> found_;
};

}  // namespace

ImpossibleTimes find_impossible_work(const Report& report, const Attribution& attribution) {
  return Checker(report, attribution).run();
}

}  // namespace kerf
