#include "capture/session/schedule.h"

#include <algorithm>

namespace kerf::capture {

Schedule::Schedule(const Settings& settings, int64_t start_ns) : settings_(settings), start_ns_(start_ns) {}

// Later windows start at multiples of the period, so that a job's processes record together however late each began.
int64_t Schedule::next_window_ns() const {
  if (settings_.period_ns == 0 || deadline_ns_ == INT64_MAX) return INT64_MAX;
  return start_ns_ + (std::max<int64_t>(deadline_ns_ - start_ns_, 0) / settings_.period_ns + 1) * settings_.period_ns;
}

void Schedule::extend_window(int64_t by_ns) {
  if (deadline_ns_ != INT64_MAX) next_change_ns_ = deadline_ns_ += by_ns;
}

bool Schedule::update(int64_t now_ns) {
  if (const uint32_t order = order_; order != followed_order_) {
    followed_order_ = order;
    deadline_ns_ = INT64_MAX;
  }
  if (now_ns >= next_window_ns()) deadline_ns_ = INT64_MAX;
  const bool wanted = followed_order_ != 0 ? followed_order_ % 2 == 1
                                           : !settings_.start_paused && now_ns >= start_ns_ &&
                                                 (!settings_.profiler_api || profiler_started_) &&
                                                 (settings_.capture_range.empty() || range_depth_ > 0);
  if (wanted && cuda_started_ && settings_.duration_ns > 0 && deadline_ns_ == INT64_MAX) {
    deadline_ns_ = now_ns + settings_.duration_ns;
  }
  const bool open = wanted && now_ns < deadline_ns_;
  if (open && !open_) ++openings_;
  if (!open && open_) closed_ns_ = now_ns;
  if (!open) ever_shut_ = true;
  open_ = open;
  next_change_ns_ = open ? deadline_ns_ : now_ns < start_ns_ ? start_ns_ : next_window_ns();
  return open;
}

}  // namespace kerf::capture
