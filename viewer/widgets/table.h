// The one table widget: every table can be sorted, copied and exported.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <span>

#include "viewer/core/table_model.h"

namespace kerf::view {

// What a table keeps between frames.
struct TableState {
  std::string query;
  std::optional<SortOrder> order;
  std::vector<uint32_t> rows;       // as arranged
  std::optional<uint64_t> version;  // of the data that they were arranged from
  std::optional<size_t> scrolled_to;
  float code_scroll = 0;  // how far its code has been moved to the left
};

struct TableOptions {
  const char* name = "table";  // its identity, and the name of its export
  float height = 0;            // 0 shows every row; a negative one takes the room left
  bool searchable = false;
  bool selectable = false;
  bool sortable = true;
  bool keyboard = false;      // whether it takes the arrow keys and the find shortcut
  bool toolbar = true;        // continues the current line; without it, the right-click menu still copies and exports
  bool dense = false;         // rows as close as those of a listing
  bool reveals_code = false;  // moves the selected row's code until its end shows
  std::optional<size_t> selected;
  std::function<bool(size_t row)> linked;  // rows to tint, as belonging to what is selected elsewhere
  uint64_t version = 0;                    // must change when the cells do
};

struct TableEvent {
  std::optional<size_t> selected;  // by a click or an arrow key
  std::optional<size_t> opened;    // by a double click or Enter
};

TableEvent draw_table(const TableModel& table, TableState& state, const TableOptions& options);

struct NamedTable {
  std::string title;
  const char* name;  // for TableOptions
  TableModel table;
};

// A tab for the first table, and for each other one that has rows.
void table_tabs(std::span<const NamedTable> tables, size_t& current);

// For a short table without a search box, which is cheap enough to arrange in every frame.
TableEvent draw_table(const TableModel& table, const TableOptions& options);

}  // namespace kerf::view
