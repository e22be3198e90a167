#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kerf {

// The size of a tensor's element, by either of PyTorch's spellings: "c10::BFloat16" and "long int", or "BFloat16" and
// "Long". None for any other.
std::optional<uint32_t> element_bytes(std::string_view type);

}  // namespace kerf
