#include "diff/run/load.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <set>
#include <thread>

#include "analyze/load/load.h"
#include "analyze/pattern/pattern.h"
#include "diff/run/parts.h"
#include "format/convert/open.h"
#include "support/file_backing.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

// More would multiply the memory that loading takes.
constexpr size_t kMostThreads = 4;

RunDigest load_run(const RunInput& input, const LoadOptions& options) {
  std::vector<fs::path> files;
  for (const std::string& file : input.files) files.push_back(to_path(file));
  Filter filter = options.filter;
  if (!input.range.empty()) filter.range = input.range;
  const auto [report, scope] = load(files, filter, {}, options.merge && input.label != input.files.front());
  Attribution attribution;
  Analysis analysis = analyze(report, scope, attribution);
  RunDigest run = digest_run(input.label, report, attribution, std::move(analysis));
  if (!input.kernel.empty()) keep_one_launch(run, input.kernel);
  if (!input.per_instance) return run;
  if (run.whole.gpu_ns() == 0)
    throw Error("no range that matches '" + input.range + "' has GPU work. kerf-analyze --table ranges lists them");
  const Pattern pattern(input.range, "--ranges");
  double instances = 0;
  int64_t end_ns = INT64_MIN;
  for (const Event<RangeSite> range : report.ranges) {
    if (range.start_ns < end_ns || !pattern.matches(report.strings[report.ranges.site(range).name])) continue;
    ++instances;
    end_ns = range.end_ns();
  }
  keep_one_instance(run, instances);
  return run;
}

}  // namespace

std::vector<RunInput> find_runs(const std::vector<std::string>& paths, bool merge) {
  std::vector<RunInput> inputs;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // opening the file then says why
    const bool folder = fs::is_directory(to_path(path), unreadable);
    if (folder && merge) inputs.push_back({path});
    for (const fs::path& file : folder ? openable_files(to_path(path)) : std::vector{to_path(path)}) {
      const fs::path place = fs::canonical(file, unreadable);
      if (!unreadable && !seen.insert(place).second) {
        throw Error(
            formatted("{} is given twice for one side, which would pass for two runs that agree exactly. "
                      "Name each run once",
                      from_path(file)));
      }
      if (!folder || !merge) inputs.push_back({from_path(file)});
      inputs.back().files.push_back(from_path(file));
    }
  }
  return inputs;
}

std::vector<RunDigest> load_runs(const std::vector<RunInput>& inputs, const LoadOptions& options) {
  validate(options.filter);
  const FileBacking backing;
  std::vector<RunDigest> digests(inputs.size());
  std::vector<std::exception_ptr> errors(inputs.size());
  std::vector<std::vector<UnusableInput>> unusable(inputs.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < inputs.size(); i = next++) {
      try {
        digests[i] = load_run(inputs[i], options);
      } catch (const UnusableFiles& error) {
        unusable[i] = error.files;
      } catch (...) {
        errors[i] = std::current_exception();
        next = inputs.size();
      }
    }
  };
  std::vector<std::thread> others;
  const size_t threads = std::min({inputs.size(), kMostThreads, size_t{std::thread::hardware_concurrency()}});
  for (size_t i = 1; i < threads; ++i) others.emplace_back(work);
  work();
  for (std::thread& other : others) other.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  std::vector<UnusableInput> all;
  for (const std::vector<UnusableInput>& some : unusable) all.insert(all.end(), some.begin(), some.end());
  if (!all.empty()) throw UnusableFiles(std::move(all));
  return digests;
}

}  // namespace kerf
