#include "capture/control.h"
#include "capture/launcher/local/local.h"
#include "capture/system/host.h"
#include "capture/system/linux/shared_page.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// The process may be the launcher, or any under it.
Control& control_of(int64_t id) {
  const auto process = static_cast<uint32_t>(id);
  const system::Ownership ownership = process == id ? system::ownership_of(process) : system::Ownership::missing;
  if (ownership == system::Ownership::missing) throw Error(formatted("there is no process {}", id));
  if (ownership == system::Ownership::foreign) {
    throw Error(formatted("process {} belongs to another user, and only its owner can attach to it", id));
  }
  std::string address = system::shared_page_of(process);
  if (address.empty()) {
    const auto settings = decode_settings(system::variable_of(process, kSettingsVariable));
    if (!settings) {
      throw Error(
          formatted("process {} was not launched under Kerf. Start it with: kerf-capture --start-paused PROGRAM", id));
    }
    address = settings->control;
  }
  void* page = system::open_shared_page(address);
  if (page == nullptr) throw Error(formatted("the kerf-capture that launched process {} is gone, or is elsewhere", id));
  return *static_cast<Control*>(page);
}

}  // namespace

int attach(const Options& options) {
  Control& control = control_of(*options.attach);
  const bool start = options.command.front() == "start";
  const uint32_t running = control.started - control.ended;
  const uint32_t obeyed_before = control.obeyed;
  const uint32_t order = control.order + 1;
  control.order = order % 2 == (start ? 1 : 0) ? order : order + 1;
  system::wait_until(2 * system::kSecondNs, [&] { return control.obeyed - obeyed_before >= running; });
  const char* state = start ? "recording" : "paused";
  print_message(kTool, running == 0 ? formatted("{}, from when the program starts CUDA", state)
                                    : formatted("{} ({} of {} CUDA processes answered)", state,
                                                control.obeyed - obeyed_before, running));
  return 0;
}

}  // namespace kerf::capture
