// A kernel's source and SASS side by side, with what each line and instruction cost.
#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/source/listing.h"

namespace kerf::view {
namespace {

class SourcePage : public Page {
 public:
  void draw(PageContext& context) override {
    if (explain_no_kernels(context)) return;
    const KernelId id = picker_.draw(context, std::min(ImGui::GetContentRegionAvail().x * 0.4F, 700.0F));
    const KernelDetails& details = context.analysis().details[id.index];
    const std::string& kernel = context.analysis().summary.kernels.rows[id].name;
    const std::optional<SourceLocation> wanted = std::exchange(context.selection.show_line, std::nullopt);
    if (!details.source || details.source->instructions.empty()) {
      empty_state("No source-level data",
                  details.source_note.empty() ? "Costs by line and by instruction need a capture with the full set, of "
                                                "a program built with nvcc -lineinfo:"
                                              : details.source_note,
                  capture_command(context.report(), "--set full"));
      return;
    }
    if (view_ != details.source) show(details.source);
    if (wanted) go_to(*wanted);

    const KernelChange* change = context.compared != nullptr ? context.compared->kernel(kernel) : nullptr;
    draw_toolbar(details.source_note, change);
    if (std::exchange(context_version_, context.version()) != context.version()) ++version_;

    const ImVec2 room = ImGui::GetContentRegionAvail();
    bottom_height_ = std::clamp(bottom_height_, 46.0F, std::max(room.y - 160, 46.0F));
    ImGui::BeginChild("listings", {0, room.y - bottom_height_ - kGap});
    if (!view_->lines.empty()) {
      draw_source(change, std::round(room.x * source_share_));
      source_share_ = std::clamp(source_share_ + splitter("columns", true) / room.x, 0.25F, 0.8F);
    }
    draw_sass();
    ImGui::EndChild();
    bottom_height_ -= splitter("rows", false);
    draw_hottest(std::round(room.x * 0.32F));
    ImGui::SameLine(0, kGap);
    draw_selection(context, kernel, change);
  }

 private:
  const std::vector<uint32_t>& hottest() const {
    return view_->hottest_lines.empty() ? view_->hottest_instructions : view_->hottest_lines;
  }

  std::optional<uint32_t> selected_line() const { return row_ ? listing_.rows[*row_].line : std::nullopt; }

  // Where the selection stands among the hottest.
  std::optional<size_t> rank() const {
    const std::optional<size_t> selected =
        view_->hottest_lines.empty() ? instruction_ : std::optional<size_t>(selected_line());
    const auto found = selected ? std::ranges::find(hottest(), *selected) : hottest().end();
    return found == hottest().end() ? std::nullopt : std::optional<size_t>(found - hottest().begin());
  }

  void show(std::shared_ptr<const SourceView> view) {
    view_ = std::move(view);
    instruction_.reset();
    show_file(0);
    sass_ = hot_ = {};
    select_hottest(0);
  }

  void show_file(uint32_t file) {
    listing_ = list_file(*view_, file);
    row_.reset();
    source_ = {};
    ++version_;
  }

  void go_to(const SourceLocation& place) {
    const auto found = std::ranges::find_if(view_->lines, [&](const SourceView::Line& line) {
      return line.number == place.line && view_->files[line.file].path == place.file;
    });
    if (found != view_->lines.end()) select_line(static_cast<uint32_t>(found - view_->lines.begin()));
  }

  void select_hottest(size_t place) {
    if (place >= hottest().size()) return;
    view_->hottest_lines.empty() ? select_instruction(hottest()[place]) : select_line(hottest()[place]);
  }

  void reveal_line(uint32_t index) {
    const SourceView::Line& line = view_->lines[index];
    if (line.file != listing_.file) show_file(line.file);
    row_ = listing_.row_of(line.number);
  }

  // Its guiltiest instruction comes into view beside it.
  void select_line(uint32_t index) {
    reveal_line(index);
    of_instruction_ = false;
    if (!view_->lines[index].instructions.empty()) instruction_ = guiltiest_instruction(*view_, view_->lines[index]);
  }

  void select_instruction(size_t index) {
    instruction_ = index;
    of_instruction_ = true;
    row_.reset();
    if (const std::optional<uint32_t> line = view_->instructions[index].line) reveal_line(*line);
  }

  void draw_toolbar(const std::string& note, const KernelChange* change) {
    const std::optional<size_t> place = rank();
    const bool key = keys_are_free() && ImGui::IsKeyPressed(ImGuiKey_H);
    ImGui::SameLine();
    if (button("Hottest line", Emphasis::normal, "Go to the line that costs most")) select_hottest(0);
    ImGui::SameLine(0, 4);
    if (button("←", Emphasis::normal, "The next hotter (Shift+H)") || (key && ImGui::GetIO().KeyShift)) {
      select_hottest(std::max<size_t>(place.value_or(1), 1) - 1);
    }
    ImGui::SameLine(0, 2);
    if (button("→", Emphasis::normal, "The next cooler (H)") || (key && !ImGui::GetIO().KeyShift))
      select_hottest(place ? *place + 1 : 0);
    ImGui::SameLine();
    if (note.empty() && change != nullptr && change->per_launch) {
      const Change& mean = *change->per_launch;
      return label(formatted("Per launch: {} in the baseline, {} now ({})", format_duration(mean.base_ns),
                             format_duration(mean.new_ns), change_cell(&mean).text),
                   tone_of(mean.verdict));
    }
    if (note.empty()) return label("Click a line for its instructions, or an instruction for its line", Tone::dim);
    label("⚠ " + note, Tone::warning);
  }

