#include "capture/launcher/closing.h"

#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include "analyze/summary/kernel_summary.h"
#include "capture/system/host.h"
#include "format/model/kernel_name.h"
#include "format/reader.h"
#include "support/cli/terminal.h"
#include "support/document/document.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::capture {
namespace {

constexpr size_t kTopKernels = 10;
// Kerf is to be gone within half a second of the program. This reads about two million launches.
constexpr int64_t kReadingCpuNs = 250 * system::kMillisecondNs;

void print_kernels(const KernelTable& kernels) {
  if (kernels.rows.empty()) return;
  TextTable table{{{"Share"}, {"Time"}, {"Launches"}, {"Kernel", Column::name}}};
  for (const KernelSummary& kernel : kernels.rows) {
    if (table.rows.size() == kTopKernels) break;
    table.rows.push_back({kernel.durations ? format_percent(kernel.share) : kAbsentText,
                          kernel.durations ? format_duration(static_cast<double>(kernel.total_ns)) : kAbsentText,
                          format_count(kernel.launches), kernel.name});
  }
  const std::string text = render_text(table, {wants_colour(stderr), terminal_width(stderr).value_or(120)});
  std::fprintf(stderr, "\n%s\n", text.c_str());
}

// The first unfinished kernel of each stream, which is where a hang is to be found.
class Stuck {
 public:
  void add(const Report& batch) {
    for (const auto event : batch.kernels) {
      const KernelSite& site = batch.kernels.site(event);
      if (site.timing != Timing::unfinished) continue;
      Queue& queue = queues_[site.stream.index];
      const std::pair order(event.start_ns, event.correlation);
      if (queue.launches++ > 0 && order >= queue.order) continue;
      queue.order = order;
      queue.first = short_name(batch.strings[site.name]);
    }
  }

  void print(const Report& report) const {
    size_t left = kTopKernels;
    for (const auto& [stream, queue] : queues_) {
      if (left-- == 0) return print_message(kTool, "kerf-analyze lists more unfinished kernels");
      const Maybe<uint32_t> rank = report.recordings[report.streams[StreamId(stream)].recording].rank;
      print_message(
          kTool, formatted("{}{} had not finished{}", rank ? formatted("rank {}: ", *rank) : "", printable(queue.first),
                           queue.launches == 1
                               ? ""
                               : formatted(", with {} more queued behind it", format_count(queue.launches - 1))));
    }
  }

 private:
  struct Queue {
    uint64_t launches = 0;
    std::pair<int64_t, uint32_t> order;
    std::string first;
  };

  std::map<uint32_t, Queue> queues_;  // by stream
};

void print_diagnostics(const Report& report) {
  std::set<std::string> said;  // ranks tend to have the same trouble
  for (const Diagnostic& diagnostic : report.diagnostics) {
    const std::string text = (diagnostic.severity == Severity::note ? "note: " : "warning: ") + describe(diagnostic);
    if (said.insert(text).second) print_message(kTool, text);
  }
}

}  // namespace

bool print_closing(const std::string& path, bool brief) {
  std::error_code ignored;
  const std::string size = format_bytes(static_cast<double>(std::filesystem::file_size(path, ignored)));
  const std::string next = brief ? "" : formatted(". Next: kerf-analyze {0}, or kerf-view {0}", shell_word(path));
  KernelSummarizer summarizer;
  Stuck stuck;
  ReportBuilder builder([&](const Report& batch) {
    summarizer.add(batch);
    stuck.add(batch);
  });
  try {
    const int64_t deadline_ns = system::cpu_time_ns() + kReadingCpuNs;
    read_into(path, builder, [deadline_ns](double) { return system::cpu_time_ns() < deadline_ns; });
  } catch (const Cancelled&) {
    print_message(kTool, formatted("wrote {} ({}), too large to sum up here{}", path, size, next));
    return false;
  } catch (const Error& error) {
    print_message(kTool, error.what());
    return false;
  }
  const Report report = builder.finish();
  const KernelTable kernels = summarizer.finish(report);
  if (!brief) print_kernels(kernels);
  print_diagnostics(report);
  stuck.print(report);
  print_message(kTool, formatted("wrote {} ({} {}, {}){}", path, format_count(kernels.launches),
                                 kernels.launches == 1 ? "launch" : "launches", size, next));
  return true;
}

}  // namespace kerf::capture
