// The summary page's parts about the steady step.
#pragma once

#include "analyze/what_if/prediction.h"
#include "viewer/core/background.h"
#include "viewer/pages/shared/parts.h"

namespace kerf::view {

constexpr float kSplitNameWidth = 200;

// One bar for each kind of step, divided by range, and what is set apart. Returns whether there was any.
bool draw_breakdowns(const PageContext& context);

// Predicts the step under the usual scenarios, and one that the user types.
class WhatIfPanel {
 public:
  void draw(const PageContext& context);

 private:
  std::string typed_;
  TableState state_;
  uint64_t results_ = 0;  // counts them, for the table's version
  std::vector<std::string> shown_;
  Background<std::pair<uint64_t, std::vector<std::string>>, std::vector<Prediction>> predictions_;
};

}  // namespace kerf::view
