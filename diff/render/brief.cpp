// The whole answer in a few kilobytes, for a pull request or a coding agent.
#include "support/document/brief.h"
#include "diff/render/render.h"
#include "diff/wording.h"
#include "support/table/table_formats.h"
#include "support/text/formatted.h"
#include "support/text/json_writer.h"

namespace kerf {
namespace {

struct Item {
  std::string name;
  std::optional<Change> change;
  std::string note;
};

struct Section {
  const char* key;
  const char* title;
  std::vector<Item> items;
};

std::vector<Section> gather(const Comparison& comparison, const std::optional<Gate>& gate, const Brevity& brevity) {
  std::vector<Section> sections;
  const auto add = [&](const char* key, const char* title, const auto& rows, const auto& make) {
    Section& section = sections.emplace_back(Section{key, title});
    for (const auto& row : rows) {
      if (section.items.size() == brevity.rows) break;
      Item item = make(row);
      if (!item.change || item.change->verdict != Verdict::same) section.items.push_back(std::move(item));
    }
  };
  const auto finding = [&](const FindingChange& one) {
    return Item{one.rule, {}, brevity.name(one.kernel.empty() ? one.range : one.kernel)};
  };
  add("gate_failures", "The gate fails on", gate ? gate->failures : std::vector<std::string>(),
      [&](const std::string& text) { return Item{brevity.text(text)}; });
  add("warnings", "Warnings", comparison.warnings,
      [&](const ComparisonWarning& one) { return Item{brevity.name(one.code), {}, brevity.text(one.message)}; });
  const bool by_range = comparison.by_steps && comparison.steps->breakdown.size() > 1;
  add("breakdown", "Per step, by range", by_range ? comparison.steps->breakdown : std::vector<StepPartChange>(),
      [&](const StepPartChange& one) {
        return Item{one.range.empty() ? "no range" : brevity.name(one.range), one.wall_time};
      });
  add("host_lines", "By line", comparison.host_lines,
      [&](const CodeChange& one) { return Item{brevity.name(describe(one.place())), one.wall_time}; });
  add("kernels", comparison.basis == Basis::step ? "Kernels, per step" : "Kernels, per run", comparison.kernels,
      [&](const KernelChange& one) {
        return Item{brevity.name(one.kind.label), one.time,
                    one.reasons.empty() || one.reasons[0].incidental ? "" : brevity.text(one.reasons[0].text)};
      });
  add("introduced_findings", "Findings introduced", comparison.introduced_findings, finding);
  add("fixed_findings", "Findings fixed", comparison.fixed_findings, finding);
  return sections;
}

std::string as_json(const Comparison& comparison, const std::optional<Gate>& gate, const Brevity& brevity) {
  std::string out;
  JsonWriter json(out);
  json.object([&] {
    json.field("verdict", to_string(comparison.verdict));
    json.field("summary", brevity.text(comparison.summary));
    json.field("basis", to_string(comparison.basis));
    write_tags(json.key("base_tags"), brevity.pairs(tags_of(comparison.base_runs)));
    write_tags(json.key("new_tags"), brevity.pairs(tags_of(comparison.new_runs)));
    json.field("gate", gate ? std::optional(to_string(gate->outcome)) : std::nullopt);
    for (const Section& section : gather(comparison, gate, brevity)) {
      json.key(section.key).array([&] {
        for (const Item& item : section.items) {
          json.object([&] {
            json.field("name", item.name);
            if (item.change) json.field("verdict", to_string(item.change->verdict));
            if (item.change) json.field("delta_ns", item.change->delta_ns());
            if (!item.note.empty()) json.field("note", item.note);
          });
        }
      });
    }
  });
  return out + "\n";
}

Document as_document(const Comparison& comparison, const std::optional<Gate>& gate, const Brevity& brevity) {
  Document document;
  document.heading(2, "Verdict: " + std::string(to_string(comparison.verdict)));
  document.paragraph(brevity.text(comparison.summary) +
                     (comparison.has_intervals ? "" : " One run per side claims no significance."));
  for (const auto& [side, runs] : {std::pair("Base", &comparison.base_runs), {"New", &comparison.new_runs}}) {
    if (const Tags tags = tags_of(*runs); !tags.empty())
      document.paragraph(formatted("{} tags: {}", side, brevity.text(tags_text(tags))));
  }
  if (gate) document.paragraph(formatted("The gate at {:g}%: {}.", 100 * gate->limit, to_string(gate->outcome)));
  for (const Section& section : gather(comparison, gate, brevity)) {
    if (section.items.empty()) continue;
    std::vector<ListItem> items;
    for (const Item& item : section.items) {
      std::string text = item.name;
      if (item.change)
        text += formatted(": {} ({})", format_delta(item.change->delta_ns()), to_string(item.change->verdict));
      items.push_back({{item.note.empty() ? text : text + ", " + item.note}});
    }
    document.paragraph(formatted("{}:", section.title));
    document.list(std::move(items));
  }
  return document;
}

}  // namespace

std::string comparison_brief(const Comparison& comparison, const std::optional<Gate>& gate, std::string_view format) {
  return fit_brief([&](const Brevity& brevity) {
    if (format == "json") return as_json(comparison, gate, brevity);
    const Document document = as_document(comparison, gate, brevity);
    return format == "markdown" ? render_markdown(document) : render_text(document, {});
  });
}

}  // namespace kerf
