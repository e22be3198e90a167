// Whether a comparison should stop a change from being merged.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diff/account/compare.h"

namespace kerf {

struct Gate {
  enum class Outcome { passed, failed, unusable };

  double limit = 0;  // as a fraction
  Outcome outcome = Outcome::passed;
  std::vector<std::string> failures;  // each regression, or why the runs are unusable
  std::vector<std::string> notes;     // what went over the limit and did not fail, and why
};
std::string_view to_string(Gate::Outcome outcome);

// Lowers the margin and threshold where they would hide a change of `limit`.
CompareOptions sensitive_to(double limit, CompareOptions options);

// `comparison` is one made with sensitive_to(limit).
Gate check_gate(const Comparison& comparison, double limit);

}  // namespace kerf
