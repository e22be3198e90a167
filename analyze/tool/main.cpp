#include <algorithm>

#include "analyze/render/render.h"
#include "analyze/tables/tables.h"
#include "analyze/tool/progress_line.h"
#include "format/convert/open.h"
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/document/brief.h"
#include "support/output_file.h"
#include "support/partial_files.h"
#include "support/text/escape.h"
#include "support/text/formatted.h"
#include "support/text/units.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

constexpr const char* kTool = "kerf-analyze";
constexpr const char* kDescription =
    "Says what to fix first in a GPU profile, where it is and what it is worth, and where the time went.\n"
    "It reads Kerf reports, torch.profiler traces, and exports of Nsight Systems, Nsight Compute and nvprof.";
constexpr const char* kExamples =
    "  kerf-analyze run.kerf                        Where a step's time goes, what to fix, and the kernels\n"
    "  kerf-analyze run.kerf --kernel gemm          Details of the kernels that match\n"
    "  kerf-analyze run.kerf --what-if graph        The step if it were one CUDA graph\n"
    "  kerf-analyze run.kerf -o run.html            One page with charts\n"
    "  kerf-analyze nightly/                        One table across many reports\n"
    "  kerf-analyze --merge ranks/                  The ranks of one job together\n"
    "  kerf-analyze run.kerf --check budgets.toml   Exit 1 when a limit is broken\n"
    "  kerf-analyze run.kerf --table ranges         One table, as CSV or in any --format";

struct Options {
  BatchRequest request;
  std::string format;
  std::string table;
  std::optional<std::string> output;
  std::optional<std::string> budgets;
  std::vector<std::string> scenarios;
  std::optional<int64_t> top;
  int64_t jobs = 0;
  bool details = false;
  bool all = false;
  bool brief = false;
  bool force = false;
  bool quiet = false;
};

void declare(CommandLine& line, Options& options) {
  BatchRequest& request = options.request;
  line.positionals("FILE_OR_FOLDER", request.inputs, "What to analyze");
  line.choice("--format", options.format, {"text", "json", "csv", "markdown", "html"},
              "By default text, or what the extension of --output says");
  line.option("-o,--output", "FILE", options.output, "Write there, in place of standard output");
  line.flag("-f,--force", options.force, "Replace the output if it exists");
  line.option("--top", "N", options.top,
              "Rows in each table for people; 0 for all (default 8, with --all 12, in HTML 30)");
  line.flag("--all", options.all, "Every section of the text, and not only the first two screens");
  line.flag("--brief", options.brief, "The whole answer in under 4 KB of text, Markdown or JSON");
  line.flag("--details", options.details,
            "Details of each kernel listed; with many reports, each in full; with --table, every column");
  line.choice("--table", options.table, table_names(), "Only this table, in any format; by default as CSV");
  line.flag("--summary", request.summary_only, "Only kernels, copies and calls: quick, and in little memory");
  line.option("--check", "FILE", options.budgets, "Exit 1 unless every report keeps the limits in this TOML file");
  line.repeated("--what-if", "SCENARIO", options.scenarios,
                "Predict the step: graph, no-sync[:FILE:LINE], kernel:REGEX=FACTOR, line:FILE:LINE=FACTOR or "
                "overlap-communication. May be repeated");
  line.group("Many files");
  line.flag("--merge", request.merge, "Treat them as the ranks of one job");
  line.flag("-r,--recursive", request.recursive, "Look in the folders' subfolders too");
  line.option("-j,--jobs", "N", options.jobs, "How many to analyze at once (default one per core)");
  line.flag("-q,--quiet", options.quiet, "Show no progress");
  add_filter_options(line, request.filter);
}

std::string implied_format(const Options& options) {
  const std::string extension = options.output ? extension_of(to_path(*options.output)) : "";
  if (extension == ".json" || extension == ".csv" || extension == ".html") return extension.substr(1);
  if (extension == ".md") return "markdown";
  return options.table.empty() ? "text" : "csv";
}

void refuse_misuse(const Options& options) {
  if (options.request.inputs.empty())
    throw Error("name a report, as in: kerf-analyze run.kerf. See kerf-analyze --help");
  if (!options.table.empty() && options.request.summary_only &&
      result_table(options.table).needs != ResultTable::summary) {
    throw Error("--summary does not compute that table: leave it out");
  }
  if (options.request.summary_only && !options.scenarios.empty())
    throw Error("--what-if needs the full analysis: leave out --summary");
  if (options.brief) refuse_unless_brief_fits(options.format, options.table);
  validate(options.request.filter);
}

