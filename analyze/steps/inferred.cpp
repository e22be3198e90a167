#include "analyze/steps/inferred.h"

#include <algorithm>
#include <set>

#include "analyze/join/range_names.h"
#include "analyze/steps/sequences.h"
#include "support/last_lookup.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr size_t kLaunchesPerSwitch = 4;    // threads that take turns more often than this run side by side
constexpr uint32_t kMostTunedSymbols = 64;  // a tuner times one operation, with its checks
constexpr uint32_t kMostTimedSymbols = 3;   // a cache flush, and the kernel with a helper
constexpr size_t kMostSteps = 1'000'000;    // of a kind, which bounds their memory
constexpr size_t kLeastTunedVariants = 2;
constexpr uint64_t kLeastRichPieces = 10;
// Shares of kernel time.
constexpr double kLargeLoop = 0.1;        // of all loops
constexpr double kSmallLoop = 0.02;       // of all loops, below which one is only extra work
constexpr double kShareAfterStart = 0.5;  // of all from the first step on
constexpr double kShareOfRun = 0.25;      // of all after tuning; asked only of steps of a few launches

struct Candidate {
  Loop loop;
  Iteration extent;
  double work_ns = 0;
  Position range;  // the innermost NVTX range that holds all of it, and runs once
  bool follows_tuning = false;
};

class ProcessLoops {
 public:
  ProcessLoops(const Report& report, const Attribution& attribution, const RangeTable& ranges,
               const EventRecords& records, const Sequence& sequence)
      : report_(report),
        attribution_(attribution),
        ranges_(ranges),
        records_(records),
        sequence_(sequence),
        symbols_(sequence.symbols) {}

  // In order of their starts.
  std::vector<Candidate> find(uint32_t token_count, bool in_one_range) const {
    std::vector<Candidate> loops;
    for (Loop& loop : find_loops(symbols_, token_count, [this](Iteration one) { return stands_alone(one); })) {
      if (is_fragment(loop[loop.size() / 2], loops)) continue;
      const Position range = common_range(loop);
      if (in_one_range && !range) continue;
      if (range)
        std::erase_if(loop, [&](Iteration one) { return !holds(range, one.first) && !holds(range, one.end - 1); });
      Candidate& candidate =
          loops.emplace_back(Candidate{.extent = {loop.front().first, loop.back().end}, .range = range});
      for (const Iteration iteration : loop) candidate.work_ns += work_ns(iteration);
      candidate.loop = std::move(loop);
    }
    std::ranges::sort(loops, {}, [](const Candidate& one) { return one.extent.first; });
    const uint32_t tuned_until = drop_tuning(loops);
    drop_set_up(loops);
    for (Candidate& one : loops) one.follows_tuning = tuned_until > 0 || sequence_.trials_ns > 0;
    return !loops.empty() && stand_for_run(loops, tuned_until) ? loops : std::vector<Candidate>();
  }

  int64_t first_call_ns(Iteration iteration) const { return report_.calls.start_ns(symbols_[iteration.first].call); }

  Step step_of(Iteration iteration) const {
    const uint32_t last = symbols_[iteration.end - 1].call;
    const int64_t start_ns = iteration.first > 0 ? std::min(report_.calls.end_ns(symbols_[iteration.first - 1].call),
                                                            report_.calls.start_ns(symbols_[iteration.first].call))
                                                 : report_.calls.start_ns(symbols_[0].call);
    const int64_t end_ns =
        iteration.end < symbols_.size()
            ? std::min(report_.calls.end_ns(last), report_.calls.start_ns(symbols_[iteration.end].call))
            : report_.calls.end_ns(last);
    return {.thread = report_.calls.site(last).thread, .host = {start_ns, end_ns}};
  }

 private:
  double work_ns(Iteration part) const {
    double sum_ns = 0;
    for (uint32_t i = part.first; i < part.end; ++i) sum_ns += symbols_[i].work_ns;
    return sum_ns;
  }

