#include "analyze/tool/progress_line.h"

#include "support/cli/terminal.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

using namespace std::chrono_literals;

ProgressLine::ProgressLine(std::string tool)
    : tool_(std::move(tool)),
      terminal_(is_terminal(stderr)),
      next_(std::chrono::steady_clock::now() + (terminal_ ? 300ms : 2s)) {}

ProgressLine::~ProgressLine() {
  if (shown_width_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(shown_width_), "");
}

void ProgressLine::update(size_t done, size_t files, double share) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + (terminal_ ? 100ms : 5s);
  std::string text = formatted("{:3.0f}%", 100 * share);
  if (files > 1) text += formatted(", {} of {} files", format_count(done), format_count(files));
  if (!terminal_) return print_message(tool_, text);
  text = tool_ + ": " + text;
  shown_width_ = text.size();
  std::fprintf(stderr, "\r%s", text.c_str());
  std::fflush(stderr);
}

}  // namespace kerf
