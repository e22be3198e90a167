#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analyze/kernel/source_view.h"

namespace kerf {

struct Report;

// Splits each file into lines once, for all the kernels in it. The report must outlive it.
class SourceBuilder {
 public:
  explicit SourceBuilder(const Report& report);

  // The means of several profiles of one shape. Null when none has instructions.
  std::shared_ptr<const SourceView> build(std::span<const KernelProfile* const> profiles) const;

 private:
  // What an instruction's metric feeds: a count, a stall, or neither.
  struct Use {
    Figure SourceCosts::* count = nullptr;
    std::optional<Portion> stall;
  };

  void add_counts(std::span<const KernelProfile* const> profiles, const std::vector<std::vector<uint32_t>>& positions,
                  SourceView& view) const;

  const Report& report_;
  std::vector<Use> uses_;                // by metric
  std::vector<SourceView::File> files_;  // by source file
};

}  // namespace kerf
