#include "viewer/pages/timeline/track_choices.h"

#include <algorithm>

#include "viewer/widgets/controls.h"

namespace kerf::view {
namespace {

constexpr float kStreamHeight = 64;
constexpr float kCurveHeight = 26;
constexpr float kLeastHeight = 6;
constexpr float kMostHeight = 200;

float lane_count(const Track& track) { return track.lanes ? static_cast<float>(track.lanes->size()) : 1; }

}  // namespace

TrackChoices::Choice TrackChoices::of(const Track& track) const {
  const auto found = choices_.empty() ? choices_.end() : choices_.find(key_of(track));
  return found != choices_.end() ? found->second : Choice();
}

size_t TrackChoices::hidden_count() const {
  return static_cast<size_t>(std::ranges::count_if(choices_, [](const auto& entry) { return entry.second.hidden; }));
}

float TrackChoices::lane_height(const Track& track) const {
  if (const std::optional<float> chosen = of(track).lane_height) return *chosen;
  if (track.curve) return track.curve->is_flat() ? kFoldedHeight : kCurveHeight;
  return track.kind == Track::Kind::stream ? std::max(kStreamHeight / lane_count(track), kLaneHeight) : kLaneHeight;
}

// However thin its lanes, there is room for its name.
float TrackChoices::height(const Track& track) const {
  return std::max(lane_height(track) * lane_count(track), kFoldedHeight);
}

void TrackChoices::show_all() {
  for (auto& [key, choice] : choices_) choice.hidden = false;
}

void TrackChoices::resize(const Track& track, float by) {
  const float wanted = lane_height(track) + by / std::max(lane_count(track), 1.0F);
  choices_[key_of(track)].lane_height = std::clamp(wanted, kLeastHeight, kMostHeight);
}

void TrackChoices::draw_menu(const Track* clicked) {
  if (clicked != nullptr) {
    in_menu_ = key_of(*clicked);
    ImGui::OpenPopup("track");
  }
  if (!ImGui::BeginPopup("track")) return;
  Choice& choice = choices_[in_menu_];
  if (menu_item(choice.pinned ? "Unpin" : "Pin to the top")) choice.pinned = !choice.pinned;
  if (menu_item("Hide")) choice = {.hidden = true};
  if (choice.lane_height && menu_item("Default height")) choice.lane_height.reset();
  ImGui::EndPopup();
}

}  // namespace kerf::view
