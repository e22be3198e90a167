// What warps execute, and what they wait for.
#include <algorithm>

#include "support/text/units.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {
namespace {

constexpr size_t kMaxBars = 7;

void draw_bars(const char* title, const char* help, ImVec2 size, const std::vector<Bar>& bars) {
  const Card card(title, title, size, help);
  if (bars.empty()) return explain_uncollected("This", "full");
  bar_chart("bars", bars, 0, 1, 175);
}

void draw_scheduler(const ShownKernel& shown, ImVec2 size) {
  const Card card("scheduler", "Schedulers", size);
  const struct {
    const char* label;
    Figure SchedulerStatistics::* figure;
    std::string (*format)(double);
  } statistics[] = {
      {"Active warps per scheduler", &SchedulerStatistics::active_warps, format_number},
      {"Warps ready to issue", &SchedulerStatistics::eligible_warps, format_number},
      {"Cycles that issue", &SchedulerStatistics::issue_active, format_percent},
      {"Cycles between a warp's instructions", &SchedulerStatistics::cycles_per_instruction, format_number},
      {"Warp instructions", &SchedulerStatistics::instructions, format_number},
      {"Active threads per instruction, of 32", &SchedulerStatistics::threads_per_instruction, format_number}};
  std::vector<Column> columns = {{"Statistic"}, number_column("Value", 100)};
  if (shown.base_counters != nullptr) add_baseline_columns(columns, 100);
  std::vector<std::vector<Cell>> rows;
  for (const auto& statistic : statistics) {
    const Figure value = shown.counters->scheduler.*statistic.figure;
    if (!value) continue;
    const Figure before = shown.base_counters != nullptr ? shown.base_counters->scheduler.*statistic.figure : Figure();
    rows.push_back({{statistic.label},
                    number_cell(value, statistic.format),
                    number_cell(before, statistic.format),
                    change_cell(before, value)});
  }
  if (rows.empty()) return explain_uncollected("This", "full");
  draw_table(fixed_table(std::move(columns), std::move(rows)), {.name = "schedulers"});
}

}  // namespace

bool has_warps(const KernelCounters& counters) {
  return !counters.stalls.empty() || !counters.pipes.empty() || !counters.instruction_mix.empty() ||
         counters.scheduler.active_warps;
}

void draw_warps(const ShownKernel& shown) {
  const KernelCounters& counters = *shown.counters;
  const auto base = [&](std::vector<Portion> KernelCounters::* which) {
    return shown.base_counters != nullptr ? &(shown.base_counters->*which) : nullptr;
  };
  const ImVec2 size = {column_width(2), 52 + kBarRowHeight * kMaxBars};
  draw_bars("Stall reasons", "share of warps' time; point at one for its remedy", size,
            stall_bars(counters.stalls, base(&KernelCounters::stalls), kMaxBars));
  ImGui::SameLine(0, kGap);
  draw_scheduler(shown, {0, size.y});
  draw_bars("Pipes", "share of each one's peak", size,
            portion_bars(counters.pipes, base(&KernelCounters::pipes), palette().series[0], kMaxBars));
  ImGui::SameLine(0, kGap);
  draw_bars(
      "Instruction mix", "share of the threads' instructions", {0, size.y},
      portion_bars(counters.instruction_mix, base(&KernelCounters::instruction_mix), palette().series[5], kMaxBars));
}

}  // namespace kerf::view
