// Time by the user's line and function, and by module.
#include <cmath>

#include "analyze/tables/labels.h"
#include "analyze/tables/shared_columns.h"
#include "analyze/tables/tables.h"

namespace kerf {
namespace {

struct Row {
  const LineCost* line;
  int64_t wall_ns;  // per step, rounded so that the rows add up
};

const StackProfile& profile_of(const Analysis& analysis) {
  static const StackProfile none;
  return analysis.stacks ? *analysis.stacks : none;
}

ColumnsOf<Row> set_rows(DataTable& table, const StackProfile& profile, const std::vector<LineCost>& lines) {
  std::vector<Row> rows;
  int64_t sum_ns = 0;
  for (const LineCost& line : lines) {
    const int64_t before_ns = std::llround(profile.per_step(static_cast<double>(sum_ns)));
    sum_ns += line.cost.wall_ns;
    rows.push_back({&line, std::llround(profile.per_step(static_cast<double>(sum_ns))) - before_ns});
  }
  return table.set_rows(std::move(rows));
}

void add_costs(DataTable& table, const ColumnsOf<Row>& row, const StackProfile& profile) {
  const auto cost = row.part(&Row::line).part(&LineCost::cost);
  const auto per_step = [&profile](int64_t StackCost::* member) {
    return [&profile, member](const StackCost& c) -> int64_t {
      return std::llround(profile.per_step(static_cast<double>(c.*member)));
    };
  };
  int64_t all_ns = 0;
  for (const LineCost& line : profile.lines) all_ns += line.cost.wall_ns;
  row.add("wall_ns", "Wall time", DataUnit::ns, &Row::wall_ns).help("The GPU ran its work, or idled for it");
  cost.add("gpu_ns", "GPU time", DataUnit::ns, per_step(&StackCost::gpu_ns));
  cost.add("launches", "Kernels", DataUnit::number,
           [&profile](const StackCost& c) { return profile.per_step(static_cast<double>(c.launches)); });
  cost.known_if(profile.knows_idle).add("idle_ns", "GPU idle", DataUnit::ns, per_step(&StackCost::idle_ns));
  cost.add("wait_ns", "Host waits", DataUnit::ns, per_step(&StackCost::wait_ns)).help("The host waited for the GPU");
  cost.only(DataColumn::people).add("share", "Share", DataUnit::share, [all_ns](const StackCost& c) {
    return share_of(c.wall_ns, all_ns);
  });
  table.view = {"place", "wall_ns", "share", "gpu_ns", "idle_ns", spare("wait_ns"), spare("launches")};
  table.title += profile.steps > 0 ? ", per steady step" : "";
}

DataTable places_table(const Analysis& analysis, std::vector<LineCost> StackProfile::* rows, DataTable table) {
  const StackProfile& profile = profile_of(analysis);
  const auto row = set_rows(table, profile, profile.*rows);
  const auto place = row.part(&Row::line).part(&LineCost::place);
  const bool by_line = rows == &StackProfile::lines;
  place.add("file", "File", DataUnit::name, &HostLine::file);
  if (by_line)
    place.where([](const HostLine& l) { return l.line > 0; }).add("line", "Line", DataUnit::integer, &HostLine::line);
  place.add("function", "Function", DataUnit::name, &HostLine::function);
  row.only(DataColumn::people)
      .add("place", by_line ? "Line" : "Function", DataUnit::name, [by_line](const Row& r) -> std::string {
        if (!r.line->place) return "(no stack)";
        return describe(by_line ? *r.line->place : HostLine{r.line->place->file, 0, r.line->place->function});
      });
  add_costs(table, row, profile);
  if (!by_line) return table;
  place.add("text", "Source", DataUnit::name, &HostLine::text).unless_empty();
  if (std::ranges::any_of(profile.lines, [](const LineCost& l) { return l.place && !l.place->text.empty(); }))
    table.view.emplace_back("text");
  return table;
}

}  // namespace

DataTable lines_table(const TableSource& source) {
  return places_table(source.analysis, &StackProfile::lines, DataTable("Lines", "line", "lines"));
}

DataTable functions_table(const TableSource& source) {
  return places_table(source.analysis, &StackProfile::functions, DataTable("Functions", "function", "functions"));
}

DataTable modules_table(const TableSource& source) {
  const StackProfile& profile = profile_of(source.analysis);
  DataTable table("Modules", "module", "modules");
  const auto row = set_rows(table, profile, profile.modules);
  row.part(&Row::line).part(&LineCost::place).add("module", "Module (inclusive)", DataUnit::name, &HostLine::function);
  add_costs(table, row, profile);
  table.view.front() = "module";
  return table;
}

DataTable kernel_lines_table(const Analysis& analysis, KernelId kernel) {
  static const std::vector<LineCost> none;
  const StackProfile& profile = profile_of(analysis);
  DataTable table;
  const auto line = table.set_rows(analysis.stacks ? profile.lines_of_kernel[kernel.index] : none);
  add_host_line(line.part(&LineCost::place));
  line.only(DataColumn::people).add("place", "Launched by", DataUnit::name, [](const LineCost& l) {
    return l.place ? describe(*l.place) : "(no stack)";
  });
  const auto cost = line.part(&LineCost::cost);
  const bool by_step = profile.steps > 0;
  cost.add("gpu_ns", by_step ? "GPU time per step" : "GPU time", DataUnit::ns,
           [&profile](const StackCost& c) -> int64_t {
             return std::llround(profile.per_step(static_cast<double>(c.gpu_ns)));
           });
  cost.add("launches", "Launches", DataUnit::number,
           [&profile](const StackCost& c) { return profile.per_step(static_cast<double>(c.launches)); });
  table.view = {"place", "gpu_ns", "launches"};
  return table;
}

}  // namespace kerf
