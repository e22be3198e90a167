#include "format/convert/import/importer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "format/model/kernel_name.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf::convert {
namespace {

// A symbol refers to its earlier parts as "S3_" or "T_", and repeats a part for each type of a pack after "Dp" or, in
// an expression, "sp". Both multiply, so a short symbol can stand for gigabytes, and the demangler has no limit.
bool demangles_briefly(std::string_view symbol) {
  const bool has_expression =
      symbol.find('X') != symbol.npos || symbol.find("DT") != symbol.npos || symbol.find("Dt") != symbol.npos;
  size_t references = 0;
  size_t expansions = 0;
  bool in_reference = false;
  char before = '\0';
  for (const char c : symbol) {
    references += in_reference && c == '_';
    expansions += c == 'p' && (before == 'D' || (before == 's' && has_expression));
    in_reference = c == 'S' || c == 'T' || (in_reference && ((c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z')));
    before = c;
  }
  return expansions <= 2 && references <= (expansions == 2 ? 8U : 24U);
}

}  // namespace

ImportedRecording::ImportedRecording(ReportBuilder& builder, Recording recording)
    : builder_(&builder), id_(builder.report().recordings.size()) {
  if (builder.has_recording(recording.uid)) throw AlreadyRead();
  // Appending a recording that starts at zero shows how far the builder moves this clock.
  const auto start_ns = std::exchange(recording.start_ns, 0);
  const auto end_ns = std::exchange(recording.end_ns, std::nullopt);
  Report alone;
  alone.recordings.add(std::move(recording));
  builder.append(alone);
  shift_ns_ = *std::exchange(edit().start_ns, std::nullopt);
  if (start_ns) edit().start_ns = on_report_clock(*start_ns);
  if (end_ns) edit().end_ns = on_report_clock(*end_ns);
}

void ImportedRecording::note(Severity severity, std::string_view code, std::string message, uint64_t count) {
  builder_->add(Diagnostic{severity, std::string(code), std::move(message), count, id_});
}

void Skipped::add(std::string_view kind, uint64_t count) {
  constexpr size_t kMaxKinds = 64;
  constexpr size_t kMaxKindBytes = 64;
  if (count == 0) return;
  kind = kind.substr(0, kMaxKindBytes);
  auto entry = counts_.find(kind);
  if (entry == counts_.end())
    entry = counts_.try_emplace(std::string(counts_.size() < kMaxKinds ? kind : "other")).first;
  entry->second += count;
}

void Skipped::report(ImportedRecording& recording, std::string_view things) const {
  if (counts_.empty()) return;
  std::vector<std::pair<std::string, uint64_t>> kinds(counts_.begin(), counts_.end());
  std::ranges::stable_sort(kinds, [](const auto& a, const auto& b) { return a.second > b.second; });
  std::string list;
  uint64_t total = 0;
  for (const auto& [kind, count] : kinds) {
    list += formatted("{}{} {}", list.empty() ? "" : ", ", format_count(count), kind);
    total += count;
  }
  recording.note(Severity::note, "import-skipped",
                 formatted("{} that Kerf does not use were left out: {}", things, list), total);
}

void report_ending(const Source& source, ImportedRecording& recording) {
  if (source.ending() == Source::Ending::cut) {
    recording.edit().ended = false;
    recording.note(Severity::loss, kTruncatedCode,
                   "the gzip file was cut short, so what came last is missing; copy it again if the original is whole");
  } else if (source.ending() == Source::Ending::damaged) {
    recording.note(
        Severity::loss, kDamagedCode,
        "the gzip file fails its own check, so events may be missing or wrong; copy it again, in binary mode");
  }
}

void report_untimed(ImportedRecording& recording, uint64_t count) {
  if (count == 0) return;
  recording.note(
      Severity::loss, "import-untimed",
      "some events have no usable time: GPU work among them counts without a duration, and the rest is left out",
      count);
}

std::string_view without_api_version(std::string_view name) {
  while (true) {
    const size_t letter = name.find_last_not_of("0123456789");
    if (letter == name.npos || letter < 2 || letter + 1 == name.size() || name.substr(letter - 1, 2) != "_v")
      return name;
    name = name.substr(0, letter - 1);
  }
}

StringId kernel_name(std::string_view name, ReportBuilder& builder) {
  return name.starts_with("_Z") && demangles_briefly(name) ? builder.string(demangle(std::string(name)))
                                                           : builder.string(name);
}

std::string cuda_version_text(int64_t version) { return formatted("{}.{}", version / 1000, version % 1000 / 10); }

}  // namespace kerf::convert
