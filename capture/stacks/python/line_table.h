// CPython's tables from instructions to lines. PyCode_Addr2Line needs a live code object, and these work on a copy.
#pragma once

#include <cstdint>
#include <string_view>

namespace kerf::capture {

// The line of the instruction at `offset` bytes, in Python 3.`minor`. 0 where it has none, or the table is not valid.
uint32_t line_at(int minor, std::string_view table, int64_t first_line, int64_t offset);

}  // namespace kerf::capture
