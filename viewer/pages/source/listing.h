// The parts of the source page.
#pragma once

#include "viewer/pages/shared/parts.h"

namespace kerf::view {

// One file's rows: all of its lines, or without its text those that have instructions.
struct Listing {
  struct Row {
    uint32_t number = 0;
    std::optional<uint32_t> line;  // in SourceView::lines
  };
  uint32_t file = 0;
  std::vector<Row> rows;

  std::optional<size_t> row_of(uint32_t number) const;
};

Listing list_file(const SourceView& view, uint32_t file);

// `change` is the kernel's, where there is a baseline.
TableModel source_table(const SourceView& view, const Listing& listing, const KernelChange* change);
TableModel sass_table(const SourceView& view);
// Of a line that has instructions: the one with the worst conflicts or excess sectors, or else the hottest.
uint32_t guiltiest_instruction(const SourceView& view, const SourceView::Line& line);

// The hottest lines, or without line information the hottest instructions.
TableModel hottest_table(const SourceView& view);

// What a line or an instruction cost: its stall reasons, and beside them its counts.
void draw_costs(const SourceCosts& costs);

// Null for a line that the diff has nothing to say about.
const LineChange* find_line_change(const KernelChange* change, std::string_view file, uint32_t number);

}  // namespace kerf::view
