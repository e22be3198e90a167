#include "format/model/report.h"

#include <algorithm>
#include <set>

#include "support/text/units.h"

namespace kerf {

std::string describe(const Diagnostic& diagnostic) {
  if (diagnostic.count == 0 || diagnostic.message.starts_with(format_count(diagnostic.count) + " of "))
    return diagnostic.message;
  return diagnostic.message + " (count: " + format_count(diagnostic.count) + ")";
}

Integrity Report::integrity() const {
  const auto has = [this](std::string_view code) {
    return std::ranges::any_of(diagnostics, [code](const Diagnostic& d) { return d.code == code; });
  };
  if (has(kDamagedCode)) return Integrity::damaged;
  return has(kTruncatedCode) ? Integrity::truncated : Integrity::complete;
}

bool Report::whole() const {
  return integrity() == Integrity::complete &&
         std::ranges::none_of(diagnostics, [](const Diagnostic& d) { return d.severity == Severity::loss; });
}

size_t Report::event_count() const {
  size_t count = 0;
  for_each_event_table(*this, [&count](const EventRows& rows) { count += rows.size(); });
  return count;
}

std::optional<TimeSpan> Report::bounds() const {
  if (event_count() == 0) return std::nullopt;
  TimeSpan span{kMaxTimeNs, -kMaxTimeNs};
  for_each_event_table(*this, [&span](const EventRows& rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      span.start_ns = std::min(span.start_ns, rows.start_ns(i));
      span.end_ns = std::max(span.end_ns, rows.end_ns(i));
    }
  });
  return span;
}

std::vector<std::pair<std::string, std::string>> Report::tags() const {
  std::vector<std::pair<std::string, std::string>> all;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Recording& recording : recordings) {
    for (const auto& tag : recording.tags) {
      if (seen.insert(tag).second) all.push_back(tag);
    }
  }
  return all;
}

}  // namespace kerf
