#include "capture/counters/sampling/utilization.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "capture/counters/sampling/sampler.h"
#include "capture/counters/sampling/sampler_threads.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

constexpr Sampler::Room kRoom = {.samples = 1024, .hardware_bytes = size_t{64} << 20};
constexpr uint32_t kSamplesBetweenReadings = 128;
constexpr int64_t kFirstReadingNs = 5 * system::kMillisecondNs;  // a few samples of the usual interval

class Utilization {
 public:
  Utilization(Session& session, uint32_t device)
      : session_(session),
        device_(device),
        interval_ns_(static_cast<int64_t>(
            std::bit_ceil(static_cast<uint64_t>(session.settings().counters.utilization_interval_ns)))),
        sampler_(session.cupti(), device, utilization_gauges(), kRoom) {}

  void run(SamplerThreads& threads) {
    sampler_.start(interval_ns_);
    system::sleep_ns(kFirstReadingNs);
    read();
    threads.ready();
    const auto is_ending = [&threads] { return threads.is_ending(); };
    for (bool sampled = false; !system::wait_until(interval_ns_ * kSamplesBetweenReadings, is_ending);) {
      read();
      if (!std::exchange(sampled, true)) threads.ready();
    }
    sampler_.stop();
    read();
  }

 private:
  void read() {
    std::vector<std::vector<Sample>> series(sampler_.gauges().size());
    const bool is_first = last_end_ns_ == 0;
    for (const CounterSample& sample : sampler_.read()) {
      const int64_t missed_ns = sample.end_ns - last_end_ns_ - interval_ns_;
      const bool follows_gap = last_end_ns_ != 0 && missed_ns > 2 * interval_ns_;
      for (size_t k = 0; k < series.size(); ++k) {
        // A sample holds since the one before, so a repeat only moves that one's time. The very first stays.
        const double value = std::min(std::round(sample.values[k]), 100.0);
        if (!follows_gap && series[k].size() > (is_first ? 1U : 0U) && series[k].back().value == value)
          series[k].pop_back();
        if (follows_gap) series[k].push_back({sample.end_ns - interval_ns_, series_metric::kNotSampled});
        series[k].push_back({sample.end_ns, value});
      }
      if (follows_gap) {
        session_.diagnose(Severity::warning, "utilization-gaps",
                          "utilization samples came faster than they could be read, so some spans have none. Raise "
                          "--utilization-interval",
                          1);
      }
      last_end_ns_ = sample.end_ns;
    }
    if (!session_.process().schedule().was_open_since(std::exchange(read_ns_, system::now_ns()))) return;
    session_.record([series, gauges = sampler_.gauges(), device = device_](Part& part) {
      for (size_t k = 0; k < series.size(); ++k) {
        part.builder().add(Series{part.recording(), part.device(device), part.builder().metric(gauges[k]), series[k]});
      }
    });
  }

  Session& session_;
  uint32_t device_;
  int64_t interval_ns_;
  Sampler sampler_;
  int64_t read_ns_ = system::now_ns();
  int64_t last_end_ns_ = 0;
};

}  // namespace

void start_utilization(Session& session) {
  if (session.settings().counters.utilization_interval_ns == 0) return;
  static const auto* const kept [[maybe_unused]] = new SamplerThreads(
      session, "no-utilization", "utilization is missing",
      [&session](SamplerThreads& threads, uint32_t device) { Utilization(session, device).run(threads); });
}

}  // namespace kerf::capture
