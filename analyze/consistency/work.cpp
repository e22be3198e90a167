#include "analyze/consistency/work.h"

#include <algorithm>

#include "analyze/join/call_kind.h"
#include "support/document/document.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

// Lost launches are slight if, as the longest kernel each, they would still be under this share of kernel time.
constexpr double kSlightShare = 0.005;
// With more than one launch in this many at an edge, the totals of the whole run say little.
constexpr uint64_t kLaunchesPerHarmlessCut = 10;
constexpr size_t kNameWidth = 80;

// The events that one doubt is about.
class Affected {
 public:
  explicit Affected(const RangeTable& ranges) : ranges_(ranges) {}

  void add(RecordingId recording, RangeId row = {}) {
    recording_ = count_++ == 0 || recording_ == recording ? recording : RecordingId();
    while (row.valid() && rows_.insert(row).second) row = ranges_.rows[row].parent;
  }
  uint64_t count() const { return count_; }

  Doubt doubt(Severity severity, const char* code, std::string reason, std::string_view consequence) const {
    Doubt made{{severity, code, reason + std::string(consequence), count_, recording_}, std::move(reason)};
    for (const RangeId row : rows_) made.range_paths.insert(ranges_.path(row));
    return made;
  }

 private:
  const RangeTable& ranges_;
  uint64_t count_ = 0;
  RecordingId recording_;   // none if there are several
  std::set<RangeId> rows_;  // with those around them
};

class WorkChecks {
 public:
  WorkChecks(const Report& report, const Attribution& attribution, const RangeTable& ranges, const KeptEvents& kept)
      : report_(report), attribution_(attribution), ranges_(ranges), kept_(kept) {}

  std::vector<Doubt> run(const ImpossibleTimes& impossible, const KernelTable& kernels) {
    check_lost_launches(kernels);
    check_impossible(impossible.work);
    if (impossible.skew_ns > 0) {
      const std::string reason = "the GPU's clock is off from the host's by at least " +
                                 format_duration(static_cast<double>(impossible.skew_ns));
      doubts_.push_back({{Severity::warning, std::string(kClockSkewCode),
                          reason + ". Durations hold, but not step times or what the host did in a gap"},
                         reason,
                         Doubt::step_time});
    }
    const Unmatched& unmatched = attribution_.unmatched;
    if (const Affected work = of_work(unmatched.work_without_launch); work.count() > 0) {
      doubts_.push_back(work.doubt(Severity::warning, "work-without-launch", "some GPU work has no launch call",
                                   ", so it counts in no range or step. The calls were lost, or the profiler does not "
                                   "record their kind, as PyTorch before 2.1 does not for Triton's kernels"));
      doubts_.back().figures = Doubt::range_work | Doubt::step_time;
    }
    if (const Affected work = of_work(unmatched.backlog); work.count() > 0) {
      doubts_.push_back(work.doubt(Severity::note, "launched-before-trace",
                                   "some kernels or copies were launched before the trace began",
                                   ", so they count in no range or step, and a comparison leaves them out"));
      doubts_.back().at_edge = true;
    }
    if (const Affected calls = of_calls(unmatched.cut_launches); calls.count() > 0) {
      doubts_.push_back(calls.doubt(Severity::note, "launched-at-edge",
                                    "some launches came too near an edge of the recording for their work to be in it",
                                    ". A step that holds one is left out"));
      doubts_.back().at_edge = true;
      if (calls.count() * kLaunchesPerHarmlessCut >
          calls.count() + static_cast<uint64_t>(std::ranges::count(attribution_.launches, true))) {
        doubts_.back().figures = Doubt::run_totals | Doubt::kernel_totals;
        doubts_.back().diagnostic.severity = Severity::warning;
      }
    }
    return std::move(doubts_);
  }

 private:
  template <class Refs>
  Affected of_work(const Refs& refs) const {
    Affected affected(ranges_);
    for (const WorkRef ref : refs) {
      const Work work = work_at(report_, ref);
      if (kept_.work(work))
        affected.add(report_.streams[work.stream].recording, ranges_.row_of(report_, attribution_, ref));
    }
    return affected;
  }

  Affected of_calls(const LargeVector<uint32_t>& calls) const {
    Affected affected(ranges_);
    for (const uint32_t call : calls) {
      if (kept_.call(call))
        affected.add(report_.recording_of(report_.calls.site(call)), ranges_.row_of_call(attribution_, call));
    }
    return affected;
  }

