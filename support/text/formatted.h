// fmt's formatting behind its small base header, which compiles several times faster than the whole library.
#pragma once

#include <fmt/base.h>

#include <string>

namespace kerf {

std::string vformatted(fmt::string_view pattern, fmt::format_args arguments);

// For numbers, characters and strings; it never depends on the locale.
template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return vformatted(pattern.get(), fmt::make_format_args(arguments...));
}

}  // namespace kerf
