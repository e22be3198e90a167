// Kernels are so short that the GPU finishes each before the host has launched the next.
#include <algorithm>

#include "analyze/rules/run/range_costs.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr int64_t kGraphGapNs = 1000;            // what stays between two kernels of a CUDA graph
constexpr int64_t kLongestQueuedGapNs = 10'000;  // a queued kernel that waits longer waits for something else
constexpr uint64_t kLeastGaps = 50;              // fewer launches are not worth a graph
constexpr double kLeastShare = 0.05;             // of the run
// Every program has gaps between launches, so they must be much of the time outside long gaps, or of their range.
constexpr double kNoteShareOfActive = 0.1;
constexpr double kWarningShareOfRange = 0.5;

// Tells which gaps a synchronization, allocation or copy accounts for. Gaps must be asked about in order.
class BlockingCallEnds {
 public:
  BlockingCallEnds(const Report& report, const ProcessFacts& process) {
    for (const BlockingCall& call : process.blocking) ends_ns_.push_back(report.calls.end_ns(call.position));
    std::sort(ends_ns_.begin(), ends_ns_.end());
  }

  bool any_in(TimeSpan gap) {
    while (next_ < ends_ns_.size() && ends_ns_[next_] < gap.start_ns) ++next_;
    return next_ < ends_ns_.size() && ends_ns_[next_] <= gap.end_ns;
  }

 private:
  LargeVector<int64_t> ends_ns_;
  size_t next_ = 0;
};

void add_gaps(const RunFacts& facts, RangeCosts& costs) {
  const Report& report = facts.report;
  std::vector<GapFinder> finders = facts.gap_finders();
  std::vector<BlockingCallEnds> call_ends;
  call_ends.reserve(facts.processes.size());
  for (const ProcessFacts& process : facts.processes) call_ends.emplace_back(report, process);
  for_each_work(report, kAllTime, [&](const Work& work) {
    const RecordingId recording = report.streams[work.stream].recording;
    const Position call = facts.attribution.call_of(work.ref);
    const std::optional<Gap> gap = finders[recording.index].add(work, call);
    if (!gap || !call || !work.is_kernel() || report.kernels.site(work.ref.index).graph != 0) return;
    const int64_t gap_ns = facts.trusted_ns(*gap, call);
    if (gap_ns == 0 || gap_ns >= kLongGapNs || facts.phases.at(recording, work.start_ns) != Phase::steady) return;
    if (call_ends[recording.index].any_in(gap->span)) return;
    if (report.calls.end_ns(*call) <= gap->span.start_ns && gap_ns > kLongestQueuedGapNs) return;
    // Not every source marks a graph's kernels.
    if (call == gap->previous_call) return;
    costs.add(
        facts.processes[recording.index], facts.timeline.ranges.row_of_call(facts.attribution, *call),
        {1, gap_ns, std::max<int64_t>(0, gap_ns - kGraphGapNs), static_cast<double>(work.duration_ns()), gap->span});
  });
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  if (facts.working_processes == 0) return;
  RangeCosts costs(facts);
  add_gaps(facts, costs);
  const auto grade = [&](const LocatedCost& located) -> std::optional<Severity> {
    const Cost& cost = located.cost;
    if (cost.count < kLeastGaps || cost.saving_ns < kLeastSavingNs || cost.share < kLeastShare) return std::nullopt;
    const double of_active =
        fraction(cost.saving_ns, located.process->steady_ns - located.process->steady_long_gaps_ns);
    if (of_active >= kDominantShare || share_of_range(facts, located) >= kWarningShareOfRange) return Severity::warning;
    return of_active >= kNoteShareOfActive ? std::optional(Severity::note) : std::nullopt;
  };
  for (const LocatedCost& located : costs.by_process(grade)) {
    const Cost& cost = located.cost;
    const auto count = static_cast<double>(cost.count);
    const double idle_share = fraction(cost.time_ns, located.process->steady_ns);
    Finding& finding = findings.emplace_back(make_finding(facts, located)).finding;
    finding.message = formatted(
        "The GPU waited for the next launch {} times, for {} in all, which is {} of {}. Those kernels run for {} on "
        "average, after a gap of {}.",
        format_count(cost.count), time_text(cost.time_ns), format_percent(idle_share),
        run_name(facts, *located.process), format_duration(cost.amount / count),
        format_duration(static_cast<double>(cost.time_ns) / count));
    if (!facts.timeline.ranges.operators.empty()) {
      finding.message += " Recording operators slows the host, so the gaps are shorter without the profiler.";
    }
    finding.remedy =
        "Launch less often: replay the sequence as a CUDA graph, fuse small kernels, or give each more work. In "
        "PyTorch, try torch.compile(mode=\"reduce-overhead\") or a larger batch.";
    finding.evidence = {{"gaps", count},
                        {"idle_ns", static_cast<double>(cost.time_ns)},
                        {"idle_share", idle_share},
                        {"mean_kernel_ns", cost.amount / count}};
  }
}

}  // namespace

const RunRule kLaunchBound = {"launch-bound", RunRule::calls, find};

}  // namespace kerf
