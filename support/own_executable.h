#pragma once

#include <filesystem>

namespace kerf {

// With links resolved. Empty if the system does not say.
std::filesystem::path own_executable();

}  // namespace kerf
