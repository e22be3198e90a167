#include "analyze/consistency/ranges.h"

#include <algorithm>
#include <map>

#include "analyze/join/range_names.h"
#include "support/document/document.h"
#include "support/text/formatted.h"

namespace kerf {
namespace {

// Some versions of PyTorch do not mark an open range, and give it the end of the trace. One that holds the last event
// of its thread is taken to be open if it outlasts the range that it began in, by more than rounding could explain; if
// it holds a later instance of itself, and is numbered or follows a closed one; or if this many instances do, and their
// ends differ far less than their starts.
constexpr size_t kLeastUnmarkedLeaks = 3;
constexpr int64_t kStartsPerEndSpread = 100;
constexpr int64_t kRoundingNs = 5000;
constexpr size_t kMostNamed = 5;
constexpr size_t kNameWidth = 80;

using Key = std::tuple<ThreadId, StringId, std::string_view>;  // with the domain and the label

Key key_of(const Report& report, size_t range) {
  const RangeSite& site = report.ranges.site(range);
  return {site.thread, site.domain, range_label(report.strings[site.name])};
}

// By thread, the start of its last range or call, where open ranges may be unmarked.
std::vector<int64_t> last_starts(const Report& report) {
  std::vector<int64_t> last_ns(report.threads.size(), INT64_MAX);
  const auto is_pytorchs = [](const Recording& recording) { return recording.producer == "torch.profiler"; };
  if (std::ranges::none_of(report.recordings, is_pytorchs)) return last_ns;
  const auto scan = [&](const auto& table) {
    for (const auto event : table) {
      const ThreadId thread = table.site(event).thread;
      if (!is_pytorchs(report.recordings[report.threads[thread].recording])) continue;
      int64_t& last = last_ns[thread.index];
      last = last == INT64_MAX ? event.start_ns : std::max(last, event.start_ns);
    }
  };
  scan(report.ranges);
  scan(report.calls);
  return last_ns;
}

// An instance that may have been open at the end.
struct Suspect {
  uint32_t range = 0;
  bool follows_closed = false;
  std::optional<int64_t> next_start_ns;  // of the next instance, if that lies inside it
  std::optional<int64_t> outer_end_ns;   // of the range that it began in, if it outlasts that
};

struct Instances {
  std::vector<Suspect> suspects;
  bool last_is_suspect = false;
  std::optional<int64_t> closed_until_ns;
  bool recursive = false;  // closed instances nest too
};

std::map<Key, Instances> find_suspects(const Report& report) {
  const EventTable<RangeSite>& ranges = report.ranges;
  const std::vector<int64_t> last_ns = last_starts(report);
  const auto is_suspect = [&](uint32_t i) {
    const RangeSite& site = ranges.site(i);
    return (site.unclosed != 0 && site.kind != RangeKind::operation) ||
           (site.kind == RangeKind::push_pop && ranges.end_ns(i) > last_ns[site.thread.index]);
  };
  std::map<Key, Instances> by_key;
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    if (is_suspect(i)) by_key[key_of(report, i)];
  }
  if (by_key.empty()) return by_key;

  std::vector<std::optional<Instances*>> of_site(ranges.sites.size());
  std::map<std::pair<ThreadId, StringId>, std::vector<int64_t>> open_ends_ns;  // by thread and domain
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    const RangeSite& site = ranges.site(i);
    if (site.kind != RangeKind::push_pop) {
      if (is_suspect(i)) by_key.at(key_of(report, i)).suspects.push_back({i});
      continue;
    }
    const TimeSpan span = {ranges.start_ns(i), ranges.end_ns(i)};
    std::vector<int64_t>& around = open_ends_ns[{site.thread, site.domain}];
    while (!around.empty() && around.back() - kRoundingNs <= span.start_ns) around.pop_back();
    const bool outlasts = !around.empty() && around.back() + kRoundingNs < span.end_ns;
    const std::optional<int64_t> outer_end_ns = outlasts ? std::optional(around.back()) : std::nullopt;
    around.push_back(outer_end_ns.value_or(span.end_ns));

    std::optional<Instances*>& known = of_site[ranges.site_index(i)];
    if (!known) {
      const auto found = by_key.find(key_of(report, i));
      known = found == by_key.end() ? nullptr : &found->second;
    }
    if (*known == nullptr) continue;
    Instances& instances = **known;
    if (instances.last_is_suspect && span.start_ns < ranges.end_ns(instances.suspects.back().range)) {
      instances.suspects.back().next_start_ns = span.start_ns;
    }
    instances.last_is_suspect = is_suspect(i);
    if (instances.last_is_suspect) {
      instances.suspects.push_back({i, instances.closed_until_ns.has_value(), {}, outer_end_ns});
    } else {
      instances.recursive = instances.recursive || span.end_ns < instances.closed_until_ns;
      instances.closed_until_ns = std::max(instances.closed_until_ns.value_or(INT64_MIN), span.end_ns);
    }
  }
  return by_key;
}

