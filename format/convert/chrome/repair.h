// The invalid JSON that PyTorch is known to write: it does not escape names, and leaves out values that are empty.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kerf::convert {

// With stray backslashes and control characters escaped, and null for a missing value.
std::string repaired_json(std::string_view json);

// These two take the text of one event that does not parse.
//
// With the quotes inside its name escaped. The name is taken to end where another of an event's members begins.
std::optional<std::string> with_name_escaped(std::string_view event);
// Its category, if the text is plainly one whole event and no more.
std::optional<std::string_view> category_of_broken(std::string_view event);

}  // namespace kerf::convert
