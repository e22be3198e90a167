// What replaying a kernel takes, whether the program launched it alone or in a graph.
#pragma once

#include <optional>

#include "capture/counters/hardware/checkpoint.h"
#include "capture/counters/replay/strategy.h"

namespace kerf::capture {

class Replayer {
 public:
  static constexpr const char* kPinnedWrites =
      "another thread was writing to pinned memory, which a replay would have undone";

  explicit Replayer(const StrategyContext& context) : context_(context) {}

  // Why replaying it may not be safe; null where there is no such sign. With --replay kernel the user vouches for it.
  const char* suspicion(const Launch& launch);
  // False, with nothing saved, if pinned memory changes meanwhile.
  bool save_memory(CUcontext context);
  bool has_saved_memory() const { return checkpoint_.has_value(); }
  void restore_memory() { checkpoint_->restore(); }
  void drop_memory() { checkpoint_.reset(); }
  // Runs a launch that has finished again, from the saved memory, for each instrument, and drops that memory. Returns
  // the time that the source-level passes took.
  int64_t count(const Launch& launch, ProfiledKernel& kernel);
  void show_progress(const Launch& launch);

 private:
  void run_again(const Launch& launch, const std::function<void()>& begin);

  StrategyContext context_;
  std::optional<Checkpoint> checkpoint_;
  bool saw_pinned_writes_ = false;
  size_t replayed_ = 0;
};

}  // namespace kerf::capture
