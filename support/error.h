#pragma once

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace kerf {

// Unusable input or usage. The message names the file, the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Thrown out of a long operation whose progress callback asked it to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "kerf: bug at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace kerf

// For bugs only, never for input. Stays on in release builds.
#define KERF_ASSERT(condition) ((condition) ? void() : ::kerf::fail_assertion(#condition, __FILE__, __LINE__))
