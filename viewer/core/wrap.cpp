#include "viewer/core/wrap.h"

namespace kerf::view {

std::string wrap(std::string_view text, const std::function<size_t(std::string_view)>& fitting) {
  std::string lines;
  for (size_t length = fitting(text); length > 0 && length < text.size(); length = fitting(text)) {
    const size_t space = text.rfind(' ', length);
    const bool at_space = space != std::string_view::npos && space > 0;
    lines.append(text.substr(0, at_space ? space : length)).push_back('\n');
    text.remove_prefix(at_space ? space + 1 : length);
  }
  return lines.append(text);
}

}  // namespace kerf::view
