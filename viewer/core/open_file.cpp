#include "viewer/core/open_file.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

#include "analyze/load/load.h"
#include "format/convert/open.h"
#include "support/freed_memory.h"
#include "support/text/utf8.h"

namespace kerf::view {

namespace {

// A folder holds the ranks of one job. Those that can be read are shown, with a word on the rest.
ScopedReport load_path(const std::filesystem::path& path, const Filter& filter, const Progress& progress) {
  if (std::error_code missing; !std::filesystem::is_directory(path, missing)) return load({&path, 1}, filter, progress);
  std::vector<std::filesystem::path> files = openable_files(path);
  std::vector<UnusableInput> errors;
  ScopedReport job;
  if (!read_usable(files, errors, [&] { job = load(files, filter, progress, true); })) throw UnusableFiles(errors);
  if (!errors.empty()) job.report.diagnostics.push_back(unusable_files_diagnostic(errors));
  return job;
}

}  // namespace

struct OpenFile::Load {
  std::atomic<bool> cancelled = false;
  std::atomic<bool> analysing = false;
  std::atomic<bool> done = false;
  std::atomic<double> share = 0;
  std::string error;  // to be read once done
  std::mutex mutex;
  std::shared_ptr<const Contents> ready;  // under the mutex
  std::thread thread;

  // With `early`, the timeline is handed over before the analysis.
  void run(const std::filesystem::path& path, const Filter& filter, bool early) {
    const Progress progress = [this](double so_far) {
      share = so_far;
      if (analysing) return_freed_memory();
      return !cancelled;
    };
    try {
      const std::shared_ptr<const Contents> laid_out = lay_out(load_path(path, filter, progress));
      if (early) publish(laid_out);
      analysing = true;
      if (!progress(0)) throw Cancelled();
      publish(add_insights(*laid_out, from_path(path), progress));
    } catch (const Cancelled&) {
      error = "Loading was cancelled.";
    } catch (const std::bad_alloc&) {
      error = from_path(path) + ": it does not fit in memory. Close other reports, or use kerf-analyze";
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    return_freed_memory();
    done = true;
  }

  void publish(std::shared_ptr<const Contents> contents) {
    const std::lock_guard lock(mutex);
    ready = std::move(contents);
  }
};

OpenFile::OpenFile(std::filesystem::path path, Filter filter)
    : path_(std::move(path)),
      name_(from_path(path_.has_filename() ? path_.filename() : path_.parent_path().filename() / "")),
      filter_(std::move(filter)) {
  reload();
}

OpenFile::~OpenFile() {
  cancel();
  if (load_) load_->thread.join();
  contents_.reset();
  return_freed_memory();
}

std::optional<OpenFile::Stamp> OpenFile::current_stamp() const {
  std::error_code no_size;
  std::error_code no_time;
  const Stamp stamp = {std::filesystem::file_size(path_, no_size), std::filesystem::last_write_time(path_, no_time)};
  return no_size || no_time ? std::nullopt : std::optional(stamp);
}

void OpenFile::reload() {
  if (load_) return;
  cancelled_ = false;
  stamp_ = current_stamp();
  load_began_s_.reset();
  load_ = std::make_unique<Load>();
  load_->thread = std::thread(&Load::run, load_.get(), path_, filter_, contents_ == nullptr);
}

void OpenFile::cancel() {
  if (!load_) return;
  cancelled_ = true;
  load_->cancelled = true;
}

bool OpenFile::poll(double now_s) {
  if (!load_) {
    if (!watching() || now_s < next_look_s_) return false;
    const std::optional<Stamp> stamp = current_stamp();
    if (!stamp || stamp == stamp_) return false;
    grown_ = true;
    reload();
  }
  if (!load_began_s_) load_began_s_ = now_s;
  const bool done = load_->done;
  {
    const std::lock_guard lock(load_->mutex);
    if (load_->ready) contents_ = std::move(load_->ready);
  }
  if (done) {
    load_->thread.join();
    error_ = std::move(load_->error);
    load_.reset();
    // Following a large file takes at most a third of a core.
    next_look_s_ = now_s + std::max(0.5, 2 * (now_s - *load_began_s_));
  }
  return true;
}

std::optional<OpenFile::Activity> OpenFile::activity() const {
  if (!load_) return std::nullopt;
  return Activity{load_->analysing, load_->share};
}

bool OpenFile::watching() const {
  if (cancelled_) return false;
  return !error_.empty() || (contents_ && contents_->report->integrity() != Integrity::complete);
}

}  // namespace kerf::view
