#include "viewer/app/app.h"

#include <algorithm>
#include <utility>

#include "analyze/pattern/pattern.h"
#include "support/output_file.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"
#include "viewer/core/browser.h"

namespace kerf::view {
namespace {

constexpr double kNoticeSeconds = 3;
// From here on, the analysis is too slow to wait for. In a browser it has one thread, and slower code.
constexpr size_t kLargeEvents = 3'000'000;
constexpr size_t kLargeEventsInBrowser = 750'000;
constexpr double kProgressIntervalS = 0.03;
constexpr double kWatchIntervalS = 0.5;

// Returns whether the user cancelled.
bool draw_progress(const OpenFile& file, const OpenFile::Activity& activity) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  ImGui::SetCursorPos(ImGui::GetCursorPos() +
                      ImVec2(std::max(room.x / 2 - 230, 0.0F), std::max(room.y / 2 - 90, 0.0F)));
  const Card card("progress", (activity.analysing ? "Analysing " : "Reading ") + file.name(), {460, 0});
  ImGui::ProgressBar(static_cast<float>(activity.share), {-1, 6}, "");
  if (activity.analysing) label("The timeline is ready meanwhile.", Tone::dim);
  return button("Cancel");
}

}  // namespace

App::App(const StartOptions& options, Settings settings)
    : workspace_(std::move(settings), options.filter),
      page_chosen_(!options.page.empty()),
      wanted_kernel_(options.kernel) {
  if (!options.theme.empty()) workspace_.settings.dark = options.theme == "dark";
  if (!options.baseline.empty()) workspace_.open_baseline(to_path(options.baseline));
  for (const std::string& file : options.files) workspace_.open(to_path(file));
  if (!options.files.empty()) workspace_.open(to_path(options.files.front()));
  if (workspace_.baseline != nullptr && workspace_.baseline != workspace_.current)
    workspace_.selection.page = "compare";
  if (!options.page.empty()) workspace_.selection.page = options.page;
}

bool App::poll(double now_s) {
  now_s_ = now_s;
  const bool notice_ended = !notice_.empty() && now_s >= notice_until_s_;
  if (notice_ended) notice_.clear();
  return workspace_.poll(now_s) || notice_ended || surface().animating || surface().waiting;
}

std::optional<double> App::idle_wait_s() const {
  if (surface().animating) return 0;
  if (surface().waiting || workspace_.loading()) return kProgressIntervalS;
  if (workspace_.watching() || !notice_.empty()) return kWatchIntervalS;
  return std::nullopt;
}

bool App::settled() const { return !surface().animating && !surface().waiting && !workspace_.loading(); }

std::string App::problem() const {
  for (const auto& document : workspace_.documents()) {
    if (!document->file.error().empty()) return document->file.error();
  }
  return kernel_problem_;
}

std::string App::title() const {
  return workspace_.current == nullptr ? "Kerf" : valid_utf8(workspace_.current->file.name()) + " - Kerf";
}

void App::draw() {
  surface().animating = surface().waiting = false;
  surface().set_theme(workspace_.settings.dark);
  ImGui::SetNextWindowPos({});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
  ImGui::Begin("kerf", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse |
                   ImGuiWindowFlags_NoBringToFrontOnFocus);
  ImGui::PopStyleVar();
  take_shortcuts();
  draw_report_bar();
  if (workspace_.current == nullptr) {
    draw_welcome();
  } else {
    draw_page_bar();
    draw_document(*workspace_.current);
  }
  draw_file_dialog();
  draw_help(std::exchange(help_wanted_, false));
  ImGui::End();
  draw_notice();
}

void App::ask(Asking what) {
  if (browser != nullptr) return browser->choose_file(what == Asking::baseline);
  asking_ = what;
  dialog_.ask_to_open(what == Asking::baseline ? "Choose a baseline" : "Open a report",
                      workspace_.current != nullptr ? workspace_.current->file.path().parent_path() : "");
}

void App::take_shortcuts() {
  if (browser == nullptr && shortcut_pressed(ImGuiKey_Q)) quitting_ = true;
  if (ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) return;
  Settings& settings = workspace_.settings;
  if (shortcut_pressed(ImGuiKey_O)) ask(Asking::report);
  if (shortcut_pressed(ImGuiKey_B)) ask(Asking::baseline);
  if (shortcut_pressed(ImGuiKey_T)) settings.dark = !settings.dark;
  if (shortcut_pressed(ImGuiKey_Equal) || shortcut_pressed(ImGuiKey_KeypadAdd)) settings.zoom_by(10);
  if (shortcut_pressed(ImGuiKey_Minus) || shortcut_pressed(ImGuiKey_KeypadSubtract)) settings.zoom_by(-10);
  if (browser == nullptr && shortcut_pressed(ImGuiKey_0)) settings.zoom_percent = 100;
  if (keys_are_free() &&
      (ImGui::IsKeyPressed(ImGuiKey_F1) || ImGui::IsKeyChordPressed(ImGuiMod_Shift | ImGuiKey_Slash))) {
    help_wanted_ = true;
  }
  if (workspace_.current == nullptr) return;
  if (shortcut_pressed(ImGuiKey_R)) workspace_.current->file.reload();
  if (shortcut_pressed(ImGuiKey_W)) return workspace_.close(*workspace_.current);
  if (!keys_are_free()) return;
  for (size_t i = 0; i < all_pages().size(); ++i) {
    const auto key = static_cast<ImGuiKey>(ImGuiKey_1 + i);
    if (ImGui::IsKeyPressed(key, false)) workspace_.selection.page = all_pages()[i].id;
  }
  const auto& documents = workspace_.documents();
  const int step = int{ImGui::IsKeyPressed(ImGuiKey_Period)} - int{ImGui::IsKeyPressed(ImGuiKey_Comma)};
  const auto place = std::find_if(documents.begin(), documents.end(),
                                  [&](const auto& open) { return open.get() == workspace_.current; });
  const auto count = static_cast<std::ptrdiff_t>(documents.size());
  workspace_.current = documents[(place - documents.begin() + count + step) % count].get();
}

