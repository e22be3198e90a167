// Paints the tracks that are in view, and takes the mouse and keys on them.
#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/timeline/state.h"

namespace kerf::view {
namespace {

constexpr float kGroupHeight = 24;
constexpr float kThreadHeight = 20;
constexpr float kTrackGap = 3;
constexpr size_t kMaxFaintArrows = 80;  // more would only be a haze

std::string format_curve_value(Track::Kind kind, double value) {
  if (kind == Track::Kind::memory) return format_bytes(value);
  return kind == Track::Kind::clock ? format_number(value / 1e6) + " MHz" : format_percent(value / 100);
}

class TrackCanvas {
 public:
  TrackCanvas(PageContext& context, TimelineState& state)
      : context_(context),
        state_(state),
        view_(state.view),
        timeline_(context.contents->timeline),
        list_(*ImGui::GetWindowDrawList()),
        top_(ImGui::GetWindowPos().y),
        bottom_(top_ + ImGui::GetWindowHeight()),
        origin_(ImGui::GetCursorScreenPos() + ImVec2(kTrackNameWidth, 0)),
        mouse_(ImGui::GetIO().MousePos),
        track_tops_(timeline_.tracks.size()) {}

  void draw() {
    const float height = std::max(walk(false), bottom_ - top_);
    ImGui::InvisibleButton(
        "canvas", {kTrackNameWidth + view_.width, std::max(height, 1.0F)},
        ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight | ImGuiButtonFlags_MouseButtonMiddle);
    hovered_ = ImGui::IsItemHovered();
    const bool dragged = ImGui::GetIO().MouseDragMaxDistanceSqr[ImGuiMouseButton_Left] > 9;
    clicked_ = hovered_ && ImGui::IsItemDeactivated() && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && !dragged;
    const bool moving = navigate();

    const FontScope font(kSmallSize);
    for (const Tick& tick : ticks(view_, kTickSpacing)) {
      const float x = origin_.x + std::floor(tick.x);
      if (tick.x >= 0) list_.AddRectFilled({x, top_}, {x + 1, bottom_}, with_alpha(palette().border, 0.5F));
    }
    walk(true);
    clip_to_lanes();
    paint_range();
    paint_arrows();
    list_.PopClipRect();
    if (!moving) take_hover();
    take_track_choices();
    if (clicked_ && mouse_.x >= origin_.x && !on_header_) take_click();
    if (hovered_ && hit_ && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) view_.fit(hit_->span, 0.2);
    if (std::exchange(state_.scroll_to_event, false) && state_.event) scroll_to(*state_.event);
  }

 private:
  struct Hit {
    EventRef event;  // the first of them
    uint32_t count = 1;
    TimeSpan span;
  };

  // Returns whether the view is being dragged.
  bool navigate() {
    const ImGuiIO& io = ImGui::GetIO();
    const float x = mouse_.x - origin_.x;
    const bool on_lanes = hovered_ && x >= 0;
    if (ImGui::IsItemActivated()) {
      state_.dragging_range = io.KeyShift && on_lanes;
      state_.drag_start_ns = view_.time_at(x);
    }
    const bool dragging = ImGui::IsItemActive() && (ImGui::IsMouseDragging(ImGuiMouseButton_Left, 3) ||
                                                    !ImGui::IsMouseDown(ImGuiMouseButton_Left));
    float scroll = 0;
    if (state_.resized_track) return true;
    if (dragging && state_.dragging_range) {
      state_.drag_range(x);
    } else if (dragging) {
      view_.pan(-io.MouseDelta.x);
      scroll = -io.MouseDelta.y;
    }
    // A trackpad always reports a little of the other direction.
    if (hovered_ && std::abs(io.MouseWheelH) > std::abs(io.MouseWheel)) {
      view_.pan(-60 * io.MouseWheelH);
    } else if (hovered_ && io.KeyShift) {
      view_.pan(-60 * io.MouseWheel);
    } else if (on_lanes) {
      state_.pending_zoom += 0.3 * io.MouseWheel;
    } else if (hovered_) {
      scroll = -3 * kLaneHeight * io.MouseWheel;
    }

    const double seconds = std::min(io.DeltaTime, 1.0F / 20);
    const auto held = [&](ImGuiKey more, ImGuiKey less) {
      if (!keys_are_free() || io.KeyCtrl) return 0.0;
      surface().animating |= ImGui::IsKeyDown(more) || ImGui::IsKeyDown(less);
      return seconds * (io.KeyShift ? 3 : 1) * (int{ImGui::IsKeyDown(more)} - int{ImGui::IsKeyDown(less)});
    };
    state_.pending_zoom += 4 * held(ImGuiKey_W, ImGuiKey_S);
    view_.pan(view_.width * (held(ImGuiKey_D, ImGuiKey_A) + held(ImGuiKey_RightArrow, ImGuiKey_LeftArrow)));
    scroll += static_cast<float>(700 * held(ImGuiKey_DownArrow, ImGuiKey_UpArrow));
    if (scroll != 0) ImGui::SetScrollY(std::max(ImGui::GetScrollY() + scroll, 0.0F));
    if (state_.pending_zoom != 0) {
      const double now = state_.pending_zoom * (std::abs(state_.pending_zoom) < 0.01 ? 1 : std::min(25 * seconds, 1.0));
      view_.zoom(std::exp(now), on_lanes ? x : view_.width / 2);
      state_.pending_zoom -= now;
      surface().animating = true;
    }
    return dragging;
  }

