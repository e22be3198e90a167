#include "capture/counters/plan/burst_schedule.h"

#include <cmath>
#include <utility>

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
constexpr uint32_t kCoarseInARow = 3;
constexpr uint32_t kCoarseBackOff = 4;
// Long work keeps the activity level, to within this share from sample to sample, for half of a burst.
constexpr double kMostUnevenness = 0.1;
constexpr size_t kLongSamples = 500;

}  // namespace

bool has_long_work(std::span<const double> sm_active) {
  size_t level = 0;
  for (size_t i = 1; i < sm_active.size() && level < kLongSamples; ++i)
    level = std::abs(sm_active[i] - sm_active[i - 1]) < kMostUnevenness * sm_active[i] ? level + 1 : 0;
  return level == kLongSamples;
}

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
  if (counts.sampled > 0 || counts.launches != kWaitAt || waited_ns_ >= kWaitBudgetNs) return Need::soon;
  is_awaited_ = true;
  return Need::now;
}

Grain BurstSchedule::on_burst(int64_t now_ns) {
  if (!std::exchange(is_awaited_, false) && coarse_owed_ > 0) {
    --coarse_owed_;
    return Grain::coarse;
  }
  if (bursts_++ == 0) first_ns_ = now_ns;
  if (now_ns < next_ns_) {
    ++extra_bursts_;
  } else if (bursts_ >= kBurstsWithoutPause) {
    next_ns_ = now_ns + (now_ns - first_ns_) / kRunPerPause;
  }
  return Grain::fine;
}

void BurstSchedule::on_long_work() {
  if (bursts_ < next_coarse_) return;
  coarse_owed_ = kCoarseInARow;
  next_coarse_ = kCoarseBackOff * bursts_;
}

}  // namespace kerf::capture
