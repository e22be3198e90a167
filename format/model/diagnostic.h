#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "format/model/recording.h"

namespace kerf {

enum class Severity : uint32_t {
  note,
  warning,  // what is there may mislead, or something asked for is missing
  loss,     // events are missing, so totals are too low
};
constexpr auto enumerator_names(Severity) { return std::array{"note", "warning", "loss"}; }

// Lost or doubtful data. It travels with the report into every tool.
struct Diagnostic {
  Severity severity = Severity::note;
  std::string code;       // stable, such as "dropped-records"
  std::string message;    // the cause and the remedy; leaves out the count, so that repeats merge
  uint64_t count = 0;     // how many things it befell; 0 where that means nothing
  RecordingId recording;  // none for the file as a whole

  bool operator==(const Diagnostic&) const = default;
};

// The two codes that decide a report's integrity.
constexpr std::string_view kTruncatedCode = "truncated";
constexpr std::string_view kDamagedCode = "damaged";
// One recording holds the calls of several processes, so correlations do not tie them to their work.
constexpr std::string_view kMixedProcessesCode = "import-mixed-processes";

enum class Integrity : uint32_t { complete, truncated, damaged };
constexpr auto enumerator_names(Integrity) { return std::array{"complete", "truncated", "damaged"}; }

// The message with its count, as one line for people.
std::string describe(const Diagnostic& diagnostic);

}  // namespace kerf
