#pragma once

#include <optional>

#include "analyze/summary/summary.h"

namespace kerf {

// What a fuller capture would show, and the command that makes it.
struct CaptureAdvice {
  std::string message;
  std::string command;  // quoted for a shell
};

// The profiled command, quoted for a shell; a placeholder where Kerf did not record it.
std::string program_of(const Report& report);

// None when the report has all that Kerf can collect, or no kernels.
std::optional<CaptureAdvice> advise_capture(const Report& report, const Summary& summary);

}  // namespace kerf
