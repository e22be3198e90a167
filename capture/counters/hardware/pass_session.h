// Counts any one pass for any launches, and adds each launch's counts to an image of its own. All of it throws Error.
//
// The range profiler cannot do this: it counts every launch between a start and a stop, which cost 25 ms together, and
// matches launches across passes by position. CUPTI's earlier profiler API can switch counting on for single launches
// within a pass, and in its application replay mode takes passes in any order. Its image is emptied after each batch,
// so positions never matter, and the host library's combiner moves the counts out.
#pragma once

#include <cuda.h>

#include <optional>
#include <vector>

#include "capture/counters/hardware/snapshot.h"
#include "capture/counters/plan/counter_plan.h"

namespace kerf::capture {

class PassSession {
 public:
  PassSession(const Cupti& cupti, CUcontext context, const CounterPlan& plan);
  PassSession(const PassSession&) = delete;
  PassSession& operator=(const PassSession&) = delete;
  ~PassSession();  // drops a batch that is still open

  // The context must be idle for these two. A batch of another pass, or a full one, is closed first.
  void prepare(uint32_t pass);
  void close_batch();

  // Around one launch.
  void enable();
  void disable();
  // Where that launch's counts go when the batch is closed. A target starts empty.
  void expect(CounterImage& target) { batch_.push_back(&target); }
  // Discards what the open batch holds for `target`.
  void abandon(const CounterImage* target);
  bool holds(const CounterImage* target) const;

 private:
  CounterImage empty_copy() const;  // with room for one launch
  void combine(size_t index, CounterImage& target) const;

  const Cupti& cupti_;
  CUcontext context_;
  const CounterPlan& plan_;
  system::Library host_library_;
  CounterImage empty_target_;
  CounterImage image_;
  Snapshot empty_image_;
  std::vector<uint8_t> scratch_;
  Snapshot empty_scratch_;
  std::optional<uint32_t> pass_;
  std::vector<CounterImage*> batch_;
};

}  // namespace kerf::capture
