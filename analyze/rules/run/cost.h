#pragma once

#include <cstdint>

#include "format/model/report.h"

namespace kerf {

// What the instances of a fault cost together.
struct Cost {
  uint64_t count = 0;
  int64_t time_ns = 0;  // spent on the things counted
  int64_t saving_ns = 0;
  double amount = 0;  // whatever else the rule adds up, such as bytes
  TimeSpan when;      // of the instance with the largest saving, like `example`
  uint32_t example = 0;
  int64_t example_saving_ns = -1;
  double share = 0;           // for the saving: of the steady run, or of the whole for what comes before or after
  uint64_t set_up_count = 0;  // those in no range that come before or after all steps, or all kernels

  void add(const Cost& other) {
    count += other.count;
    time_ns += other.time_ns;
    saving_ns += other.saving_ns;
    amount += other.amount;
    share += other.share;
    set_up_count += other.set_up_count;
    if (other.example_saving_ns <= example_saving_ns) return;
    when = other.when;
    example = other.example;
    example_saving_ns = other.example_saving_ns;
  }
};

}  // namespace kerf
