#include "capture/session/backlog.h"

#include <algorithm>

#include "capture/cupti/records.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxQueuedCalls = 4096;  // the driver makes a thread wait after about a thousand

}  // namespace

void Backlog::add(const Records& records) {
  for (const CUpti_Activity* record : records) {
    visit_work(*record, [this](const auto& work) {
      if (work.end != 0) return;
      const auto [entry, added] = queues_.try_emplace(uint32_t{work.contextId});
      Queue& queue = entry->second;
      // Each thread has its own buffers, and correlations wrap.
      if (added || static_cast<int32_t>(work.correlationId - queue.first_correlation) < 0) {
        queue.first_correlation = work.correlationId;
        queue.first_stream = work.streamId;
      }
      queue.calls_by_stream[uint32_t{work.streamId}].insert(uint32_t{work.correlationId});
    });
  }
}

Records Backlog::take_doubtful(Records& unfinished) const {
  Records doubtful;
  std::erase_if(unfinished, [&](const CUpti_Activity* record) {
    bool sure = false;
    visit_work(*record, [&](const auto& work) {
      const auto queue = queues_.find(uint32_t{work.contextId});
      sure = queue != queues_.end() && queue->second.first_stream == work.streamId;
    });
    if (!sure) doubtful.push_back(record);
    return !sure;
  });
  return doubtful;
}

bool Backlog::outgrows(const Backlog& earlier) const {
  return std::ranges::any_of(queues_, [&earlier](const auto& entry) {
    const Queue& queue = entry.second;
    const auto before = earlier.queues_.find(entry.first);
    if (before == earlier.queues_.end() || before->second.first_correlation != queue.first_correlation) return false;
    size_t elsewhere = 0;
    for (const auto& [stream, calls] : queue.calls_by_stream)
      elsewhere += stream != queue.first_stream ? calls.size() : 0;
    return elsewhere > kMaxQueuedCalls;
  });
}

}  // namespace kerf::capture
