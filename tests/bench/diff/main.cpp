// kerf-calibrate FOLDER...: false alarms and catches on runs of one build, over every way to split each folder.
#include <cstdint>

#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "tests/diff/calibration.h"

namespace kerf {
namespace {

void print_rate(const std::string& what, size_t count, size_t of) {
  write_stdout(formatted("  {:>6} {:>5} of {:<5} {}\n",
                         format_percent(static_cast<double>(count) / static_cast<double>(of)), count, of, what));
}

int run(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const test::Calibration result = test::calibrate(test::load_folder(argv[i]), SIZE_MAX);
    write_stdout(formatted("{}, three runs per side\n", argv[i]));
    print_rate("call any kernel faster or slower", result.kernel_alarms, result.splits);
    print_rate("call the run faster or slower", result.verdict_alarms, result.splits);
    print_rate("fail the gate at 5%", result.gate_alarms, result.splits);
    for (const test::Calibration::Catch& target : result.catches) {
      print_rate(formatted("catch 5% in {} ({} of GPU time)", elide(target.kernel, 50), format_percent(target.share)),
                 target.caught, result.splits);
    }
    write_stdout("one run per side\n");
    print_rate("call the run faster or slower", result.single_verdict_alarms, result.pairs);
    print_rate("fail the gate at 5%", result.single_gate_alarms, result.pairs);
  }
  return kExitSuccess;
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  return kerf::run_tool("kerf-calibrate", [&] { return kerf::run(argc, argv); });
}
