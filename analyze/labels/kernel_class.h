// What a kernel's name says of it.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "format/model/enum_names.h"

namespace kerf {

enum class KernelCategory : uint8_t {
  matrix_product,
  attention,
  convolution,
  normalization,
  elementwise,
  reduction,
  layout,
  optimizer,
  communication,
  other,
};
constexpr auto enumerator_names(KernelCategory) {
  return std::array{"matrix product", "attention", "convolution", "normalization", "elementwise",
                    "reduction",      "layout",    "optimizer",   "communication", "other"};
}
constexpr size_t kKernelCategories = enumerator_names(KernelCategory()).size();

// What rules look for.
enum class KernelTrait : uint8_t {
  fp32_units,         // a float32 product or convolution that leaves the tensor cores idle
  layout_conversion,  // between channels-first and channels-last
  channels_first,     // a kernel that is much slower than its channels-last twin
  softmax,
  optimizer_update,  // the last of the kernels that an unfused Adam runs for each tensor
  fused_optimizer,
  generated,  // by a compiler, while the program runs
};
constexpr auto enumerator_names(KernelTrait) {
  return std::array{"fp32-units",       "layout-conversion", "channels-first", "softmax",
                    "optimizer-update", "fused-optimizer",   "generated"};
}

struct KernelClass {
  std::string label;  // short and readable; the name itself for a kernel that no pattern knows
  KernelCategory category = KernelCategory::other;
  std::string library;  // empty for what may be the user's own
  uint32_t traits = 0;

  bool has(KernelTrait trait) const { return (traits >> static_cast<uint32_t>(trait) & 1U) != 0; }
};

}  // namespace kerf
