// Everything about one kernel, in cards on one scrolling sheet. The cards are in details/.
#include <algorithm>
#include <array>
#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/details/cards.h"

namespace kerf::view {

void explain_uncollected(std::string_view what, std::string_view set) {
  paragraph(formatted("{} was not collected. kerf-capture --set {} collects it.", what, set), Tone::dim);
}

namespace {

ShownKernel shown_kernel(const PageContext& context, KernelId id, std::optional<size_t> shape) {
  const KernelSummary& summary = context.analysis().summary.kernels.rows[id];
  const KernelDetails& details = context.analysis().details[id.index];
  const ShapeDetails& shown_shape = details.shapes[shape.value_or(0)];
  ShownKernel shown = {id, summary, details, shown_shape, shape ? shown_shape.counters.get() : details.counters.get()};
  const KernelId base_id = context.compared != nullptr ? context.compared->base_kernel(summary.name) : KernelId();
  if (!base_id.valid()) return shown;
  const KernelDetails& base = context.compared->base_analysis().details[base_id.index];
  const auto alike = std::ranges::find_if(base.shapes, [&](const ShapeDetails& other) {
    return other.site.grid == shown_shape.site.grid && other.site.block == shown_shape.site.block;
  });
  if (shape && alike == base.shapes.end()) return shown;
  shown.base_shape = alike != base.shapes.end() ? &*alike : &base.shapes.front();
  shown.base_counters = shape ? alike->counters.get() : base.counters.get();
  return shown;
}

void draw_figures(const PageContext& context, const ShownKernel& shown, bool one_shape) {
  const KernelChange* change =
      context.compared != nullptr && !one_shape ? context.compared->kernel(shown.summary.name) : nullptr;
  const ShapeDetails& shape = shown.shape;
  const ShapeDetails* base = shown.base_shape;
  const auto next = [](std::string_view name, const Cell& value, const Cell& remark = {}) {
    figure(name, value, remark);
    ImGui::SameLine(0, 28);
  };
  if (one_shape) {
    next("Mean time", duration_cell(shape.mean_ns),
         remark_of(change_cell(base != nullptr ? base->mean_ns : Figure(), shape.mean_ns)));
    next("Launches", count_cell(shape.launches));
  } else {
    const auto& stats = shown.summary.added;
    Cell remark = remark_of(change_cell(change == nullptr    ? nullptr
                                        : change->per_launch ? &*change->per_launch
                                                             : &change->time));
    if (change != nullptr && change->per_launch && context.compared->comparison().basis == Basis::step) {
      remark.text += " after warm-up";
    }
    next("Mean time", duration_cell(stats ? Figure(stats->mean_ns()) : Figure()), remark);
    next("Launches", count_cell(shown.summary.launches));
    if (stats) next("Share of kernel time", {format_percent(shown.summary.added_share)});
    if (shown.summary.early_launches > 0) next("Started early", count_cell(shown.summary.early_launches));
  }
  const auto launch = [&](const char* name, const auto& text_of) {
    const std::string text = text_of(shape);
    const std::string before = base != nullptr ? text_of(*base) : text;
    if (text != kAbsentText) next(name, {text}, {before == text ? "" : "was " + before, {}, Tone::baseline});
  };
  launch(one_shape || shown.details.shapes.size() == 1 ? "Grid" : "Main grid",
         [](const ShapeDetails& s) { return format_dim(s.site.grid); });
  launch("Block", [](const ShapeDetails& s) { return format_dim(s.site.block); });
  launch("Registers", [](const ShapeDetails& s) { return count_cell(as_number(s.site.registers.optional())).text; });
  launch("Shared memory",
         [](const ShapeDetails& s) { return s.demand ? format_bytes(s.demand->shared_bytes) : kAbsentText; });
  ImGui::NewLine();
}

void draw_findings(PageContext& context, const ShownKernel& shown) {
  const KernelChange* change = context.compared != nullptr ? context.compared->kernel(shown.summary.name) : nullptr;
  if (change != nullptr && !change->reasons.empty()) {
    const Card card("reasons", "What changed", {}, "against the baseline, the likeliest cause first");
    draw_reasons(*change);
  }
  const std::vector<Finding>& findings = context.analysis().findings;
  if (std::ranges::find(findings, shown.summary.name, &Finding::kernel) == findings.end()) return;
  const Card card("findings", "");
  ImGui::Dummy({1, 0});
  for (const Finding& finding : findings) {
    if (finding.kernel != shown.summary.name) continue;
    if (draw_finding(context.analysis(), finding, finding.source || finding.when)) context.selection.follow(finding);
  }
}

void explain_missing(const PageContext& context, const char* title, std::string_view why, ImVec2 size) {
  const Card card("missing", title, size);
  paragraph(why, Tone::dim);
  draw_command(capture_command(context.report(), "--set full"));
}

std::string_view why_no_counters(const PageContext& context, const ShownKernel& shown) {
  if (shown.counters != nullptr && !shown.counters->absent_reason.empty()) return shown.counters->absent_reason;
  const bool others =
      std::ranges::any_of(context.analysis().details, [](const KernelDetails& d) { return d.counters != nullptr; });
  return others ? "Other launches in this report were profiled, but not these."
                : "Speed of light, the roofline, memory traffic and stall reasons need a capture with counters:";
}

class DetailsPage : public Page {
 public:
  void draw(PageContext& context) override {
    if (explain_no_kernels(context)) return;
    std::optional<ShownKernel> shown;
    {
      const Card card("kernel", "");
      const KernelId id = picker_.draw(context, std::min(ImGui::GetContentRegionAvail().x - 420, 700.0F));
      const KernelDetails& details = context.analysis().details[id.index];
      if (std::exchange(kernel_, id) != id || shape_.value_or(0) >= details.shapes.size()) shape_.reset();
      draw_buttons(context, id);
      shown.emplace(shown_kernel(context, id, shape_));
      draw_figures(context, *shown, shape_.has_value());
    }
    const KernelCounters* counters = shown->counters;
    const bool counted = counters != nullptr &&
                         std::ranges::any_of(counters->metrics, [](const auto& m) { return m.value.has_value(); });
    const Part wanted = counted ? draw_contents(*counters) : kNoPart;
    ImGui::BeginChild("sheet");
    in_view_ = kOverview;
    const auto begin_part = [&](Part part) {
      const float top = ImGui::GetCursorPosY();
      if (part == wanted) ImGui::SetScrollY(top);
      const bool at_end = ImGui::GetScrollY() > 0 && ImGui::GetScrollY() >= ImGui::GetScrollMaxY();
      if (top <= ImGui::GetScrollY() + (at_end ? ImGui::GetWindowHeight() : 120)) in_view_ = part;
    };
    begin_part(kOverview);
    draw_findings(context, *shown);
    if (counted) {
      draw_speed_of_light(*shown, {std::round(ImGui::GetContentRegionAvail().x * 0.46F), 272});
      ImGui::SameLine(0, kGap);
      has_roofline(*counters)
          ? draw_roofline(*shown, {0, 272})
          : explain_missing(context, "Roofline",
                            "The roofline, memory traffic and stall reasons come with the full set:", {0, 272});
    } else {
      explain_missing(context, "No hardware counters", why_no_counters(context, *shown), {});
    }
    if (counted && has_memory(*counters)) {
      begin_part(kMemory);
      draw_memory(*shown);
    }
    if (counted && has_warps(*counters)) {
      begin_part(kWarps);
      draw_warps(*shown);
    }
    begin_part(kLaunches);
    durations_.draw(context, *shown, {column_width(2), 220});
    ImGui::SameLine(0, kGap);
    if (const auto clicked = draw_shapes(context, *shown, shape_, {0, 220}))
      shape_ = clicked == shape_ ? std::nullopt : clicked;
    begin_part(kOccupancy);
    occupancy_.draw(*shown);
    if (counted) {
      begin_part(kMetrics);
      metrics_.draw(context, *shown);
    }
    ImGui::EndChild();
  }

