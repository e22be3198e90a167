#include "analyze/kernel/live/sharing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "analyze/join/work.h"
#include "analyze/kernel/shape_key.h"

namespace kerf {
namespace {

constexpr size_t kMostSamples = 200'000;
constexpr size_t kMostOverlaps = 2'000'000;  // of a sample and a piece; real bursts have a few per sample
constexpr int kRounds = 50;
constexpr size_t kPieces = 5;
constexpr int64_t kEdgePieceNs = 1000;
// Work may begin this long before a burst, and still be found running in it.
constexpr int64_t kLongestWorkNs = 10'000'000'000;
// A launch that has company for more of its time than this is not alone.
constexpr double kMostOverlap = 0.02;
// Another process is at work if the SMs are this busy away from all recorded work, or launch this many more blocks.
constexpr double kMostStrayActivity = 0.01;
constexpr double kMostBlocks = 1.05;
constexpr double kSpareBlocks = 4;  // per launch, for the driver's own
constexpr int64_t kClockSlackNs = 4000;

struct Reading {
  TimeSpan span;
  LiveAmounts amounts{};
};

std::vector<Reading> readings_of(const Report& report, const Series& intervals) {
  std::vector<Reading> readings;
  const size_t first = intervals.samples.size() - std::min(intervals.samples.size(), kMostSamples);
  for (const Sample& sample : std::span(intervals.samples).subspan(first)) {
    const int64_t end_ns = std::clamp(sample.time_ns, -kMaxTimeNs, kMaxTimeNs);
    const auto length_ns = static_cast<int64_t>(std::clamp(std::isnan(sample.value) ? 0 : sample.value, 0.0, 1e9));
    const int64_t start_ns = std::max(end_ns - length_ns, readings.empty() ? INT64_MIN : readings.back().span.end_ns);
    readings.emplace_back(TimeSpan{start_ns, std::max(start_ns, end_ns)}).amounts.fill(NAN);
  }
  for (const Series& series : report.series) {
    const Metric& metric = report.metrics[series.metric];
    const size_t index = std::ranges::find(kLiveMetrics, metric.name) - kLiveMetrics.begin();
    if (index == kLiveMetrics.size() || series.recording != intervals.recording || series.device != intervals.device ||
        series.samples.size() != intervals.samples.size()) {
      continue;
    }
    for (size_t i = 0; i < readings.size(); ++i) {
      const double scale = metric.unit == "%" ? static_cast<double>(readings[i].span.duration_ns()) / 100 : 1;
      readings[i].amounts[index] = std::max(series.samples[first + i].value * scale, 0.0);
    }
  }
  return readings;
}

// A reading that goes on from the one before it is in the same burst.
size_t end_of_burst(std::span<const Reading> readings, size_t first) {
  size_t last = first + 1;
  while (last < readings.size() && readings[last].span.start_ns <= readings[last - 1].span.end_ns + 1) ++last;
  return last;
}

// Intervals are powers of two, but a GPU that counts them in cycles gives samples of varying lengths.
std::map<int64_t, std::vector<Reading>> by_interval(std::span<const Reading> readings) {
  std::map<int64_t, std::vector<Reading>> groups;
  for (size_t first = 0, last = 0; first < readings.size(); first = last) {
    last = end_of_burst(readings, first);
    const auto mean_ns =
        static_cast<uint64_t>(readings[last - 1].span.end_ns - readings[first].span.start_ns) / (last - first);
    std::vector<Reading>& group = groups[static_cast<int64_t>(std::bit_floor(mean_ns + mean_ns / 2))];
    group.insert(group.end(), readings.begin() + first, readings.begin() + last);
  }
  return groups;
}

// Of one device's bursts with one interval.
class Sharing {
 public:
  Sharing(const Report& report, DeviceId device, int64_t interval_ns, std::vector<Reading> readings)
      : report_(report), interval_ns_(interval_ns), readings_(std::move(readings)) {
    collect_work(device);
    size_t work = 0;
    for (size_t first = 0, last = 0; first < readings_.size() && overlaps_.size() < kMostOverlaps; first = last) {
      last = end_of_burst(readings_, first);
      while (work < works_.size() && works_[work].latest_end_ns <= readings_[first].span.start_ns) ++work;
      add_burst(first, last, work);
    }
    std::ranges::stable_sort(overlaps_, {}, &Overlap::reading);
  }

  void share_into(std::vector<SampledLaunch>& launches) {
    LiveAmounts ones{};
    ones.fill(1);
    std::vector<LiveAmounts> rates(kinds_.size() * kPieces + kPieces, ones);
    std::vector<double> piece_ns(rates.size());
    for (const Overlap& overlap : overlaps_) piece_ns[overlap.piece] += overlap.duration_ns;
    for (int round = 0; round < kRounds; ++round) {
      std::vector<LiveAmounts> next(rates.size());
      split(rates, [&](const Overlap& overlap, const LiveAmounts& share) {
        for (size_t m = 0; m < share.size(); ++m) next[overlap.piece][m] += share[m] / piece_ns[overlap.piece];
      });
      rates = std::move(next);
    }
    split(rates, [&](const Overlap& overlap, const LiveAmounts& share) {
      if (const std::optional<uint32_t> launch = works_[overlap.work].launch) add(launches_[*launch].share, share);
    });
    add_bounds();
    launches.insert(launches.end(), launches_.begin(), launches_.end());
  }

