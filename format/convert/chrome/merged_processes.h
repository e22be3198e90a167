// The processes of a trace that was merged from those of several ranks, as SGLang does it: every "pid" gets its rank's
// label in front, as in "[TP01-DP00] 4711".
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kerf::convert {

class MergedProcesses {
 public:
  // Numbers the labels from 0 as they first appear; a pid without one is of process 0. Throws Error past a limit.
  uint32_t number_of(std::string_view pid);
  // By number; empty if no pid had a label. Tensor-parallel ranks stand as they are if they all differ. Otherwise the
  // processes are ranked in the order of their labels.
  std::vector<uint32_t> ranks() const;

 private:
  std::map<std::string, uint32_t, std::less<>> numbers_;
};

}  // namespace kerf::convert
