// What kind of event a trace's category stands for.
#pragma once

#include <string_view>

#include "format/convert/chrome/parser.h"

namespace kerf::convert {

enum class Category { other, kernel, copy, memset, call, sync, operation, annotation, window, overhead, unrecorded };

Category category_of(const TraceEvent& event);
// Some versions file copies and memsets as kernels, above all on ROCm.
Category category_of_kernel(std::string_view name);

}  // namespace kerf::convert
