#include "capture/launcher/series.h"

#include "capture/system/child.h"
#include "support/cli/terminal.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::capture {

int run_plan(const Plan& plan, const std::function<int(const PlannedRun&)>& capture) {
  const system::Interrupts interrupts;
  if (plan.folder.empty()) return capture(plan.runs.front());
  for (const PlannedRun& run : plan.runs) {
    int status = capture(run);
    if (const int signal = system::Interrupts::take(); signal != 0 && status == 0) status = 128 + signal;
    if (status == 0) continue;
    print_message(
        kTool, formatted("stopping: {} ended with status {}. Remove it before you compare the runs", run.path, status));
    return status;
  }
  const char* tool = plan.runs.front().side.empty() ? "kerf-analyze" : "kerf-diff";
  print_message(kTool, formatted("Next: {} {}", tool, shell_word(plan.folder)));
  return 0;
}

void renew_input() {
  static const system::File input = system::File::standard(0);
  static const std::optional<int64_t> start = input.position();
  static int runs = 0;
  if (++runs > 1 && start) input.move_to(*start);
  if (runs == 2 && input.is_pipe()) {
    print_message(kTool,
                  "note: standard input is a pipe, so a run gets only what the earlier ones left. If the program "
                  "reads it, give it a file with <");
  }
}

}  // namespace kerf::capture
