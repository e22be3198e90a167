#include "viewer/widgets/table.h"

#include <algorithm>
#include <cmath>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/widgets/controls.h"

namespace kerf::view {
namespace {

float row_height() { return ImGui::GetFontSize() + 2 * ImGui::GetStyle().CellPadding.y; }
Align alignment(const Column& column) { return column.kind == Column::Kind::number ? Align::right : Align::left; }

class TableFrame {
 public:
  TableFrame(const TableModel& table, TableState& state, const TableOptions& options)
      : table_(table), state_(state), options_(options) {}

  TableEvent draw() {
    ImGui::PushID(options_.name);
    if (state_.version != options_.version) rearrange();
    if (options_.toolbar) draw_toolbar();
    if (options_.keyboard && keys_are_free()) take_keys();
    ImGuiTableFlags flags = ImGuiTableFlags_Resizable | ImGuiTableFlags_PadOuterX | ImGuiTableFlags_NoBordersInBody;
    if (options_.sortable) flags |= ImGuiTableFlags_RowBg | ImGuiTableFlags_Sortable | ImGuiTableFlags_SortTristate;
    if (options_.height != 0) flags |= ImGuiTableFlags_ScrollY;
    // Tables with other columns are other tables, with widths and an order of their own.
    ImGui::PushID(static_cast<int>(table_.columns.size()));
    const float room = ImGui::GetContentRegionAvail().x;
    ImGui::PushStyleVarY(ImGuiStyleVar_CellPadding, options_.dense ? 2 : ImGui::GetStyle().CellPadding.y);
    if (ImGui::BeginTable("rows", static_cast<int>(table_.columns.size()), flags, {0, options_.height})) {
      draw_header(room);
      draw_rows();
      ImGui::EndTable();
    }
    ImGui::PopStyleVar();
    ImGui::PopID();
    draw_menu();
    ImGui::PopID();
    return event_;
  }

 private:
  void rearrange() {
    state_.rows = arrange(table_, state_.order, state_.query);
    state_.version = options_.version;
  }

  void copy(const std::vector<uint32_t>& rows) const {
    copy_to_clipboard(to_tab_separated(table_, rows), rows.size() == 1 ? "1 row" : format_count(rows.size()) + " rows");
  }

  void export_csv() const {
    surface().export_request = {formatted("{}.csv", options_.name), to_csv(table_, state_.rows)};
  }

  void draw_toolbar() {
    ImGui::SameLine();
    const float buttons = button_width("Copy") + button_width("CSV");
    const float search_width = std::clamp(ImGui::GetContentRegionAvail().x - buttons - 8, 40.0F, 200.0F);
    ImGui::PushStyleVarY(ImGuiStyleVar_FramePadding, 3);
    align_right((options_.searchable ? search_width + 8 : 0) + buttons);
    if (options_.searchable) {
      if (search_box("##search", "Search", state_.query, search_width, options_.keyboard)) rearrange();
      ImGui::SameLine();
    }
    if (button("Copy", Emphasis::quiet, "Copy these rows, for a spreadsheet")) copy(state_.rows);
    ImGui::SameLine(0, 0);
    if (button("CSV", Emphasis::quiet, "Save these rows as a CSV file")) export_csv();
    ImGui::PopStyleVar();
  }

  std::optional<size_t> place_of(std::optional<size_t> row) const {
    const auto found = row ? std::find(state_.rows.begin(), state_.rows.end(), *row) : state_.rows.end();
    if (found == state_.rows.end()) return std::nullopt;
    return found - state_.rows.begin();
  }

  void take_keys() {
    if (state_.rows.empty()) return;
    if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_C)) copy(state_.rows);
    if (ImGui::IsKeyPressed(ImGuiKey_Enter, false)) event_.opened = options_.selected;
    const bool down = ImGui::IsKeyPressed(ImGuiKey_DownArrow);
    if (!down && !ImGui::IsKeyPressed(ImGuiKey_UpArrow)) return;
    size_t place = 0;
    if (const auto current = place_of(options_.selected)) {
      place = down ? std::min(*current + 1, state_.rows.size() - 1) : std::max<size_t>(*current, 1) - 1;
    }
    event_.selected = state_.rows[place];
  }

