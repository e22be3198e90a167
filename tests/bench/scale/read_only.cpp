// Reads a report and does nothing with it, for timing the reader alone.
#include "format/reader.h"
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/text/utf8.h"

int main(int argc, char** argv) {
  return kerf::run_tool("kerf-read-only", [&] {
    std::vector<std::string> files;
    bool load = false;
    kerf::CommandLine line("kerf-read-only", "Prints how many events the reports hold.", "  kerf-read-only run.kerf");
    line.positionals("FILE", files, "The reports");
    line.flag("--load", load, "Keep and sort the events, rather than stream them");
    if (!line.parse(argc, argv)) return kerf::kExitSuccess;
    size_t events = 0;
    const auto count = [&](const kerf::Report& batch) { events += batch.event_count(); };
    kerf::ReportBuilder builder = load ? kerf::ReportBuilder() : kerf::ReportBuilder(count);
    for (const std::string& file : files) kerf::read_into(kerf::to_path(file), builder);
    count(builder.finish());
    kerf::write_stdout(std::to_string(events) + "\n");
    return kerf::kExitSuccess;
  });
}
