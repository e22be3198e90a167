// The whole viewer but its window: it draws into whichever ImGui frame is open.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "viewer/app/start_options.h"
#include "viewer/app/workspace.h"
#include "viewer/widgets/file_dialog.h"

namespace kerf::view {

// Needs a Surface, which must outlive it.
class App {
 public:
  App(const StartOptions& options, Settings settings);

  // Call it before each frame, and after idle_wait_s(). Returns whether there is something new to show.
  bool poll(double now_s);
  // Between ImGui::NewFrame() and ImGui::Render().
  void draw();

  // How long the window may sleep when there is no input: 0 during an animation, none for ever.
  std::optional<double> idle_wait_s() const;
  // Whether all that was asked for is on the screen.
  bool settled() const;
  // What kept the files or the kernel that were asked for from being shown; empty if nothing did.
  std::string problem() const;

  Workspace& workspace() { return workspace_; }
  const Workspace& workspace() const { return workspace_; }
  std::string title() const;
  bool quitting() const { return quitting_; }

 private:
  enum class Asking { report, baseline, export_path };

  void ask(Asking what);
  void take_shortcuts();
  void draw_report_bar();
  void draw_open_menu();
  void draw_view_menu();
  void draw_page_bar();
  void draw_baseline_choice();
  void draw_banners(const Document& document);
  void draw_document(Document& document);
  void draw_welcome();
  void draw_file_dialog();
  void draw_notice();
  void select_wanted_kernel(const Contents& contents);

  Workspace workspace_;
  bool page_chosen_;
  std::string wanted_kernel_;
  std::string kernel_problem_;
  FileDialog dialog_;
  Asking asking_ = Asking::report;
  std::string export_content_;
  std::string notice_;
  double notice_until_s_ = 0;
  double now_s_ = 0;
  bool help_wanted_ = false;
  bool quitting_ = false;
};

// The overlay of shortcuts. Call it in every frame; `open` shows it.
void draw_help(bool open);

}  // namespace kerf::view
