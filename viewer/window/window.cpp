#include "viewer/window/window.h"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf::view {
namespace {

constexpr double kFrameIntervalS = 1.0 / 240;  // where the display does not pace the frames

[[maybe_unused]] bool is_set(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0';
}

// Through GLFW, so that the viewer starts where there is no OpenGL.
#define KERF_GL(function) reinterpret_cast<decltype(&(function))>(glfwGetProcAddress(#function))

std::string glfw_failure() {
  const char* description = nullptr;
  glfwGetError(&description);
  return description == nullptr ? "no reason was given" : description;
}

// Pixels for each unit of window size: 2 on a Retina display, and 1 on X11 and Windows whatever their scale.
float pixels_per_unit(GLFWwindow* handle) {
  int units = 0;
  int pixels = 0;
  glfwGetWindowSize(handle, &units, nullptr);
  glfwGetFramebufferSize(handle, &pixels, nullptr);
  return units > 0 && pixels > 0 ? static_cast<float>(pixels) / static_cast<float>(units) : 1;
}

float pixels_per_point(GLFWwindow* handle, std::optional<float> chosen) {
  float scale = 1;
  glfwGetWindowContentScale(handle, &scale, nullptr);
  return chosen.value_or(scale > 0 ? scale : 1);
}

}  // namespace

bool may_have_display() {
#ifdef __linux__
  return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
#else
  return true;
#endif
}

Window::Native::Native(const Settings& settings, std::optional<float> scale) {
  if (!may_have_display()) throw NoWindow("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)");
#if defined(__linux__) && defined(GLFW_PLATFORM)
  // Left to itself, GLFW tries Wayland, whose library prints an error of its own.
  if (!is_set("WAYLAND_DISPLAY")) glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
#endif
  if (glfwInit() == GLFW_FALSE) throw NoWindow(formatted("there is no display ({})", glfw_failure()));
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  handle = glfwCreateWindow(settings.window_width, settings.window_height, "Kerf", nullptr, nullptr);
  if (handle == nullptr) {
    const std::string cause = glfw_failure();
    glfwTerminate();
    throw NoWindow(formatted("the display gives no window with OpenGL 3.2 ({})", cause));
  }
  const float units = pixels_per_point(handle, scale) / pixels_per_unit(handle);
  const auto in_units = [&](int points) { return static_cast<int>(std::lround(static_cast<float>(points) * units)); };
  glfwSetWindowSize(handle, in_units(settings.window_width), in_units(settings.window_height));
  glfwSetWindowSizeLimits(handle, in_units(Settings::kMinWidth), in_units(Settings::kMinHeight), GLFW_DONT_CARE,
                          GLFW_DONT_CARE);
  glfwShowWindow(handle);
  glfwMakeContextCurrent(handle);
  glfwSwapInterval(1);
}

Window::Native::~Native() { glfwTerminate(); }

Window::Window(const StartOptions& options, const Settings& settings, std::optional<float> scale)
    : native_(settings, scale), scale_(scale), app_(options, settings) {
  ImGui_ImplGlfw_InitForOpenGL(native_.handle, false);
  ImGui_ImplOpenGL3_Init("#version 150");
  install_callbacks();
}

Window::~Window() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
}

Window& Window::of(GLFWwindow* handle) {
  Window& window = *static_cast<Window*>(glfwGetWindowUserPointer(handle));
  window.loop_.note_input();
  return window;
}

float Window::units_per_point() const {
  const float zoom = static_cast<float>(app_.workspace().settings.zoom_percent) / 100;
  return zoom * pixels_per_point(native_.handle, scale_) / pixels_per_unit(native_.handle);
}

