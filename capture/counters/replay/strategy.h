// A way to get the passes, for the launches of one context. Each is one file.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "capture/counters/replay/instruments.h"
#include "capture/counters/replay/pinned_memory.h"
#include "capture/counters/replay/profile_joiner.h"

namespace kerf::capture {

// What a strategy works with.
struct StrategyContext {
  const Cupti& cupti;
  const CounterRequest& request;
  Instruments& instruments;
  ProfileJoiner& joiner;
  PinnedMemory& pinned;
  // Makes a profile of a kernel that is done with. `incomplete` says why passes are missing, if any are.
  std::function<void(ProfiledKernel, Collection, const std::string& incomplete)> deliver;
  std::function<void(const std::string&)> show_progress;
  std::function<uint64_t(uint32_t kind)> launches_of;
};

// How a launch that was held went.
struct Outcome {
  bool launched = false;
  bool finished = false;  // by itself and within the wait limit, while the program was held up
  int64_t duration_ns = 0;
};

// When wants() a launch, the program is held up. Either the context falls idle, and before() and after() come around
// the launch, or passed_over() is called. No kernel is counted before it has once finished by itself: counting makes
// the launch call wait, which would hang one that waits for the host or for a kernel that is yet to be launched.
//
// wants() and passed_over() must not call the driver. An Error from any of it ends all counting on the context.
class Strategy {
 public:
  virtual ~Strategy() = default;

  virtual bool wants(const Launch& launch, const Selection::Choice& choice) = 0;
  virtual void passed_over(const Launch& launch, const std::string& reason) = 0;
  // False lets the launch go its way, with no after().
  virtual bool before(const Launch& launch) = 0;
  virtual void after(const Launch& launch, const Outcome& outcome) = 0;
  // Delivers whatever is left. `failure` says why, if counting broke down.
  virtual void finish(const std::string& failure) = 0;
};

std::unique_ptr<Strategy> make_kernel_replay(const StrategyContext& context);
std::unique_ptr<Strategy> make_graph_replay(const StrategyContext& context);  // for launches of graphs alone
std::unique_ptr<Strategy> make_no_replay(const StrategyContext& context);
std::unique_ptr<Strategy> make_application_replay(const StrategyContext& context);

// Why a kernel whose first launch had this outcome is not profiled; empty if it can be.
std::string unfit_reason(const Outcome& outcome, const CounterRequest& request);

}  // namespace kerf::capture
