#include "capture/counters/sampling/live.h"

#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <map>

#include "capture/counters/plan/burst_schedule.h"
#include "capture/counters/sampling/sampler.h"
#include "capture/counters/sampling/sampler_threads.h"
#include "capture/cupti/launch_calls.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

using std::chrono::milliseconds;

uint32_t kCapacity = 4096;
uint32_t kBurstSamples = 3500;
int64_t kFineIntervalNs = 2048;
size_t kHw = 64;
// Every few bursts, for the long kernels of a step that a fine burst is too short for.
int64_t kCoarseIntervalNs = 32768;
constexpr uint32_t kBurstsPerCoarseBurst = 4;
constexpr milliseconds kWaitLimit(1000);
constexpr milliseconds kEndCheck(20);

// Between the launching threads and one GPU's sampler.
struct Bursts {
  std::condition_variable changed;
  BurstSchedule schedule;
  bool wanted = false;
  bool sampling = false;
};

class Live {
 public:
  explicit Live(Session& session) : session_(session) {}

  void on_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void run(SamplerThreads& threads, uint32_t device);

 private:
  void record(const Sampler& sampler, uint32_t device, int64_t interval_ns, std::vector<CounterSample> samples);

  Session& session_;
  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<Bursts>> by_device_;  // while their samplers run
  decltype(&cuptiGetDeviceId) get_device_ = KERF_LOOK_UP(session_.cupti(), cuptiGetDeviceId);
};

void Live::on_launch(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  uint32_t device = 0;
  if (call.callbackSite != CUPTI_API_ENTER || !session_.is_tracing() || call.context == nullptr ||
      get_device_(call.context, &device) != CUPTI_SUCCESS) {
    return;
  }
  const void* kind =
      is_graph_launch(id)
          ? static_cast<const void*>(static_cast<const cuGraphLaunch_params*>(call.functionParams)->hGraph)
          : launched_by(id, call.functionParams);
  const int64_t start_ns = system::now_ns();
  std::unique_lock lock(mutex_);
  const auto found = by_device_.find(device);
  if (found == by_device_.end()) return;
  const std::shared_ptr<Bursts> bursts = found->second;
  const auto need = bursts->schedule.on_launch(reinterpret_cast<uintptr_t>(kind), bursts->sampling, start_ns);
  if (need == BurstSchedule::Need::none) return;
  bursts->wanted = true;
  bursts->changed.notify_all();
  if (need == BurstSchedule::Need::soon) return;
  bursts->changed.wait_for(lock, kWaitLimit, [&] { return !bursts->wanted; });
  const int64_t waited_ns = system::now_ns() - start_ns;
  bursts->schedule.on_wait(waited_ns);
  lock.unlock();
  session_.record([start_ns, waited_ns, thread = system::thread_id()](Part& part) {
    const OverheadSite site{part.recording(), part.thread(thread), OverheadKind::profiler_instrumentation};
    part.builder().add(part.builder().site(site), start_ns, waited_ns);
  });
}

