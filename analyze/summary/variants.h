// Numbers the compiled variants of a kernel, which share its name. An autotuner tries each in turn and then keeps to
// one, so the first is the one that was launched last. One that was rarely launched, as at a run's end, comes after
// the others.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "format/model/report.h"

namespace kerf {

class Variants {
 public:
  using Key = std::pair<std::string, uint32_t>;  // the short name and KernelSite::code
  static Key key_of(const Report& report, const KernelSite& site);

  // Takes a whole report, or each batch of one.
  void add(const Report& batch);
  // From 1. Kernels that have no other variant are left out.
  std::map<Key, uint32_t> numbers(const Report& report) const;

 private:
  struct Use {
    uint64_t launches = 0;
    int64_t last_ns = INT64_MIN;
  };
  std::vector<Use> by_site_;
};

}  // namespace kerf
