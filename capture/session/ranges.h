// NVTX ranges and marks. Kerf keeps them itself rather than through CUPTI: that costs less, works before cuInit and
// with whichever CUPTI is loaded, and tells which ranges are open.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/session/schedule.h"
#include "capture/system/linux/threads.h"
#include "format/model/sites.h"

namespace kerf::capture {

struct Range {
  std::string name;
  const std::string* domain = nullptr;  // from RangeLog::intern(); null for the default domain
  RangeKind kind = RangeKind::push_pop;
  uint32_t thread = 0;
  int64_t start_ns = 0;
  int64_t end_ns = 0;  // 0 while open
};

// One for a process. Any thread may call anything.
class RangeLog {
 public:
  // `schedule_changed` runs when the range of Settings::capture_range has opened or closed, and `filling` when
  // take_closed() should be called soon.
  RangeLog(const Settings& settings, Schedule& schedule, std::function<void()> schedule_changed,
           std::function<void()> filling);

  // These two return the level, from 0, as NVTX does; negative for a pop with no push.
  int push(const std::string* domain, std::string name);
  int pop(const std::string* domain);
  uint64_t start(const std::string* domain, std::string name);
  void end(uint64_t id);
  void mark(const std::string* domain, std::string name);
  // The same address for the same text, for good.
  const std::string* intern(const std::string& text);

  // Outermost first. The first has only this thread's pushed ranges; the second also those from start().
  std::vector<Range> open_on_this_thread();
  std::vector<Range> open_on_any_thread();

  // Those closed since the last call that the schedule was open for.
  std::vector<Range> take_closed();
  uint64_t take_dropped() { return dropped_.exchange(0); }

  // Around fork(). The child keeps the ranges that the forking thread has open.
  void before_fork();
  void after_fork(bool in_child);

 private:
  struct ThreadLog {
    std::mutex mutex;  // contended only while the recorder looks
    uint32_t thread = 0;
    std::vector<Range> open;
    size_t too_deep = 0;  // pushes past the limit, still to be popped
    std::vector<Range> closed;
    std::atomic<bool> ended = false;
  };

  ThreadLog& own_log();
  bool changes_schedule(const Range& range) const;
  void close(Range range);

  static thread_local ThreadLog* own_log_;

  const Settings& settings_;
  Schedule& schedule_;
  std::function<void()> schedule_changed_;
  std::function<void()> filling_;
  system::ThreadEnd thread_end_;
  std::atomic<size_t> closed_bytes_ = 0;
  std::atomic<uint64_t> dropped_ = 0;

  std::mutex mutex_;  // for the rest; taken before a ThreadLog's
  std::list<ThreadLog> threads_;
  std::unordered_map<uint64_t, Range> started_;
  uint64_t last_id_ = 0;
  std::unordered_map<std::string, bool> interned_;
};

}  // namespace kerf::capture
