// Temporary files that must not outlive the process, even if a signal ends it.
#pragma once

#include <filesystem>

namespace kerf {

// Lists a file until it is forgotten. Past a few at a time, it is not listed.
void list_partial_file(const std::filesystem::path& path);
void forget_partial_file(const std::filesystem::path& path);

// From now on, Ctrl-C, SIGTERM and SIGHUP remove the listed files and then end the process as they would have. A signal
// that is ignored stays so. It is for a tool's main(), since a library must leave signals alone.
void remove_partial_files_on_signals();

}  // namespace kerf
