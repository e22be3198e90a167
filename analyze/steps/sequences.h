// A process's launches and waits as a sequence of tokens, in which loops are then looked for.
#pragma once

#include <vector>

#include "analyze/steps/repetition.h"
#include "analyze/steps/steps.h"

namespace kerf {

// After kWaitToken come copies by their direction, memsets, and then two for each kernel: alone, and first in a graph.
constexpr uint32_t kCopyToken = 1;
constexpr uint32_t kMemsetToken = 9;
constexpr uint32_t kKernelToken = 10;
constexpr uint32_t kInputToken = kCopyToken + static_cast<uint32_t>(Direction::host_to_device);

struct Sequence {
  LargeVector<Symbol> symbols;
  std::vector<uint32_t> new_variants;  // the calls that first launch a kernel's code, in order
  // Of a tuner's trials, which are left out: their work, and the symbol that follows the last.
  double trials_ns = 0;
  uint32_t after_trials = 0;
  size_t launches = 0;
  size_t switches = 0;  // between threads that launch kernels
  ThreadId launching;
};

class EventRecords {
 public:
  explicit EventRecords(const Report& report) : report_(report) {
    for (const CallSite& site : report.calls.sites)
      sites_.push_back(report.strings[site.name].find("EventRecord") != std::string_view::npos);
  }

  size_t count(uint32_t from_call, uint32_t until_call) const {
    size_t count = 0;
    for (uint32_t call = from_call; call < until_call; ++call) count += sites_[report_.calls.site_index(call)] ? 1 : 0;
    return count;
  }

 private:
  const Report& report_;
  std::vector<bool> sites_;
};

// By recording. Of several waits in a row, only the first is there. What a compiler or an autotuner launches to try out
// code is not.
std::vector<Sequence> read_sequences(const Report& report, const Attribution& attribution, const KernelTable& kernels,
                                     const EventRecords& records);

}  // namespace kerf
