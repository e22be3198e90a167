// What a kernel rule reads and returns. A new rule is a file here and a line in KERF_KERNEL_RULES.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/finding.h"
#include "analyze/rules/kernel/loads.h"

namespace kerf {

// The launches of one shape.
struct ShapeFacts {
  const ShapeDetails& shape;
  const KernelCounters& counters;  // all absent when it was not profiled
  const SourceView& source;        // empty without source-level data
  std::optional<Loads> loads;      // present when the counters say what bounds it
  Figure overlapped;               // as in KernelDetails
};

struct Diagnosis {
  Figure saving;         // of a launch's time; absent where there is no model
  bool certain = false;  // whether the evidence is enough for a warning, if the saving is too
  std::optional<SourceLocation> source;
  std::string message;
  std::string remedy;
  std::vector<Evidence> evidence;
};

struct KernelRule {
  std::string_view id;
  bool (*has_data)(const ShapeFacts&);
  std::optional<Diagnosis> (*diagnose)(const ShapeFacts&);  // called only where it has data
};

// Those from kDataReuse on give a sound kernel its next step, so they speak only of kernels that no other warns of.
#define KERF_KERNEL_RULES(RULE) \
  RULE(kUncoalescedAccess)      \
  RULE(kBankConflicts)          \
  RULE(kDivergence)             \
  RULE(kDoublePrecision)        \
  RULE(kLocalMemory)            \
  RULE(kAtomicContention)       \
  RULE(kSmallGrid)              \
  RULE(kTailEffect)             \
  RULE(kPartialWarps)           \
  RULE(kLowOccupancy)           \
  RULE(kDataReuse)              \
  RULE(kUnusedTensorCores)      \
  RULE(kPipelineDepth)          \
  RULE(kDominantStall)

#define KERF_DECLARE_RULE(name) extern const KernelRule name;
KERF_KERNEL_RULES(KERF_DECLARE_RULE)
#undef KERF_DECLARE_RULE

// The share of its warps' lanes that a block of this many threads fills.
inline double lanes_filled(uint64_t threads) {
  const uint64_t warps = (threads + kWarpThreads - 1) / kWarpThreads;
  return warps == 0 ? 1 : static_cast<double>(threads) / static_cast<double>(warps * kWarpThreads);
}

// "1 block", "16 blocks".
std::string blocks_text(uint64_t blocks);

}  // namespace kerf
