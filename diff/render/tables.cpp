#include "diff/render/tables.h"

#include <algorithm>

#include "analyze/summary/early_start.h"
#include "diff/render/cells.h"
#include "diff/wording.h"
#include "support/error.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {
namespace {

template <class Row>
void add_launches(const ColumnsOf<Row>& row) {
  row.add("base_launches", "Base launches", DataUnit::number, &Row::base_launches);
  row.add("new_launches", "New launches", DataUnit::number, &Row::new_launches);
  row.only(DataColumn::people).add("launches", "Launches", DataUnit::number, [](const Row& r) {
    return format_launches(r.base_launches, r.new_launches);
  });
}

// These keys hold whole durations, also of kernels that started early.
template <class Row>
void add_durations(const ColumnsOf<Row>& row, bool with_delta = true) {
  const auto base_ns = [](const Row& r) { return r.base_ns + r.early.base_ns; };
  const auto new_ns = [](const Row& r) { return r.new_ns + r.early.new_ns; };
  const auto delta_ns = [=](const Row& r) { return new_ns(r) - base_ns(r); };
  row.add("base_ns", "Base", DataUnit::ns, base_ns);
  row.add("new_ns", "New", DataUnit::ns, new_ns);
  if (!with_delta) return;
  row.add("delta_ns", "Change", DataUnit::ns, delta_ns).shown_as([=](const Row& r) {
    return format_delta(delta_ns(r));
  });
}

std::string_view why_same(const Change& change) { return change.verdict == Verdict::same ? change.why_same : ""; }

DataTable reasons_table(const std::vector<ChangeReason>& reasons) {
  DataTable table("Reasons", "reason", "reasons");
  const auto reason = table.set_rows(reasons);
  reason.add("code", "Code", DataUnit::text, &ChangeReason::code);
  reason.add("text", "Reason", DataUnit::name, &ChangeReason::text);
  reason.add("incidental", "Not tied to the time", DataUnit::text, &ChangeReason::incidental);
  return table;
}

DataTable lines_table(const std::vector<LineChange>& lines) {
  using Side = LineChange::Side;
  DataTable table("Source lines", "line", "lines");
  const auto line = table.set_rows(lines);
  line.add("file", "File", DataUnit::name, &LineChange::file);
  line.add("edited", "Edited", DataUnit::text, &LineChange::edited);
  for (const auto& side :
       {line.group("base", "Base", &LineChange::base_line), line.group("new", "New", &LineChange::new_line)}) {
    side.add("line", "Line", DataUnit::integer, &Side::line);
    side.add("text", "Source", DataUnit::name, &Side::text);
    side.add("samples", "Samples", DataUnit::count, &Side::samples);
    side.add("share", "Share", DataUnit::share, &Side::share);
  }
  return table;
}

DataTable metrics_table(const std::vector<MetricChange>& metrics) {
  DataTable table("Metrics", "metric", "metrics");
  const auto metric = table.set_rows(metrics);
  metric.add("name", "Metric", DataUnit::text, &MetricChange::name);
  metric.add("unit", "Unit", DataUnit::text, &MetricChange::unit);
  metric.add("base", "Base", DataUnit::number, &MetricChange::base_value);
  metric.add("new", "New", DataUnit::number, &MetricChange::new_value);
  return table;
}

DataTable members_table(const Comparison& comparison, const Replacement& replacement) {
  using Member = Replacement::Member;
  DataTable table;
  const auto member = table.set_rows(replacement.members);
  member.add("kernel", "Position", DataUnit::integer, &Member::kernel);
  member.add("name", "Kernel", DataUnit::name, [&](const Member& m) { return comparison.kernels[m.kernel].name(); });
  add_durations(member, false);
  add_launches(member);
  return table;
}

TableParts whole(DataTable table) { return {"", "", {{"", std::move(table)}}}; }

// One part for each kernel that has any of these items.
template <class Item>
TableParts by_kernel(const Comparison& comparison, std::vector<Item> KernelChange::* items,
                     DataTable (*make)(const std::vector<Item>&)) {
  static const std::vector<Item> none;  // gives the columns when no kernel has any
  TableParts table{"kernel", "Kernel", {{"", make(none)}}};
  for (const KernelChange& kernel : comparison.kernels) {
    if (!(kernel.*items).empty()) table.parts.emplace_back(kernel.name(), make(kernel.*items));
  }
  return table;
}

constexpr std::pair<std::string_view, TableParts (*)(const Comparison&)> kTables[] = {
    {"kernels", [](const Comparison& c) { return whole(kernel_changes_table(c)); }},
    {"ranges", [](const Comparison& c) { return whole(range_changes_table(c)); }},
    {"replacements", [](const Comparison& c) { return whole(replacements_table(c)); }},
    {"breakdown", [](const Comparison& c) { return whole(breakdown_changes_table(c)); }},
    {"host_lines", [](const Comparison& c) { return whole(code_changes_table(c, c.host_lines)); }},
    {"functions", [](const Comparison& c) { return whole(code_changes_table(c, c.functions)); }},
    {"parts", [](const Comparison& c) { return whole(parts_table(c)); }},
    {"warnings", [](const Comparison& c) { return whole(warnings_table(c)); }},
    {"reasons", [](const Comparison& c) { return by_kernel(c, &KernelChange::reasons, reasons_table); }},
    {"lines", [](const Comparison& c) { return by_kernel(c, &KernelChange::lines, lines_table); }},
    {"metrics", [](const Comparison& c) { return by_kernel(c, &KernelChange::metrics, metrics_table); }},
    {"findings",
     [](const Comparison& c) {
       return TableParts{"state",
                         "State",
                         {{"introduced", finding_changes_table(c.introduced_findings)},
                          {"fixed", finding_changes_table(c.fixed_findings)}}};
     }},
    {"runs",
     [](const Comparison& c) {
       return TableParts{"side", "Side", {{"base", runs_table(c.base_runs)}, {"new", runs_table(c.new_runs)}}};
     }},
};

}  // namespace

