// The changes that users can ask about with --what-if.
#pragma once

#include <string>
#include <vector>

#include "analyze/model/model.h"
#include "analyze/what_if/prediction.h"

namespace kerf {

struct Scenario {
  enum class Kind { kernel, line, graph, no_sync, overlap_communication };

  std::string text;
  Kind kind = Kind::graph;
  std::string subject;  // a pattern for kernels, or the end of a file's path; empty for all waits
  uint32_t line = 0;
  double factor = 1;
  std::string patterns;  // Filter::patterns
};

// "kernel:REGEX=FACTOR", "line:FILE:LINE=FACTOR", "graph", "no-sync", "no-sync:FILE:LINE" or "overlap-communication".
// Throws Error for anything else.
Scenario parse_scenario(const std::string& text);

// For each kind of step of the model's process in turn, one for each scenario. `model` may be null.
std::vector<Prediction> predict(const Report& report, const Attribution& attribution, const Model* model,
                                const std::vector<Steps>& kinds, const std::vector<Scenario>& scenarios);

}  // namespace kerf
