#include "viewer/widgets/controls.h"

#include <imgui_stdlib.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text/utf8.h"
#include "viewer/core/browser.h"

namespace kerf::view {
namespace {

// A clickable area that is identified by `text`, whatever that holds.
bool area(std::string_view text, ImVec2 size) {
  ImGui::PushID(static_cast<int>(std::hash<std::string_view>()(text)));
  const bool clicked = ImGui::InvisibleButton("area", {std::max(size.x, 1.0F), size.y});
  ImGui::PopID();
  return clicked;
}

void text_in_item(std::string_view text, ImU32 colour, Align align, float left = 0, float right = 0) {
  const ImVec2 size = ImGui::GetItemRectSize();
  draw_text(ImGui::GetItemRectMin() + ImVec2(left, std::round((size.y - ImGui::GetFontSize()) / 2)),
            size.x - left - right, text, colour, align);
}

void fill_item(ImU32 colour) {
  ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(), colour, 4);
}

}  // namespace

float button_width(std::string_view text) { return text_width(text) + 2 * ImGui::GetStyle().FramePadding.x; }

bool button(std::string_view text, Emphasis emphasis, std::string_view help) {
  const bool clicked = area(text, {button_width(text), ImGui::GetFrameHeight()});
  const bool hovered = ImGui::IsItemHovered();
  const Palette& colours = palette();
  ImU32 ink = colours.text;
  if (emphasis == Emphasis::primary) {
    fill_item(with_alpha(colours.accent, hovered ? 0.85F : 1));
    ink = colours.panel;
  } else if (hovered || emphasis == Emphasis::normal) {
    fill_item(hovered ? colours.border : colours.raised);
  } else {
    ink = colours.dim;
  }
  text_in_item(text, ImGui::GetColorU32(ink), Align::centre);
  tooltip(help);
  return clicked;
}

bool link(std::string_view text, float width) {
  label(text, Tone::accent, width);
  if (!ImGui::IsItemHovered()) return false;
  const ImVec2 end = ImGui::GetItemRectMax();
  ImGui::GetWindowDrawList()->AddLine({ImGui::GetItemRectMin().x, end.y}, end, palette().accent);
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
}

bool tab(std::string_view text, bool current, float height) {
  const bool clicked = area(text, {text_width(text) + 20, height});
  text_in_item(text, current || ImGui::IsItemHovered() ? palette().text : palette().dim, Align::centre);
  if (current) {
    const ImVec2 end = ImGui::GetItemRectMax();
    ImGui::GetWindowDrawList()->AddRectFilled({ImGui::GetItemRectMin().x + 6, end.y - 2}, {end.x - 6, end.y},
                                              palette().accent);
  }
  return clicked;
}

bool menu_item(std::string_view text, std::string_view hint, bool selected) {
  const float hint_width = hint.empty() ? 0 : text_width(hint) + 24;
  const float wanted = std::min(text_width(text) + hint_width, 640.0F);
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float room = ImGui::GetContentRegionAvail().x;
  ImGui::PushID(static_cast<int>(std::hash<std::string_view>()(text)));
  const bool clicked = ImGui::Selectable("##item", selected, 0, {0, ImGui::GetFontSize() + 4});
  ImGui::PopID();
  draw_text(at + ImVec2(0, 2), room - hint_width, text, ImGui::GetColorU32(palette().text));
  draw_text(at + ImVec2(0, 2), room, hint, palette().dim, Align::right);
  ImGui::SameLine(0, 0);
  ImGui::SetCursorScreenPos(at);
  ImGui::Dummy({wanted, ImGui::GetFontSize() + 4});  // widens a popup that fits its contents
  return clicked;
}

