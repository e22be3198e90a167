#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kerf {

// What one scenario does to one kind of step, or to a run without steps. Times are without the profiler's cost, as far
// as that is known, and absent where `remark` says why.
struct Prediction {
  std::string scenario;
  std::string step;                // the kind's name; empty without steps
  std::optional<int64_t> step_ns;  // these two are medians
  std::optional<int64_t> baseline_step_ns;
  std::optional<int64_t> saving_per_step_ns;  // of the mean, with the time between steps
  std::optional<int64_t> run_ns;              // from the first steady step to the end of the work
  std::optional<int64_t> baseline_run_ns;
  std::string remark;
};

}  // namespace kerf
