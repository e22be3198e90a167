// Where CUPTI goes on recording between windows, drops the calls that were made then, and their work.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>

namespace kerf::capture {

class Session;

// The correlations of each pause's calls, as one span for each pause. Correlations wrap, so they are compared by
// their signed difference, and what lies too far back for that is forgotten. Safe from any thread.
class PausedCalls {
 public:
  void note(uint32_t correlation, bool paused);
  bool contains(uint32_t correlation) const;

 private:
  struct Span {
    uint32_t first;
    uint32_t last;
  };

  mutable std::mutex mutex_;
  std::deque<Span> spans_;
  uint32_t latest_ = 0;
  bool in_pause_ = false;
};

void start_paused_calls(Session& session);

}  // namespace kerf::capture
