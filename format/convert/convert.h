// What kerf-convert does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "format/convert/export/exporter.h"
#include "format/model/report.h"
#include "support/output_file.h"

namespace kerf {

struct Conversion {
  std::vector<std::filesystem::path> inputs;  // files, or folders of them; all are merged
  std::filesystem::path output;
  std::string format;  // one of output_formats(); when empty, the output's extension decides
  OutputFile::Existing existing = OutputFile::Existing::refuse;
  // These two need the analysis, which this library cannot call by name.
  KernelOrigins (*find_origins)(Report&) = nullptr;
  std::vector<const convert::Exporter*> more_exporters;
};

struct Converted {
  size_t files = 0;
  uint64_t events = 0;
  std::vector<std::string> messages;  // on what the inputs lack, and on what the output has no place for
};

// "kerf", "json" and so on.
std::vector<std::string> output_formats(const Conversion& conversion = {});

// A report is written as it is read, in bounded memory. The other formats hold the events, at 20 bytes each.
Converted convert_files(const Conversion& conversion);

}  // namespace kerf
