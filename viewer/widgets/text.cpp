#include "viewer/widgets/text.h"

#include <algorithm>
#include <cmath>

#include "format/model/kernel_name.h"
#include "support/text/escape.h"
#include "support/text/utf8.h"
#include "viewer/core/syntax.h"
#include "viewer/core/wrap.h"

namespace kerf::view {
namespace {

constexpr std::string_view kEllipsis = "…";
constexpr size_t kMaxLineBytes = 2000;  // more than the widest window shows
constexpr size_t kMaxParagraphColumns = 1500;

// Most text is plain, and is then not copied.
std::string_view clean_line(std::string_view text, std::string& storage) {
  text = text.substr(0, kMaxLineBytes);
  if (std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; })) return text;
  return storage = printable(text);
}

// The longest start of `text` that fits, and its width.
std::pair<std::string_view, float> fitting(std::string_view text, float width) {
  if (text.empty()) return {text, 0};
  const char* rest = nullptr;
  const ImVec2 size =
      ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), width, 0, text.data(), text.data() + text.size(), &rest);
  return {text.substr(0, static_cast<size_t>(rest - text.data())), size.x};
}

void record(std::string_view text, ImVec2 centre) {
  if (surface().transcript == nullptr) return;
  const ImDrawList& list = *ImGui::GetWindowDrawList();
  if (centre.y >= list.GetClipRectMin().y && centre.y <= list.GetClipRectMax().y) {
    surface().transcript->push_back({std::string(text), centre});
  }
}

}  // namespace

float text_width(std::string_view text) {
  std::string storage;
  return std::ceil(fitting(clean_line(text, storage), FLT_MAX).second);
}

bool draw_text(ImVec2 at, float width, std::string_view text, ImU32 colour, Align align) {
  if (text.empty()) return true;
  std::string storage;
  std::string_view line = clean_line(text, storage);
  auto [shown, shown_width] = fitting(line, width + 0.5F);
  const bool whole = shown.size() == line.size();
  if (!whole && ImGui::GetFont() != surface().code_font() && line.find("::") != std::string_view::npos) {
    line = storage = without_namespaces(line);
    std::tie(shown, shown_width) = fitting(line, width + 0.5F);
  }
  if (shown.size() < line.size()) {
    const float ellipsis_width = fitting(kEllipsis, FLT_MAX).second;
    std::tie(shown, shown_width) = fitting(line, width - ellipsis_width);
    if (shown.empty()) return false;
    shown = storage = std::string(shown).append(kEllipsis);
    shown_width += ellipsis_width;
  }
  if (align != Align::left) at.x += (width - shown_width) / (align == Align::centre ? 2 : 1);
  if (!shown.empty()) ImGui::GetWindowDrawList()->AddText(at, colour, shown.data(), shown.data() + shown.size());
  record(text, at + ImVec2(shown_width, ImGui::GetFontSize()) / 2);
  return whole;
}

bool draw_code(ImVec2 at, float width, std::string_view text, bool faint, float scroll) {
  const FontScope font(0, true);
  const Palette& colours = palette();
  std::string storage;
  const std::string_view line = clean_line(text, storage);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(at - ImVec2(0, 2), at + ImVec2(width, ImGui::GetFontSize() + 2), true);
  at.x -= scroll;
  width += scroll;
  const bool whole = fitting(line, width).first.size() == line.size();
  const std::string_view shown = whole ? line : fitting(line, width - fitting(kEllipsis, FLT_MAX).second).first;
  record(text, at + ImVec2(fitting(shown, FLT_MAX).second, ImGui::GetFontSize()) / 2);
  std::vector<Token> tokens = tokenize(shown);
  if (!whole) tokens.push_back({Token::Kind::comment, kEllipsis});
  for (const Token& token : tokens) {
    const ImU32 colour =
        std::array{colours.text, colours.accent, colours.warning, colours.dim}[static_cast<size_t>(token.kind)];
    list.AddText(at, with_alpha(colour, faint ? 0.66F : 1), token.text.data(), token.text.data() + token.text.size());
    at.x += fitting(token.text, FLT_MAX).second;
  }
  list.PopClipRect();
  return whole;
}

void label(std::string_view text, Tone tone, float width) {
  const float room = std::min(text_width(text), width > 0 ? width : ImGui::GetContentRegionAvail().x);
  // An empty text item takes the line's baseline, which a plain Dummy would not.
  ImGui::BeginGroup();
  ImGui::TextUnformatted("");
  const ImVec2 at = ImGui::GetItemRectMin();
  ImGui::SameLine(0, 0);
  ImGui::Dummy({std::max(room, 1.0F), ImGui::GetFontSize()});
  ImGui::EndGroup();
  if (!draw_text(at, room, text, palette().of(tone))) tooltip(text);
}

void paragraph(std::string_view text, Tone tone, float width) {
  const float room = width > 0 ? width : ImGui::GetContentRegionAvail().x;
  const std::string shown = wrap(elide(printable(text), kMaxParagraphColumns),
                                 [room](std::string_view rest) { return fitting(rest, room + 0.5F).first.size(); });
  ImGui::PushStyleColor(ImGuiCol_Text, palette().of(tone));
  ImGui::TextUnformatted(shown.data(), shown.data() + shown.size());
  ImGui::PopStyleColor();
  note_shown(text);
}

void heading(std::string_view text) {
  const FontScope font(kHeadingSize);
  label(text);
}

void tooltip(std::string_view text) {
  if (text.empty() || !ImGui::BeginItemTooltip()) return;
  {
    const FontScope font(kTextSize);
    paragraph(text, Tone::normal, kTooltipWidth);
  }
  ImGui::EndTooltip();
}

void note_shown(std::string_view text) { record(text, (ImGui::GetItemRectMin() + ImGui::GetItemRectMax()) / 2); }

}  // namespace kerf::view
