#pragma once

#include <string_view>

namespace kerf {

// How the name begins of the operator in which PyTorch runs an autograd node.
constexpr std::string_view kBackwardPrefix = "autograd::engine::evaluate_function: ";

}  // namespace kerf
