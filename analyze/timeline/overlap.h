// How much kernels ran beside other kernels on their device.
#pragma once

#include <vector>

#include "format/model/report.h"

namespace kerf {

struct Overlap {
  double total_ns = 0;  // of the undisturbed launches
  double shared_ns = 0;

  double fraction() const { return total_ns > 0 ? shared_ns / total_ns : 0; }
};

// By the position of a KernelSite. It is approximate: a launch is held against those that began before it, and the next
// to begin.
std::vector<Overlap> measure_overlap(const Report& report);

}  // namespace kerf
