#include "tests/fuzz/harness.h"

#include <fstream>
#include <iterator>
#include <random>

#include "format/convert/open.h"
#include "format/writer.h"
#include "support/text/formatted.h"

namespace kerf::fuzz {
namespace {

namespace fs = std::filesystem;

struct Folder {
  Folder() { fs::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }

  fs::path path = fs::temp_directory_path() / formatted("kerf-fuzz-{:x}", std::random_device()());
};

template <class Read>
std::optional<Report> unless_refused(const Read& read) try {
  return read();
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

fs::path scratch_file(std::string_view name) {
  static const Folder folder;
  fs::remove(folder.path / name);
  return folder.path / name;
}

std::string read_file(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_file(const fs::path& path, std::string_view bytes) {
  KERF_ASSERT(std::ofstream(path, std::ios::binary) << bytes << std::flush);
}

std::optional<Report> try_parse(std::string_view bytes) {
  return unless_refused([bytes] { return parse_report(bytes); });
}

std::optional<Report> try_open(const fs::path& path) {
  return unless_refused([&path] { return open_report(path); });
}

void check_round_trip(const Report& report) {
  if (report.recordings.empty()) return;
  const Report again = parse_report(serialize_report(report));
  KERF_ASSERT(again.integrity() == report.integrity());
  KERF_ASSERT(again.event_count() == report.event_count());
  KERF_ASSERT(again.profiles.size() == report.profiles.size());
  KERF_ASSERT(again.bounds() == report.bounds());
}

void check_import(std::string_view bytes) {
  constexpr size_t kFewEvents = 10'000;  // a row of a summary stands for many, which teach nothing more
  const fs::path path = scratch_file("input");
  write_file(path, bytes);
  const std::optional<Report> report = try_open(path);
  if (report && report->event_count() <= kFewEvents) check_round_trip(*report);
}

}  // namespace kerf::fuzz
