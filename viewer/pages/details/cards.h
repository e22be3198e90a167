// The cards of the details page. Each draws itself at the cursor; a zero width takes the room left.
#pragma once

#include "viewer/core/background.h"
#include "viewer/pages/shared/parts.h"

namespace kerf::view {

// The kernel on show, in one launch shape or in all.
struct ShownKernel {
  KernelId id;
  const KernelSummary& summary;
  const KernelDetails& details;
  const ShapeDetails& shape;       // the chosen one, else the one with the most time
  const KernelCounters* counters;  // null without any, like the next two
  const ShapeDetails* base_shape = nullptr;
  const KernelCounters* base_counters = nullptr;
};

bool has_roofline(const KernelCounters& counters);
bool has_warps(const KernelCounters& counters);
bool has_memory(const KernelCounters& counters);

// The cards from here to draw_memory() need counters.
void draw_speed_of_light(const ShownKernel& shown, ImVec2 size);
void draw_roofline(const ShownKernel& shown, ImVec2 size);
void draw_warps(const ShownKernel& shown);
void draw_memory(const ShownKernel& shown);

class OccupancyCard {
 public:
  void draw(const ShownKernel& shown);

 private:
  BlockDemand launched_;
  BlockDemand tried_;
};

class DurationsCard {
 public:
  void draw(const PageContext& context, const ShownKernel& shown, ImVec2 size);

 private:
  Background<std::pair<uint64_t, KernelId>, DurationHistogram> histogram_;
};

// Returns the shape that was clicked.
std::optional<size_t> draw_shapes(const PageContext& context, const ShownKernel& shown, std::optional<size_t> chosen,
                                  ImVec2 size);

class MetricsCard {
 public:
  void draw(const PageContext& context, const ShownKernel& shown);

 private:
  std::string section_;  // its id; empty for the raw metrics
  const KernelCounters* shown_ = nullptr;
  TableState table_;
};

// Says in a card that its counters were not collected, and which set has them.
void explain_uncollected(std::string_view what, std::string_view set);

}  // namespace kerf::view
