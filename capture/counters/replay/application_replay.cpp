// --replay application: the launcher runs the program once to see which kernels finish by themselves, and then once a
// pass. What they have so far waits in the scratch folder in between. The passes go backwards, so that the last run,
// whose trace is kept, has a hardware pass and not one that slows kernels down.

#include <filesystem>
#include <map>
#include <utility>

#include "capture/counters/replay/strategy.h"
#include "capture/identity.h"
#include "capture/system/file.h"
#include "capture/system/host.h"
#include "capture/system/linux/threads.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// What this context is called in every run: its rank and program, and its turn among those that share both.
std::string claim_name(const CounterRequest& request, uint32_t device) {
  const std::vector<std::string> command = system::command_line();
  const std::string kin = formatted("{}-{}-{:x}", *begin_recording({}, Recording::Role::program).rank, device,
                                    std::hash<std::string>()(command.empty() ? "" : command.front()));
  for (int turn = 0;; ++turn) {
    const std::string claim = formatted("{}/run{}-{}-{}", request.folder, request.run, kin, turn);
    if (system::File::create_new(claim)) return formatted("{}-{}", kin, turn);
    if (!std::filesystem::exists(claim)) throw Error("cannot write to " + request.folder);
  }
}

class ApplicationReplay final : public Strategy {
 public:
  explicit ApplicationReplay(const StrategyContext& context)
      : context_(context), name_(claim_name(context.request, context.instruments.device())) {}

  bool wants(const Launch& launch, const Selection::Choice& choice) override {
    if (!choice.chosen) return false;
    const LaunchKey& key = launch.key;
    const size_t shape =
        std::hash<std::string>()(formatted("{} {} {} {} {} {} {} {}", key.symbol, key.grid.x, key.grid.y, key.grid.z,
                                           key.block.x, key.block.y, key.block.z, key.shared_bytes));
    path_ = formatted("{}/{}-{:x}-{}", context_.request.folder, name_, shape, occurrences_[shape]++);
    kernel_ = {key.symbol};
    if (!first_run()) load();
    kernel_.correlation = launch.correlation;
    context_.joiner.watch(launch.correlation, false);
    if (first_run() || (kernel_.missing.empty() && pass() < context_.instruments.passes())) return true;
    save_or_deliver();
    return false;
  }

  void passed_over(const Launch&, const std::string& reason) override {
    kernel_.missing = reason;
    save_or_deliver();
  }

  bool before(const Launch& launch) override {
    context_.joiner.watch(launch.correlation, true);
    if (!first_run()) {
      context_.instruments.begin(pass(), kernel_);
    } else if (!std::exchange(asked_for_runs_, true)) {
      ask_for_runs();
    }
    return true;
  }

  void after(const Launch&, const Outcome& outcome) override {
    context_.instruments.end(outcome.launched);
    if (first_run()) kernel_.duration_ns = outcome.duration_ns;
    kernel_.missing = unfit_reason(outcome, context_.request);
    if (outcome.finished) {
      context_.instruments.end_session();  // which frees the counters for other processes
    } else {
      context_.instruments.discard(kernel_);
    }
    if (outcome.launched) save_or_deliver();
  }

  void finish(const std::string&) override {}

 private:
  bool first_run() const { return context_.request.run == 0; }
  uint32_t pass() const { return static_cast<uint32_t>(context_.request.last_run - context_.request.run); }

  void ask_for_runs() {
    context_.instruments.check_access();
    if (system::append_to(context_.request.runs_path(), 0, formatted("{}\n", context_.instruments.passes())) != 0) {
      throw Error("cannot write to " + context_.request.runs_path());
    }
  }

  void load() {
    std::optional<ProfiledKernel> loaded = unpack_profiled_kernel(system::read_small_file(path_).value_or(""));
    if (loaded) {
      kernel_ = std::move(*loaded);
    } else {
      kernel_.missing = kUnsteady;
    }
  }

  void save_or_deliver() {
    if (!first_run() && pass() == 0) {
      const bool whole = kernel_.passes == context_.instruments.plan().passes();
      return context_.deliver(std::move(kernel_), Collection::application_replay, whole ? "" : kUnsteady);
    }
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
    const system::File file = system::File::create_new(path_);
    if (!file || file.write(pack_profiled_kernel(kernel_)) != 0)
      throw Error("cannot write to " + context_.request.folder);
  }

  static constexpr const char* kUnsteady =
      "it was not counted in every run: make the program launch the same kernels each time, or use --replay kernel";

  StrategyContext context_;
  std::string name_;
  std::map<size_t, uint32_t> occurrences_;
  std::string path_;
  bool asked_for_runs_ = false;
  ProfiledKernel kernel_;
};

}  // namespace

std::unique_ptr<Strategy> make_application_replay(const StrategyContext& context) {
  return std::make_unique<ApplicationReplay>(context);
}

}  // namespace kerf::capture
