// --html: the viewer as it was built for browsers, with the reports inside.
#pragma once

#include <filesystem>

#include "viewer/app/start_options.h"

namespace kerf::view {

// Throws Error.
void write_html(const StartOptions& options, const std::filesystem::path& output, bool force);

}  // namespace kerf::view
