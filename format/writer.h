// Writes .kerf files, all at once or part by part.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "format/model/report.h"
#include "support/output_file.h"

namespace kerf {

class ReportWriter {
 public:
  // Receives whole chunks. Processes may append to one file as long as each call is one write.
  using Sink = std::function<void(std::string_view)>;

  explicit ReportWriter(Sink sink, int compression_level = 3);
  ~ReportWriter();

  // Writes the events, profiles and samples of `part`, with its devices and its named streams and threads. A recording
  // is begun when its uid is first seen. This serves as a builder's drain.
  void write(const Report& part);

  // Diagnostics are apart because a drain is handed them again and again. Counts add up over calls.
  void write_diagnostics(const Report& part);

  // What is under way in the one recording of `part`: launches in flight and open ranges. A reader takes it only when
  // it is the last chunk of that recording, which is so after a kill.
  void write_pending(const Report& part);

  // Ends those recordings of `part` that have `ended` set.
  void end(const Report& part);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string serialize_report(const Report& report);
void write_report(const Report& report, const std::filesystem::path& path, OutputFile::Existing existing);

}  // namespace kerf
