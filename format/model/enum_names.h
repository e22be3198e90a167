#pragma once

#include <cstddef>
#include <string_view>

namespace kerf {

// An enum beside which `enumerator_names(Enum)` gives an array of the names, in the order of their numbers.
template <class Enum>
concept NamedEnum = requires(Enum value) { enumerator_names(value); };

// The enumerator's own name, as JSON and exports spell it.
template <NamedEnum Enum>
std::string_view to_string(Enum value) {
  constexpr auto kNames = enumerator_names(Enum{});
  const auto index = static_cast<size_t>(value);
  return index < kNames.size() ? kNames[index] : "unknown";
}

}  // namespace kerf
