#include "analyze/load/load.h"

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

ScopedReport load(std::span<const std::filesystem::path> files, const Filter& filter, const Progress& progress) {
  return apply_filter(read_files(files, ReportBuilder(), progress), filter);
}

}  // namespace kerf