void add_change(const ColumnsOf<Change>& change) {
  change.add("verdict", "Verdict", DataUnit::text, &Change::verdict).shown_as([](const Change& c) {
    const std::string more =
        c.more_runs ? formatted(" (+{} {})", *c.more_runs, *c.more_runs == 1 ? "run" : "runs") : "";
    const std::string why = why_same(c).empty() ? "" : formatted(" ({})", why_same(c));
    return Cell(std::string(to_string(c.verdict)) + more + why, tone_of(c.verdict));
  });
  add_durations(change);
  change.add("change", "%", DataUnit::fraction, &Change::fraction).shown_as([](const Change& c) -> Cell {
    return c.verdict == Verdict::added || c.verdict == Verdict::removed ? kAbsentText : format_change(c);
  });
  const auto interval = change.group("interval", "", &Change::interval);
  interval.add("low", "At least", DataUnit::fraction, &ChangeInterval::low);
  interval.add("high", "At most", DataUnit::fraction, &ChangeInterval::high);
  change.add("more_runs", "More runs", DataUnit::count, &Change::more_runs);
  change.only(DataColumn::people)
      .add("interval", "Interval", DataUnit::number, format_interval)
      .shown_as([](const Change& c) { return Cell(format_interval(c), Tone::faint); });
}

void add_later_columns(const ColumnsOf<Change>& change) {
  change.add("base_added_ns", "Base, added", DataUnit::ns, &Change::base_ns).shown_as([](const Change& c) -> Cell {
    return c.verdict == Verdict::added ? kAbsentText : format_ns(c.base_ns);
  });
  change.add("new_added_ns", "New, added", DataUnit::ns, &Change::new_ns).shown_as([](const Change& c) -> Cell {
    return c.verdict == Verdict::removed ? kAbsentText : format_ns(c.new_ns);
  });
  change.add("why_same", "Why the same", DataUnit::text, why_same).unless_empty();
  change.only(DataColumn::people)
      .add("added_delta_ns", "Change", DataUnit::ns, &Change::delta_ns)
      .shown_as([](const Change& c) { return format_delta(c.delta_ns()); });
}

TableView change_view(const Comparison& comparison, ShownColumn first, const TableView& more) {
  TableView view = {first, {"base_added_ns", "Base"}, {"new_added_ns", "New"}, "added_delta_ns", "change"};
  if (comparison.has_intervals) view.emplace_back("interval");
  view.emplace_back("verdict");
  view.insert(view.end(), more.begin(), more.end());
  return view;
}

