#include "capture/counters/sampling/live.h"

#include <cmath>
#include <condition_variable>
#include <map>
#include <optional>
#include <utility>

#include "capture/counters/plan/burst_schedule.h"
#include "capture/counters/sampling/sampler.h"
#include "capture/counters/sampling/sampler_threads.h"
#include "capture/cupti/launch_calls.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

using std::chrono::milliseconds;

// On Hopper a sample takes 52 KB once it is decoded, and at most 14 KB before. A burst leaves room for the time that
// stopping takes. The hardware's buffer has room for two, since an overflow loses the whole burst.
constexpr Sampler::Room kRoom = {.samples = 1024, .hardware_bytes = size_t{28} << 20};
constexpr uint32_t kBurstSamples = 900;
constexpr int64_t kFineIntervalNs = 4096;
constexpr int64_t kCoarseIntervalNs = 65536;  // four times this overflows on a busy H100
constexpr milliseconds kWaitLimit(1000);
constexpr milliseconds kEndCheck(20);

// Between the launching threads and one GPU's sampler.
struct Bursts {
  std::condition_variable changed;
  BurstSchedule schedule;
  bool wanted = false;
  bool sampling = false;  // finely
};

bool shows_long_work(const std::vector<CounterSample>& samples) {
  std::vector<double> sm_active;
  for (const CounterSample& sample : samples) sm_active.push_back(sample.values.front());
  return has_long_work(sm_active);
}

class Live {
 public:
  explicit Live(Session& session) : session_(session) {}

  void on_launch(CUpti_CallbackId id, const CUpti_CallbackData& call);
  void run(SamplerThreads& threads, uint32_t device);

 private:
  std::optional<Grain> await_demand(const SamplerThreads& threads, Bursts& bursts);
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
  Sampler sampler(session_.cupti(), device, live_gauges(), kRoom);
  sampler.start(kFineIntervalNs);
  sampler.stop();
  sampler.read();
  const auto bursts = std::make_shared<Bursts>();
  const auto change = [&](const auto& edit) {
    const std::lock_guard lock(mutex_);
    edit();
    bursts->changed.notify_all();
  };
  change([&] { by_device_[device] = bursts; });
  const std::shared_ptr<void> on_leaving(nullptr, [&](void*) {
    change([&] { by_device_.erase(device); });
    change([&] { bursts->wanted = false; });
  });
  threads.ready();
  for (bool sampled = false; const std::optional<Grain> grain = await_demand(threads, *bursts);) {
    const int64_t interval_ns = grain == Grain::fine ? kFineIntervalNs : kCoarseIntervalNs;
    sampler.start(interval_ns);
    if (grain == Grain::fine) change([&] { bursts->sampling = std::exchange(bursts->wanted, false); });
    system::sleep_ns(interval_ns * kBurstSamples);
    sampler.stop();
    change([&] { bursts->sampling = false; });
    const bool is_traced = session_.is_tracing();  // untraced work would look like another process's
    std::vector<CounterSample> samples = sampler.read();
    if (grain == Grain::fine && shows_long_work(samples)) change([&] { bursts->schedule.on_long_work(); });
    if (is_traced) record(sampler, device, interval_ns, std::move(samples));
    if (!std::exchange(sampled, true)) threads.ready();
  }
}

// Nothing when the process is ending.
std::optional<Grain> Live::await_demand(const SamplerThreads& threads, Bursts& bursts) {
  std::unique_lock lock(mutex_);
  while (!threads.is_ending()) {
    if (bursts.wanted || (bursts.schedule.owes_coarse_burst() && session_.is_tracing()))
      return bursts.schedule.on_burst(system::now_ns());
    bursts.changed.wait_for(lock, kEndCheck);
  }
  return std::nullopt;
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
