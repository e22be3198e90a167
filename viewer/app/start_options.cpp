#include "viewer/app/start_options.h"

#include "support/cli/command_line.h"
#include "viewer/pages/shared/page.h"

namespace kerf::view {

void add_start_options(CommandLine& line, StartOptions& options, const std::function<void()>& declare_more) {
  std::vector<std::string> pages;
  for (const PageEntry& page : all_pages()) pages.emplace_back(page.id);
  line.positionals("FILE_OR_FOLDER", options.files,
                   "Reports to open, each in a tab. A folder holds the ranks of one job");
  line.choice("--page", options.page, pages, "The page to start on");
  line.option("--kernel", "REGEX", options.kernel, "Select the matching kernel with the most time");
  line.option("--baseline", "FILE", options.baseline, "The report to compare with");
  line.choice("--theme", options.theme, {"dark", "light"}, "The colours");
  declare_more();
  add_filter_options(line, options.filter, "--only-kernel");
}

std::vector<std::string> start_arguments(const StartOptions& options) {
  const auto& [kernel, range, from, to, device, process, rank, skip_steps, skip_warm_up, code, steps, patterns] =
      options.filter;
  const auto number = [](std::optional<int64_t> value) { return value ? std::to_string(*value) : ""; };
  const std::pair<const char*, std::string> values[] = {{"--page=", options.page},
                                                        {"--kernel=", options.kernel},
                                                        {"--baseline=", options.baseline},
                                                        {"--theme=", options.theme},
                                                        {"--only-kernel=", kernel},
                                                        {"--range=", range},
                                                        {"--from=", from},
                                                        {"--to=", to},
                                                        {"--device=", number(device)},
                                                        {"--process=", number(process)},
                                                        {"--rank=", number(rank)},
                                                        {"--skip-steps=", number(skip_steps)},
                                                        {"--code=", code},
                                                        {"--steps=", steps},
                                                        {"--kernel-patterns=", patterns}};
  std::vector<std::string> words;
  for (const auto& [name, value] : values) {
    if (!value.empty()) words.push_back(name + value);
  }
  if (skip_warm_up) words.emplace_back("--skip-warmup");
  if (!options.files.empty()) words.emplace_back("--");
  words.insert(words.end(), options.files.begin(), options.files.end());
  return words;
}

}  // namespace kerf::view
