// Long stretches in which the GPU has nothing to do.
#include <algorithm>
#include <map>

#include "analyze/rules/run/range_costs.h"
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

enum class Cause { host, queued, set_up, loading };

Cause cause_of(const IdleGap& gap) {
  if (gap.warm_up) return Cause::set_up;
  if (gap.queued) return Cause::queued;
  const bool loads = gap.overhead == OverheadKind::jit_compilation || gap.overhead == OverheadKind::lazy_loading ||
                     gap.overhead == OverheadKind::module_loading;
  return loads ? Cause::loading : Cause::host;
}

// The gaps in one range that have one cause.
struct Group {
  Cost cost;
  std::map<std::string, int64_t> activity_ns;
  SpanSet gaps;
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

// The rule for allocations has said more about those gaps.
bool is_explained(const IdleGap& gap, bool allocates_in_loop) {
  const CallKind kind = call_kind(gap.host_activity);
  return allocates_in_loop && (kind == CallKind::allocate || kind == CallKind::release);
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

std::string host_text(const Group& group, const std::string& range) {
  const auto most = std::ranges::max_element(group.activity_ns, {}, [](const auto& entry) { return entry.second; });
  if (most != group.activity_ns.end() && most->second >= group.cost.time_ns / 3) {
    return formatted("The host spent {} of that in {}.", time_text(most->second), most->first);
  }
  if (!range.empty()) return formatted("The host was in '{}', outside the recorded CUDA calls.", range);
  return "The host was outside the recorded CUDA calls; NVTX ranges around its work would say where.";
}

void describe(const RunFacts& facts, const Group& group, const LocatedCost& located, Cause cause, Finding& finding) {
  const Cost& cost = group.cost;
  finding.message = cost.count == 1
                        ? formatted("The GPU idled once for {}", time_text(cost.time_ns))
                        : formatted("The GPU idled {} times for up to {}, {} in all", format_count(cost.count),
                                    time_text(cost.when.duration_ns()), time_text(cost.time_ns));
  finding.message += formatted(", which is {} of {}. ", format_percent(cost.share),
                               cause == Cause::set_up ? "the run" : run_name(facts, *located.process));
  if (cause == Cause::queued) {
    finding.message +=
        "The next work had been launched, so it waited for an event, a host callback or another process.";
    finding.remedy = "Find what the stream waits for, and check that no other process shares the GPU.";
  } else if (cause == Cause::loading) {
    finding.message += host_text(group, finding.range);
    finding.remedy =
        "Load each module once, before the timed part, and build it for this GPU's architecture so that the driver "
        "need not compile it. CUDA_MODULE_LOADING=EAGER loads all kernels at start-up.";
  } else if (cause == Cause::host) {
    finding.message += host_text(group, finding.range);
    finding.remedy =
        "Do that host work ahead of time or on another thread, while the GPU is busy. For input data, prefetch: in "
        "PyTorch, raise the DataLoader's num_workers.";
  } else {
    finding.message += host_text(group, finding.range);
    finding.remedy =
        "This came before a kernel's first launch or after the last, so it looks like set-up or tear-down. It matters "
        "only if real runs are as short as this one.";
    finding.estimated_saving_ns.reset();
  }
  finding.evidence = {{"gaps", static_cast<double>(cost.count)},
                      {"idle_share", cost.share},
                      {"longest_gap_ns", static_cast<double>(cost.when.duration_ns())}};
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  std::vector<bool> allocates_in_loop(facts.processes.size());
  for (const ProcessFinding& earlier : findings) {
    if (earlier.finding.rule == kAllocationInLoop.id) allocates_in_loop[earlier.process.index] = true;
  }
  for (const ProcessFacts& process : facts.processes) {
    std::map<std::pair<RangeId, Cause>, Group> groups;
    for (const IdleGap& gap : process.long_gaps) {
      if (is_explained(gap, allocates_in_loop[process.recording.index])) continue;
      const Cause cause = cause_of(gap);
      Group& group = groups[{gap.range_row, cause}];
      const int64_t gap_ns = process.idle_ns(gap.span);
      group.cost.add({1, gap_ns, gap_ns, 0, gap.span, 0, gap_ns,
                      fraction(gap_ns, gap.warm_up ? process.whole_ns : process.steady_ns)});
      group.gaps.add(gap.span);
      if (!gap.host_activity.empty()) group.activity_ns[gap.host_activity] += gap.host_activity_ns;
    }
    std::vector<ProcessFinding> found;
    for (const auto& [key, group] : groups) {
      const std::optional<Severity> severity = grade(process, group.cost, key.second == Cause::set_up);
      if (!severity) continue;
      const LocatedCost located = {&process, key.first, group.cost, *severity};
      ProcessFinding& one = found.emplace_back(make_finding(facts, located));
      one.fix = close_gaps(facts.report, group.gaps);
      one.is_rare = true;
      describe(facts, group, located, key.second, one.finding);
    }
    std::stable_sort(found.begin(), found.end(),
                     [](const auto& a, const auto& b) { return ranks_before(a.finding, b.finding); });
    found.resize(std::min(found.size(), kMostPerProcess));
    findings.insert(findings.end(), found.begin(), found.end());
  }
}

}  // namespace

const RunRule kIdleGap = {"idle-gap", 0, find};

}  // namespace kerf
