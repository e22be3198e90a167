// A synthetic report of one kernel on a GPU like an H100, for tests that need counters of their own choosing.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyze/analysis.h"

namespace kerf::test {

struct SyntheticInstruction {
  uint32_t line = 1;
  std::string sass;
  std::map<std::string, uint64_t> counts;  // by metric, or by stall reason
};

struct SyntheticShape {
  uint32_t blocks = 65536;
  uint32_t threads = 256;
  uint32_t registers = 32;
  uint32_t shared_bytes = 0;
  uint32_t local_bytes = 0;
  uint32_t launches = 1;
  int64_t duration_ns = 100'000;
  bool side_by_side = false;  // the launches all run at once
  std::map<std::string, double> metrics;
  std::vector<SyntheticInstruction> instructions;
  uint32_t code = 0;

  // Sets the speed of light, in percent.
  SyntheticShape& busy(double sm, double l1, double l2, double dram);
};

Report synthetic_report(const std::vector<SyntheticShape>& shapes, const std::string& source_text = "",
                        const std::string& name = "kernel", bool knows_memory = false);

KernelDetails details_of(const std::vector<SyntheticShape>& shapes, const std::string& source_text = "");

// Those about kernels.
std::vector<Finding> kernel_findings_of(const Report& report);

}  // namespace kerf::test