  bool in_view(float y, float height) const { return y + height >= shown_top_ && y <= bottom_; }
  bool under_mouse(float y, float height) const {
    return hovered_ && mouse_.y >= std::max(y, shown_top_) && mouse_.y < y + height;
  }
  void clip_to_lanes() { list_.PushClipRect({origin_.x, top_}, {origin_.x + view_.width, bottom_}, true); }

  // Places every track, and with `paint` draws those in view. Returns their height.
  float walk(bool paint) {
    shown_top_ = top_;
    shown_top_ = walk_pinned(paint);
    list_.PushClipRect({origin_.x - kTrackNameWidth, shown_top_}, {origin_.x + view_.width, bottom_}, true);
    float y = walk_groups(origin_.y + shown_top_ - top_, paint);
    if (const size_t hidden = choices_.hidden_count(); hidden > 0 && paint) {
      draw_text({origin_.x - kTrackNameWidth + 8, y + 3}, 300,
                "Show " + format_counted(hidden, "hidden track", "hidden tracks"), palette().accent);
      on_header_ |= under_mouse(y, kLaneHeight);
      if (clicked_ && under_mouse(y, kLaneHeight)) choices_.show_all();
    }
    list_.PopClipRect();
    return y + kLaneHeight - origin_.y;
  }

  float place(size_t index, float y, bool paint) {
    track_tops_[index] = y;
    const float height = choices_.height(timeline_.tracks[index]);
    if (paint && in_view(y, height)) paint_track(index, y, height);
    return y + height + kTrackGap;
  }

  // They stay in view, above those that scroll.
  float walk_pinned(bool paint) {
    float y = top_;
    for (size_t index = 0; index < timeline_.tracks.size(); ++index) {
      if (choices_.is_pinned(timeline_.tracks[index])) y = place(index, y, paint);
    }
    if (y == top_) return y;
    if (paint) list_.AddRectFilled({origin_.x - kTrackNameWidth, y}, {origin_.x + view_.width, y + 1}, palette().dim);
    return y + 1 + kTrackGap;
  }

  float walk_groups(float y, bool paint) {
    bool collapsed = false;
    for (size_t index = 0; index < timeline_.tracks.size(); ++index) {
      const Track& track = timeline_.tracks[index];
      const Track* before = index > 0 && timeline_.tracks[index - 1].group == track.group ? &track - 1 : nullptr;
      if (before == nullptr) {
        collapsed = state_.collapsed_groups.contains(timeline_.groups[track.group]);
        if (paint && in_view(y, kGroupHeight)) paint_group(timeline_.groups[track.group], collapsed, y);
        y += kGroupHeight + kTrackGap;
      }
      if (collapsed) continue;
      if (track.on_thread() && (before == nullptr || !before->on_thread() || before->owner != track.owner)) {
        if (paint && in_view(y, kThreadHeight)) {
          draw_text({origin_.x - kTrackNameWidth + 8, y + 3}, 600,
                    thread_name(context_.report(), ThreadId(track.owner)), palette().text);
        }
        y += kThreadHeight;
      }
      if (!choices_.is_pinned(track) && !choices_.is_hidden(track)) y = place(index, y, paint);
    }
    return y;
  }

