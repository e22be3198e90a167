// CUPTI's host API: which metrics a chip has, how they are scheduled into passes, and their values from raw counts.
// It needs no GPU. Everything throws Error when CUPTI refuses.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "capture/cupti/cupti.h"
#include "format/model/profile.h"

struct CUpti_Profiler_Host_Object;

namespace kerf::capture {

// Raw counts, in CUPTI's own layout, for one or more launches or samples.
using CounterImage = std::vector<uint8_t>;

std::vector<std::string> supported_chips(const Cupti& cupti);
// For before any module is loaded, and before the session watches for exit(). profiled_chip() reports a refusal.
void initialize_profiler_early(const Cupti& cupti);

// Starts CUPTI's profiler, if need be, and asks it. Throws Error for a GPU that has no counters to give.
std::string profiled_chip(const Cupti& cupti, uint32_t device);

// Of a counter, a ratio and a throughput.
constexpr const char* kUsualSuffixes[] = {".sum", ".ratio", ".avg.pct_of_peak_sustained_elapsed"};

class MetricCatalog {
 public:
  enum class Use { kernels, sampling };

  struct Schedule {
    std::vector<uint8_t> config;
    uint32_t passes = 0;
  };

  MetricCatalog(const Cupti& cupti, const std::string& chip, Use use = Use::kernels);
  MetricCatalog(const MetricCatalog&) = delete;
  MetricCatalog& operator=(const MetricCatalog&) = delete;
  ~MetricCatalog();

  // Without their suffixes, sorted.
  std::vector<std::string> base_names() const;
  // Such as ".sum" and ".avg.per_second"; none when the chip lacks the metric.
  std::vector<std::string> suffixes(const std::string& base_name) const;
  // A whole name, with its suffix.
  bool has(const std::string& name) const;
  Metric describe(const std::string& name) const;

  // Once a catalog, and with all names together: added one by one, they need several times the passes.
  // Each of `opening` gets a pass of its own, ahead of the rest.
  Schedule schedule(const std::vector<std::string>& names, const std::vector<std::string>& opening = {});

  // NaN where counts are missing. A throughput, being a maximum, is instead just too low.
  std::vector<double> evaluate(const CounterImage& image, size_t index, const std::vector<std::string>& names) const;

 private:
  void add_passes(const std::vector<std::string>& names);

  const Cupti& cupti_;
  CUpti_Profiler_Host_Object* host_ = nullptr;
};

// For CUPTI's lists of names. It points into `names`.
std::vector<const char*> name_pointers(const std::vector<std::string>& names);

// Up to `count` of `candidates`, by edit distance from `name`.
std::vector<std::string> nearest_names(std::string_view name, std::span<const std::string> candidates, size_t count);

}  // namespace kerf::capture
