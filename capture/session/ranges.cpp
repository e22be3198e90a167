#include "capture/session/ranges.h"

#include <algorithm>
#include <utility>

#include "capture/system/host.h"

namespace kerf::capture {
namespace {

// Past these, ranges are dropped and counted. The first two stop a program that opens ranges and never closes them.
constexpr size_t kMaxDepth = 4096;
constexpr size_t kMaxStarted = size_t{1} << 16;
constexpr size_t kMaxClosedBytes = size_t{32} << 20;
constexpr size_t kFillingBytes = size_t{2} << 20;

size_t weight_of(const Range& range) { return sizeof range + range.name.size(); }

int level_in(const std::vector<Range>& open, const std::string* domain) {
  return static_cast<int>(std::ranges::count(open, domain, &Range::domain));
}

}  // namespace

thread_local RangeLog::ThreadLog* RangeLog::own_log_ = nullptr;

RangeLog::RangeLog(const Settings& settings, Schedule& schedule, std::function<void()> schedule_changed,
                   std::function<void()> filling)
    : settings_(settings),
      schedule_(schedule),
      schedule_changed_(std::move(schedule_changed)),
      filling_(std::move(filling)),
      thread_end_([](void* log) {
        own_log_ = nullptr;
        static_cast<ThreadLog*>(log)->ended = true;
      }) {}

RangeLog::ThreadLog& RangeLog::own_log() {
  if (own_log_ == nullptr) {
    const std::lock_guard lock(mutex_);
    own_log_ = &threads_.emplace_back();
    own_log_->thread = system::thread_id();
    thread_end_.set(own_log_);
  }
  return *own_log_;
}

bool RangeLog::changes_schedule(const Range& range) const {
  return !settings_.capture_range.empty() && range.kind != RangeKind::mark && range.name == settings_.capture_range;
}

int RangeLog::push(const std::string* domain, std::string name) {
  ThreadLog& log = own_log();
  if (log.open.size() >= kMaxDepth) {
    ++dropped_;
    return static_cast<int>(kMaxDepth + log.too_deep++);
  }
  Range range{std::move(name), domain, RangeKind::push_pop, log.thread};
  if (changes_schedule(range)) {
    schedule_.enter_range();
    schedule_changed_();
  }
  const std::lock_guard lock(log.mutex);
  const int level = level_in(log.open, domain);
  log.open.emplace_back(std::move(range)).start_ns = system::now_ns();
  return level;
}

int RangeLog::pop(const std::string* domain) {
  ThreadLog& log = own_log();
  if (log.too_deep > 0) return static_cast<int>(kMaxDepth + --log.too_deep);
  const auto last = std::ranges::find(log.open.rbegin(), log.open.rend(), domain, &Range::domain);
  if (last == log.open.rend()) return -1;
  std::unique_lock lock(log.mutex);
  Range range = std::move(*last);
  log.open.erase(std::next(last).base());
  lock.unlock();
  close(std::move(range));
  return level_in(log.open, domain);
}

uint64_t RangeLog::start(const std::string* domain, std::string name) {
  Range range{std::move(name), domain, RangeKind::start_end, own_log().thread};
  std::unique_lock lock(mutex_);
  const uint64_t id = ++last_id_;
  if (started_.size() >= kMaxStarted) {
    ++dropped_;
    return id;
  }
  if (changes_schedule(range)) {
    lock.unlock();
    schedule_.enter_range();
    schedule_changed_();
    lock.lock();
  }
  range.start_ns = system::now_ns();
  started_.emplace(id, std::move(range));
  return id;
}

void RangeLog::end(uint64_t id) {
  std::unique_lock lock(mutex_);
  auto entry = started_.extract(id);
  lock.unlock();
  if (entry) close(std::move(entry.mapped()));
}

void RangeLog::mark(const std::string* domain, std::string name) {
  close({std::move(name), domain, RangeKind::mark, own_log().thread, system::now_ns()});
}

void RangeLog::close(Range range) {
  range.end_ns = range.kind == RangeKind::mark ? range.start_ns : system::now_ns();
  const bool wanted = schedule_.was_open_since(range.start_ns);
  if (changes_schedule(range)) {
    schedule_.leave_range();
    schedule_changed_();
  }
  if (!wanted) return;
  if (closed_bytes_ >= kMaxClosedBytes) {
    ++dropped_;
    return;
  }
  const size_t weight = weight_of(range);
  const size_t before = closed_bytes_.fetch_add(weight);
  ThreadLog& log = own_log();
  {
    const std::lock_guard lock(log.mutex);
    log.closed.push_back(std::move(range));
  }
  if (before < kFillingBytes && before + weight >= kFillingBytes) filling_();
}

const std::string* RangeLog::intern(const std::string& text) {
  const std::lock_guard lock(mutex_);
  return &interned_.try_emplace(text).first->first;
}

std::vector<Range> RangeLog::open_on_this_thread() {
  return own_log_ != nullptr ? own_log_->open : std::vector<Range>();
}

std::vector<Range> RangeLog::open_on_any_thread() {
  std::vector<Range> open;
  const std::lock_guard lock(mutex_);
  for (ThreadLog& log : threads_) {
    const std::lock_guard thread_lock(log.mutex);
    open.insert(open.end(), log.open.begin(), log.open.end());
  }
  for (const auto& [id, range] : started_) open.push_back(range);
  std::ranges::stable_sort(open, {}, &Range::start_ns);
  return open;
}

std::vector<Range> RangeLog::take_closed() {
  std::vector<std::vector<Range>> taken;
  {
    const std::lock_guard lock(mutex_);
    threads_.remove_if([&taken](ThreadLog& log) {
      const std::lock_guard thread_lock(log.mutex);
      if (!log.closed.empty()) taken.emplace_back().swap(log.closed);
      return log.ended && log.open.empty();
    });
  }
  std::vector<Range> closed;
  size_t weight = 0;
  for (std::vector<Range>& ranges : taken) {
    for (Range& range : ranges) weight += weight_of(closed.emplace_back(std::move(range)));
  }
  closed_bytes_ -= weight;
  return closed;
}

void RangeLog::before_fork() { mutex_.lock(); }

void RangeLog::after_fork(bool in_child) {
  if (in_child) {
    // Other threads' logs may have been caught half changed, so they are set aside untouched.
    static auto* abandoned = new std::list<ThreadLog>;
    abandoned->splice(abandoned->end(), threads_);
    started_.clear();
    closed_bytes_ = 0;
    dropped_ = 0;
  }
  mutex_.unlock();
  if (!in_child || own_log_ == nullptr) return;
  const ThreadLog& inherited = *std::exchange(own_log_, nullptr);
  ThreadLog& log = own_log();
  log.open = inherited.open;
  for (Range& range : log.open) range.thread = log.thread;
}

}  // namespace kerf::capture
