#include "format/convert/convert.h"

#include <algorithm>

#include "format/convert/chrome/export.h"
#include "format/convert/csv/export.h"
#include "format/convert/open.h"
#include "format/convert/sqlite/export.h"
#include "format/writer.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

const convert::Exporter* const kExporters[] = {
    &convert::kChromeExporter,
    &convert::kSqliteExporter,
    &convert::kCsvExporter,
};

constexpr std::string_view kReportFormat = "kerf";

std::vector<const convert::Exporter*> exporters_of(const Conversion& conversion) {
  std::vector<const convert::Exporter*> all(std::begin(kExporters), std::end(kExporters));
  all.insert(all.end(), conversion.more_exporters.begin(), conversion.more_exporters.end());
  return all;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
  return text;
}

std::string chosen_format(const Conversion& conversion) {
  const std::string extension = extension_of(conversion.output);
  const std::string format = conversion.format.empty() && !extension.empty() ? extension.substr(1) : conversion.format;
  const std::vector<std::string> formats = output_formats(conversion);
  if (std::ranges::count(formats, format) == 0) {
    throw Error(formatted("{}: its extension names no format. End it in one of {}, or pass --format",
                          from_path(conversion.output), joined(formats)));
  }
  return format;
}

std::vector<fs::path> input_files(const Conversion& conversion) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const fs::path& input : conversion.inputs) {
    for (const fs::path& file : fs::is_directory(input, ignored) ? openable_files(input) : std::vector{input}) {
      refuse_to_replace(conversion.output, file);
      files.push_back(file);
    }
  }
  return files;
}

Report read_all(const std::vector<fs::path>& files, ReportBuilder builder) {
  std::string unusable;
  for (const fs::path& file : files) {
    try {
      open_into(file, builder);
    } catch (const Error& error) {
      unusable += (unusable.empty() ? "" : ". ") + std::string(error.what());
    }
  }
  if (!unusable.empty()) throw Error(unusable);
  return builder.finish();
}

}  // namespace

std::vector<std::string> output_formats(const Conversion& conversion) {
  std::vector<std::string> formats = {std::string(kReportFormat)};
  for (const convert::Exporter* exporter : exporters_of(conversion)) formats.emplace_back(exporter->format);
  return formats;
}

Converted convert_files(const Conversion& conversion) {
  const std::string format = chosen_format(conversion);
  const std::vector<fs::path> files = input_files(conversion);
  OutputFile output(conversion.output, conversion.existing);
  Converted converted{.files = files.size()};
  Report report;
  std::vector<std::string> left_out;
  if (format == kReportFormat) {
    ReportWriter writer([&output](std::string_view chunk) { output.write(chunk); });
    report = read_all(files, ReportBuilder([&](const Report& part) {
                        converted.events += part.event_count();
                        writer.write(part);
                      }));
    writer.write_diagnostics(report);
    writer.end(report);
  } else {
    report = read_all(files, ReportBuilder());
    converted.events = report.event_count();
    const std::vector<const convert::Exporter*> exporters = exporters_of(conversion);
    const convert::Exporter& exporter = **std::ranges::find(exporters, format, &convert::Exporter::format);
    const KernelOrigins origins =
        exporter.takes_origins && conversion.find_origins ? conversion.find_origins(report) : KernelOrigins();
    left_out = exporter.write(report, origins, output);
  }
  output.commit();

  for (const Diagnostic& diagnostic : report.diagnostics) {
    std::string message = diagnostic.severity == Severity::note ? "note: " : "warning: ";
    message += describe(diagnostic);
    if (std::ranges::count(converted.messages, message) == 0) converted.messages.push_back(std::move(message));
  }
  if (!left_out.empty())
    converted.messages.push_back(formatted("note: {} has no place for {}", format, joined(left_out)));
  return converted;
}

}  // namespace kerf