void Live::run(SamplerThreads& threads, uint32_t device) {
  int64_t t0 = system::now_ns();
  const bool debug = system::variable("KERF_LIVE").has_value();
  if (debug)
    sscanf(system::variable("KERF_LIVE")->c_str(), "%u,%u,%ld,%ld,%zu", &kCapacity, &kBurstSamples, &kFineIntervalNs,
           &kCoarseIntervalNs, &kHw);
  Sampler sampler(session_.cupti(), device, live_gauges(), kCapacity);
  sampler.hw = kHw << 20;
  if (debug) fprintf(stderr, "made %ld ms\n", (system::now_ns() - t0) / 1000000);
  sampler.start(kFineIntervalNs);
  sampler.stop();
  sampler.read();
  if (debug) fprintf(stderr, "ready %ld ms; image %zu\n", (system::now_ns() - t0) / 1000000, sampler.bytes());
  const auto bursts = std::make_shared<Bursts>();
  std::unique_lock lock(mutex_);
  by_device_[device] = bursts;
  const std::shared_ptr<void> leave(nullptr, [&](void*) {
    if (!lock) lock.lock();
    by_device_.erase(device);
    bursts->wanted = false;
    bursts->changed.notify_all();
  });
  threads.ready();
  while (!threads.is_ending()) {
    if (!bursts->changed.wait_for(lock, kEndCheck, [&] { return bursts->wanted; })) continue;
    bursts->schedule.on_burst(system::now_ns());
    const int64_t interval_ns =
        bursts->schedule.bursts() % kBurstsPerCoarseBurst == 0 ? kCoarseIntervalNs : kFineIntervalNs;
    lock.unlock();
    t0 = system::now_ns();
    sampler.start(interval_ns);
    const int64_t t1 = system::now_ns();
    lock.lock();
    bursts->wanted = false;
    bursts->sampling = true;
    bursts->changed.notify_all();
    lock.unlock();
    system::sleep_ns(interval_ns * kBurstSamples);
    const int64_t t2 = system::now_ns();
    sampler.stop();
    const int64_t t3 = system::now_ns();
    lock.lock();
    bursts->sampling = false;
    lock.unlock();
    if (debug)
      fprintf(stderr, "burst %ld: start %ld us, sleep %ld, stop %ld\n", interval_ns, (t1 - t0) / 1000, (t2 - t1) / 1000,
              (t3 - t2) / 1000);
    for (int i = 0; i < 16; ++i) {
      auto samples = sampler.read();
      if (debug)
        fprintf(stderr, "  %zu samples, from %ld to %ld us after start; init %ld decode %ld eval %ld us\n",
                samples.size(), samples.size() < 2 ? 0 : (samples[1].start_ns - t1) / 1000,
                samples.empty() ? 0 : (samples.back().end_ns - t1) / 1000, sampler.t_init / 1000,
                sampler.t_decode / 1000, sampler.t_eval / 1000);
      record(sampler, device, interval_ns, std::move(samples));
      if (!sampler.more) break;
    }
    lock.lock();
    if (bursts->schedule.bursts() == 1) threads.ready();
  }
}

void Live::record(const Sampler& sampler, uint32_t device, int64_t interval_ns, std::vector<CounterSample> samples) {
  // The first of a burst covers the pause before it.
  std::erase_if(samples, [interval_ns](const CounterSample& sample) {
    return sample.end_ns <= sample.start_ns || sample.end_ns - sample.start_ns > 4 * interval_ns;
  });
  session_.record([samples = std::move(samples), gauges = sampler.gauges(), device](Part& part) {
    const auto add = [&](const Metric& metric, const auto& value_of) {
      Series series{part.recording(), part.device(device), part.builder().metric(metric)};
      for (const CounterSample& sample : samples) series.samples.push_back({sample.end_ns, value_of(sample)});
      part.builder().add(std::move(series));
    };
    add({std::string(live_metric::kInterval), "ns", "the length of the sample"},
        [](const CounterSample& sample) { return static_cast<double>(sample.end_ns - sample.start_ns); });
    for (size_t k = 0; k < gauges.size(); ++k) {
      // Few significant bits compress well.
      const double scale = gauges[k].unit == "%" ? 16 : 1;
      add(gauges[k], [k, scale](const CounterSample& sample) { return std::round(sample.values[k] * scale) / scale; });
    }
  });
}

}  // namespace

void start_live(Session& session) {
  if (!session.settings().counters.live) return;
  auto* live = new Live(session);  // never destroyed, like the session
  static const auto* const kept [[maybe_unused]] =
      new SamplerThreads(session, "counters-unavailable", "live counters are missing",
                         [live](SamplerThreads& threads, uint32_t device) { live->run(threads, device); });
  std::vector<CUpti_CallbackId> launches = kernel_launch_calls();
  launches.insert(launches.end(), {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz});
  session.listen(CUPTI_CB_DOMAIN_DRIVER_API, launches, [live](CUpti_CallbackId id, const void* data) {
    live->on_launch(id, *static_cast<const CUpti_CallbackData*>(data));
  });
}

}  // namespace kerf::capture