void App::select_wanted_kernel(const Contents& contents) {
  if (wanted_kernel_.empty() || !contents.insights) return;
  const Pattern pattern(wanted_kernel_, "--kernel");
  const Table<KernelSummary>& rows = contents.insights->analysis.summary.kernels.rows;
  const auto kernel = std::ranges::find_if(rows, [&](const KernelSummary& row) { return pattern.matches(row.name); });
  if (kernel != rows.end()) {
    workspace_.selection.kernel = kernel->name;
  } else {
    kernel_problem_ = formatted("no kernel matches '{}': the summary lists their names", wanted_kernel_);
    surface().notice = kernel_problem_;
  }
  wanted_kernel_.clear();
}

void App::draw_document(Document& document) {
  const std::shared_ptr<const Contents> contents = document.file.contents();
  if (contents && !std::exchange(page_chosen_, true) && workspace_.selection.page == "summary" && !contents->insights &&
      contents->report->event_count() >= (browser != nullptr ? kLargeEventsInBrowser : kLargeEvents)) {
    workspace_.selection.page = "timeline";
    surface().notice = "Here is the timeline, while the other pages are computed";
  }
  const auto pages = all_pages();
  const auto entry = std::find_if(pages.begin(), pages.end(),
                                  [&](const PageEntry& page) { return page.id == workspace_.selection.page; });
  KERF_ASSERT(entry != pages.end());
  draw_banners(document);
  if (!contents || (entry->needs_analysis && !contents->insights)) {
    if (const auto activity = document.file.activity()) {
      if (draw_progress(document.file, *activity)) document.file.cancel();
    } else {
      empty_state(document.file.name() + " cannot be shown",
                  formatted("{} ({} tries again.)", document.file.error(), shortcut_name("R")));
    }
    return;
  }
  select_wanted_kernel(*contents);
  PageContext context = {contents, workspace_.selection, workspace_.compared(document)};
  if (entry->id == "compare" && context.compared == nullptr && workspace_.baseline != nullptr && !settled()) {
    empty_state("Comparing", "The baseline is being read and compared.");
    return;
  }
  ImGui::PushID(&document);
  ImGui::PushID(&*entry);
  document.pages[entry - pages.begin()]->draw(context);
  ImGui::PopID();
  ImGui::PopID();
  if (context.choose_baseline) ask(Asking::baseline);
}

void App::draw_file_dialog() {
  if (std::optional<ExportRequest> request = std::exchange(surface().export_request, std::nullopt)) {
    if (browser != nullptr) return browser->download(request->file_name, request->content);
    asking_ = Asking::export_path;
    export_content_ = std::move(request->content);
    dialog_.ask_to_save("Export as CSV", "", std::move(request->file_name));
  }
  const std::optional<std::filesystem::path> path = dialog_.draw();
  if (!path) return;
  if (asking_ == Asking::report) workspace_.open(*path);
  if (asking_ == Asking::baseline) workspace_.open_baseline(*path);
  if (asking_ != Asking::export_path) return;
  try {
    OutputFile file(*path, OutputFile::Existing::replace);
    file.write(export_content_);
    file.commit();
    surface().notice = "Saved " + from_path(*path);
  } catch (const Error& error) {
    dialog_.ask_to_save("Export as CSV", "", from_path(path->filename()), error.what());
  }
}

void App::draw_notice() {
  if (std::optional<std::string> notice = std::exchange(surface().notice, std::nullopt)) {
    notice_ = std::move(*notice);
    notice_until_s_ = now_s_ + kNoticeSeconds;
  }
  if (notice_.empty()) return;
  const ImVec2 display = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({display.x / 2, display.y - 28}, ImGuiCond_Always, {0.5F, 1});
  ImGui::PushStyleColor(ImGuiCol_WindowBg, palette().raised);
  ImGui::PushStyleColor(ImGuiCol_Border, palette().accent);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 6);
  ImGui::Begin("notice", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoInputs | ImGuiWindowFlags_AlwaysAutoResize |
                   ImGuiWindowFlags_NoFocusOnAppearing);
  paragraph(notice_, Tone::normal, 700);
  ImGui::End();
  ImGui::PopStyleVar();
  ImGui::PopStyleColor(2);
}

}  // namespace kerf::view
