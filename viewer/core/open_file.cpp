#include "viewer/core/open_file.h"

#include <algorithm>
#include <atomic>

#include "analyze/load/load.h"
#include "format/convert/open.h"
#include "support/freed_memory.h"
#include "support/text/utf8.h"
#include "viewer/core/background.h"
#include "viewer/core/browser.h"

namespace kerf::view {

ScopedReport load_path(const std::filesystem::path& path, const Filter& filter, const Progress& progress) {
  if (std::error_code missing; !std::filesystem::is_directory(path, missing)) return load({&path, 1}, filter, progress);
  std::vector<std::filesystem::path> files = openable_files(path);
  std::vector<UnusableInput> errors;
  ScopedReport job;
  if (!read_usable(files, errors, [&] { job = load(files, filter, progress, true); })) throw UnusableFiles(errors);
  if (!errors.empty()) job.report.diagnostics.push_back(unusable_files_diagnostic(errors));
  return job;
}

// Reading and then analysing, each a task of its own, so that the timeline can be shown in between.
struct OpenFile::Load {
  using Result = std::shared_ptr<const Contents>;

  std::atomic<bool> cancelled = false;
  std::atomic<double> share = 0;
  bool analysing = false;
  int frames_to_wait = 0;
  std::future<Result> task;

  void start(const std::string& name, std::function<Result(const Progress&)> work) {
    share = 0;
    // Without threads the task holds up every frame, so what is there by now is drawn first.
    frames_to_wait = kHasThreads ? 0 : 2;
    const Progress progress = [this, text = (analysing ? "Analysing " : "Reading ") + name](double so_far) {
      share = so_far;
      if (analysing) return_freed_memory();
      if (browser != nullptr) browser->show_progress(text, so_far);
      return !cancelled;
    };
    task = in_background(true, [progress, work = std::move(work)] {
      if (!progress(0)) throw Cancelled();
      Result result = work(progress);
      return_freed_memory();
      return result;
    });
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
  load_.reset();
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
  load_->start(name_, [this](const Progress& progress) {
    ScopedReport scoped = load_path(path_, filter_, progress);
    if (browser != nullptr) check_fits_browser(name_, scoped.report.event_count());
    return lay_out(std::move(scoped));
  });
}

// Returns whether the loading is over.
bool OpenFile::advance() try {
  if (load_->frames_to_wait-- > 0 || !can_take(load_->task)) return false;
  const std::shared_ptr<const Contents> result = load_->task.get();
  if (load_->analysing || !contents_) contents_ = result;
  if (std::exchange(load_->analysing, true)) {
    error_.clear();
    return true;
  }
  load_->start(name_,
               [this, result](const Progress& progress) { return add_insights(*result, from_path(path_), progress); });
  return false;
} catch (const Cancelled&) {
  error_ = "Loading was cancelled.";
  return true;
} catch (const std::bad_alloc&) {
  error_ = from_path(path_) + ": it does not fit in memory. Close other reports, or narrow it with --from and --to";
  return true;
} catch (const std::exception& failure) {
  error_ = failure.what();
  return true;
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
  if (advance()) {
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
  if (cancelled_ || browser != nullptr) return false;
  return !error_.empty() || (contents_ && contents_->report->integrity() != Integrity::complete);
}

}  // namespace kerf::view
