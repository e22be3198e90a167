// What an importer is, and what all of them need.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "format/convert/import/source.h"
#include "format/model/builder.h"
#include "format/model/translation.h"

namespace kerf::convert {

// Thrown with nothing added to the builder, by an importer that finds the file not to be its own after all.
class NotRecognised : public Error {
 public:
  NotRecognised()
      : Error(
            "it is not a Kerf report, a torch.profiler trace, an Nsight Systems SQLite export, or an Nsight Compute "
            "or nvprof CSV export. Make a report with kerf-capture") {}
};

// For a file of a known kind that no importer reads. `what` is such as "a Proton profile".
class Unsupported : public Error {
 public:
  explicit Unsupported(std::string_view what)
      : Error("it is " + std::string(what) +
              ", an unsupported format. Profile the program with kerf-capture or torch.profiler") {}
};

struct Importer {
  bool (*recognises)(std::string_view head);
  // Its Errors leave out the file's name.
  void (*import)(Source& source, ReportBuilder& builder);
};

// A recording that an importer fills. It takes times on the recording's own clock and moves them onto the report's.
class ImportedRecording {
 public:
  // Throws AlreadyRead when the builder has this uid.
  ImportedRecording(ReportBuilder& builder, Recording recording);

  RecordingId id() const { return id_; }
  Recording& edit() { return builder_->edit(id_); }
  int64_t on_report_clock(int64_t time_ns) const { return shift_ns_ == 0 ? time_ns : shifted(time_ns, shift_ns_); }

  template <class Site>
  void add(const Site& site, int64_t start_ns, int64_t duration_ns, uint32_t correlation = 0) {
    builder_->add(builder_->site(site), on_report_clock(start_ns), duration_ns, correlation);
  }
  void note(Severity severity, std::string_view code, std::string message, uint64_t count = 0);

 private:
  ReportBuilder* builder_;
  RecordingId id_;
  int64_t shift_ns_ = 0;
};

// Thrown for a file that the builder holds already; open_into() turns it into a warning.
struct AlreadyRead {};

// Counts what a report has no place for, by kind.
class Skipped {
 public:
  void add(std::string_view kind, uint64_t count = 1);
  bool empty() const { return counts_.empty(); }
  // One note, whose count is the total.
  void report(ImportedRecording& recording, std::string_view things) const;

 private:
  std::map<std::string, uint64_t, std::less<>> counts_;
};

// Adds the diagnostic for a compressed file that was cut or damaged, if it was.
void report_ending(const Source& source, ImportedRecording& recording);

// Adds the diagnostic for events whose times were missing or impossible, if there were any.
void report_untimed(ImportedRecording& recording, uint64_t count);

// Whether the builder would take an event with these times.
constexpr bool plausible_times(int64_t start_ns, int64_t duration_ns) {
  return start_ns >= -kMaxTimeNs && start_ns <= kMaxTimeNs && duration_ns >= 0 && duration_ns <= kMaxDurationNs;
}

// Absent for a number that is negative or does not fit.
template <class T>
constexpr Maybe<T> as_maybe(std::optional<int64_t> number) {
  return number && *number >= 0 && static_cast<uint64_t>(*number) < Maybe<T>::kAbsent ? static_cast<T>(*number)
                                                                                      : Maybe<T>::kAbsent;
}

// Unknown without `x`, or with a zero.
constexpr Dim3 make_dimensions(Maybe<uint32_t> x, Maybe<uint32_t> y, Maybe<uint32_t> z) {
  const Dim3 size{x.value_or(0), y.value_or(1), z.value_or(1)};
  return size.x == 0 || size.y == 0 || size.z == 0 ? Dim3() : size;
}

// "cudaLaunchKernel_v7000" and "cuMemAlloc_v2" without the suffix.
std::string_view without_api_version(std::string_view name);

// The name demangled, where it is a symbol that can safely be.
StringId kernel_name(std::string_view name, ReportBuilder& builder);

// 12040 gives "12.4".
std::string cuda_version_text(int64_t version);

}  // namespace kerf::convert
