#pragma once

#include "viewer/app/app.h"
#include "viewer/app/frame_loop.h"
#include "viewer/app/image.h"

namespace kerf::view {

// The viewer with no window, for screenshots where there is no display, and for tests and benchmarks. Input comes
// through ImGui::GetIO(). Its clock advances by a sixtieth of a second a frame.
class Offscreen {
 public:
  Offscreen(const StartOptions& options, const Settings& settings, float scale);

  void frame();
  // Draws until all is loaded and the layout has come to rest.
  void settle();
  Image picture() const;

  App& app() { return app_; }
  // The text of the last frame.
  const std::vector<ShownText>& transcript() const { return transcript_; }
  void keep_transcript() { surface_.transcript = &transcript_; }
  void skip_time(double seconds) { now_s_ += seconds; }

 private:
  Surface surface_;
  App app_;
  std::vector<ShownText> transcript_;
  double now_s_ = 0;
};

}  // namespace kerf::view
