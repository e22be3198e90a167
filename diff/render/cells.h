// The columns that every table of changes shares.
#pragma once

#include <string>
#include <vector>

#include "diff/render/render.h"

namespace kerf {

Tone tone_of(Verdict verdict);
std::string format_ns(int64_t ns);
// "40", or "40 → 20"
std::string format_launches(double base, double next);

// The columns of change_view(), for a table whose rows are of several kinds.
TextTable change_table(const Comparison& comparison, const char* first_title, std::vector<Column> more = {});
std::vector<Cell> change_row(const Comparison& comparison, Cell name, const Change& change,
                             std::vector<Cell> more = {});

// How many of `count` rows to show, and the line that owns up to the rest.
size_t shown_count(size_t count, const RenderOptions& options);
void note_hidden(Document& document, size_t hidden, const char* what);

}  // namespace kerf
