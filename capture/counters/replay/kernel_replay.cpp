// --replay kernel, and the default: memory is saved, the launch runs as the program made it, and is then run again from
// the saved memory for each instrument. A kernel for which that is not safe is handed to the strategy without replay.

#include <map>
#include <set>

#include "capture/counters/replay/replayer.h"
#include "capture/system/host.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::capture {
namespace {

class KernelReplay final : public Strategy {
 public:
  explicit KernelReplay(const StrategyContext& context) : context_(context), spread_(make_no_replay(context)) {}

  bool wants(const Launch& launch, const Selection::Choice& choice) override {
    kind_ = choice.kind;
    spreading_ = spread_->wants(launch, {kind_, choice.eligible, false});
    chosen_ = !spread_kinds_.contains(kind_) && (choice.chosen || (choice.eligible && postponed_.contains(kind_)));
    return spreading_ || chosen_ || replayer_.has_saved_memory();
  }

  void passed_over(const Launch& launch, const std::string& reason) override {
    if (!chosen_ || postponed_.contains(kind_)) return;
    context_.joiner.watch(launch.correlation, false);
    postponed_[kind_] = {.symbol = launch.key.symbol, .correlation = launch.correlation, .missing = reason};
  }

  bool before(const Launch& launch) override {
    replayer_.drop_memory();  // left by a kernel that was still running, since freeing memory would have waited for it
    if (chosen_) {
      postponed_.erase(kind_);
      const char* danger = replayer_.suspicion(launch);
      if (danger == nullptr && save_memory(launch)) return true;
      context_.joiner.note({Severity::note, "not-replayed",
                            formatted("kernels were not replayed because {}. Their passes come from their own later "
                                      "launches, as with --replay none",
                                      danger != nullptr ? danger : Replayer::kPinnedWrites),
                            1});
      spread_kinds_.insert(kind_);
      spreading_ = true;
    }
    return spreading_ && spread_->before(launch);
  }

  void after(const Launch& launch, const Outcome& outcome) override {
    if (spreading_) return spread_->after(launch, outcome);
    if (!outcome.launched) return;
    ProfiledKernel kernel{launch.key.symbol, launch.correlation, outcome.duration_ns,
                          unfit_reason(outcome, context_.request)};
    if (outcome.finished) {
      const int64_t source_ns = replayer_.count(launch, kernel);  // which is no less without replay
      const int64_t spent_ns = system::now_ns() - started_ns_;
      spent_ns_ += spent_ns;
      avoidable_ns_[kind_] += spent_ns - source_ns;
    }
    context_.deliver(std::move(kernel), Collection::kernel_replay, {});
  }

  void finish(const std::string& failure) override {
    spread_->finish(failure);
    for (auto& [kind, kernel] : std::exchange(postponed_, {})) {
      context_.deliver(std::move(kernel), Collection::kernel_replay, {});
    }
    advise_no_replay();
  }

 private:
  bool save_memory(const Launch& launch) {
    replayer_.show_progress(launch);
    started_ns_ = system::now_ns();
    preload(launch);
    const bool saved = replayer_.save_memory(launch.context);
    context_.joiner.watch(launch.correlation, true);  // the copying has emptied the caches
    return saved;
  }

  void advise_no_replay() const {
    constexpr int64_t kWorthMentioningNs = 5 * system::kSecondNs;
    int64_t avoidable_ns = 0;
    for (const auto& [kind, part_ns] : avoidable_ns_) {
      if (context_.launches_of(kind) > context_.instruments.passes() + 1) avoidable_ns += part_ns;
    }
    if (avoidable_ns < kWorthMentioningNs || avoidable_ns < spent_ns_ / 4 * 3) return;
    context_.joiner.note(
        {Severity::note, "faster-mode",
         formatted("replay took {}. The program repeats its kernels often enough for --replay none, which "
                   "would be much faster",
                   format_duration(static_cast<double>(spent_ns_)))});
  }

  StrategyContext context_;
  std::unique_ptr<Strategy> spread_;
  std::set<uint32_t> spread_kinds_;
  uint32_t kind_ = 0;
  bool chosen_ = false;
  bool spreading_ = false;
  Replayer replayer_{context_};
  std::map<uint32_t, ProfiledKernel> postponed_;  // by kind: to be tried at its next launch
  int64_t started_ns_ = 0;
  int64_t spent_ns_ = 0;
  std::map<uint32_t, int64_t> avoidable_ns_;  // by kind: what --replay none would spare
};

}  // namespace

std::unique_ptr<Strategy> make_kernel_replay(const StrategyContext& context) {
  return std::make_unique<KernelReplay>(context);
}

}  // namespace kerf::capture
