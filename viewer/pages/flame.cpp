#include "viewer/core/flame.h"

#include <algorithm>
#include <cmath>

#include "diff/wording.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/text_match.h"
#include "viewer/pages/shared/page.h"
#include "viewer/widgets/controls.h"
#include "viewer/widgets/text.h"

namespace kerf::view {
namespace {

using Boxes = std::vector<FlameBox>;
using Kind = FlameBox::Kind;

constexpr float kRowHeight = 20;
// A smaller change has no colour, and one of this factor has the full one.
constexpr double kLeastChange = 1.05;
constexpr double kFullChange = 2;

ImU32 colour_of(Kind kind) {
  constexpr size_t kBoxOfKind[] = {0, 7, 2, 1, 4};
  return palette().boxes[kBoxOfKind[static_cast<size_t>(kind)]];
}

ImU32 colour_of_change(const FlameBox& box) {
  const double factor = *box.base_ns > 0 ? box.time_ns / *box.base_ns : kFullChange;
  const double size = std::abs(std::log(factor));
  if (size < std::log(kLeastChange)) return palette().raised;
  const auto strength = static_cast<float>(std::min(1.0, size / std::log(kFullChange)));
  return with_alpha(factor > 1 ? palette().bad : palette().good, 0.2F + 0.45F * strength);
}

std::string change_text(const FlameBox& box) {
  if (!box.base_ns) return "";
  return *box.base_ns > 0 ? format_signed_percent(box.time_ns / *box.base_ns - 1) : "new";
}

class FlamePage : public Page {
 public:
  void draw(PageContext& context) override {
    const std::optional<StackProfile>& profile = context.analysis().stacks;
    if (!profile || profile->nodes.empty()) {
      empty_state("No stacks",
                  "A flame graph needs the stack of each launch. Capture without --stacks none, or run torch.profiler "
                  "with with_stack=True.");
      return;
    }
    const Card card("flame", "", {0, -FLT_MIN});
    draw_choices();
    const std::pair key(context.version(), options_);
    if (std::exchange(laid_out_for_, key) != key) {
      const std::optional<StackProfile>* base =
          context.compared != nullptr ? &context.compared->base_analysis().stacks : nullptr;
      boxes_ = lay_out_flame(*profile, base != nullptr && *base ? &**base : nullptr, options_);
      zoomed_ = 0;
      searched_.reset();
    }
    if (std::exchange(searched_, search_) != search_) search();
    draw_legend(*profile);
    ImGui::BeginChild("boxes");
    draw_boxes(context);
    ImGui::EndChild();
  }

 private:
  void draw_choices() {
    const auto choose = [](bool& value, const char* off, const char* on) {
      if (tab(off, !value, 24)) value = false;
      ImGui::SameLine(0, 0);
      if (tab(on, value, 24)) value = true;
      ImGui::SameLine(0, 24);
    };
    choose(options_.bottom_up, "Top-down", "Bottom-up");
    choose(options_.gpu_time, "Wall time", "GPU time");
    choose(options_.frameworks, "Without frameworks", "All frames");
    search_box("##search", "Search functions and files", search_, std::max(120.0F, ImGui::GetContentRegionAvail().x),
               true);
  }

  // A match inside a match counts once.
  void search() {
    matches_.assign(boxes_.size(), false);
    std::vector<bool> inside(boxes_.size());
    matched_ns_ = 0;
    for (size_t i = 1; i < boxes_.size() && !search_.empty(); ++i) {
      matches_[i] = matches_query(boxes_[i].name + ' ' + boxes_[i].file, search_);
      if (matches_[i] && !inside[boxes_[i].parent]) matched_ns_ += boxes_[i].time_ns;
      inside[i] = matches_[i] || inside[boxes_[i].parent];
    }
  }

