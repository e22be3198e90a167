// What a budget can limit. A new quantity is one entry in quantity.cpp.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analyze/check/budget.h"

namespace kerf {

// The lowest and the highest, where launch shapes, processes or devices differ. Without them, `lack` says why.
struct Measured {
  std::optional<double> low;
  std::optional<double> high;
  std::string lack;

  void add(double value);
};

struct Quantity {
  Subject subject = Subject::run;
  std::string_view name;  // follows "max_" or "min_" in the file
  Unit unit = Unit::number;
  unsigned rests_on = 0;                                       // Doubt::Figures
  Measured (*measure)(const Analysis&, size_t row) = nullptr;  // of the kernels or the ranges
};

std::span<const Quantity> quantities();

// For one launch, in the metric's own unit.
Measured measure_metric(const Analysis& analysis, size_t kernel, std::string_view metric);

// Why these figures of the run, or of one kernel or range, cannot be trusted; empty when they can.
std::string doubt_about(const Analysis& analysis, unsigned figures, Subject subject = Subject::run, size_t row = 0);

}  // namespace kerf
