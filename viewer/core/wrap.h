// Breaking text into lines. ImGui's own wrapping also breaks after a point or a comma, and so within a number.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kerf::view {

// Breaks at spaces, and within a word only when it is wider than a line. `fitting` says how many bytes from the start
// of a text fit on one.
std::string wrap(std::string_view text, const std::function<size_t(std::string_view)>& fitting);

}  // namespace kerf::view