  void draw_legend(const StackProfile& profile) const {
    const FontScope font(kSmallSize);
    const auto item = [](ImU32 colour, const char* text) {
      legend_item(colour, text);
      ImGui::SameLine(0, 14);
    };
    if (boxes_[0].base_ns) {
      item(palette().good, "Less than the baseline");
      item(palette().bad, "More, or new");
    } else {
      for (const auto& [kind, text] : {std::pair(Kind::users, "Your code"),
                                       {Kind::library, "Library"},
                                       {Kind::module, "Module"},
                                       {Kind::work, "GPU work"},
                                       {Kind::idle, "GPU idle"}}) {
        item(colour_of(kind), text);
      }
    }
    if (!search_.empty())
      return label(formatted("Matches hold {} ({})", format_duration(matched_ns_), share_text(matched_ns_)));
    label(formatted("{}. Click to zoom, and click above to go back.",
                    profile.steps > 0 ? "Per steady step" : "The whole run"),
          Tone::dim);
  }

  std::string share_text(double time_ns) const {
    return format_percent(boxes_[0].time_ns > 0 ? time_ns / boxes_[0].time_ns : 0);
  }

  void draw_boxes(PageContext& context) {
    const ImVec2 origin = ImGui::GetCursorScreenPos();
    const float width = ImGui::GetContentRegionAvail().x;
    const FlameBox& zoomed = boxes_[zoomed_];
    const FontScope font(kSmallSize);
    const auto x_of = [&](double time_ns) {
      return origin.x + width * static_cast<float>(
                                    std::clamp((time_ns - zoomed.start_ns) / std::max(zoomed.time_ns, 1.0), 0.0, 1.0));
    };
    std::optional<size_t> hovered;
    uint32_t rows = 1;
    for (size_t i = 0; i < boxes_.size(); ++i) {
      const FlameBox& box = boxes_[i];
      const ImVec2 low = {x_of(box.start_ns), origin.y + kRowHeight * static_cast<float>(box.depth)};
      const ImVec2 high = {x_of(box.start_ns + box.time_ns) - 1, low.y + kRowHeight - 1};
      if (high.x <= low.x) continue;
      rows = std::max(rows, box.depth + 1);
      if (!ImGui::IsRectVisible(low, high)) continue;
      if (ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(low, high)) hovered = i;
      draw_box(box, low, high, !search_.empty() && !matches_[i]);
    }
    ImGui::Dummy({width, kRowHeight * static_cast<float>(rows)});
    if (!hovered) return;
    const FlameBox& box = boxes_[*hovered];
    const std::string before = box.base_ns ? formatted("; {} in the baseline", format_duration(*box.base_ns)) : "";
    tooltip(formatted("{}{}{}: {} ({}){}", box.name, box.file.empty() ? "" : " in ", box.file,
                      format_duration(box.time_ns), share_text(box.time_ns), before));
    if (!ImGui::IsMouseClicked(ImGuiMouseButton_Left)) return;
    zoomed_ = *hovered;
    if (context.contents->insights->kernel_named(box.name).valid()) context.selection.kernel = box.name;
  }

  static void draw_box(const FlameBox& box, ImVec2 low, ImVec2 high, bool faint) {
    const ImU32 fill = faint ? palette().raised : box.base_ns ? colour_of_change(box) : colour_of(box.kind);
    ImGui::GetWindowDrawList()->AddRectFilled(low, high, fill, 2);
    const ImU32 ink = faint ? palette().dim : box.base_ns ? palette().text : palette().ink;
    float room = high.x - low.x - 8;
    if (room < 16) return;
    const ImVec2 at = low + ImVec2(4, (kRowHeight - ImGui::GetTextLineHeight()) / 2);
    const std::string figures = format_duration(box.time_ns) + (box.base_ns ? "  " + change_text(box) : "");
    if (const float needed = text_width(figures) + 8; room > needed + std::min(text_width(box.name), 90.0F)) {
      draw_text(at, room, figures, ink, Align::right);
      room -= needed;
    }
    draw_text(at, room, box.name, ink);
  }

  FlameOptions options_;
  std::optional<std::pair<uint64_t, FlameOptions>> laid_out_for_;
  Boxes boxes_;
  size_t zoomed_ = 0;
  std::string search_;
  std::optional<std::string> searched_;
  std::vector<bool> matches_;
  double matched_ns_ = 0;
};

}  // namespace

std::unique_ptr<Page> make_flame_page() { return std::make_unique<FlamePage>(); }

}  // namespace kerf::view
