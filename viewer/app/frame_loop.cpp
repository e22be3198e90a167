#include "viewer/app/frame_loop.h"

#include <algorithm>

namespace kerf::view {
namespace {

// Tooltips appear a moment after the mouse comes to rest, when no input brings another frame.
constexpr double kLingerS = 0.4;
constexpr double kLingerIntervalS = 0.1;

}  // namespace

std::optional<double> FrameLoop::turn(App& app, double now_s, const std::function<void()>& draw_frame) {
  const bool news = app.poll(now_s);
  if (had_input_) linger_until_s_ = now_s + kLingerS;
  if (had_input_ || surface().has_queued_input() || (news && app.settled())) frames_left_ = kFramesToRest;
  had_input_ = false;
  const bool lingering = now_s < linger_until_s_;
  if (frames_left_ > 0 || news || lingering) {
    const bool was_settled = app.settled();
    draw_frame();
    frames_left_ = !was_settled && app.settled() ? kFramesToRest : std::max(frames_left_ - 1, 0);
  }
  if (frames_left_ > 0) return 0;
  const std::optional<double> wait_s = app.idle_wait_s();
  return lingering ? std::min(wait_s.value_or(kLingerIntervalS), kLingerIntervalS) : wait_s;
}

void end_frame_of_input() {
  ImGui::GetIO().AddKeyEvent(ImGuiKey_F24, true);
  ImGui::GetIO().AddKeyEvent(ImGuiKey_F24, false);
}

}  // namespace kerf::view
