// What the unfinished records in CUPTI's buffers mean. CUPTI times a context's work in launch order and stops at the
// first piece that has not finished. That piece, and all behind it on its stream, are surely unfinished. Work on other
// streams may have finished long ago: only a forced flush tells, and that costs the first piece its time for good.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "capture/session/buffers.h"

namespace kerf::capture {

// One look at all the buffers that are out, oldest first.
class Backlog {
 public:
  void add(const Records& records);

  // Moves the records that may have finished from `unfinished` to the result.
  Records take_doubtful(Records& unfinished) const;

  // Whether one piece of work has held up more launches since the earlier look than a queue can hold. The rest of the
  // GPU is then going on without it, as beside a persistent kernel, and their records would pile up without end.
  bool outgrows(const Backlog& earlier) const;

 private:
  struct Queue {
    uint32_t first_correlation = 0;
    uint32_t first_stream = 0;
    std::map<uint32_t, std::set<uint32_t>> calls_by_stream;
  };

  std::map<uint32_t, Queue> queues_;  // by context
};

}  // namespace kerf::capture
