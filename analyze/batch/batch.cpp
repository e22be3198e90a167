#include "analyze/batch/batch.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "analyze/batch/background_summarizer.h"
#include "analyze/consistency/ranks.h"
#include "format/convert/open.h"
#include "support/file_backing.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

// A report takes about eight times its size once loaded, so large files wait for each other.
constexpr uint64_t kMostBytesAtOnce = uint64_t{256} << 20;
// Up to here --summary loads a report, so that it can be checked against itself.
constexpr uint64_t kMostUnstreamedBytes = uint64_t{4} << 20;
constexpr double kReadingShare = 0.4;

// The files of one report, and what became of them.
struct Job {
  std::string path;
  std::vector<fs::path> files;
  uint64_t bytes = 0;
  bool large = false;            // or of unknown size
  bool streams_bounded = false;  // which needs a file that can be read again
  double share_done = 0;
  std::optional<AnalyzedReport> report;
  std::vector<UnusableInput> errors;
};

// Links to folders are not followed. A dangling link without an extension may have been one, and is reported.
void add_files_under(const fs::path& folder, std::vector<fs::path>& files, std::vector<UnusableInput>& errors) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    std::error_code unknown;
    if (from_path(entry->path().filename()).starts_with('.')) continue;
    if (stands_for_input(*entry) || (!entry->exists(unknown) && !entry->path().has_extension())) {
      files.push_back(entry->path());
    } else if (entry->is_directory(unknown) && !entry->is_symlink(unknown)) {
      add_files_under(entry->path(), files, errors);
    }
  }
  if (error) errors.push_back({from_path(folder), from_path(folder) + ": " + error.message()});
}

std::vector<fs::path> files_under(const fs::path& folder, std::vector<UnusableInput>& errors) {
  std::vector<fs::path> files;
  const size_t errors_before = errors.size();
  add_files_under(folder, files, errors);
  std::ranges::sort(files);
  return files.empty() && errors.size() == errors_before ? openable_files(folder) : files;
}

std::vector<Job> plan(const BatchRequest& request, std::vector<UnusableInput>& errors) {
  std::vector<Job> jobs;
  for (const std::string& input : request.inputs) {
    std::vector<fs::path> files;
    std::error_code error;
    try {
      const fs::path path = to_path(input);
      files = !fs::is_directory(path, error) ? std::vector{path}
              : request.recursive            ? files_under(path, errors)
                                             : openable_files(path);
    } catch (const Error& problem) {
      errors.push_back({input, problem.what()});
      continue;
    }
    for (const fs::path& file : files) {
      if (!request.merge || jobs.empty()) jobs.push_back({request.merge ? request.inputs[0] : from_path(file)});
      const uintmax_t bytes = fs::file_size(file, error);
      jobs.back().files.push_back(file);
      jobs.back().bytes += error ? 0 : bytes;
      jobs.back().streams_bounded = !error && !request.merge;
      jobs.back().large = jobs.back().large || jobs.back().bytes > kMostUnstreamedBytes || fs::is_other(file, error);
    }
  }
  if (request.merge && !jobs.empty()) jobs[0].errors = std::exchange(errors, {});
  if (request.merge && request.inputs.size() > 1 && !jobs.empty()) {
    jobs[0].path += formatted(" and {} more", request.inputs.size() - 1);
  }
  return jobs;
}

// Memory stays bounded as long as events come roughly in order of time. When they do not, the caller starts again.
std::optional<Analysis> try_streaming(Job& job, const BatchRequest& request, const Progress& progress) try {
  BackgroundSummarizer summarizer(job.streams_bounded ? StreamingUnion::bounded() : StreamingUnion());
  std::vector<KernelProfile> profiles;
  const auto drain = [&](const Report& batch) {
    if (!summarizer.add(batch)) throw Cancelled();
    profiles.insert(profiles.end(), batch.profiles.begin(), batch.profiles.end());
  };
  ReportBuilder builder(drain, BackgroundSummarizer::kBatchEvents);
  const Report report = read_files(job.files, std::move(builder), progress);
  std::optional<Summary> summary = summarizer.finish(report);
  if (!summary) throw Cancelled();
  summary->diagnostics.push_back(
      {Severity::note, "streamed",
       "--summary streamed this report, so launches were not checked against their work, and "
       "kernels that start early count in full. Leave it out for those"});
  return analyze_summary(std::move(*summary), report, profiles,
                         {.doubts = check_ranks(report, request.merge), .patterns = request.filter.patterns});
} catch (const Cancelled&) {
  job.streams_bounded = false;
  return std::nullopt;
}

