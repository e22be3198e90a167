#include "analyze/what_if/scenario.h"

#include <algorithm>
#include <cmath>

#include "analyze/labels/kernel_patterns.h"
#include "analyze/model/edits.h"
#include "analyze/pattern/pattern.h"
#include "analyze/stacks/host_stacks.h"
#include "analyze/stacks/profile.h"
#include "support/error.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

constexpr double kLargestFactor = 1000;

[[noreturn]] void refuse(const std::string& text, std::string_view problem) {
  throw Error(formatted("--what-if '{}': {}", text, problem));
}

// Takes "=FACTOR" off the end.
std::string read_factor(std::string rest, Scenario& scenario) {
  const size_t equals = rest.rfind('=');
  const std::optional<double> factor =
      equals == std::string::npos ? std::nullopt : parse_number(rest.substr(equals + 1));
  if (!factor || !(*factor >= 0 && *factor <= kLargestFactor))
    refuse(scenario.text, "it must end in a factor from 0 to 1000, such as =0.5 for half the time");
  scenario.factor = *factor;
  rest.resize(equals);
  return rest;
}

void read_place(const std::string& place, Scenario& scenario) {
  const size_t colon = place.rfind(':');
  const std::optional<double> line = colon == std::string::npos ? std::nullopt : parse_number(place.substr(colon + 1));
  if (colon == 0 || !line || !(*line >= 1 && *line < UINT32_MAX) || *line != std::floor(*line))
    refuse(scenario.text, "name a file and a line, such as train.py:40");
  scenario.subject = place.substr(0, colon);
  scenario.line = static_cast<uint32_t>(*line);
}

// By frame: whether it or a caller is at the line.
std::vector<bool> frames_under(const Report& report, const Scenario& scenario) {
  std::vector<bool> under;
  for (const Frame& frame : report.frames) {
    const std::string_view file = report.strings[frame.file];
    const bool here =
        frame.line == scenario.line && (file == scenario.subject || file.ends_with('/' + scenario.subject));
    under.push_back(here || (frame.caller.valid() && under[frame.caller.index]));
  }
  return under;
}

class Edits {
 public:
  Edits(const Report& report, const Attribution& attribution, const Scenario& scenario)
      : report_(report), attribution_(attribution), scenario_(scenario), under_(frames_under(report, scenario)) {}

  // It refers to this.
  Edit make() const {
    const auto any = [](const Task&) { return true; };
    switch (scenario_.kind) {
      case Scenario::Kind::kernel:
        return scale_kernels();
      case Scenario::Kind::line:
        return [this](const Graph& graph, Costs& costs) { scale_line(graph, costs); };
      case Scenario::Kind::graph:
        return launch_as_graph(any);
      case Scenario::Kind::no_sync:
        return skip_waits([this](const Task& task) { return scenario_.subject.empty() || is_under(task); });
      case Scenario::Kind::overlap_communication:
        break;
    }
    return overlap_communication(report_);
  }

  std::string why_no_change() const {
    if (scenario_.line != 0 && report_.frames.empty()) return "this report has no stacks";
    if (scenario_.factor == 1 && (scenario_.kind == Scenario::Kind::kernel || scenario_.kind == Scenario::Kind::line))
      return "";
    return scenario_.kind == Scenario::Kind::graph ? "" : "nothing in the steady steps matches";
  }

 private:
  bool is_under(FrameId stack) const { return stack.valid() && under_[stack.index]; }
  bool is_under(const Task& task) const {
    if (task.kind == TaskKind::work && is_under(stack_of(report_, attribution_, task.work))) return true;
    return task.call && is_under(report_.calls.site(*task.call).stack);
  }

  Edit scale_kernels() const {
    const std::vector<bool> matches =
        match_kernels(report_, Pattern(scenario_.subject, "--what-if"), scenario_.patterns);
    return scale_work(
        [this, matches](const Task& task) {
          return task.work.kind == WorkKind::kernel && matches[report_.kernels.site_index(task.work.index)];
        },
        scenario_.factor);
  }

