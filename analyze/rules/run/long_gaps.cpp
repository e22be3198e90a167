#include "analyze/rules/run/long_gaps.h"

#include <algorithm>
#include <numeric>

#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

constexpr size_t kMostPerProcess = 3;
constexpr int64_t kLeastIdleToWarnNs = 5'000'000;  // less may be the operating system's doing
// Shares of the run. One long gap may be chance, so it needs twice as much or more.
constexpr double kRepeatedNoteShare = 0.05;
constexpr double kRepeatedWarningShare = 0.1;
constexpr double kSingleNoteShare = 0.1;

// A copy to the GPU of this size is a batch, and not a few indices.
constexpr uint64_t kLeastBatchBytes = 256 * 1024;
constexpr size_t kLeastBatches = 3;
// A gap this many times the usual wait for a batch holds other work, such as a checkpoint.
constexpr int64_t kPauseFactor = 5;
constexpr int64_t kLeastCompilationNs = 20'000'000;

bool is_drivers_loading(const IdleGap& gap) {
  return gap.overhead == OverheadKind::jit_compilation || gap.overhead == OverheadKind::lazy_loading ||
         gap.overhead == OverheadKind::module_loading;
}

// The host is in no CUDA call, and then copies a batch to the GPU.
bool ends_in_batch(const Report& report, const IdleGap& gap) {
  if (gap.next.kind != WorkKind::copy || gap.queued || gap.overhead || call_kind(gap.host_activity) != CallKind::other)
    return false;
  const CopySite& copy = report.copies.site(gap.next.index);
  return copy.direction == Direction::host_to_device && copy.bytes.value_or(0) >= kLeastBatchBytes;
}

// The longest gap before a batch that is taken for loading though nothing names a loader; 0 if none is.
int64_t longest_wait_for_batch_ns(const Report& report, const ProcessFacts& process) {
  std::vector<int64_t> waits_ns;
  for (const IdleGap& gap : process.long_gaps) {
    if (!gap.warm_up && ends_in_batch(report, gap)) waits_ns.push_back(gap.span.duration_ns());
  }
  if (waits_ns.size() < std::max(kLeastBatches, process.step_count / 2)) return 0;
  std::ranges::sort(waits_ns);
  const int64_t longest_ns = kPauseFactor * waits_ns[waits_ns.size() / 2];
  const auto pauses = std::ranges::upper_bound(waits_ns, longest_ns);
  const int64_t waited_ns = std::reduce(waits_ns.begin(), pauses);
  const int64_t paused_ns = std::reduce(pauses, waits_ns.end());
  // Any work between steps ends in the next batch's copy, so only long waits are taken for loading.
  return fraction(waited_ns, process.steady_ns - paused_ns) >= kDominantShare ? longest_ns : 0;
}

class Causes {
 public:
  Causes(const RunFacts& facts, const ProcessFacts& process)
      : facts_(facts), longest_wait_ns_(longest_wait_for_batch_ns(facts.report, process)) {}

  GapCause of(const IdleGap& gap) const {
    if (gap.warm_up) return GapCause::set_up;
    if (gap.queued) return GapCause::queued;
    if (is_drivers_loading(gap) || gap.host_work == HostWork::compiling || brings_new_code(gap))
      return GapCause::compiling;
    const bool input = gap.host_work != HostWork::unknown ||
                       (gap.span.duration_ns() <= longest_wait_ns_ && ends_in_batch(facts_.report, gap));
    return input ? GapCause::input : GapCause::host;
  }

 private:
  // It ends in the first launch of a kernel that a compiler generated.
  bool brings_new_code(const IdleGap& gap) const {
    if (gap.next.kind != WorkKind::kernel || gap.span.duration_ns() < kLeastCompilationNs) return false;
    const KernelTable& kernels = facts_.summary.kernels;
    const KernelId kernel = kernels.row_of(facts_.report.kernels[gap.next.index].site);
    if (!facts_.details[kernel.index].kind.has(KernelTrait::generated)) return false;
    uint32_t first = 0;
    while (kernels.row_of(facts_.report.kernels[first].site) != kernel) ++first;
    return first == gap.next.index;
  }

  const RunFacts& facts_;
  int64_t longest_wait_ns_;
};

// The host's work in the gaps goes, and queued work waits for nothing unrecorded.
Edit close_gaps(const Report& report, SpanSet gaps) {
  const auto any = [](const Task&) { return true; };
  return for_tasks(any, [&report, gaps = std::move(gaps)](const Task& task, TaskCost& cost) {
    if (task.kind == TaskKind::work) {
      cost.in_graph = gaps.overlaps({task.start_ns - 1, task.start_ns});
      return;
    }
    const int64_t arrived_ns = arrival_ns(report, task);
    if (cost.lead_ns > 0)
      cost.lead_ns -= std::min(cost.lead_ns, gaps.covered_ns({arrived_ns - task.lead_ns, arrived_ns}));
    cost.own_ns -= std::min(cost.own_ns, gaps.covered_ns({task.start_ns, task.end_ns}));
  });
}

