#include "analyze/labels/kernel_patterns.h"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "analyze/join/work.h"
#include "analyze/sections/toml_reader.h"
#include "format/model/kernel_name.h"
#include "support/input_file.h"
#include "support/text/ascii.h"

namespace kerf {

namespace embedded {
std::string_view kernel_patterns();
}  // namespace embedded

namespace {

constexpr size_t kMostEntries = 1000;
constexpr int kMostGroups = 9;

struct Entry {
  std::unique_ptr<RE2> match;
  std::optional<std::string> label;
  std::optional<KernelCategory> category;
  std::optional<std::string> library;
  uint32_t traits = 0;
  bool lower_case = false;
};

class EntryReader : TomlReader {
 public:
  explicit EntryReader(std::string_view origin) : TomlReader(origin, "docs/kernel-labels.md") {}

  void read(std::string_view content, std::vector<Entry>& entries) const {
    const toml::table file = parse(content);
    allow_keys(file, {"kernel"});
    for (const toml::node& node : list(file, "kernel")) {
      if (entries.size() == kMostEntries) refuse(node, "there are more than 1,000 entries: join some with |");
      entries.push_back(entry(table(node, "kernel")));
    }
  }

 private:
  template <class Enum>
  Enum choice(const toml::node& node, std::string_view key) const {
    constexpr auto kNames = enumerator_names(Enum());
    const std::string name = text(node, key);
    const auto found = std::ranges::find(kNames, name);
    if (found != kNames.end()) return static_cast<Enum>(found - kNames.begin());
    std::string all;
    for (const char* known : kNames) all += formatted("{}{}", all.empty() ? "" : ", ", known);
    refuse(node, formatted("'{}' is not known: {} takes {}", shown(name), key, all));
  }

  Entry entry(const toml::table& keys) const {
    allow_keys(keys, {"match", "label", "category", "library", "traits", "lower_case"});
    const toml::node& match = required(keys, "match");
    Entry result = {std::make_unique<RE2>(text(match, "match"), RE2::Quiet)};
    if (!result.match->ok())
      refuse(match, formatted("'match' is not a regular expression ({})", shown(result.match->error())));
    if (const toml::node* label = keys.get("label")) result.label = text(*label, "label");
    if (const toml::node* library = keys.get("library")) result.library = text(*library, "library");
    if (const toml::node* category = keys.get("category"))
      result.category = choice<KernelCategory>(*category, "category");
    for (const toml::node& trait : list(keys, "traits"))
      result.traits |= 1U << static_cast<uint32_t>(choice<KernelTrait>(trait, "traits"));
    if (const toml::node* lower = keys.get("lower_case")) {
      if (!lower->is_boolean()) refuse(*lower, "'lower_case' takes true or false");
      result.lower_case = lower->value_or(false);
    }
    return result;
  }
};

// Such as " (float)", for the first type of element among the template arguments.
std::string type_of(std::string_view name) {
  static const RE2 kTypes(
      R"((?i)[<,(] ?(?:\w+::)*(?:__nv_|__hip_|__)?(bfloat16|half|float8|fp8|float|double|bool|long)(?:_\w+)?[,>)])");
  std::string type;
  if (!RE2::PartialMatch(name, kTypes, &type)) return {};
  return " (" + lower_case(type) + ")";
}

std::string label_of(const Entry& entry, std::string_view name) {
  std::array<re2::StringPiece, kMostGroups + 1> groups;
  entry.match->Match(name, 0, name.size(), RE2::UNANCHORED, groups.data(),
                     std::min(entry.match->NumberOfCapturingGroups(), kMostGroups) + 1);
  constexpr std::string_view kType = "$type";
  std::string label;
  for (std::string_view rest = *entry.label; !rest.empty();) {
    if (rest.starts_with(kType)) {
      label += type_of(name);
      rest.remove_prefix(kType.size());
    } else if (rest.size() > 1 && rest[0] == '$' && rest[1] >= '0' && rest[1] <= '9') {
      const re2::StringPiece group = groups[static_cast<size_t>(rest[1] - '0')];
      label.append(group.begin(), group.end());
      rest.remove_prefix(2);
    } else {
      label += rest[0];
      rest.remove_prefix(1);
    }
  }
  return entry.lower_case ? lower_case(label) : label;
}

}  // namespace

struct KernelPatterns::Entries {
  std::vector<Entry> all;
  RE2::Set any{RE2::Quiet, RE2::UNANCHORED};  // of them all, so that a name is read once
};

KernelPatterns::KernelPatterns(std::string_view users_text, std::string_view origin) {
  auto entries = std::make_unique<Entries>();
  EntryReader(origin).read(users_text, entries->all);
  std::vector<Entry> builtin;
  EntryReader("kernels.toml").read(embedded::kernel_patterns(), builtin);
  std::ranges::move(builtin, std::back_inserter(entries->all));
  for (const Entry& entry : entries->all) entries->any.Add(entry.match->pattern(), nullptr);
  if (!entries->any.Compile())
    throw Error(formatted("{}: the patterns are too large together: simplify them", printable(origin)));
  entries_ = std::move(entries);
}

KernelPatterns::~KernelPatterns() = default;

std::shared_ptr<const KernelPatterns> KernelPatterns::load(const std::string& path) {
  static const auto builtin = std::make_shared<const KernelPatterns>("", "");
  if (path.empty()) return builtin;
  std::string text;
  try {
    std::error_code unknown;
    if (std::filesystem::is_other(to_path(path), unknown))
      throw Error("patterns are read once for each report: name a file, not a pipe");
    text = InputFile(to_path(path)).head(TomlReader::kMaxBytes + 1);
  } catch (const Error&) {
    rethrow_naming(to_path(path));
  }
  return std::make_shared<const KernelPatterns>(text, path);
}

KernelClass KernelPatterns::classify(std::string_view name) const {
  std::optional<std::string> label;
  std::optional<KernelCategory> category;
  std::optional<std::string> library;
  uint32_t traits = 0;
  if (is_communication(name)) category = KernelCategory::communication;
  std::vector<int> matches;
  entries_->any.Match(name, &matches);
  std::ranges::sort(matches);
  for (const int position : matches) {
    const Entry& entry = entries_->all[static_cast<size_t>(position)];
    if (entry.label && !label) label = label_of(entry, name);
    if (!category) category = entry.category;
    if (!library) library = entry.library;
    traits |= entry.traits;
  }
  return {label.value_or("").empty() ? std::string(name) : *label, category.value_or(KernelCategory::other),
          library.value_or(""), traits};
}

std::vector<bool> match_kernels(const Report& report, const Pattern& pattern, const std::string& patterns) {
  std::vector<bool> matches;
  for (const KernelSite& site : report.kernels.sites)
    matches.push_back(pattern.matches(short_name(report.strings[site.name])));
  if (matches.empty() || std::ranges::count(matches, true) > 0) return matches;
  const std::shared_ptr<const KernelPatterns> known = KernelPatterns::load(patterns);
  matches.clear();
  for (const KernelSite& site : report.kernels.sites)
    matches.push_back(pattern.matches(known->classify(short_name(report.strings[site.name])).label));
  return matches;
}

}  // namespace kerf
