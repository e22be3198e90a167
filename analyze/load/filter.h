// The part of a report that the user asked about. Every offline tool takes the same options.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/summary/scope.h"

namespace kerf {

class CommandLine;

// Conditions hold together. Patterns are RE2, and match anywhere in a name.
struct Filter {
  std::string kernel;              // on the short name, or if none matches, the label; copies and memsets are left out
  std::string range;               // on the name or path of an NVTX range around the launch, or an operator's name
  std::string from;                // times since the report's start, such as "1.5s" or "200ms"
  std::string to;                  // work counts when it starts between the two
  std::optional<int64_t> device;   // its ordinal
  std::optional<int64_t> process;  // its process id
  std::optional<int64_t> rank;
  std::optional<int64_t> skip_steps;  // drops all up to the end of this many steps
  bool skip_warm_up = false;          // drops all up to the first steady step

  // These three drop nothing.
  std::string code;      // on the files whose lines count as the user's
  std::string steps;     // "auto" or empty, "infer", "none", "range:REGEX" or "kernel:REGEX"
  std::string patterns;  // a file of the user's, for kernels' labels and categories

  bool empty() const { return *this == Filter{.code = code, .steps = steps, .patterns = patterns}; }
  bool operator==(const Filter&) const = default;
};

// Adds --kernel, --range, --from, --to, --device, --process, --rank, --skip-steps, --skip-warmup, --steps,
// --kernel-patterns and --code, under a heading. A tool whose own --kernel means something else gives another name for
// that one.
void add_filter_options(CommandLine& command_line, Filter& filter, const std::string& kernel_option = "--kernel");

// Throws Error for a pattern or time that cannot be read. Call it before opening any file.
void validate(const Filter& filter);

// A report of what passes, for everything else to work on as usual. Sites and their ids stay; events move. A note in
// its diagnostics says what was asked for, and a warning when nothing passed.
ScopedReport apply_filter(Report report, const Filter& filter);

}  // namespace kerf
