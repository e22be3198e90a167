// Whose a kernel is. Its name says so for the large libraries; the stack of its launch, where there is one, for the
// rest.
#pragma once

#include "analyze/join/attribution.h"
#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/audience.h"

namespace kerf {

class KernelAuthors {
 public:
  // Takes a pass over the kernels, where there are stacks. The arguments must outlive it.
  KernelAuthors(const Report& report, const Attribution& attribution, const std::string& chosen_code);

  KernelAuthor of(const KernelSummary& kernel, const KernelDetails& details) const;

 private:
  const Report& report_;
  std::vector<FrameId> stack_of_site_;
  const std::string& chosen_code_;
};

}  // namespace kerf
