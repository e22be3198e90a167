// When to draw, for a window and for a page alike: after input or news, until the layout has come to rest.
#pragma once

#include <functional>
#include <optional>

#include "viewer/app/app.h"

namespace kerf::view {

// ImGui needs this many frames to lay out what a change brings.
constexpr int kFramesToRest = 4;

class FrameLoop {
 public:
  void note_input() { had_input_ = true; }
  // Calls `draw_frame` if there is anything to show. Returns how long to wait for input; none for ever.
  std::optional<double> turn(App& app, double now_s, const std::function<void()>& draw_frame);

 private:
  bool had_input_ = true;
  int frames_left_ = 0;
  double linger_until_s_ = 0;
};

// ImGui takes queued keys together until one key changes twice. Where frames are slow, Ctrl's release would so join the
// key that it modified, and the shortcut be lost. Call this before a modifier changes.
void end_frame_of_input();

}  // namespace kerf::view