  // It takes input, has a part on another thread as a backward pass is, or is a benchmark's timed launch.
  bool stands_alone(Iteration iteration) const {
    if (iteration.size() <= kMostTimedSymbols && iteration.end < symbols_.size() &&
        records_.count(symbols_[iteration.first].call, symbols_[iteration.end].call) >= 2) {
      return true;
    }
    const ThreadId first = report_.calls.site(symbols_[iteration.first].call).thread;
    return std::any_of(&symbols_[iteration.first], &symbols_[iteration.end - 1] + 1, [&](const Symbol& symbol) {
      return symbol.token == kInputToken || report_.calls.site(symbol.call).thread != first;
    });
  }

  // The layers of a step that was too unlike the others to count as one.
  bool is_fragment(Iteration iteration, const std::vector<Candidate>& loops) const {
    if (stands_alone(iteration)) return false;
    return std::ranges::any_of(loops, [&](const Candidate& other) {
      const Iteration step = other.loop[other.loop.size() / 2];
      std::set<uint32_t> tokens;
      for (uint32_t i = step.first; i < step.end; ++i) tokens.insert(symbols_[i].token);
      uint32_t shared = 0;
      for (uint32_t i = iteration.first; i < iteration.end; ++i) {
        if (symbols_[i].token == kWaitToken) return false;
        shared += tokens.count(symbols_[i].token);
      }
      return step.size() >= kLeastRichPieces && 2 * iteration.size() < step.size() && 2 * shared >= iteration.size();
    });
  }

  bool holds(Position range, uint32_t symbol) const {
    const int64_t time_ns = report_.calls.start_ns(symbols_[symbol].call);
    return report_.ranges.start_ns(*range) <= time_ns && time_ns <= report_.ranges.end_ns(*range);
  }

  // The first and last iterations may have taken in a neighbour's alike launches.
  Position common_range(const Loop& loop) const {
    const uint32_t first = loop[1].first;
    Position range = attribution_.range_of_call[symbols_[first].call];
    const auto is_phase = [&](Position one) {
      const RangeId row = ranges_.row_at(one);
      return row.valid() && report_.ranges.site(*one).unclosed == 0 && ranges_.rows[row].instances <= processes_ &&
             holds(one, loop.end()[-2].end - 1);
    };
    while ((range = enclosing_nvtx_range(report_, attribution_, range)) && !is_phase(range))
      range = attribution_.parent_of_range[*range];
    return range;
  }

  // A tuner times short iterations with events, and keeps trying new code.
  bool is_tuning(const Candidate& candidate) const {
    if (candidate.loop.size() < 2 || candidate.loop[candidate.loop.size() / 2].size() > kMostTunedSymbols) return false;
    const uint32_t from = symbols_[candidate.loop[1].first].call;
    const uint32_t until = symbols_[candidate.extent.end - 1].call;
    const std::vector<uint32_t>& variants = sequence_.new_variants;
    if (std::ranges::upper_bound(variants, until) - std::ranges::lower_bound(variants, from) <
        static_cast<ptrdiff_t>(kLeastTunedVariants)) {
      return false;
    }
    return records_.count(from, until) >= candidate.loop.size();
  }

  // Returns where the tuning ends.
  uint32_t drop_tuning(std::vector<Candidate>& loops) const {
    uint32_t until = 0;
    for (const Candidate& one : loops) {
      const auto follows = [&one](const Candidate& other) {
        return other.work_ns > 0 && other.extent.first >= one.extent.end;
      };
      if (std::ranges::any_of(loops, follows) && is_tuning(one)) until = std::max(until, one.extent.end);
    }
    std::erase_if(loops, [until](const Candidate& one) { return one.extent.first < until; });
    const auto goes_on = [this](const Candidate& one) { return one.extent.end > sequence_.after_trials; };
    if (std::ranges::none_of(loops, goes_on)) return until;
    std::erase_if(loops, [&](const Candidate& one) { return !goes_on(one) && one.work_ns < sequence_.trials_ns; });
    return std::max(until, sequence_.after_trials);
  }

