// --replay none: each of a kernel's launches, after the first, gives one pass. Nothing runs twice.

#include <deque>
#include <map>
#include <optional>

#include "capture/counters/plan/pass_schedule.h"
#include "capture/counters/plan/places.h"
#include "capture/counters/replay/strategy.h"
#include "capture/system/linux/threads.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// Each holds an image of about a megabyte.
constexpr size_t kMostUnderWay = 192;

class NoReplay final : public Strategy {
 public:
  explicit NoReplay(const StrategyContext& context)
      : context_(context),
        schedule_(context.instruments.passes(), kMostUnderWay, context.instruments.sampling_pass()) {}

  bool wants(const Launch&, const Selection::Choice& choice) override {
    ++time_;
    place_ = places_.of_launch(system::thread_id(), choice.kind);
    kind_ = choice.kind;
    if (!choice.eligible) return false;
    const auto known = numbers_.find(kind_);
    if (known == numbers_.end()) {
      step_.reset();
      return choice.chosen || untried_.contains(kind_);
    }
    number_ = known->second;
    step_ = schedule_.offer(number_, time_, place_);
    if (step_) forgotten_.insert(forgotten_.end(), step_->forgotten.begin(), step_->forgotten.end());
    return step_.has_value();
  }

  void passed_over(const Launch& launch, const std::string& reason) override {
    if (step_ || untried_.contains(kind_)) return;
    context_.joiner.watch(launch.correlation, false);
    untried_[kind_] = {.symbol = launch.key.symbol, .correlation = launch.correlation, .missing = reason};
  }

  bool before(const Launch& launch) override {
    context_.joiner.watch(launch.correlation, true);
    if (!step_) return true;
    for (const size_t number : std::exchange(forgotten_, {})) {
      ProfiledKernel& kernel = entries_[number].kernel;
      context_.instruments.discard(kernel);
      kernel = {kernel.symbol, kernel.correlation, kernel.duration_ns};
    }
    context_.instruments.begin(step_->pass, entries_[number_].kernel);
    return true;
  }

  void after(const Launch& launch, const Outcome& outcome) override {
    if (!step_) return admit(launch, outcome);
    ProfiledKernel& kernel = entries_[number_].kernel;
    context_.instruments.end(outcome.launched);
    if (!outcome.launched) return;
    if (step_->pass < context_.instruments.plan().passes()) kernel.pass_correlations.push_back(launch.correlation);
    schedule_.taken(number_, step_->pass);
    if (schedule_.complete(number_)) complete_.push_back(number_);
    if (!outcome.finished) return;
    if (!schedule_.pass_is_awaited(time_) && !complete_.empty()) context_.instruments.collect();
    std::erase_if(complete_, [this](size_t number) {
      const bool collected = !context_.instruments.holds(entries_[number].kernel);
      if (collected) deliver(number, {});
      return collected;
    });
    if (schedule_.idle()) context_.instruments.close();
    context_.show_progress(formatted("pass {} of {}; {} of {} kernels done", step_->pass + 1,
                                     context_.instruments.passes(), delivered_, entries_.size()));
  }

  void finish(const std::string& failure) override {
    for (auto& [kind, kernel] : std::exchange(untried_, {}))
      context_.deliver(std::move(kernel), Collection::no_replay, {});
    const uint32_t passes = context_.instruments.passes();
    for (size_t number = 0; number < entries_.size(); ++number) {
      if (entries_[number].delivered) continue;
      entries_[number].kernel.missing = failure;
      deliver(number,
              schedule_.complete(number)
                  ? ""
                  : formatted("its {} launches gave {} of the {} passes: run more iterations, or use --replay "
                              "kernel",
                              context_.launches_of(entries_[number].kind), schedule_.passes_taken(number), passes));
    }
  }

 private:
  struct Entry {
    uint32_t kind = 0;
    ProfiledKernel kernel;
    bool delivered = false;
  };

  void admit(const Launch& launch, const Outcome& outcome) {
    if (!outcome.launched) return;
    untried_.erase(kind_);
    const size_t number = numbers_[kind_] = schedule_.add(time_, place_);
    entries_.push_back(
        {kind_, {launch.key.symbol, launch.correlation, outcome.duration_ns, unfit_reason(outcome, context_.request)}});
    if (outcome.finished) return;
    schedule_.give_up(number);
    deliver(number, {});
  }

  void deliver(size_t number, const std::string& incomplete) {
    entries_[number].delivered = true;
    ++delivered_;
    context_.deliver(std::move(entries_[number].kernel), Collection::no_replay, incomplete);
  }

  StrategyContext context_;
  PassSchedule schedule_;
  std::deque<Entry> entries_;                   // by the schedule's number; the instruments point into it
  std::map<uint32_t, size_t> numbers_;          // by kind
  std::map<uint32_t, ProfiledKernel> untried_;  // by kind: chosen, but never launched on an idle context
  std::vector<size_t> forgotten_;
  std::vector<size_t> complete_;  // and waiting for their last pass to be collected
  size_t delivered_ = 0;
  Places places_;

  // The launch at hand.
  uint64_t time_ = 0;
  uint64_t place_ = 0;
  uint32_t kind_ = 0;
  size_t number_ = 0;
  std::optional<PassSchedule::Step> step_;  // none for a first launch
};

}  // namespace

std::unique_ptr<Strategy> make_no_replay(const StrategyContext& context) { return std::make_unique<NoReplay>(context); }

}  // namespace kerf::capture
