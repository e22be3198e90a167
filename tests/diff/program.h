// Synthetic runs, written as the list of what a program launches.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "diff/account/compare.h"

namespace kerf::test {

constexpr int64_t kUs = 1000;

struct Op {
  std::string name;  // a kernel's, or "copy", or "pageable copy"
  int64_t ns = 0;
  std::string range;  // inside the step
  uint32_t grid = 1024;
  bool beside = false;  // starts with the one before, on another stream
};

struct Program {
  std::vector<Op> step;
  int steps = 10;
  bool marks_steps = true;  // if not, none are looked for either
  int64_t gap_ns = kUs;     // idle before each operation
  std::vector<Op> setup;
  std::vector<Op> first_step;  // before the usual work of the first step
  int64_t warm_up_ns = 0;      // idle inside the first step
  std::string gpu = "Synthetic GPU";
  std::string producer = "kerf";
  std::string set = "trace";
  double sm_clock_hz = 1.98e9;
  bool ended = true;
  bool records_copies = true;
  bool whole_graphs = false;
  std::string domain;  // of the ranges inside the step
  // After every third step, this many of its operations run in a step that unrecorded time of this length cuts.
  size_t cut_step_ops = 0;
  int64_t unrecorded_ns = 0;
};

Report record(const Program& program);
RunDigest digest(const Program& program);
Comparison compare(const Program& base, const Program& next, const CompareOptions& options = {});

// By its name on either side. Throws when there is none.
const KernelChange& kernel(const Comparison& comparison, std::string_view name);
const RangeChange& range(const Comparison& comparison, std::string_view name);
std::vector<std::string> warning_codes(const Comparison& comparison);
std::vector<std::string> reason_codes(const KernelChange& kernel, size_t most = SIZE_MAX);

// Fails the test unless kernels, copies, overlap and idle time add up.
void expect_parts_sum(const Comparison& comparison);
// Fails the test unless `backward` is what swapping the sides of `forward` should give.
void expect_mirrored(const Comparison& forward, const Comparison& backward);

}  // namespace kerf::test

namespace kerf {
void PrintTo(Verdict verdict, std::ostream* out);
}