  void take_track_choices() {
    if (grip_ && ImGui::IsMouseClicked(ImGuiMouseButton_Left)) state_.resized_track = grip_;
    if (!ImGui::IsMouseDown(ImGuiMouseButton_Left) || state_.resized_track >= timeline_.tracks.size())
      state_.resized_track.reset();
    if (state_.resized_track && !ImGui::IsMouseClicked(ImGuiMouseButton_Left))
      choices_.resize(timeline_.tracks[*state_.resized_track], ImGui::GetIO().MouseDelta.y);
    if (grip_ || state_.resized_track) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeNS);
    const FontScope font(kTextSize);
    choices_.draw_menu(ImGui::IsMouseReleased(ImGuiMouseButton_Right) ? named_under_mouse_ : nullptr);
  }

  void paint_group(const std::string& name, bool collapsed, float y) {
    const ImVec2 at = {origin_.x - kTrackNameWidth, y};
    const bool hovered = under_mouse(y, kGroupHeight);
    list_.AddRectFilled(at, {origin_.x + view_.width, y + kGroupHeight}, hovered ? palette().border : palette().raised,
                        3);
    const FontScope font(kTextSize);
    draw_text(at + ImVec2(7, 4), 20, collapsed ? "▸" : "▾", palette().dim);
    draw_text(at + ImVec2(22, 4), view_.width, name, palette().text);
    on_header_ |= hovered;
    if (hovered && clicked_ && state_.collapsed_groups.erase(name) == 0) state_.collapsed_groups.insert(name);
  }

  void paint_track(size_t index, float y, float height) {
    const Track& track = timeline_.tracks[index];
    const float indent = track.on_thread() ? 20 : 8;
    const float lane_height = choices_.lane_height(track);
    // It stays in view while any lane does.
    const float name_y = std::max(y, std::min(shown_top_, y + height - kLaneHeight)) + (height < kLaneHeight ? 1 : 3);
    if (mouse_.x < origin_.x && under_mouse(y, height)) named_under_mouse_ = &track;
    if (mouse_.x < origin_.x && under_mouse(y + height - 2, kTrackGap + 2)) grip_ = index;
    if (!draw_text({origin_.x - kTrackNameWidth + indent, name_y}, kTrackNameWidth - indent - 6, track.name,
                   palette().dim) &&
        under_mouse(y, height) && mouse_.x < origin_.x) {
      note_ = track.name;
    }
    clip_to_lanes();
    if (track.curve) paint_curve(track, y, height);
    const auto first = static_cast<size_t>(std::max((shown_top_ - y) / lane_height, 0.0F));
    for (size_t lane = first; track.lanes && lane < track.lanes->size(); ++lane) {
      const float lane_y = y + lane_height * static_cast<float>(lane);
      if (lane_y > bottom_) break;
      const Lane& all = (*track.lanes)[lane];
      const bool searched = state_.matches != nullptr;
      const Lane* found =
          searched && !state_.matches->lanes[index].empty() ? &state_.matches->lanes[index][lane] : nullptr;
      if (found == nullptr || found->size() < all.size()) paint_lane(track, all, lane_y, searched ? 0.22F : 1);
      if (found != nullptr) {
        paint_lane(track, *found, lane_y, 1);
      } else if (state_.kernel_launches != nullptr && !state_.kernel_launches->lanes[index].empty()) {
        state_.kernel_launches->lanes[index][lane].layout(timeline_.tables, view_, boxes_);
        for (const Box& box : boxes_) {
          list_.AddRectFilled({origin_.x + box.left, lane_y + lane_height - 1},
                              {origin_.x + box.right, lane_y + lane_height + 2}, palette().warning);
        }
      }
    }
    if (state_.critical_path && context_.contents->insights) paint_critical_path(track, y);
    list_.PopClipRect();
  }