bool begin_choice(const char* id, std::string_view current, float width, Tone tone) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const ImVec2 size = {width, ImGui::GetFrameHeight()};
  const ImVec2 padding = ImGui::GetStyle().FramePadding;
  // Drawn first, under a clear frame, since an open combo leaves its popup as the current window.
  const bool hovered = ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(at, at + size);
  ImGui::GetWindowDrawList()->AddRectFilled(at, at + size, hovered ? palette().border : palette().raised, 4);
  draw_text(at + padding, width - 2 * padding.x - 14, current, palette().of(tone));
  draw_text(at + padding, width - 2 * padding.x, "▾", palette().dim, Align::right);
  ImGui::PushStyleColor(ImGuiCol_FrameBg, 0U);
  ImGui::PushStyleColor(ImGuiCol_FrameBgHovered, 0U);
  ImGui::SetNextItemWidth(width);
  const bool open = ImGui::BeginCombo(id, "", ImGuiComboFlags_NoArrowButton | ImGuiComboFlags_HeightLargest);
  ImGui::PopStyleColor(2);
  return open;
}

bool begin_title_choice(const char* id, std::string_view current, float width) {
  ImGui::SameLine(0, 16);
  ImGui::SetCursorPosY(ImGui::GetCursorPosY() - 2);
  const float usual = std::exchange(ImGui::GetStyle().FramePadding.y, 3);
  const bool open = begin_choice(id, current, width);
  ImGui::GetStyle().FramePadding.y = usual;
  return open;
}

bool search_box(const char* id, const char* hint, std::string& text, float width, bool primary) {
  if (primary && keys_are_free() &&
      (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_F) || ImGui::IsKeyChordPressed(ImGuiKey_Slash))) {
    ImGui::SetKeyboardFocusHere();
  }
  ImGui::SetNextItemWidth(width);
  const bool changed = ImGui::InputTextWithHint(
      id, hint, &text, ImGuiInputTextFlags_EscapeClearsAll | ImGuiInputTextFlags_AutoSelectAll);
  note_shown(hint);
  return changed;
}

void badge(std::string_view text, Tone tone) {
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float line_height = ImGui::GetFontSize();
  const FontScope font(kSmallSize);
  const float width = text_width(text) + 12;
  ImGui::Dummy({width, line_height});
  const float middle = std::round(at.y + line_height / 2);
  ImGui::GetWindowDrawList()->AddRectFilled({at.x, middle - 9}, {at.x + width, middle + 9},
                                            with_alpha(palette().of(tone), 0.18F), 4);
  draw_text({at.x, middle - 7}, width, text, palette().of(tone), Align::centre);
}

void legend_item(ImU32 colour, std::string_view text) {
  const ImVec2 at = ImGui::GetCursorScreenPos() + ImVec2(0, ImGui::GetFontSize() / 2 - 5);
  ImGui::GetWindowDrawList()->AddRectFilled(at, at + ImVec2(10, 10), colour, 2);
  ImGui::Dummy({10, ImGui::GetFontSize()});
  ImGui::SameLine(0, 5);
  label(text, Tone::dim);
}

void figure(std::string_view name, const Cell& value, const Cell& remark) {
  ImGui::BeginGroup();
  {
    const FontScope font(kSmallSize);
    label(name, Tone::dim);
  }
  ImGui::SetCursorPosY(ImGui::GetCursorPosY() - 4);
  {
    const FontScope font(kFigureSize);
    label(value.text, value.tone);
  }
  if (!remark.text.empty()) {
    ImGui::SameLine(0, 6);
    ImGui::SetCursorPosY(ImGui::GetCursorPosY() + 8);
    const FontScope font(kSmallSize);
    label(remark.text, remark.tone);
  }
  ImGui::EndGroup();
}

void align_right(float width) {
  ImGui::SameLine();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(ImGui::GetContentRegionAvail().x - width, 0.0F));
}

float column_width(int count) {
  const auto columns = static_cast<float>(count);
  return std::floor((ImGui::GetContentRegionAvail().x - kGap * (columns - 1)) / columns);
}

