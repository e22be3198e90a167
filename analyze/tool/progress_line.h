#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace kerf {

// Progress on standard error, once the work has taken a while: one line that a terminal rewrites and then clears, or in
// a log, a line now and then.
class ProgressLine {
 public:
  explicit ProgressLine(std::string tool);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void update(size_t done, size_t files, double share);

 private:
  std::string tool_;
  bool terminal_;
  std::chrono::steady_clock::time_point next_;
  size_t shown_width_ = 0;
};

}  // namespace kerf