  void paint_critical_path(const Track& track, float y) {
    if (track.kind != Track::Kind::stream && track.kind != Track::Kind::calls) return;
    const std::vector<CriticalPath::Piece>& pieces = context_.analysis().critical_path.pieces;
    const auto end_of = [](const CriticalPath::Piece& piece) { return piece.span.end_ns; };
    const int64_t until_ns = view_.time_at(view_.width);
    auto piece = std::ranges::lower_bound(pieces, view_.time_at(0), {}, end_of);
    while (piece != pieces.end() && piece->span.start_ns < until_ns) {
      if ((track.kind == Track::Kind::stream ? piece->stream.index : piece->thread.index) != track.owner) {
        ++piece;
        continue;
      }
      const float left = std::max(view_.x_of(piece->span.start_ns), 0.0F);
      const float right = std::min(std::max(view_.x_of(piece->span.end_ns), left + 1), view_.width);
      list_.AddRectFilled({origin_.x + left, y - 2}, {origin_.x + right, y + 3}, palette().bad);
      piece = std::ranges::upper_bound(piece + 1, pieces.end(), view_.time_at(right), {}, end_of);
    }
  }

  void paint_curve(const Track& track, float y, float height) {
    if (height <= kFoldedHeight && track.curve->is_flat()) {
      draw_text({origin_.x + 4, y + 1}, 300, "steady at " + format_curve_value(track.kind, track.curve->peak()),
                palette().dim);
      return;
    }
    const double top_value = track.kind == Track::Kind::utilization ? 100 : track.curve->peak();
    const ImU32 colour = palette().series[track.kind == Track::Kind::memory  ? 2
                                          : track.kind == Track::Kind::clock ? 6
                                                                             : 0];
    constexpr float kStep = 2;
    float run_x = 0;
    std::optional<double> run;
    for (int column = 0; run_x < view_.width; ++column) {
      const float x = kStep * static_cast<float>(column);
      const std::optional<double> value = track.curve->peak(view_.time_at(x), view_.time_at(x + kStep));
      if (value == run && x < view_.width) continue;
      if (run && top_value > 0) {
        const float level = y + (height - 1) * (1 - static_cast<float>(std::clamp(*run / top_value, 0.0, 1.0)));
        list_.AddRectFilled({origin_.x + run_x, level}, {origin_.x + x, y + height}, with_alpha(colour, 0.16F));
        list_.AddRectFilled({origin_.x + run_x, level}, {origin_.x + x, level + 1}, colour);
      }
      run = value;
      run_x = x;
    }
    if (track.kind != Track::Kind::utilization) {
      draw_text({origin_.x, y + 4}, view_.width - 6, "peak " + format_curve_value(track.kind, top_value), palette().dim,
                Align::right);
    }
    const float x = mouse_.x - origin_.x;
    if (!under_mouse(y, height) || x < 0) return;
    const std::optional<double> value = track.curve->peak(view_.time_at(x), view_.time_at(x + 1));
    if (value) note_ = track.name + ": " + format_curve_value(track.kind, *value);
  }

  std::string_view name_of(EventRef event) const {
    return site_name(context_.report(), event.kind(), timeline_.tables.site_index(event));
  }

  std::string_view label_of(EventRef event) const {
    return event.kind() == EventKind::kernel
               ? std::string_view((*timeline_.kernel_labels)[timeline_.tables.site_index(event)])
               : name_of(event);
  }

  ImU32 colour_of(EventRef event) const { return palette().boxes[timeline_.hue(event) % palette().boxes.size()]; }

  // A dense crowd that is only the faint ground of a search gets wider boxes, so that a search costs little more.
  void lay_out_lane(const Lane& lane, bool faint) {
    const auto before = [&](float x) { return lane.first_at_or_after(timeline_.tables, view_.time_at(x)); };
    const float coarseness = faint && static_cast<float>(before(view_.width) - before(0)) > 8 * view_.width ? 4 : 1;
    Viewport view = view_;
    view.width /= coarseness;
    lane.layout(timeline_.tables, view, boxes_);
    for (Box& box : boxes_) {
      box.left *= coarseness;
      box.right *= coarseness;
    }
  }

