// Pieces that several pages show.
#pragma once

#include "analyze/tables/tables.h"
#include "viewer/core/facts.h"
#include "viewer/core/syntax.h"
#include "viewer/pages/shared/page.h"
#include "viewer/widgets/charts.h"
#include "viewer/widgets/table.h"

namespace kerf::view {

// The selected kernel, under its own name or the one that it is paired with. None when this report lacks it.
KernelId selected_kernel(const PageContext& context);

// Chooses among a report's kernels, by a searchable list or the bracket keys.
class KernelPicker {
 public:
  // Returns the selected kernel, else the one with the most time. The report must have one.
  KernelId draw(PageContext& context, float width);

 private:
  TableState list_;
};

// Draws why a page about one kernel is empty, if the report has none.
bool explain_no_kernels(const PageContext& context);

// A finding with its saving, place, evidence and remedy. Returns whether it was clicked, which `clickable` allows.
// A `brief` one keeps its remedy in a tooltip.
bool draw_finding(const Analysis& analysis, const Finding& finding, bool clickable, bool brief = false);

// Names and values in two columns.
void draw_facts(const Facts& facts, float name_width, float value_width = 0);

// A difference from the baseline, to stand beside a figure. Empty where there is none to show.
Cell remark_of(const Cell& change);
// The same as "was 12.5%", for a value whose change would be a confusing percentage.
Cell was_remark(Figure before, Figure now, std::string (*format)(double));
// For Compared::kernel() and range(), which are of a step where the runs cannot be compared whole.
Column change_column(const Compared& compared);
// The baseline's value, and the change.
void add_baseline_columns(std::vector<Column>& columns, float width);
// Why a kernel's time changed.
void draw_reasons(const KernelChange& change);

// For rows that outlive the model.
TableModel brief_kernel_table(const KernelTable& kernels);

// A bar from 0 to 1, with a mark at the baseline's value.
Bar fraction_bar(std::string label, double fraction, Figure before, ImU32 colour);
// The largest `count` portions as bars from 0 to 1, with the baseline's where there are any.
std::vector<Bar> portion_bars(const std::vector<Portion>& portions, const std::vector<Portion>* base, ImU32 colour,
                              size_t count);
// Gives each bar of portion_bars() the meaning of its stall reason.
std::vector<Bar> stall_bars(const std::vector<Portion>& stalls, const std::vector<Portion>* base, size_t count);

template <class T>
std::optional<double> as_number(const std::optional<T>& value) {
  return value ? std::optional(static_cast<double>(*value)) : std::nullopt;
}

}  // namespace kerf::view
