// Which frame of a stack is "the user's line": the innermost outside installed packages and the standard library. Where
// a stack has none, as in a server that is run from its package, it is the innermost outside the frameworks themselves.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/model/report.h"

namespace kerf {

// From the least to the most likely to be what the user would change.
enum class CodeOwner { none, framework, package, user, chosen };

// PyTorch's traces cut the folders of sys.path off the front, so a relative path is judged by its first name.
CodeOwner owner_of(std::string_view file);

// For each frame, the user's frame on the way to it; none if no frame there has a file. Files that match `chosen`
// (--code) come before all others.
std::vector<FrameId> find_user_frames(const Report& report, const std::string& chosen);

}  // namespace kerf
