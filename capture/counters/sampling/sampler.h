// CUPTI's PM sampling: counters of a whole GPU, read at a fixed interval. Everything throws Error when CUPTI refuses.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "capture/counters/hardware/counter_lock.h"
#include "capture/counters/plan/gauges.h"
#include "capture/counters/plan/metric_catalog.h"

struct CUpti_PmSampling_Object;

namespace kerf::capture {

struct CounterSample {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  std::vector<double> values;  // for Sampler::gauges()
};

class Sampler {
 public:
  // For the samples between two readings.
  struct Room {
    uint32_t samples = 0;
    size_t hardware_bytes = 0;
  };

  // Takes those of the gauges that this GPU counts in one pass.
  Sampler(const Cupti& cupti, uint32_t device, const std::vector<Gauge>& wanted, Room room);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  const std::vector<Metric>& gauges() const { return chosen_.series; }

  // The interval is a power of two. Changing it takes about 130 ms, as does the first start after an overflow.
  void start(int64_t interval_ns);
  void stop();
  // Those since the last reading. Any that find no room are lost, which leaves a gap in the times.
  std::vector<CounterSample> read();

 private:
  void enable();
  void disable();
  void configure();

  const Cupti& cupti_;
  uint32_t device_;
  CounterLock lock_;
  int64_t interval_ns_ = 0;  // that CUPTI is ready to start with
  Room room_;
  std::unique_ptr<MetricCatalog> catalog_;
  ChosenGauges chosen_;
  MetricCatalog::Schedule schedule_;  // CUPTI keeps reading it
  CUpti_PmSampling_Object* object_ = nullptr;
  CounterImage image_;
};

}  // namespace kerf::capture