 private:
  struct Running {
    Work work;                       // its start is after the end of the work ahead of it on its stream
    int64_t latest_end_ns = 0;       // of it and all before it
    int64_t shared_ns = 0;           // at least, with other work
    std::optional<uint32_t> launch;  // in launches_
  };
  struct Overlap {
    uint32_t reading = 0;
    uint32_t work = 0;
    uint32_t piece = 0;  // of its kind
    double duration_ns = 0;
  };

  static void add(LiveAmounts& sum, const LiveAmounts& part) {
    for (size_t m = 0; m < sum.size(); ++m) sum[m] += part[m];
  }

  bool is_near_a_reading(TimeSpan span) const {
    const auto next = std::ranges::partition_point(
        readings_, [span](const Reading& reading) { return reading.span.end_ns + kClockSlackNs <= span.start_ns; });
    return next != readings_.end() && next->span.start_ns - kClockSlackNs < span.end_ns;
  }

  void collect_work(DeviceId device) {
    std::vector<int64_t> stream_ends_ns(report_.streams.size(), INT64_MIN);
    const TimeSpan window = {readings_.front().span.start_ns - kLongestWorkNs, readings_.back().span.end_ns};
    for_each_work(report_, window, [&](Work work) {
      if (report_.streams[work.stream].device != device || !has_duration(work.timing)) return;
      // A graph's parallel branches may be recorded on one stream, but only a kernel that waits ends after the other.
      int64_t& end_ns = stream_ends_ns[work.stream.index];
      const bool waits = work.start_ns < end_ns && end_ns < work.end_ns &&
                         (!work.is_kernel() || report_.kernels.site(work.ref.index).graph == 0 ||
                          end_ns - work.start_ns < kClockSlackNs);
      if (waits) work.start_ns = end_ns;
      end_ns = std::max(end_ns, work.end_ns);
      if (work.duration_ns() > 0 && is_near_a_reading(work.span())) works_.push_back({work});
    });
    std::ranges::stable_sort(works_, {}, [](const Running& one) { return one.work.start_ns; });
    Running* latest = nullptr;
    for (Running& one : works_) {
      if (latest != nullptr && latest->work.end_ns > one.work.start_ns) {
        const int64_t both_ns = std::min(latest->work.end_ns, one.work.end_ns) - one.work.start_ns;
        one.shared_ns += both_ns;
        latest->shared_ns += both_ns;
      }
      if (latest == nullptr || one.work.end_ns > latest->work.end_ns) latest = &one;
      one.latest_end_ns = latest->work.end_ns;
    }
  }

  // Copies and memsets are kind 0.
  uint32_t kind_of(const Work& work) {
    if (!work.is_kernel()) return 0;
    const ShapeKey key = shape_key_of(report_, report_.kernels.site(work.ref.index));
    return kinds_.try_emplace(key, static_cast<uint32_t>(kinds_.size() + 1)).first->second;
  }

  std::span<const Reading> readings_in(std::span<const Reading> burst, TimeSpan span) const {
    const auto first = std::ranges::partition_point(burst, [&](auto& one) { return one.span.end_ns <= span.start_ns; });
    const auto last = std::ranges::partition_point(burst, [&](auto& one) { return one.span.start_ns < span.end_ns; });
    return {first, std::max(first, last)};
  }

  bool has_other_process(std::span<const Reading> burst, std::span<const Running> works) const {
    enum : uint8_t { stray, kernel, transfer };  // the driver does some transfers with kernels of its own
    std::vector<uint8_t> near(burst.size());
    double blocks = kSpareBlocks;
    for (const Running& one : works) {
      const Work& work = one.work;
      if (work.is_kernel())
        blocks += static_cast<double>(report_.kernels.site(work.ref.index).grid.count()) + kSpareBlocks;
      for (const Reading& reading : readings_in(burst, {work.start_ns - kClockSlackNs, work.end_ns + kClockSlackNs})) {
        uint8_t& what = near[&reading - burst.data()];
        what = std::max<uint8_t>(what, work.is_kernel() ? kernel : transfer);
      }
    }
    double stray_ns = 0;
    double sampled_blocks = 0;
    for (size_t i = 0; i < burst.size(); ++i) {
      if (near[i] == stray) stray_ns += burst[i].amounts[live_index(live_metric::kSmActive)];
      if (near[i] != transfer) sampled_blocks += burst[i].amounts[live_index(live_metric::kBlocks)];
    }
    const auto burst_ns = static_cast<double>(burst.back().span.end_ns - burst.front().span.start_ns);
    return stray_ns > kMostStrayActivity * burst_ns || sampled_blocks > kMostBlocks * blocks;
  }