bool end_together(const EventRows& ranges, const std::vector<Suspect>& suspects) {
  const uint32_t first = suspects.front().range;
  const uint32_t last = suspects.back().range;
  return suspects.size() >= kLeastUnmarkedLeaks &&
         std::abs(ranges.end_ns(first) - ranges.end_ns(last)) <
             (ranges.start_ns(last) - ranges.start_ns(first)) / kStartsPerEndSpread;
}

// A leaked range that opened inside another ends with that one at the latest.
void end_ranges(EventTable<RangeSite>& ranges, const std::map<uint32_t, int64_t>& ends_ns) {
  std::map<ThreadId, int64_t> outer_ends_ns;
  std::map<uint32_t, uint32_t> closed_sites;
  EventRows mended;
  mended.reserve(ranges.size());
  auto next = ends_ns.begin();
  for (uint32_t i = 0; i < ranges.size(); ++i) {
    int64_t end_ns = ranges.end_ns(i);
    uint32_t site = ranges.site_index(i);
    if (next != ends_ns.end() && next->first == i) {
      RangeSite closed = ranges.site(i);
      closed.unclosed = 0;
      int64_t& outer_ns = outer_ends_ns.try_emplace(closed.thread, INT64_MIN).first->second;
      if (outer_ns <= ranges.start_ns(i)) outer_ns = next->second;
      end_ns = std::min(next++->second, outer_ns);
      const auto [known, added] = closed_sites.try_emplace(site);
      if (added) known->second = ranges.sites.add(closed).index;
      site = known->second;
    }
    mended.append(ranges.start_ns(i), end_ns - ranges.start_ns(i), ranges.correlation(i), site);
  }
  mended.sort();
  static_cast<EventRows&>(ranges) = std::move(mended);
}

// Such as "'load', 'step' and 3 more".
std::string listed(const Doubt::Names& labels) {
  std::string text;
  size_t count = 0;
  for (const std::string& label : labels) {
    if (count++ == kMostNamed) return formatted("{} and {} more", text, labels.size() - kMostNamed);
    text += formatted("{}'{}'", text.empty() ? "" : ", ", fit_name(label, kNameWidth));
  }
  return text;
}

}  // namespace

std::vector<Doubt> close_leaked_ranges(Report& report) {
  Doubt leaked{{Severity::warning, "unclosed-range"}};
  Doubt at_end{{Severity::note, "range-open-at-end"}};
  std::map<uint32_t, int64_t> leaks;  // by position, where it is to end
  for (const auto& [key, instances] : find_suspects(report)) {
    const std::string_view label = std::get<std::string_view>(key);
    const bool all_open = end_together(report.ranges, instances.suspects);
    const size_t leaks_before = leaks.size();
    uint64_t open = 0;
    for (const Suspect& suspect : instances.suspects) {
      const RangeSite& site = report.ranges.site(suspect.range);
      const bool holds_next = suspect.next_start_ns && !instances.recursive;
      const bool is_turn = suspect.follows_closed || report.strings[site.name] != label;
      if (site.unclosed == 0 && !all_open && !suspect.outer_end_ns && !(holds_next && is_turn)) continue;
      ++open;
      const int64_t end_ns =
          std::min(holds_next ? *suspect.next_start_ns : INT64_MAX, suspect.outer_end_ns.value_or(INT64_MAX));
      if (end_ns != INT64_MAX) leaks[suspect.range] = end_ns;
    }
    if (open == 0) continue;
    Doubt& doubt = leaks.size() > leaks_before ? leaked : at_end;
    doubt.range_labels.emplace(label);
    doubt.diagnostic.count += open;
  }
  std::vector<Doubt> doubts;
  if (leaked.diagnostic.count > 0) {
    leaked.reason = formatted("the range {} is never closed", listed(leaked.range_labels));
    leaked.diagnostic.message = leaked.reason +
                                ". It is taken to end where its next instance starts or the range around it ends, so "
                                "it may hold too much. Give every push a pop";
    leaked.named_figures = Doubt::range_work | Doubt::range_host_time;
    doubts.push_back(std::move(leaked));
  }
  if (at_end.diagnostic.count > 0) {
    at_end.diagnostic.message =
        formatted("the range {} was still open when the recording ended", listed(at_end.range_labels));
    doubts.push_back(std::move(at_end));
  }
  if (!leaks.empty()) end_ranges(report.ranges, leaks);
  return doubts;
}

std::vector<Doubt> check_depth(const RangeTable& ranges) {
  if (ranges.too_deep == 0) return {};
  const std::string reason = formatted("some ranges are nested deeper than {} levels, the limit", kMostRangeLevels);
  const std::string message =
      formatted("{}, and count as the range around them: {}", reason, listed(ranges.too_deep_labels));
  return {{.diagnostic = {Severity::warning, "ranges-too-deep", message, ranges.too_deep},
           .reason = reason,
           .named_figures = Doubt::range_work | Doubt::range_host_time,
           .range_labels = ranges.too_deep_labels}};
}

}  // namespace kerf
