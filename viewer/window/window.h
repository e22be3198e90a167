// The real window: GLFW and OpenGL, and a loop that sleeps until there is something to show.
#pragma once

#include <optional>

#include "support/error.h"
#include "viewer/app/frame_loop.h"
#include "viewer/app/image.h"

struct GLFWwindow;

namespace kerf::view {

// There is no display, or it has no OpenGL 3.2.
class NoWindow : public Error {
 public:
  using Error::Error;
};

// False where it is certain that there is none.
bool may_have_display();

class Window {
 public:
  // `scale` is in pixels per point; none takes the display's. Throws NoWindow.
  Window(const StartOptions& options, const Settings& settings, std::optional<float> scale);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  // Until the user closes it.
  void run();
  // Draws until all is loaded, and reads the window's pixels.
  Image capture();

  App& app() { return app_; }

 private:
  // Starts GLFW and opens the window before anything loads, and closes it last.
  struct Native {
    Native(const Settings& settings, std::optional<float> scale);
    ~Native();
    GLFWwindow* handle = nullptr;
  };

  static Window& of(GLFWwindow* handle);
  void install_callbacks();
  float units_per_point() const;
  void draw_frame();

  Native native_;
  std::optional<float> scale_;
  Surface surface_;
  App app_;
  std::string title_;
  FrameLoop loop_;
};

}  // namespace kerf::view
