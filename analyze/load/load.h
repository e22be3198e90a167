// The one way from files to a report that can be analysed, for kerf-analyze, kerf-diff and kerf-view.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analyze/load/filter.h"
#include "format/reader.h"

namespace kerf {

struct UnusableInput {
  std::string path;
  std::string message;  // names the file, the cause and the remedy
};

// Its message names them all. They may have left events behind, so to go on, start again without them.
struct UnusableFiles : Error {
  explicit UnusableFiles(std::vector<UnusableInput> all);
  std::vector<UnusableInput> files;
};

// Merges the files, which may be of any format, through `builder`. Throws UnusableFiles once it has tried them all.
Report read_files(std::span<const std::filesystem::path> files, ReportBuilder builder, const Progress& progress);

// Calls `read` until it succeeds, each time without the files that it found unusable, which move to `errors`. False
// if none is left.
bool read_usable(std::vector<std::filesystem::path>& files, std::vector<UnusableInput>& errors,
                 const std::function<void()>& read);
constexpr std::string_view kUnusableFilesCode = "unusable-files";
// Says in a job's report that some of its files are not in it.
Diagnostic unusable_files_diagnostic(const std::vector<UnusableInput>& errors);

// Gives a finished report's calls their stacks, checks its ranges and ranks, and filters it. With `whole_job`, every
// rank is meant to be there.
ScopedReport prepare(Report report, const Filter& filter, bool whole_job = false);

// The files as one report, so prepared. Under a FileBacking (support/file_backing.h), its size is bounded by the disk.
ScopedReport load(std::span<const std::filesystem::path> files, const Filter& filter, const Progress& progress = {},
                  bool whole_job = false);

}  // namespace kerf
