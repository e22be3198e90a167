// Kernels inside a CUDA graph. The graph runs as the program launched it, which shows that it waits for nobody, and its
// result is saved. Memory is then put back as it was before, and the graph's steps run one at a time, with the chosen
// kernels replayed. Last, the saved result is put back: the program sees that of its own launch.

#include <algorithm>

#include "capture/counters/hardware/graph_steps.h"
#include "capture/counters/replay/replayer.h"
#include "capture/system/host.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

class GraphReplay final : public Strategy {
 public:
  explicit GraphReplay(const StrategyContext& context) : context_(context) {}

  bool wants(const Launch& launch, const Selection::Choice&) override {
    left_ = launch.chosen_kernels;
    context_.joiner.watch(launch.correlation, false);
    return true;
  }

  void passed_over(const Launch& launch, const std::string& reason) override { give_up(launch, 0, reason); }

  bool before(const Launch& launch) override {
    replayer_.drop_memory();  // left by a graph that was still running
    for (size_t i = 0; !left_.empty() && i <= left_.back(); ++i) {
      const std::string reason = obstacle(launch.graph->kernels[i]);
      if (!reason.empty()) give_up(launch, i, reason + ". --set live covers it");
    }
    if (left_.empty()) return false;
    context_.joiner.watch(launch.correlation, true);  // the copying empties the caches
    if (replayer_.save_memory(launch.context)) return true;
    give_up(launch, 0, Replayer::kPinnedWrites);
    return false;
  }

  void after(const Launch& launch, const Outcome& outcome) override {
    if (!outcome.launched) return;
    if (!outcome.finished) return give_up(launch, 0, unfit_reason(outcome, context_.request));
    Checkpoint result(context_.cupti, launch.context);
    try {
      replayer_.restore_memory();
      replayer_.drop_memory();
      walk(launch);
    } catch (const std::exception& error) {
      context_.instruments.abort();
      result.restore();
      give_up(launch, 0, error.what());
      throw;
    }
    result.restore();
  }

  void finish(const std::string&) override {}

 private:
  std::string obstacle(const GraphSteps::Kernel& kernel) {
    if (!kernel.obstacle.empty()) return "its graph cannot be run step by step, since " + kernel.obstacle;
    if (kernel.after_fork && context_.request.replay == replay_mode::kAuto) {
      return "its graph has parallel branches, which may wait for each other. If they do not, use --replay kernel";
    }
    const char* danger = replayer_.suspicion(kernel.launch);
    return danger != nullptr ? formatted("its graph's kernels were not replayed because {}", danger) : "";
  }

  void walk(const Launch& launch) {
    for (size_t i = 0; !left_.empty(); ++i) {
      const GraphSteps::Kernel& step = launch.graph->kernels[i];
      for (const auto& run : step.before) check_driver(run(), "repeating a graph's copy or memset");
      if (i != left_.front()) {
        relaunch(step.launch);
        continue;
      }
      replayer_.show_progress(step.launch);
      check_driver(KERF_DRIVER(cuCtxSynchronize), "a graph's copy or memset");
      if (!replayer_.save_memory(launch.context)) return give_up(launch, 0, Replayer::kPinnedWrites);
      ProfiledKernel kernel = kernel_at(launch, i);
      const int64_t started_ns = system::now_ns();
      relaunch(step.launch);
      kernel.duration_ns = system::now_ns() - started_ns;
      replayer_.count(step.launch, kernel);
      context_.deliver(std::move(kernel), Collection::kernel_replay, {});
      left_.erase(left_.begin());
    }
  }

  static ProfiledKernel kernel_at(const Launch& launch, size_t index) {
    const LaunchKey& key = launch.graph->kernels[index].launch.key;
    return {.symbol = key.symbol, .correlation = launch.correlation, .node = key};
  }

  // For the chosen kernels from `first` on.
  void give_up(const Launch& launch, size_t first, const std::string& reason) {
    const auto dropped = std::ranges::lower_bound(left_, first);
    for (auto index = dropped; index != left_.end(); ++index) {
      ProfiledKernel kernel = kernel_at(launch, *index);
      kernel.missing = reason;
      context_.deliver(std::move(kernel), Collection::kernel_replay, {});
    }
    left_.erase(dropped, left_.end());
  }

  StrategyContext context_;
  Replayer replayer_{context_};
  std::vector<size_t> left_;  // of the launch at hand: the chosen kernels that are yet to be delivered
};

}  // namespace

std::unique_ptr<Strategy> make_graph_replay(const StrategyContext& context) {
  return std::make_unique<GraphReplay>(context);
}

}  // namespace kerf::capture
