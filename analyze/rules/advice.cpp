#include "analyze/rules/advice.h"

#include <algorithm>

#include "support/text/escape.h"

namespace kerf {

// Another tool's idea of the command cannot be trusted to keep its words apart.
std::string program_of(const Report& report) {
  const Recording* main = main_recording(report.recordings);
  return main && main->producer == "kerf" && !main->command.empty() ? shell_command(main->command) : "PROGRAM ARGS...";
}

std::optional<CaptureAdvice> advise_capture(const Report& report, const Summary& summary) {
  if (summary.kernels.launches == 0) return std::nullopt;
  const auto any_profile = [&](const auto& has) {
    return std::any_of(report.profiles.begin(), report.profiles.end(), has);
  };
  const bool has_counters = any_profile([](const KernelProfile& profile) { return !profile.values.empty(); });
  const bool has_source = any_profile([](const KernelProfile& profile) { return !profile.instructions.empty(); });
  const bool was_full = std::any_of(report.recordings.begin(), report.recordings.end(), [](const Recording& recording) {
    return std::any_of(recording.settings.begin(), recording.settings.end(),
                       [](const auto& setting) { return setting.first == "set" && setting.second == "full"; });
  });
  if (!has_timeline(report)) {
    return {{"A full capture would feed every rule, and show copies, idle time and what the host did:",
             "kerf-capture --set full -- " + program_of(report)}};
  }
  // A full capture that still lacks something says why in its diagnostics.
  if (was_full || has_source) return std::nullopt;
  return {{has_counters ? "A full capture would also show stalls, memory traffic and the source lines to blame:"
                        : "Hardware counters would also show what limits each kernel, and the source lines to blame:",
           "kerf-capture --set full -- " + program_of(report)}};
}

}  // namespace kerf
