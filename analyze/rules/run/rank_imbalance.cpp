// One rank keeps reaching collectives last. A collective ends on all ranks together, so the rank on which its kernel
// is shortest came last, and the others waited for the difference. That needs no common clock.
#include <algorithm>
#include <map>
#include <numeric>

#include "analyze/rules/run/run_rule.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Shares of a rank's time that waiting for the slow one must take.
constexpr double kWaitingNoteShare = 0.02;
constexpr double kWaitingWarningShare = 0.05;
constexpr double kLeastShareOfWaiting = 0.3;  // with less, several ranks take turns to be last

// The launches of one communication kernel on each rank, in order.
using Launches = std::vector<std::vector<uint32_t>>;

struct Ranks {
  std::vector<Stream> ranks;  // a process and a device
  std::map<KernelId, Launches> kernels;
};

Ranks collect(const RunFacts& facts) {
  const Report& report = facts.report;
  const std::vector<bool> communicates = communication_sites(report);
  Ranks result;
  if (std::ranges::count(communicates, true) == 0) return result;
  std::map<std::pair<RecordingId, DeviceId>, size_t> rank_of;
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    if (!communicates[report.kernels.site_index(i)]) continue;
    const Stream& stream = report.streams[report.kernels.site(i).stream];
    const auto [rank, added] = rank_of.try_emplace({stream.recording, stream.device}, result.ranks.size());
    if (added) result.ranks.push_back(stream);
    Launches& launches = result.kernels[facts.summary.kernels.row_of(report.kernels[i].site)];
    launches.resize(result.ranks.size());
    launches[rank->second].push_back(i);
  }
  return result;
}

struct Lateness {
  double wait_ns = 0;  // of the other ranks, on average
  uint64_t times_last = 0;
  TimeSpan longest_wait;
};

// Returns how many collectives could be compared.
uint64_t add_lateness(const RunFacts& facts, const Ranks& job, const Launches& launches,
                      std::vector<Lateness>& by_rank) {
  const EventTable<KernelSite>& kernels = facts.report.kernels;
  const size_t ranks = job.ranks.size();
  // With unequal counts there is no telling which launches belong together.
  if (launches.size() != ranks || std::any_of(launches.begin(), launches.end(),
                                              [&](const auto& own) { return own.size() != launches[0].size(); })) {
    return 0;
  }
  uint64_t compared = 0;
  for (size_t turn = 0; turn < launches[0].size(); ++turn) {
    size_t last = 0;
    size_t first = 0;
    double total_ns = 0;
    bool usable = true;
    const auto duration_ns = [&](size_t rank) { return kernels.duration_ns(launches[rank][turn]); };
    for (size_t rank = 0; rank < ranks; ++rank) {
      const uint32_t launch = launches[rank][turn];
      usable = usable && kernels.site(launch).timing == Timing::measured &&
               facts.phases.at(job.ranks[rank].recording, kernels.start_ns(launch)) == Phase::steady;
      total_ns += static_cast<double>(duration_ns(rank));
      if (duration_ns(rank) < duration_ns(last)) last = rank;
      if (duration_ns(rank) > duration_ns(first)) first = rank;
    }
    if (!usable) continue;
    ++compared;
    Lateness& lateness = by_rank[last];
    ++lateness.times_last;
    lateness.wait_ns += (total_ns - static_cast<double>(ranks) * static_cast<double>(duration_ns(last))) /
                        static_cast<double>(ranks - 1);
    if (duration_ns(first) > lateness.longest_wait.duration_ns()) {
      lateness.longest_wait = {kernels.start_ns(launches[first][turn]), kernels.end_ns(launches[first][turn])};
    }
  }
  return compared;
}

void find(const RunFacts& facts, std::vector<ProcessFinding>& findings) {
  if (facts.working_processes == 0) return;
  const Ranks job = collect(facts);
  if (job.ranks.size() < 2) return;
  std::vector<Lateness> by_rank(job.ranks.size());
  uint64_t compared = 0;
  for (const auto& [kernel, launches] : job.kernels) compared += add_lateness(facts, job, launches, by_rank);

  const auto worst = std::max_element(by_rank.begin(), by_rank.end(),
                                      [](const Lateness& a, const Lateness& b) { return a.wait_ns < b.wait_ns; });
  const double all_ns = std::accumulate(by_rank.begin(), by_rank.end(), 0.0,
                                        [](double sum, const Lateness& b) { return sum + b.wait_ns; });
  const auto ranks = static_cast<double>(job.ranks.size());
  double run_ns = 0;
  for (const Stream& rank : job.ranks)
    run_ns += static_cast<double>(facts.processes[rank.recording.index].steady_ns) / ranks;
  // Jitter makes every rank last now and then; only what this one causes beyond the others' share can be won.
  const double excess_ns = worst->wait_ns - (all_ns - worst->wait_ns) / (ranks - 1);
  if (excess_ns < static_cast<double>(kLeastSavingNs) || excess_ns < kWaitingNoteShare * run_ns ||
      excess_ns < kLeastShareOfWaiting * all_ns)
    return;

  const Stream& slow = job.ranks[static_cast<size_t>(worst - by_rank.begin())];
  const Recording& recording = facts.report.recordings[slow.recording];
  const bool by_device = facts.working_processes < job.ranks.size() && slow.device.valid();
  const std::string name = by_device ? device_labels(facts.summary)[slow.device.index] : process_label(recording);
  Finding finding = {.severity = excess_ns >= kWaitingWarningShare * run_ns ? Severity::warning : Severity::note};
  finding.device = slow.device;
  finding.when = worst->longest_wait;
  finding.estimated_saving_ns = static_cast<int64_t>(std::min(excess_ns, run_ns));
  finding.message = formatted(
      "The other ranks wait for {}. It came last to {} of {}, which cost the average other rank {}: {} of its time, "
      "and {} of all waiting in collectives.",
      name, format_count(worst->times_last), format_counted(compared, "collective", "collectives"),
      format_duration(worst->wait_ns), format_percent(worst->wait_ns / run_ns),
      format_percent(worst->wait_ns / all_ns));
  finding.remedy = formatted(
      "Look at what {} does before its collectives, beside another rank: more or longer inputs, slower loading, "
      "logging "
      "or checkpoints, a busy CPU, or a throttled GPU.",
      name);
  finding.evidence = {{"wait_ns", worst->wait_ns},
                      {"times_last", static_cast<double>(worst->times_last)},
                      {"collectives", static_cast<double>(compared)}};
  if (recording.rank) finding.evidence.push_back({"rank", static_cast<double>(*recording.rank)});
  findings.push_back({{}, std::move(finding)});
}

}  // namespace

const RunRule kRankImbalance = {"rank-imbalance", RunRule::all_work | RunRule::collectives | RunRule::ranks, find};

}  // namespace kerf
