#pragma once

#include <string>
#include <string_view>

#include "support/text/namespaces.h"

namespace kerf {

// A demangled name with its namespaces and template arguments, but no return type or parameters:
// "void ns::scale<float, 4>(float*, int)" gives "ns::scale<float, 4>". Any other text comes back as it is.
std::string_view short_name(std::string_view demangled);

// The demangled form of an Itanium C++ symbol; any other text comes back as it is.
std::string demangle(const std::string& symbol);

}  // namespace kerf
