#include "support/text/formatted.h"

#include <fmt/format.h>

namespace kerf {

std::string vformatted(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace kerf
