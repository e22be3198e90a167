#include "support/own_executable.h"

#ifdef _WIN32
#include <windows.h>
#elif defined(__APPLE__)
#include <mach-o/dyld.h>
#endif

#include <cstdint>
#include <string>

namespace kerf {

std::filesystem::path own_executable() {
  [[maybe_unused]] constexpr uint32_t kLongestPath = 32768;
  [[maybe_unused]] std::error_code ignored;
#ifdef _WIN32
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
  return path;
#elif defined(__APPLE__)
  std::string path(kLongestPath, '\0');
  uint32_t size = kLongestPath;
  return _NSGetExecutablePath(path.data(), &size) == 0 ? std::filesystem::canonical(path.c_str(), ignored) : "";
#else
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
#endif
}

}  // namespace kerf
