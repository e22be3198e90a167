// What a report is, and what to fix first.
#include <map>

#include "analyze/render/report_page.h"
#include "analyze/rules/kernel/kernel_rules.h"
#include "analyze/rules/run/run_facts.h"
#include "analyze/rules/run/run_rule.h"
#include "analyze/tables/labels.h"
#include "support/text/escape.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr size_t kMostNotes = 3;  // unless all are asked for
constexpr size_t kWidestName = 70;

std::string shortened(std::string_view name) { return fit_name(printable(name), kWidestName); }

std::string devices_text(const Analysis& analysis) {
  std::map<std::string, size_t> counts;
  for (const Device& device : analysis.summary.devices) {
    const auto used = [&](const TimeSplit& split) { return split.device == analysis.summary.devices.id_of(device); };
    if (!device.name.empty() && (!analysis.timeline || analysis.timeline->time_split.empty() ||
                                 std::ranges::any_of(analysis.timeline->time_split, used))) {
      ++counts[device.name];
    }
  }
  std::string text;
  for (const auto& [name, count] : counts) {
    text += (text.empty() ? "" : ", ") + (count > 1 ? formatted("{} × {}", count, name) : name);
  }
  return text;
}

void add_facts(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  TextTable facts = {{{"", Column::text}, {"", Column::name}}};
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) facts.rows.push_back({{label, Tone::faint}, value});
  };
  if (const Recording* main = main_recording(analysis.summary.recordings)) {
    add("Command", shell_command(main->command));
    if (main->exit_status.value_or(0) != 0) add("Exit status", std::to_string(*main->exit_status));
    if (main->producer != "kerf") add("Recorded by", main->producer);
  }
  add("Tags", tags_text(tags_of(analysis)));
  add("GPU", devices_text(analysis));
  const Totals& totals = analysis.summary.totals;
  std::string kernels = "not recorded";
  if (totals.kernel_launches) {
    kernels = formatted("{} of {}", format_counted(*totals.kernel_launches, "launch", "launches"),
                        format_counted(analysis.summary.kernels.rows.size(), "kernel", "kernels"));
    const int64_t added_ns = analysis.summary.kernels.added_ns();
    if (added_ns > 0) kernels += ", " + duration_cell(added_ns) + " in all";
  }
  const bool lost = std::ranges::count(analysis.summary.diagnostics, Severity::loss, &Diagnostic::severity) > 0;
  add("Kernels", totals.kernel_launches != uint64_t{0} ? kernels : lost ? "none that were recorded" : "none");
  if (totals.gpu_span_ns && totals.gpu_busy_ns && !page.analysis.scope.some_kernels_only()) {
    add(analysis.timeline && analysis.timeline->time_split.size() > 1 ? "Any GPU busy" : "GPU busy",
        formatted("{} of {} ({})", duration_cell(totals.gpu_busy_ns), duration_cell(totals.gpu_span_ns),
                  share_cell(*totals.gpu_busy_ns, *totals.gpu_span_ns).text));
  }
  if (totals.unrecorded_ns > 0) {
    add("Not recorded",
        duration_cell(totals.unrecorded_ns) + " between capture windows, which is left out of the span");
  }
  if (analysis.timeline && analysis.timeline->steps.size() == 1 && analysis.timeline->steady_split.size() == 1 &&
      analysis.scope.all_work() && !analysis.timeline->steady_steps_paused()) {
    const TimeSplit& split = analysis.timeline->steady_split[0];
    const Steps& steps = analysis.timeline->steps[0];
    Cell busy = share_cell(split.busy_ns, std::max(split.span_ns(), steps.steady.total_ns));
    if (steps.steady.count < steps.steady_count() && analysis.timeline->has_natural_breakdown()) {
      const WallParts& natural = analysis.timeline->breakdowns.front().total;
      busy = share_cell(natural.gpu_ns, natural.wall_ns());
    }
    const int64_t between_ns = time_between_steps_ns(steps);
    const std::string between =
        between_ns > steps.steady.median_ns / 10 ? formatted(" and {} until the next", duration_cell(between_ns)) : "";
    add("Steady step", formatted("{} (median of {}{}){}, with the GPU {} busy", duration_cell(steps.steady.median_ns),
                                 format_count(steps.steady.count),
                                 steps.source == StepSource::inferred ? ", inferred" : "", between, busy.text));
  }
  if (analysis.set_up) add("Set apart", describe(*analysis.set_up) + ". --steps none includes it");
  page.document.table(std::move(facts));
}

