#include "viewer/pages/shared/parts.h"

#include <algorithm>

#include "analyze/tables/labels.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "viewer/core/timeline/names.h"

namespace kerf::view {
namespace {

// On either side, so that what a fix has removed is still seen.
std::vector<Bar> keep_largest(std::vector<Bar> bars, size_t count) {
  if (bars.size() <= count) return bars;
  std::ranges::stable_sort(bars, std::ranges::greater(),
                           [](const Bar& bar) { return std::max(bar.to, bar.baseline.value_or(0)); });
  bars.resize(count);
  std::ranges::stable_sort(bars, std::ranges::greater(), &Bar::to);
  return bars;
}

// Where a click on it leads.
std::string place_of(const Analysis& analysis, const Finding& finding) {
  if (finding.source)
    return formatted("{} at {}:{}", label_of(analysis, finding.kernel), file_name_of(finding.source->file),
                     finding.source->line);
  if (!finding.kernel.empty()) return label_of(analysis, finding.kernel);
  if (evidence_page(finding) == "ranks") return "See the ranks";
  const std::string& range = finding.range_path.empty() ? finding.range : finding.range_path;
  return range.empty() ? "See it on the timeline" : formatted("See '{}' on the timeline", range);
}

}  // namespace

KernelId selected_kernel(const PageContext& context) {
  const Insights& insights = *context.contents->insights;
  const KernelId named = insights.kernel_named(context.selection.kernel);
  if (named.valid() || context.compared == nullptr) return named;
  const KernelChange* change = context.compared->kernel(context.selection.kernel);
  return change != nullptr && change->new_name ? insights.kernel_named(*change->new_name) : KernelId();
}

KernelId KernelPicker::draw(PageContext& context, float width) {
  const KernelTable& kernels = context.analysis().summary.kernels;
  const KernelId selected = selected_kernel(context);
  const size_t current = selected.valid() ? selected.index : 0;
  size_t chosen = current;
  if (keys_are_free() && ImGui::IsKeyPressed(ImGuiKey_RightBracket))
    chosen = std::min(current + 1, kernels.rows.size() - 1);
  if (keys_are_free() && ImGui::IsKeyPressed(ImGuiKey_LeftBracket)) chosen = std::max<size_t>(current, 1) - 1;
  ImGui::SetNextWindowSizeConstraints({std::max(width, 640.0F), 0}, {std::max(width, 640.0F), FLT_MAX});
  if (begin_choice("##kernel", kernels.rows[KernelId(current)].name, width)) {
    if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
    if (search_box("##search", "Search kernels", list_.query, -1)) list_.version.reset();
    TableEvent event = draw_table(brief_kernel_table(kernels), list_,
                                  {.name = "kernels",
                                   .height = 340,
                                   .selectable = true,
                                   .toolbar = false,
                                   .selected = current,
                                   .version = context.contents->version});
    if (ImGui::IsKeyPressed(ImGuiKey_Enter, false) && !list_.rows.empty()) event.selected = list_.rows.front();
    if (event.selected || ImGui::IsKeyPressed(ImGuiKey_Escape, false)) ImGui::CloseCurrentPopup();
    chosen = event.selected.value_or(current);
    ImGui::EndCombo();
  }
  if (chosen != current) context.selection.kernel = kernels.rows[KernelId(chosen)].name;
  return KernelId(chosen);
}

bool explain_no_kernels(const PageContext& context) {
  if (!context.analysis().summary.kernels.rows.empty()) return false;
  empty_state("No kernels",
              "This report holds no kernel launch. Every capture records them, unless it is paused or "
              "the program launches none.",
              capture_command(context.report(), "--set trace"));
  return true;
}

bool draw_finding(const Analysis& analysis, const Finding& finding, bool clickable, bool brief) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 start = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  const Tone tone = finding.severity == Severity::note ? Tone::dim : Tone::warning;
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 4);
  ImGui::Indent(12);
  ImGui::BeginGroup();
  badge(finding.rule, tone);
  if (const std::string saving = describe_saving(finding); !saving.empty()) {
    if (text_width(saving) + ImGui::GetItemRectSize().x + 32 < width) align_right(text_width(saving) + 4);
    label(saving);
  }
  clickable = clickable && !evidence_page(finding).empty();
  if (clickable) label(place_of(analysis, finding) + " →", Tone::accent);
  paragraph(finding.message);
  if (finding.host_source) label(describe(*finding.host_source), Tone::dim);
  if (!brief && !finding.remedy.empty()) paragraph(finding.remedy, Tone::dim);

  ImGui::EndGroup();
  if (brief) tooltip(finding.remedy);
  ImGui::Unindent(12);
  ImGui::PopStyleVar();
  const ImVec2 low = start - ImVec2(0, 4);
  const ImVec2 high = {start.x + width, ImGui::GetItemRectMax().y + 4};
  list.AddRectFilled(low, {low.x + 3, high.y}, palette().of(tone), 1.5F);
  ImGui::Dummy({1, 8});
  if (!clickable || !ImGui::IsWindowHovered() || !ImGui::IsMouseHoveringRect(low, high)) return false;
  list.AddRectFilled(low, high, with_alpha(palette().accent, 0.08F), 4);
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
}

