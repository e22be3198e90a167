// A kernel's source-level data as tables. A column that is empty or zero throughout the kernel is left out.
#pragma once

#include <cstddef>

#include "analyze/kernel/source_view.h"
#include "support/document/document.h"

namespace kerf {

TextTable hottest_lines_table(const SourceView& source, size_t most_rows);
TextTable hottest_instructions_table(const SourceView& source, size_t most_rows);

// The lines of one file that have instructions, in order, with a little of the text around them.
TextTable annotated_source_table(const SourceView& source, uint32_t file);

}  // namespace kerf
