// The minimap and the ruler.
#include <algorithm>
#include <cmath>

#include "support/text/units.h"
#include "viewer/pages/timeline/state.h"

namespace kerf::view {
namespace {

// A strip over the tracks, named in their margin. Returns its upper left corner.
ImVec2 strip(const char* id, std::string_view name, float width, float height) {
  const ImVec2 margin = ImGui::GetCursorScreenPos();
  const FontScope font(kSmallSize);
  draw_text(margin + ImVec2(0, (height - kSmallSize) / 2), kTrackNameWidth - 8, name, palette().dim);
  ImGui::SetCursorScreenPos(margin + ImVec2(kTrackNameWidth, 0));
  ImGui::InvisibleButton(id, {width, height});
  return ImGui::GetItemRectMin();
}

void mark_matches(const Matches& matches, const EventTables& tables, const Viewport& whole, std::vector<bool>& marked) {
  std::vector<Box> boxes;
  for (const std::vector<Lane>& track : matches.lanes) {
    for (const Lane& lane : track) {
      lane.layout(tables, whole, boxes);
      for (const Box& box : boxes) marked[static_cast<size_t>(std::clamp(box.left, 0.0F, whole.width))] = true;
    }
  }
}

}  // namespace

void Minimap::draw(const Timeline& timeline, TimelineState& state) {
  constexpr float kHeight = 30;
  constexpr float kBarWidth = 2;
  Viewport& view = state.view;
  const ImVec2 origin = strip("minimap", "Whole run", view.width, kHeight);
  const auto count = static_cast<size_t>(view.width / kBarWidth);
  if (shares_.size() != count || bounds_ != timeline.bounds) {
    shares_ = overview(timeline, count);
    bounds_ = timeline.bounds;
  }
  const Viewport whole = {view.bounds, 0, std::max(static_cast<double>(view.bounds.duration_ns()), 1.0), view.width};
  const float left = std::max(whole.x_of(view.time_at(0)), 0.0F);
  const float right = std::min(whole.x_of(view.time_at(view.width)), view.width);
  const float mouse = ImGui::GetIO().MousePos.x - origin.x;
  if (ImGui::IsItemActivated()) grip_ = mouse >= left && mouse <= right ? mouse - (left + right) / 2 : 0;
  if (ImGui::IsItemActive()) {
    view.pan(((mouse - grip_) * whole.ns_per_pixel() - view.span_ns / 2 - view.offset_ns) / view.ns_per_pixel());
  } else {
    tooltip("How busy the GPU is over the whole run. Click or drag to move the view.");
  }

  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(origin, origin + ImVec2(view.width, kHeight), palette().background, 3);
  for (size_t i = 0; i < count; ++i) {
    if (shares_[i] <= 0) continue;
    const ImVec2 foot = origin + ImVec2(kBarWidth * static_cast<float>(i), kHeight - 1);
    list.AddRectFilled(foot - ImVec2(0, std::max(shares_[i] * (kHeight - 4), 1.0F)), foot + ImVec2(kBarWidth, 0),
                       with_alpha(palette().series[0], 0.75F));
  }
  if (const size_t pixels = static_cast<size_t>(view.width) + 1;
      matches_ != state.matches || marked_.size() != pixels) {
    matches_ = state.matches;
    marked_.assign(pixels, false);
    if (matches_ != nullptr) mark_matches(*matches_, timeline.tables, whole, marked_);
  }
  for (size_t x = 0; x < marked_.size(); ++x) {
    const ImVec2 at = origin + ImVec2(static_cast<float>(x), 0);
    if (marked_[x]) list.AddRectFilled(at, at + ImVec2(2, 5), palette().warning);
  }
  const ImVec2 low = origin + ImVec2(std::min(left, view.width - 3), 0);
  const ImVec2 high = {std::max(origin.x + right, low.x + 3), origin.y + kHeight};
  list.AddRectFilled(low, high, with_alpha(palette().text, 0.07F), 3);
  list.AddRect(low, high, with_alpha(palette().text, 0.7F), 3);
}

void draw_ruler(TimelineState& state) {
  constexpr float kHeight = 26;
  const Viewport& view = state.view;
  const ImVec2 origin = strip("ruler", "In view: " + format_duration(view.span_ns), view.width, kHeight);
  const float mouse = ImGui::GetIO().MousePos.x - origin.x;
  if (ImGui::IsItemActivated()) state.drag_start_ns = view.time_at(mouse);
  if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 2)) state.drag_range(mouse);
  if (ImGui::IsItemHovered()) ImGui::SetMouseCursor(ImGuiMouseCursor_TextInput);

  ImDrawList& list = *ImGui::GetWindowDrawList();
  const FontScope font(kSmallSize);
  list.PushClipRect(origin, origin + ImVec2(view.width, kHeight), true);
  // The selected range's length stands on a tag, which takes the place of the times under it.
  const float left = state.range ? std::max(view.x_of(state.range->start_ns), 0.0F) : 1;
  const float right = state.range ? std::min(view.x_of(state.range->end_ns), view.width) : 0;
  const std::string length = left <= right ? format_duration(static_cast<double>(state.range->duration_ns())) : "";
  const float width = text_width(length) + 12;
  const float tag_x = (left + right - width) / 2;
  for (const Tick& tick : ticks(view, kTickSpacing)) {
    const ImVec2 at = origin + ImVec2(std::floor(tick.x), 0);
    list.AddRectFilled(at + ImVec2(0, 10), at + ImVec2(1, kHeight), palette().border);
    const float end = tick.x + 5 + text_width(tick.label);
    const bool covered = !length.empty() && end > tag_x && tick.x < tag_x + width;
    if (!covered && tick.x > -5 && end <= view.width) draw_text(at + ImVec2(5, 8), 200, tick.label, palette().dim);
  }
  if (!length.empty()) {
    const ImVec2 tag = origin + ImVec2(tag_x, 6);
    list.AddRectFilled(origin + ImVec2(left, kHeight - 2), origin + ImVec2(right + 1, kHeight), palette().accent);
    list.AddRectFilled(tag, tag + ImVec2(width, kHeight - 6), palette().accent, 4, ImDrawFlags_RoundCornersTop);
    draw_text(tag + ImVec2(0, 3), width, length, palette().panel, Align::centre);
  }
  list.PopClipRect();
}

}  // namespace kerf::view
