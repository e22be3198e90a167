#include "capture/session/report_sink.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "capture/system/file.h"
#include "capture/system/host.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

// Off the program's threads there is time for more than the default, and it saves 2%.
constexpr int kCompressionLevel = 7;

uint64_t digest_of(const Report& report) {
  uint64_t digest = 0;
  for_each_event_table(report, [&digest](const auto& table) {
    for (const auto event : table) {
      uint64_t weight = 1;
      if constexpr (requires { table.site(event).timing; }) weight = static_cast<uint64_t>(table.site(event).timing);
      digest += weight * (1 + (event.correlation != 0 ? event.correlation : event.start_ns));
    }
  });
  return digest;
}

}  // namespace

ReportSink::ReportSink(const Settings& settings, Control& control)
    : path_(settings.output),
      mark_(settings.output_mark),
      control_(control),
      writer_([this](std::string_view chunk) { bytes_ += chunk; }, kCompressionLevel) {}

void ReportSink::write(Part& part) {
  for (Diagnostic& diagnostic : std::exchange(unwritten_diagnostics_, {})) part.builder().add(std::move(diagnostic));
  Report report = part.builder().take_part();
  writer_.write(report);
  writer_.write_diagnostics(report);
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.severity != Severity::note) ++control_.troubled;
  }
  pending_digest_ = 0;
  if (append()) return;
  unwritten_diagnostics_ = std::move(report.diagnostics);
  const uint64_t lost = report.event_count() + report.profiles.size();
  control_.unwritten += lost;
  unwritten_diagnostics_.push_back(
      {Severity::loss, "write-failed",
       formatted("events could not be written: {}. Free some space, or write elsewhere with -o",
                 std::strerror(control_.write_error)),
       lost, RecordingId(0)});
}

void ReportSink::write_pending(Part& part) {
  const Report report = part.builder().take_part();
  const uint64_t digest = digest_of(report);
  const int64_t now_ns = system::now_ns();
  if (digest == pending_digest_ && (digest == 0 || now_ns < pending_due_ns_)) return;
  if (std::exchange(pending_digest_, digest) != digest) pending_since_ns_ = now_ns;
  pending_due_ns_ = now_ns + (now_ns - pending_since_ns_) / 8;
  writer_.write_pending(report);
  append();
}

void ReportSink::end(const Recording& recording) {
  Report report;
  report.recordings.add(recording);
  report.diagnostics = std::exchange(unwritten_diagnostics_, {});
  writer_.write_diagnostics(report);
  writer_.end(report);
  append();
}

bool ReportSink::append() {
  if (path_.empty()) bytes_.clear();  // between blocks
  const int error = bytes_.empty() ? 0 : system::append_to(path_, mark_, std::exchange(bytes_, {}));
  if (error == 0) return true;
  control_.write_error = error;
  // The launcher may be on another host, or dead.
  if (!std::exchange(complained_, true)) {
    std::fprintf(stderr, "kerf: cannot write %s: %s. The program goes on\n", printable(path_).c_str(),
                 error == ESTALE ? "it has been replaced" : std::strerror(error));
  }
  return false;
}

}  // namespace kerf::capture