void draw_facts(const Facts& facts, float name_width, float value_width) {
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 4);
  ImGui::BeginGroup();
  const float left = ImGui::GetCursorPosX();
  for (const Fact& fact : facts) {
    label(fact.name, Tone::dim, name_width - 8);
    ImGui::SameLine();
    ImGui::SetCursorPosX(left + name_width);
    label(fact.value, Tone::normal, value_width);
  }
  ImGui::PopStyleVar();
  ImGui::EndGroup();
}

Cell remark_of(const Cell& change) { return change.text == kAbsentText ? Cell() : change; }

Cell was_remark(Figure before, Figure now, std::string (*format)(double)) {
  return before && now && format(*before) != format(*now) ? Cell{"was " + format(*before), before, Tone::baseline}
                                                          : Cell();
}

void add_baseline_columns(std::vector<Column>& columns, float width) {
  columns.push_back(number_column("Baseline", width));
  columns.push_back(number_column("Change", 64, "fraction"));
}

Column change_column(const Compared& compared) {
  return compared.comparison().basis == Basis::step
             ? number_column("Step change", 84, "fraction",
                             "Of its GPU time per step after warm-up, against the baseline")
             : number_column("Change", 64, "fraction", "Of its GPU time, against the baseline");
}

void draw_reasons(const KernelChange& change) {
  for (const ChangeReason& reason : change.reasons) {
    label("•", Tone::baseline);
    ImGui::SameLine();
    paragraph(reason.incidental ? "also changed: " + reason.text : reason.text,
              reason.incidental ? Tone::dim : Tone::normal);
  }
}

TableModel brief_kernel_table(const KernelTable& kernels) {
  return model_of(kernel_times_table(kernels),
                  charged_view(kernels, {"name", spare(ShownColumn("launches")), "total_ns", "share"}));
}

Bar fraction_bar(std::string label, double fraction, Figure before, ImU32 colour) {
  const std::string was =
      before && format_percent(*before) != format_percent(fraction) ? format_percent(*before) + " → " : "";
  return {std::move(label), 0, fraction, colour, {was + format_percent(fraction)}, before};
}

std::vector<Bar> portion_bars(const std::vector<Portion>& portions, const std::vector<Portion>* base, ImU32 colour,
                              size_t count) {
  std::vector<Bar> bars;
  for (const Portion& portion : portions) {
    const Portion* before = base != nullptr ? find_portion(*base, portion.id) : nullptr;
    bars.push_back(
        fraction_bar(portion.label, portion.fraction, before != nullptr ? Figure(before->fraction) : Figure(), colour));
  }
  return keep_largest(std::move(bars), count);
}

std::vector<Bar> stall_bars(const std::vector<Portion>& stalls, const std::vector<Portion>* base, size_t count) {
  std::vector<Bar> bars = portion_bars(stalls, base, palette().series[1], stalls.size());
  for (size_t i = 0; i < bars.size(); ++i) {
    const StallReason* reason = find_stall_reason(stalls[i].id);
    if (reason == nullptr) continue;
    bars[i].help = formatted("Warps wait {} ({}). {}", reason->meaning, reason->id, reason->remedy);
    if (reason->remedy.empty()) bars[i].colour = palette().series[6];
  }
  return keep_largest(std::move(bars), count);
}

}  // namespace kerf::view
