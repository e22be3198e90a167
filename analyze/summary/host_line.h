#pragma once

#include <cstdint>
#include <string>

#include "format/model/report.h"

namespace kerf {

// A place in the program's own source. It owns its text.
struct HostLine {
  std::string file;
  uint32_t line = 0;
  std::string function;
  std::string text;  // may be empty

  auto operator<=>(const HostLine&) const = default;
};

HostLine host_line(const Report& report, FrameId frame);

// Such as "train.py:12 in step".
std::string describe(const HostLine& line);

}  // namespace kerf
