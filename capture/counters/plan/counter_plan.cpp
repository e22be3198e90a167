#include "capture/counters/plan/counter_plan.h"

#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"

namespace kerf::capture {

CounterPlan::CounterPlan(const Cupti& cupti, const std::string& chip, const std::vector<std::string>& asked)
    : cupti_(cupti), chip_(chip), catalog_(cupti, chip) {
  for (const std::string& name : asked) {
    const bool known = catalog_.has(name);
    if (known) names_.push_back(name);
    readings_.push_back({catalog_.describe(name), 0, known ? "" : chip + " has no such metric"});
  }
  schedule_ = catalog_.schedule(names_);
  std::vector<std::string> unpatched = names_;
  if (std::erase_if(unpatched, [](const std::string& name) { return name.find("__sass_") != std::string::npos; }) > 0) {
    patched_passes_ = passes() - std::min(passes(), MetricCatalog(cupti, chip).schedule(unpatched).passes);
  }
}

const CounterPlan::Replay& CounterPlan::replay() const {
  if (replay_) return *replay_;
  const std::string filler = "sm__ctas_launched.sum";  // every chip has it, and no cache changes it
  std::vector<std::string> names = names_;
  if (std::ranges::find(names, filler) == names.end()) names.push_back(filler);
  return replay_.emplace(Replay{std::move(names), MetricCatalog(cupti_, chip_).schedule(names_, {filler, filler})});
}

std::vector<Reading> CounterPlan::read(const CounterImage& image, const std::string& incomplete) const {
  std::vector<Reading> readings = readings_;
  if (names_.empty()) return readings;
  const std::vector<double> values = catalog_.evaluate(image, 0, names_);
  auto value = values.begin();
  for (Reading& reading : readings) {
    if (!reading.missing.empty()) continue;
    reading.value = *value++;
    if (!std::isfinite(reading.value)) reading.missing = incomplete.empty() ? "CUPTI gave no value for it" : incomplete;
    if (!incomplete.empty() && reading.metric.name.find("throughput") != std::string::npos)
      reading.missing = incomplete;
    bound_percentage(reading);
  }
  return readings;
}

void bound_percentage(Reading& reading) {
  constexpr double kJitter = 2;
  const std::string& name = reading.metric.name;
  const bool bounded = name.find(".pct_of_peak_") != std::string::npos || name.ends_with("hit_rate.pct");
  if (!bounded || !reading.missing.empty() || reading.value <= 100) return;
  if (reading.value > 100 + kJitter) {
    reading.missing =
        formatted("it came to {:.0f}%, so the passes that count its parts did not see the same work", reading.value);
  }
  reading.value = 100;
}

}  // namespace kerf::capture
