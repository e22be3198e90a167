#pragma once

namespace kerf {

// Kerf's release, such as "0.1.0". The report format has a version of its own.
const char* version();

}  // namespace kerf
