#include "viewer/widgets/file_dialog.h"

#include <imgui.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "support/text/escape.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "viewer/widgets/controls.h"

namespace kerf::view {

namespace fs = std::filesystem;

void FileDialog::ask_to_open(std::string title, const fs::path& folder) { begin(std::move(title), folder, "", false); }

void FileDialog::ask_to_save(std::string title, const fs::path& folder, std::string name, std::string problem) {
  begin(std::move(title), folder, std::move(name), true);
  if (!problem.empty()) problem_ = std::move(problem);
}

void FileDialog::begin(std::string title, const fs::path& folder, std::string name, bool saving) {
  title_ = std::move(title);
  name_ = std::move(name);
  saving_ = saving;
  opening_ = true;
  enter(folder_.empty() ? folder : folder_);
}

void FileDialog::enter(const fs::path& folder) {
  std::error_code error;
  folder_ = fs::absolute(folder.empty() ? "." : folder, error).lexically_normal();
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  entries_.clear();
  selected_.reset();
  table_ = {};
  confirming_ = false;
  for (fs::directory_iterator next(folder_, error); !error && next != fs::directory_iterator(); next.increment(error)) {
    std::error_code unknown;
    Entry entry = {from_path(next->path().filename()), next->is_directory(unknown)};
    if (const uintmax_t bytes = next->file_size(unknown); !unknown) entry.bytes = static_cast<double>(bytes);
    if (!entry.name.starts_with('.')) entries_.push_back(std::move(entry));
  }
  problem_ = error ? "This folder cannot be read: " + error.message() : "";
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return std::tie(b.folder, a.name) < std::tie(a.folder, b.name); });
}

std::optional<fs::path> FileDialog::accept() {
  if (name_.empty()) return std::nullopt;
  const char* home = std::getenv("HOME");
  const bool from_home = home != nullptr && (name_ == "~" || name_.starts_with("~/"));
  const fs::path path = folder_ / to_path(from_home ? home + name_.substr(1) : name_);
  std::error_code error;
  if (fs::is_directory(path, error)) {
    enter(path);
    name_.clear();
    return std::nullopt;
  }
  const bool exists = fs::exists(path, error);
  if (!saving_ && !exists) {
    problem_ = "There is no such file.";
    return std::nullopt;
  }
  if (saving_ && exists && !confirming_) {
    problem_ = "This file exists. Replace it, or choose another name.";
    confirming_ = true;
    return std::nullopt;
  }
  return path;
}

// Returns whether a file was opened with a double click.
bool FileDialog::draw_entries() {
  const TableModel model = {
      {{"Name"}, number_column("Size", 90, "bytes")}, entries_.size(), [&](size_t row, size_t column) {
        const Entry& entry = entries_[row];
        if (column == 1) return entry.folder ? Cell{} : number_cell(entry.bytes, format_bytes);
        return entry.folder ? Cell{entry.name + "/", {}, Tone::accent} : Cell{entry.name};
      }};
  const TableEvent event = draw_table(
      model, table_, {.name = "files", .height = -62, .selectable = true, .toolbar = false, .selected = selected_});
  if (event.opened && entries_[*event.opened].folder) {
    enter(folder_ / to_path(entries_[*event.opened].name));
    if (!saving_) name_.clear();
    return false;
  }
  if (const auto row = event.opened ? event.opened : event.selected) {
    selected_ = row;
    if (!saving_ || !entries_[*row].folder) name_ = entries_[*row].name;
    confirming_ = false;
    problem_.clear();
  }
  return event.opened.has_value();
}

std::optional<fs::path> FileDialog::draw() {
  const bool appearing = std::exchange(opening_, false);
  if (appearing) ImGui::OpenPopup("file dialog");
  if (!begin_dialog("file dialog", title_, {720, 520})) return std::nullopt;
  if (button("↑ Up")) enter(folder_.parent_path());
  ImGui::SameLine();
  ImGui::AlignTextToFramePadding();
  label(elide(printable(from_path(folder_)), 80), Tone::dim);
  bool accepted = draw_entries();
  label(problem_, Tone::warning);

  const std::string_view verb = !saving_ ? "Open" : confirming_ ? "Replace" : "Save";
  ImGui::SetNextItemWidth(-(button_width(verb) + button_width("Cancel") + 16));
  if (appearing) ImGui::SetKeyboardFocusHere();
  // Enter never confirms a replacement, so that pressing it twice cannot cost a file.
  if (ImGui::InputTextWithHint("##name", "File name or path", &name_, ImGuiInputTextFlags_EnterReturnsTrue)) {
    accepted = !confirming_;
    ImGui::SetKeyboardFocusHere(-1);
  } else if (ImGui::IsItemEdited()) {
    confirming_ = false;
    problem_.clear();
  }
  ImGui::SameLine();
  const bool cancelled = button("Cancel");
  ImGui::SameLine();
  accepted |= button(verb, Emphasis::primary);
  const std::optional<fs::path> chosen = accepted ? accept() : std::nullopt;
  end_dialog(cancelled || chosen);
  return chosen;
}

}  // namespace kerf::view
