#include "analyze/export/origins.h"
#include "analyze/export/stacks.h"
#include "format/convert/convert.h"
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/error.h"
#include "support/partial_files.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr const char* kTool = "kerf-convert";

int run(int argc, char** argv) {
  CommandLine line(kTool,
                   "Turns other tools' profiles into Kerf reports, merges several into one, and exports them.\n"
                   "It reads reports, torch.profiler traces, Nsight Systems SQLite exports, and Nsight Compute and "
                   "nvprof CSV exports.",
                   "  kerf-convert trace.json.gz -o trace.kerf   A torch.profiler trace as a report\n"
                   "  kerf-convert ranks/ -o job.kerf            All ranks of a job on one timeline\n"
                   "  kerf-convert run.kerf -o run.json          For Perfetto\n"
                   "  kerf-convert run.kerf -o run.sqlite        For SQL, pandas and DuckDB\n"
                   "  kerf-convert run.kerf -o run.csv           One row per event\n"
                   "  kerf-convert trace.json -o trace.pprof     Time by stack, for pprof; or .folded");
  std::vector<std::string> inputs;
  std::string output;
  bool force = false;
  bool quiet = false;
  Conversion conversion{.find_origins = find_kernel_origins, .more_exporters = {&kPprofExporter, &kFoldedExporter}};
  line.positionals("FILE_OR_FOLDER", inputs, "What to read; several are merged");
  line.option("-o,--output", "FILE", output, "What to write; its extension gives the format");
  line.choice("--format", conversion.format, output_formats(conversion), "The format, whatever the extension");
  line.flag("-f,--force", force, "Replace the output if it exists");
  line.flag("-q,--quiet", quiet, "Print warnings and errors only");
  if (!line.parse(argc, argv)) return kExitSuccess;
  if (inputs.empty() || output.empty()) {
    throw Error("name what to read and what to write, as in: kerf-convert trace.json.gz -o trace.kerf");
  }

  for (const std::string& input : inputs) conversion.inputs.push_back(to_path(input));
  conversion.output = to_path(output);
  if (force) conversion.existing = OutputFile::Existing::replace;
  const Converted converted = convert_files(conversion);
  for (const std::string& message : converted.messages) {
    if (!quiet || !message.starts_with("note")) print_message(kTool, message);
  }
  if (!quiet) {
    print_message(kTool, formatted("wrote {}: {} from {}", output, format_counted(converted.events, "event", "events"),
                                   format_counted(converted.files, "file", "files")));
  }
  return kExitSuccess;
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  kerf::remove_partial_files_on_signals();
  return kerf::run_tool(kerf::kTool, [&] { return kerf::run(argc, argv); });
}
