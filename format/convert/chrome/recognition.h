// Tells PyTorch's Chrome traces from the JSON of other tools, several of which use the same category names.
#pragma once

#include <span>
#include <string_view>

#include "format/convert/chrome/parser.h"

namespace kerf::convert {

// Whether a file starts as JSON that is worth reading on.
bool starts_as_json(std::string_view head);

// Throws Unsupported if the start of the file shows that another tool wrote it.
void refuse_other_tools(std::string_view head);

// Whether this is a positive sign of PyTorch or Kineto. A trace is accepted only if it has one.
bool is_pytorch_member(std::string_view key);
bool is_pytorch_event(const TraceEvent& event, std::span<const TraceArg> args);

}  // namespace kerf::convert
