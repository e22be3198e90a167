#include "analyze/load/load.h"

#include "analyze/consistency/ranges.h"
#include "analyze/consistency/ranks.h"
#include "format/convert/open.h"
#include "support/text/utf8.h"

namespace kerf {

Report read_files(std::span<const std::filesystem::path> files, ReportBuilder builder, const Progress& progress) {
  std::vector<UnusableInput> unusable;
  for (size_t i = 0; i < files.size(); ++i) {
    try {
      open_into(files[i], builder, [&](double share) {
        return !progress || progress((static_cast<double>(i) + share) / static_cast<double>(files.size()));
      });
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      unusable.push_back({from_path(files[i]), error.what()});
    }
  }
  if (!unusable.empty()) throw UnusableFiles(std::move(unusable));
  return builder.finish();
}

bool read_usable(std::vector<std::filesystem::path>& files, std::vector<UnusableInput>& errors,
                 const std::function<void()>& read) {
  while (!files.empty()) {
    try {
      read();
      return true;
    } catch (const UnusableFiles& unusable) {
      for (const UnusableInput& input : unusable.files) {
        errors.push_back(input);
        std::erase(files, to_path(input.path));
      }
    }
  }
  return false;
}

Diagnostic unusable_files_diagnostic(const std::vector<UnusableInput>& errors) {
  return {Severity::loss, "unusable-files",
          "some of the job's files could not be read, such as " + errors.front().message, errors.size()};
}

ScopedReport prepare(Report report, const Filter& filter, bool whole_job) {
  std::vector<Doubt> doubts = close_leaked_ranges(report);
  if (!filter.rank && !filter.process) {
    for (Doubt& doubt : check_ranks(report.recordings, whole_job)) doubts.push_back(std::move(doubt));
  }
  ScopedReport scoped = apply_filter(std::move(report), filter);
  scoped.scope.doubts.insert(scoped.scope.doubts.end(), doubts.begin(), doubts.end());
  return scoped;
}

ScopedReport load(std::span<const std::filesystem::path> files, const Filter& filter, const Progress& progress,
                  bool whole_job) {
  return prepare(read_files(files, ReportBuilder(), progress), filter, whole_job);
}

}  // namespace kerf
