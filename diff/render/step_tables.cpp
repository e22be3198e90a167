// The tables of a comparison's steps.
#include "diff/render/tables.h"
#include "diff/wording.h"

namespace kerf {
namespace {

const StepsChange& steps_of(const Comparison& comparison) {
  static const StepsChange none;
  return comparison.steps ? *comparison.steps : none;
}

}  // namespace

DataTable breakdown_changes_table(const Comparison& comparison) {
  DataTable table("Where the step's time changed", "range", "ranges");
  const auto part = table.set_rows(steps_of(comparison).breakdown);
  part.add("range_path", "Range", DataUnit::name, &StepPartChange::range)
      .unless_empty()
      .shown_as(
          [](const StepPartChange& c) { return c.range.empty() ? Cell("(in no range)", Tone::faint) : Cell(c.range); });
  add_change(part.part(&StepPartChange::wall_time));
  for (const auto& [key, title, member] : {std::tuple("gpu_delta_ns", "GPU work", &StepPartChange::gpu_delta_ns),
                                           std::tuple("idle_delta_ns", "GPU idle", &StepPartChange::idle_delta_ns)}) {
    part.add(key, title, DataUnit::ns, member).shown_as([of = member](const StepPartChange& c) {
      return format_delta((c.*of)());
    });
  }
  add_later_columns(part.part(&StepPartChange::wall_time));
  table.view = change_view(comparison, "range_path", {"gpu_delta_ns", ShownColumn("idle_delta_ns")});
  return table;
}

DataTable other_steps_table(const Comparison& comparison) {
  DataTable table("Other kinds of step", "kind", "kinds");
  const auto kind = table.set_rows(steps_of(comparison).others);
  kind.add("name", "Step", DataUnit::name, &OtherStepChange::name);
  for (const auto& time : {kind.group("step_time", "Time", &OtherStepChange::step_time),
                           kind.group("gpu_time", "GPU time", &OtherStepChange::gpu_time)}) {
    add_change(time);
    add_later_columns(time);
  }
  return table;
}

}  // namespace kerf