 private:
  enum Part { kOverview, kMemory, kWarps, kLaunches, kOccupancy, kMetrics, kNoPart };

  void draw_buttons(PageContext& context, KernelId id) {
    if (shape_) {
      ImGui::SameLine();
      if (button("One shape  ×", Emphasis::primary, "Go back to all launch shapes")) shape_.reset();
    }
    align_right(button_width("Source") + button_width("Show on the timeline") + 4);
    const bool to_source = button("Source");
    ImGui::SameLine(0, 4);
    if (!button("Show on the timeline") && !to_source) return;
    context.selection.kernel = context.analysis().summary.kernels.rows[id].name;
    context.selection.page = to_source ? "source" : "timeline";
    context.selection.show_launch = !to_source;
  }

  // Returns the part that was clicked.
  Part draw_contents(const KernelCounters& counters) const {
    constexpr std::array kTitles = {"Overview", "Memory", "Warps", "Launches", "Occupancy", "Metrics"};
    Part clicked = kNoPart;
    ImGui::SetCursorPosY(ImGui::GetCursorPosY() - 6);
    for (size_t i = 0; i < kTitles.size(); ++i) {
      if ((i == kMemory && !has_memory(counters)) || (i == kWarps && !has_warps(counters))) continue;
      if (i > 0) ImGui::SameLine(0, 0);
      if (tab(kTitles[i], in_view_ == i, 26)) clicked = static_cast<Part>(i);
    }
    return clicked;
  }

  KernelPicker picker_;
  KernelId kernel_;
  std::optional<size_t> shape_;
  Part in_view_ = kOverview;
  DurationsCard durations_;
  OccupancyCard occupancy_;
  MetricsCard metrics_;
};

}  // namespace

std::unique_ptr<Page> make_details_page() { return std::make_unique<DetailsPage>(); }

}  // namespace kerf::view
