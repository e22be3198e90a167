// How the report was made, and what is doubtful about it.
#include <algorithm>

#include "support/text/formatted.h"
#include "support/text/units.h"
#include "viewer/core/timeline/names.h"
#include "viewer/pages/shared/parts.h"

namespace kerf::view {
namespace {

TableModel facts_table(const Facts& facts, const std::optional<Facts>& base) {
  std::vector<Column> columns = {{"Property", 170}, {"Value"}};
  if (base) columns.push_back({"Baseline"});
  const auto value_in = [](const Facts& list, const std::string& name) {
    const auto found = std::find_if(list.begin(), list.end(), [&](const Fact& fact) { return fact.name == name; });
    return found == list.end() ? std::string(kAbsentText) : found->value;
  };
  Facts all = facts;
  for (const Fact& fact : base.value_or(Facts())) {
    if (value_in(facts, fact.name) == kAbsentText) all.push_back({fact.name, kAbsentText});
  }
  std::vector<std::vector<Cell>> rows;
  for (const Fact& fact : all) {
    rows.push_back({{fact.name, {}, Tone::dim}, {fact.value}});
    if (!base) continue;
    const std::string before = value_in(*base, fact.name);
    rows.back().push_back({before, {}, before == fact.value ? Tone::dim : Tone::baseline});
  }
  return fixed_table(std::move(columns), std::move(rows));
}

void draw_diagnostics(const Report& report, const std::vector<Diagnostic>& diagnostics) {
  const Card card(
      "diagnostics", "Diagnostics", {},
      formatted("{} events; the file is {}", format_count(report.event_count()), to_string(report.integrity())));
  if (diagnostics.empty()) paragraph("Nothing was lost, and nothing is in doubt.", Tone::dim);
  constexpr size_t kMaxShown = 200;
  for (size_t i = 0; i < std::min(diagnostics.size(), kMaxShown); ++i) {
    const Diagnostic& diagnostic = diagnostics[i];
    const Tone tones[] = {Tone::dim, Tone::warning, Tone::bad};
    badge(to_string(diagnostic.severity), tones[std::min<size_t>(static_cast<size_t>(diagnostic.severity), 2)]);
    ImGui::SameLine(84);
    paragraph(describe(diagnostic));
  }
  if (diagnostics.size() > kMaxShown) {
    paragraph(formatted("kerf-analyze lists the other {}.", diagnostics.size() - kMaxShown), Tone::dim);
  }
}

struct Entry {
  std::string name;
  Facts facts;
};

std::vector<Entry> recordings_of(const Report& report, Recording::Role role) {
  std::vector<Entry> entries;
  for (const Recording& recording : report.recordings) {
    if (recording.role == role) entries.push_back({process_name(recording), recording_facts(recording)});
  }
  return entries;
}

std::vector<Entry> launchers_of(const Report& report) { return recordings_of(report, Recording::Role::launcher); }
std::vector<Entry> processes_of(const Report& report) { return recordings_of(report, Recording::Role::program); }

std::vector<Entry> devices_of(const Report& report) {
  std::vector<Entry> entries;
  for (const Device& device : report.devices)
    entries.push_back({device_name(report, report.devices.id_of(device)), device_facts(device)});
  return entries;
}

// One entry at a time, beside the baseline's in the same place.
class Properties {
 public:
  Properties(const char* title, const char* name, std::vector<Entry> (*entries_of)(const Report&))
      : title_(title), name_(name), entries_of_(entries_of) {}

  void draw(const PageContext& context, float width) {
    if (std::exchange(version_, context.version()) != context.version()) {
      entries_ = entries_of_(context.report());
      base_ = context.compared != nullptr ? entries_of_(*context.compared->base().report) : std::vector<Entry>();
    }
    if (entries_.empty()) return;
    const Card card(name_, title_, {width, 0});
    current_ = std::min(current_, entries_.size() - 1);
    if (entries_.size() > 1 && begin_title_choice("##which", entries_[current_].name, std::min(width - 220, 300.0F))) {
      for (size_t i = 0; i < entries_.size(); ++i) {
        ImGui::PushID(static_cast<int>(i));
        if (menu_item(entries_[i].name, {}, i == current_)) current_ = i;
        ImGui::PopID();
      }
      ImGui::EndCombo();
    }
    const std::optional<Facts> before = current_ < base_.size() ? std::optional(base_[current_].facts) : std::nullopt;
    draw_table(facts_table(entries_[current_].facts, before), {.name = name_});
  }

 private:
  const char* title_;
  const char* name_;
  std::vector<Entry> (*entries_of_)(const Report&);
  uint64_t version_ = 0;
  std::vector<Entry> entries_, base_;
  size_t current_ = 0;
};

class InfoPage : public Page {
 public:
  void draw(PageContext& context) override {
    ImGui::BeginChild("info");
    draw_diagnostics(context.report(), context.contents->diagnostics());
    const float width = column_width(2);
    ImGui::BeginGroup();
    capture_.draw(context, width);
    process_.draw(context, width);
    ImGui::EndGroup();
    ImGui::SameLine(0, kGap);
    device_.draw(context, width);
    ImGui::EndChild();
  }

 private:
  Properties capture_{"Capture", "capture", launchers_of};
  Properties process_{"Process", "process", processes_of};
  Properties device_{"Device", "device", devices_of};
};

}  // namespace

std::unique_ptr<Page> make_info_page() { return std::make_unique<InfoPage>(); }

}  // namespace kerf::view
