#include "analyze/load/load.h"

#include <algorithm>

#include "analyze/consistency/ranges.h"
#include "analyze/consistency/ranks.h"
#include "analyze/pattern/pattern.h"
#include "analyze/stacks/host_stacks.h"
#include "format/convert/open.h"
#include "support/text/utf8.h"

namespace kerf {

namespace {

// All that --range keeps is in doubt with the range.
void doubt_range_filter(const Pattern& range, std::vector<Doubt>& doubts) {
  for (Doubt& doubt : doubts) {
    const bool named =
        std::ranges::any_of(doubt.range_labels, [&range](const std::string& label) { return range.matches(label); });
    if (((doubt.figures | (named ? doubt.named_figures : 0)) & Doubt::range_work) != 0)
      doubt.figures |= Doubt::run_totals | Doubt::kernel_totals;
  }
}

std::string joined_messages(const std::vector<UnusableInput>& inputs) {
  std::string text;
  for (const UnusableInput& input : inputs) text += (text.empty() ? "" : ". ") + input.message;
  return text;
}

}  // namespace

UnusableFiles::UnusableFiles(std::vector<UnusableInput> all) : Error(joined_messages(all)), files(std::move(all)) {}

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
  return {Severity::loss, std::string(kUnusableFilesCode),
          "some of the job's files could not be read: " + joined_messages(errors), errors.size()};
}

ScopedReport prepare(Report report, const Filter& filter, bool whole_job) {
  resolve_stacks(report);
  std::vector<Doubt> doubts = close_leaked_ranges(report);
  for (const Diagnostic& diagnostic : report.diagnostics) {
    if (diagnostic.code == kMixedProcessesCode)
      doubts.push_back({diagnostic, "the trace mixes several processes", Doubt::range_work | Doubt::step_time});
  }
  if (!filter.range.empty()) doubt_range_filter(Pattern(filter.range, "--range"), doubts);
  if (!filter.rank && !filter.process) {
    for (Doubt& doubt : check_ranks(report, whole_job)) doubts.push_back(std::move(doubt));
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
