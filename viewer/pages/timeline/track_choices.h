// How tall each track is, and which the user has pinned or hidden.
#pragma once

#include <map>
#include <tuple>

#include "viewer/core/timeline/tracks.h"

namespace kerf::view {

constexpr float kLaneHeight = 20;
constexpr float kFoldedHeight = 16;  // of a curve that is only named, with its value

// They outlast a reload.
class TrackChoices {
 public:
  bool is_pinned(const Track& track) const { return of(track).pinned; }
  bool is_hidden(const Track& track) const { return of(track).hidden; }
  size_t hidden_count() const;
  float lane_height(const Track& track) const;
  float height(const Track& track) const;

  void show(const Track& track) { choices_[key_of(track)].hidden = false; }
  void show_all();
  void resize(const Track& track, float by);

  // Call it in every frame, with the track whose name has just been right-clicked, if any.
  void draw_menu(const Track* clicked);

 private:
  using Key = std::tuple<Track::Kind, uint32_t, std::string>;
  struct Choice {
    bool pinned = false;
    bool hidden = false;
    std::optional<float> lane_height;
  };

  static Key key_of(const Track& track) { return {track.kind, track.owner, track.name}; }
  Choice of(const Track& track) const;

  std::map<Key, Choice> choices_;
  Key in_menu_;
};

}  // namespace kerf::view
