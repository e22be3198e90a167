#include "capture/launcher/local/tracing_cost.h"

#include <cstring>
#include <filesystem>
#include <sstream>

#include "capture/cupti/cupti.h"
#include "capture/launcher/local/cost_probe.h"
#include "capture/launcher/local/injection.h"
#include "capture/system/host.h"
#include "support/error.h"
#include "support/output_file.h"
#include "support/own_executable.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

namespace fs = std::filesystem;

constexpr auto kKeptFor = std::chrono::hours(24);

fs::path cache_folder() {
  const std::string base = system::variable("XDG_CACHE_HOME").value_or("");
  if (!base.empty()) return fs::path(base) / "kerf";
  const std::string home = system::variable("HOME").value_or("");
  if (home.empty()) throw Error("there is no cache folder");
  return fs::path(home) / ".cache" / "kerf";
}

// `start` runs the program that it is given, and returns its status.
template <class Start>
ProbeTimes probe(uint64_t device_key, const Start& start) {
  system::Pipe result;
  const system::Pipe errors;
  if (start(system::ChildSetup{.command = {own_executable().string(), kProbeOption, std::to_string(device_key)},
                               .output = &result.writing,
                               .errors = &errors.writing}) != 0) {
    throw Error("the probe failed");
  }
  result.writing = {};
  const std::string bytes = result.reading.read();
  ProbeTimes times;
  if (bytes.size() != sizeof times) throw Error("the probe gave no times");
  std::memcpy(static_cast<void*>(&times), bytes.data(), sizeof times);
  return times;
}

std::string measure(uint64_t device_key, Settings settings) {
  const ProbeTimes plain =
      probe(device_key, [](const system::ChildSetup& setup) { return system::Child(setup).wait(); });
  const ProbeTimes traced = probe(device_key, [&settings](const system::ChildSetup& setup) {
    settings.output = "/dev/null";
    Injection injection;
    const int status = injection.run(setup, settings);
    return injection.control().started > injection.control().failed ? status : 1;
  });
  const auto added = [&](int64_t ProbeTimes::* time) { return std::max<int64_t>(traced.*time - plain.*time, 0); };
  return formatted("cost-per-launch-ns {}\ncost-of-traced-launch-ns {}\ncost-per-graph-node-ns {}\ncost-on-gpu-ns {}\n",
                   added(&ProbeTimes::launch_ns), traced.launch_ns, added(&ProbeTimes::graph_node_ns),
                   added(&ProbeTimes::gpu_node_ns));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> tracing_cost(const Control& control, const Settings& settings,
                                                              bool may_measure) try {
  const uint64_t device_key = control.devices[0];
  if (device_key == 0) return {};
  const Settings traced = {.cupti = settings.cupti,
                           .cupti_forced = settings.cupti_forced,
                           .all_calls = settings.all_calls,
                           .stacks = settings.stacks == "none" ? "none" : "native"};
  const fs::path path =
      cache_folder() / formatted("cost-{:016x}", Control::key_of(formatted("{} {} {}", device_key, driver_version(),
                                                                           encode_settings(traced))));
  std::error_code missing;
  const fs::file_time_type measured = fs::last_write_time(path, missing);
  if (may_measure && (missing || measured + kKeptFor < fs::file_time_type::clock::now())) {
    fs::create_directories(path.parent_path());
    OutputFile file(path, OutputFile::Existing::replace);  // first, so that nothing is measured that cannot be kept
    file.write(measure(device_key, traced));
    file.commit();
  }
  std::vector<std::pair<std::string, std::string>> entries;
  std::istringstream lines(system::read_small_file(path).value_or(""));
  for (std::string name, value; lines >> name >> value;) entries.emplace_back(name, value);
  return entries;
} catch (const std::exception&) {
  return {};  // the analysis says that the cost is unknown
}

}  // namespace kerf::capture
