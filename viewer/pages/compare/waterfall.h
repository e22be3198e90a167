#pragma once

#include "viewer/pages/shared/parts.h"

namespace kerf::view {

// A card that leads from the baseline's total to this report's, one cause at a time. A click selects a kernel.
class Waterfall {
 public:
  void draw(PageContext& context, ImVec2 size);

 private:
  // The step comes first where ranges divide it. Otherwise the kernels do, which idle time often dwarfs.
  enum class Total { gpu_time, span, step };

  Total total_ = Total::gpu_time;
  std::optional<std::pair<uint64_t, Total>> made_for_;
  std::vector<SpanPart> parts_;
};

}  // namespace kerf::view
