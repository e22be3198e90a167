#include "capture/session/process.h"

#include <cstdio>
#include <utility>

#include "capture/session/recorder.h"
#include "capture/session/session.h"
#include "capture/system/host.h"
#include "capture/system/linux/shared_page.h"

namespace kerf::capture {
namespace {

Process* the_process = nullptr;
const Settings* the_preset = nullptr;

Control* reach_control(const Settings& settings, Control& otherwise) {
  void* page = system::open_shared_page(settings.control);
  return page != nullptr ? static_cast<Control*>(page) : &otherwise;
}

}  // namespace

Process* Process::get() {
  [[maybe_unused]] static const bool made = [] {
    const std::optional<std::string> encoded = system::variable(kSettingsVariable);
    auto settings = the_preset != nullptr ? *the_preset : decode_settings(encoded.value_or(""));
    // A child of a script that captures in blocks inherits NVTX's variable alone, and has nothing to be told.
    if (!settings && (encoded || system::variable("CUDA_INJECTION64_PATH"))) {
      std::fprintf(stderr, "kerf: not recording: %s is unset or from another version of kerf-capture\n",
                   kSettingsVariable);
    }
    if (!settings) return false;
    the_process = new Process(std::move(*settings));
    system::on_fork(
        [] {
          if (the_process == nullptr) return;
          the_process->ranges_.before_fork();
          the_process->additions_mutex_.lock();
        },
        [] { the_process != nullptr ? the_process->after_fork(false) : void(); },
        [] { the_process != nullptr ? the_process->after_fork(true) : void(); });
    return true;
  }();
  return the_process;
}

void Process::preset(Settings settings) {
  if (the_preset == nullptr) the_preset = new Settings(std::move(settings));
}

Process::Process(Settings settings)
    : settings_(std::move(settings)),
      control_(reach_control(settings_, own_control_)),
      schedule_(settings_,
                settings_.start_unix_ns == 0 ? 0 : settings_.start_unix_ns - system::unix_now_ns() + system::now_ns()),
      ranges_(
          settings_, schedule_, [this] { update_schedule(); },
          [this] {
            if (Session* running = session_) running->wake();
          }) {
  update_schedule();
}

void Process::after_fork(bool in_child) {
  if (in_child) additions_.clear();
  additions_mutex_.unlock();
  ranges_.after_fork(in_child);
  if (!in_child) return;
  schedule_busy_ = false;
  if (cuda_started_) the_process = nullptr;
}

void Process::start_session(void (*add_collectors)(Session&)) {
  if (cuda_started_.exchange(true)) return;
  ++control_->started;
  Session* started = nullptr;
  try {
    started = new Session(*this);
    session_ = started;
    started->start(add_collectors);
  } catch (const std::exception& error) {
    if (started != nullptr) started->abandon();
    session_ = nullptr;
    ++control_->failed;
    failure_ = error.what();
    record_failure(*this, failure_);
  }
}

void Process::record(Addition addition) {
  constexpr size_t kMaxBeforeCuda = size_t{1} << 16;  // no one takes them yet, and they are only names
  const std::lock_guard lock(additions_mutex_);
  if (session_ != nullptr || additions_.size() < kMaxBeforeCuda) additions_.push_back(std::move(addition));
}

std::vector<Process::Addition> Process::take_additions() {
  const std::lock_guard lock(additions_mutex_);
  return std::exchange(additions_, {});
}

void Process::update_schedule() {
  // The holder calls CUPTI, which may be waiting for this very callback. On giving up, the recorder catches up later.
  if (!system::wait_until(system::kSecondNs / 4, [this] { return !schedule_busy_.exchange(true); })) return;
  schedule_.set_order(control_->order);
  const bool open = schedule_.update(system::now_ns());
  if (Session* running = session_) running->set_tracing(open);
  schedule_busy_ = false;
}

}  // namespace kerf::capture
