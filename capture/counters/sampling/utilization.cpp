#include "capture/counters/sampling/utilization.h"

#include <cupti_pmsampling.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <set>
#include <utility>

#include "capture/counters/hardware/counter_lock.h"
#include "capture/counters/plan/metric_catalog.h"
#include "capture/counters/plan/parameters.h"
#include "capture/session/session.h"
#include "capture/system/host.h"

namespace kerf::capture {
namespace {

// CUPTI drops the samples that do not fit in the image at a reading.
constexpr uint32_t kImageSamples = 1024;
constexpr uint32_t kSamplesBetweenReadings = 128;

// Setting up takes about a second, and the first reading comes after a few samples of the usual interval.
constexpr int64_t kStartLimitNs = 10 * system::kSecondNs;
constexpr int64_t kFirstReadingNs = 5 * system::kMillisecondNs;

thread_local bool is_sampler = false;

struct Gauge {
  std::string_view series;
  const char* description;
  std::vector<std::string> metrics;  // chips differ; the first that a chip has is taken
};

std::vector<Gauge> gauges() {
  const std::string share = ".avg.pct_of_peak_sustained_elapsed";
  return {
      {series_metric::kSmUtilization, "share of multiprocessors with a warp resident", {"sm__cycles_active" + share}},
      {series_metric::kTensorUtilization,
       "share of cycles in which the tensor pipes were active",
       {"sm__pipe_tensor_cycles_active_realtime" + share, "sm__pipe_tensor_cycles_active" + share}},
      {series_metric::kDramUtilization,
       "device memory throughput against its peak",
       {"dram__throughput" + share, "gpu__dram_throughput" + share}}};
}

// CUPTI before 12.8 can sample another GPU than the one that it is asked for.
void check_numbering(const Cupti& cupti) {
  int devices = 0;
  KERF_DRIVER(cuDeviceGetCount, &devices);
  if (cupti.api_version() < kCupti12_8 && (devices > 1 || system::variable("CUDA_VISIBLE_DEVICES"))) {
    throw Error("CUPTI " + cupti.release() +
                " can sample the wrong one of several GPUs: name 12.8 or later with --cupti");
  }
}

class Sampler {
 public:
  Sampler(Session& session, uint32_t device);

  int64_t reading_period_ns() const { return interval_ns_ * kSamplesBetweenReadings; }
  void read();
  void stop();

 private:
  void record(const std::vector<std::vector<Sample>>& samples);

