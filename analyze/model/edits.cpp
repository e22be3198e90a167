#include "analyze/model/edits.h"

#include <algorithm>

namespace kerf {

Edit for_tasks(TaskTest chosen, std::function<void(const Task&, TaskCost&)> change) {
  return [chosen = std::move(chosen), change = std::move(change)](const Graph& graph, Costs& costs) {
    for (size_t i = 0; i < costs.size(); ++i) {
      if (chosen(graph.tasks[i])) change(graph.tasks[i], costs[i]);
    }
  };
}

Edit scale_work(TaskTest chosen, double factor) {
  return for_tasks(
      [chosen = std::move(chosen)](const Task& task) { return task.kind == TaskKind::work && chosen(task); },
      [factor](const Task&, TaskCost& cost) { cost.own_ns = scaled(cost.own_ns, factor); });
}

Edit skip_waits(TaskTest chosen) {
  return for_tasks(
      [chosen = std::move(chosen)](const Task& task) { return task.kind == TaskKind::wait && chosen(task); },
      [](const Task& task, TaskCost& cost) {
        cost.skips_wait = true;
        if (!task.frees) cost.own_ns = 0;
      });
}

Edit launch_as_graph(TaskTest chosen, int64_t kept_from_ns) {
  constexpr size_t kTasksOfASmallStep = 24;  // about ten launches
  constexpr int64_t kHeldUpNs = 1'000'000;   // work that starts this late waited for something that is not recorded
  return [chosen = std::move(chosen), kept_from_ns](const Graph& graph, Costs& costs) {
    const bool spans_steps = kept_from_ns != INT64_MAX && graph.tasks.size() < kTasksOfASmallStep * graph.steps.size();
    bool capturing = false;
    for (size_t i = 0; i < costs.size(); ++i) {
      const Task& task = graph.tasks[i];
      TaskCost& cost = costs[i];
      const bool is_launch = task.launches > 0 && !task.blocks;
      if (task.kind == TaskKind::work) {
        cost.in_graph = capturing && std::ranges::max(graph.edges_of(i), {}, &Edge::delay_ns).delay_ns < kHeldUpNs;
      } else if (spans_steps && (task.kind == TaskKind::marker || task.kind == TaskKind::join)) {
        continue;
      } else if (task.kind != TaskKind::call || task.blocks || !chosen(task)) {
        capturing = false;
      } else if (capturing) {
        if (cost.lead_ns < kept_from_ns) cost.lead_ns = std::min<int64_t>(cost.lead_ns, 0);
        if (is_launch && cost.own_ns < kept_from_ns) cost.own_ns = 0;
      } else if (is_launch) {
        capturing = true;
      }
    }
  };
}

Edit overlap_communication(const Report& report) {
  return for_tasks(
      [&report, communicates = communication_sites(report)](const Task& task) {
        return task.kind == TaskKind::work && task.work.kind == WorkKind::kernel &&
               communicates[report.kernels.site_index(task.work.index)];
      },
      [](const Task&, TaskCost& cost) { cost.overlapped = true; });
}

}  // namespace kerf
