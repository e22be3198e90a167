// The viewer in a browser. It runs in a worker and draws on an OffscreenCanvas, so a load never holds up the tab.
// worker.js calls the functions here with what page.js forwards.
#include <GLES3/gl3.h>
#include <emscripten.h>
#include <imgui_impl_opengl3.h>

#include <map>

#include "support/cli/command_line.h"
#include "support/text/json_writer.h"
#include "support/text/utf8.h"
#include "viewer/app/frame_loop.h"
#include "viewer/core/browser.h"

// clang-format off
EM_JS(void, tell_page, (const char* type, const char* text, const char* more, double number), {
  postMessage({type: UTF8ToString(type), text: UTF8ToString(text), more: UTF8ToString(more), number});
});
// clang-format on

namespace kerf::view {
namespace {

constexpr const char* kSettingsFile = "/settings";

const Browser kBrowser = {
    [](bool as_baseline) { tell_page("choose", "", "", as_baseline); },
    [](const std::string& name, const std::string& content) {
      tell_page("download", content.c_str(), name.c_str(), 0);
    },
    [](const std::string& text, double share) { tell_page("progress", valid_utf8(text).c_str(), "", share); }};

// From KeyboardEvent's names. A letter comes as it is printed on the key, and the rest by their place.
ImGuiKey key_named(std::string_view name) {
  if (name.size() == 1 && name[0] >= 'a' && name[0] <= 'z') return static_cast<ImGuiKey>(ImGuiKey_A + name[0] - 'a');
  if (name.size() == 6 && name.starts_with("Digit")) return static_cast<ImGuiKey>(ImGuiKey_0 + name[5] - '0');
  static const std::map<std::string_view, ImGuiKey> keys = {{"ArrowLeft", ImGuiKey_LeftArrow},
                                                            {"ArrowRight", ImGuiKey_RightArrow},
                                                            {"ArrowUp", ImGuiKey_UpArrow},
                                                            {"ArrowDown", ImGuiKey_DownArrow},
                                                            {"PageUp", ImGuiKey_PageUp},
                                                            {"PageDown", ImGuiKey_PageDown},
                                                            {"Home", ImGuiKey_Home},
                                                            {"End", ImGuiKey_End},
                                                            {"Delete", ImGuiKey_Delete},
                                                            {"Backspace", ImGuiKey_Backspace},
                                                            {"Space", ImGuiKey_Space},
                                                            {"Enter", ImGuiKey_Enter},
                                                            {"NumpadEnter", ImGuiKey_Enter},
                                                            {"Escape", ImGuiKey_Escape},
                                                            {"Comma", ImGuiKey_Comma},
                                                            {"Period", ImGuiKey_Period},
                                                            {"Slash", ImGuiKey_Slash},
                                                            {"Minus", ImGuiKey_Minus},
                                                            {"Equal", ImGuiKey_Equal},
                                                            {"BracketLeft", ImGuiKey_LeftBracket},
                                                            {"BracketRight", ImGuiKey_RightBracket},
                                                            {"F1", ImGuiKey_F1}};
  const auto found = keys.find(name);
  return found != keys.end() ? found->second : ImGuiKey_None;
}

const char* cursor_name(ImGuiMouseCursor cursor) {
  static const std::map<ImGuiMouseCursor, const char*> names = {{ImGuiMouseCursor_TextInput, "text"},
                                                                {ImGuiMouseCursor_ResizeNS, "ns-resize"},
                                                                {ImGuiMouseCursor_ResizeEW, "ew-resize"},
                                                                {ImGuiMouseCursor_Hand, "pointer"}};
  return names.contains(cursor) ? names.at(cursor) : "default";
}

struct WebViewer {
  explicit WebViewer(const StartOptions& options) : app(options, saved) {
    ImGui_ImplOpenGL3_Init("#version 300 es");
    ImGui::GetPlatformIO().Platform_SetClipboardTextFn = [](ImGuiContext*, const char* text) {
      tell_page("copy", text, "", 0);
    };
    surface.transcript = &transcript;
  }

  float zoom() const { return static_cast<float>(app.workspace().settings.zoom_percent) / 100; }

  void draw_frame(double now_s) {
    ImGuiIO& io = ImGui::GetIO();
    io.DisplaySize = pixels / (pixel_ratio * zoom());
    io.DisplayFramebufferScale = ImVec2(1, 1) * pixel_ratio * zoom();
    io.DeltaTime = static_cast<float>(std::max(now_s - std::exchange(last_frame_s, now_s), 1e-4));
    transcript.clear();
    ImGui_ImplOpenGL3_NewFrame();
    ImGui::NewFrame();
    app.draw();
    ImGui::Render();
    glClear(GL_COLOR_BUFFER_BIT);
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    tell_page("frame", app.title().c_str(), cursor_name(ImGui::GetMouseCursor()), app.settled());
    if (std::exchange(saved, app.workspace().settings) == app.workspace().settings) return;
    save_settings(saved, kSettingsFile);
    tell_page("settings", "", "", 0);
  }