void refuse_to_replace_input(const Options& options, const Batch& batch) {
  if (!options.output) return;
  const auto refuse = [&](const std::string& input) { refuse_to_replace(to_path(*options.output), to_path(input)); };
  for (const AnalyzedReport& report : batch.reports) std::ranges::for_each(report.files, refuse);
  std::ranges::for_each(options.request.inputs, refuse);
  if (options.budgets) refuse(*options.budgets);
}

std::string render(const Batch& batch, const Options& options) {
  const TextStyle style = options.output ? TextStyle() : stdout_style();
  if (options.brief) return render_brief(batch, options.format);
  if (!options.table.empty()) {
    const size_t rows = options.top.value_or(0) == 0 ? SIZE_MAX : static_cast<size_t>(options.top.value_or(0));
    return render_table(batch_table(batch, options.table, options.format != "csv" && options.format != "json"),
                        {options.format, rows, options.details, style});
  }
  if (options.format == "json") return render_json(batch);
  const bool html = options.format == "html";
  const bool markdown = options.format == "markdown";
  const bool details = options.details || (!options.request.filter.kernel.empty() && batch.reports.size() == 1);
  const bool outline = !html && !markdown && !details && !options.all && !options.top;
  const auto rows = static_cast<size_t>(options.top.value_or(html ? 30 : outline ? 8 : 12));
  const Document document = make_document(batch, {html       ? Layout::page
                                                  : markdown ? Layout::pull_request
                                                             : Layout::terminal,
                                                  rows == 0 ? SIZE_MAX : rows, details, outline});
  if (html) return render_html(document, "Kerf: " + (batch.reports.size() == 1 ? batch.reports[0].path : "reports"));
  return markdown ? render_markdown(document) : render_text(document, style);
}

// What a terminal already shows in the result is not said twice.
void print_messages(const Batch& batch, const Options& options) {
  const bool in_result = options.format == "text" && !options.output && options.table.empty();
  const bool seen = in_result && is_terminal(stdout);
  size_t failed = 0;
  for (const AnalyzedReport& report : batch.reports) {
    for (const Diagnostic& diagnostic : distinct(report.analysis.summary.diagnostics)) {
      if (diagnostic.severity == Severity::note || (seen && batch.reports.size() == 1)) continue;
      print_message(kTool, formatted("warning: {}: {}", report.path, describe(diagnostic)));
    }
    for (const CheckResult& check : report.checks) {
      if (check.passed()) continue;
      ++failed;
      if (in_result) continue;
      print_message(kTool, formatted("{}:{}: {}: {}{}{}", *options.budgets, check.budget.line, report.path,
                                     check.subject, check.subject.empty() ? "" : ": ", check.message));
    }
  }
  if (failed > 0 && !seen) print_message(kTool, format_counted(failed, "check", "checks") + " failed");
  for (const UnusableInput& error : batch.errors) print_message(kTool, error.message);
}

Batch analyze_inputs(const Options& options) {
  if (options.quiet) return run_batch(options.request);
  ProgressLine line(kTool);
  return run_batch(options.request, [&](size_t done, size_t files, double share) { line.update(done, files, share); });
}

int run(int argc, char** argv) {
  CommandLine line(kTool, kDescription, kExamples);
  Options options;
  declare(line, options);
  if (!line.parse(argc, argv)) return kExitSuccess;
  if (options.format.empty()) options.format = implied_format(options);
  if (options.format == "csv" && options.table.empty()) options.table = "kernels";
  refuse_misuse(options);
  for (const std::string& text : options.scenarios)
    options.request.scenarios.emplace_back(parse_scenario(text)).patterns = options.request.filter.patterns;
  options.request.threads = static_cast<size_t>(options.jobs);
  if (options.budgets) options.request.budgets = read_budgets(to_path(*options.budgets));
  std::optional<OutputFile> output;
  if (options.output) {
    output.emplace(to_path(*options.output),
                   options.force ? OutputFile::Existing::replace : OutputFile::Existing::refuse);
  }

  Batch batch = analyze_inputs(options);
  // An earlier result in a folder of inputs is no fault of the inputs.
  if (!batch.reports.empty() && !options.request.merge) {
    std::erase_if(batch.errors, [&options](const UnusableInput& error) {
      return options.output && would_replace(to_path(*options.output), to_path(error.path));
    });
  }
  if (!batch.reports.empty() && output) {
    refuse_to_replace_input(options, batch);
    output->write(render(batch, options));
    output->commit();
  } else if (!batch.reports.empty()) {
    write_stdout(render(batch, options));
  }
  print_messages(batch, options);
  if (!batch.errors.empty()) return kExitUnusable;
  return batch.checks_pass() ? kExitSuccess : kExitGateFailed;
}

}  // namespace
}  // namespace kerf

int main(int argc, char** argv) {
  kerf::remove_partial_files_on_signals();
  return kerf::run_tool(kerf::kTool, [&] { return kerf::run(argc, argv); });
}
