// How often comparisons of real runs of one build raise an alarm, and how often they catch a planted slowdown.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "diff/account/compare.h"

namespace kerf::test {

// The runs in a folder.
std::vector<RunDigest> load_folder(const std::string& folder);

struct Calibration {
  struct Catch {
    std::string kernel;
    double share = 0;  // of GPU time
    size_t caught = 0;
  };

  size_t splits = 0;           // ways to draw three base and three other new runs that were tried
  size_t kernel_alarms = 0;    // those that call any kernel faster or slower
  size_t verdict_alarms = 0;   // those whose verdict is faster or slower
  size_t gate_alarms = 0;      // those that fail the gate at 5%
  std::vector<Catch> catches;  // of a 5% slowdown, for each kernel that holds 4% of GPU time or more

  size_t pairs = 0;  // every ordered pair of single runs
  size_t single_verdict_alarms = 0;
  size_t single_gate_alarms = 0;
};

// Tries `splits` of them, chosen with a fixed seed, or all if there are no more.
Calibration calibrate(const std::vector<RunDigest>& runs, size_t splits);

}  // namespace kerf::test