DataTable kernel_changes_table(const Comparison& comparison, bool with_metrics) {
  DataTable table("Kernels", "kernel", "kernels");
  const auto kernel = table.set_rows(comparison.kernels);
  kernel.add("base_name", "Base name", DataUnit::name, &KernelChange::base_name);
  kernel.add("new_name", "New name", DataUnit::name, &KernelChange::new_name);
  kernel.where([](const KernelChange& k) { return k.pairing != Pairing::none; })
      .add("pairing", "Paired by", DataUnit::text, &KernelChange::pairing);
  add_change(kernel.part(&KernelChange::time));
  kernel.add("share", "Share", DataUnit::share, &KernelChange::share);
  add_launches(kernel);
  const auto per_launch = kernel.group("per_launch", "Per launch", &KernelChange::per_launch);
  add_change(per_launch);
  add_later_columns(per_launch.only(DataColumn::nested));
  kernel.add("from_launch_count_ns", "From the count", DataUnit::ns, &KernelChange::from_launch_count_ns);
  kernel.add("from_launch_time_ns", "From the time", DataUnit::ns,
             [](const KernelChange& k) { return k.from_launch_time_ns + k.time.early.new_ns - k.time.early.base_ns; });
  kernel.add_json("reasons",
                  [](JsonWriter& json, const KernelChange& k) { write_rows(json, reasons_table(k.reasons)); });
  kernel.part(&KernelChange::replacements).add_json("replacements", write_values<size_t>);
  kernel.add_json("lines", [](JsonWriter& json, const KernelChange& k) { write_rows(json, lines_table(k.lines)); });
  if (with_metrics)
    kernel.add_json("metrics",
                    [](JsonWriter& json, const KernelChange& k) { write_rows(json, metrics_table(k.metrics)); });
  add_later_columns(kernel.part(&KernelChange::time));
  kernel.part(&KernelChange::kind)
      .add("label", "Label", DataUnit::name, &KernelClass::label)
      .add("category", "Category", DataUnit::text, &KernelClass::category);
  const auto shown = kernel.only(DataColumn::people);
  shown.add("name", "Kernel", DataUnit::name, [](const KernelChange& k) {
    return (k.time.early.any() ? kEarlyMark : "") + k.kind.label +
           (k.pairing == Pairing::inferred ? " (inferred)" : "");
  });
  shown.part(&KernelChange::per_launch).add("each", "Per launch", DataUnit::number, [](const Change& c) {
    return format_ns(c.base_ns) + " → " + format_ns(c.new_ns);
  });
  table.view = change_view(comparison, "name", {"launches", ShownColumn("each")});
  return table;
}

DataTable range_changes_table(const Comparison& comparison) {
  DataTable table("GPU time by range", "range", "ranges");
  const auto range = table.set_rows(comparison.ranges);
  range.add("path", "Range", DataUnit::name, &RangeChange::path);
  range.add("name", "Name", DataUnit::name, &RangeChange::name);
  range.add("depth", "Depth", DataUnit::integer, &RangeChange::depth);
  add_change(range.part(&RangeChange::gpu_time));
  range.add("base_kernel_ns", "Base kernel time", DataUnit::ns,
            [](const RangeChange& r) { return r.base_kernel_ns + r.gpu_time.early.base_ns; });
  range.add("new_kernel_ns", "New kernel time", DataUnit::ns,
            [](const RangeChange& r) { return r.new_kernel_ns + r.gpu_time.early.new_ns; });
  add_launches(range);
  add_later_columns(range.part(&RangeChange::gpu_time));
  table.view = change_view(comparison, "path", {"launches"});
  return table;
}

DataTable code_changes_table(const Comparison& comparison, const std::vector<CodeChange>& changes) {
  const bool lines = &changes == &comparison.host_lines;
  DataTable table(
      formatted("Wall time by {}{}", lines ? "line" : "function", comparison.code_per_step ? ", per steady step" : ""),
      lines ? "line" : "function", lines ? "lines" : "functions");
  const auto row = table.set_rows(changes);
  const auto place = row.part([](const CodeChange& c) { return &c.place(); });
  place.add("file", "File", DataUnit::name, &HostLine::file).unless_empty();
  place.add("function", "Function", DataUnit::name, &HostLine::function);
  if (lines) {
    const auto numbered = [](const HostLine& line) { return line.line > 0; };
    row.part(&CodeChange::base_place).where(numbered).add("base_line", "Base line", DataUnit::integer, &HostLine::line);
    row.part(&CodeChange::new_place).where(numbered).add("new_line", "New line", DataUnit::integer, &HostLine::line);
    place.add("text", "Source", DataUnit::name, &HostLine::text).unless_empty();
  }
  const auto gpu_time = row.group("gpu_time", "GPU time", &CodeChange::gpu_time);
  for (const auto& time : {row.part(&CodeChange::wall_time), gpu_time}) {
    add_change(time);
    add_later_columns(time);
  }
  add_launches(row);
  row.only(DataColumn::people).add("name", lines ? "Line" : "Function", DataUnit::name, [](const CodeChange& c) {
    const bool moved = c.base_place && c.new_place && c.base_place->line != c.new_place->line;
    return describe(c.place()) + (moved ? formatted(" (was line {})", c.base_place->line) : "");
  });
  table.view = change_view(comparison, "name", {{"gpu_time_added_delta_ns", "GPU time"}, "launches"});
  return table;
}