  // How many of the columns, from the left, keep their place although they are spare.
  size_t columns_with_room(float room) const {
    constexpr float kLeastNameWidth = 170;
    constexpr float kPadding = 13;
    for (const Column& column : table_.columns) room -= (column.width > 0 ? column.width : kLeastNameWidth) + kPadding;
    size_t count = table_.columns.size();
    for (; count > 0 && room < 0; --count) {
      if (table_.columns[count - 1].spare) room += table_.columns[count - 1].width + kPadding;
    }
    return count;
  }

  void draw_header(float room) {
    const Column* first_without_room = table_.columns.data() + columns_with_room(room);
    for (const Column& column : table_.columns) {
      ImGuiTableColumnFlags flags =
          column.width > 0 ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch;
      if (column.kind == Column::Kind::number) flags |= ImGuiTableColumnFlags_PreferSortDescending;
      if (column.spare && &column >= first_without_room) flags |= ImGuiTableColumnFlags_Disabled;
      ImGui::TableSetupColumn("", flags, column.width > 0 ? column.width : 1);
    }
    ImGui::TableSetupScrollFreeze(0, 1);
    std::optional<SortOrder> order;
    if (const ImGuiTableSortSpecs* specs = ImGui::TableGetSortSpecs(); specs != nullptr && specs->SpecsCount > 0) {
      order = {static_cast<size_t>(specs->Specs->ColumnIndex),
               specs->Specs->SortDirection == ImGuiSortDirection_Descending};
    }
    if (order != state_.order) {
      state_.order = order;
      rearrange();
    }
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers, row_height());
    const FontScope font(kSmallSize);
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      const Column& column = table_.columns[i];
      if (!ImGui::TableNextColumn()) continue;
      const ImVec2 at = ImGui::GetCursorScreenPos() + ImVec2(0, 1);
      const bool sorted = order && order->column == i;
      const float width = ImGui::GetContentRegionAvail().x - (sorted ? 13.0F : 0);  // leaves room for the arrow
      ImGui::PushID(static_cast<int>(i));
      ImGui::TableHeader("##header");
      ImGui::PopID();
      const bool whole = draw_text(at, width, column.title, sorted ? palette().text : palette().dim, alignment(column));
      tooltip(whole || !column.help.empty() ? column.help : column.title);
    }
  }

  // Brings a row that was selected elsewhere into view, once.
  void scroll_to_selection() {
    if (options_.height == 0) return;
    // A table that has just appeared, or got other columns, cannot scroll before its next frame.
    if (ImGui::IsWindowAppearing()) return state_.scrolled_to.reset();
    if (state_.scrolled_to == options_.selected) return;
    state_.scrolled_to = options_.selected;
    const auto place = place_of(options_.selected);
    if (!place) return;
    const float top = static_cast<float>(*place) * row_height();
    const float room = ImGui::GetWindowHeight() - 2 * row_height();
    const float context = std::clamp(room / 4, 0.0F, options_.dense ? 3 * row_height() : 0);
    const float nearest = std::max(std::min(std::max(ImGui::GetScrollY(), top - room + context), top - context), 0.0F);
    const bool far = std::abs(nearest - ImGui::GetScrollY()) > 1.5F * row_height();
    ImGui::SetScrollY(far ? std::max(top - room / 2, 0.0F) : nearest);
  }

  void draw_rows() {
    scroll_to_selection();
    if (const ImGuiIO& io = ImGui::GetIO(); ImGui::IsWindowHovered()) {
      const float sideways = io.KeyShift && io.MouseWheelH == 0 ? io.MouseWheel : io.MouseWheelH;
      state_.code_scroll = std::clamp(state_.code_scroll - 42 * sideways, 0.0F, 2000.0F);
    }
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(state_.rows.size()), row_height());
    while (clipper.Step()) {
      for (int place = clipper.DisplayStart; place < clipper.DisplayEnd; ++place) draw_row(state_.rows[place]);
    }
    if (state_.rows.empty()) {
      ImGui::TableNextColumn();
      label(state_.query.empty() ? "None" : "Nothing matches the search", Tone::dim);
    }
  }

  // The selected line alone moves left until its end shows: what a statement reads is on its right.
  float code_scroll(size_t row, std::string_view code, float width) const {
    if (!options_.reveals_code || options_.selected != row || state_.code_scroll > 0) return state_.code_scroll;
    const FontScope font(ImGui::GetFontSize(), true);
    return std::max(text_width(code.substr(0, code.find("  //"))) + 12 - width, 0.0F);
  }

  void draw_row(size_t row) {
    ImGui::TableNextRow(0, row_height());
    ImGui::PushID(static_cast<int>(row));
    if (options_.linked && options_.linked(row)) {
      ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg1, with_alpha(palette().accent, 0.07F));
    }
    bool hovered = false;
    for (size_t column = 0; column < table_.columns.size(); ++column) {
      if (!ImGui::TableNextColumn() && column > 0) continue;
      const ImVec2 at = ImGui::GetCursorScreenPos();
      const float width = ImGui::GetContentRegionAvail().x;
      if (column == 0) hovered = row_button(row);
      const Cell cell = table_.cell(row, column);
      if (cell.bar > 0) {
        ImGui::GetWindowDrawList()->AddRectFilled(
            at - ImVec2(0, 1), at + ImVec2(std::max(width * std::min(cell.bar, 1.0F), 1.0F), ImGui::GetFontSize() + 1),
            cell.hot ? with_alpha(palette().series[4], 0.25F + 0.35F * cell.bar) : with_alpha(palette().accent, 0.28F),
            2);
      }
      const Column& kind = table_.columns[column];
      const bool whole =
          kind.kind == Column::Kind::code
              ? draw_code(at, width, cell.text, cell.tone == Tone::dim, code_scroll(row, cell.text, width))
              : draw_text(at, width, cell.text, palette().of(cell.tone), alignment(kind));
      if (!hovered || ImGui::TableGetHoveredColumn() != static_cast<int>(column)) continue;
      if (!whole) tooltip(cell.text);
      if (ImGui::IsMouseReleased(ImGuiMouseButton_Right)) menu_cell_ = row * table_.columns.size() + column;
    }
    ImGui::PopID();
  }

  // Returns whether the mouse is on it.
  bool row_button(size_t row) {
    ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 2 * ImGui::GetStyle().CellPadding.y);
    ImGui::PushStyleColor(ImGuiCol_HeaderHovered,
                          ImGui::GetColorU32(options_.selected == row ? ImGuiCol_Header : ImGuiCol_HeaderHovered));
    const bool clicked =
        ImGui::Selectable("##row", options_.selected == row,
                          ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_NoAutoClosePopups);
    ImGui::PopStyleColor();
    ImGui::PopStyleVar();
    const bool hovered = ImGui::IsItemHovered();
    if (clicked && options_.selectable) state_.scrolled_to = event_.selected = row;
    if (hovered && options_.selectable && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) event_.opened = row;
    return hovered;
  }

  void draw_menu() {
    // Kept by ImGui, since a short table has no state of its own.
    int& kept = *ImGui::GetStateStorage()->GetIntRef(ImGui::GetID("menu cell"));
    const size_t columns = table_.columns.size();
    if (menu_cell_) {
      kept = static_cast<int>(*menu_cell_);
      ImGui::OpenPopup("menu");
    }
    const auto cell = static_cast<size_t>(kept);
    if (!ImGui::BeginPopup("menu")) return;
    if (cell / columns < table_.rows) {
      if (menu_item("Copy cell")) copy_to_clipboard(table_.cell(cell / columns, cell % columns).text, "the cell");
      if (menu_item("Copy row")) copy({static_cast<uint32_t>(cell / columns)});
    }
    if (menu_item("Copy table")) copy(state_.rows);
    if (menu_item("Export as CSV…")) export_csv();
    ImGui::EndPopup();
  }

  const TableModel& table_;
  TableState& state_;
  const TableOptions& options_;
  TableEvent event_;
  std::optional<size_t> menu_cell_;  // right-clicked in this frame, counting along the rows
};

}  // namespace

TableEvent draw_table(const TableModel& table, TableState& state, const TableOptions& options) {
  return TableFrame(table, state, options).draw();
}

void table_tabs(std::span<const NamedTable> tables, size_t& current) {
  if (tables[current].table.rows == 0) current = 0;
  for (size_t i = 0; i < tables.size(); ++i) {
    if (i > 0 && tables[i].table.rows == 0) continue;
    if (i > 0) ImGui::SameLine(0, 0);
    if (tab(tables[i].title, current == i, 24)) current = i;
  }
}

TableEvent draw_table(const TableModel& table, const TableOptions& options) {
  TableState state;
  state.scrolled_to = options.selected;
  return draw_table(table, state, options);
}

}  // namespace kerf::view