  void paint_lane(const Track& track, const Lane& lane, float y, float opacity) {
    lay_out_lane(lane, opacity < 1);
    const float height = choices_.lane_height(track);
    const float mouse_x = under_mouse(y, height) && mouse_.x >= origin_.x ? mouse_.x - origin_.x : -1e9F;
    float nearest = 4;  // narrow boxes are hit from this far
    for (const Box& box : boxes_) {
      const EventRef event = lane[box.first];

      const float left = std::max(box.left, -4.0F);
      const float right = std::min(box.right, view_.width + 4);
      const bool wide = box.count == 1 && right - left >= kCellPixels;
      // A crowd of unlike events gets one calm colour, and is as tall as they are dense.
      const bool of_ranges = track.kind == Track::Kind::ranges || track.kind == Track::Kind::projected;
      ImU32 colour = wide || of_ranges ? colour_of(event) : palette().series[track.on_thread() ? 6 : 0];
      // Neighbours often have one name, and so one hue.
      colour = with_alpha(colour, opacity * (wide && of_ranges && box.first % 2 == 1 ? 0.74F : 1));
      const float filled = wide ? height - 2 : std::max((height - 2) * std::min(box.busy, 1.0F), 2.0F);
      const ImVec2 high = {origin_.x + right - (right - left > 5 ? 1.0F : 0), y + height - 1};
      list_.AddRectFilled({origin_.x + left, high.y - filled}, high, colour, right - left > 16 ? 2 : 0);
      if (wide && right - std::max(left, 0.0F) > 28 && height >= kFoldedHeight) {
        draw_text({origin_.x + std::max(left, 0.0F) + 4, y + (height - kLaneHeight) / 2 + 3},
                  right - std::max(left, 0.0F) - 8, label_of(event),
                  opacity < 1 ? with_alpha(palette().text, 0.5F) : palette().ink);
      }
      if (track.kind == Track::Kind::stream && opacity == 1) {
        work_in_view_ += box.count;
        if (work_in_view_ <= kMaxFaintArrows) {
          for (uint32_t i = 0; i < box.count; ++i) arrow_ends_.push_back(lane[box.first + i]);
        }
      }
      const float distance = std::max({left - mouse_x, mouse_x - right, 0.0F});
      if (distance >= nearest) continue;
      nearest = distance;
      hit_ = {event,
              box.count,
              {timeline_.tables.start_ns(event), timeline_.tables.end_ns(lane[box.first + box.count - 1])}};
    }
  }

  struct Band {
    float top = 0;
    float height = 0;
  };

  // None while its track is hidden or its group collapsed.
  std::optional<Band> band_of(EventRef event) const {
    const std::optional<LanePlace> place = locate(timeline_, context_.report(), event);
    if (!place || !track_tops_[place->track]) return std::nullopt;
    const Track& track = timeline_.tracks[place->track];
    const float height = choices_.lane_height(track);
    return Band{*track_tops_[place->track] + height * static_cast<float>(place->lane), height};
  }

  void outline(EventRef event, ImU32 colour) {
    const std::optional<Band> band = band_of(event);
    if (!band) return;
    const TimeSpan span = timeline_.tables.span(event);
    list_.AddRect({origin_.x + std::max(view_.x_of(span.start_ns), -9.0F) - 1, band->top},
                  {origin_.x + std::min(view_.x_of(span.end_ns), view_.width + 9) + 1.5F, band->top + band->height},
                  colour, 2, 0, 2);
  }

  void paint_range() {
    if (!state_.range) return;
    const float left = origin_.x + view_.x_of(state_.range->start_ns);
    const float right = origin_.x + view_.x_of(state_.range->end_ns);
    list_.AddRectFilled({left, top_}, {right, bottom_}, with_alpha(palette().accent, 0.09F));
    for (const float x : {left, right}) list_.AddRectFilled({x, top_}, {x + 1, bottom_}, palette().accent);
  }

  void paint_arrow_to(EventRef event, ImU32 colour, float thickness) {
    const std::optional<WorkRef> work = work_of(event);
    const Position position = work ? context_.contents->insights->attribution.call_of(*work) : Position();
    if (!position) return;
    const EventRef call = {EventKind::call, *position};
    const std::optional<Band> source = band_of(call);
    const std::optional<Band> target = band_of(event);
    if (!source || !target) return;
    const float down = target->top > source->top ? 1 : -1;
    // It ends near the start of the work, and leaves the call where that is nearest.
    const auto x_in = [&](EventRef end, float wanted) {
      const TimeSpan span = timeline_.tables.span(end);
      const float left = view_.x_of(span.start_ns);
      const float right = view_.x_of(span.end_ns);
      const float inset = std::min((right - left) / 2, 5.0F);
      return std::max(std::min(wanted, right - inset), left + inset);
    };
    const float tip_x = x_in(event, -FLT_MAX);
    const ImVec2 from = {origin_.x + x_in(call, tip_x), source->top + (1 + down) * source->height / 2};
    const ImVec2 tip = {origin_.x + tip_x, target->top + (1 - down) * target->height / 2};
    const ImVec2 to = tip - ImVec2(0, 6 * down);
    const ImVec2 bend = {0, (to.y - from.y) / 2};
    list_.AddBezierCubic(from, from + bend, to - bend, to, colour, thickness, 20);
    list_.AddTriangleFilled(tip, to + ImVec2(-3.5F * down, 0), to + ImVec2(3.5F * down, 0), colour);
  }

