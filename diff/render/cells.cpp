#include "diff/render/cells.h"

#include <algorithm>

#include "diff/wording.h"
#include "support/text/formatted.h"
#include "support/text/units.h"

namespace kerf {

Tone tone_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::faster:
      return Tone::good;
    case Verdict::slower:
      return Tone::bad;
    case Verdict::inconclusive:
      return Tone::warning;
    case Verdict::same:
      return Tone::faint;
    default:
      return Tone::plain;
  }
}

std::string format_ns(int64_t ns) { return format_duration(static_cast<double>(ns)); }

std::string format_launches(double base, double next) {
  const std::string before = format_number(base);
  const std::string after = format_number(next);
  return before == after ? before : before + " → " + after;
}

TextTable change_table(const Comparison& comparison, const char* first_title, std::vector<Column> more) {
  TextTable table{{{first_title, Column::name}, {"Base"}, {"New"}, {"Change"}, {"%"}}};
  if (comparison.has_intervals) table.columns.push_back({"Interval"});
  table.columns.push_back({"Verdict", Column::text});
  table.columns.insert(table.columns.end(), more.begin(), more.end());
  return table;
}

std::vector<Cell> change_row(const Comparison& comparison, Cell name, const Change& change, std::vector<Cell> more) {
  const bool paired = change.verdict != Verdict::added && change.verdict != Verdict::removed;
  std::vector<Cell> row{std::move(name), change.verdict == Verdict::added ? kAbsentText : format_ns(change.base_ns),
                        change.verdict == Verdict::removed ? kAbsentText : format_ns(change.new_ns),
                        format_delta(change.delta_ns()), paired ? format_change(change) : kAbsentText};
  if (comparison.has_intervals) row.emplace_back(format_interval(change), Tone::faint);
  std::string verdict(to_string(change.verdict));
  if (change.more_runs) verdict += formatted(" (+{} {})", *change.more_runs, *change.more_runs == 1 ? "run" : "runs");
  row.emplace_back(verdict, tone_of(change.verdict));
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

size_t shown_count(size_t count, const RenderOptions& options) {
  return options.top == 0 ? count : std::min(count, options.top);
}

void note_hidden(Document& document, size_t hidden, const char* what) {
  if (hidden == 0) return;
  document.paragraph(formatted("{} not shown: {}. --top 0 shows all.", what, format_count(hidden)), Tone::faint);
}

}  // namespace kerf
