#include "capture/launcher/local/cost_probe.h"
#include "capture/launcher/local/local.h"
#include "capture/launcher/options.h"
#include "capture/launcher/remote/remote.h"
#include "capture/system/child.h"
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/error.h"

int main(int argc, char** argv) {
  using namespace kerf::capture;
  const auto body = [&] {
#ifdef KERF_LOCAL_CAPTURE
    if (argc == 3 && argv[1] == std::string_view(kProbeOption)) return run_cost_probe(std::stoull(argv[2]));
#endif
    const std::optional<Options> options = parse_options(argc, argv);
    if (!options) return 0;
    if (options->counters.list_sections) {
      kerf::write_stdout(section_listing());
      return 0;
    }
    if (!options->host.empty()) return capture_remotely(*options);
#ifdef KERF_LOCAL_CAPTURE
    if (options->serve) return serve();
    if (options->served) system::Interrupts::never_forward();
    if (options->counters.list_metrics) return list_metrics(*options);
    if (options->prepare_block) return prepare_block(*options);
    if (options->doctor) return run_doctor(*options);
    return options->attach ? attach(*options) : capture_locally(*options);
#else
    throw kerf::Error(
        "this build cannot capture on this machine, which takes Linux and a CUDA toolkit with CUPTI at build time. "
        "To capture on another: kerf-capture --host USER@BOX -- PROGRAM");
#endif
  };
  return kerf::run_tool(kTool, body, kExitOwnFailure);
}
