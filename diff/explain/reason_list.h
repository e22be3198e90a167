// Collects the figures that moved between two builds of a kernel, and ranks them.
#pragma once

#include <string>
#include <vector>

#include "analyze/kernel/kernel_details.h"
#include "diff/comparison.h"

namespace kerf {

class ReasonList {
 public:
  enum class Rank { first, cause, symptom, last, fact };

  // `direction` is 1 when a launch became slower, -1 when faster, and 0 when neither.
  explicit ReasonList(int direction) : direction_(direction) {}

  bool became_faster() const { return direction_ < 0; }
  bool time_moved() const { return direction_ != 0; }

  // How far a cost moved the way that the time did, as a logarithm. Zero for a small move, or one the other way.
  double strength(Figure base_cost, Figure new_cost) const;

  // Leaves out a cause or symptom without strength.
  void add(Rank rank, double strength, const char* code, std::string text);
  std::vector<ChangeReason> ranked();

 private:
  struct RankedReason {
    Rank rank;
    double strength;
    ChangeReason reason;
  };

  int direction_;
  std::vector<RankedReason> reasons_;
};

// The cost that stands for a figure of which more is better.
inline Figure inverse(Figure value) { return value > 0.0 ? Figure(1 / *value) : std::nullopt; }

// "LABEL BASE → NEW"
std::string moved(std::string_view label, double base, double next, std::string (*format)(double));

void add_launch_reasons(const KernelDetails& base, const KernelDetails& next, ReasonList& reasons);
void add_counter_reasons(const KernelCounters& base, const KernelCounters& next, ReasonList& reasons);

}  // namespace kerf
