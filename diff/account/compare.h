#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diff/comparison.h"
#include "diff/run/digest.h"

namespace kerf {

struct CompareOptions {
  std::vector<std::string> pairs;  // like "OLD=NEW"
  // By default a step when the runs differ in their number of steps, when some were recorded in part, or when
  // warm-up does GPU work of its own.
  std::optional<Basis> basis;
  double margin = 0.02;     // with several runs per side, a smaller change is "same"
  double threshold = 0.05;  // and without
};

// Reads no files. Neither side may be empty. Throws Error for a pair or a basis that the runs do not have.
Comparison compare(std::span<const RunDigest> base, std::span<const RunDigest> next,
                   const CompareOptions& options = {});

inline Comparison compare(const RunDigest& base, const RunDigest& next, const CompareOptions& options = {}) {
  return compare({&base, 1}, {&next, 1}, options);
}

}  // namespace kerf