// A plain trace needs no such list: the advice says what counters would add.
void add_unchecked_rules(ReportPage& page) {
  if (page.analysis.scope.kept == Scope::Kept::ranges) {
    std::string rules;
    for (const RunRule* rule : run_rules()) {
      if ((rule->needs & (RunRule::all_work | RunRule::model)) != 0)
        rules += formatted("{}{}", rules.empty() ? "" : ", ", rule->id);
    }
    page.document.paragraph(formatted("Not checked, since they need the work that --range leaves out: {}.", rules));
  }
  const std::vector<KernelDetails>& kernels = page.analysis.details;
  if (std::ranges::none_of(kernels, [](const KernelDetails& kernel) { return kernel.counters != nullptr; })) return;
  std::string rules;
  for (const std::string_view rule : kernel_rule_ids()) {
    if (std::ranges::any_of(kernels, [&](const KernelDetails& kernel) { return can_judge(rule, kernel); })) continue;
    rules += formatted("{}{}", rules.empty() ? "" : ", ", rule);
  }
  if (rules.empty()) return;
  page.document.paragraph(
      formatted("Not checked, for lack of their metrics: {}.{}", rules,
                page.analysis.summary.totals.gpu_span_ns ? "" : " An export of the raw page has more of them."));
}

ListItem finding_item(const Analysis& analysis, const Finding& finding) {
  const bool warns = finding.severity == Severity::warning;
  ListItem item;
  item.title.emplace_back(formatted("{}: {}", to_string(finding.severity), finding.rule),
                          warns ? Tone::warning : Tone::faint);
  if (!finding.kernel.empty()) item.title.emplace_back(shortened(label_of(analysis, finding.kernel)), Tone::strong);
  if (!finding.range_path.empty()) item.title.emplace_back("in " + shortened(finding.range_path), Tone::strong);
  if (const std::string saving = describe_saving(finding); !saving.empty()) item.title.emplace_back(saving, Tone::good);
  item.paragraphs.emplace_back(finding.message);
  if (const std::optional<SourceLocation>& source = finding.source) {
    const size_t indent = std::min(source->text.find_first_not_of(" \t"), source->text.size());
    item.paragraphs.emplace_back(formatted("At {}:{}{}{}", source->file, source->line, source->text.empty() ? "" : ": ",
                                           elide(printable(source->text.substr(indent)), 2 * kWidestName)),
                                 Tone::faint);
  }
  if (const std::optional<HostLine>& host = finding.host_source) {
    item.paragraphs.emplace_back(
        formatted("{} {}{}{}", finding.kernel.empty() ? "At" : "Launched at", describe(*host),
                  host->text.empty() ? "" : ": ", elide(printable(host->text), 2 * kWidestName)),
        Tone::faint);
  }
  if (!finding.remedy.empty()) item.paragraphs.emplace_back("Fix: " + finding.remedy);
  return item;
}

}  // namespace

void add_overview(ReportPage& page) {
  add_facts(page);
  for (const Diagnostic& diagnostic : distinct(page.analysis.summary.diagnostics)) {
    static constexpr std::pair<const char*, Tone> kLeads[] = {
        {"Note: ", Tone::faint}, {"Warning: ", Tone::warning}, {"Data lost: ", Tone::bad}};
    const auto& [lead, tone] = kLeads[static_cast<int>(diagnostic.severity)];
    page.document.paragraph(lead + describe(diagnostic), tone);
  }
}

void add_findings(ReportPage& page) {
  const Analysis& analysis = page.analysis;
  if (!analysis.timeline || (analysis.summary.kernels.launches == 0 && analysis.summary.copies.empty())) return;
  page.section("What to fix first", ReportPage::major);
  const size_t warnings = count_warnings(analysis);
  const size_t all = analysis.findings.size();
  const size_t wanted = page.layout.outline ? std::max(warnings, kMostNotes) : warnings + kMostNotes;
  const size_t shown = page.shown(page.layout.rows == SIZE_MAX ? all : std::min(all, wanted));
  if (warnings == 0)
    page.document.paragraph(all == 0
                                ? has_holes(analysis.summary)
                                      ? "No warnings, but with data lost or wrong, idle time and waits were not judged."
                                      : "No warnings: no rule found a fault in what this report holds."
                                : "No warnings, only notes:");
  std::vector<ListItem> items;
  for (size_t i = 0; i < shown; ++i) items.push_back(finding_item(analysis, analysis.findings[i]));
  constexpr size_t kMostExplained = 4;
  for (size_t i = kMostExplained; page.layout.outline && i < shown; ++i) items[i] = {items[i].title};
  if (!items.empty()) page.document.list(std::move(items));
  page.table({}, all - shown, shown < warnings ? "finding" : "note", shown < warnings ? "findings" : "notes");
  add_unchecked_rules(page);
  if (analysis.advice) {
    page.document.paragraph(analysis.advice->message, Tone::faint);
    page.document.code(analysis.advice->command);
  }
}

}  // namespace kerf
