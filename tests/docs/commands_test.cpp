// Runs the offline commands that the manual shows in `sh` and `console` blocks, with real reports standing in for the
// reader's own files. In a `console` block, the output shown after "$ command" must be in the real one, in that order;
// "..." stands for anything. Commands that need a GPU or a display only have their options checked against --help.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "tests/support/paths.h"
#include "tests/support/run.h"

namespace kerf {
namespace {

namespace fs = std::filesystem;

struct Example {
  std::string command;
  std::string output;
  std::string toml;  // the page's nearest block of it: before the command if there is one
};

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

// On one line, so that wrapping and alignment do not matter.
std::string squeezed(const std::string& text) {
  std::string line;
  for (const std::string& word : words_of(text)) line += word + " ";
  return line;
}

std::vector<Example> examples_in(const std::string& page) {
  std::vector<Example> examples;
  std::istringstream lines(page);
  std::string language;
  std::string toml;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      for (Example& example : examples) example.toml = example.toml.empty() ? toml : example.toml;
      language = line.substr(3);
      if (language == "toml") toml.clear();
    } else if (language == "toml") {
      toml += line + "\n";
    } else if (!examples.empty() && examples.back().command.ends_with('\\')) {
      examples.back().command.pop_back();
      examples.back().command += line;
    } else if (language == "sh" || (language == "console" && line.starts_with("$ "))) {
      examples.push_back({line.substr(language == "sh" ? 0 : 2)});
    } else if (language == "console" && !examples.empty()) {
      examples.back().output += line + "\n";
    }
  }
  return examples;
}

// Makes something of the right kind for each file that the command reads and the folder lacks.
void provide_inputs(const Example& example, const std::vector<std::string>& words, const fs::path& folder) {
  const std::string report = test::testdata("kernels-before.kerf");
  for (size_t i = 1; i < words.size() && words[i] != "#" && words[i] != "|"; ++i) {
    std::string name = words[i];
    std::ranges::replace(name, '*', '1');
    const fs::path path = folder / name;
    const std::string& before = words[i - 1];
    const bool is_folder =
        name.ends_with('/') || (words[0].ends_with("kerf-diff") && i == 1 && name[0] != '-' && !path.has_extension());
    if (before == "-o" || before == "--output" || before.starts_with('>') || name.starts_with("testdata/") ||
        name.starts_with('/') || fs::exists(path)) {
      continue;
    }
    if (is_folder) {
      const bool two_sides = words[0].ends_with("kerf-diff") && !name.ends_with('/');
      for (const fs::path& side : two_sides ? std::vector{path / "base", path / "new"} : std::vector{path}) {
        fs::create_directories(side);
        fs::copy(test::testdata("runs/kernels"), side);
      }
    } else if (name.ends_with(".toml")) {
      test::write_file(path.string(), example.toml);
    } else if (name.ends_with(".kerf") || name.ends_with(".json") || name.ends_with(".json.gz") ||
               name.ends_with(".sqlite") || name.ends_with(".csv")) {
      // Files are recognised by their content.
      fs::create_directories(path.parent_path());
      fs::copy_file(report, path);
    }
  }
}

void expect_known_options(const std::string& tool, const std::vector<std::string>& words) {
  if (!fs::exists(test::tool(tool))) return;  // not part of this build
  const std::string help = test::run({test::tool(tool), "--help"}).out;
  for (size_t i = 1; i < words.size() && words[i] != "--" && words[i] != "#"; ++i) {
    // What follows a program's name or a quote is that program's.
    if (words[i].starts_with("./") || words[i].starts_with("python") || words[i][0] == '\'' || words[i][0] == '"')
      break;
    if (words[i].starts_with("--")) {
      EXPECT_THAT(help, testing::HasSubstr(words[i].substr(0, words[i].find('='))));
    }
  }
}

void expect_shown(const std::string& shown, const std::string& real) {
  const std::string text = squeezed(real);
  size_t position = 0;
  for (size_t start = 0; start < shown.size();) {
    const size_t end = std::min(shown.find("...", start), shown.size());
    const std::string piece = squeezed(shown.substr(start, end - start));
    position = text.find(piece, position);
    ASSERT_NE(position, std::string::npos) << "the manual shows\n" << piece << "\nand the tool printed\n" << real;
    position += piece.size();
    start = end + 3;
  }
}

// Whether it was run.
bool check(const Example& example) {
  SCOPED_TRACE(example.command);
  const std::vector<std::string> words = words_of(example.command);
  const std::string tool = words.empty() ? "" : fs::path(words[0]).filename().string();
  if (tool == "kerf-capture" || tool == "kerf-view") expect_known_options(tool, words);
  if (tool != "kerf-analyze" && tool != "kerf-diff" && tool != "kerf-convert") return false;

  const test::Scratch scratch;
  const fs::path folder = scratch.path();
  fs::create_directory_symlink(test::source_path("testdata"), folder / "testdata");
  provide_inputs(example, words, folder);
  const std::string arguments = example.command.substr(example.command.find(words[0]) + words[0].size());
  const test::Outcome outcome =
      test::run({"sh", "-c", "cd \"$1\" && \"$0\"" + arguments, test::tool(tool), folder.string()});
  const bool gated = arguments.find("--check") != std::string::npos || arguments.find("--fail-on") != std::string::npos;
  EXPECT_LE(outcome.status, gated ? 1 : 0) << outcome.err;
  if (const size_t stated = arguments.find("# exits "); stated != std::string::npos) {
    EXPECT_EQ(outcome.status, arguments[stated + 8] - '0') << outcome.out << outcome.err;
  }
  expect_shown(example.output, outcome.out + outcome.err);
  return true;
}

TEST(Manual, ItsCommandsRunAndPrintWhatItShows) {
#ifdef _WIN32
  GTEST_SKIP() << "the commands are written for a POSIX shell";
#endif
  std::vector<fs::path> pages = {test::source_path("README.md")};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(test::source_path("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  size_t commands = 0;
  for (const fs::path& page : pages) {
    SCOPED_TRACE(page.filename().string());
    if (!fs::exists(page)) continue;
    for (const Example& example : examples_in(test::read_file(page.string()))) commands += check(example) ? 1 : 0;
  }
  EXPECT_GE(commands, 10);
  RecordProperty("commands", static_cast<int>(commands));
}

}  // namespace
}  // namespace kerf
