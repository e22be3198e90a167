// Buttons, cards and the other small parts that pages are made of. Labels are just text; see text.h.
#pragma once

#include <string>
#include <string_view>

#include "viewer/widgets/text.h"

namespace kerf::view {

enum class Emphasis { quiet, normal, primary };

float button_width(std::string_view text);
bool button(std::string_view text, Emphasis emphasis = Emphasis::normal, std::string_view help = {});
// Accent-coloured text that can be clicked.
bool link(std::string_view text, float width = 0);
// One of a row of views, underlined while it is the current one.
bool tab(std::string_view text, bool current, float height = 30);
// A line of a menu or list.
bool menu_item(std::string_view text, std::string_view hint = {}, bool selected = false);
// Shows `current` and opens a popup. When it returns true, list the choices and call ImGui::EndCombo().
bool begin_choice(const char* id, std::string_view current, float width, Tone tone = Tone::normal);
// The same, small, on the line of a card's title.
bool begin_title_choice(const char* id, std::string_view current, float width);
// Returns whether the text changed. With `primary`, the find shortcut comes here.
bool search_box(const char* id, const char* hint, std::string& text, float width, bool primary = false);
// A word on a tinted ground.
void badge(std::string_view text, Tone tone);
// A colour's sample and its meaning.
void legend_item(ImU32 colour, std::string_view text);
// A large number under its name, with an optional remark beside it.
void figure(std::string_view name, const Cell& value, const Cell& remark = {});

// Continues the line at `width` from its right end.
void align_right(float width);
// The width of one of `count` equal columns in the room left.
float column_width(int count);

// A gap of kGap between two panels that can be dragged. Returns by how much, down or to the right.
float splitter(const char* id, bool between_columns);

// A panel with a title. A zero width takes the room left, and a zero height that of the contents.
class Card {
 public:
  Card(const char* id, std::string_view title, ImVec2 size = {}, std::string_view help = {});
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card();
};

// The modal popup `id`, in the middle of the window; a zero height fits its contents. When it returns true, draw those
// and call end_dialog(). Escape closes it too.
bool begin_dialog(const char* id, std::string_view title, ImVec2 size);
void end_dialog(bool close);

// A shell command, with a button that copies it.
void draw_command(std::string_view command);
// Fills the room left with why there is nothing to show, and the command or the button that would supply it. Returns
// whether that button was clicked.
bool empty_state(std::string_view title, std::string_view explanation, std::string_view command = {},
                 std::string_view action = {});

void copy_to_clipboard(const std::string& text, std::string_view what);

// "Ctrl+O", or "Cmd+O" on macOS, where ImGui reports that key as Ctrl.
std::string shortcut_name(std::string_view key);
bool shortcut_pressed(ImGuiKey key);
// False while a text box or a popup has the keyboard.
bool keys_are_free();

}  // namespace kerf::view