  void add_burst(size_t first, size_t last, size_t first_work) {
    const auto burst = std::span<const Reading>(readings_).subspan(first, last - first);
    const TimeSpan whole = {burst.front().span.start_ns, burst.back().span.end_ns};
    size_t last_work = first_work;
    while (last_work < works_.size() && works_[last_work].work.start_ns < whole.end_ns) ++last_work;
    const bool shared = has_other_process(burst, std::span(works_).subspan(first_work, last_work - first_work));
    for (size_t i = first_work; i < last_work && overlaps_.size() < kMostOverlaps; ++i) {
      const Work& work = works_[i].work;
      if (work.is_kernel() && work.start_ns >= whole.start_ns && work.end_ns <= whole.end_ns) {
        const bool is_alone =
            static_cast<double>(works_[i].shared_ns) <= kMostOverlap * static_cast<double>(work.duration_ns());
        using enum SampledLaunch::Company;
        works_[i].launch = static_cast<uint32_t>(launches_.size());
        launches_.push_back({Id<KernelSite>(work.site), report_.kernels.start_ns(work.ref.index), work.duration_ns(),
                             interval_ns_,
                             shared     ? other_process
                             : is_alone ? alone
                                        : concurrent_work});
      }
      if (!shared) add_overlaps(burst, static_cast<uint32_t>(i));
    }
  }

  void add_overlaps(std::span<const Reading> burst, uint32_t index) {
    const Work& work = works_[index].work;
    const int64_t edge_ns = std::min<int64_t>(kEdgePieceNs, work.duration_ns() / kPieces);
    const std::array<int64_t, kPieces + 1> cuts_ns = {work.start_ns,
                                                      work.start_ns + edge_ns,
                                                      work.start_ns + 2 * edge_ns,
                                                      work.end_ns - 2 * edge_ns,
                                                      work.end_ns - edge_ns,
                                                      work.end_ns};
    const size_t first_piece = kind_of(work) * kPieces;
    for (size_t piece = 0; piece < kPieces; ++piece) {
      for (const Reading& reading : readings_in(burst, {cuts_ns[piece], cuts_ns[piece + 1]})) {
        const int64_t both_ns =
            std::min(reading.span.end_ns, cuts_ns[piece + 1]) - std::max(reading.span.start_ns, cuts_ns[piece]);
        if (both_ns <= 0) continue;
        overlaps_.push_back({static_cast<uint32_t>(&reading - readings_.data()), index,
                             static_cast<uint32_t>(first_piece + piece), static_cast<double>(both_ns)});
      }
    }
  }

  template <class Visit>
  void for_each_reading(const Visit& visit) const {
    for (auto first = overlaps_.begin(), last = first; first != overlaps_.end(); first = last) {
      while (last != overlaps_.end() && last->reading == first->reading) ++last;
      visit(readings_[first->reading].amounts, std::span(first, last));
    }
  }

  template <class Take>
  void split(const std::vector<LiveAmounts>& rates, const Take& take) const {
    for_each_reading([&](const LiveAmounts& amounts, std::span<const Overlap> overlaps) {
      LiveAmounts scale{};
      for (const Overlap& overlap : overlaps) {
        for (size_t m = 0; m < scale.size(); ++m) scale[m] += rates[overlap.piece][m] * overlap.duration_ns;
      }
      for (size_t m = 0; m < scale.size(); ++m) scale[m] = amounts[m] == 0 ? 0 : amounts[m] / scale[m];
      for (const Overlap& overlap : overlaps) {
        LiveAmounts share{};
        for (size_t m = 0; m < share.size(); ++m) share[m] = rates[overlap.piece][m] * overlap.duration_ns * scale[m];
        take(overlap, share);
      }
    });
  }

  // A reading's overlaps are in order of work.
  void add_bounds() {
    for_each_reading([this](const LiveAmounts& amounts, std::span<const Overlap> overlaps) {
      for (size_t i = 0; i < overlaps.size(); ++i) {
        const std::optional<uint32_t> launch = works_[overlaps[i].work].launch;
        if (!launch || (i > 0 && overlaps[i - 1].work == overlaps[i].work)) continue;
        add(launches_[*launch].most, amounts);
        if (overlaps.front().work == overlaps.back().work) add(launches_[*launch].least, amounts);
      }
    });
  }

  const Report& report_;
  int64_t interval_ns_;
  std::vector<Reading> readings_;
  std::vector<Running> works_;  // by start
  std::map<ShapeKey, uint32_t> kinds_;
  std::vector<Overlap> overlaps_;
  std::vector<SampledLaunch> launches_;
};

}  // namespace

bool has_live_samples(const Report& report) {
  return std::ranges::count(report.metrics, live_metric::kInterval, &Metric::name) > 0;
}

SampledLaunches share_samples(const Report& report) {
  SampledLaunches sampled;
  for (const Series& series : report.series) {
    if (report.metrics[series.metric].name != live_metric::kInterval) continue;
    for (auto& [interval_ns, readings] : by_interval(readings_of(report, series)))
      Sharing(report, series.device, interval_ns, std::move(readings)).share_into(sampled.launches);
  }
  return sampled;
}

}  // namespace kerf
