#pragma once

#include <string>
#include <string_view>

namespace kerf {

// "ns::scale<ns::half>" gives "scale<half>".
std::string without_namespaces(std::string_view name);

}  // namespace kerf
