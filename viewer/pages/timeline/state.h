// What the parts of the timeline page share, and the parts themselves.
#pragma once

#include <set>

#include "viewer/core/background.h"
#include "viewer/core/timeline/search.h"
#include "viewer/pages/shared/parts.h"
#include "viewer/pages/timeline/track_choices.h"

namespace kerf::view {

constexpr float kTrackNameWidth = 150;
constexpr float kTickSpacing = 125;

struct TimelineState {
  Viewport view;
  std::optional<EventRef> event;  // at most one of these two is selected
  std::optional<TimeSpan> range;
  std::string remark;              // why the range was selected, where it was not dragged
  bool scroll_to_event = false;    // a request to the tracks
  bool selection_changed = false;  // news for the inspector
  std::set<std::string> collapsed_groups;
  TrackChoices tracks;
  std::optional<size_t> resized_track;  // during a drag
  int64_t drag_start_ns = 0;
  bool dragging_range = false;
  bool critical_path = false;  // whether it is marked
  double pending_zoom = 0;     // the logarithm of what the wheel asked for and is yet to be shown

  // For this frame; null or empty when there are none, or not yet.
  const Matches* matches = nullptr;          // of the search
  const Matches* kernel_launches = nullptr;  // of the selected kernel
  std::span<const WorkRef> launched;         // by the selected call

  void select(PageContext& context, std::optional<EventRef> selected);
  void select(TimeSpan span, std::string why = "");
  // Continues the selection of a range by dragging; `x` is in the view's pixels.
  void drag_range(float x);
};

// The whole report in a strip, with the view as a frame that can be dragged.
class Minimap {
 public:
  void draw(const Timeline& timeline, TimelineState& state);

 private:
  std::vector<float> shares_;
  TimeSpan bounds_;  // that shares_ were made for
  const Matches* matches_ = nullptr;
  std::vector<bool> marked_;  // by pixel: whether one of those matches starts there
  float grip_ = 0;            // from the frame's middle to the mouse, during a drag
};

void draw_ruler(TimelineState& state);

// Fills the current child window, which it scrolls.
void draw_tracks(PageContext& context, TimelineState& state);

// What is selected, with lists of places worth a look.
class Inspector {
 public:
  void draw(PageContext& context, TimelineState& state);

 private:
  enum class Tab { selection, gaps, steps };

  void draw_range(PageContext& context, TimelineState& state);

  std::optional<Tab> tab_;  // none until one is chosen
  Background<std::pair<uint64_t, TimeSpan>, WindowSummary> window_;
  uint64_t window_version_ = 0;
  const WindowSummary* shown_window_ = nullptr;
  TableState kernels_, calls_, steps_;
};

}  // namespace kerf::view
