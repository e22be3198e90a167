// Gives gaps and findings the user's line that caused them.
#pragma once

#include <vector>

#include "analyze/rules/finding.h"
#include "analyze/stacks/host_stacks.h"
#include "analyze/stacks/profile.h"
#include "analyze/timeline/idle.h"

namespace kerf {

class LineBlame {
 public:
  // All must outlive it.
  LineBlame(const Report& report, const Attribution& attribution, const std::vector<FrameId>& user_frames)
      : report_(report), attribution_(attribution), user_frames_(user_frames), stacks_(report) {}

  // Where no CUDA call or overhead covers the gap, it also names the function that the host had to finish before it
  // could launch: the outermost that covers most of the gap and is not among the launch's own callers.
  void explain(IdleGap& gap) const;
  // A kernel's finding gets the line that launches most of that kernel, and another that of its instance.
  void explain(Finding& finding, const KernelTable& kernels, const StackProfile& profile) const;

 private:
  struct Covering {
    FrameId frame;
    int64_t duration_ns = 0;
  };

  // The frames that each cover most of the span, outermost first.
  std::vector<Covering> covering(uint32_t next_call, TimeSpan span) const;
  FrameId stack_behind(TimeSpan span) const;
  std::optional<HostLine> user_line(FrameId stack) const;

  const Report& report_;
  const Attribution& attribution_;
  const std::vector<FrameId>& user_frames_;
  const HostStacks stacks_;
};

}  // namespace kerf
