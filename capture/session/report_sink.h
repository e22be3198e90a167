// One process's way into the report file. A write that fails costs its events, counted, and nothing else.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "capture/control.h"
#include "capture/session/part.h"
#include "capture/settings.h"
#include "format/writer.h"

namespace kerf::capture {

class ReportSink {
 public:
  ReportSink(const Settings& settings, Control& control);
  ReportSink(const ReportSink&) = delete;
  ReportSink& operator=(const ReportSink&) = delete;

  // These two leave the part spent.
  void write(Part& part);
  // Writes only when the file would otherwise say something else, or ever more rarely to show that time has passed.
  void write_pending(Part& part);
  void end(const Recording& recording);

 private:
  bool append();

  std::string path_;
  int64_t mark_;
  Control& control_;
  std::string bytes_;
  ReportWriter writer_;
  std::vector<Diagnostic> unwritten_diagnostics_;
  bool complained_ = false;

  uint64_t pending_digest_ = 0;  // of the pending chunk that the recording now ends with; 0 for none
  int64_t pending_since_ns_ = 0;
  int64_t pending_due_ns_ = 0;
};

}  // namespace kerf::capture
