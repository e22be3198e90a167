// Reads .kerf files. Recovery is the normal path: what is cut or damaged becomes a diagnostic, and the rest is read.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "format/model/builder.h"
#include "support/input_file.h"

namespace kerf {

// Told the share of the input read so far, from 0 to 1. Returning false stops the reading with Cancelled.
using Progress = std::function<bool(double)>;

// These throw Error for a file that is missing, empty, foreign or too new, or that has no usable chunk.
// A builder with a drain streams the file in bounded memory; several files read into one builder merge.
void read_into(const std::filesystem::path& path, ReportBuilder& builder, const Progress& progress = {});
Report read_report(const std::filesystem::path& path, const Progress& progress = {});

// For input that is open already, or in memory. These two leave the file's name out of their errors.
void read_into(InputFile& file, ReportBuilder& builder, const Progress& progress = {});
Report parse_report(std::string_view bytes);

}  // namespace kerf