  void check_lost_launches(const KernelTable& kernels) {
    const LargeVector<uint32_t>& lost = attribution_.unmatched.lost_launches;
    const Affected affected = of_calls(lost);
    if (affected.count() == 0) return;
    std::vector<CallRole> roles;
    for (const CallSite& site : report_.calls.sites) roles.push_back(call_role(report_.strings[site.name]));
    const auto role = [&](uint32_t call) { return roles[report_.calls.site_index(call)]; };
    const auto lost_of = [&](CallRole wanted) {
      return static_cast<uint64_t>(
          std::ranges::count_if(lost, [&](uint32_t call) { return role(call) == wanted && kept_.call(call); }));
    };
    const uint64_t graphs = lost_of(CallRole::graph_launch);
    const uint64_t copies = lost_of(CallRole::copy);
    const bool only_graphs = graphs == affected.count();
    const bool only_copies = copies == affected.count();
    uint64_t all = affected.count();
    for (uint32_t call = 0; call < report_.calls.size(); ++call) {
      const bool alike = role(call) == CallRole::copy ? copies > 0
                         : only_graphs                ? role(call) == CallRole::graph_launch
                                                      : !only_copies && is_launch(role(call));
      all += alike && attribution_.launches[call] && kept_.call(call);
    }
    const char* things = only_graphs   ? "graph launches"
                         : only_copies ? "copy calls"
                         : copies > 0  ? "launches and copy calls"
                                       : "launches";
    Doubt doubt = affected.doubt(
        Severity::loss, "missing-gpu-work",
        formatted("{} of {} {} {} no {}", format_count(affected.count()), format_count(all), things,
                  affected.count() == 1 ? "has" : "have", copies > 0 ? "GPU work" : "kernels"),
        ", so GPU time is too low and idle time too high. The profiler lost them or could not trace them: record fewer "
        "steps, and run no other profiler beside it");
    doubt.figures = Doubt::run_totals | Doubt::step_time;
    if (!only_copies) doubt.figures |= Doubt::kernel_totals;
    // A graph's kernels would also be in the ranges of its capture.
    (graphs > 0 && !ranges_.graph_rows.empty() ? doubt.figures : doubt.named_figures) |= Doubt::range_work;
    const double kept_share = static_cast<double>(all) / static_cast<double>(std::max<uint64_t>(all, kernels.launches));
    doubt.slight = graphs + copies == 0 &&
                   static_cast<double>(affected.count()) * static_cast<double>(attribution_.longest_work_ns) <
                       kSlightShare * kept_share * static_cast<double>(kernels.added_ns());
    doubts_.push_back(std::move(doubt));
  }

  void check_impossible(const std::vector<WorkRef>& impossible) {
    std::vector<WorkRef> kept;
    std::ranges::copy_if(impossible, std::back_inserter(kept),
                         [this](WorkRef work) { return kept_.work(work_at(report_, work)); });
    if (kept.empty()) return;
    Doubt doubt =
        of_work(kept).doubt(Severity::warning, "impossible-duration", "some GPU work has times that cannot be true",
                            formatted(", such as {} with {}. Totals that hold them are wrong: record it again",
                                      fit_name(work_name(report_, kept[0]), kNameWidth),
                                      format_duration(static_cast<double>(work_at(report_, kept[0]).duration_ns()))));
    doubt.figures = Doubt::run_totals | Doubt::step_time;
    // Kernels that seem to start early behind one of them are charged too little.
    const unsigned of_each = Doubt::kernel_totals | Doubt::kernel_statistics | Doubt::range_work;
    (attribution_.early_ns_of_kernel.empty() ? doubt.named_figures : doubt.figures) |= of_each;
    for (const WorkRef work : kept) doubt.kernels.insert(work_name(report_, work));
    doubts_.push_back(std::move(doubt));
  }

  const Report& report_;
  const Attribution& attribution_;
  const RangeTable& ranges_;
  const KeptEvents& kept_;
  std::vector<Doubt> doubts_;
};

}  // namespace

std::vector<Doubt> check_work(const Report& report, const Attribution& attribution, const ImpossibleTimes& impossible,
                              const KernelTable& kernels, const RangeTable& ranges, const KeptEvents& kept) {
  return WorkChecks(report, attribution, ranges, kept).run(impossible, kernels);
}

std::vector<Doubt> check_steps(const std::vector<Steps>& processes) {
  uint64_t count = 0;
  uint64_t all = 0;
  for (const Steps& process : processes) {
    count += process.unrecorded_count;
    all += process.unrecorded_count + process.steps.size();
  }
  if (count == 0) return {};
  const std::string reason = formatted("{} of {} steps {} the usual operators but no GPU work", format_count(count),
                                       format_count(all), count == 1 ? "has" : "have");
  return {{{Severity::loss, "missing-gpu-work",
            reason + ", so GPU time is too low. The profiler stopped recording CUDA: record fewer steps", count},
           reason,
           Doubt::run_totals | Doubt::kernel_totals | Doubt::range_work}};
}

}  // namespace kerf
