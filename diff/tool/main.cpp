#include "diff/render/tables.h"
#include "diff/tool/command.h"
#include "format/convert/open.h"
#include "support/cli/command_line.h"
#include "support/document/brief.h"
#include "support/partial_files.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr const char* kExamples = R"(  kerf-diff before.kerf after.kerf
  kerf-diff runs/before/ runs/after/             several runs per side give intervals
  kerf-diff ab/                                  what kerf-capture --versus wrote
  kerf-diff --pair gemm_naive=gemm_tiled --all-metrics a.kerf b.kerf
  kerf-diff gemm.kerf --kernels gemm_naive gemm_tiled
  kerf-diff --fail-on-regression 5 --format markdown --base main/*.kerf --new branch/*.kerf

Exits 0, or 1 when the gate fails, or 2 for unusable input.
)";

std::string implied_format(const DiffCommand& command) {
  const std::string extension = extension_of(to_path(command.output));
  if (extension == ".json" || extension == ".html") return extension.substr(1);
  if (extension == ".md") return "markdown";
  return command.table.empty() ? "text" : "csv";
}

int run(int argc, char** argv) {
  DiffCommand command;
  std::string per = "auto";
  std::string detail = "auto";
  std::optional<double> gate_percent;
  std::optional<double> margin_percent;
  auto top = static_cast<int64_t>(command.render.top);

  CommandLine line("kerf-diff", "Says whether a program got faster on the GPU, why, and how sure that is.", kExamples);
  line.positionals("PATHS", command.paths, "BASE NEW, each a report or a folder of runs");
  line.list("--base", "FILE", command.base_paths, "The base side's runs, or folders of them");
  line.list("--new", "FILE", command.new_paths, "The new side's");
  line.flag("--merge", command.load.merge, "Take each folder as one run, whose files are the ranks of a job");
  line.list("--kernels", "NAME", command.kernels, "OLD NEW: compare two kernels of one report, per launch");
  line.list("--ranges", "REGEX", command.ranges,
            "OLD NEW: compare the GPU work in two ranges of one report, per instance");
  line.group("Comparing");
  line.option("--fail-on-regression", "PERCENT", gate_percent,
              "Exit 1 when GPU time, or a kernel that matters, is this much slower");
  line.repeated("--pair", "OLD=NEW", command.compare.pairs, "Pair two kernels, each by its name or a part of it");
  line.choice("--per", per, {"auto", "run", "step"}, "Compare whole runs, or the mean step after warm-up");
  line.option("--margin", "PERCENT", margin_percent,
              "Call a smaller change the same (default: 2, or 5 with one run per side)");
  line.choice("--detail", detail, {"auto", "full", "kernels"}, "Has no effect: every report is compared in full");
  line.group("Output");
  line.choice("--format", command.format, {"text", "json", "csv", "markdown", "html"},
              "Default: by the output's extension, else text");
  line.choice("--table", command.table, comparison_table_names(), "Only this table, in any format; by default as CSV");
  line.option("-o,--output", "FILE", command.output, "Write to a file");
  line.flag("-f,--force", command.force, "Replace that file if it exists");
  line.option("--top", "N", top, "Rows of each table (default: 15; 0 for all)");
  line.flag("--brief", command.brief, "The whole answer in under 4 KB of text, Markdown or JSON");
  line.flag("--all-metrics", command.render.all_metrics, "Show every counter of every kernel side by side");
  add_filter_options(line, command.load.filter);
  if (!line.parse(argc, argv)) return kExitSuccess;

  if (!line.given("--format")) command.format = implied_format(command);
  if (command.format == "csv" && command.table.empty()) command.table = "kernels";
  if (!command.table.empty() && !line.given("--top")) top = 0;
  if (command.brief) refuse_unless_brief_fits(command.format, command.table);
  if (per != "auto") command.compare.basis = per == "step" ? Basis::step : Basis::run;
  if (gate_percent) command.gate_limit = *gate_percent / 100;
  if (margin_percent) command.compare.margin = command.compare.threshold = *margin_percent / 100;
  command.render.top = static_cast<size_t>(top);
  return run_diff(command);
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  kerf::remove_partial_files_on_signals();
  return kerf::run_tool("kerf-diff", [&] { return kerf::run(argc, argv); });
}
