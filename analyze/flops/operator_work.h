// The arithmetic and the least memory traffic of PyTorch's products, convolutions and attention, from their inputs.
#pragma once

#include <optional>
#include <string>

#include "format/model/report.h"

namespace kerf {

struct OperatorWork {
  double flop = 0;
  double bytes = 0;  // each input read once, and each output written once
  std::string type;  // of the first operand, in PyTorch's spelling
};

// None for any other operator, and where an input that the count depends on was not recorded.
std::optional<OperatorWork> work_of_operator(const Report& report, const RangeSite& site);

}  // namespace kerf
