#include "capture/counters/plan/gauges.h"

#include "capture/counters/plan/metric_catalog.h"
#include "support/error.h"

namespace kerf::capture {
namespace {

Gauge gauge(std::string_view series, const char* unit, const char* description, std::vector<std::string> metrics) {
  for (std::string& metric : metrics) metric += *unit == '%' ? ".avg.pct_of_peak_sustained_elapsed" : ".sum";
  return {{std::string(series), unit, description}, std::move(metrics)};
}

Gauge sm_activity(std::string_view series) {
  return gauge(series, "%", "share of multiprocessors with a warp resident", {"sm__cycles_active"});
}

Gauge tensor_activity(std::string_view series) {
  return gauge(series, "%", "share of cycles in which the tensor pipes were active",
               {"sm__pipe_tensor_cycles_active_realtime", "sm__pipe_tensor_cycles_active"});
}

bool fits_one_pass(const Cupti& cupti, const std::string& chip, const std::vector<std::string>& metrics) try {
  return MetricCatalog(cupti, chip, MetricCatalog::Use::sampling).schedule(metrics).passes == 1;
} catch (const Error&) {
  return false;  // the chip lacks one
}

}  // namespace

std::vector<Gauge> utilization_gauges() {
  return {sm_activity(series_metric::kSmUtilization), tensor_activity(series_metric::kTensorUtilization),
          gauge(series_metric::kDramUtilization, "%", "device memory throughput against its peak",
                {"dram__throughput", "gpu__dram_throughput"})};
}

std::vector<Gauge> live_gauges() {
  using namespace live_metric;
  return {
      sm_activity(kSmActive),
      gauge(kActiveCycles, "cycle", "cycles in which a multiprocessor had a warp resident", {"sm__cycles_active"}),
      gauge(kDramRead, "byte", "read from device memory", {"dram__bytes_read"}),
      gauge(kDramWrite, "byte", "written to device memory", {"dram__bytes_write"}),
      tensor_activity(kTensorActive),
      gauge(kInstructions, "inst", "instructions executed by warps",
            {"sm__inst_executed_realtime", "sm__inst_executed"}),
      gauge(kThreadInstructions, "inst", "instructions executed by threads whose predicate was true",
            {"sm__thread_inst_executed_pred_on_realtime", "smsp__thread_inst_executed_pred_on"}),
      gauge(kWarpsActive, "%", "resident warps against the most that fit",
            {"sm__warps_active_realtime", "sm__warps_active"}),
      gauge(kL2Sectors, "sector", "L2 sectors accessed", {"lts__t_sectors"}),
      gauge(kL2Active, "%", "L2 sectors accessed against the peak", {"lts__t_sectors"}),
      gauge(kBlocks, "block", "thread blocks launched", {"gr__ctas_launched_realtime", "gr__ctas_launched"}),
      gauge(kSharedWavefronts, "wavefront", "shared memory wavefronts", {"l1tex__data_pipe_lsu_wavefronts_mem_shared"}),
      gauge(kL1Active, "%", "L1 and shared memory wavefronts against the peak", {"l1tex__data_pipe_lsu_wavefronts"}),
      gauge(kFp64Active, "%", "share of cycles in which the FP64 pipes were active",
            {"TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime", "sm__pipe_fp64_cycles_active"}),
      gauge(kSpecialActive, "%", "conversions and special functions against the peak",
            {"sm__inst_executed_pipe_xu_realtime", "sm__inst_executed_pipe_xu"})};
}

ChosenGauges choose_gauges(const Cupti& cupti, const std::string& chip, const std::vector<Gauge>& wanted) {
  const MetricCatalog opened(cupti, chip, MetricCatalog::Use::sampling);  // throws with the cause
  ChosenGauges chosen;
  for (const Gauge& gauge : wanted) {
    for (const std::string& metric : gauge.metrics) {
      chosen.metrics.push_back(metric);
      if (fits_one_pass(cupti, chip, chosen.metrics)) {
        chosen.series.push_back(gauge.series);
        break;
      }
      chosen.metrics.pop_back();
    }
    if (chosen.series.empty()) throw Error("CUPTI " + cupti.release() + " cannot sample the counters of a " + chip);
  }
  return chosen;
}

}  // namespace kerf::capture
