// What surrounds the pages: the bars, menus and banners, the welcome screen and the help.
#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/utf8.h"
#include "support/version.h"
#include "viewer/app/app.h"
#include "viewer/core/browser.h"

namespace kerf::view {
namespace {

// A block with a saw's cut through it.
void draw_logo(float size) {
  const ImVec2 at = ImGui::GetCursorScreenPos() + ImVec2(0, std::max(ImGui::GetFrameHeight() - size, 0.0F) / 2);
  const auto point = [&](float x, float y) { return at + ImVec2(x, y) * size; };
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddQuadFilled(point(0, 0), point(0.58F, 0), point(0.26F, 1), point(0, 1), palette().series[0]);
  list.AddQuadFilled(point(0.74F, 0), point(1, 0), point(1, 1), point(0.42F, 1), palette().series[1]);
  ImGui::Dummy({size, size});
}

// Returns whether its link was clicked.
bool banner(const char* id, std::string_view text, Tone tone, std::string_view link_text) {
  ImGui::PushStyleColor(ImGuiCol_ChildBg, with_alpha(palette().of(tone), 0.14F));
  ImGui::PushStyleVarY(ImGuiStyleVar_WindowPadding, 6);
  ImGui::BeginChild(id, {}, ImGuiChildFlags_AutoResizeY | ImGuiChildFlags_AlwaysUseWindowPadding);
  label(tone == Tone::accent ? "●" : "⚠", tone);
  ImGui::SameLine();
  label(text, Tone::normal, ImGui::GetContentRegionAvail().x - text_width(link_text) - 16);
  align_right(text_width(link_text) + 1);
  const bool clicked = link(link_text);
  ImGui::EndChild();
  ImGui::PopStyleVar();
  ImGui::PopStyleColor();
  return clicked;
}

// The worst diagnostic above a note, with a count of the others; empty for a sound report.
std::pair<std::string, Severity> worst_diagnostic(const Contents& contents) {
  const Diagnostic* worst = nullptr;
  size_t count = 0;
  for (const Diagnostic& diagnostic : contents.diagnostics()) {
    if (diagnostic.severity == Severity::note) continue;
    ++count;
    if (worst == nullptr || diagnostic.severity > worst->severity) worst = &diagnostic;
  }
  if (worst == nullptr) return {};
  return {describe(*worst) + (count > 1 ? formatted(" (and {} more)", count - 1) : ""), worst->severity};
}

}  // namespace

void App::draw_report_bar() {
  draw_logo(18);
  ImGui::SameLine(0, 12);
  const float menus = button_width("View") + button_width("Help");
  const auto& documents = workspace_.documents();
  const float room = ImGui::GetContentRegionAvail().x - menus - button_width("Open…") - 24;
  const float widest = std::clamp(room / static_cast<float>(std::max<size_t>(documents.size(), 1)) - 4, 30.0F, 340.0F);
  Document* closed = nullptr;
  for (const auto& document : documents) {
    const bool current = document.get() == workspace_.current;
    const std::string name = workspace_.label_of(*document);
    const ImVec2 at = ImGui::GetCursorScreenPos();
    const ImVec2 size = {std::min(text_width(name) + 40, widest), ImGui::GetFrameHeight()};
    ImGui::PushID(document.get());
    if (ImGui::InvisibleButton("report", size - ImVec2(22, 0))) workspace_.current = document.get();
    const bool hovered = ImGui::IsItemHovered();
    if (ImGui::IsItemClicked(ImGuiMouseButton_Middle)) closed = document.get();
    tooltip(from_path(document->file.path()));
    ImGui::SameLine(0, 0);
    if (ImGui::InvisibleButton("close", {22, size.y})) closed = document.get();
    ImGui::PopID();
    ImDrawList& list = *ImGui::GetWindowDrawList();
    if (current || hovered)
      list.AddRectFilled(at, at + size, workspace_.settings.dark ? palette().raised : palette().panel, 4);
    list.AddRect(at, at + size, current ? with_alpha(palette().dim, 0.6F) : palette().border, 4);
    if (const auto activity = document->file.activity()) {
      list.AddRectFilled(at + ImVec2(0, size.y - 2), at + size * ImVec2(static_cast<float>(activity->share), 1),
                         palette().accent);
    }
    const Tone tone = !document->file.error().empty()         ? Tone::bad
                      : document.get() == workspace_.baseline ? Tone::baseline
                      : current                               ? Tone::normal
                                                              : Tone::dim;
    draw_text(at + ImVec2(10, 5), size.x - 34, name, palette().of(tone));
    draw_text(at + ImVec2(size.x - 22, 5), 20, "×", ImGui::IsItemHovered() ? palette().text : palette().dim,
              Align::centre);
    ImGui::SameLine(0, 4);
  }
  if (closed != nullptr) workspace_.close(*closed);
  draw_open_menu();
  align_right(menus);
  draw_view_menu();
  ImGui::SameLine(0, 0);
  if (button("Help", Emphasis::quiet, "Keys and mouse (F1)")) help_wanted_ = true;
}

void App::draw_open_menu() {
  const std::vector<std::string>& recent = workspace_.settings.recent;
  if (button("Open…", Emphasis::quiet)) recent.empty() ? ask(Asking::report) : ImGui::OpenPopup("open");
  if (!ImGui::BeginPopup("open")) return;
  if (menu_item("Choose a file…", shortcut_name("O"))) ask(Asking::report);
  ImGui::Separator();
  for (const std::string& path : recent) {
    if (menu_item(elide(valid_utf8(path), 70))) workspace_.open(to_path(path));
  }
  ImGui::EndPopup();
}

void App::draw_view_menu() {
  if (button("View", Emphasis::quiet)) ImGui::OpenPopup("view");
  if (!ImGui::BeginPopup("view")) return;
  Settings& settings = workspace_.settings;
  if (menu_item(settings.dark ? "Light theme" : "Dark theme", shortcut_name("T"))) settings.dark = !settings.dark;
  if (menu_item("Larger", shortcut_name("="))) settings.zoom_by(10);
  if (menu_item("Smaller", shortcut_name("-"))) settings.zoom_by(-10);
  if (menu_item("Default size", browser == nullptr ? shortcut_name("0") : "")) settings.zoom_percent = 100;
  if (workspace_.current != nullptr && menu_item("Read the file again", shortcut_name("R")))
    workspace_.current->file.reload();
  ImGui::EndPopup();
}

void App::draw_page_bar() {
  for (const PageEntry& page : all_pages()) {
    if (tab(page.title, workspace_.selection.page == page.id, 28)) workspace_.selection.page = page.id;
    ImGui::SameLine(0, 0);
  }
  draw_baseline_choice();
}

void App::draw_baseline_choice() {
  Document*& baseline = workspace_.baseline;
  const std::string current = baseline == nullptr              ? "No baseline"
                              : baseline == workspace_.current ? "This is the baseline"
                                                               : "Baseline: " + workspace_.label_of(*baseline);
  const float width = std::min(text_width(current) + 40, 380.0F);
  align_right(width);
  if (!begin_choice("##baseline", current, width, baseline == nullptr ? Tone::dim : Tone::baseline)) return;
  if (menu_item("No baseline", {}, baseline == nullptr)) baseline = nullptr;
  for (const auto& document : workspace_.documents()) {
    ImGui::PushID(document.get());
    if (menu_item(workspace_.label_of(*document), document.get() == workspace_.current ? "shown" : "",
                  document.get() == baseline)) {
      baseline = document.get();
    }
    ImGui::PopID();
  }
  ImGui::Separator();
  if (menu_item("Choose a file…", shortcut_name("B"))) ask(Asking::baseline);
  ImGui::EndCombo();
}

void App::draw_banners(const Document& document) {
  Document* baseline = workspace_.baseline == &document ? nullptr : workspace_.baseline;
  for (const Document* subject : std::initializer_list<const Document*>{&document, baseline}) {
    if (subject == nullptr) continue;
    const OpenFile& file = subject->file;
    const bool is_baseline = subject == baseline;
    std::pair<std::string, Severity> trouble;
    if (file.contents()) trouble = worst_diagnostic(*file.contents());
    Tone tone = trouble.second == Severity::loss ? Tone::bad : Tone::warning;
    std::string text = (trouble.second == Severity::loss ? "Incomplete data: " : "") + trouble.first;
    if (file.growing() && file.contents() && file.contents()->report->integrity() == Integrity::truncated) {
      text = "Following a report that is still being written. Totals are incomplete: " + trouble.first;
      tone = Tone::accent;
    }
    if (!file.error().empty() && (file.contents() || is_baseline)) {
      text = (file.contents() ? "Shown as it was last read. " : "") + file.error();
      tone = Tone::bad;
    }
    if (text.empty()) continue;
    if (banner(is_baseline ? "baseline trouble" : "trouble", is_baseline ? "Baseline: " + text : text, tone,
               "Details")) {
      workspace_.selection.page = "info";
      if (is_baseline) workspace_.current = baseline;
    }
  }
}

void App::draw_welcome() {
  constexpr float kWidth = 600;
  const ImVec2 room = ImGui::GetContentRegionAvail();
  ImGui::SetCursorPos(ImGui::GetCursorPos() + ImVec2(std::max(room.x - kWidth, 0.0F) / 2, room.y / 6));
  ImGui::BeginChild("welcome", {kWidth, 0});
  draw_logo(40);
  ImGui::SameLine(0, 14);
  {
    const FontScope font(40);
    label("Kerf");
  }
  ImGui::Spacing();
  paragraph(
      "Open a report, or drop one on this window. torch.profiler traces and other profilers' exports open too. "
      "To make a report, on the machine with the GPU:",
      Tone::dim);
  draw_command("kerf-capture -o run.kerf -- ./program");
  ImGui::Spacing();
  if (button("Open a report", Emphasis::primary, shortcut_name("O"))) ask(Asking::report);
  if (!workspace_.settings.recent.empty()) {
    ImGui::Dummy({1, 14});
    label("Recent", Tone::dim);
  }
  for (const std::string& path : workspace_.settings.recent) {
    if (link(elide(valid_utf8(path), 72))) workspace_.open(to_path(path));
  }
  ImGui::EndChild();
}

void draw_help(bool open) {
  if (open) ImGui::OpenPopup("help");
  if (!begin_dialog("help", formatted("Kerf {}: keys and mouse", version()), {900, 0})) return;
  using Lines = std::initializer_list<std::pair<std::string, const char*>>;
  const float width = column_width(2);
  const auto section = [width](const char* title, Lines lines) {
    ImGui::Spacing();
    label(title, Tone::accent);
    const float left = ImGui::GetCursorPosX();
    for (const auto& [keys, meaning] : lines) {
      if (keys.empty()) continue;
      label(keys, Tone::normal, 150);
      ImGui::SameLine();
      ImGui::SetCursorPosX(left + 155);
      label(meaning, Tone::dim, width - 155);
    }
  };
  ImGui::BeginGroup();
  section("Everywhere", {{formatted("1 to {}", all_pages().size()), "Go to a page"},
                         {", and .", "Previous and next report"},
                         {shortcut_name("O"), "Open a report"},
                         {shortcut_name("B"), "Choose a baseline"},
                         {shortcut_name("R"), "Read the file again"},
                         {shortcut_name("W"), "Close the report"},
                         {browser == nullptr ? shortcut_name("F") + " or /" : "/", "Search"},
                         {shortcut_name("T"), "Dark or light theme"},
                         {shortcut_name("= and -"), "Larger and smaller"},
                         {browser == nullptr ? shortcut_name("Q") : "", "Quit"}});
  section("Tables", {{"Click a heading", "Sort"},
                     {"↑ ↓ and Enter", "Select and open a row"},
                     {shortcut_name("C"), "Copy the table"},
                     {"Right click", "Copy a cell or row, or export CSV"}});
  ImGui::EndGroup();
  ImGui::SameLine(width + 2 * kGap);
  ImGui::BeginGroup();
  section("Timeline", {{"Scroll, or W and S", "Zoom at the cursor"},
                       {"Drag, or A and D", "Move; so does a sideways swipe"},
                       {"↑ ↓", "Scroll; so does the wheel on the names"},
                       {"Shift+drag", "Measure; so does a drag on the ruler"},
                       {"Double click", "Zoom to an event"},
                       {"F", "Zoom to the selection"},
                       {"Home or 0", "Show all"},
                       {"Right click a name", "Pin or hide a track"},
                       {"Drag under a name", "Resize a track"},
                       {"N and Shift+N", "Next and previous match or launch"},
                       {"Esc", "Clear the selection and the search"}});
  section("Details and source", {{"[ and ]", "Previous and next kernel"},
                                 {"H and Shift+H", "Next and previous hottest line"},
                                 {"Shift+scroll", "Move long lines of code sideways"}});
  ImGui::EndGroup();
  ImGui::Spacing();
  end_dialog(button("Close", Emphasis::primary));
}

}  // namespace kerf::view