DataTable replacements_table(const Comparison& comparison) {
  DataTable table("Replaced kernels", "replacement", "replacements");
  const auto replacement = table.set_rows(comparison.replacements);
  replacement.add("range", "Range", DataUnit::name, &Replacement::range).unless_empty();
  add_change(replacement.part(&Replacement::time));
  replacement.add("share", "Share", DataUnit::share, &Replacement::share);
  add_launches(replacement);
  add_later_columns(replacement.part(&Replacement::time));
  replacement.add_json("members",
                       [&](JsonWriter& json, const Replacement& r) { write_rows(json, members_table(comparison, r)); });
  replacement.only(DataColumn::people)
      .add("description", "Kernels replaced (inferred)", DataUnit::name, [](const Replacement& r) {
        return formatted("{} → {} launches{}{}", format_number(r.base_launches), format_number(r.new_launches),
                         r.range.empty() ? "" : " in ", r.range);
      });
  table.view = change_view(comparison, "range", {"launches"});
  return table;
}

DataTable parts_table(const Comparison& comparison) {
  DataTable table("Where the change is", "part", "parts");
  const auto part = table.set_rows(folded_waterfall(comparison, 0));
  part.add("kind", "Kind", DataUnit::text, &SpanPart::kind);
  part.add("label", "Part", DataUnit::name, &SpanPart::label);
  add_durations(part);
  part.add("base_added_ns", "Base, added", DataUnit::ns, &SpanPart::base_ns);
  part.add("new_added_ns", "New, added", DataUnit::ns, &SpanPart::new_ns);
  return table;
}

DataTable warnings_table(const Comparison& comparison) {
  DataTable table("Warnings", "warning", "warnings");
  const auto warning = table.set_rows(comparison.warnings);
  warning.add("code", "Code", DataUnit::text, &ComparisonWarning::code);
  warning.add("message", "Message", DataUnit::name, &ComparisonWarning::message);
  return table;
}

DataTable runs_table(const std::vector<ComparedRun>& runs) {
  DataTable table("Runs", "run", "runs");
  const auto run = table.set_rows(runs);
  run.add("path", "Run", DataUnit::name, &ComparedRun::path);
  run.add("integrity", "State", DataUnit::text, &ComparedRun::integrity);
  run.add("whole", "Whole", DataUnit::text, &ComparedRun::whole);
  run.add("gpu_time_ns", "GPU time", DataUnit::ns, [](const ComparedRun& r) { return r.gpu_time_ns + r.early_ns; });
  run.add("span_ns", "Span", DataUnit::ns, &ComparedRun::span_ns);
  run.part(&ComparedRun::tags).add("tags", "Tags", DataUnit::name, tags_text).unless_empty().as_json(write_tags);
  return table;
}

DataTable finding_changes_table(const std::vector<FindingChange>& findings) {
  DataTable table("Findings", "finding", "findings");
  const auto finding = table.set_rows(findings);
  finding.add("rule", "Rule", DataUnit::text, &FindingChange::rule);
  finding.add("kernel", "Kernel", DataUnit::name, &FindingChange::kernel).unless_empty();
  finding.add("range", "Range", DataUnit::name, &FindingChange::range).unless_empty();
  finding.add("message", "Message", DataUnit::name, &FindingChange::message);
  finding.add("estimated_saving_ns", "Saving", DataUnit::ns, &FindingChange::estimated_saving_ns);
  return table;
}

std::vector<std::string> comparison_table_names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : kTables) names.emplace_back(name);
  return names;
}

TableParts comparison_table(const Comparison& comparison, std::string_view name) {
  const auto* entry = std::ranges::find_if(kTables, [name](const auto& table) { return table.first == name; });
  KERF_ASSERT(entry != std::end(kTables));
  return entry->second(comparison);
}

}  // namespace kerf