  void drop_set_up(std::vector<Candidate>& loops) const {
    if (loops.empty()) return;
    double all_ns = 0;
    for (const Candidate& one : loops) all_ns += one.work_ns;
    const auto large =
        std::ranges::find_if(loops, [all_ns](const Candidate& one) { return one.work_ns >= kLargeLoop * all_ns; });
    const Iteration steps = (large == loops.end() ? loops.front() : *large).extent;
    std::erase_if(loops, [&](const Candidate& one) {
      if (one.extent.first == steps.first) return false;
      const bool is_phase = one.range && !holds(one.range, steps.first + steps.size() / 2) &&
                            !names_set_up(ranges_.path(ranges_.row_at(one.range)));
      return !is_phase && (one.extent.end <= steps.first || one.work_ns < kSmallLoop * all_ns);
    });
  }

  bool stand_for_run(const std::vector<Candidate>& loops, uint32_t tuned_until) const {
    const auto size = static_cast<uint32_t>(symbols_.size());
    double in_loops_ns = 0;
    bool rich = false;
    for (const Candidate& one : loops) {
      in_loops_ns += one.work_ns;
      const Iteration usual = one.loop[one.loop.size() / 2];
      rich = rich || usual.size() >= kLeastRichPieces ||
             std::any_of(&symbols_[usual.first], &symbols_[usual.end - 1] + 1,
                         [](const Symbol& symbol) { return symbol.token > kKernelToken && symbol.token % 2 == 1; });
    }
    return in_loops_ns >= kShareAfterStart * work_ns({loops.front().extent.first, size}) &&
           (rich || in_loops_ns >= kShareOfRun * work_ns({tuned_until, size}));
  }

  const Report& report_;
  const Attribution& attribution_;
  const RangeTable& ranges_;
  const EventRecords& records_;
  const Sequence& sequence_;
  const LargeVector<Symbol>& symbols_;
  const uint64_t processes_ =
      static_cast<uint64_t>(std::ranges::count(report_.recordings, Recording::Role::program, &Recording::role));
};

}  // namespace

void add_work(const Report& report, const Attribution& attribution, const KernelTable& kernels,
              std::vector<Steps>& kinds) {
  if (kinds.empty()) return;
  std::vector<std::vector<Step*>> by_process(report.recordings.size());
  for (Steps& kind : kinds) {
    for (Step& step : kind.steps) by_process[kind.recording.index].push_back(&step);
  }
  const auto start_of = [](const Step* step) { return step->host.start_ns; };
  for (std::vector<Step*>& steps : by_process) std::ranges::sort(steps, {}, start_of);
  std::vector<Step*> last(by_process.size());
  LastLookup<StreamId, uint32_t> process_of;
  for_each_work(report, kAllTime, [&](const Work& work) {
    const Position call = attribution.call_of(work.ref);
    if (!call) return;
    const uint32_t process = process_of(work.stream, [&] { return report.streams[work.stream].recording.index; });
    const int64_t time_ns = report.calls.start_ns(*call);
    Step*& step = last[process];
    if (step == nullptr || time_ns < step->host.start_ns || time_ns >= step->host.end_ns) {
      const auto after = std::ranges::upper_bound(by_process[process], time_ns, {}, start_of);
      if (after == by_process[process].begin() || time_ns >= after[-1]->host.end_ns) return;
      step = after[-1];
    }
    const int64_t duration_ns = natural_duration_ns(work, kernels);
    if (work.is_kernel()) {
      ++step->work.kernel_launches;
      step->work.kernel_ns += duration_ns;
      step->work.early_ns += attribution.early_ns(work.ref);
    } else {
      ++step->work.copies;
      step->work.copy_ns += duration_ns;
    }
    if (work.timing == Timing::disturbed) step->disturbed = true;
    if (has_duration(work.timing)) extend(step->gpu, work.span());
  });
}

