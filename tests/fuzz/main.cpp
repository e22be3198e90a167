// Writes the fuzzers' seeds that are not text: make_seeds SOURCE_ROOT OUT.
#include <algorithm>
#include <vector>

#include "analyze/kernel/live/sharing.h"
#include "format/convert/convert.h"
#include "format/model/translation.h"
#include "format/reader.h"
#include "format/writer.h"
#include "support/text/formatted.h"
#include "tests/bench/synthetic/synthetic.h"
#include "tests/format/random_report.h"
#include "tests/fuzz/envelopes.h"
#include "tests/fuzz/harness.h"

namespace kerf::fuzz {
namespace {

namespace fs = std::filesystem;

// A few events of each kind and samples of each series, and the one profile with its launches.
Report excerpt(const Report& report, const KernelProfile* profile) {
  constexpr size_t kInstructions = 32;
  constexpr size_t kSamples = 16;
  const size_t events = profile ? 2 : 60;
  ReportBuilder builder;
  Translation translate(report, builder);
  for (const Recording& recording : report.recordings) {
    translate.map_recording(report.recordings.id_of(recording), builder.recording(recording), 0);
  }
  const auto copy = [&](const auto& event) {
    builder.add(translate(event.site), event.start_ns, event.duration_ns, event.correlation);
  };
  for_each_event_table(report, [&](const auto& table) {
    for (size_t i = 0; i < std::min(events, table.size()); ++i) copy(table[i]);
  });
  for (Series series : report.series) {
    series.samples.resize(std::min(kSamples, series.samples.size()));
    if (profile || series.samples.size() < kSamples || report.kernels.empty()) continue;
    translate.copy(series);
    if (report.metrics[series.metric].name != live_metric::kInterval) continue;
    for (size_t i = 1; i + 5 < kSamples; i += 4) {
      const int64_t start_ns = series.samples[i].time_ns + 100;
      copy(Event<KernelSite>{start_ns, series.samples[i + 3].time_ns - start_ns, 0, report.kernels[0].site});
    }
  }
  if (profile) {
    KernelProfile shorter = *profile;
    shorter.instructions.resize(std::min(kInstructions, shorter.instructions.size()));
    translate.copy(shorter);
    copy(Event<KernelSite>{report.bounds().value_or(TimeSpan()).start_ns, 500'000, 0, profile->site});
  }
  return builder.finish();
}

void write_seeds(const fs::path& root, const fs::path& out) {
  constexpr size_t kProfilesOfAReport = 11;
  size_t count = 0;
  const auto add = [&](const char* target, std::string_view bytes) {
    fs::create_directories(out / target);
    fs::path path = out / target / formatted("seed-{}", ++count);
    write_file(path, bytes);
    return path;
  };
  uint8_t tasks = 0;
  const auto add_payload = [&](const Report& base, const Report& next) {
    const auto task = static_cast<Task>(tasks++ % static_cast<uint8_t>(Task::count));
    const bool paired = task == Task::diff || task == Task::diff_of_several;
    add("payload",
        payload_of(serialize_report(next), 0, task) + (paired ? payload_of(serialize_report(base), 1, task) : ""));
  };
  for (uint32_t seed = 1; seed <= static_cast<uint8_t>(Task::count); ++seed) {
    const Report report = test::random_report(seed, 1 + seed % 2, 16);
    add_payload(test::random_report(seed + 1, 1, 16), report);
    convert_files(
        {{add("container", serialize_report(report))}, add("chrome", ""), "json", OutputFile::Existing::replace});
  }
  add_payload(synthetic::make_report({.events = 200}), synthetic::make_report({.events = 300, .kernel_scale = 2}));
  for (const fs::path& file : fs::directory_iterator(root / "testdata")) {
    if (file.extension() != ".kerf") continue;
    Report report = read_report(file);
    // Prose would take most of the mutations.
    for (Metric& metric : report.metrics) metric.description.clear();
    for (SourceFile& source : report.source_files) source.text = std::string(300, '\n') + "line";
    const Report few = excerpt(report, nullptr);
    // Only a report with live samples reaches their analysis, so it gets every task.
    for (int i = 0; i < (has_live_samples(report) ? static_cast<int>(Task::count) : 1); ++i) add_payload(few, few);
    for (size_t i = 0; i < std::min(kProfilesOfAReport, report.profiles.size()); ++i) {
      const Report one = excerpt(report, &report.profiles[i]);
      add_payload(one, one);
    }
  }
  for (const char* target : {"chrome", "csv", "nsys"}) {
    for (const fs::path& file : fs::directory_iterator(root / "tests/fuzz/seeds" / target)) {
      std::string bytes = read_file(file);
      add(target, bytes);
      if (file.extension() == ".txt") bytes = database_of(bytes);
      const Report imported = *try_open(add(target, bytes));
      add_payload(imported, imported);
    }
  }
}

}  // namespace
}  // namespace kerf::fuzz

int main(int argc, char** argv) {
  KERF_ASSERT(argc == 3);
  kerf::fuzz::write_seeds(argv[1], argv[2]);
}
