// Shared libraries, opened at run time and never closed.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kerf::capture::system {

class Library {
 public:
  // A path, or a name for the loader's own search. When that fails, error() says why.
  explicit Library(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  const std::string& error() const { return error_; }
  std::string path() const;
  // The name that it gives itself, such as "libcupti.so.12", whatever its file is called. Empty if it has none.
  std::string soname() const;
  // Null when it, or the library, is missing.
  void* symbol(const char* name) const;

 private:
  void* handle_;
  std::string error_;
};

// What the loader would give the object that holds `code` for this name; null if nothing.
void* symbol_seen_from(const void* code, const char* name);

// The path of a library in this process whose file name starts with `prefix`; empty if there is none.
std::string loaded_library(std::string_view prefix);

struct Module {
  std::string path;    // empty for code that no file holds
  uintptr_t base = 0;  // what the loader has added to the file's addresses
  uint64_t identity = 0;
};
// One for each address.
std::vector<Module> modules_of(std::span<const uintptr_t> addresses);
// Changes when the file is rebuilt or replaced. 0 if there is none.
uint64_t identity_of(const std::string& path);

}  // namespace kerf::capture::system

// A pointer to `function` in a Library, typed by its declaration and named as macros have it (cuMemAlloc_v2); or null.
#define KERF_LOOK_UP(library, function) reinterpret_cast<decltype(&(function))>((library).symbol(KERF_QUOTED(function)))
#define KERF_QUOTED(name) #name
