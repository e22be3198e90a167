#include "capture/counters/plan/burst_schedule.h"

#include "capture/system/host.h"

namespace kerf::capture {
namespace {

constexpr size_t kMaxKinds = size_t{1} << 16;
constexpr uint32_t kRecurring = 3;  // launches; the first ones load code and fill caches
constexpr uint32_t kWaitAt = 8;     // launches, none of them sampled
constexpr uint32_t kEnoughSampled = 4;
constexpr int64_t kWaitBudgetNs = system::kSecondNs;
// A run of a day has about 200 bursts.
constexpr uint32_t kBurstsWithoutPause = 16;
constexpr uint32_t kMaxExtraBursts = 64;
constexpr int64_t kRunPerPause = 10;

}  // namespace

BurstSchedule::Need BurstSchedule::on_launch(uint64_t kind, bool sampling, int64_t now_ns) {
  if (kinds_.size() >= kMaxKinds) kinds_.clear();
  Counts& counts = kinds_[kind];
  if (counts.launches <= kWaitAt) ++counts.launches;
  if (counts.launches < kRecurring) return Need::none;
  if (sampling) {
    if (counts.sampled < kEnoughSampled) ++counts.sampled;
    return Need::none;
  }
  if (now_ns < next_ns_ && (counts.sampled == kEnoughSampled || extra_bursts_ >= kMaxExtraBursts)) return Need::none;
  return counts.sampled == 0 && counts.launches == kWaitAt && waited_ns_ < kWaitBudgetNs ? Need::now : Need::soon;
}

void BurstSchedule::on_burst(int64_t now_ns) {
  if (bursts_++ == 0) first_ns_ = now_ns;
  if (now_ns < next_ns_) {
    ++extra_bursts_;
  } else if (bursts_ >= kBurstsWithoutPause) {
    next_ns_ = now_ns + (now_ns - first_ns_) / kRunPerPause;
  }
}

}  // namespace kerf::capture
