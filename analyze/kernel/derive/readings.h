// Raw metrics of one or several profiles.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "analyze/kernel/counters.h"

namespace kerf {

struct Report;

struct Readings {
  std::vector<MetricReading> metrics;  // by name
  std::string absent_reason;           // that holds for every metric

  const MetricReading* find(std::string_view name) const;
  size_t value_count() const;
  // The value of the first name that has one. A sum over SMs ("sm__") and over their schedulers ("smsp__") stand for
  // each other.
  Figure value(std::string_view name) const;
  Figure first(std::initializer_list<std::string_view> names) const;
  // A percentage as a fraction.
  Figure fraction(std::string_view name) const;
  // The fraction of its peak that a unit of the SM, such as "sm__pipe_alu_cycles_active", reached over the kernel's
  // duration: as measured, or from that over the SM's active cycles.
  Figure sm_load(std::string_view unit) const;
};

Readings read_profile(const Report& report, const KernelProfile& profile);

// The means of several profiles of one shape.
Readings combine_readings(std::span<const Readings> parts);

}  // namespace kerf