  void draw_source(const KernelChange* change, float width) {
    const bool several = view_->files.size() > 1;
    const std::string& path = view_->files[listing_.file].path;
    const Card card("source", several ? "Source" : file_name_of(path), {width, -FLT_MIN});
    if (!several) tooltip(path);
    if (several && begin_title_choice("##file", file_name_of(path), std::clamp(width - 430, 100.0F, 260.0F))) {
      for (uint32_t file = 0; file < view_->files.size(); ++file) {
        if (menu_item(view_->files[file].path, {}, file == listing_.file)) show_file(file);
      }
      ImGui::EndCombo();
    }
    const TableEvent event = draw_table(source_table(*view_, listing_, change), source_,
                                        {.name = "source",
                                         .height = -FLT_MIN,
                                         .searchable = true,
                                         .selectable = true,
                                         .sortable = false,
                                         .keyboard = !of_instruction_,
                                         .dense = true,
                                         .reveals_code = true,
                                         .selected = row_,
                                         .version = version_});
    if (!event.selected) return;
    row_ = event.selected;
    instruction_.reset();
    of_instruction_ = false;
    if (const std::optional<uint32_t> line = selected_line()) select_line(*line);
  }

  void draw_sass() {
    const Card card("sass", "SASS", {0, -FLT_MIN});
    const auto linked = [this, line = selected_line()](size_t row) {
      return line && view_->instructions[row].line == line;
    };
    const TableEvent event = draw_table(sass_table(*view_), sass_,
                                        {.name = "sass",
                                         .height = -FLT_MIN,
                                         .searchable = true,
                                         .selectable = true,
                                         .sortable = false,
                                         .keyboard = of_instruction_,
                                         .dense = true,
                                         .selected = instruction_,
                                         .linked = linked,
                                         .version = version_});
    if (event.selected) select_instruction(*event.selected);
  }

  void draw_hottest(float width) {
    const Card card("hottest", "", {width, -FLT_MIN});
    const TableEvent event = draw_table(hottest_table(*view_), hot_,
                                        {.name = "hottest",
                                         .height = -FLT_MIN,
                                         .selectable = true,
                                         .sortable = false,
                                         .toolbar = false,
                                         .dense = true,
                                         .selected = rank(),
                                         .version = version_});
    if (event.selected) select_hottest(*event.selected);
  }

  void draw_selection(const PageContext& context, const std::string& kernel, const KernelChange* change) const {
    const std::optional<uint32_t> line = selected_line();
    const bool instruction = of_instruction_ && instruction_;
    const SourceCosts& costs = instruction ? view_->instructions[*instruction_].costs
                               : line      ? view_->lines[*line].costs
                                           : view_->total;
    const Card card("selection",
                    instruction ? formatted("Instruction {:04x}", view_->instructions[*instruction_].offset)
                    : line      ? formatted("Line {}", view_->lines[*line].number)
                                : "Whole kernel",
                    {0, -FLT_MIN},
                    (instruction || line) && costs.blamed_fraction
                        ? format_percent(*costs.blamed_fraction) + " of the kernel's time"
                        : "");
    if (line) {
      const uint32_t number = view_->lines[*line].number;
      const std::string& path = view_->files[listing_.file].path;
      if (const std::string_view text = view_->text(view_->lines[*line]); !text.empty()) {
        const FontScope font(kTextSize, true);
        paragraph(expand_tabs(trimmed(text)));
      }
      for (const Finding& finding : context.analysis().findings) {
        if (finding.kernel != kernel || !finding.source || finding.source->line != number ||
            finding.source->file != path)
          continue;
        badge(finding.rule, Tone::warning);
        tooltip(finding.message);
        ImGui::SameLine();
        paragraph(finding.remedy.empty() ? finding.message : finding.remedy);
      }
      if (const LineChange* edit = find_line_change(change, path, number);
          edit != nullptr && edit->edited && edit->base_line) {
        const FontScope font(kTextSize, true);
        paragraph("was " + expand_tabs(trimmed(edit->base_line->text)), Tone::baseline);
      }
    }
    draw_costs(costs);
  }

  KernelPicker picker_;
  std::shared_ptr<const SourceView> view_;
  Listing listing_;
  std::optional<size_t> row_;  // in listing_
  std::optional<size_t> instruction_;
  bool of_instruction_ = false;  // whether the instruction was chosen, or only follows the line
  TableState source_, sass_, hot_;
  uint64_t version_ = 0;
  uint64_t context_version_ = 0;
  float source_share_ = 0.53F;
  float bottom_height_ = 214;
};

}  // namespace

std::unique_ptr<Page> make_source_page() { return std::make_unique<SourcePage>(); }

}  // namespace kerf::view