  void paint_arrows() {
    if (hit_ && hit_->count == 1) outline(hit_->event, with_alpha(palette().text, 0.5F));
    if (state_.event) outline(*state_.event, palette().text);
    if (!context_.contents->insights) return;
    if (work_in_view_ <= kMaxFaintArrows) {
      for (const EventRef event : arrow_ends_) paint_arrow_to(event, with_alpha(palette().dim, 0.35F), 1);
    }
    if (hit_ && hit_->count == 1) paint_arrow_to(hit_->event, palette().dim, 1.5F);
    if (state_.event) paint_arrow_to(*state_.event, palette().text, 1.5F);
    for (const WorkRef work : state_.launched.first(std::min(state_.launched.size(), kMaxFaintArrows))) {
      paint_arrow_to(event_of(work), palette().text, 1.5F);
    }
  }

  void take_hover() const {
    if ((!hit_ && note_.empty()) || !ImGui::BeginTooltip()) return;
    {
      const FontScope font(kTextSize);
      if (!hit_) {
        paragraph(note_, Tone::normal, kTooltipWidth);
      } else if (hit_->count > 1) {
        label(format_count(hit_->count) + " events in " + format_duration(hit_->span.duration_ns()), Tone::normal, 400);
        label("Click to zoom in", Tone::dim, 400);
      } else {
        paragraph(name_of(hit_->event), Tone::accent, kTooltipWidth);
        draw_facts(event_facts(*context_.contents, hit_->event), 125, 390);
      }
    }
    ImGui::EndTooltip();
  }

  void take_click() {
    if (hit_ && hit_->count > 1) return view_.fit(hit_->span, 4);
    state_.select(context_, hit_ ? std::optional(hit_->event) : std::nullopt);
  }

  void scroll_to(EventRef event) {
    if (const std::optional<LanePlace> place = locate(timeline_, context_.report(), event)) {
      const Track& track = timeline_.tracks[place->track];
      if (choices_.is_pinned(track)) return;
      state_.scroll_to_event =
          state_.collapsed_groups.erase(timeline_.groups[track.group]) > 0 || choices_.is_hidden(track);
      choices_.show(track);
    }
    const std::optional<Band> band = band_of(event);
    if (band && (band->top < shown_top_ || band->top + band->height > bottom_))
      ImGui::SetScrollY(std::max(band->top - origin_.y - (shown_top_ - top_) - (bottom_ - shown_top_) / 2, 0.0F));
  }

  PageContext& context_;
  TimelineState& state_;
  TrackChoices& choices_ = state_.tracks;
  Viewport& view_;
  const Timeline& timeline_;
  ImDrawList& list_;
  const float top_;  // these two bound what is in view
  const float bottom_;
  float shown_top_ = 0;  // of the tracks being placed: those that scroll begin under the pinned ones
  const ImVec2 origin_;  // of the lanes, scrolled
  const ImVec2 mouse_;
  std::vector<std::optional<float>> track_tops_;
  std::vector<Box> boxes_;
  std::vector<EventRef> arrow_ends_;
  size_t work_in_view_ = 0;
  std::optional<Hit> hit_;
  const Track* named_under_mouse_ = nullptr;
  std::optional<size_t> grip_;  // the track whose lower edge is under the mouse
  std::string note_;            // a tooltip for what is no event
  bool hovered_ = false;
  bool clicked_ = false;
  bool on_header_ = false;
};

}  // namespace

void draw_tracks(PageContext& context, TimelineState& state) { TrackCanvas(context, state).draw(); }

}  // namespace kerf::view
