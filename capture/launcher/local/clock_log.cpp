#include "capture/launcher/local/clock_log.h"

#include <algorithm>

#include "capture/system/host.h"
#include "capture/system/linux/library.h"
#include "support/text/formatted.h"

namespace kerf::capture {
namespace {

constexpr int64_t kFirstPeriodNs = 50 * system::kMillisecondNs;
constexpr size_t kMostReadings = 512;  // of one GPU; then every other one goes, and the period doubles

// The few of NVML's functions that are needed, which spares the build its header. They return 0 for success.
class Nvml {
 public:
  using Gpu = void*;
  static constexpr int kSmClock = 1;
  static constexpr int kMemoryClock = 2;
  // Power cap, hardware slowdown, thermal slowdown by software or hardware, and power brake.
  static constexpr unsigned long long kHeldDown = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;

  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(library_.symbol(name));
    return function != nullptr && function(arguments...) == 0;
  }

  // By the UUID that CUDA gives. Under MIG that is an instance's, which runs at the clocks of the GPU that it is part
  // of.
  std::map<std::string, Gpu> gpus() const {
    std::map<std::string, Gpu> found;
    const auto add = [&](Gpu named, Gpu clocked) {
      char uuid[96] = {};  // "GPU-..." or "MIG-..."
      if (call("nvmlDeviceGetUUID", named, +uuid, unsigned{sizeof uuid}))
        found["GPU" + std::string(uuid + 3)] = clocked;
    };
    unsigned count = 0;
    if (!call("nvmlInit_v2") || !call("nvmlDeviceGetCount_v2", &count)) return found;
    for (unsigned i = 0; i < count; ++i) {
      Gpu gpu = nullptr;
      if (!call("nvmlDeviceGetHandleByIndex_v2", i, &gpu)) continue;
      add(gpu, gpu);
      unsigned instances = 0;
      call("nvmlDeviceGetMaxMigDeviceCount", gpu, &instances);
      for (unsigned k = 0; k < instances; ++k) {
        if (Gpu instance = nullptr; call("nvmlDeviceGetMigDeviceHandleByIndex", gpu, k, &instance)) add(instance, gpu);
      }
    }
    return found;
  }

 private:
  system::Library library_{"libnvidia-ml.so.1"};
};

}  // namespace

ClockLog::ClockLog(const Control& control) : thread_([this, &control] { watch(control); }) {}

void ClockLog::stop() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

void ClockLog::watch(const Control& control) {
  const auto pause = [this](int64_t ns) {
    for (const int64_t end_ns = system::now_ns() + ns; !stopping_ && system::now_ns() < end_ns;) {
      system::sleep_ns(10 * system::kMillisecondNs);
    }
    return !stopping_;
  };
  while (control.started == 0) {
    if (!pause(kFirstPeriodNs)) return;
  }
  const Nvml nvml;
  const std::map<std::string, Nvml::Gpu> gpus = nvml.gpus();
  for (int64_t period_ns = kFirstPeriodNs; !gpus.empty() && pause(period_ns);) {
    bool full = false;
    const size_t in_use = control.device_count();
    size_t read = 0;
    for (const auto& [uuid, gpu] : gpus) {
      Reading reading{system::now_ns()};
      if (!control.uses_device(uuid) || !nvml.call("nvmlDeviceGetClockInfo", gpu, Nvml::kSmClock, &reading.sm_mhz) ||
          !nvml.call("nvmlDeviceGetClockInfo", gpu, Nvml::kMemoryClock, &reading.memory_mhz)) {
        continue;
      }
      if (unsigned long long reasons = 0; nvml.call("nvmlDeviceGetCurrentClocksEventReasons", gpu, &reasons) ||
                                          nvml.call("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons)) {
        reading.throttled = (reasons & Nvml::kHeldDown) != 0;
      }
      readings_[uuid].push_back(reading);
      full |= readings_[uuid].size() == kMostReadings;
      ++read;
    }
    unreadable_ = read < in_use;
    if (!full) continue;
    period_ns *= 2;
    for (auto& [uuid, readings] : readings_) {
      for (size_t i = 0; i < readings.size(); i += 2) readings[i / 2] = readings[i];
      readings.resize((readings.size() + 1) / 2);
    }
  }
}

void ClockLog::add_to(Report& report) {
  stop();
  const RecordingId launcher(0);
  if (unreadable_) {
    report.diagnostics.push_back({Severity::note, "no-clocks",
                                  "NVML gave no clocks for a GPU that the program used, so throttling would go unseen. "
                                  "A container with a MIG instance or a virtual GPU may not be allowed to read them",
                                  0, launcher});
  }
  const MetricId sm = report.metrics.add({std::string(series_metric::kSmClock), "cycle/s", "multiprocessor clock"});
  const MetricId memory = report.metrics.add({std::string(series_metric::kMemoryClock), "cycle/s", "memory clock"});
  const MetricId throttled =
      report.metrics.add({std::string(series_metric::kThrottled), "", "1 while power or heat holds the clocks down"});
  for (const auto& [uuid, readings] : readings_) {
    const DeviceId device = report.devices.add({launcher, static_cast<uint32_t>(report.devices.size()), uuid});
    Series series[] = {{launcher, device, sm}, {launcher, device, memory}, {launcher, device, throttled}};
    for (const Reading& reading : readings) {
      series[0].samples.push_back({reading.time_ns, reading.sm_mhz * 1e6});
      series[1].samples.push_back({reading.time_ns, reading.memory_mhz * 1e6});
      if (reading.throttled) series[2].samples.push_back({reading.time_ns, *reading.throttled ? 1.0 : 0.0});
    }
    report.series.insert(report.series.end(), std::begin(series), std::end(series));
    if (const auto held = std::ranges::count(readings, true, &Reading::throttled)) {
      report.diagnostics.push_back(
          {Severity::note, "throttled",
           formatted("power or heat held a GPU's clocks down at {} of {} readings, which makes timings vary", held,
                     readings.size()),
           0, launcher});
    }
  }
}

}  // namespace kerf::capture
