// What GPUs can do at most, by their makers' data sheets: dense, at the boost clock.
#pragma once

#include <optional>

#include "format/model/recording.h"

namespace kerf {

enum class FlopUnit { fp32, tf32, bits16, bits8, other };

// Both are none for a GPU that is not in the table, or for a part of one.
std::optional<double> peak_flop_per_s(const Device& device, FlopUnit arithmetic);
std::optional<double> peak_bytes_per_s(const Device& device);

}  // namespace kerf
