// The one way that offline tools open a file, whichever tool wrote it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "format/reader.h"

namespace kerf {

// Recognises the file by its content and adds what it holds to `builder`. Throws Error when it is unusable.
void open_into(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress = {});

// The whole file in memory.
Report open_report(const std::filesystem::path& path, const Progress& progress = {});

// Whether a folder's entry is named like a file that open_into() reads, and is no folder, pipe or device. A dangling
// link counts, so that opening it says what is wrong.
bool stands_for_input(const std::filesystem::directory_entry& entry);

// Those entries of `folder`, but not below it, in order of name. Throws Error when there are none.
std::vector<std::filesystem::path> openable_files(const std::filesystem::path& folder);

// Such as ".json"; in lower case.
std::string extension_of(const std::filesystem::path& path);

}  // namespace kerf