// A rule for allocations has said more about the gap.
bool is_explained(const IdleGap& gap, RecordingId process, const std::vector<ProcessFinding>& findings) {
  const CallKind kind = call_kind(gap.host_activity);
  const std::string_view rule = kind == CallKind::allocate || kind == CallKind::release ? kAllocationInLoop.id
                                : allocates_from_pool(gap.host_activity)                ? kMemoryPoolRelease.id
                                                                                        : "";
  return !rule.empty() && std::ranges::any_of(findings, [&](const ProcessFinding& one) {
    return one.process == process && one.finding.rule == rule;
  });
}

std::optional<Severity> grade(const ProcessFacts& process, const Cost& cost, bool set_up) {
  if (set_up) return cost.share >= kDominantShare ? std::optional(Severity::note) : std::nullopt;
  // A third of the time must lie outside the longest gap, or this is one event rather than a habit.
  const bool repeats = cost.example_saving_ns / 2 < cost.saving_ns / 3;
  const bool limits =
      repeats ? cost.share >= kRepeatedWarningShare : fraction(cost.time_ns, process.whole_ns) >= kDominantShare;
  if (limits && cost.time_ns >= kLeastIdleToWarnNs) return Severity::warning;
  return cost.share >= (repeats ? kRepeatedNoteShare : kSingleNoteShare) ? std::optional(Severity::note) : std::nullopt;
}

void describe(const RunFacts& facts, const ProcessFacts& process, const GapGroup& group, Finding& finding) {
  const Cost& cost = group.cost;
  finding.message = cost.count == 1
                        ? formatted("The GPU idled once for {}", time_text(cost.time_ns))
                        : formatted("The GPU idled {} times for up to {}, {} in all", format_count(cost.count),
                                    time_text(cost.when.duration_ns()), time_text(cost.time_ns));
  finding.message += formatted(", which is {} of {}. ", format_percent(cost.share),
                               group.cause == GapCause::set_up ? "the run" : run_name(facts, process));
  finding.evidence = {{"gaps", static_cast<double>(cost.count)},
                      {"idle_share", cost.share},
                      {"longest_gap_ns", static_cast<double>(cost.when.duration_ns())}};
}

}  // namespace

HostWork GapGroup::host_work() const {
  return std::ranges::max_element(host_work_ns, {}, [](const auto& entry) { return entry.second; })->first;
}

std::string describe_host(const GapGroup& group, const std::string& range) {
  const auto most = std::ranges::max_element(group.activity_ns, {}, [](const auto& entry) { return entry.second; });
  if (most != group.activity_ns.end() && most->second >= group.cost.time_ns / 3) {
    return formatted("The host spent {} of that in {}.", time_text(most->second), most->first);
  }
  if (!range.empty()) return formatted("The host was in '{}', outside the recorded CUDA calls.", range);
  return formatted("The host was outside the recorded CUDA calls{}.",
                   group.has_line ? "" : "; NVTX ranges or stacks would say where");
}

void find_long_gaps(const RunFacts& facts, std::initializer_list<GapCause> wanted,
                    std::vector<ProcessFinding>& findings,
                    const std::function<void(const GapGroup&, Finding&)>& finish) {
  for (const ProcessFacts& process : facts.processes) {
    const Causes causes(facts, process);
    std::map<std::pair<RangeId, GapCause>, GapGroup> groups;
    for (const IdleGap& gap : process.long_gaps) {
      const GapCause cause = causes.of(gap);
      if (std::ranges::count(wanted, cause) == 0 || is_explained(gap, process.recording, findings)) continue;
      GapGroup& group = groups.try_emplace({gap.range_row, cause}, GapGroup{cause}).first->second;
      const int64_t gap_ns = process.idle_ns(gap.span);
      group.cost.add({1, gap_ns, gap_ns, 0, gap.span, 0, gap_ns,
                      fraction(gap_ns, gap.warm_up ? process.whole_ns : process.steady_ns)});
      group.gaps.add(gap.span);
      group.host_work_ns[gap.host_work] += gap_ns;
      group.has_line = group.has_line || gap.host_source;
      group.by_driver = group.by_driver || is_drivers_loading(gap);
      if (!gap.host_activity.empty()) group.activity_ns[gap.host_activity] += gap.host_activity_ns;
    }
    std::vector<ProcessFinding> found;
    for (const auto& [key, group] : groups) {
      const std::optional<Severity> severity = grade(process, group.cost, group.cause == GapCause::set_up);
      if (!severity) continue;
      ProcessFinding& one = found.emplace_back(make_finding(facts, {&process, key.first, group.cost, *severity}));
      one.fix = close_gaps(facts.report, group.gaps);
      one.is_rare = true;
      describe(facts, process, group, one.finding);
      finish(group, one.finding);
    }
    std::ranges::stable_sort(found, ranks_before, &ProcessFinding::finding);
    found.resize(std::min(found.size(), kMostPerProcess));
    findings.insert(findings.end(), found.begin(), found.end());
  }
}

}  // namespace kerf