std::vector<Steps> infer_steps(const Report& report, const Attribution& attribution, const RangeTable& ranges,
                               const KernelTable& kernels, bool in_one_range) {
  const EventRecords records(report);
  const std::vector<Sequence> sequences = read_sequences(report, attribution, kernels, records);
  const auto token_count = static_cast<uint32_t>(kKernelToken + 2 * kernels.rows.size());
  std::vector<Steps> kinds;
  for (size_t process = 0; process < sequences.size(); ++process) {
    const Sequence& sequence = sequences[process];
    if (sequence.switches * kLaunchesPerSwitch > sequence.launches + kLaunchesPerSwitch) continue;
    const ProcessLoops loops(report, attribution, ranges, records, sequence);
    const std::vector<Candidate> found = loops.find(token_count, in_one_range);
    for (const Candidate& candidate : found) {
      const auto in_its_range = [&](const Candidate& other) { return other.range == candidate.range; };
      std::string name = "step";
      if (candidate.range && std::ranges::count_if(found, in_its_range) == 1) {
        name = formatted("step in {}", ranges.rows[ranges.row_at(candidate.range)].name);
      } else if (found.size() > 1) {
        name = formatted("step {}", static_cast<char>('A' + (&candidate - found.data())));
      }
      size_t stride = 1;
      while (candidate.loop.size() / stride > kMostSteps) stride *= 10;
      if (stride > 1) name = formatted("{} × {}", stride, name);
      Steps& kind = kinds.emplace_back(Steps{RecordingId(process), std::move(name), StepSource::inferred});
      kind.follows_tuning = candidate.follows_tuning;
      for (size_t i = 0; i + stride <= candidate.loop.size(); i += stride) {
        const Iteration all = {candidate.loop[i].first, candidate.loop[i + stride - 1].end};
        // With several kinds, it must not take in another's steps.
        if (stride == 1 || found.size() == 1 || all.size() < 2 * stride * candidate.loop[i].size())
          kind.steps.push_back(loops.step_of(all));
      }
      // Before its first launch, the first step is taken to have done what the second did.
      if (kind.steps.size() < 2) continue;
      const int64_t lead_ns = loops.first_call_ns(candidate.loop[stride]) - kind.steps[1].host.start_ns;
      int64_t& start_ns = kind.steps[0].host.start_ns;
      start_ns = std::max(start_ns, loops.first_call_ns(candidate.loop[0]) - std::max<int64_t>(lead_ns, 0));
    }
  }
  add_work(report, attribution, kernels, kinds);
  return kinds;
}

std::vector<Steps> steps_from_kernel(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                     const std::vector<bool>& sites) {
  std::vector<std::vector<uint32_t>> calls(report.recordings.size());
  for (uint32_t i = 0; i < report.kernels.size(); ++i) {
    const Position call = attribution.call_of({WorkKind::kernel, i});
    if (call && sites[report.kernels.site_index(i)])
      calls[report.recording_of(report.kernels.site(i)).index].push_back(*call);
  }
  std::vector<Steps> kinds;
  for (size_t process = 0; process < calls.size(); ++process) {
    std::vector<uint32_t>& starts = calls[process];
    std::ranges::sort(starts);
    starts.erase(std::ranges::unique(starts).begin(), starts.end());
    if (starts.size() < 2) continue;
    Steps& kind = kinds.emplace_back(Steps{RecordingId(process), "step", StepSource::inferred});
    for (size_t i = 1; i < starts.size(); ++i) {
      kind.steps.push_back({.thread = report.calls.site(starts[i]).thread,
                            .host = {report.calls.start_ns(starts[i - 1]), report.calls.start_ns(starts[i])}});
    }
  }
  add_work(report, attribution, kernels, kinds);
  return kinds;
}

}  // namespace kerf
