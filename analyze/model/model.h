// Predicts what a change to one process would gain, by replaying its Graph with and without the change.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "analyze/model/replay.h"

namespace kerf {

// What a replay gave.
struct Outcome {
  struct OfKind {
    int64_t median_ns = 0;  // of the steps' windows, like Steps::steady
    double mean_ns = 0;     // with the time between steps
    double total_ns = 0;
  };

  double elapsed_ns = 0;
  std::map<uint32_t, OfKind> steps;  // by position in the analysis's steps
};

struct Saving {
  int64_t run_ns = 0;  // negative for a loss, like the next
  // For the kind of step that it changes most; none where it lies outside steps.
  std::optional<int64_t> per_step_ns;
  std::optional<int64_t> step_ns;  // the mean step that it is of
};

class Model {
 public:
  Model(const Report& report, RecordingId process, Graph graph);

  const Graph& graph() const { return graph_; }
  RecordingId process() const { return process_; }
  bool is_sampled() const { return graph_.stretches.front().weight != 1; }
  // Whether the report says what tracing cost. If not, only some of that is taken out: see profiler_cost.h.
  bool knows_cost() const { return knows_cost_; }

  const Outcome& recorded() const { return recorded_; }
  const Outcome& unprofiled() const { return unprofiled_; }
  // These two are without the profiler's cost too.
  Outcome predict(const Edit& edit) const;
  Saving saving(const Edit& edit) const;

 private:
  Outcome run(const Costs& costs) const;

  Graph graph_;
  RecordingId process_;
  bool knows_cost_;
  Costs costs_;
  Outcome recorded_;
  Outcome unprofiled_;
};

// Builds each process's model when it is first asked for. The arguments must outlive it.
class Models {
 public:
  // Without `trusted`, work is missing, and there are no models.
  Models(const Report& report, const Attribution& attribution, const RangeTable& ranges,
         const std::vector<Steps>& steps, bool trusted)
      : report_(report), attribution_(attribution), ranges_(ranges), steps_(steps), trusted_(trusted) {}

  // Null for a process with no work that ran at its own pace.
  std::shared_ptr<const Model> of(RecordingId process);

 private:
  const Report& report_;
  const Attribution& attribution_;
  const RangeTable& ranges_;
  const std::vector<Steps>& steps_;
  bool trusted_;
  // Only the last few, since a job may have thousands of processes.
  std::vector<std::pair<RecordingId, std::shared_ptr<const Model>>> built_;
};

}  // namespace kerf
