// One rank keeps reaching collectives last: see analyze/ranks/collectives.h.
#include <algorithm>

#include "analyze/rules/run/run_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Shares of a rank's time that waiting for the slow one must take.
constexpr double kWaitingNoteShare = 0.02;
constexpr double kWaitingWarningShare = 0.05;
constexpr double kLeastShareOfWaiting = 0.3;  // with less, several ranks take turns to be last

// A sentence on whether the rank's GPU or its host made it late.
std::string what_took_longer(const RunFacts& facts, const RankTimes& slow, double excess_ns) {
  const Report& report = facts.report;
  const auto others = static_cast<double>(facts.timeline.collectives.ranks.size() - 1);
  std::vector<double> longer_ns(facts.details.size() + 1);  // the last is for copies
  for_each_work(report, kAllTime, [&](const Work& work) {
    const Stream& stream = report.streams[work.stream];
    if (!facts.phases.is_steady(stream.recording, work.start_ns)) return;
    const KernelId kernel = kernel_of(work, facts.summary.kernels);
    if (kernel.valid() && facts.details[kernel.index].kind.category == KernelCategory::communication) return;
    const auto duration_ns = static_cast<double>(work.duration_ns());
    longer_ns[kernel.valid() ? kernel.index : facts.details.size()] +=
        stream.recording == slow.process && stream.device == slow.device ? duration_ns : -duration_ns / others;
  });
  double all_ns = 0;
  for (const double one_ns : longer_ns) all_ns += one_ns;
  if (2 * all_ns < excess_ns) return "Its GPU had no more work than the others', so its host launches later.";
  const auto most = static_cast<size_t>(std::ranges::max_element(longer_ns) - longer_ns.begin());
  return formatted("Its GPU worked {} longer than the average other rank's, {} of that in {}.", format_duration(all_ns),
                   format_duration(std::min(all_ns, longer_ns[most])),
                   most < facts.details.size() ? facts.details[most].kind.label : "copies");
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  const Collectives& job = facts.timeline.collectives;
  if (facts.working_processes == 0 || job.ranks.size() < 2) return;
  const auto caused_ns = [](const RankTimes& rank) {
    // Where the late start is most of it, the rest is within the error of measuring that.
    const double rest_ns = rank.caused_wait_ns - static_cast<double>(rank.late_start_ns);
    return 2 * rest_ns > rank.caused_wait_ns ? rest_ns : 0.0;
  };
  const RankTimes& slow = *std::ranges::max_element(job.ranks, {}, caused_ns);
  const auto ranks = static_cast<double>(job.ranks.size());
  double own_ns = 0;
  double all_ns = 0;
  double run_ns = 0;
  for (const RankTimes& rank : job.ranks) {
    own_ns += caused_ns(rank);
    all_ns += rank.caused_wait_ns;
    run_ns += static_cast<double>(facts.processes[rank.process.index].steady_ns) / ranks;
  }
  // Jitter makes every rank last now and then; only what this one causes beyond the others' share can be won.
  const double excess_ns = caused_ns(slow) - (own_ns - caused_ns(slow)) / (ranks - 1);
  if (excess_ns < static_cast<double>(kLeastSavingNs) || excess_ns < kWaitingNoteShare * run_ns ||
      excess_ns < kLeastShareOfWaiting * all_ns) {
    return;
  }

  const Recording& recording = facts.report.recordings[slow.process];
  const bool by_device = facts.working_processes < job.ranks.size() && slow.device.valid();
  const std::string name = by_device ? device_labels(facts.summary)[slow.device.index] : process_label(recording);
  Finding finding = {.severity = excess_ns >= kWaitingWarningShare * run_ns ? Severity::warning : Severity::note};
  finding.device = slow.device;
  finding.when = slow.longest_caused_wait;
  finding.estimated_saving_ns = static_cast<int64_t>(std::min(excess_ns, run_ns));
  finding.message = formatted(
      "The other ranks wait for {}. It arrived last at {} of {}, which cost the average other rank {}: {} of its time, "
      "and {} of all waiting in collectives. {}",
      name, format_count(slow.times_last), format_counted(slow.collectives, "collective", "collectives"),
      format_duration(caused_ns(slow)), format_percent(caused_ns(slow) / run_ns),
      format_percent(caused_ns(slow) / all_ns), what_took_longer(facts, slow, excess_ns));
  finding.remedy = formatted(
      "Compare {} with another rank. More GPU work means more or longer inputs, or a throttled GPU. A later host means "
      "slower loading, logging, checkpoints or a busy CPU.",
      name);
  finding.evidence = {{"wait_ns", caused_ns(slow)},
                      {"times_last", static_cast<double>(slow.times_last)},
                      {"collectives", static_cast<double>(slow.collectives)}};
  if (recording.rank) finding.evidence.push_back({"rank", static_cast<double>(*recording.rank)});
  findings.push_back({{}, std::move(finding)});
}

}  // namespace

const RunRule kRankImbalance = {"rank-imbalance", RunRule::all_work | RunRule::collectives | RunRule::ranks, find};

}  // namespace kerf
