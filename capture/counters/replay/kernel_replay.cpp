// --replay kernel, and the default: memory is saved, the launch runs as the program made it, and is then run again from
// the saved memory for each instrument. A kernel for which that is not safe is handed to the strategy without replay.

#include <map>
#include <optional>
#include <set>

#include "capture/counters/hardware/checkpoint.h"
#include "capture/counters/replay/strategy.h"
#include "capture/system/host.h"
#include "format/model/kernel_name.h"
#include "support/error.h"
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
    return spreading_ || chosen_ || checkpoint_;
  }

  void passed_over(const Launch& launch, const std::string& reason) override {
    if (!chosen_ || postponed_.contains(kind_)) return;
    context_.joiner.watch(launch.correlation, false);
    postponed_[kind_] = {.symbol = launch.key.symbol, .correlation = launch.correlation, .missing = reason};
  }

  bool before(const Launch& launch) override {
    checkpoint_.reset();  // left by a kernel that was still running, since freeing memory would have waited for it
    if (chosen_) {
      postponed_.erase(kind_);
      const char* danger = suspicion(launch);
      if (danger == nullptr && save_memory(launch)) return true;
      context_.joiner.note({Severity::note, "not-replayed",
                            formatted("kernels were not replayed because {}. Their passes come from their own later "
                                      "launches, as with --replay none",
                                      danger != nullptr ? danger : kPinnedWrites),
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
      Instruments& instruments = context_.instruments;
      const int64_t ran_ns = system::now_ns();
      for (uint32_t pass = instruments.plan().passes(); pass < instruments.passes(); ++pass) {
        checkpoint_->restore();
        run_again(launch, [&] { instruments.begin(pass, kernel); });
      }
      const int64_t source_ns = system::now_ns() - ran_ns;  // which is no less without replay
      if (instruments.plan().passes() > 0) {
        checkpoint_->restore();
        checkpoint_.reset();  // CUPTI needs the room for a copy of its own
        run_again(launch, [&] { instruments.begin_all(kernel); });
      }
      checkpoint_.reset();
      instruments.close();  // another process may be waiting for the counters
      ++replayed_;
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
  static constexpr const char* kPinnedWrites =
      "another thread was writing to pinned memory, which a replay would have undone";

  // Null where there is none. With --replay kernel the user vouches for the kernel.
  const char* suspicion(const Launch& launch) {
    if (saw_pinned_writes_) return kPinnedWrites;
    if (context_.request.replay != replay_mode::kAuto) return nullptr;
    if (named_as_communication(launch.key.symbol) || reaches_outside(launch)) {
      return "they may wait for a peer or the host, going by their names or by arguments that point into their memory";
    }
    if (context_.pinned.has_loader())
      return "a thread like a data loader has pinned memory, and a replay would undo its writes";
    return nullptr;
  }

  // False, with nothing saved, if pinned memory changes meanwhile.
  bool save_memory(const Launch& launch) {
    constexpr int64_t kLeastWatchNs = 30 * system::kMillisecondNs;
    context_.show_progress(formatted("replaying kernel {} in {} passes: {}", replayed_ + 1,
                                     context_.instruments.passes(), short_name(demangle(launch.key.symbol))));
    started_ns_ = system::now_ns();
    context_.instruments.end_session();
    const size_t pinned = context_.pinned.fingerprint();
    preload(launch);
    try {
      checkpoint_.emplace(context_.cupti, launch.context);
    } catch (const Error& error) {
      throw Error(std::string(error.what()) + ". --replay none needs no copy of it");
    }
    context_.joiner.watch(launch.correlation, true);  // the copying has emptied the caches
    if (pinned == 0) return true;
    system::sleep_ns(std::max<int64_t>(0, started_ns_ + kLeastWatchNs - system::now_ns()));
    saw_pinned_writes_ = context_.pinned.fingerprint() != pinned;
    if (saw_pinned_writes_) checkpoint_.reset();
    return !saw_pinned_writes_;
  }

  // Memory is now as it was before the launch, so the kernel has to run whatever becomes of the instrument.
  template <class Begin>
  void run_again(const Launch& launch, const Begin& begin) {
    try {
      begin();
    } catch (...) {
      context_.instruments.abort();
      relaunch(launch);
      throw;
    }
    try {
      relaunch(launch);
    } catch (const Error&) {
      // A launch that CUPTI refuses has not run. One that faulted has spoilt the context, and fails here too.
      context_.instruments.abort();
      relaunch(launch);
      throw;
    }
    context_.instruments.end(true);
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
  bool saw_pinned_writes_ = false;
  std::optional<Checkpoint> checkpoint_;
  std::map<uint32_t, ProfiledKernel> postponed_;  // by kind: to be tried at its next launch
  size_t replayed_ = 0;
  int64_t started_ns_ = 0;
  int64_t spent_ns_ = 0;
  std::map<uint32_t, int64_t> avoidable_ns_;  // by kind: what --replay none would spare
};

}  // namespace

std::unique_ptr<Strategy> make_kernel_replay(const StrategyContext& context) {
  return std::make_unique<KernelReplay>(context);
}

}  // namespace kerf::capture
