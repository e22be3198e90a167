// The launcher's side of a capture with counters.
#pragma once

#include <functional>
#include <string>

#include "capture/launcher/counter_options.h"

namespace kerf::capture {

// Throws Error, with the nearest names, for a metric that no chip has, and for a pattern that is not valid. `cupti` is
// a path. Where that library is too old to know, or missing, the program's own has the last word.
void check_counter_choice(const CounterChoice& choice, const CounterRequest& request, const std::string& cupti);

// For --list-metrics. With no chip, that of the first GPU.
std::string metric_listing(const std::string& cupti, std::string chip);

// The scratch folder of one capture, which is removed at the end.
class CounterSetup {
 public:
  // Completes `settings.counters`. Does nothing for choice that are empty.
  CounterSetup(const CounterChoice& choice, Settings& settings);
  CounterSetup(const CounterSetup&) = delete;
  CounterSetup& operator=(const CounterSetup&) = delete;
  ~CounterSetup();

  // Under application replay, makes every run but the last through `run`, and leaves `settings` ready for that one.
  // Returns 0, or the status of a run that was interrupted.
  int make_early_runs(Settings& settings, const std::function<int(const Settings&)>& run) const;

 private:
  std::string folder_;
};

}  // namespace kerf::capture