  // As in the profile by line, time that no sample covers counts for the call that ends it.
  void scale_line(const Graph& graph, Costs& costs) const {
    const HostStacks stacks(report_);
    for (size_t i = 0; i < costs.size(); ++i) {
      const Task& task = graph.tasks[i];
      const bool own = is_under(task);
      if (own) costs[i].own_ns = scaled(costs[i].own_ns, scenario_.factor);
      if (task.lead_ns <= 0) continue;
      const int64_t arrived_ns = arrival_ns(report_, task);
      int64_t under_ns = own ? task.lead_ns : 0;
      stacks.for_each_in(stacks.host_of(task.thread), {arrived_ns - task.lead_ns, arrived_ns},
                         [&](FrameId stack, int64_t duration_ns) {
                           if (is_under(stack) != own) under_ns += own ? -duration_ns : duration_ns;
                         });
      under_ns = std::min(under_ns, costs[i].lead_ns);
      costs[i].lead_ns += scaled(under_ns, scenario_.factor) - under_ns;
    }
  }

  const Report& report_;
  const Attribution& attribution_;
  const Scenario& scenario_;
  std::vector<bool> under_;
};

// One for each of `kinds`, in which an absent one stands for the run.
std::vector<Prediction> predict_one(const Edits& edits, const Model& model, const std::vector<Position>& kinds) {
  bool changes = false;
  const Outcome after = model.predict([&](const Graph& graph, Costs& costs) {
    const Costs before = costs;
    edits.make()(graph, costs);
    changes = costs != before;
  });
  const Outcome& before = model.unprofiled();
  std::vector<Prediction> predictions;
  for (const Position kind : kinds) {
    Prediction& one = predictions.emplace_back(Prediction{.remark = changes ? "" : edits.why_no_change()});
    if (!one.remark.empty()) continue;
    one.run_ns = std::llround(after.elapsed_ns);
    one.baseline_run_ns = std::llround(before.elapsed_ns);
    if (!kind) continue;
    if (!before.steps.contains(*kind)) {
      one.remark = "the model holds no whole step of this kind";
      continue;
    }
    one.step_ns = after.steps.at(*kind).median_ns;
    one.baseline_step_ns = before.steps.at(*kind).median_ns;
    one.saving_per_step_ns = std::llround(before.steps.at(*kind).mean_ns - after.steps.at(*kind).mean_ns);
  }
  return predictions;
}

}  // namespace

Scenario parse_scenario(const std::string& text) {
  Scenario scenario = {text};
  const size_t colon = text.find(':');
  const std::string word = text.substr(0, colon);
  const std::string rest = colon == std::string::npos ? "" : text.substr(colon + 1);
  if (word == "kernel") {
    scenario.kind = Scenario::Kind::kernel;
    scenario.subject = read_factor(rest, scenario);
    const Pattern readable(scenario.subject, "--what-if");
  } else if (word == "line") {
    scenario.kind = Scenario::Kind::line;
    read_place(read_factor(rest, scenario), scenario);
  } else if (word == "no-sync") {
    scenario.kind = Scenario::Kind::no_sync;
    if (colon != std::string::npos) read_place(rest, scenario);
  } else if (text == "overlap-communication") {
    scenario.kind = Scenario::Kind::overlap_communication;
  } else if (text != "graph") {
    refuse(
        text,
        "choose from kernel:REGEX=FACTOR, line:FILE:LINE=FACTOR, graph, no-sync[:FILE:LINE] and overlap-communication");
  }
  return scenario;
}

std::vector<Prediction> predict(const Report& report, const Attribution& attribution, const Model* model,
                                const std::vector<Steps>& kinds, const std::vector<Scenario>& scenarios) {
  std::vector<Position> own;
  for (uint32_t i = 0; model != nullptr && i < kinds.size(); ++i) {
    if (kinds[i].recording == model->process()) own.emplace_back(i);
  }
  if (own.empty()) own.emplace_back();
  std::vector<Prediction> all(own.size() * scenarios.size());
  for (size_t i = 0; i < scenarios.size(); ++i) {
    std::vector<Prediction> each(1);
    each[0].remark = "it needs a timeline with all work, taken without counters";
    if (model != nullptr) each = predict_one(Edits(report, attribution, scenarios[i]), *model, own);
    for (size_t k = 0; k < own.size(); ++k) {
      Prediction& one = all[k * scenarios.size() + i] = each[k];
      one.scenario = scenarios[i].text;
      if (own[k]) one.step = kinds[*own[k]].name;
    }
  }
  return all;
}

}  // namespace kerf
