// Reads budgets. A key that means nothing is refused, since a misspelt limit would silently gate nothing.
#include <cmath>

#include "analyze/check/quantity.h"
#include "analyze/check/rule_needs.h"
#include "analyze/pattern/pattern.h"
#include "analyze/sections/toml_reader.h"
#include "support/input_file.h"

namespace kerf {
namespace {

class BudgetParser : public TomlReader {
 public:
  explicit BudgetParser(std::string_view origin) : TomlReader(origin, "docs/analysis.md") {}

  std::vector<Budget> budgets(const toml::table& root) const {
    allow_keys(root, {"check"});
    if (const toml::node* node = root.get("check"); node && node->is_table()) refuse(*node, "write [[check]]");
    std::vector<Budget> all;
    for (const toml::node& node : list(root, "check")) add_entry(table(node, "check"), all);
    if (all.empty()) refuse(root, "it holds no [[check]], so it would pass whatever happened");
    std::ranges::stable_sort(all, {}, &Budget::line);
    return all;
  }

 private:
  Budget subject_of(const toml::table& entry) const {
    Budget budget;
    if (const toml::node* name = entry.get("name")) budget.name = text(*name, "name");
    if (entry.contains("kernel") && entry.contains("range")) {
      refuse(entry, "a check is about a kernel or a range; for a kernel within a range, pass --range");
    }
    for (const auto& [key, subject] : {std::pair("kernel", Subject::kernel), std::pair("range", Subject::range)}) {
      const toml::node* node = entry.get(key);
      if (!node) continue;
      budget.subject = subject;
      budget.pattern = text(*node, key);
      at(*node, [&, origin = key] { return Pattern(budget.pattern, origin); });
    }
    return budget;
  }

  void add_entry(const toml::table& entry, std::vector<Budget>& all) const {
    const Budget base = subject_of(entry);
    const size_t before = all.size();
    std::vector<std::string> keys = {"name", "kernel", "range", "no_finding"};
    const auto add_limits = [&](const std::string& suffix, std::string_view quantity, Unit unit) {
      for (const auto& [prefix, kind] : {std::pair("max", Budget::at_most), std::pair("min", Budget::at_least)}) {
        const std::string& key = keys.emplace_back(prefix + suffix);
        const toml::node* node = entry.get(key);
        if (!node) continue;
        all.push_back({node->source().begin.line, base.name, base.subject, base.pattern, kind, std::string(quantity),
                       suffix.empty(), unit, limit(*node, key, unit)});
      }
    };
    for (const Quantity& quantity : quantities()) {
      if (quantity.subject == base.subject) add_limits("_" + std::string(quantity.name), quantity.name, quantity.unit);
    }
    if (const toml::node* metric = entry.get("metric")) {
      if (base.subject != Subject::kernel) refuse(*metric, "a metric is a kernel's: add kernel = \"NAME\"");
      if (!entry.contains("max") && !entry.contains("min")) refuse(*metric, "a metric needs 'max' or 'min'");
      add_limits("", text(*metric, "metric"), Unit::number);
    }
    if (base.subject == Subject::kernel) keys.emplace_back("metric");
    allow_keys(entry, {keys.begin(), keys.end()});
    if (const toml::node* rules = entry.get("no_finding")) {
      if (!rules->is_array()) all.push_back(absence(base, *rules));
      if (const toml::array* array = rules->as_array()) {
        for (const toml::node& rule : *array) all.push_back(absence(base, rule));
      }
    }
    if (all.size() == before) refuse(entry, "this check sets no limit");
  }

  Budget absence(Budget budget, const toml::node& node) const {
    budget.line = node.source().begin.line;
    budget.kind = Budget::no_finding;
    budget.quantity = text(node, "no_finding");
    std::string names(kAnyRule);
    for (const std::string_view rule : rules_about(budget.subject)) {
      if (rule == budget.quantity) return budget;
      names += ", " + std::string(rule);
    }
    if (budget.quantity == kAnyRule) return budget;
    refuse(node, formatted("'{}' is not a rule for this check: use one of {}", shown(budget.quantity), names));
  }

  double limit(const toml::node& node, const std::string& key, Unit unit) const {
    if (unit == Unit::ns) {
      if (!node.is_string()) refuse(node, formatted("'{}' takes a time in quotes with its unit, as in \"1.5ms\"", key));
      return static_cast<double>(at(node, [&] { return parse_duration_ns(text(node, key), key); }));
    }
    if (unit == Unit::bytes && node.is_string()) {
      return static_cast<double>(at(node, [&] { return parse_bytes(text(node, key), key); }));
    }
    if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
    if (!node.is_floating_point() || !std::isfinite(node.as_floating_point()->get())) {
      refuse(node, formatted("'{}' takes a number, without quotes", key));
    }
    return node.as_floating_point()->get();
  }

  // Adds the line to what `read` throws.
  template <class Read>
  std::invoke_result_t<Read> at(const toml::node& node, const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      refuse(node, printable(error.what()));
    }
  }
};

}  // namespace

std::vector<Budget> parse_budgets(std::string_view text, std::string_view origin) {
  const BudgetParser parser(origin);
  return parser.budgets(parser.parse(text));
}

std::vector<Budget> read_budgets(const std::filesystem::path& path) {
  std::string text;
  try {
    text = InputFile(path).head(TomlReader::kMaxBytes + 1);
  } catch (const Error&) {
    rethrow_naming(path);
  }
  return parse_budgets(text, from_path(path));
}

}  // namespace kerf