  Settings saved = load_settings(kSettingsFile);
  Surface surface;
  App app;
  FrameLoop loop;
  std::vector<ShownText> transcript;
  ImVec2 pixels = {1, 1};
  float pixel_ratio = 1;
  double last_frame_s = 0;
  int modifiers = 0;
};
WebViewer* viewer = nullptr;

ImGuiIO& input() {
  viewer->loop.note_input();
  return ImGui::GetIO();
}

}  // namespace

extern "C" {

EMSCRIPTEN_KEEPALIVE void set_size(float width, float height, float ratio) {
  viewer->loop.note_input();
  viewer->pixels = {width, height};
  viewer->pixel_ratio = ratio;
}

EMSCRIPTEN_KEEPALIVE void use_command_key() { input().ConfigMacOSXBehaviors = true; }
EMSCRIPTEN_KEEPALIVE void move_mouse(float x, float y) {
  input().AddMousePosEvent(x / viewer->zoom(), y / viewer->zoom());
}
EMSCRIPTEN_KEEPALIVE void lose_mouse() { input().AddMousePosEvent(-FLT_MAX, -FLT_MAX); }
EMSCRIPTEN_KEEPALIVE void press_button(int button, bool down) { input().AddMouseButtonEvent(button, down); }
EMSCRIPTEN_KEEPALIVE void turn_wheel(float x, float y) { input().AddMouseWheelEvent(x, y); }
EMSCRIPTEN_KEEPALIVE void set_focus(bool focused) {
  input().AddFocusEvent(focused);
  viewer->modifiers = 0;
}
EMSCRIPTEN_KEEPALIVE void type_text(const char* text) { input().AddInputCharactersUTF8(text); }

// One bit each for Ctrl, Shift, Alt and Meta.
EMSCRIPTEN_KEEPALIVE void set_modifiers(int bits) {
  if (std::exchange(viewer->modifiers, bits) == bits) return;
  end_frame_of_input();
  for (const ImGuiKey key : {ImGuiMod_Ctrl, ImGuiMod_Shift, ImGuiMod_Alt, ImGuiMod_Super})
    input().AddKeyEvent(key, (std::exchange(bits, bits >> 1) & 1) != 0);
}

EMSCRIPTEN_KEEPALIVE void press_key(const char* name, bool down) {
  if (const ImGuiKey key = key_named(name); key != ImGuiKey_None) input().AddKeyEvent(key, down);
}

EMSCRIPTEN_KEEPALIVE void open_path(const char* path, bool as_baseline) {
  viewer->loop.note_input();
  Workspace& workspace = viewer->app.workspace();
  as_baseline ? workspace.open_baseline(to_path(path)) : void(workspace.open(to_path(path)));
}

// Returns the seconds until the next turn; negative for none.
EMSCRIPTEN_KEEPALIVE double take_turn() try {
  const auto now_s = [] { return emscripten_get_now() / 1000; };
  return viewer->loop.turn(viewer->app, now_s(), [&] { viewer->draw_frame(now_s()); }).value_or(-1);
} catch (const std::exception& error) {
  tell_page("failure", valid_utf8(error.what()).c_str(), "", 0);
  return -1;
}

// Each text of the last frame, with its centre.
EMSCRIPTEN_KEEPALIVE void read_screen() {
  std::string text;
  JsonWriter json(text);
  json.array([&] {
    for (const ShownText& shown : viewer->transcript) {
      json.object([&] {
        json.field("text", shown.text);
        json.field("x", double{shown.centre.x * viewer->zoom()});
        json.field("y", double{shown.centre.y * viewer->zoom()});
      });
    }
  });
  tell_page("screen", text.c_str(), "", 0);
}

}  // extern "C"

}  // namespace kerf::view

int main(int argc, char** argv) try {
  using namespace kerf;
  view::browser = &view::kBrowser;
  view::StartOptions options;
  CommandLine line("kerf-view", "", "");
  view::add_start_options(line, options, [] {});
  line.parse(argc, argv);
  view::viewer = new view::WebViewer(options);
  return 0;
} catch (const std::exception& error) {
  tell_page("failure", kerf::valid_utf8(error.what()).c_str(), "", 0);
  return 1;
}
