// Joins each kernel's launch shapes to the profiles that were taken of them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/summary/kernel_summary.h"

namespace kerf {

// Indexes the profiles once, so that describing every kernel takes linear time. It reads no events, and the report and
// the profiles must outlive it.
class KernelDescriber {
 public:
  KernelDescriber(const Report& report, std::span<const KernelProfile> profiles);
  ~KernelDescriber();

  // Its shapes are those of `kernel`, in their order.
  KernelDetails describe(const KernelSummary& kernel) const;
  // For each user's section in the report that could not be read: why.
  const std::vector<std::string>& section_errors() const;

 private:
  struct Index;
  std::unique_ptr<const Index> index_;
};

}  // namespace kerf
