#include "python/bindings/opened_report.h"

#include "format/convert/open.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::python {

OpenedReport::OpenedReport(const std::vector<std::string>& paths, const Filter& filter) {
  if (paths.empty()) throw Error("name a report to open");
  validate(filter);
  AnalyzedReport& report = batch_.reports.emplace_back();
  report.path = paths.size() == 1 ? paths[0] : formatted("{} and {} more", paths[0], paths.size() - 1);
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // opening the file then says why
    const bool folder = std::filesystem::is_directory(to_path(path), unreadable);
    for (const std::filesystem::path& file : folder ? openable_files(to_path(path)) : std::vector{to_path(path)})
      report.files.push_back(from_path(files.emplace_back(file)));
  }
  scoped_ = load(files, filter, {}, report.files != std::vector{report.path});
}

const Batch& OpenedReport::batch() {
  const std::lock_guard lock(mutex_);
  if (!analysed_) batch_.reports[0].analysis = analyze(scoped_.report, scoped_.scope, attribution_);
  analysed_ = true;
  return batch_;
}

std::vector<Prediction> OpenedReport::predict(const std::vector<std::string>& scenarios) {
  std::vector<Scenario> parsed;
  for (const std::string& text : scenarios) parsed.emplace_back(parse_scenario(text)).patterns = scoped_.scope.patterns;
  const Analysis& analysis = batch().reports[0].analysis;
  return kerf::predict(scoped_.report, attribution_, analysis.model.get(), analysis.timeline->steps, parsed);
}

}  // namespace kerf::python
