#include "analyze/flops/peaks.h"

#include <algorithm>
#include <string_view>

namespace kerf {
namespace {

struct Peaks {
  std::string_view name;
  double teraflop_per_s[4];  // by FlopUnit; 0 where it has no such unit
  double terabyte_per_s;     // 0 where the name does not tell its memory
};

// The first whose name is part of the device's counts. Those without figures stand before a namesake with others.
constexpr Peaks kPeaks[] = {{"MIG", {}, 0},
                            {"NVL", {}, 0},
                            {"GB200", {}, 0},
                            {"GH200", {}, 0},
                            {"H100 PCIe", {51, 378, 756, 1513}, 2.0},
                            {"H100 80GB HBM3", {67, 495, 989, 1979}, 3.35},
                            {"NVIDIA H200", {67, 495, 989, 1979}, 4.8},
                            {"NVIDIA B200", {75, 1100, 2250, 4500}, 7.7},
                            {"A100-SXM4-80GB", {19.5, 156, 312, 0}, 2.039},
                            {"A100-SXM4-40GB", {19.5, 156, 312, 0}, 1.555},
                            {"A100-", {19.5, 156, 312, 0}, 0},
                            {"A100 80GB", {19.5, 156, 312, 0}, 1.935},
                            {"NVIDIA L40S", {91.6, 183, 362, 733}, 0.864},
                            {"V100-SXM2", {15.7, 0, 125, 0}, 0.9},
                            {"V100-DGXS", {15.7, 0, 125, 0}, 0.9},
                            {"Tesla T4", {8.1, 0, 65, 0}, 0.32},
                            {"Instinct MI300X", {163.4, 0, 1307, 2615}, 5.3}};

const Peaks* peaks_of(const Device& device) {
  const auto* found = std::ranges::find_if(
      kPeaks, [&](const Peaks& peaks) { return device.name.find(peaks.name) != std::string::npos; });
  return found == std::end(kPeaks) ? nullptr : found;
}

}  // namespace

std::optional<double> peak_flop_per_s(const Device& device, FlopUnit arithmetic) {
  const Peaks* peaks = peaks_of(device);
  if (peaks == nullptr || arithmetic == FlopUnit::other) return std::nullopt;
  if (arithmetic == FlopUnit::tf32 && peaks->teraflop_per_s[1] == 0) arithmetic = FlopUnit::fp32;
  const double peak = peaks->teraflop_per_s[static_cast<size_t>(arithmetic)];
  return peak > 0 ? std::optional(peak * 1e12) : std::nullopt;
}

std::optional<double> peak_bytes_per_s(const Device& device) {
  const Peaks* peaks = peaks_of(device);
  return peaks != nullptr && peaks->terabyte_per_s > 0 ? std::optional(peaks->terabyte_per_s * 1e12) : std::nullopt;
}

}  // namespace kerf
