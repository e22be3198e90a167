#include "analyze/rules/advice.h"

#include <algorithm>

#include "support/text/escape.h"
#include "support/text/utf8.h"

namespace kerf {

// Another tool's idea of the command cannot be trusted to keep its words apart.
std::string program_of(const Report& report) {
  const Recording* main = main_recording(report.recordings);
  return main && main->producer == "kerf" && !main->command.empty() ? shell_command(main->command) : "PROGRAM ARGS...";
}

std::optional<CaptureAdvice> advise_capture(const Report& report, const Summary& summary,
                                            const std::vector<KernelDetails>& details,
                                            const std::vector<Finding>& findings) {
  const auto is_other_maker = [](const Device& device) { return device.name.starts_with("AMD"); };
  if (summary.kernels.launches == 0 || std::ranges::any_of(report.devices, is_other_maker)) return std::nullopt;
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
  const Recording* main = main_recording(report.recordings);
  const bool in_python = main != nullptr && main->producer == "kerf" && !main->command.empty() &&
                         file_name_of(main->command.front()).starts_with("python");
  const auto lacks_line = [](const Finding& finding) {
    return finding.severity == Severity::warning && finding.kernel.empty();
  };
  const bool tried = std::ranges::count(report.diagnostics, "no-stacks", &Diagnostic::code) > 0;
  if (in_python && report.frames.empty() && !tried && std::ranges::any_of(findings, lacks_line))
    return {{"A capture with stacks would name the lines of your program:", "kerf-capture -- " + program_of(report)}};
  // Counters tell a kernel's author what to change.
  constexpr int64_t kPartsOfAll = 10;
  int64_t own_ns = 0;
  for (const KernelDetails& kernel : details) {
    const bool is_own = kernel.kind.library.empty() && kernel.kind.category != KernelCategory::communication;
    if (is_own && !is_whole_graph(kernel.shapes.front().site)) own_ns += kernel.total_ns;
  }
  if (own_ns < summary.kernels.added_ns() / kPartsOfAll) return std::nullopt;
  // A full capture that still lacks something says why in its diagnostics.
  if (was_full || has_source) return std::nullopt;
  return {{has_counters ? "A full capture would also show stalls, memory traffic and the source lines to blame:"
                        : "Hardware counters would also show what limits each kernel, and the source lines to blame:",
           "kerf-capture --set full -- " + program_of(report)}};
}

}  // namespace kerf
