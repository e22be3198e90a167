#include "diff/tool/command.h"

#include <array>
#include "diff/render/tables.h"
#include "support/cli/command_line.h"
#include "support/cli/terminal.h"
#include "support/output_file.h"
#include "support/text/formatted.h"
#include "support/text/utf8.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

constexpr const char* kTool = "kerf-diff";

std::pair<Paths, Paths> choose_sides(const DiffCommand& command) {
  const bool listed = !command.base_paths.empty() || !command.new_paths.empty();
  if (!listed && command.paths.size() == 2) return {{command.paths[0]}, {command.paths[1]}};
  if (command.paths.empty() && !command.base_paths.empty() && !command.new_paths.empty()) {
    return {command.base_paths, command.new_paths};
  }
  if (!listed && command.paths.size() == 1) {
    const fs::path folder = to_path(command.paths[0]);
    std::error_code unreadable;
    if (fs::is_directory(folder / "base", unreadable) && fs::is_directory(folder / "new", unreadable)) {
      return {{from_path(folder / "base")}, {from_path(folder / "new")}};
    }
  }
  throw Error(
      "two sides are needed: BASE NEW, or --base FILE... --new FILE..., or one folder that holds base/ and new/. See "
      "kerf-diff --help");
}

std::pair<std::vector<RunInput>, std::vector<RunInput>> find_sides(const DiffCommand& command) {
  const bool merge = command.load.merge;
  if (command.kernels.empty() && command.ranges.empty()) {
    const auto [base_paths, new_paths] = choose_sides(command);
    return {find_runs(base_paths, merge), find_runs(new_paths, merge)};
  }
  const Paths& parts = command.kernels.empty() ? command.ranges : command.kernels;
  if (command.kernels.size() + command.ranges.size() != 2 || parts.size() != 2 || command.paths.size() != 1 ||
      !command.base_paths.empty() || !command.new_paths.empty() || parts[0].empty() || parts[1].empty()) {
    throw Error("give one report or folder and two names, as in: kerf-diff run.kerf --kernels OLD NEW (or --ranges)");
  }
  std::array sides = {find_runs(command.paths, merge), find_runs(command.paths, merge)};
  for (const size_t side : {0, 1}) {
    for (RunInput& input : sides[side]) {
      (command.kernels.empty() ? input.range : input.kernel) = parts[side];
      input.per_instance = command.kernels.empty();
    }
  }
  return {sides[0], sides[1]};
}

void refuse_to_replace_input(const std::string& output, const std::vector<RunInput>& inputs) {
  for (const RunInput& input : inputs) {
    for (const std::string& file : input.files) refuse_to_replace(to_path(output), to_path(file));
  }
}

std::string render(const DiffCommand& command, const Comparison& comparison, const std::optional<Gate>& gate) {
  const TextStyle style = command.output.empty() ? stdout_style() : TextStyle();
  if (command.brief) return comparison_brief(comparison, gate, command.format);
  if (!command.table.empty()) {
    const size_t rows = command.render.top == 0 ? SIZE_MAX : command.render.top;
    return render_table(comparison_table(comparison, command.table), {command.format, rows, false, style});
  }
  if (command.format == "json") return comparison_json(comparison, gate, command.render);
  const Document document = comparison_document(comparison, gate, command.render);
  if (command.format == "markdown") return render_markdown(document);
  if (command.format == "html") return render_html(document, formatted("kerf-diff: {}", to_string(comparison.verdict)));
  return render_text(document, style);
}

}  // namespace

int run_diff(const DiffCommand& command) {
  auto [inputs, new_inputs] = find_sides(command);
  const size_t base_count = inputs.size();
  inputs.insert(inputs.end(), new_inputs.begin(), new_inputs.end());
  std::optional<OutputFile> file;
  if (!command.output.empty()) {
    refuse_to_replace_input(command.output, inputs);
    file.emplace(to_path(command.output), command.force ? OutputFile::Existing::replace : OutputFile::Existing::refuse);
  }

  const std::vector<RunDigest> runs = load_runs(inputs, command.load);
  const std::optional<double> limit = command.gate_limit;
  CompareOptions options = limit ? sensitive_to(*limit, command.compare) : command.compare;
  const bool of_parts = !command.kernels.empty() || !command.ranges.empty();
  if (of_parts) options.basis = Basis::run;
  if (of_parts && options.pairs.empty() && runs.front().kernels.size() == 1 && runs.back().kernels.size() == 1)
    options.pairs = {runs.front().kernels[0].name + "=" + runs.back().kernels[0].name};
  Comparison comparison = compare(std::span(runs).first(base_count), std::span(runs).subspan(base_count), options);
  if (of_parts)
    comparison.scope = command.kernels.empty() ? "The tables are of the mean instance of each range."
                                               : "The tables are of the mean launch.";
  const std::optional<Gate> gate = limit ? std::optional(check_gate(comparison, *limit)) : std::nullopt;
  const std::string text = render(command, comparison, gate);
  if (file) {
    file->write(text);
    file->commit();
  } else {
    write_stdout(text);
  }

  // Whoever is not reading the result on this terminal still has to hear of these.
  if (command.format != "text" || file || !command.table.empty() || !is_terminal(stdout)) {
    for (const ComparisonWarning& warning : comparison.warnings) print_message(kTool, "warning: " + warning.message);
    for (const std::string& failure : gate ? gate->failures : Paths()) print_message(kTool, failure);
  }
  if (!gate || gate->outcome == Gate::Outcome::passed) return kExitSuccess;
  return gate->outcome == Gate::Outcome::failed ? kExitGateFailed : kExitUnusable;
}

}  // namespace kerf
