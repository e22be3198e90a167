#include "analyze/summary/host_line.h"

#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {

HostLine host_line(const Report& report, FrameId frame) {
  const Frame& known = report.frames[frame];
  return {std::string(report.strings[known.file]), known.line, std::string(report.strings[known.function]),
          std::string(report.strings[known.text])};
}

std::string describe(const HostLine& line) {
  if (line.file.empty()) return line.function;
  return formatted("{}{} in {}", file_name_of(line.file), line.line == 0 ? "" : formatted(":{}", line.line),
                   line.function);
}

}  // namespace kerf