  Session& session_;
  const Cupti& cupti_;
  uint32_t device_;
  int64_t interval_ns_;
  int64_t read_ns_ = system::now_ns();
  MetricCatalog catalog_;
  std::vector<Metric> series_;
  std::vector<std::string> names_;
  MetricCatalog::Schedule schedule_;  // CUPTI keeps reading it
  CUpti_PmSampling_Object* object_ = nullptr;
  CounterImage image_;
  bool first_ = true;
};

Sampler::Sampler(Session& session, uint32_t device)
    : session_(session),
      cupti_(session.cupti()),
      device_(device),
      // CUPTI refuses an interval that is no power of two.
      interval_ns_(static_cast<int64_t>(
          std::bit_ceil(static_cast<uint64_t>(session.settings().counters.utilization_interval_ns)))),
      catalog_(cupti_, profiled_chip(cupti_, device), MetricCatalog::Use::sampling) {
  for (const Gauge& gauge : gauges()) {
    const auto name = std::ranges::find_if(gauge.metrics, [this](const std::string& n) { return catalog_.has(n); });
    if (name == gauge.metrics.end()) continue;
    names_.push_back(*name);
    series_.push_back({std::string(gauge.series), "%", gauge.description});
  }
  schedule_ = catalog_.schedule(names_);
  if (schedule_.passes != 1) throw Error("this GPU cannot count these together");

  KERF_PARAMETERS(CUpti_PmSampling_Enable_Params, enable);
  enable.deviceIndex = device;
  KERF_COUNTERS(cupti_, cuptiPmSamplingEnable, enable);
  object_ = enable.pPmSamplingObject;
  KERF_PARAMETERS(CUpti_PmSampling_SetConfig_Params, configure);
  configure.pPmSamplingObject = object_;
  configure.configSize = schedule_.config.size();
  configure.pConfig = schedule_.config.data();
  configure.hardwareBufferSize = size_t{64} << 20;
  configure.samplingInterval = static_cast<uint64_t>(interval_ns_);
  configure.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL;
  if (KERF_CUPTI(cupti_, cuptiPmSamplingSetConfig, &configure) != CUPTI_SUCCESS) {
    // Turing and GA100 count only cycles, of about a nanosecond. Each sample has its own time either way.
    configure.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
    KERF_COUNTERS(cupti_, cuptiPmSamplingSetConfig, configure);
  }
  std::vector<const char*> pointers = name_pointers(names_);
  KERF_PARAMETERS(CUpti_PmSampling_GetCounterDataSize_Params, size);
  size.pPmSamplingObject = object_;
  size.pMetricNames = pointers.data();
  size.numMetrics = pointers.size();
  size.maxSamples = kImageSamples;
  KERF_COUNTERS(cupti_, cuptiPmSamplingGetCounterDataSize, size);
  image_.resize(size.counterDataSize);
  KERF_PARAMETERS(CUpti_PmSampling_Start_Params, start);
  start.pPmSamplingObject = object_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingStart, start);
}

void Sampler::read() {
  KERF_PARAMETERS(CUpti_PmSampling_CounterDataImage_Initialize_Params, clear);
  clear.pPmSamplingObject = object_;
  clear.counterDataSize = image_.size();
  clear.pCounterData = image_.data();
  KERF_COUNTERS(cupti_, cuptiPmSamplingCounterDataImageInitialize, clear);
  KERF_PARAMETERS(CUpti_PmSampling_DecodeData_Params, decode);
  decode.pPmSamplingObject = object_;
  decode.pCounterDataImage = image_.data();
  decode.counterDataImageSize = image_.size();
  KERF_COUNTERS(cupti_, cuptiPmSamplingDecodeData, decode);
  if (decode.overflow != 0 || decode.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL) {
    session_.diagnose(Severity::warning, "utilization-gaps",
                      "utilization samples came faster than they could be read, so some spans show a later value. "
                      "Raise --utilization-interval",
                      1);
  }
  KERF_PARAMETERS(CUpti_PmSampling_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = image_.data();
  info.counterDataImageSize = image_.size();
  KERF_COUNTERS(cupti_, cuptiPmSamplingGetCounterDataInfo, info);

  std::vector<std::vector<Sample>> samples(names_.size());
  for (size_t i = 0; i < info.numCompletedSamples; ++i) {
    KERF_PARAMETERS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, when);
    when.pPmSamplingObject = object_;
    when.pCounterDataImage = image_.data();
    when.counterDataImageSize = image_.size();
    when.sampleIndex = i;
    KERF_COUNTERS(cupti_, cuptiPmSamplingCounterDataGetSampleInfo, when);
    const std::vector<double> values = catalog_.evaluate(image_, i, names_);
    for (size_t k = 0; k < values.size(); ++k) {
      // A sample holds since the one before, so a repeat only moves that one's time. The very first stays.
      const Sample sample{static_cast<int64_t>(when.endTimestamp), std::min(std::round(values[k]), 100.0)};
      if (samples[k].size() > (first_ ? 1U : 0U) && samples[k].back().value == sample.value) samples[k].pop_back();
      samples[k].push_back(sample);
    }
  }
  first_ &= info.numCompletedSamples == 0;
  if (session_.process().schedule().was_open_since(std::exchange(read_ns_, system::now_ns()))) record(samples);
}

void Sampler::record(const std::vector<std::vector<Sample>>& samples) {
  session_.record([samples, series = series_, device = device_](Part& part) {
    for (size_t k = 0; k < samples.size(); ++k) {
      part.builder().add(Series{part.recording(), part.device(device), part.builder().metric(series[k]), samples[k]});
    }
  });
}

void Sampler::stop() {
  KERF_PARAMETERS(CUpti_PmSampling_Stop_Params, halt);
  halt.pPmSamplingObject = object_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingStop, halt);
  read();
  KERF_PARAMETERS(CUpti_PmSampling_Disable_Params, disable);
  disable.pPmSamplingObject = object_;
  KERF_COUNTERS(cupti_, cuptiPmSamplingDisable, disable);
}

