#pragma once

#include <optional>
#include <string>

#include "viewer/app/app.h"

namespace kerf::view {

// The command line. What is empty was not given.
struct RunOptions {
  StartOptions start;
  std::string screenshot;
  std::string size;
  std::optional<double> scale;
  std::optional<std::string> html;
  bool force = false;
};

// Shows the window until it is closed, or writes the page or the screenshot, which ignore the saved settings. Throws
// Error.
void run(const RunOptions& options);

}  // namespace kerf::view
