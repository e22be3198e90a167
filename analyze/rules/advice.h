#pragma once

#include <optional>

#include "analyze/kernel/kernel_details.h"
#include "analyze/rules/finding.h"
#include "analyze/summary/summary.h"

namespace kerf {

// What a fuller capture would show, and the command that makes it.
struct CaptureAdvice {
  std::string message;
  std::string command;  // quoted for a shell
};

// The profiled command, quoted for a shell; a placeholder where Kerf did not record it.
std::string program_of(const Report& report);

// None unless an option can add to what the report says. `details` is beside the summary's kernels.
std::optional<CaptureAdvice> advise_capture(const Report& report, const Summary& summary,
                                            const std::vector<KernelDetails>& details,
                                            const std::vector<Finding>& findings);

}  // namespace kerf