// The application works in points, so the mouse is scaled here before ImGui sees it.
void Window::install_callbacks() {
  GLFWwindow* handle = native_.handle;
  glfwSetWindowUserPointer(handle, this);
  // Told that the mouse is outside, ImGui's backend would poll its position, unscaled.
  ImGui_ImplGlfw_CursorEnterCallback(handle, GLFW_TRUE);
  ImGui::GetIO().AddMousePosEvent(-FLT_MAX, -FLT_MAX);
  glfwSetCursorEnterCallback(handle, [](GLFWwindow* window, int entered) {
    of(window);
    if (entered == GLFW_FALSE && !ImGui::IsAnyMouseDown()) ImGui::GetIO().AddMousePosEvent(-FLT_MAX, -FLT_MAX);
  });
  glfwSetCursorPosCallback(handle, [](GLFWwindow* window, double x, double y) {
    const float units = of(window).units_per_point();
    ImGui_ImplGlfw_CursorPosCallback(window, x / units, y / units);
  });
  glfwSetMouseButtonCallback(handle, [](GLFWwindow* window, int button, int action, int mods) {
    ImGui_ImplGlfw_MouseButtonCallback(of(window).native_.handle, button, action, mods);
  });
  glfwSetScrollCallback(handle, [](GLFWwindow* window, double x, double y) {
    ImGui_ImplGlfw_ScrollCallback(of(window).native_.handle, x, y);
  });
  glfwSetKeyCallback(handle, [](GLFWwindow* window, int key, int code, int action, int mods) {
    if (key >= GLFW_KEY_LEFT_SHIFT && key <= GLFW_KEY_RIGHT_SUPER) end_frame_of_input();
    ImGui_ImplGlfw_KeyCallback(of(window).native_.handle, key, code, action, mods);
  });
  glfwSetCharCallback(handle, [](GLFWwindow* window, unsigned character) {
    ImGui_ImplGlfw_CharCallback(of(window).native_.handle, character);
  });
  glfwSetWindowFocusCallback(handle, [](GLFWwindow* window, int focused) {
    ImGui_ImplGlfw_WindowFocusCallback(of(window).native_.handle, focused);
  });
  glfwSetWindowRefreshCallback(handle, [](GLFWwindow* window) { of(window); });
  glfwSetFramebufferSizeCallback(handle, [](GLFWwindow* window, int, int) { of(window); });
  glfwSetWindowContentScaleCallback(handle, [](GLFWwindow* window, float, float) { of(window); });
  glfwSetDropCallback(handle, [](GLFWwindow* window, int count, const char** paths) {
    for (int i = 0; i < count; ++i) of(window).app_.workspace().open(to_path(paths[i]));
  });
}

void Window::draw_frame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  ImGuiIO& io = ImGui::GetIO();
  const float units = units_per_point();
  io.DisplaySize /= units;
  io.DisplayFramebufferScale *= units;
  ImGui::NewFrame();
  app_.draw();
  ImGui::Render();
  KERF_GL(glClear)(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  if (std::string title = app_.title(); title != title_) {
    title_ = std::move(title);
    glfwSetWindowTitle(native_.handle, title_.c_str());
  }
}

void Window::run() {
  while (glfwWindowShouldClose(native_.handle) == GLFW_FALSE && !app_.quitting()) {
    const std::optional<double> wait_s = loop_.turn(app_, glfwGetTime(), [this] {
      draw_frame();
      glfwSwapBuffers(native_.handle);
    });
    wait_s ? glfwWaitEventsTimeout(std::max(*wait_s, kFrameIntervalS)) : glfwWaitEvents();
  }
  int width = 0;
  int height = 0;
  glfwGetWindowSize(native_.handle, &width, &height);
  const float points = pixels_per_unit(native_.handle) / pixels_per_point(native_.handle, scale_);
  app_.workspace().settings.window_width = static_cast<int>(std::lround(static_cast<float>(width) * points));
  app_.workspace().settings.window_height = static_cast<int>(std::lround(static_cast<float>(height) * points));
}

Image Window::capture() {
  for (int calm = 0; calm < kFramesToRest; calm = app_.settled() ? calm + 1 : 0) {
    glfwSwapBuffers(native_.handle);
    glfwWaitEventsTimeout(std::max(app_.settled() ? 0 : app_.idle_wait_s().value_or(0), kFrameIntervalS));
    ImGui::GetIO().ClearEventsQueue();  // the picture must not depend on where the mouse is
    app_.poll(glfwGetTime());
    draw_frame();
  }
  Image image;
  glfwGetFramebufferSize(native_.handle, &image.width, &image.height);
  const size_t row_bytes = size_t{3} * image.width;
  image.rgb.resize(row_bytes * image.height);
  KERF_GL(glPixelStorei)(GL_PACK_ALIGNMENT, 1);
  KERF_GL(glReadPixels)(0, 0, image.width, image.height, GL_RGB, GL_UNSIGNED_BYTE, image.rgb.data());
  for (int y = 0; y < image.height / 2; ++y) {
    const auto row = image.rgb.begin() + y * row_bytes;
    std::swap_ranges(row, row + row_bytes, image.rgb.end() - (y + 1) * row_bytes);
  }
  return image;
}

}  // namespace kerf::view