// A thread for each GPU that the program has made a context on. Never destroyed.
class Utilization {
 public:
  explicit Utilization(Session& session) : session_(session) {}

  void on_context(CUcontext context) {
    uint32_t device = 0;
    if (KERF_CUPTI(session_.cupti(), cuptiGetDeviceId, context, &device) != CUPTI_SUCCESS) return;
    const std::lock_guard lock(mutex_);
    if (!devices_.insert(device).second) return;
    ++running_;
    ++starting_;
    system::start_thread("kerf-sampler", [this, device] { sample(device); });
  }

  // A program that ended while CUPTI was setting a sampler up would crash, so it is held until that is done.
  void hold_while_starting() {
    if (starting_ <= 0 || is_sampler) return;
    if (!system::wait_until(kStartLimitNs, [this] { return starting_ <= 0; })) starting_ = 0;
  }

  void finish() {
    ending_ = true;
    system::wait_until(2 * system::kSecondNs, [this] { return running_ == 0; });
  }

 private:
  // CUPTI makes static objects as it is first used. exit() would destroy them before the session's end, under the
  // sampler.
  void finish_before_destructors() {
    static Utilization* const self = this;
    std::atexit([] {
      if (Process::get() != nullptr) self->finish();
    });
  }

  void sample(uint32_t device) {
    is_sampler = true;
    bool started = false;
    try {
      check_numbering(session_.cupti());
      CounterLock lock(device);
      if (const std::string refusal = lock.acquire(0); !refusal.empty()) throw Error(refusal);
      Sampler sampler(session_, device);
      system::sleep_ns(kFirstReadingNs);
      sampler.read();
      finish_before_destructors();
      started = true;
      --starting_;
      for (bool sampled = false; !system::wait_until(sampler.reading_period_ns(), [this] { return ending_.load(); });) {
        sampler.read();
        if (!std::exchange(sampled, true)) finish_before_destructors();
      }
      sampler.stop();
    } catch (const std::exception& error) {
      session_.diagnose(Severity::warning, "no-utilization",
                        std::string("utilization is missing, and the trace is not affected: ") + error.what());
    }
    if (!started) --starting_;
    --running_;
  }

  Session& session_;
  std::mutex mutex_;
  std::set<uint32_t> devices_;
  std::atomic<int> running_ = 0;
  std::atomic<int> starting_ = 0;
  std::atomic<bool> ending_ = false;
};

}  // namespace

void start_utilization(Session& session) {
  if (session.settings().counters.utilization_interval_ns == 0) return;
  initialize_profiler_early(session.cupti());
  auto* utilization = new Utilization(session);
  session.listen(CUPTI_CB_DOMAIN_RESOURCE, {CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
                 [utilization](CUpti_CallbackId, const void* data) {
                   utilization->on_context(static_cast<const CUpti_ResourceData*>(data)->context);
                 });
  // Not in the callback above, where the driver holds locks that the sampler needs.
  const auto follows_a_new_context = [](std::string_view call) {
    return call == "cuDevicePrimaryCtxRetain" || call == "cuCtxCreate" || call.starts_with("cuLaunch");
  };
  session.listen(CUPTI_CB_DOMAIN_DRIVER_API,
                 call_ids(session.cupti(), CUPTI_CB_DOMAIN_DRIVER_API, follows_a_new_context),
                 [utilization](CUpti_CallbackId, const void*) { utilization->hold_while_starting(); });
  session.before_end([utilization] { utilization->finish(); });
}

}  // namespace kerf::capture