Analysis load_and_analyze(const Job& job, const BatchRequest& request, const Progress& progress) {
  const ScopedReport loaded =
      load(job.files, request.filter, [&](double share) { return progress(kReadingShare * share); }, request.merge);
  if (request.summary_only) return analyze_summary(loaded);
  Attribution attribution;
  Analysis analysis = analyze(loaded.report, loaded.scope, attribution,
                              [&](double share) { return progress(kReadingShare + (1 - kReadingShare) * share); });
  analysis.what_if =
      predict(loaded.report, attribution, analysis.model.get(), analysis.timeline->steps, request.scenarios);
  analysis.forget_joins();
  return analysis;
}

void run_job(Job& job, const BatchRequest& request, const Progress& progress) try {
  const bool streams = request.summary_only && job.large && request.filter.empty() && request.budgets.empty();
  std::optional<Analysis> analysis;
  const auto read = [&] {
    while (!analysis)
      analysis = streams ? try_streaming(job, request, progress) : load_and_analyze(job, request, progress);
  };
  if (!read_usable(job.files, job.errors, read)) return;
  if (!job.errors.empty()) {
    analysis->summary.whole = false;
    analysis->summary.diagnostics.push_back(unusable_files_diagnostic(job.errors));
  }
  job.report = {job.path, {}, std::move(*analysis)};
  for (const fs::path& file : job.files) job.report->files.push_back(from_path(file));
  job.report->checks = check_budgets(request.budgets, job.report->analysis);
} catch (const std::bad_alloc&) {
  job.errors.push_back({job.path, job.path + ": out of memory; --summary needs little, whatever a report's size"});
} catch (const std::exception& error) {
  job.errors.push_back({job.path, job.path + ": " + error.what()});
}

// Hands jobs to threads in order.
class Queue {
 public:
  Queue(std::vector<Job>& jobs, const BatchProgress& progress) : jobs_(jobs), progress_(progress) {}

  void work(const BatchRequest& request) {
    std::unique_lock lock(mutex_);
    for (;;) {
      room_.wait(lock, [this] {
        return next_ == jobs_.size() || open_bytes_ == 0 || open_bytes_ + jobs_[next_].bytes <= kMostBytesAtOnce;
      });
      if (next_ == jobs_.size()) return;
      Job& job = jobs_[next_++];
      open_bytes_ += job.bytes;
      lock.unlock();
      run_job(job, request, [&](double share) {
        const std::lock_guard guard(mutex_);
        advance(job, share);
        return true;
      });
      lock.lock();
      open_bytes_ -= job.bytes;
      ++done_;
      advance(job, 1);
      room_.notify_all();
    }
  }

 private:
  void advance(Job& job, double share) {
    jobs_done_ += share - job.share_done;
    job.share_done = share;
    if (progress_) progress_(done_, jobs_.size(), jobs_done_ / static_cast<double>(jobs_.size()));
  }

  std::vector<Job>& jobs_;
  const BatchProgress& progress_;
  std::mutex mutex_;
  std::condition_variable room_;
  size_t next_ = 0;
  size_t done_ = 0;
  double jobs_done_ = 0;
  uint64_t open_bytes_ = 0;
};

}  // namespace

bool Batch::checks_pass() const {
  return std::ranges::all_of(
      reports, [](const AnalyzedReport& report) { return std::ranges::all_of(report.checks, &CheckResult::passed); });
}

Batch run_batch(const BatchRequest& request, const BatchProgress& progress) {
  Batch batch;
  std::vector<Job> jobs = plan(request, batch.errors);
  const FileBacking backing;
  Queue queue(jobs, progress);
  const size_t wanted = request.threads > 0 ? request.threads : std::thread::hardware_concurrency();
  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < std::min(wanted, jobs.size())) helpers.emplace_back([&] { queue.work(request); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
  }
  queue.work(request);
  for (std::thread& helper : helpers) helper.join();
  for (Job& job : jobs) {
    if (job.report) batch.reports.push_back(std::move(*job.report));
    batch.errors.insert(batch.errors.end(), job.errors.begin(), job.errors.end());
  }
  return batch;
}

}  // namespace kerf