float splitter(const char* id, bool between_columns) {
  if (between_columns) {
    ImGui::SameLine(0, 0);
  } else {
    ImGui::SetCursorScreenPos({ImGui::GetCursorScreenPos().x, ImGui::GetItemRectMax().y});
  }
  const ImVec2 room = ImGui::GetContentRegionAvail();
  ImGui::InvisibleButton(id,
                         between_columns ? ImVec2(kGap, std::max(room.y, 1.0F)) : ImVec2(std::max(room.x, 1.0F), kGap));
  if (ImGui::IsItemHovered() || ImGui::IsItemActive()) {
    ImGui::SetMouseCursor(between_columns ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  }
  const ImVec2 moved = ImGui::IsItemActive() ? ImGui::GetIO().MouseDelta : ImVec2();
  if (between_columns) {
    ImGui::SameLine(0, 0);
  } else {
    ImGui::SetCursorScreenPos({ImGui::GetItemRectMin().x, ImGui::GetItemRectMax().y});
  }
  return between_columns ? moved.x : moved.y;
}

Card::Card(const char* id, std::string_view title, ImVec2 size, std::string_view help) {
  ImGui::PushStyleColor(ImGuiCol_ChildBg, palette().panel);
  ImGui::BeginChild(
      id, size,
      ImGuiChildFlags_Borders | (size.y == 0 ? ImGuiChildFlags_AutoResizeY | ImGuiChildFlags_AlwaysAutoResize : 0));
  ImGui::PopStyleColor();
  if (title.empty()) return;
  heading(title);
  if (help.empty()) return;
  ImGui::SameLine();
  ImGui::SetCursorPosY(ImGui::GetCursorPosY() + 3);
  const FontScope font(kSmallSize);
  label(help, Tone::dim);
}

Card::~Card() {
  // Set directly, since EndChild() must find the style stack as BeginChild() left it.
  const float usual = std::exchange(ImGui::GetStyle().ItemSpacing.y, kGap);
  ImGui::EndChild();
  ImGui::GetStyle().ItemSpacing.y = usual;
}

bool begin_dialog(const char* id, std::string_view title, ImVec2 size) {
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos(display / 2, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(size.x, display.x - 20), size.y});
  ImGui::SetNextWindowSizeConstraints({}, display - ImVec2(20, 20));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 8);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {18, 14});
  const bool open = ImGui::BeginPopupModal(
      id, nullptr, ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar(2);
  if (open) heading(title);
  return open;
}

void end_dialog(bool close) {
  if (close || ImGui::IsKeyPressed(ImGuiKey_Escape, false)) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

void draw_command(std::string_view command) {
  ImGui::PushStyleColor(ImGuiCol_ChildBg, with_alpha(palette().dim, 0.09F));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {10, 6});
  ImGui::BeginChild("command", {}, ImGuiChildFlags_AutoResizeY | ImGuiChildFlags_AlwaysUseWindowPadding);
  const float room = ImGui::GetContentRegionAvail().x - button_width("Copy") - 8;
  {
    const FontScope font(kTextSize, true);
    ImGui::AlignTextToFramePadding();
    paragraph(command, Tone::accent, room);
  }
  align_right(button_width("Copy"));
  if (button("Copy", Emphasis::quiet)) copy_to_clipboard(std::string(command), "the command");
  ImGui::EndChild();
  ImGui::PopStyleVar();
  ImGui::PopStyleColor();
}

bool empty_state(std::string_view title, std::string_view explanation, std::string_view command,
                 std::string_view action) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min(room.x, 620.0F);
  ImGui::SetCursorPos(ImGui::GetCursorPos() + ImVec2((room.x - width) / 2, std::max(room.y / 2 - 110, 0.0F)));
  const Card card("empty", title, {width, 0});
  paragraph(explanation, Tone::dim);
  if (!command.empty()) draw_command(command);
  return !action.empty() && button(action, Emphasis::primary);
}

void copy_to_clipboard(const std::string& text, std::string_view what) {
  ImGui::SetClipboardText(valid_utf8(text).c_str());
  surface().notice = "Copied " + std::string(what);
}

// A browser keeps Ctrl and Cmd for itself, so there the letter alone serves. W already zooms, and so X closes.
std::string shortcut_name(std::string_view key) {
  if (browser != nullptr && key != "C") return std::string(key == "W" ? "X" : key);
  return (ImGui::GetIO().ConfigMacOSXBehaviors ? "Cmd+" : "Ctrl+") + std::string(key);
}

bool shortcut_pressed(ImGuiKey key) {
  if (browser == nullptr) return ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKeyChord{key});
  return keys_are_free() && ImGui::IsKeyChordPressed(key == ImGuiKey_W ? ImGuiKey_X : key);
}

bool keys_are_free() { return !ImGui::GetIO().WantTextInput && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup); }

}  // namespace kerf::view
